//! URLs as Go's `net/url` reads and writes them, and the escapes of `urlquery`, `html` and `js`.

use super::function::{Function, deriving};
use crate::error::{Error, Result};
use crate::go::{printf, runes};
use crate::value::{Map, Value};

// What each part of a URL may hold unescaped, besides letters, digits and `-_.~`.
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_USER: &[u8] = b"$&+,;=";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("urlParse", "s", |_, args| parse(&args[0].str()).ok_or_else(malformed)),
    deriving("urlJoin", "m", |_, args| join(&args[0])),
    deriving("urlquery", "a*", |_, args| {
        Ok(escape(printed(args)?.text(), b" ").replace(' ', "+").into())
    }),
    deriving("html", "a*", |_, args| {
        escape_each(args, |c| match c {
            '<' => Some("&lt;".into()),
            '>' => Some("&gt;".into()),
            '&' => Some("&amp;".into()),
            '"' | '\'' => Some(format!("&#{};", c as u32)),
            '\0' => Some("\u{fffd}".into()),
            _ => None,
        })
    }),
    deriving("js", "a*", |_, args| {
        escape_each(args, |c| match c {
            '\\' | '\'' | '"' => Some(format!("\\{c}")),
            _ if "<>&=".contains(c) || (c != '\x7f' && !runes::is_print(c)) => {
                Some(format!("\\u{:04X}", c as u32))
            }
            _ => None,
        })
    }),
];

fn malformed() -> Error {
    Error::template("the URL is malformed")
}

fn printed(args: &[Value]) -> Result<Value> {
    let shown = |value: &Value| if value.is_nil() { "<no value>".into() } else { value.clone() };
    printf::print(&args.iter().map(shown).collect::<Vec<_>>(), false)
}

fn escape_each(args: &[Value], escaped: fn(char) -> Option<String>) -> Result<Value> {
    let mut out = Vec::new();
    for (c, bytes) in runes::runes(printed(args)?.text()) {
        out.extend_from_slice(escaped(c).as_ref().map_or(bytes, String::as_bytes));
    }
    Ok(out.into())
}

fn is_kept(byte: u8, also: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.contains(&byte)
}

fn escape(text: &[u8], also: &[u8]) -> String {
    let one = |&byte: &u8| {
        if is_kept(byte, also) { char::from(byte).into() } else { format!("%{byte:02X}") }
    };
    text.iter().map(one).collect()
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.as_bytes().split(|byte| *byte == b'%');
    let mut out = parts.next()?.to_vec();
    for part in parts {
        out.extend(hex::decode(part.get(..2)?).ok()?.iter().chain(&part[2..]));
    }
    Some(out)
}

/// The user and password, escaped in the one way that Go prints them.
fn user_info(text: &str) -> Option<String> {
    text.bytes().all(|byte| is_kept(byte, b"!$&'()*+,;=:%@")).then_some(())?;
    let parts = text.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, IN_USER)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(":"))
}

/// The host without its port or brackets.
fn host_name<'a>(host: &'a str, scheme: &str) -> Option<&'a str> {
    host.bytes().all(|byte| byte > 127 || is_kept(byte, IN_HOST) || byte == b'%').then_some(())?;
    let (name, port) = match host.strip_prefix('[') {
        Some(rest) => rest.rsplit_once(']').filter(|(address, _)| {
            address.split('%').next().is_some_and(|own| own.parse::<std::net::Ipv6Addr>().is_ok())
        })?,
        None if host.contains('[') => return None,
        // Go allows several colons only outside the web's schemes, for lists of database hosts.
        None if matches!(scheme, "http" | "https") => {
            host.split_at(host.find(':').unwrap_or(host.len()))
        }
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    let digits = if port.is_empty() { port } else { port.strip_prefix(':')? };
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(name)
}

fn parse(text: &str) -> Option<Value> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    (!text.contains(|c: char| c.is_ascii_control()) && !text.starts_with(':')).then_some(())?;
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) =
        text.split_once(':').filter(|(name, _)| is_scheme(name)).unwrap_or(("", text));
    let scheme = scheme.to_ascii_lowercase();
    let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (mut opaque, mut host, mut user) = ("", "", String::new());
    if !path.starts_with('/') && !scheme.is_empty() {
        opaque = std::mem::take(&mut path);
    } else if path.split('/').next()?.contains(':') {
        return None;
    } else if path.starts_with("//") && !(scheme.is_empty() && path.starts_with("///")) {
        (host, path) = path[2..].split_at(path[2..].find('/').unwrap_or(path.len() - 2));
        if let Some((own, after)) = host.rsplit_once('@') {
            (user, host) = (user_info(own)?, after);
        }
    }
    let entries = [
        ("hostname", unescape(host_name(host, &scheme)?)?.into()),
        ("scheme", scheme.into()),
        ("host", unescape(host)?.into()),
        ("path", unescape(path)?.into()),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?.into()),
        ("userinfo", user.into()),
    ];
    Some(Map::of(entries).into())
}

fn join(parts: &Value) -> Result<Value> {
    let part = |name: &str| match parts.as_map().and_then(|map| map.get(name.as_bytes())) {
        Some(own) if own.as_text().is_none() => {
            Err(Error::template(format!("`{name}` is no string")))
        }
        own => Ok(own.unwrap_or_default().str().into_owned()),
    };
    let (scheme, host, user) = (part("scheme")?, part("host")?, part("userinfo")?);
    let (path, opaque) = (part("path")?, part("opaque")?);
    let path = if path == "*" { path } else { escape(path.as_bytes(), IN_PATH) };
    let user = if user.is_empty() { user } else { user_info(&user).ok_or_else(malformed)? + "@" };
    let mut out = if scheme.is_empty() { scheme } else { scheme + ":" };
    if opaque.is_empty() {
        let authority = user + &escape(host.as_bytes(), IN_HOST);
        if !authority.is_empty() || !(out.is_empty() || path.is_empty()) {
            out += &format!("//{authority}");
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            out += "/";
        } else if out.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':'))
        {
            out += "./";
        }
    }
    out += if opaque.is_empty() { &path } else { &opaque };
    let fragment = escape(part("fragment")?.as_bytes(), IN_FRAGMENT);
    for (sign, text) in [('?', part("query")?), ('#', fragment)] {
        if !text.is_empty() {
            out += &format!("{sign}{text}");
        }
    }
    Ok(out.into())
}
