//! Tries again what may yet succeed.
//!
//! The caller says which failures are transient. The pause doubles with each try, unless the server
//! has asked for a pause of its own.

use std::time::Duration;

use unitsmith_model::{Error, Result};

use crate::Settings;

/// A server may ask for a longer pause, but a build should fail sooner than seem to hang.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) enum Failure {
    Final(Error),
    /// No credentials were accepted, so asking for something else is no use either.
    Denied(Error),
    /// Another try may succeed; the server may have said when.
    Transient(Error, Option<Duration>),
}

impl Failure {
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Final(error) | Self::Denied(error) | Self::Transient(error, _) => error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

pub(crate) fn retry<T>(
    settings: &Settings,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T> {
    let (mut left, mut pause) = (settings.retries, settings.backoff);
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(Failure::Transient(_, asked)) if left > 0 => {
                std::thread::sleep(asked.unwrap_or(pause).min(LONGEST_PAUSE));
                (left, pause) = (left - 1, pause.saturating_mul(2));
            }
            Err(failure) => return Err(failure.into_error()),
        }
    }
}
