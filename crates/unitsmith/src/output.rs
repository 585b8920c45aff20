//! Data goes to stdout, and everything else to stderr.
//!
//! Commands print through these functions, because `println!` panics when a pipe is closed.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use unitsmith_model::{Error, Result};

/// A reader that stops early, as `head` does, is no error.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::environment(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(json: &serde_json::Value) -> Result<()> {
    print(format!("{json:#}\n"))
}

/// A line for the person at the terminal.
pub(crate) fn say(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

/// `path` is from [`App::destination`](crate::app::App::destination). A pipe whose reader stops
/// early is no error.
pub(crate) fn write_file(path: &Path, content: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    match unitsmith_source::write_through(path, content.as_ref()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::environment(format!("cannot write {}: {cause}", path.display())))
        }
        _ => Ok(()),
    }
}

/// "1 unit", "2 units".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
