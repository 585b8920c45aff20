//! What applying a release would change in a live cluster.
//!
//! The cluster's objects make one release, and the server's answers to a dry run make another.
//! Both have the server's defaults, so the usual diff and rules compare like with like.

mod compare;
mod takeover;

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use unitsmith_model::{Fault, Object, ObjectId, Release, Result, Role, Unit};
use unitsmith_review::Review;
use unitsmith_review::text::{count, list};

use self::compare::{BOOKKEEPING, Compared, Remark, compare};
use crate::Client;
use crate::apply::namespace_of;
use crate::client::{Answer, Failure};
use crate::fields::{Fields, or};
use crate::status::{KUSTOMIZATION, OWNER_LABELS, inventory};

/// It repeats the whole object, also a Secret, as one string.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Every unit must have built. `mark_appliers` reads the settings of the Flux objects that are found.
pub fn drift(
    client: &Client,
    release: &Release,
    mark_appliers: fn(&mut [Object]),
) -> Result<Review> {
    client.get("/version")?;
    let settled = settled_migrations(client, release);
    let objects: Vec<_> =
        release.objects().filter(|(unit, _)| !settled.contains(&unit.name)).collect();
    let compare = |&(unit, object): &(&Unit, &Object)| match compare(client, release, unit, object)
    {
        Err(Failure::Denied(error)) => Ok(Compared {
            finding: Some(error.into_finding()),
            remark: Some(Remark::Denied),
            ..Compared::default()
        }),
        compared => compared,
    };
    let mut compared = objects.par_iter().map(compare).collect::<Answer<Vec<_>>>()?;
    mark_unvalidated(&objects, &mut compared);
    let answered = compared
        .iter()
        .filter(|comparison| matches!(comparison.remark, None | Some(Remark::Forced)))
        .count();

    let (mut live, mut wanted) = (without_objects(release), without_objects(release));
    let (mut findings, mut remarks) = (Vec::new(), BTreeMap::<Remark, Vec<_>>::new());
    let owners = owners(client, release).or_else(|failure| match failure {
        Failure::Denied(error) => {
            findings.push(error.context("cannot tell what would be pruned").into_finding());
            Ok(HashMap::new())
        }
        failure => Err(failure),
    })?;
    let definitions = release.units.iter().flat_map(|unit| &unit.definitions);
    let mut known: HashSet<_> = definitions.map(|object| object.id().clone()).collect();
    for ((unit, object), compared) in objects.iter().zip(compared) {
        let id = compared.live.as_ref().map_or(object.id(), Object::id).clone();
        let role = object.marks().recorded_role;
        add(
            &mut live,
            owners.get(&id).unwrap_or(&unit.name),
            compared.live,
            if owners.contains_key(&id) { Role::Beside } else { role },
        )?;
        add(&mut wanted, &unit.name, compared.wanted, role)?;
        findings.extend(compared.finding);
        if let Some(remark) = compared.remark {
            remarks.entry(remark).or_default().push(object.id());
        }
        known.insert(id);
    }
    let stale: BTreeMap<_, _> = owners
        .iter()
        .filter(|(id, unit)| !known.contains(id) && !settled.contains(*unit))
        .collect();
    for (id, unit) in stale {
        let Some(resource) = client.kind(&id.group, &id.kind)? else { continue };
        match client.read(&resource, &id.namespace, &id.name) {
            Err(Failure::Denied(error)) => findings.push(error.into_finding()),
            object => add(&mut live, unit, object?, Role::Beside)?,
        }
    }

    live.units.iter_mut().for_each(|unit| mark_appliers(&mut unit.objects));
    let mut review =
        Review::between(&live, &wanted).titled(format!("the cluster → {}", release.name));
    // The one-release rules are for manifests, not for objects with their defaults.
    review.findings.retain(|finding| finding.code.is_upgrade());
    review.changes.iter_mut().for_each(|changes| changes.standing_findings = 0);
    // That nothing has changed cannot be said of what could not be read.
    let is_partial = findings.iter().any(|finding| finding.fault == Fault::Environment);
    review.changes.take_if(|changes| is_partial && changes.is_empty());
    let part = if answered < objects.len() { format!("{answered} of ") } else { String::new() };
    let asked =
        format!("Compared {part}{} by server-side dry run.", count(objects.len(), "object"));
    let remarks =
        remarks.into_iter().map(|(what, ids)| format!("{}: {}.", what.as_str(), list(ids, 8)));
    Ok(review.with_findings(release, findings).with_remarks([asked].into_iter().chain(remarks)))
}

/// A dry run makes no namespace and changes no CRD, so the server cannot judge what needs one.
fn mark_unvalidated(objects: &[(&Unit, &Object)], compared: &mut [Compared]) {
    let (mut kinds, mut namespaces) = (HashSet::new(), HashSet::new());
    for ((_, object), comparison) in objects.iter().zip(&*compared) {
        let spec =
            |side: &Option<Object>| side.as_ref().and_then(|object| object.field("spec").cloned());
        if object.is_crd() && spec(&comparison.live) != spec(&comparison.wanted) {
            kinds.insert((object.string("spec.group"), object.string("spec.names.kind")));
        } else if object.is("", "Namespace") && comparison.live.is_none() {
            namespaces.insert(object.id().name.as_str());
        }
    }
    for ((_, object), comparison) in objects.iter().zip(compared) {
        let needs_more = kinds.contains(&(&*object.id().group, &*object.id().kind))
            || namespace_of(object).is_some_and(|namespace| namespaces.contains(namespace));
        if needs_more && comparison.wanted.is_some() && comparison.finding.take().is_some() {
            comparison.remark = Some(Remark::Unvalidated);
        }
    }
}

/// The unit that owns each object in the cluster, by Flux's inventories.
fn owners(client: &Client, release: &Release) -> Answer<HashMap<ObjectId, String>> {
    let Some(resource) = client.kind(KUSTOMIZATION.0, KUSTOMIZATION.1)? else {
        return Ok(HashMap::new());
    };
    let (flux, mut owners) = (&release.flux, HashMap::new());
    for kustomization in client.list(&resource, &flux.namespace)?.0 {
        let name = &kustomization.id().name;
        let unit = name.strip_prefix(&flux.prefix).unwrap_or_default();
        let is_of_root = flux
            .root
            .as_deref()
            .is_some_and(|root| root != name && kustomization.label(OWNER_LABELS[0]) == Some(root));
        if is_of_root || release.unit(unit).is_some() {
            owners.extend(inventory(&kustomization).map(|id| (id, or(unit, name).to_string())));
        }
    }
    Ok(owners)
}

/// The migrations that the cluster has been given already. It keeps such a one as it ran, or empty
/// if it never needed it, whatever the release has.
fn settled_migrations(client: &Client, release: &Release) -> HashSet<String> {
    let is_given = |unit: &&String| {
        let resource = client.kind(KUSTOMIZATION.0, KUSTOMIZATION.1).ok().flatten();
        let name = format!("{}{unit}", release.flux.prefix);
        resource.is_some_and(|kind| {
            matches!(client.read(&kind, &release.flux.namespace, &name), Ok(Some(_)))
        })
    };
    release.migrations.iter().map(|migration| &migration.name).filter(is_given).cloned().collect()
}

/// The release's units and waivers, with no object.
fn without_objects(release: &Release) -> Release {
    let mut empty = release.clone();
    empty.findings.clear();
    empty.units.iter_mut().for_each(|unit| unit.objects.clear());
    empty
}

/// `role` is what the object is to a chart that the unit has. What is in the inventory of the unit's
/// Kustomization is beside it. A live object that is protected says so itself.
fn add(release: &mut Release, unit: &str, object: Option<Object>, role: Role) -> Result<()> {
    let Some(object) = object else { return Ok(()) };
    let mut node = object.node().clone();
    BOOKKEEPING.iter().for_each(|key| drop(node.entry("metadata").remove(key)));
    if let Some(annotations) = node.at_mut(&["metadata", "annotations"])
        && annotations.remove(LAST_APPLIED).is_some()
        && annotations.pairs().is_empty()
    {
        node.entry("metadata").remove("annotations");
    }
    node.remove("status");
    if let Some(stored) = object.field("status.storedVersions").filter(|_| object.is_crd()) {
        node.set_at(&["status", "storedVersions"], stored.clone());
    }
    let at = release.units.iter().position(|known| known.name == unit).unwrap_or_else(|| {
        release.units.push(Unit::new(unit));
        release.units.len() - 1
    });
    release.units[at].objects.push_mut(Object::new(&node)?).marks_mut().recorded_role = role;
    Ok(())
}
