//! Characters in strings that need not be UTF-8, and Go's classes of characters.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Each character with its bytes. As in Go, each stray byte is one U+FFFD.
pub(crate) fn runes(bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let text = chunk.valid();
        let valid = text.char_indices().map(|(at, c)| (c, &text.as_bytes()[at..at + c.len_utf8()]));
        valid.chain(chunk.invalid().chunks(1).map(|byte| (char::REPLACEMENT_CHARACTER, byte)))
    })
}

pub(crate) fn chars(bytes: &[u8]) -> impl Iterator<Item = char> {
    runes(bytes).map(|(c, _)| c)
}

pub(crate) fn push_char(out: &mut Vec<u8>, c: char) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

/// The character that `bytes` start with, and its length.
pub(crate) fn first(bytes: &[u8]) -> Option<(char, usize)> {
    match *bytes.first()? {
        byte @ ..0x80 => Some((byte.into(), 1)),
        _ => runes(&bytes[..bytes.len().min(4)]).next().map(|(c, own)| (c, own.len())),
    }
}

fn last(bytes: &[u8]) -> Option<(char, usize)> {
    match *bytes.last()? {
        byte @ ..0x80 => Some((byte.into(), 1)),
        _ => runes(&bytes[bytes.len().saturating_sub(4)..]).last().map(|(c, own)| (c, own.len())),
    }
}

/// What is left when the characters that `cut` picks are taken off both ends.
pub(crate) fn trimmed(bytes: &[u8], cut: impl Fn(char) -> bool) -> Range<usize> {
    let mut range = 0..bytes.len();
    while let Some((_, length)) = first(&bytes[range.clone()]).filter(|(c, _)| cut(*c)) {
        range.start += length;
    }
    while let Some((_, length)) = last(&bytes[range.clone()]).filter(|(c, _)| cut(*c)) {
        range.end -= length;
    }
    range
}

/// Go maps one character to one, so `ß` stays as it is.
pub(crate) fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(c) } else { c }
}

pub(crate) fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn is_in(class: &LazyLock<Option<Regex>>, c: char) -> bool {
    class.as_ref().is_some_and(|class| class.is_match(c.encode_utf8(&mut [0; 4])))
}

/// Go's `unicode.IsPrint`.
pub(crate) fn is_print(c: char) -> bool {
    static HIDDEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\pC\pZ]").ok());
    if c.is_ascii() { matches!(c, ' '..='~') } else { c.is_alphanumeric() || !is_in(&HIDDEN, c) }
}

/// Go's `unicode.IsPunct`, which leaves out symbols such as `+` and `$`.
pub(crate) fn is_punctuation(c: char) -> bool {
    static CLASS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\pP").ok());
    if c.is_ascii() { "!\"#%&'()*,-./:;?@[\\]_{}".contains(c) } else { is_in(&CLASS, c) }
}
