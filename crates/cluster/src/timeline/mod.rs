//! A recorded rollout: when each unit waited and worked, and which units set its length.
//!
//! A [`Recorder`] writes down each change of a unit's state, and a [`Timeline`] reads that back as
//! spans of time. Its critical path is the chain of units, each waiting for the one before, that
//! ends with the last to finish.

mod blend;
mod compare;
mod html;
mod recording;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::{Value, json};
use unitsmith_model::{Error, Result};
use unitsmith_review::text::{columns, count};

pub use self::compare::Comparison;
pub use self::recording::Recorder;
use crate::status::{State, short_names};

/// Times are in seconds from the moment at which the first unit was seen not to be ready.
#[derive(Debug)]
pub struct Timeline {
    name: String,
    /// Those that were not ready throughout, in the order in which they finished.
    units: Vec<Track>,
    /// The critical path, from its start.
    path: Vec<Step>,
    total: f64,
    finished: bool,
}

#[derive(Debug, Default, Serialize)]
struct Track {
    name: String,
    #[serde(rename = "object")]
    id: String,
    #[serde(skip)]
    after: Vec<String>,
    /// The times in which it was not ready.
    spans: Vec<Span>,
    finished: bool,
}

#[derive(Debug, Serialize)]
struct Span {
    state: State,
    from: f64,
    to: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
}

/// The part of the rollout between the end of one unit on the critical path and that of the next.
#[derive(Debug)]
struct Step {
    unit: usize,
    from: f64,
    to: f64,
}

impl Track {
    fn start(&self) -> f64 {
        self.spans.first().map_or(0.0, |span| span.from)
    }

    fn end(&self) -> f64 {
        self.spans.last().map_or(0.0, |span| span.to)
    }

    /// The time from `from` on in which Flux was at work on it, failures and retries included.
    fn worked(&self, from: f64) -> f64 {
        self.spent(from, &[State::Working, State::Failed])
    }

    fn spent(&self, from: f64, states: &[State]) -> f64 {
        let spans = self.spans.iter().filter(|span| states.contains(&span.state));
        spans.fold(0.0, |sum, span| sum + (span.to - span.from.max(from)).max(0.0))
    }
}

impl Timeline {
    /// `file` is the name that reports and errors use.
    pub fn parse(recording: &str, file: &str) -> Result<Self> {
        let entries = recording::parse(recording, file)?;
        let is_busy = |state: &State| *state != State::Ready;
        let start = entries
            .iter()
            .find(|entry| entry.state.as_ref().is_some_and(is_busy))
            .map(|entry| entry.at);
        let start = start.ok_or_else(|| {
            Error::input(format!("{file} holds no rollout: no unit was ever other than ready"))
        })?;
        let end = entries.last().map_or(0.0, |entry| entry.at - start);
        let mut tracks = BTreeMap::<String, Track>::new();
        for entry in entries.into_iter().filter(|entry| !entry.unit.is_empty()) {
            let (track, at) = (tracks.entry(entry.unit).or_default(), (entry.at - start).max(0.0));
            if let Some(open) = track.spans.last_mut().filter(|_| !track.finished) {
                open.to = at;
            }
            let state = entry.state.filter(is_busy);
            track.spans.extend(state.map(|state| Span {
                state,
                from: at,
                to: end,
                message: entry.message,
            }));
            track.finished = state.is_none();
            track.after.extend(
                entry.after.into_iter().filter(|id| !track.after.contains(id)).collect::<Vec<_>>(),
            );
        }
        let names = short_names(&tracks.keys().cloned().collect::<Vec<_>>());
        let named =
            tracks.into_iter().zip(names).map(|((id, track), name)| Track { id, name, ..track });
        let mut units: Vec<_> = named.filter(|track| !track.spans.is_empty()).collect();
        units.sort_by(|a, b| {
            a.end().total_cmp(&b.end()).then(b.worked(0.0).total_cmp(&a.worked(0.0)))
        });
        let (total, finished) =
            (units.last().map_or(0.0, Track::end), units.iter().all(|track| track.finished));
        Ok(Self { name: file.into(), path: critical_path(&units), units, total, finished })
    }

    /// The units that were unfinished at the end, and not waiting for another.
    fn holders(&self) -> impl Iterator<Item = &String> {
        let is_active =
            |track: &Track| track.spans.last().is_some_and(|span| span.state != State::Waiting);
        self.units
            .iter()
            .filter(move |track| !track.finished && is_active(track))
            .map(|track| &track.name)
    }

    fn headline(&self) -> String {
        let how = if self.finished { "took" } else { "had not finished after" };
        format!("The rollout of {} {how} {}", count(self.units.len(), "unit"), duration(self.total))
    }

    /// The critical path as a table, with its head.
    fn rows(&self) -> Vec<[String; 5]> {
        let row = |step: &Step| {
            let (unit, added) = (&self.units[step.unit], step.to - step.from);
            let [worked, failing] =
                [unit.worked(step.from), unit.spent(step.from, &[State::Failed])];
            let [added, worked, failing, idle] =
                [added, worked, failing, added - worked].map(duration);
            [unit.name.clone(), added, worked, failing, idle]
        };
        let head = ["Unit", "Adds", "Worked", "Of that, failing", "Not started"].map(String::from);
        [head].into_iter().chain(self.path.iter().map(row)).collect()
    }

    /// A headline with the rollout's length, and a table of its critical path.
    pub fn text(&self) -> String {
        format!("{}. Its critical path:\n\n{}", self.headline(), columns(&self.rows()))
    }

    /// The critical path and each unit's spans for programs, in seconds.
    pub fn json(&self) -> Value {
        let step = |step: &Step| {
            let unit = &self.units[step.unit];
            json!({"unit": unit.name, "from": step.from, "to": step.to, "worked": unit.worked(step.from)})
        };
        let path: Vec<_> = self.path.iter().map(step).collect();
        json!({"format": 1, "seconds": self.total, "finished": self.finished, "criticalPath": path, "units": self.units})
    }
}

/// From the last unit to finish, back through the last of those that each had to wait for.
fn critical_path(units: &[Track]) -> Vec<Step> {
    let places: HashMap<_, _> = units.iter().map(|unit| &unit.id).zip(0..).collect();
    let mut is_taken = vec![false; units.len()];
    let (mut path, mut next) = (Vec::new(), units.len().checked_sub(1));
    while let Some(unit) = next {
        is_taken[unit] = true;
        let to = units[unit].end();
        let earlier = units[unit].after.iter().filter_map(|id| places.get(id).copied());
        next = earlier.filter(|&other: &usize| !is_taken[other] && units[other].end() <= to).max();
        path.push(Step { unit, from: next.map_or(0.0, |previous| units[previous].end()), to });
    }
    // In a rollout that is stuck, the units behind the blocker add nothing.
    path.retain(|step| step.to > step.from || units[step.unit].finished);
    path.reverse();
    path
}

/// Such as `1h 20m`, `4m 10s` or `0.5s`.
fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        _ if seconds < 0.05 => "-".into(),
        _ if seconds < 9.95 => format!("{seconds:.1}s"),
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}
