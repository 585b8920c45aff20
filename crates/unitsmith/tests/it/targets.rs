//! The labelled inputs of the outside test data, one topic in each test, by their own runner.

use std::process::Command;

use unitsmith_testkit::{shared, tool};

fn holds(topic: &str) {
    let (Some(runner), Some(cases)) = (shared("targets/run"), shared(&format!("targets/{topic}")))
    else {
        return;
    };
    let Some(python) = tool("python3") else { return };
    let output = Command::new(python)
        .arg(runner)
        .arg(env!("CARGO_BIN_EXE_unitsmith"))
        .arg(cases)
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
}

#[test]
fn delivery() {
    holds("delivery");
}

#[test]
fn flux() {
    holds("flux");
}

#[test]
fn hazards() {
    holds("hazards");
}

#[test]
fn safe() {
    holds("safe");
}

#[test]
fn upgrades() {
    holds("upgrades");
}
