//! Which style go-yaml picks for a string.
//!
//! A string is plain unless it would then read back as something else. Text that looks like another
//! type gets double quotes, also if only YAML 1.1 would take it so, as with `yes`. Text that
//! clashes with YAML's punctuation gets single quotes, and several lines make a literal block.

use crate::scalar::{implied_tag, legacy_boolean};
use crate::{Style, Tag, number};

/// The characters that have a letter of their own after a backslash.
pub(crate) const ESCAPES: [(char, char); 15] = [
    ('\0', '0'),
    ('\u{7}', 'a'),
    ('\u{8}', 'b'),
    ('\t', 't'),
    ('\n', 'n'),
    ('\u{b}', 'v'),
    ('\u{c}', 'f'),
    ('\r', 'r'),
    ('\u{1b}', 'e'),
    ('"', '"'),
    ('\\', '\\'),
    ('\u{85}', 'N'),
    ('\u{a0}', '_'),
    ('\u{2028}', 'L'),
    ('\u{2029}', 'P'),
];

/// It can only be written as an escape. That includes the tab, and all emoji.
pub(crate) fn is_special(c: char) -> bool {
    !matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{d7ff}' | '\u{e000}'..='\u{fffd}')
        || c == '\u{feff}'
}

pub(crate) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(crate) fn style_for(text: &str) -> Style {
    // One byte of flags and no early exit, so that it compiles to vector instructions.
    let flags = text.bytes().fold(0, |flags, byte| {
        flags
            | u8::from((byte > b'~') | ((byte < b' ') & (byte != b'\n')))
            | u8::from(byte == b'\n') << 1
            | u8::from((byte == b':') | (byte == b'#')) << 2
    });
    let [unusual, multiline, punctuated] = [1, 2, 4].map(|flag| flags & flag != 0);
    let other_breaks = unusual && text.contains(['\u{2028}', '\u{2029}']);
    let touches_space = |before: bool| {
        let pairs = text.chars().zip(text.chars().skip(1));
        pairs
            .into_iter()
            .any(|(a, b)| if before { a == ' ' && is_break(b) } else { is_break(a) && b == ' ' })
    };
    if unusual && (text.contains(is_special) || (other_breaks && touches_space(true))) {
        return Style::Double;
    }
    if multiline {
        return if text.ends_with(' ') || text.contains(" \n") {
            Style::Double
        } else {
            Style::Literal
        };
    }
    if reads_as_other_type(text) || (other_breaks && touches_space(false)) {
        return Style::Double;
    }
    let inner_indicator =
        punctuated && (text.ends_with(':') || text.contains(": ") || text.contains(" #"));
    if other_breaks || inner_indicator || text.ends_with(' ') || starts_with_indicator(text) {
        return Style::Single;
    }
    Style::Plain
}

pub(crate) fn reads_as_other_type(text: &str) -> bool {
    implied_tag(text) != Tag::Str || legacy_boolean(text).is_some() || number::is_sexagesimal(text)
}

fn starts_with_indicator(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [first, ..] => !first.is_ascii_alphanumeric() && b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    }
}
