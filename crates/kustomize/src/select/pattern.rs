//! kustomize takes most names for regular expressions. Most are plain, and need none compiled.

use regex::Regex;
use unitsmith_model::{Error, Result};

/// Matches a whole text.
pub(crate) enum Pattern {
    Any,
    Literal(String),
    /// Plain but for dots, each of which stands for any character.
    Dotted(String),
    Regex(Regex),
}

impl Pattern {
    pub(crate) fn new(text: &str) -> Result<Self> {
        Ok(match text {
            "" | ".*" => Self::Any,
            _ if !is_plain(text) => Self::Regex(compile(&format!("^(?:{text})$"), text)?),
            _ if text.contains('.') => Self::Dotted(text.into()),
            _ => Self::Literal(text.into()),
        })
    }

    pub(crate) fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Literal(literal) => literal == text,
            Self::Dotted(dotted) => matches_dotted(dotted, text) == Some(""),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

/// As a regular expression, it has nothing special in it but dots.
pub(crate) fn is_plain(text: &str) -> bool {
    !text.contains(['\\', '+', '*', '?', '(', ')', '|', '[', '{', '^', '$'])
}

/// What is left of `text`, if it starts with a match of the plain pattern.
fn matches_dotted<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let mut rest = text.chars();
    let fits = |wanted| rest.next().is_some_and(|c| c == wanted || (wanted == '.' && c != '\n'));
    pattern.chars().all(fits).then_some(rest.as_str())
}

/// Compiles a Go regular expression. `written` is the part of it that the user wrote.
pub(crate) fn compile(expression: &str, written: &str) -> Result<Regex> {
    super::go_regex::translate(expression).and_then(|text| Regex::new(&text).ok()).ok_or_else(
        || {
            Error::input(format!("`{written}` is not a valid regular expression")).hint(
                "kustomize reads this value as one; put a backslash before special characters",
            )
        },
    )
}
