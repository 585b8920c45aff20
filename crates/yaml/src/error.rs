//! The crate's one error.

use std::fmt;

use crate::Pos;

/// Why text could not be read, or a tree written. It never quotes a value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// What is wrong, without the position.
    pub message: String,
    /// Where it is wrong, as far as that is known.
    pub pos: Pos,
    /// The key, if the fault is that its map already has it.
    pub duplicate_key: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, pos: Pos) -> Self {
        Self { message: message.into(), pos, duplicate_key: None }
    }

    pub(crate) fn duplicate(key: Option<&str>, first: &Pos, again: &Pos) -> Self {
        let key = key.unwrap_or_default();
        let earlier = first.line().map(|line| format!(" (first on line {line})"));
        let message = format!("the key `{key}` is repeated{}", earlier.unwrap_or_default());
        Self { message, pos: again.clone(), duplicate_key: Some(key.into()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.pos, self.message)
    }
}

impl std::error::Error for Error {}
