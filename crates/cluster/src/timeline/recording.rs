//! A recording: JSON, one value to a line, so that one that is cut short is still whole.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unitsmith_model::{Error, Result};
use unitsmith_review::text::shorten;
use unitsmith_yaml::{Origin, Pos};

use crate::Status;
use crate::status::State;

const FORMAT: u64 = 1;

/// No rollout takes a year, and a time must fit a `Duration`.
const LONGEST: f64 = 365.0 * 24.0 * 3600.0;

/// A unit's state from this moment on. A line without a unit only says that time has passed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    /// Seconds since the recording began.
    pub at: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit: String,
    /// None for a unit that is gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// The units that have to be ready before it can be.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

/// Turns a series of statuses into the lines of a recording.
#[derive(Default)]
pub struct Recorder {
    /// Each unit's last entry, and the goal that it last reached.
    units: BTreeMap<String, (Entry, Option<String>)>,
    has_begun: bool,
}

impl Recorder {
    /// The first line.
    pub fn header(started: SystemTime) -> String {
        format!(
            "{}\n",
            json!({"format": FORMAT, "started": humantime::format_rfc3339_seconds(started).to_string()})
        )
    }

    /// Some unit has been seen not to be ready.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// The lines to append for `status`, which was seen `elapsed` after the start. There are none
    /// until the rollout has begun.
    pub fn observe(&mut self, status: &Status, elapsed: Duration) -> String {
        // Until a source has the revision, what the units do belongs to an earlier rollout.
        if status.awaits_revision() && !self.has_begun {
            return String::new();
        }
        let (at, mut entries) = (elapsed.as_millis() as f64 / 1000.0, Vec::new());
        let mut earlier = std::mem::take(&mut self.units);
        for unit in status
            .units
            .iter()
            .filter(|unit| unit.state != State::Suspended || !status.is_settled(unit))
        {
            let (id, goal) = (unit.object.id().to_string(), Some(unit.goal()));
            let (last, reached) = earlier.remove(&id).unwrap_or_default();
            // Flux passes over a finished unit again at every interval. That is no part of a rollout.
            let is_routine =
                reached == goal && last.state == Some(State::Ready) && unit.state != State::Failed;
            let state = if is_routine { State::Ready } else { unit.state };
            let after = unit
                .after
                .iter()
                .map(|&other| status.units[other].object.id().to_string())
                .collect();
            let message = if state == State::Failed {
                shorten(unit.ready("message"), 300)
            } else {
                String::new()
            };
            let entry = Entry { at, unit: id.clone(), state: Some(state), after, message };
            entries.extend((entry != Entry { at, ..last }).then(|| entry.clone()));
            self.has_begun |= state != State::Ready;
            self.units.insert(id, (entry, if state == State::Ready { goal } else { reached }));
        }
        entries.extend(earlier.into_keys().map(|unit| Entry { at, unit, ..Entry::default() }));
        entries.extend(entries.is_empty().then(|| Entry { at, ..Entry::default() }));
        entries
            .iter()
            .filter(|_| self.has_begun)
            .map(|entry| format!("{}\n", json!(entry)))
            .collect()
    }
}

/// The entries, in the order of their times.
pub(super) fn parse(text: &str, file: &str) -> Result<Vec<Entry>> {
    let origin = Origin::local(file);
    let wrong = |line: u32, why: String| Error::input(why).at(&Pos::new(&origin, line, 0));
    let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n').zip(1..);
    let mut lines = lines.filter(|(line, _)| !line.trim().is_empty());
    let header: Value =
        lines.next().and_then(|(line, _)| serde_json::from_str(line).ok()).unwrap_or_default();
    match header["format"].as_u64() {
        Some(FORMAT) => {}
        Some(other) => {
            return Err(wrong(
                1,
                format!("the recording has format {other}, and this unitsmith reads {FORMAT}"),
            ));
        }
        None => return Err(wrong(1, "this is no recording of a rollout".into())),
    }
    let mut entries = Vec::new();
    for (line, number) in lines {
        match serde_json::from_str::<Entry>(line) {
            Ok(entry) if (0.0..LONGEST).contains(&entry.at) => entries.push(entry),
            Ok(_) => {
                return Err(wrong(
                    number,
                    "`at` must be the seconds since the recording began".into(),
                ));
            }
            // The recorder was killed as it wrote.
            Err(cause) if cause.is_eof() && !line.ends_with('\n') => {}
            Err(cause) => {
                return Err(wrong(number, format!("this is no entry of a recording: {cause}")));
            }
        }
    }
    entries.sort_by(|a, b| a.at.total_cmp(&b.at));
    Ok(entries)
}
