//! A deletion that takes data or machines with it.
//!
//! The `delivery` crate says what is deleted, and `loss` what cannot be applied again. Each
//! function here covers one way to a deletion, since each has its own remedy. Where one cause
//! deletes many objects, as a Helm reinstall does, they share one finding.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_delivery::{
    Annotation, Cause, Fate, Outcome, Owner, OwnerFate, OwnerOutcome, ReleaseField,
};
use unitsmith_model::{Code, Finding, Object, Severity, Unit};

use super::rule::{Explanation, Rule, Run};
use super::stateful_set_claims;
use crate::index::{Findings, Placed};
use crate::kube::text;
use crate::loss::{loss, losses};
use crate::upgrade::{Pair, Upgrade, is_redelivered};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DestructivePrune,
        summary: "Flux or Helm will delete an object that takes data or machines with it.",
        reason: "A CRD takes every object of its kind, a namespace all that is in it, a claim its \
            volume, and a Cluster API cluster, control plane or machine group its machines. \
            BareMetalHosts and the databases and stores of some well-known operators count too. It is \
            reported when such an object leaves the release or is renamed, when `force` or a Helm hook \
            recreates it, and when Helm uninstalls its release to install it anew. A Kustomization \
            keeps it with `prune: false`, or if the running object has \
            `kustomize.toolkit.fluxcd.io/prune: disabled`; Helm only if it has \
            `helm.sh/resource-policy: keep`; a ResourceSet only with `fluxcd.controlplane.io/prune: disabled`. An overlay protects its CRDs and namespaces \
            by default: one that leaves then stays behind, which is a warning. Workers that leave a \
            Cluster's topology are an error, and so is a StatefulSet that shrinks with `whenScaled: \
            Delete`; one that is renamed leaves its data behind, which is a warning. A safeguard \
            that comes in the same change may come too late. A HelmRelease, or a Flux Kustomization that prunes, is a \
            warning if its own objects are not known.",
        fix: "To keep the object, ship that annotation in one release and remove the object in the \
            next. If the loss is meant, waive the finding for that object.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let gone = upgrade
        .removed
        .iter()
        .filter_map(|old| removal(upgrade, old).or_else(|| cascade(upgrade, old)));
    let mut findings: Vec<_> = gone.chain(upgrade.kept.iter().filter_map(interruption)).collect();
    findings.extend(upgrade.updated().flat_map(lost_pools));
    findings.extend(upgrade.removed.iter().filter_map(|old| uninstalled_flux(upgrade, old)));
    // What one cause deletes is one finding.
    let mut deleted = FxHashMap::<_, Vec<Placed>>::default();
    for old in upgrade.olds().filter(|old| old.fate.deletes()) {
        deleted.entry(old.placed.owner.id()).or_default().push(old.placed);
    }
    for owner in &upgrade.owners {
        let deleted = deleted.get(&owner.before.owner.id()).map_or(&[][..], Vec::as_slice);
        findings.extend(reinstall(owner, deleted));
    }
    findings.extend(upgrade.units().filter_map(|units| redelivery(upgrade, units)));
    findings.extend(upgrade.units().filter_map(|(old, new)| lost_in_suspension(old, new)));
    findings.extend(stateful_set_claims::findings(upgrade));
    findings
}

fn actor(owner: Owner) -> &'static str {
    match owner {
        Owner::Helm(_) => "Helm",
        Owner::Operator(_) => "the Flux Operator",
        _ => "Flux",
    }
}

/// The object's own place is in a file of the other side, so the finding is at its unit.
fn at_unit(upgrade: &Upgrade, old: &Placed, severity: Severity, message: String) -> Finding {
    let pos = upgrade.after.unit(&old.unit.name).map(|unit| unit.pos.clone()).unwrap_or_default();
    old.finding(Code::DestructivePrune, severity, message).at(&pos)
}

fn removal(upgrade: &Upgrade, Outcome { placed: old, fate }: &Outcome) -> Option<Finding> {
    let (id, lost) = (old.id(), loss(old.object)?);
    let (severity, message, hint) = match fate {
        // These have one finding for all that they delete.
        Fate::Uninstall(Cause::Reinstall(_))
        | Fate::Prune(Cause::NamespaceDeleted | Cause::CrdDeleted) => return None,
        Fate::Keep(Cause::PruneOffTooLate) => (
            Severity::Warning,
            format!(
                "{id} leaves the release, and Flux may delete it and {lost} before the new `prune: false` applies"
            ),
            "ship `prune: false` first, and remove the object in the next release".into(),
        ),
        Fate::Keep(Cause::Protected) => (
            Severity::Warning,
            format!(
                "{id} leaves the release. It is protected, so it stays in the cluster, with {lost}"
            ),
            "if that is meant, waive this, and delete it by hand when nothing needs it".into(),
        ),
        // Flux skips an object that has one of these, and so never writes the annotation itself.
        Fate::Keep(Cause::Annotation(
            annotation @ (Annotation::Ignore | Annotation::ReconcileDisabled),
        )) => (
            Severity::Note,
            format!(
                "{id} leaves the release, and stays only if the running object has `{annotation}` too"
            ),
            format!(
                "if Flux created it, first ship it with `{}` in its place",
                Annotation::PruneDisabled
            ),
        ),
        _ if fate.deletes() => (
            Severity::Error,
            format!("{id} leaves the release, so {} will delete it and {lost}", actor(old.owner)),
            format!(
                "to keep it, first ship it with the annotation `{}`",
                old.owner.keeping_annotation()
            ),
        ),
        _ => return None,
    };
    let mut finding = at_unit(upgrade, old, severity, message).hint(hint);
    if severity == Severity::Error
        && upgrade.after.unit(&old.unit.name).is_some_and(|new| knows_less(old.unit, new))
    {
        finding.severity = Severity::Warning;
        finding.message += ", unless a value that is now unknown keeps it";
    }
    Some(finding)
}

/// `new` lacks a value, or the name of an object, that `old` did not.
fn knows_less(old: &Unit, new: &Unit) -> bool {
    fn gaps(unit: &Unit) -> impl Iterator<Item = &String> {
        let open = unit.objects.iter().filter(|object| !object.marks().unknown.is_empty());
        let names = open.flat_map(|object| [&object.id().name, &object.id().namespace]);
        unit.missing_values.iter().chain(names.filter(|name| name.contains("${")))
    }
    gaps(new).any(|gap| gaps(old).all(|known| known != gap))
}

/// An object that stays in the release, and that its own Helm release deletes all the same.
fn interruption(pair: &Pair) -> Option<Finding> {
    let (why, hint) = match pair.fate {
        Fate::Prune(Cause::LeftTemplates) => (
            "leaves the chart's templates for a hook or for `crds/`",
            format!("first ship it with the annotation `{}`", Annotation::HelmKeep),
        ),
        Fate::Prune(Cause::HookSucceeds) => {
            ("becomes a hook with `hook-succeeded`", "drop that delete policy".into())
        }
        Fate::Skip(Cause::Annotation(_)) => return unapplied_annotation(pair),
        Fate::Recreate(Cause::HookRuns) => (
            "is a hook that runs again in this upgrade",
            "make it a plain object of the chart, or a hook of the install alone".into(),
        ),
        _ => return None,
    };
    let message =
        format!("{} {why}, so Helm will delete it and {}", pair.new.id(), loss(pair.old.object)?);
    Some(pair.new.finding(Code::DestructivePrune, Severity::Error, message).hint(hint))
}

/// The change gives the object an annotation that would keep it, and Flux never writes that.
fn unapplied_annotation(pair: &Pair) -> Option<Finding> {
    let [was_kept, is_kept] =
        [pair.old, pair.new].map(|side| side.owner.asked_to_keep(side.object));
    let annotation = is_kept.filter(|now| was_kept != Some(*now))?;
    let message = format!(
        "Flux skips {}, so the running object never gets `{annotation}`: a later removal still deletes it and {}",
        pair.new.id(),
        loss(pair.old.object)?
    );
    let hint =
        format!("first ship `{}` alone, or annotate the running object", Annotation::PruneDisabled);
    let is_safe = was_kept == Some(Annotation::PruneDisabled);
    (!is_safe)
        .then(|| pair.new.finding(Code::DestructivePrune, Severity::Warning, message).hint(hint))
}

/// What leaves a unit that is suspended on either side. No later review would see it go, and a
/// Kustomization may even act on the change that suspends it.
fn lost_in_suspension(old: &Unit, new: &Unit) -> Option<Finding> {
    fn objects(unit: &Unit) -> Option<&Vec<Object>> {
        unit.held_back.as_ref().or((!unit.failed).then_some(&unit.objects))
    }
    old.held_back.as_ref().or(new.held_back.as_ref())?;
    let next: FxHashSet<_> = objects(new)?.iter().map(Object::id).collect();
    let owner = Owner::of_applier(&old.applier);
    let leaving =
        objects(old)?.iter().filter(|object| !next.contains(object.id()) && owner.prunes(object));
    let (id, lost) = leaving.filter_map(|object| Some((object.id(), loss(object)?))).next()?;
    let (state, when) = match (&old.held_back, &new.held_back) {
        (None, _) => ("as that is suspended", ", at once or when it is resumed"),
        (_, None) => ("as that is resumed", ""),
        _ => ("while that is suspended", " when it is resumed"),
    };
    let message =
        format!("{id} leaves `{}` {state}; {} deletes it and {lost}{when}", new.name, actor(owner));
    let hint =
        format!("to keep it, first ship it with the annotation `{}`", owner.keeping_annotation());
    Some(
        Finding::error(Code::DestructivePrune, message)
            .in_unit(&new.name)
            .on(id)
            .at(&new.pos)
            .hint(hint),
    )
}

/// A workspace unit's objects look the same on both sides, but their installer changes.
fn redelivery(upgrade: &Upgrade, (old, new): (&Unit, &Unit)) -> Option<Finding> {
    let effect = match (old.applier.helm_release(), new.applier.helm_release()) {
        (Some(_), None) => {
            "Flux will prune its HelmRelease, and Helm will uninstall the objects that the unit then applies"
        }
        (None, Some(_)) => "Flux will prune its objects while Helm installs them",
        _ => return None,
    };
    let deleted = upgrade.kept.iter().filter(|pair| {
        is_redelivered(pair) && pair.new.unit.name == new.name && pair.fate.deletes()
    });
    let deleted: Vec<_> = deleted.map(|pair| pair.old).collect();
    deleted.first()?;
    let lost = losses(deleted).map(|lost| format!(", which deletes {lost}")).unwrap_or_default();
    let message = format!("`{}` changes how its chart is delivered: {effect}{lost}", new.name);
    let hint =
        format!("first ship `flux: {{prune: false}}`, or waive it with `object: {}`", new.name);
    Some(Finding::error(Code::DestructivePrune, message).in_unit(&new.name).at(&new.pos).hint(hint))
}

fn reinstall(owner: &OwnerOutcome, deleted: &[Placed]) -> Option<Finding> {
    let OwnerFate::Reinstalled(field) = owner.fate else { return None };
    let (release, lost) = (owner.after?.definition?, losses(deleted.iter().copied()));
    let message = format!(
        "{field} of {} changes, so Flux will uninstall the release and install it anew{}",
        release.id(),
        lost.as_ref().map(|lost| format!(", which deletes {lost}")).unwrap_or_default(),
    );
    // Without `releaseName`, the name follows `targetNamespace`.
    let old_name = format!("set `releaseName: {}`", owner.before.unit.applier.helm_release()?.name);
    let (path, way_out) = match field {
        ReleaseField::TargetNamespace => ("spec.targetNamespace", "keep the old value"),
        ReleaseField::StorageNamespace => ("spec.storageNamespace", "keep the old value"),
        ReleaseField::ReleaseName => ("spec.releaseName", &*old_name),
        ReleaseField::ChartName => (
            if release.node().at(&["spec", "chart"]).is_some() {
                "spec.chart"
            } else {
                "spec.chartRef"
            },
            "set `upgrade.chartNameChangeStrategy: InPlaceUpdate`",
        ),
    };
    let severity = if lost.is_some() { Severity::Error } else { Severity::Warning };
    let finding = release.finding_at(path, Code::DestructivePrune, severity, message);
    Some(
        finding
            .hint(format!("{way_out}, or first ship `{}` on what must stay", Annotation::HelmKeep)),
    )
}

/// A Kustomization or a HelmRelease whose own objects are not known, so they may hold data.
fn cascade(upgrade: &Upgrade, Outcome { placed: old, fate }: &Outcome) -> Option<Finding> {
    let applier = old.object.marks().defines.as_ref().filter(|_| fate.deletes())?;
    let owner = Owner::of_applier(applier);
    // Where it was rendered, each of its objects is judged by itself.
    let is_rendered = |each: &OwnerOutcome| {
        !each.before.unit.failed && each.before.definition.is_some_and(|own| own.key == old.key)
    };
    if owner.orphans().is_some() || upgrade.owners.iter().any(is_rendered) {
        return None;
    }
    let effect = match owner.is_helm() {
        true => "uninstall its chart, with any claims and CRDs among its templates",
        false => "delete all that it has applied",
    };
    let message = format!("{} leaves the release, so Flux will {effect}", old.id());
    let pause = match owner {
        Owner::Operator(_) => "fluxcd.controlplane.io/reconcile: disabled",
        _ => "suspend: true",
    };
    // All that the entry point leads to goes with the Kustomization that applies it.
    let is_root = |each: &OwnerOutcome| {
        each.before.unit.parent.is_none() && each.before.owner.id() == Some(old.id())
    };
    let is_everything =
        matches!(old.owner, Owner::Operator(_)) && upgrade.owners.iter().any(is_root);
    let severity = if is_everything { Severity::Error } else { Severity::Warning };
    let hint = format!("to keep what it owns, first ship it with `{pause}`");
    Some(at_unit(upgrade, old, severity, message).hint(hint))
}

fn uninstalled_flux(upgrade: &Upgrade, Outcome { placed: old, fate }: &Outcome) -> Option<Finding> {
    let owner = Owner::of_applier(old.object.marks().defines.as_ref().filter(|_| fate.deletes())?);
    (owner.orphans() == Some(Cause::FluxUninstalled)).then(|| {
        let message = format!(
            "{} leaves the release, so the operator will uninstall Flux. The workloads stay, and nothing reconciles them",
            old.id()
        );
        at_unit(upgrade, old, Severity::Warning, message).hint("if that is meant, waive this")
    })
}

/// The groups of workers that leave a Cluster's topology.
fn lost_pools(pair: &Pair) -> Vec<Finding> {
    let mut findings = Vec::new();
    for list in ["machineDeployments", "machinePools"]
        .into_iter()
        .filter(|_| pair.new.object.is("cluster.x-k8s.io", "Cluster"))
    {
        let path = ["spec", "topology", "workers", list];
        let kept = pair.new.node().items_at(&path);
        let names = pair.was.items_at(&path).iter().map(|pool| text(pool, "name"));
        for name in names.filter(|name| !kept.iter().any(|pool| text(pool, "name") == *name)) {
            let message = format!(
                "`{name}` leaves the topology of {}, so Cluster API will delete all its machines",
                pair.new.id()
            );
            let finding = pair.new.finding_at(
                &path.join("."),
                Code::DestructivePrune,
                Severity::Error,
                message,
            );
            findings.push(finding.hint("if that is meant, waive this"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn reports_what_cannot_be_applied_again() {
        let before = [
            crd(""),
            object("v1", "Namespace", "shop", ""),
            object("v1", "PersistentVolumeClaim", "shop/data", ""),
            object("cluster.x-k8s.io/v1beta1", "Cluster", "shop/edge", ""),
            object("postgresql.cnpg.io/v1", "Cluster", "shop/orders", ""),
            object("v1", "Namespace", "kube-system", ""),
            object("v1", "PersistentVolume", "retained", ""),
            deployment("a", "", "a:1"),
        ];
        expect(
            RULE.between_yaml(&before.concat(), ""),
            &[
                "error: every Oven",
                "error: Namespace/shop",
                "error: its volume",
                "error: machines",
                "error: the data",
            ],
        );
    }

    #[test]
    fn what_the_running_release_protects_stays_behind() {
        let mut before = release(&(crd("") + &object("v1", "PersistentVolumeClaim", "a/b", "")));
        before.flux.protect = true;
        set_flux(&mut before, "{}");
        expect(
            RULE.between(&before, &release("")),
            &["warning: stays in the cluster", "error: its volume"],
        );
    }

    #[test]
    fn follows_deletions_that_cascade() {
        let flux = |prune| {
            object(
                "kustomize.toolkit.fluxcd.io/v1",
                "Kustomization",
                "a/b",
                &format!("spec: {{prune: {prune}}}"),
            )
        };
        let chart = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "a/b", "");
        expect(
            RULE.between_yaml(&(flux(true) + &chart), ""),
            &["warning: all that it has applied", "warning: uninstall"],
        );
        expect(RULE.between_yaml(&flux(false), ""), &[]);
        let cluster = |pools| {
            let spec =
                format!("spec: {{topology: {{workers: {{machineDeployments: [{pools}]}}}}}}");
            object("cluster.x-k8s.io/v1beta1", "Cluster", "a/b", &spec)
        };
        expect(
            RULE.between_yaml(&cluster("{name: a}, {name: b}"), &cluster("{name: b}")),
            &["error: `a` leaves"],
        );
    }

    #[test]
    fn knows_when_flux_does_not_prune() {
        expect(RULE.between_yaml(&with_flux_setting(&crd(""), "prune: disabled"), ""), &[]);
        let (mut before, mut after) = (release(&crd("")), release(""));
        after.units[0].failed = true;
        expect(RULE.between(&before, &after), &[]);
        after.units[0].failed = false;
        set_flux(&mut after, "prune: false");
        expect(RULE.between(&before, &after), &[]);
        expect(RULE.between(&before, &units(&[("other", "")])), &["error: every Oven"]);
        set_flux(&mut before, "deletionPolicy: Orphan");
        expect(RULE.between(&before, &units(&[("other", "")])), &[]);
    }
}
