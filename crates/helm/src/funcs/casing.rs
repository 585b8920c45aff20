//! Changing the case of letters, and the style of identifiers.

use super::function::{Function, deriving, keeping};
use crate::error::Result;
use crate::go::runes::{self, lower, upper};
use crate::value::{Buffer, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    keeping("upper", "s", |_, args| each_char(&args[0], upper)),
    keeping("lower", "s", |_, args| each_char(&args[0], lower)),
    deriving("title", "s", |_, args| {
        let joins =
            |c: char| c.is_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace());
        after_previous(&args[0], |previous, c| if joins(previous) { c } else { upper(c) })
    }),
    deriving("untitle", "s", |_, args| {
        after_previous(&args[0], |previous, c| if previous.is_whitespace() { lower(c) } else { c })
    }),
    deriving("swapcase", "s", |_, args| {
        after_previous(&args[0], |_, c| if c.is_uppercase() { lower(c) } else { upper(c) })
    }),
    deriving("camelcase", "s", |_, args| Ok(pascal_case(&args[0].str()).into())),
    deriving("snakecase", "s", |_, args| Ok(separated(&args[0].str(), '_').into())),
    deriving("kebabcase", "s", |_, args| Ok(separated(&args[0].str(), '-').into())),
];

fn each_char(text: &Value, change: fn(char) -> char) -> Result<Value> {
    let mut out = Buffer::with_capacity(text.text().len());
    out.push_mapped(text, 0..text.text().len(), |out, part| {
        runes::chars(part).for_each(|c| runes::push_char(out, change(c)));
    });
    Ok(out.finish())
}

fn after_previous(text: &Value, change: impl Fn(char, char) -> char) -> Result<Value> {
    let mut previous = ' ';
    let changed = runes::chars(text.text()).map(|c| change(std::mem::replace(&mut previous, c), c));
    Ok(changed.collect::<String>().into())
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops the last connector before each word but the first, and capitalises the word. Sprig lowers
/// the capitals that a word starts with, after the first.
fn pascal_case(text: &str) -> String {
    let body = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - body.len()].to_string();
    if body.is_empty() {
        // Sprig writes the last of nothing but connectors twice.
        out.extend(text.chars().last());
    }
    let (mut starts_word, mut in_capitals) = (true, false);
    for (at, c) in body.char_indices() {
        if is_connector(c) {
            out.push(c);
        } else if starts_word {
            if at > 0 {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
        starts_word = is_connector(c);
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Capital,
    Small,
    Digit,
    Connector,
    Punctuation,
    Other,
}

fn class(c: char) -> Class {
    let is_ideograph =
        matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match c {
        _ if is_connector(c) => Class::Connector,
        _ if runes::is_punctuation(c) => Class::Punctuation,
        _ if c.is_uppercase() => Class::Capital,
        _ if c.is_alphabetic() && !is_ideograph => Class::Small,
        _ if c.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// Runs of one class. The last capital of a run belongs to the small letters after it.
fn words(text: &str) -> Vec<(Class, String)> {
    let chars: Vec<_> = text.chars().map(|c| (class(c), c)).collect();
    let mut words: Vec<(Class, String)> = Vec::new();
    for (at, &(own, c)) in chars.iter().enumerate() {
        let before = chars[..at].last().map(|(class, _)| *class);
        let continues = match own {
            Class::Small => matches!(before, Some(Class::Small | Class::Capital)),
            Class::Capital if chars.get(at + 1).is_some_and(|next| next.0 == Class::Small) => false,
            _ => before == Some(own),
        };
        match words.last_mut().filter(|_| continues) {
            Some((_, word)) => word.push(c),
            None => words.push((own, c.into())),
        }
    }
    words
}

/// Lower case, with `separator` between words. A number stays with the word before it, as in
/// `http2_server`, unless small letters follow it, as in `http_20x`.
fn separated(text: &str, separator: char) -> String {
    let words = words(text);
    let class_at = |at: usize| words.get(at).map(|(class, _)| *class);
    let is_break = |class| matches!(class, Class::Connector | Class::Punctuation);
    let (mut out, mut in_number) = (String::new(), false);
    for (at, (class, word)) in words.iter().enumerate() {
        let follows_word = at > 0 && !is_break(words[at - 1].0);
        let starts_number =
            *class == Class::Digit && (!follows_word || class_at(at + 1) == Some(Class::Small));
        let continues = in_number && matches!(class, Class::Small | Class::Digit);
        let is_suffix = *class == Class::Digit && !starts_number;
        if follows_word && !is_break(*class) && !continues && !is_suffix {
            out.push(separator);
        }
        in_number = continues || starts_number;
        out.extend(word.chars().map(|c| if is_connector(c) { separator } else { lower(c) }));
    }
    out
}
