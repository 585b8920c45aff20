//! TOML for `toToml` and `fromToml`, in the layout and the types of BurntSushi/toml.

use toml::de::{DeTable, DeValue};

use super::number;
use crate::error::{Error, Result, Walk, check_text};
use crate::value::{Data, ListKind, Map, Value};

/// The TOML text of `value`. An error of the template kind holds Go's own words.
pub(crate) fn encode(value: &Value) -> Result<String> {
    let mut out = String::new();
    match value.as_map() {
        Some(map) => table(&mut out, &[], map, &mut Walk::default())?,
        None if is_table_list(value) => {
            return Err(Error::template("toml: top-level values must be Go maps or structs"));
        }
        None => inline(&mut out, value, &mut Walk::default())?,
    }
    Ok(out)
}

fn is_table_list(value: &Value) -> bool {
    let all_maps = |items: &[Value]| items.iter().all(|item| item.as_map().is_some());
    value.items().is_some_and(|items| !items.is_empty() && all_maps(&items))
}

/// The entries that are written, with the tables last.
fn entries(map: &Map) -> Vec<(String, Value)> {
    let written = map.snapshot().into_iter();
    let written = written.filter(|(_, entry)| !entry.is_nil() && !entry.is_nil_collection());
    let mut entries: Vec<_> = written.map(|(name, entry)| (key(&name.lossy()), entry)).collect();
    entries.sort_by_key(|(_, entry)| entry.as_map().is_some() || is_table_list(entry));
    entries
}

fn table(out: &mut String, path: &[&str], map: &Map, walk: &mut Walk) -> Result<()> {
    let indent = "  ".repeat(path.len());
    walk.nested(|walk| {
        for (name, entry) in &entries(map) {
            let inner = [path, &[name]].concat();
            if let Some(map) = entry.as_map() {
                *out += if path.is_empty() && !out.is_empty() { "\n" } else { "" };
                *out += &format!("{indent}[{}]\n", inner.join("."));
                table(out, &inner, map, walk)?;
            } else if is_table_list(entry) {
                for map in entry.items().unwrap_or_default().iter().filter_map(Value::as_map) {
                    *out += if out.is_empty() { "" } else { "\n" };
                    *out += &format!("{indent}[[{}]]\n", inner.join("."));
                    table(out, &inner, map, walk)?;
                }
            } else {
                *out += &format!("{indent}{name} = ");
                inline(out, entry, walk)?;
                *out += "\n";
            }
        }
        check_text(out.len())
    })
}

fn inline(out: &mut String, value: &Value, walk: &mut Walk) -> Result<()> {
    match &value.data {
        Data::Missing | Data::Nil => {
            return Err(Error::template("toml: cannot encode array with nil element"));
        }
        Data::Bool(truth) => *out += &truth.to_string(),
        Data::Int(..) => *out += &value.wide_integer().unwrap_or_default().to_string(),
        Data::Float(number) if number.is_finite() => {
            let text = number::general(*number, None);
            *out += &text;
            *out += if text.contains(['.', 'e']) { "" } else { ".0" };
        }
        Data::Float(number) => *out += &number.to_string().to_lowercase(),
        Data::Str(text) => *out += &quoted(&text.lossy()),
        Data::List(..) | Data::Bytes(_) => walk.nested(|walk| {
            *out += "[";
            for (index, item) in value.items().unwrap_or_default().iter().enumerate() {
                *out += if index > 0 { ", " } else { "" };
                inline(out, item, walk)?;
            }
            *out += "]";
            Ok(())
        })?,
        Data::Map(map, _) => walk.nested(|walk| {
            *out += "{";
            for (index, (name, entry)) in entries(map).iter().enumerate() {
                *out += &format!("{}{name} = ", if index > 0 { ", " } else { "" });
                inline(out, entry, walk)?;
            }
            *out += "}";
            Ok(())
        })?,
        Data::Object(_) => {
            return Err(Error::unsupported(format!("`toToml` of a {}", value.type_name())));
        }
    }
    check_text(out.len())
}

fn key(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !name.is_empty() && name.chars().all(is_bare) { name.into() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

/// The map in `text`, or `None` if it is no TOML.
pub(crate) fn decode(text: &str) -> Result<Option<Value>> {
    DeTable::parse(text).ok().map(|table| from_table(table.get_ref(), text)).transpose()
}

fn from_table(table: &DeTable, text: &str) -> Result<Value> {
    let mut entries = Vec::new();
    for (name, entry) in table {
        // Only an array that is written as `[[name]]` gets the type of a list of maps.
        let is_headed = text.get(entry.span().start..).is_some_and(|own| own.starts_with("[["));
        entries.push((&**name.get_ref(), from_value(entry.get_ref(), is_headed, text)?));
    }
    Ok(Map::of(entries).into())
}

fn from_value(value: &DeValue, is_headed: bool, text: &str) -> Result<Value> {
    let out_of_range = || Error::unsupported("TOML numbers that do not fit 64 bits");
    Ok(match value {
        DeValue::String(own) => (**own).into(),
        DeValue::Integer(own) => Value::int64(
            i64::from_str_radix(own.as_str(), own.radix()).map_err(|_| out_of_range())?,
        ),
        DeValue::Float(own) => own.as_str().parse::<f64>().map_err(|_| out_of_range())?.into(),
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Datetime(_) => return Err(Error::unsupported("dates in `fromToml`")),
        DeValue::Array(items) => {
            let items = items.iter().map(|item| from_value(item.get_ref(), false, text));
            let items = items.collect::<Result<Vec<_>>>()?;
            let is_tables = is_headed && items.iter().all(|item| item.as_map().is_some());
            Value::list_of(if is_tables { ListKind::Maps } else { ListKind::Any }, items)
        }
        DeValue::Table(table) => from_table(table, text)?,
    })
}
