//! Applies a release's waivers to findings.
//!
//! The `model` crate says whether one waiver covers one finding. This module avoids asking that of
//! every pair, and works out which waivers are unused. A waiver is not unused if its finding could
//! not have come up in this run.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Release, Waiver};

/// Marks the findings that a waiver covers, and returns the waivers that covered none.
pub(crate) fn waive<'a>(release: &'a Release, findings: &mut [Finding]) -> Vec<&'a Waiver> {
    if release.waivers.is_empty() {
        return Vec::new();
    }
    let candidates = Candidates::new(findings);
    let units: FxHashMap<_, _> = release.units.iter().map(|unit| (&unit.name, unit)).collect();
    let has_failure = release.units.iter().any(|unit| unit.failed);
    let mut unused = Vec::new();
    for waiver in &release.waivers {
        let mut used = false;
        for at in candidates.of(waiver) {
            let finding = &mut findings[*at];
            let unit = finding.unit.as_ref().and_then(|name| units.get(name));
            if waiver.covers(finding, unit.and_then(|unit| unit.version.as_ref())) {
                finding.waived.get_or_insert_with(|| waiver.because.clone());
                used = true;
            }
        }
        let has_failed = |name| units.get(name).is_some_and(|unit| unit.failed);
        let unknown = release.units.is_empty()
            || waiver.code.needs_server()
            || release.built && !waiver.code.is_upgrade()
            || waiver.unit.as_ref().map_or(has_failure, has_failed);
        if !used && !unknown {
            unused.push(waiver);
        }
    }
    unused
}

/// The places of findings, by their code and each word of their unit, object and field. A waiver
/// then looks only at those that have its rarest word.
struct Candidates(FxHashMap<(Code, String), Vec<usize>>);

impl Candidates {
    fn new(findings: &[Finding]) -> Self {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        // Nothing is known of a unit that did not build, so no reason can accept it.
        for (at, finding) in
            findings.iter().enumerate().filter(|(_, finding)| finding.code != Code::BuildFailed)
        {
            let object = finding.object.as_ref().map(ToString::to_string);
            let field = finding.field.as_ref().map(ToString::to_string);
            let texts = [&finding.unit, &object, &field].into_iter().flatten();
            for word in texts.flat_map(|text| words(text)).chain([""]) {
                let places = all.entry((finding.code, word.into())).or_default();
                places.extend((places.last() != Some(&at)).then_some(at));
            }
        }
        Self(all)
    }

    fn of(&self, waiver: &Waiver) -> &[usize] {
        // A kind may be spelled in other ways, and so may an item of a list.
        let object = waiver
            .object
            .iter()
            .map(|pattern| pattern.split_once('/').map_or(&**pattern, |(_, rest)| rest));
        let texts = object.chain(waiver.unit.as_deref()).chain(waiver.field.as_deref());
        let is_name = |word: &&str| *word != "*" && word.parse::<usize>().is_err();
        let places =
            |word: &str| self.0.get(&(waiver.code, word.into())).map_or(&[][..], Vec::as_slice);
        let each = texts.flat_map(words).filter(is_name).chain([""]).map(places);
        each.min_by_key(|places| places.len()).unwrap_or_default()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(['/', '.', '[', ']'])
}
