//! Why one rollout took longer than another.
//!
//! A unit that became slower matters only as far as it is on the critical path. So each unit's
//! change is weighted by `blend`, and what no unit explains gets a row of its own.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use serde_json::{Value, json};
use unitsmith_review::text::{columns, list, printable};

use super::blend::{self, Task};
use super::{Timeline, duration};
use crate::status::State;

/// The row for what no unit's own time explains.
const REST: &str = "(order and late starts)";

/// Two rollouts side by side, with the difference in their length split among the units that caused
/// it.
pub struct Comparison<'a> {
    pub(super) sides: [&'a Timeline; 2],
    /// Those that explain the difference first.
    shares: Vec<Share>,
}

/// In seconds, in the first rollout and in the second.
#[derive(Default, Serialize)]
struct Share {
    unit: String,
    difference: f64,
    /// From when it was free to start until it was ready.
    took: [f64; 2],
    worked: [f64; 2],
    failing: [f64; 2],
}

impl<'a> Comparison<'a> {
    /// Compares `second` with `first`, so a positive difference means that `second` was slower.
    pub fn new(first: &'a Timeline, second: &'a Timeline) -> Self {
        let sides = [first, second];
        let (mut comparison, mut shares) = (Self { sides, shares: Vec::new() }, shares(sides));
        let explained: f64 = shares.iter().map(|share| share.difference).sum();
        let whole = comparison.difference();
        let rest = |whole: f64| Share {
            unit: REST.into(),
            difference: whole - explained,
            ..Share::default()
        };
        shares.extend(whole.map(rest));
        let holders: Vec<_> = sides.into_iter().flat_map(Timeline::holders).collect();
        shares.retain(|share| share.difference.abs() >= 0.05 || holders.contains(&&share.unit));
        let sign = whole.unwrap_or(explained).signum();
        shares.sort_by(|a, b| (b.difference * sign).total_cmp(&(a.difference * sign)));
        comparison.shares = shares;
        comparison
    }

    /// There is none while a rollout is unfinished.
    fn difference(&self) -> Option<f64> {
        let [first, second] = self.sides;
        (first.finished && second.finished).then_some(second.total - first.total)
    }

    pub(super) fn headline(&self) -> String {
        let [first, second] = self.sides.map(|timeline| {
            let (name, total, holders) =
                (&timeline.name, duration(timeline.total), list(timeline.holders(), 3));
            match (timeline.finished, &*holders) {
                (true, _) => format!("{name} took {total}"),
                (false, "") => format!("{name} had not finished after {total}"),
                (false, _) => format!("{name} had not finished after {total}, held by {holders}"),
            }
        });
        let difference = self.difference().map(|seconds| format!(": {}", signed(seconds)));
        format!("{first}, and {second}{}", difference.unwrap_or_default())
    }

    /// With their head.
    pub(super) fn rows(&self) -> Vec<[String; 5]> {
        let both =
            |[first, second]: [f64; 2]| format!("{} → {}", duration(first), duration(second));
        let row = |share: &Share| {
            [
                share.unit.clone(),
                signed(share.difference),
                both(share.took),
                both(share.worked),
                both(share.failing),
            ]
        };
        let share = if self.difference().is_some() { "Accounts for" } else { "So far" };
        let head = ["Unit", share, "Took", "Worked", "Of that, failing"].map(String::from);
        [head].into_iter().chain(self.shares.iter().map(row)).collect()
    }

    /// A headline with both lengths, and a table of what each unit accounts for.
    pub fn text(&self) -> String {
        let table = if self.shares.is_empty() {
            String::new()
        } else {
            format!("\n{}", columns(&self.rows()))
        };
        format!("{}.\n{table}", printable(&self.headline()))
    }

    /// The comparison for programs, in seconds. `difference` is null while a rollout is unfinished.
    pub fn json(&self) -> Value {
        json!({
            "format": 1,
            "seconds": self.sides.map(|timeline| timeline.total),
            "finished": self.sides.map(|timeline| timeline.finished),
            "difference": self.difference(),
            "units": self.shares,
        })
    }
}

/// One for each unit of either rollout.
fn shares(sides: [&Timeline; 2]) -> Vec<Share> {
    let ids: BTreeSet<_> =
        sides.iter().flat_map(|timeline| &timeline.units).map(|track| &track.id).collect();
    let places: HashMap<_, usize> = ids.into_iter().zip(0..).collect();
    let (mut shares, mut tasks): (Vec<Share>, Vec<Task>) =
        places.iter().map(|_| Default::default()).unzip();
    let mut is_open = vec![[false; 2]; places.len()];
    for (side, timeline) in sides.into_iter().enumerate() {
        let ends: HashMap<_, _> =
            timeline.units.iter().map(|track| (&track.id, track.end())).collect();
        for unit in &timeline.units {
            let (at, end) = (places[&unit.id], unit.end());
            let before = unit.after.iter().filter(|id| **id != unit.id);
            let before =
                before.filter(|id| ends.get(id).is_some_and(|other_end| *other_end <= end));
            let free = before.clone().map(|id| ends[id]).fold(0.0, f64::max);
            tasks[at].after.extend(before.map(|id| places[id]));
            tasks[at].lengths[side] = end - free;
            is_open[at][side] = !unit.finished;
            let share = &mut shares[at];
            share.unit = unit.name.clone();
            share.took[side] = end - free.max(unit.start());
            share.worked[side] = unit.worked(0.0);
            share.failing[side] = unit.spent(0.0, &[State::Failed]);
        }
    }
    // A unit that has not finished has saved no time. It is taken to need as long as it did in
    // the other rollout, if it is not past that.
    let completed = |times: [f64; 2], is_open: [bool; 2]| {
        [0, 1].map(|side| if is_open[side] { times[0].max(times[1]) } else { times[side] })
    };
    tasks
        .iter_mut()
        .zip(&is_open)
        .for_each(|(task, open)| task.lengths = completed(task.lengths, *open));
    for ((share, weight), open) in shares.iter_mut().zip(blend::weights(&tasks)).zip(is_open) {
        let [first, second] = completed(share.took, open);
        share.difference = weight * (second - first);
    }
    shares
}

fn signed(seconds: f64) -> String {
    match seconds {
        0.05.. => format!("+{}", duration(seconds)),
        ..=-0.05 => format!("-{}", duration(-seconds)),
        _ => "no difference".into(),
    }
}
