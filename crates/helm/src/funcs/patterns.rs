//! Regular expressions. Only `regexMatch` forgives a malformed one.

use std::sync::Arc;

use regex::bytes::Regex;

use super::env::Env;
use super::function::{Function, deriving, keeping, testing};
use super::logic::shown;
use crate::error::{Error, Result};
use crate::value::{ListKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    testing("regexMatch", "ss", |env, args| {
        Ok(compile(env, &args[0]).is_ok_and(|regex| regex.is_match(args[1].text())).into())
    }),
    testing("mustRegexMatch", "ss", |env, args| {
        Ok(compile(env, &args[0])?.is_match(args[1].text()).into())
    }),
    keeping("regexFind mustRegexFind", "ss", |env, args| {
        let found = compile(env, &args[0])?.find(args[1].text());
        Ok(args[1].substring(found.map_or(0..0, |found| found.range())))
    }),
    keeping("regexFindAll mustRegexFindAll", "ssi", |env, args| {
        let regex = compile(env, &args[0])?;
        let found = matches(&regex, &args[1]).take(args[2].integer() as usize);
        Ok(strings(found.map(|range| args[1].substring(range)).collect()))
    }),
    keeping("regexReplaceAll mustRegexReplaceAll", "sss", |env, args| {
        let (regex, text) = (compile(env, &args[0])?, args[1].text());
        let mut groups = regex.capture_locations();
        args[1].spliced(matches(&regex, &args[1]), |out, range| {
            let start = out.len();
            if args[2].text().contains(&b'$') {
                regex.captures_read_at(&mut groups, text, range.start);
            }
            expand(&mut out.bytes, args[2].text(), |name| {
                let is_index = !name.starts_with('0') || name == "0";
                let index = name.parse().ok().filter(|_| is_index);
                let index =
                    index.or_else(|| regex.capture_names().position(|own| own == Some(name)));
                index.and_then(|index| groups.get(index)).map_or(&[], |(from, to)| &text[from..to])
            });
            out.label_from(start, args[2].label());
        })
    }),
    keeping("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |env, args| {
        args[1].spliced(matches(&*compile(env, &args[0])?, &args[1]), |out, _| {
            out.push_string(&args[2])
        })
    }),
    keeping("regexSplit mustRegexSplit", "ssi", split),
    deriving("regexQuoteMeta", "s", |_, args| {
        let mut out = Vec::new();
        for byte in args[0].text() {
            out.extend(
                br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]),
            );
        }
        Ok(out.into())
    }),
];

fn compile(env: &Env, pattern: &Value) -> Result<Arc<Regex>> {
    let fault = || Error::template(format!("`{}` is no regular expression", shown(pattern)));
    env.patterns.get(pattern.text()).ok_or_else(fault)
}

/// The matches, less the empty ones inside a character, which Go does not have.
fn matches<'a>(regex: &'a Regex, text: &'a Value) -> impl Iterator<Item = std::ops::Range<usize>> {
    let bytes = text.text();
    let ranges = regex.find_iter(bytes).map(|found| found.range());
    ranges.filter(|range| {
        !range.is_empty() || bytes.get(range.start).is_none_or(|byte| byte & 0xc0 != 0x80)
    })
}

fn strings(found: Vec<Value>) -> Value {
    Value::list_of(if found.is_empty() { ListKind::NilStrings } else { ListKind::Strings }, found)
}

/// Fills in `$name` and `${name}`. The name is as long as it can be, so `$1x` is the group `1x`.
fn expand<'a>(out: &mut Vec<u8>, mut template: &[u8], group: impl Fn(&str) -> &'a [u8]) {
    while let Some(at) = memchr::memchr(b'$', template) {
        out.extend_from_slice(&template[..at]);
        template = &template[at + 1..];
        let braces = usize::from(template.starts_with(b"{"));
        let rest = &template[braces..];
        let length =
            rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        if length == 0 || (braces == 1 && rest.get(length) != Some(&b'}')) {
            out.push(b'$');
            template = template.strip_prefix(b"$").unwrap_or(template);
        } else {
            out.extend_from_slice(group(&String::from_utf8_lossy(&rest[..length])));
            template = &rest[length + braces..];
        }
    }
    out.extend_from_slice(template);
}

fn split(env: &Env, args: &[Value]) -> Result<Value> {
    let (regex, text, most) = (compile(env, &args[0])?, &args[1], args[2].integer() as usize);
    let length = text.text().len();
    if most == 0 {
        return Ok(strings(Vec::new()));
    }
    let (mut parts, mut start, mut last_cut) = (Vec::new(), 0, None);
    for cut in matches(&regex, text) {
        if parts.len() + 1 == most {
            break;
        }
        // An empty match at either end makes no empty part.
        parts.extend((cut.end > 0).then(|| text.substring(start..cut.start)));
        (start, last_cut) = (cut.end, Some(cut.start));
    }
    if last_cut.unwrap_or(0) != length || (length == 0 && args[0].is_true()) {
        parts.push(text.substring(start..length));
    }
    Ok(Value::list_of(ListKind::Strings, parts))
}
