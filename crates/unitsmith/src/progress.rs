//! One line on a terminal that says what is being fetched.
//!
//! Fetches run in parallel, so the line names the oldest one and counts the others. It is redrawn
//! in place on stderr, and erased when none is left.

use std::io::{self, Write};
use std::sync::Mutex;

use unitsmith_source::Progress;

/// Leaves room for the rest of the line in 80 columns: a line that wraps cannot be erased.
const WIDTH: usize = 58;

#[derive(Default)]
pub(crate) struct StatusLine(Mutex<Vec<String>>);

impl StatusLine {
    pub(crate) fn update(&self, progress: Progress) {
        let mut running = self.0.lock().unwrap();
        match progress {
            Progress::Started(what) => running.push(what.into()),
            Progress::Finished(what) => running.retain(|other| other != what),
        }
        write!(io::stderr(), "\r\x1b[2K{}", line(&running)).ok();
    }
}

fn line(running: &[String]) -> String {
    let [first, others @ ..] = running else { return String::new() };
    let cut = first.chars().count().saturating_sub(WIDTH);
    let end: String = first.chars().skip(cut).collect();
    let more = if others.is_empty() { String::new() } else { format!(" (+{})", others.len()) };
    format!("fetching {}{end}{more}", if cut > 0 { "…" } else { "" })
}
