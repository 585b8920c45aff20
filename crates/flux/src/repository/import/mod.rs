//! Turns a Flux repository into a workspace, and proves it by building both.
//!
//! Each unit starts in the form that is best to maintain. One whose build then differs from the
//! repository's is drafted again in a plainer form, until all agree.

mod chart;
mod draft;
mod kustomization;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use unitsmith_model::{Code, Error, Finding, Graph, Object, Release, Result, Unit};
use unitsmith_source::{LOCK_FILE, Lock};
use unitsmith_yaml::Node;

use super::found::WalkedUnit;
use super::options::FluxOptions;
use super::order;
use draft::{Draft, DraftUnit};

/// Builds and checks the drafts of a workspace, which this crate cannot do itself.
pub trait Proof {
    /// The release of `overlay` in a workspace of `files`, and the lock that it needs.
    fn build(&self, files: &BTreeMap<PathBuf, Vec<u8>>, overlay: &str) -> Result<(Release, Lock)>;

    /// The release's findings. Those that would stop a build are waived in the next draft.
    fn check(&self, release: &Release) -> Vec<Finding>;
}

/// A workspace that was made from a Flux repository.
#[derive(Debug, Clone)]
pub struct Imported {
    /// The workspace's files, by their path from its root.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The name of its one overlay, which comes from the entry point's folder.
    pub overlay: String,
    /// What the workspace builds.
    pub release: Release,
    /// What was not carried over as it was, for the user to look at.
    pub left_out: Vec<LeftOut>,
}

/// Something that the workspace does not have as the repository had it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Its name in the repository.
    pub unit: String,
    /// A sentence that says what differs.
    pub what: String,
}

/// From the best to the plainest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// From its sources, with its variables substituted by the build.
    Sources,
    /// From its sources, with its `postBuild` left to Flux.
    LeftToFlux,
    /// As the manifests that it renders to.
    Frozen,
    /// No unit: it stays an object of the one that applies it.
    Kept,
}

pub(super) fn import(
    found: &[WalkedUnit],
    options: &FluxOptions,
    proof: &dyn Proof,
) -> Result<Imported> {
    let original = order::release(found, options)?;
    let fatal = |finding: &&Finding| {
        finding.code == Code::DependencyCycle
            || found[0].rendered.is_none() && finding.unit.as_ref() == Some(&found[0].unit)
    };
    if let Some(finding) =
        original.findings.iter().filter(fatal).find(|finding| finding.blocks(false))
    {
        return Err(finding.clone().into());
    }
    let mut draft = Draft::new(found, &original, options);
    loop {
        let (files, units) = draft.write()?;
        let (release, _) = proof.build(&files, &draft.overlay)?;
        let faults: Vec<_> =
            units.iter().filter_map(|unit| Some((unit.at, fault(unit, &release)?))).collect();
        if faults.is_empty() {
            prove_order(&units, &draft, &release)?;
            draft.waive(&proof.check(&release), &units);
            break;
        }
        faults.into_iter().try_for_each(|(at, why)| draft.demote(at, why))?;
    }
    let (mut files, _) = draft.write()?;
    let (release, lock) = proof.build(&files, &draft.overlay)?;
    if let Some(finding) = proof.check(&release).into_iter().find(|finding| finding.blocks(false)) {
        return Err(Error::from(finding).context("the workspace would not build"));
    }
    files.insert(LOCK_FILE.into(), lock.to_yaml().into());
    Ok(Imported { files, release, left_out: draft.left_out(), overlay: draft.overlay })
}

/// Why the workspace does not build the unit as the repository does.
fn fault(drafted: &DraftUnit, release: &Release) -> Option<String> {
    let mut own =
        release.findings.iter().filter(|finding| finding.unit.as_ref() == Some(&drafted.name));
    let failure = own.find(|finding| finding.code == Code::BuildFailed);
    let Some(unit) = release.unit(&drafted.name).filter(|unit| !unit.failed && failure.is_none())
    else {
        return Some(failure.map_or("it does not build".into(), |finding| finding.message.clone()));
    };
    let (expected, built) = (comparable(&drafted.expected, unit), comparable(&unit.objects, unit));
    let differs = |id: &&String| expected.get(*id) != built.get(*id);
    expected.keys().chain(built.keys()).find(differs).map(|id| format!("{id} would differ"))
}

/// Without what changes with each render, and the annotation that a unit's hook Jobs are given.
fn comparable(objects: &[Object], unit: &Unit) -> BTreeMap<String, Option<Node>> {
    let entry = |object: &Object| {
        let built = unit.objects.iter().find(|built| built.id() == object.id());
        let paths = built.map_or(&[][..], |built| &built.marks().varying);
        let mut node =
            object.with_fixed_words(paths, |_| "").ok().map(|steady| steady.node().clone());
        if object.annotation("helm.sh/hook").is_some() {
            let annotations =
                node.as_mut().and_then(|node| node.at_mut(&["metadata", "annotations"]));
            annotations
                .and_then(|annotations| annotations.remove("kustomize.toolkit.fluxcd.io/force"));
        }
        (object.id().to_string(), node)
    };
    // A flattened chart has no hook that runs at another time than an install or an upgrade.
    let is_applied = |object: &&Object| {
        object.annotation("helm.sh/hook").is_none()
            || object.runs_on("install")
            || object.runs_on("upgrade")
    };
    objects.iter().filter(is_applied).map(entry).collect()
}

/// Each unit waits, directly or not, for the very units that it waited for.
fn prove_order(units: &[DraftUnit], draft: &Draft, release: &Release) -> Result<()> {
    let (old, new) = (Graph::from(draft.original), Graph::from(release));
    let old_name = |unit: &DraftUnit| draft.found[unit.at].unit.as_str();
    for unit in units {
        let (was, now) = (ancestors(&old, old_name(unit)), ancestors(&new, &unit.name));
        let differs =
            |other: &&DraftUnit| was.contains(old_name(other)) != now.contains(other.name.as_str());
        if let Some(other) = units.iter().find(differs) {
            let message = format!("the order of `{}` and `{}` would change", unit.name, other.name);
            return Err(Error::input(message));
        }
    }
    Ok(())
}

fn ancestors<'a>(graph: &'a Graph, unit: &'a str) -> BTreeSet<&'a str> {
    let (mut all, mut pending) = (BTreeSet::new(), vec![unit]);
    while let Some(unit) = pending.pop() {
        let names = graph.dependencies(unit).iter().map(|edge| edge.unit.as_str());
        pending.extend(names.filter(|name| all.insert(*name)));
    }
    all
}
