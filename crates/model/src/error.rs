//! The error type that the library crates share.
//!
//! An error wraps a [`Finding`], so it has a code, a place and a hint, and is shown like any other.
//! Its constructor says whether the input or the environment is at fault, and the command line
//! turns that into an exit code.

use std::fmt;
use std::str::FromStr;

use unitsmith_yaml::Pos;

use crate::{Code, Fault, Finding, Obstacle, nearest};

/// A result whose error, by default, can be shown as a finding.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What stopped a piece of work. It is a [`Finding`], so that one report shows both.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Finding>);

impl Error {
    /// The user's files are at fault.
    pub fn input(message: impl Into<String>) -> Self {
        Finding::error(Code::BuildFailed, message).into()
    }

    /// The work could not be done here: usage, a missing tool, the network, the disk.
    pub fn environment(message: impl Into<String>) -> Self {
        let mut error = Self::input(message);
        error.0.fault = Fault::Environment;
        error
    }

    /// The same error, about something that was given on the command line and not in a file.
    pub fn of_usage(mut self) -> Self {
        self.0.fault = Fault::Environment;
        self
    }

    /// Replaces the code, which starts as `build-failed`.
    pub fn code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    /// Says what stands in the way, for a caller that treats that case apart.
    pub fn obstacle(mut self, obstacle: Obstacle) -> Self {
        self.0.obstacle = Some(obstacle);
        self
    }

    /// Places the error, unless it has a place: the innermost is the most exact.
    pub fn at(mut self, pos: &Pos) -> Self {
        if self.0.pos.file().is_none() {
            self.0.pos = pos.clone();
        }
        self
    }

    /// Says what the user can do about it, in place of any earlier hint.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Hints at the `known` name that `wrong` is closest to, if one is close.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, known) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Puts what was being done in front of the message.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    /// The error's code, place and message, for a caller that inspects or shows it.
    pub fn finding(&self) -> &Finding {
        &self.0
    }

    /// Unwraps the error, to list it among a release's findings.
    pub fn into_finding(self) -> Finding {
        *self.0
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self(Box::new(finding))
    }
}

impl From<unitsmith_yaml::Error> for Error {
    fn from(error: unitsmith_yaml::Error) -> Self {
        let mut own = Self::input(error.message).at(&error.pos);
        if let Some(key) = error.duplicate_key {
            (own.0.code, own.0.subject) = (Code::DuplicateKey, Some(key));
        }
        own
    }
}

impl FromStr for Code {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().copied();
        known.clone().find(|code| code.as_str() == name).ok_or_else(|| {
            Error::input(format!("unknown finding `{name}`")).suggest(name, known.map(Code::as_str))
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.pos.file().is_some() {
            write!(f, "{}: ", self.0.pos)?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
