//! Shortening and wrapping prose, and taking paths apart. Sprig counts bytes in all of these.

use super::function::{Function, deriving, testing};
use crate::error::{Result, check_text};
use crate::go::path;
use crate::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("abbrev", "is", |_, args| Ok(abbreviate(args[1].text(), 0, args[0].integer()).into())),
    deriving("abbrevboth", "iis", |_, args| {
        Ok(abbreviate(args[2].text(), args[0].integer(), args[1].integer()).into())
    }),
    deriving("initials", "s", |_, args| {
        let words = args[0].text().split(|byte| char::from(*byte).is_whitespace());
        Ok(words
            .filter_map(|word| word.first())
            .map(|byte| char::from(*byte))
            .collect::<String>()
            .into())
    }),
    // Sprig takes each byte for a character, which garbles UTF-8 once a space is removed.
    deriving("nospace", "s", |_, args| {
        let chars = args[0].text().iter().map(|byte| char::from(*byte));
        let kept = chars.clone().filter(|c| !c.is_whitespace());
        let is_same = chars.eq(kept.clone());
        Ok(if is_same { args[0].clone() } else { kept.collect::<String>().into() })
    }),
    deriving("wrap", "is", |_, args| wrap(args[1].text(), args[0].integer(), b"\n", false)),
    deriving("wrapWith", "iss", |_, args| {
        wrap(args[2].text(), args[0].integer(), args[1].text(), true)
    }),
    deriving("base osBase", "s", |_, args| Ok(path::base(&args[0].str()).into())),
    deriving("dir osDir", "s", |_, args| Ok(path::dir(&args[0].str()).into())),
    deriving("clean osClean", "s", |_, args| Ok(path::clean(&args[0].str()).into())),
    deriving("ext osExt", "s", |_, args| Ok(path::extension(&args[0].str()).into())),
    testing("isAbs osIsAbs", "s", |_, args| Ok(args[0].text().starts_with(b"/").into())),
];

/// At most `width` bytes that include the one at `offset`, with `...` for what is left out.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || (offset > 0 && width < 7) || text.len() as i64 <= width {
        return text.to_vec();
    }
    let room = width as usize - 3;
    let start = (offset.max(0) as usize).min(text.len() - room);
    if start <= 4 {
        [&text[..room], b"..."].concat()
    } else if start + room < text.len() {
        [b"...", &text[start..start + room - 3], b"..."].concat()
    } else {
        [b"...", &text[start..]].concat()
    }
}

fn wrap(mut rest: &[u8], width: i64, newline: &[u8], cuts_words: bool) -> Result<Value> {
    let width = width.max(1) as usize;
    let newline = if newline.is_empty() { b"\n" } else { newline };
    let mut out = Vec::new();
    while rest.len() > width {
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            _ if rest[0] == b' ' => {
                rest = &rest[1..];
                continue;
            }
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend([&rest[..end], newline].concat());
        check_text(out.len())?;
        rest = &rest[next..];
    }
    Ok([&out, rest].concat().into())
}
