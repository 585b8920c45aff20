//! Go's string literals: writing them for `%q` and `quote`, and reading them in templates.

use super::runes::{is_print, push_char, runes};

const ESCAPES: [(u8, u8); 8] = [
    (7, b'a'),
    (8, b'b'),
    (12, b'f'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (11, b'v'),
    (b'\\', b'\\'),
];

/// Writes what goes between two `quote` characters.
pub(crate) fn escape(out: &mut Vec<u8>, text: &[u8], quote: u8, ascii_only: bool) {
    if text.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != quote && byte != b'\\') {
        return out.extend_from_slice(text);
    }
    for (c, bytes) in runes(text) {
        if let Some((_, letter)) = ESCAPES.iter().find(|(byte, _)| bytes == [*byte]) {
            out.extend([b'\\', *letter]);
        } else if bytes == [quote] {
            out.extend([b'\\', quote]);
        } else if matches!(bytes, [..b' ' | 0x7f..]) {
            out.extend(format!("\\x{:02x}", bytes[0]).bytes());
        } else if is_print(c) && (c.is_ascii() || !ascii_only) {
            out.extend_from_slice(bytes);
        } else if c <= '\u{ffff}' {
            out.extend(format!("\\u{:04x}", c as u32).bytes());
        } else {
            out.extend(format!("\\U{:08x}", c as u32).bytes());
        }
    }
}

/// The bytes that the inside of a literal in `quote`s stands for. `None` for a bad escape.
pub(crate) fn unescape(mut text: &[u8], quote: u8) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(text.len());
    while let Some(at) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..at]);
        let letter = *text.get(at + 1)?;
        let (start, digits, radix) = match letter {
            b'x' => (at + 2, 2, 16),
            b'u' => (at + 2, 4, 16),
            b'U' => (at + 2, 8, 16),
            b'0'..=b'7' => (at + 1, 3, 8),
            _ => (at + 2, 0, 0),
        };
        let add = |code: u32, digit: &u8| Some(code * radix + char::from(*digit).to_digit(radix)?);
        let code = text.get(start..start + digits)?.iter().try_fold(0, add)?;
        match digits {
            0 if letter == quote => out.push(quote),
            0 => out.push(ESCAPES.iter().find(|(_, name)| *name == letter)?.0),
            2 | 3 => out.push(code.try_into().ok()?),
            _ => push_char(&mut out, char::from_u32(code)?),
        }
        text = &text[start + digits..];
    }
    out.extend_from_slice(text);
    Some(out)
}
