//! Holds units to the revision that was pushed.
//!
//! A cluster may have many sources, and the revision is that of one. It reaches a unit through the
//! unit's own source, or through the Kustomization that applies the unit.

use std::collections::HashSet;

use unitsmith_model::{Object, ObjectId};

use super::reader::Reader;
use super::sources::{REVISION, Sources};
use super::{KUSTOMIZATION, OWNER_LABELS, UnitStatus, id, inventory};
use crate::client::{Answer, Failure};
use crate::fields::{Fields, or};

/// The fewest that name a commit.
const DIGITS: usize = 7;

/// How far the revision has come.
#[derive(Default)]
pub(super) struct Reach {
    /// No source has it yet.
    pub is_awaited: bool,
    /// The units that it does not reach, by name.
    pub unheld: Vec<String>,
    /// The source whose branch it is, and which so has it at every commit.
    pub branch_of: Option<ObjectId>,
}

/// A unit or a Kustomization above one, with its sources.
struct Link<'a>(&'a Object, &'a Sources);

impl Link<'_> {
    fn applied(&self) -> [&str; 2] {
        ["status.lastAppliedRevision", "status.lastAppliedOriginRevision"]
            .map(|path| self.0.string(path))
    }

    /// The one that says the most comes first. Without a source, they are what it has applied.
    fn revisions(&self) -> Vec<&str> {
        let origin = ["status", "artifact", "metadata", "org.opencontainers.image.revision"];
        let sources = self.1.found.iter().rev();
        let of_sources = sources.flat_map(|source| {
            [source.string(REVISION), source.node().str_at(&origin).unwrap_or("")]
        });
        if self.1.found.is_empty() { self.applied().into() } else { of_sources.collect() }
    }

    fn has(&self, wanted: &str) -> bool {
        self.revisions().iter().any(|revision| is_revision(revision, wanted))
    }

    /// Sources with one address and one ref come to have one revision.
    fn upstream(&self) -> Option<String> {
        let Some(source) = self.1.found.last() else {
            return self.1.absent.as_ref().map(ObjectId::to_string);
        };
        let url = source.field("spec.url").filter(|_| !source.is_true("spec.suspend"))?;
        Some(format!("{url:?} {:?}", source.field("spec.ref")))
    }

    fn lacks(&self, wanted: &str) -> String {
        let subject = if self.1.found.is_empty() { "it" } else { "its source" };
        let at = or(self.revisions()[0], "no revision");
        let is_short = wanted.len() < DIGITS && hex(at).starts_with(wanted);
        let hint = if is_short { "; a commit needs at least seven digits" } else { "" };
        format!("{subject} is at {at}, and not yet at {wanted}{hint}")
    }
}

/// Marks as behind each unit that `wanted` has yet to reach.
pub(super) fn require(reader: &Reader, units: &mut [UnitStatus], wanted: &str) -> Answer<Reach> {
    let above =
        units.iter().map(|unit| appliers(reader, &unit.object)).collect::<Answer<Vec<_>>>()?;
    let chains: Vec<Vec<_>> = (units.iter().zip(&above))
        .map(|(unit, above)| {
            let above = above.iter().map(|(object, sources)| Link(object, sources));
            [Link(&unit.object, &unit.sources)].into_iter().chain(above).collect()
        })
        .collect();
    let arrived: Vec<_> = chains.iter().flatten().filter(|link| link.has(wanted)).collect();
    let upstreams: HashSet<_> = arrived.iter().filter_map(|link| link.upstream()).collect();
    let is_held = |link: &Link| {
        link.has(wanted) || link.upstream().is_some_and(|upstream| upstreams.contains(&upstream))
    };
    let selected: HashSet<_> = units.iter().map(|unit| unit.object.id()).collect();
    let is_kustomization = |id: &ObjectId| id.kind == KUSTOMIZATION.1;
    let any_kustomization = selected.iter().any(|id| is_kustomization(id));

    let behind = |chain: &Vec<Link>| {
        let (own, above) = (&chain[0], &chain[1..]);
        let of_applier = |link: &Link| {
            let at = or(link.applied()[0], "no revision");
            format!("{}, which applies it, is at {at}, and not yet at {wanted}", link.0.id())
        };
        if arrived.is_empty() {
            // Any source may be the one. If Kustomizations wait for it, charts need not.
            return match above.first() {
                _ if is_kustomization(own.0.id()) => Some(own.lacks(wanted)),
                _ if any_kustomization => None,
                Some(applier) if own.1.found.len() < 2 => Some(of_applier(applier)),
                _ => Some(own.lacks(wanted)),
            };
        }
        // An applier that is selected has a state of its own, and may be waiting for this unit.
        let is_late = |link: &&Link| {
            !selected.contains(link.0.id())
                && is_held(link)
                && !link.applied().iter().any(|revision| is_revision(revision, wanted))
        };
        let of_own = (is_held(own) && !own.has(wanted)).then(|| own.lacks(wanted));
        of_own.or_else(|| above.iter().find(is_late).map(of_applier))
    };
    let reasons: Vec<_> = chains.iter().map(behind).collect();
    let unheld = (units.iter().zip(&chains))
        .filter(|(_, chain)| !arrived.is_empty() && !chain.iter().any(is_held));
    let mut sources = arrived.iter().flat_map(|link| &link.1.found);
    let reach = Reach {
        is_awaited: arrived.is_empty(),
        unheld: unheld.map(|(unit, _)| unit.name.clone()).collect(),
        branch_of: sources
            .find(|source| is_branch(source, wanted))
            .map(|source| source.id().clone()),
    };
    for (unit, reason) in units.iter_mut().zip(reasons) {
        unit.behind = reason.or(unit.behind.take());
    }
    Ok(reach)
}

/// The Kustomization that applies `unit`, the one that applies that, and so on.
fn appliers(reader: &Reader, unit: &Object) -> Answer<Vec<(Object, Sources)>> {
    let mut chain = Vec::<(Object, Sources)>::new();
    loop {
        let below = chain.last().map_or(unit, |link| &link.0);
        let is_new = |candidate: &Object| {
            candidate.id() != unit.id()
                && chain.iter().all(|(known, _)| known.id() != candidate.id())
        };
        let with_sources =
            |applier: Object| Sources::of(reader, &applier).map(|sources| (applier, sources));
        match applier(reader, below)
            .and_then(|found| found.filter(is_new).map(with_sources).transpose())
        {
            Ok(Some(link)) => chain.push(link),
            Ok(None) => return Ok(chain),
            // A tenant may not be allowed to see above its own namespace.
            Err(Failure::Denied(error)) => {
                reader.note(error.to_string());
                return Ok(chain);
            }
            Err(failure) => return Err(failure),
        }
    }
}

fn applier(reader: &Reader, unit: &Object) -> Answer<Option<Object>> {
    match OWNER_LABELS.map(|key| unit.label(key)) {
        [Some(name), Some(namespace)] => reader.find(&id(KUSTOMIZATION, namespace, name)),
        _ if reader.is_live() => Ok(None),
        _ => {
            let mut all = reader.list(KUSTOMIZATION, "")?.into_iter();
            Ok(all.find(|kustomization| inventory(kustomization).any(|id| id == *unit.id())))
        }
    }
}

fn is_branch(source: &Object, wanted: &str) -> bool {
    let is_fixed =
        ["tag", "semver"].iter().any(|key| source.field(&format!("spec.ref.{key}")).is_some())
            || source.string("spec.ref.name").starts_with("refs/tags/");
    source.id().kind == "GitRepository" && !is_fixed && is_name(source.string(REVISION), wanted)
}

/// Flux writes a revision as `NAME@ALGORITHM:HEX`. Either part names it, and so do seven digits.
fn is_revision(revision: &str, wanted: &str) -> bool {
    let digest = revision.rsplit('@').next().unwrap_or_default();
    let digits = wanted.rsplit(':').next().unwrap_or_default();
    let is_start = digits.len() >= DIGITS
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && [revision, digest, hex(revision)].iter().any(|spelling| spelling.starts_with(wanted));
    !wanted.is_empty() && (revision == wanted || is_name(revision, wanted) || is_start)
}

fn is_name(revision: &str, wanted: &str) -> bool {
    let name = revision.rsplit_once('@').unwrap_or_default().0;
    ["", "refs/tags/", "refs/heads/"].iter().any(|prefix| name.strip_prefix(prefix) == Some(wanted))
}

fn hex(revision: &str) -> &str {
    revision.rsplit([':', '/']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::is_revision;

    #[test]
    fn a_revision_goes_by_its_name_its_digest_or_seven_digits() {
        let revision = "v1.2.0@sha256:0123456789abcdef";
        for wanted in
            [revision, "v1.2.0", "sha256:0123456789abcdef", "0123456", "v1.2.0@sha256:01234567"]
        {
            assert!(is_revision(revision, wanted), "{wanted}");
        }
        for wanted in
            ["", "v1.2", "v1.2.0@", "sha256:", "012345", "1234567", "v1.3.0@sha256:01234567"]
        {
            assert!(!is_revision(revision, wanted), "{wanted}");
        }
        assert!(is_revision("refs/tags/v1.2.0@sha1:0123456789", "v1.2.0"));
    }
}
