//! Two sides of a repository, rendered only as far as the change between them reaches.
//!
//! Both walks put off their charts and their fetched Kustomizations. A unit whose inputs differ is
//! then rendered on both sides, which may bring up more that differ. Last come the units that the
//! review needs to judge what has changed. What is left is the same on both sides, whatever it is.

mod awaited;
mod context;
mod inputs;

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use unitsmith_model::{Code, Fault, Finding, Result, Severity};

use super::found::WalkedUnit;
use super::walk::Walk;
use crate::OptionNames;
use crate::spec::Name;

/// Renders what the change needs in both walks, and returns the units that it does not reach.
pub(super) fn render(old: &mut Walk, new: &mut Walk) -> Result<HashSet<Name>> {
    let mut exposed = HashSet::new();
    loop {
        let touched = touched(old, new);
        let waiting = [&*old, &*new].into_iter().flat_map(|walk| &walk.found);
        let waiting =
            waiting.filter(|walked| walked.is_deferred).map(|walked| &walked.reconciler.name);
        let mut due: HashSet<_> = waiting.filter(|name| touched.contains(name)).cloned().collect();
        if due.is_empty() {
            let needed = context::needed(old, new, &touched);
            due = needed.exposed.union(&needed.consulted).cloned().collect();
            exposed.extend(needed.exposed);
        }
        if due.is_empty() {
            let names = new.scope().options.names;
            return Ok(judge(&mut old.found, &mut new.found, &touched, &exposed, names));
        }
        // The old side reuses each render that is the same, with the new side's file names.
        new.include(&due)?;
        old.include(&due)?;
    }
}

/// The units that one side lacks, or whose inputs or objects differ.
fn touched(old: &Walk, new: &Walk) -> HashSet<Name> {
    let mut olds: HashMap<_, _> =
        old.found.iter().map(|walked| (&walked.reconciler.name, walked)).collect();
    let pairs: Vec<_> =
        new.found.iter().map(|now| (olds.remove(&now.reconciler.name), now)).collect();
    let is_same = |was: &WalkedUnit, now: &WalkedUnit| {
        let objects = |walked| inputs::objects(walked).map(unitsmith_model::Object::node);
        was.rendered.is_some() == now.rendered.is_some()
            && inputs::digest(old, was) == inputs::digest(new, now)
            && objects(was).eq(objects(now))
    };
    let differing = pairs.par_iter().filter(|(was, now)| !was.is_some_and(|was| is_same(was, now)));
    let mut touched: HashSet<_> = differing.map(|(_, now)| now.reconciler.name.clone()).collect();
    touched.extend(olds.into_keys().cloned());
    touched
}

/// Weighs each unit that was not rendered by what the change has to do with that.
fn judge(
    old: &mut [WalkedUnit],
    new: &mut [WalkedUnit],
    touched: &HashSet<Name>,
    exposed: &HashSet<Name>,
    names: OptionNames,
) -> HashSet<Name> {
    let mut olds: HashMap<_, _> =
        old.iter_mut().map(|walked| (walked.reconciler.name.clone(), walked)).collect();
    let mut untouched = HashSet::new();
    for now in new {
        let (name, was) = (now.reconciler.name.clone(), olds.remove(&now.reconciler.name));
        match was {
            Some(was) if !touched.contains(&name) => {
                take_failure(was);
                match take_failure(now).filter(|_| exposed.contains(&name)) {
                    Some(failure) => {
                        let what = "the change may affect it, and it cannot be rendered";
                        now.notes.findings.push(as_unknown(failure, Severity::Note, what));
                    }
                    None => drop(untouched.insert(name)),
                }
            }
            Some(was) => weigh(was, now, names),
            None => {}
        }
    }
    for gone in olds.into_values().filter(|gone| is_broken(gone)) {
        // The review warns of a unit that leaves with unknown objects.
        take_failure(gone);
    }
    untouched
}

fn is_broken(unit: &WalkedUnit) -> bool {
    unit.failure().is_some_and(|failure| failure.fault == Fault::Input)
}

fn take_failure(unit: &mut WalkedUnit) -> Option<Finding> {
    unit.failure().is_some().then(|| unit.notes.findings.pop()).flatten()
}

fn as_unknown(mut failure: Finding, severity: Severity, what: &str) -> Finding {
    failure.message = format!("{what}: {}", failure.message);
    (failure.code, failure.severity, failure.fault) = (Code::UnknownValue, severity, Fault::Input);
    failure
}

/// For a unit that the change reaches.
fn weigh(was: &mut WalkedUnit, now: &mut WalkedUnit, names: OptionNames) {
    let warning = |message: String, now: &WalkedUnit| {
        Finding::warning(Code::UnknownValue, message).at(now.reconciler.object.pos())
    };
    if is_broken(was) && now.failure().is_none() {
        // A repair must not be blocked by what it repairs.
        take_failure(was);
        let message =
            format!("`{}` did not build before, so what it changes cannot be compared", now.unit);
        let finding = warning(message, now).hint("compare with a revision at which it built");
        now.notes.findings.insert(0, finding);
    } else if now.notes.doubt.is_some() && was.rendered.is_some() {
        now.notes
            .findings
            .last_mut()
            .into_iter()
            .for_each(|doubt| doubt.severity = Severity::Warning);
    } else if let Some(version) =
        now.missed_version().filter(|new| was.missed_version() != Some(new))
    {
        let message = format!(
            "`{}` now asks for version {version} of its chart, which its folder does not hold",
            now.unit
        );
        let note = Finding::note(Code::UnknownValue, message)
            .about(version)
            .at(now.reconciler.object.pos());
        now.notes
            .findings
            .insert(0, note.hint(format!("give {} a folder with that version", names.sources)));
    } else if now.reconciler.is_operated()
        && !now.notes.missing_values.is_empty()
        && (was.reconciler.spec != now.reconciler.spec || was.notes.missing_values.is_empty())
    {
        let message = format!(
            "`{}` changes, and what that deletes depends on inputs that are unknown",
            now.unit
        );
        let finding =
            warning(message, now).hint(format!("give them with {} PROVIDER=FILE", names.inputs));
        now.notes.findings.insert(0, finding);
    }
}
