//! A status for a terminal, and for programs.
//!
//! The text is kept short: it shows a few causes of each blocker, and cuts long messages. The JSON
//! has them all.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use unitsmith_review::text::{count, list, printable, shorten};

use super::blockers::Blocker;
use super::health::Symptom;
use super::{State, Status, UnitStatus};
use crate::fields::Fields;

const MOST_CAUSES: usize = 3;
const LONGEST_MESSAGE: usize = 600;

impl Status {
    /// Progress by wave, then each blocker, then one line for the units that wait.
    pub fn text(&self) -> String {
        let head = [self.summary()].into_iter().chain(self.waves()).collect();
        let mut waiting: Vec<_> =
            self.units.iter().filter(|unit| unit.state == State::Waiting).collect();
        waiting.retain(|unit| {
            !self.blockers().iter().any(|blocker| blocker.units.contains(&unit.name))
        });
        waiting.sort_by_key(|unit| unit.wave);
        let mut rest = Vec::new();
        if !waiting.is_empty() {
            let verb = if waiting.len() == 1 { "waits" } else { "wait" };
            rest.push(format!(
                "{} only {verb}: {}",
                count(waiting.len(), "unit"),
                list(waiting.iter().map(|unit| &unit.name), 3)
            ));
        }
        rest.extend(self.caveats());
        let parts = [head].into_iter().chain(self.blockers().iter().map(blocker_lines));
        let parts = parts.chain([rest]).filter(|lines| !lines.is_empty());
        parts.map(paragraph).collect::<Vec<_>>().join("\n")
    }

    /// Each blocker and each caveat as a paragraph of its own, for a log that shows what is new.
    pub fn paragraphs(&self) -> Vec<String> {
        let caveats = self.caveats().into_iter().map(|line| vec![line]);
        self.blockers().iter().map(blocker_lines).chain(caveats).map(paragraph).collect()
    }

    /// What the states of the units do not tell.
    fn caveats(&self) -> Vec<String> {
        let absent = self.absent().into_iter().map(|name| format!("there is no unit `{name}`"));
        let revision = self.selection.revision.iter().filter(|_| !self.reach.unheld.is_empty());
        let unheld = revision.map(|revision| {
            format!(
                "from other sources, and not held to {revision}: {}",
                list(&self.reach.unheld, 3)
            )
        });
        let gaps = self.gaps().into_iter();
        let gaps = gaps.map(|gap| format!("not everything was looked at: {gap}"));
        absent.chain(unheld).chain(gaps).collect()
    }

    /// Such as "2 of 5 units ready: 1 failed, 2 waiting".
    pub fn summary(&self) -> String {
        let all: Vec<_> = self.units.iter().collect();
        let ready = all.iter().filter(|unit| unit.state == State::Ready).count();
        format!("{ready} of {} ready{}", count(all.len(), "unit"), others(&all, false))
    }

    /// Waves in a row that are all ready, or all waiting, share a line.
    fn waves(&self) -> Vec<String> {
        let mut waves = BTreeMap::<_, Vec<_>>::new();
        self.units.iter().for_each(|unit| waves.entry(unit.wave + 1).or_default().push(unit));
        let waves: Vec<_> = waves.into_iter().collect();
        let is_all = |state, wave: &[&UnitStatus]| wave.iter().all(|unit| unit.state == state);
        let runs = waves.chunk_by(|a, b| {
            [State::Ready, State::Waiting]
                .iter()
                .any(|state| is_all(*state, &a.1) && is_all(*state, &b.1))
        });
        let line = |run: &[(usize, Vec<&UnitStatus>)]| {
            let name = match run {
                [first, .., last] => format!("waves {}-{}", first.0, last.0),
                _ => format!("wave {}", run[0].0),
            };
            let units: Vec<_> = run.iter().flat_map(|wave| wave.1.iter().copied()).collect();
            let ready = units.iter().filter(|unit| unit.state == State::Ready).count();
            format!("  {name:11} {ready}/{} ready{}", units.len(), others(&units, true))
        };
        runs.map(line).collect()
    }

    /// The whole status for programs: each unit's state, the blockers, and what could not be looked
    /// at. Waves count from 1.
    pub fn json(&self) -> Value {
        let unit = |unit: &UnitStatus| {
            let text = |text: &str| (!text.is_empty()).then(|| text.to_string());
            json!({
                "name": unit.name,
                "object": unit.object.id(),
                "state": unit.state,
                "wave": unit.wave + 1,
                "revision": text(unit.object.string("status.lastAppliedRevision")),
                "reason": text(unit.ready("reason")),
                "message": text(unit.ready("message")),
                "waitsFor": unit.waits_for.iter().map(|&other| &self.units[other].name).collect::<Vec<_>>(),
            })
        };
        json!({
            "format": 1,
            "done": self.is_done(),
            "units": self.units.iter().map(unit).collect::<Vec<_>>(),
            "blockers": self.blockers(),
            "absent": self.absent(),
            "notHeldToRevision": self.reach.unheld,
            "gaps": self.gaps(),
        })
    }
}

/// The units that are not ready, by state. With `named`, those that do more than wait are named.
fn others(units: &[&UnitStatus], named: bool) -> String {
    let mut states = BTreeMap::<_, Vec<_>>::new();
    units
        .iter()
        .filter(|unit| unit.state != State::Ready)
        .for_each(|unit| states.entry(unit.state).or_default().push(&unit.name));
    let part = |(state, names): (State, Vec<_>)| match named && state != State::Waiting {
        true => format!("{} {}", list(names, 3), state.as_str()),
        false => format!("{} {}", names.len(), state.as_str()),
    };
    let parts: Vec<_> = states.into_iter().map(part).collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

fn paragraph(lines: Vec<String>) -> String {
    lines.iter().map(|line| printable(line).replace('\n', " ") + "\n").collect()
}

fn blocker_lines(blocker: &Blocker) -> Vec<String> {
    let mut head = format!("{}: {}", list(&blocker.units, 3), blocker.state.as_str());
    head.extend(blocker.since.iter().map(|time| format!(" since {time}")));
    head.extend(
        (!blocker.holds.is_empty())
            .then(|| format!(", holding {}", count(blocker.holds.len(), "unit"))),
    );
    let mut lines = vec![head, format!("  {}", words(&blocker.own))];
    for cause in blocker.causes.iter().take(MOST_CAUSES) {
        let path: Vec<_> = cause.path.iter().map(ToString::to_string).collect();
        let alike = if cause.alike == 0 {
            String::new()
        } else {
            format!(" (and {} more alike)", cause.alike)
        };
        lines.push(format!("  {}{alike}", path.join(" → ")));
        lines.push(format!("    cause: {}", words(&cause.symptom)));
        lines.extend(
            cause
                .events
                .iter()
                .map(|event| format!("    event: {}", shorten(event, LONGEST_MESSAGE))),
        );
    }
    let more = blocker.causes.len().saturating_sub(MOST_CAUSES);
    lines.extend((more > 0).then(|| format!("  … {}", count(more, "more cause"))));
    lines
}

fn words(Symptom { condition, reason, message, .. }: &Symptom) -> String {
    let parts = [condition, reason, &shorten(message.trim(), LONGEST_MESSAGE)];
    parts.into_iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(": ")
}
