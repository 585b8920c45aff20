//! Published charts: the same bytes as helm, and the same failures.

use std::path::{Path, PathBuf};

use serde_json::Value;
use unitsmith_helm::{Rendered, Selection, Taint, Trace};
use unitsmith_testkit::{shared, tool};

use crate::support::{check_all, difference, helm, render};

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) succeeds: bool,
    pub(crate) varies: bool,
}

pub(crate) fn cases() -> Option<(PathBuf, Vec<Case>)> {
    let folder = shared("data/charts")?;
    let all: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let case = |case: &Value| Case {
        name: case["name"].as_str().unwrap().into(),
        arguments: serde_json::from_value(case["args"].clone()).unwrap(),
        succeeds: case["succeeds"] == true,
        varies: case["varies"] == true,
    };
    Some((folder, all.iter().map(case).collect()))
}

/// Stands for a span that the engine calls random or time-dependent.
const HOLE: char = '\u{1}';

fn with_holes(rendered: &Rendered, selection: &Selection) -> String {
    let mut rendered = rendered.clone();
    for manifest in &mut rendered.manifests {
        for span in manifest.spans.iter().rev().filter(|span| span.taint.has(Taint::VOLATILE)) {
            // The lines of an indented key are one hole.
            let gap =
                manifest.text[span.range.end..].iter().take_while(|byte| **byte == b' ').count();
            let joins = manifest.text.get(span.range.end + gap) == Some(&(HOLE as u8));
            manifest.text.splice(
                span.range.start..span.range.end + if joins { gap + 1 } else { 0 },
                [HOLE as u8],
            );
        }
    }
    String::from_utf8_lossy(&rendered.print(selection).unwrap()).into()
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(HOLE) else { return pattern == line };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).any(|skipped| line.get(skipped..).is_some_and(|line| fits(rest, line)))
    })
}

/// The lines of `text`, less the further lines of each key or certificate that fills a hole.
fn aligned<'a>(wanted: &[&str], text: &'a str) -> Vec<&'a str> {
    let in_pem = |line: &str| {
        let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        line.trim().starts_with("-----") || line.trim().chars().all(is_digit)
    };
    let (mut lines, mut kept) = (text.split('\n').peekable(), Vec::new());
    while let Some(line) = lines.next() {
        kept.push(line);
        if line.contains("-----BEGIN")
            && wanted.get(kept.len() - 1).is_some_and(|own| own.contains(HOLE))
        {
            let next = wanted.get(kept.len()).filter(|own| !own.trim_start().starts_with(HOLE));
            while lines.next_if(|line| in_pem(line) && next != Some(line)).is_some() {}
        }
    }
    kept
}

/// Helm may differ only inside the spans that the engine calls volatile, or in an order that Go
/// takes from a map: that of `keys`, of `values`, and of subcharts.
pub(crate) fn agree(
    ours: &Rendered,
    selection: &Selection,
    theirs: &[u8],
    may_reorder: bool,
) -> Result<(), String> {
    let (pattern, text) = (with_holes(ours, selection), String::from_utf8_lossy(theirs));
    if ours.print(selection).unwrap() == theirs {
        return Ok(());
    }
    let wanted: Vec<_> = pattern.split('\n').collect();
    let found = aligned(&wanted, &text);
    let differing: Vec<_> =
        wanted.iter().zip(&found).filter(|(ours, theirs)| !fits(ours, theirs)).collect();
    if wanted.len() == found.len() && differing.is_empty() {
        return Ok(());
    }
    let [mut left, mut right] = [
        differing.iter().map(|pair| *pair.0).collect::<Vec<_>>(),
        differing.iter().map(|pair| *pair.1).collect(),
    ];
    left.retain(|ours| {
        right.iter().position(|theirs| fits(ours, theirs)).map(|at| right.swap_remove(at)).is_none()
    });
    let sorted = |lines: &[&str]| {
        let mut bytes = lines.concat().into_bytes();
        bytes.sort_unstable();
        bytes
    };
    if may_reorder && wanted.len() == found.len() && sorted(&left) == sorted(&right) {
        return Ok(());
    }
    Err(difference(left.join("\n").as_bytes(), right.join("\n").as_bytes()))
}

fn check(program: &Path, folder: &Path, case: &Case) -> Result<(), String> {
    let ours = render(folder, &case.arguments, Trace::default());
    match (ours, case.succeeds.then(|| helm(program, folder, &case.arguments).unwrap())) {
        (Err(_), None) => Ok(()),
        (Ok(_), None) => Err("it renders, and helm fails".into()),
        (Err(error), Some(_)) => Err(error.to_string()),
        (Ok((ours, selection)), Some(theirs)) if case.varies => {
            agree(&ours, &selection, &theirs, true)
        }
        (Ok((ours, selection)), Some(theirs)) => match ours.print(&selection).unwrap() {
            ours if ours == theirs => Ok(()),
            ours => Err(difference(&ours, &theirs)),
        },
    }
}

#[test]
fn every_case_gives_helms_bytes_or_fails_as_it_does() {
    let (Some(program), Some((folder, cases))) = (tool("helm"), cases()) else { return };
    check_all(&cases, |case| {
        check(&program, &folder, case).map_err(|why| format!("{}: {why}", case.name))
    });
}
