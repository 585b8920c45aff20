//! Cutting, joining, quoting and indenting strings. These keep the labels of each piece, so that
//! only the password in an indented block counts as random, and not the block.

use std::ops::Range;

use memchr::memmem;

use super::function::{Function, deriving, keeping, testing};
use crate::error::{Error, Result, check_items, check_text};
use crate::go::{format, printf, quote, runes};
use crate::value::{Buffer, Data, ListKind, Map, MapKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    keeping("print", "a*", |_, args| printf::print(args, false)),
    keeping("println", "a*", |_, args| printf::print(args, true)),
    keeping("printf", "sa*", |_, args| printf::printf(&args[0], &args[1..])),
    keeping("toString", "a", |_, args| format::to_string(&args[0])),
    keeping("toStrings", "a", |_, args| match args[0].data {
        Data::List(_, ListKind::Strings | ListKind::NilStrings) => Ok(args[0].clone()),
        _ => Ok(Value::list_of(ListKind::Strings, strings(&args[0])?)),
    }),
    keeping("hello", "", |_, _| Ok("Hello!".into())),
    keeping("quote", "a*", |_, args| {
        spaced(args, "\"", |out, value| {
            let text = format::to_string(value)?;
            let escape = |out: &mut Vec<u8>, part: &[u8]| quote::escape(out, part, b'"', false);
            out.push_mapped(&text, 0..text.text().len(), escape);
            Ok(())
        })
    }),
    keeping("squote", "a*", |_, args| spaced(args, "'", format::display)),
    keeping("cat", "a*", |_, args| spaced(args, "", format::display)),
    keeping("indent", "is", |_, args| indent("", args[0].integer(), &args[1])),
    keeping("nindent", "is", |_, args| indent("\n", args[0].integer(), &args[1])),
    keeping("trim", "s", |_, args| {
        Ok(args[0].substring(runes::trimmed(args[0].text(), char::is_whitespace)))
    }),
    keeping("trimAll trimall", "ss", |_, args| {
        let is_listed = |c| runes::chars(args[0].text()).any(|listed| listed == c);
        Ok(args[1].substring(runes::trimmed(args[1].text(), is_listed)))
    }),
    keeping("trimPrefix", "ss", |_, args| {
        let text = args[1].text();
        let rest = text.strip_prefix(args[0].text()).unwrap_or(text);
        Ok(args[1].substring(text.len() - rest.len()..text.len()))
    }),
    keeping("trimSuffix", "ss", |_, args| {
        let text = args[1].text();
        Ok(args[1].substring(0..text.strip_suffix(args[0].text()).unwrap_or(text).len()))
    }),
    keeping("trunc", "is", |_, args| {
        let (count, length) = (args[0].integer(), args[1].text().len());
        let kept = length.min(count.unsigned_abs() as usize);
        Ok(args[1].substring(if count < 0 { length - kept..length } else { 0..kept }))
    }),
    keeping("substr", "iis", |_, args| {
        let (start, end, length) = (args[0].integer(), args[1].integer(), args[2].text().len());
        // Sprig forgives an end that is out of range only if the start is not negative.
        let end = if start >= 0 { length.min(end as usize) } else { end as usize };
        let range = start.max(0) as usize..end;
        args[2].text().get(range.clone()).ok_or_else(|| Error::template("it is out of range"))?;
        Ok(args[2].substring(range))
    }),
    deriving("repeat", "is", |_, args| {
        let count = count(args[0].integer())?;
        check_text(count.saturating_mul(args[1].text().len()))?;
        Ok(args[1].text().repeat(count).into())
    }),
    testing("contains", "ss", |_, args| {
        Ok(memmem::find(args[1].text(), args[0].text()).is_some().into())
    }),
    testing("hasPrefix", "ss", |_, args| Ok(args[1].text().starts_with(args[0].text()).into())),
    testing("hasSuffix", "ss", |_, args| Ok(args[1].text().ends_with(args[0].text()).into())),
    keeping("replace", "sss", |_, args| args[2].replaced(args[0].text(), &args[1])),
    keeping("plural", "ssi", |_, args| Ok(args[usize::from(args[2].integer() != 1)].clone())),
    keeping("join", "sa", |_, args| {
        let mut out = Buffer::default();
        for (index, part) in strings(&args[1])?.iter().enumerate() {
            if index > 0 {
                out.push_string(&args[0]);
            }
            out.push_string(part);
            check_text(out.len())?;
        }
        Ok(out.finish())
    }),
    keeping("splitList", "ss", |_, args| {
        Ok(Value::list_of(ListKind::Strings, split(&args[1], args[0].text(), -1)?))
    }),
    keeping("split", "ss", |_, args| split(&args[1], args[0].text(), -1).map(numbered)),
    keeping("splitn", "sis", |_, args| {
        split(&args[2], args[0].text(), args[1].integer()).map(numbered)
    }),
    keeping("sortAlpha", "a", |_, args| {
        let mut sorted = match args[0].items() {
            Some(_) => strings(&args[0])?,
            None => vec![format::to_string(&args[0])?],
        };
        sorted.sort_by(|a, b| a.text().cmp(b.text()));
        // Sprig sorts a list of strings in place, which shows wherever the list is held.
        if let Data::List(items, ListKind::Strings | ListKind::NilStrings) = &args[0].data {
            items.sorted.get_or_init(|| sorted.into());
            return Ok(args[0].clone());
        }
        Ok(Value::list_of(ListKind::Strings, sorted))
    }),
];

fn count(number: i64) -> Result<usize> {
    number.try_into().map_err(|_| Error::template("the count is negative"))
}

/// The items that are not nil, as strings. What is no list is one item.
fn strings(value: &Value) -> Result<Vec<Value>> {
    let items = value.items().unwrap_or(std::slice::from_ref(value).into());
    items.iter().filter(|item| !item.is_nil()).map(format::to_string).collect()
}

/// The values that are not nil, each in `quotes`, with spaces between.
fn spaced(
    values: &[Value],
    quotes: &str,
    write: impl Fn(&mut Buffer, &Value) -> Result<()>,
) -> Result<Value> {
    let mut out = Buffer::with_capacity(64);
    for (index, value) in values.iter().filter(|value| !value.is_nil()).enumerate() {
        out.push(if index > 0 { " " } else { "" });
        out.push(quotes);
        write(&mut out, value)?;
        out.push(quotes);
    }
    Ok(out.finish())
}

fn indent(prefix: &str, width: i64, text: &Value) -> Result<Value> {
    let (width, bytes) = (count(width)?, text.text());
    let lines = 1 + memchr::memchr_iter(b'\n', bytes).count();
    let length = width.saturating_mul(lines).saturating_add(bytes.len() + 1);
    check_text(length)?;
    let mut out = Buffer::with_capacity(length);
    out.push(prefix);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes).map(|at| at + 1).chain([bytes.len()]) {
        out.pad(b' ', width);
        out.push_part(text, start..end);
        start = end;
    }
    Ok(out.finish())
}

/// At most `most` parts, or all if that is negative. An empty separator cuts between characters.
pub(super) fn split(text: &Value, separator: &[u8], most: i64) -> Result<Vec<Value>> {
    let bytes = text.text();
    if most == 0 || (separator.is_empty() && bytes.is_empty()) {
        return Ok(Vec::new());
    }
    let inner = |cut: &Range<usize>| !cut.is_empty() || (cut.start > 0 && cut.end < bytes.len());
    let (mut parts, mut start) = (Vec::new(), 0);
    for cut in text.occurrences(separator).filter(inner).take(most as usize - 1) {
        parts.push(text.substring(start..cut.start));
        check_items(parts.len())?;
        start = cut.end;
    }
    parts.push(text.substring(start..bytes.len()));
    Ok(parts)
}

fn numbered(parts: Vec<Value>) -> Value {
    let entries = parts.into_iter().zip(0..).map(|(part, at)| ((*format!("_{at}")).into(), part));
    Value::map_of(MapKind::Strings, Map::new(entries.collect()))
}
