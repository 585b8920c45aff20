//! Runs commands under a clock, and prints what they took.
//!
//! Every suite reports a ratio of two measurements from one run, which depends less on the hardware
//! than a time does. A ratio that misses its target fails the run.

use std::fs::read_to_string;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use tempfile::NamedTempFile;
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    /// The peak resident memory of the largest process.
    pub(crate) mebibytes: f64,
}

/// Runs a command that must succeed, and returns its cost and what it printed.
pub(crate) fn once(command: &mut Command) -> (Cost, Vec<u8>) {
    let error_log = NamedTempFile::new().unwrap();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(error_log.reopen().unwrap());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut printed = Vec::new();
    child.stdout.take().unwrap().read_to_end(&mut printed).unwrap();
    let usage = child.wait4().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    assert!(usage.status.success(), "{command:?} failed: {}", read_to_string(&error_log).unwrap());
    (Cost { seconds, mebibytes: usage.rusage.maxrss as f64 / f64::from(1 << 20) }, printed)
}

/// Runs the commands two at a time, as a script on a two-core runner would.
pub(crate) fn two_at_a_time(count: usize, command: impl Fn(usize) -> Command + Sync) -> Cost {
    let (next, start) = (AtomicUsize::new(0), Instant::now());
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let costs =
            indices.take_while(|index| *index < count).map(|index| once(&mut command(index)).0);
        costs.map(|cost| cost.mebibytes).fold(0.0, f64::max)
    };
    let mebibytes = std::thread::scope(|scope| {
        let other = scope.spawn(work);
        work().max(other.join().unwrap())
    });
    Cost { seconds: start.elapsed().as_secs_f64(), mebibytes }
}

/// The median time and the highest memory.
pub(crate) fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let mebibytes = costs.iter().map(|cost| cost.mebibytes).fold(0.0, f64::max);
    Cost { seconds: costs[costs.len() / 2].seconds, mebibytes }
}

pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub(crate) struct Table {
    pub(crate) misses: usize,
}

impl Table {
    pub(crate) fn start() -> Self {
        println!("| Measure | First | Second | Ratio | Target |\n|---|--:|--:|--:|---|");
        Self { misses: 0 }
    }

    /// The ratio is `this` over `that`.
    pub(crate) fn row(&mut self, what: &str, [this, that]: [f64; 2], unit: &str, target: Target) {
        let ratio = this / that;
        let (met, target) = match target {
            Target::AtLeast(least) => (ratio >= least, format!("at least {least}")),
            Target::AtMost(most) => (ratio <= most, format!("at most {most}")),
        };
        self.misses += usize::from(!met);
        let verdict = if met { "" } else { ", **missed**" };
        let [this, that, ratio] = [this, that, ratio].map(three_digits);
        println!("| {what} | {this} {unit} | {that} {unit} | {ratio} | {target}{verdict} |");
    }
}

fn three_digits(number: f64) -> String {
    format!("{number:.*}", (2.0 - number.log10().floor()).clamp(0.0, 4.0) as usize)
}
