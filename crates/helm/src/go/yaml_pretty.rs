//! Values to YAML as `toYamlPretty` writes them. That function uses go-yaml v3 and skips JSON, so
//! lists are indented, no line is folded, and a million is `1e+06`.

use unitsmith_yaml::Node;

use super::{number, yaml};
use crate::error::{Error, ErrorKind, Result, Walk, check_text};
use crate::value::{Data, Text, Value};

/// The YAML text of `value`, less its last line break.
pub(crate) fn encode(value: &Value) -> Result<Value> {
    let mut out = String::new();
    write(&mut out, value, if value.is_collection() { 0 } else { 2 }, &mut Walk::default())?;
    let text = out.strip_suffix('\n').unwrap_or(&out);
    Ok(if yaml::deep_label(value).is_blank() { text.into() } else { yaml::relabel(text, value) })
}

fn line(out: &mut String, indent: usize) {
    if !out.ends_with('\n') {
        out.push('\n');
    }
    out.extend(std::iter::repeat_n(' ', indent));
}

fn write(out: &mut String, value: &Value, indent: usize, walk: &mut Walk) -> Result<()> {
    match &value.data {
        Data::Missing | Data::Nil => *out += "null",
        Data::Bool(truth) => *out += &truth.to_string(),
        Data::Int(..) => *out += &value.wide_integer().unwrap_or_default().to_string(),
        Data::Float(number) if number.is_nan() => *out += ".nan",
        Data::Float(number) if number.is_finite() => *out += &number::general(*number, None),
        Data::Float(number) => *out += if *number < 0.0 { "-.inf" } else { ".inf" },
        Data::Str(text) => string(out, text, indent)?,
        Data::List(..) if !value.is_true() => *out += "[]",
        Data::Map(..) if !value.is_true() => *out += "{}",
        Data::List(items, _) => walk.nested(|walk| {
            items.iter().enumerate().try_for_each(|(index, item)| {
                if index > 0 {
                    line(out, indent);
                }
                *out += "- ";
                write(out, item, indent + 2, walk)
            })
        })?,
        Data::Map(map, _) => walk.nested(|walk| {
            for (index, (key, entry)) in ordered(map.snapshot()).iter().enumerate() {
                if index > 0 {
                    line(out, indent);
                }
                let is_long = key.len() > 128 || key.contains(&b'\n');
                *out += if is_long { "? " } else { "" };
                string(out, key, indent + 2)?;
                if is_long {
                    line(out, indent);
                }
                *out += ":";
                match !is_long && entry.is_collection() && entry.is_true() {
                    true => line(out, indent + 2),
                    false => out.push(' '),
                }
                write(out, entry, indent + 2, walk)?;
            }
            Ok(())
        })?,
        Data::Bytes(_) | Data::Object(_) => {
            return Err(Error::unsupported(format!("`toYamlPretty` of a {}", value.type_name())));
        }
    }
    check_text(out.len())
}

/// In go-yaml v3's order. Numbers go by value, and a letter comes first only after a digit.
fn ordered(entries: Vec<(Text, Value)>) -> Vec<(Text, Value)> {
    let is_before = |left: &str, right: &str| {
        let same = left.chars().zip(right.chars()).take_while(|(a, b)| a == b);
        let (shared, left) = left.split_at(same.map(|(c, _)| c.len_utf8()).sum());
        let right = &right[shared.len()..];
        let (Some(a), Some(b)) = (left.chars().next(), right.chars().next()) else {
            return !right.is_empty();
        };
        let digits = &shared[shared.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        let begun = (a == '0' || b == '0') && digits.contains(|digit| digit != '0');
        let number = |text: &str| {
            let own = text.bytes().take_while(u8::is_ascii_digit);
            own.fold((i64::from(begun), 0), |(number, length), digit| {
                (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), length + 1)
            })
        };
        match (a.is_alphabetic(), b.is_alphabetic()) {
            (true, true) => a < b,
            (false, false) => (number(left), a) < (number(right), b),
            (is_letter, _) => is_letter != digits.is_empty(),
        }
    };
    // The order is not transitive, and the standard sort may panic on such a one.
    let mut sorted: Vec<(Text, Value)> = Vec::with_capacity(entries.len());
    for entry in entries {
        let place = sorted.partition_point(|other| is_before(&other.0.lossy(), &entry.0.lossy()));
        sorted.insert(place, entry);
    }
    sorted
}

/// Both versions of go-yaml pick the same quotes, so this takes the other's text and unfolds it.
fn string(out: &mut String, text: &Text, indent: usize) -> Result<()> {
    let text = str::from_utf8(text).map_err(|_| Error::unsupported("`!!binary` in YAML output"))?;
    // Version 3 takes a tab for printable, which shows only in a block of text.
    let stand_in =
        if text.contains('\n') && !text.contains('\u{e000}') { "\u{e000}" } else { "\t" };
    let emit = |text: &str| {
        unitsmith_yaml::emit(&Node::from(text)).map_err(|why| Error::yaml(ErrorKind::Template, why))
    };
    let block = emit(&text.replace('\t', stand_in))?;
    if block.starts_with('|') {
        for (index, own) in block.replace(stand_in, "\t").split_inclusive('\n').enumerate() {
            let unindented = own.strip_prefix("  ").filter(|_| index > 0);
            out.extend(std::iter::repeat_n(' ', unindented.map_or(0, |_| indent)));
            *out += unindented.unwrap_or(own);
        }
    } else {
        *out += &emit(text)?.trim_end_matches('\n').replace("\n  \\ ", "  ").replace("\n  ", " ");
    }
    Ok(())
}
