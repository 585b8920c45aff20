//! Finds the components in a release.
//!
//! It goes by the objects, and not by a unit's name or its sources, so that a workspace, a Flux
//! repository, an artifact and a folder of manifests are all judged alike: by a controller's image,
//! a HelmRelease's chart, a provider object of the Cluster API operator, or a CRD's contract labels.

use std::sync::Arc;

use unitsmith_model::kube::{is_cluster_api, text};
use unitsmith_model::{ClusterId, Object, Offers, Release, Unit, Version};

use crate::Installed;
use crate::component::{CORE, Component, RANCHER, WORKLOAD};
use crate::signs::{contract_labels, controllers, metadata_variable, release_version};

/// Every component that can be recognised, with the release's Kubernetes if it states one.
pub fn installed(release: &Release) -> Vec<Installed> {
    let mut all: Vec<_> = release.units.iter().flat_map(|unit| of_unit(release, unit)).collect();
    // Where a chart was rendered, its image tells more than the HelmRelease that names it.
    let rendered: Vec<_> =
        all.iter().filter(|candidate| candidate.object.is_none()).cloned().collect();
    all.retain(|candidate| {
        candidate.object.is_none()
            || !rendered.iter().any(|running| {
                running.component.name == candidate.component.name && running.is_beside(candidate)
            })
    });
    if let Some(version) = &release.kubernetes {
        let mut own = Installed::kubernetes(version.clone());
        // In a Flux repository, the version that was given is that of Flux's own cluster.
        own.cluster =
            release.units.iter().any(|unit| unit.parent.is_some()).then_some(ClusterId::Home);
        all.push(own);
    }
    all
}

fn of_unit(release: &Release, unit: &Unit) -> Vec<Installed> {
    let mut found = in_objects(release, unit);
    let labelled: Vec<_> = unit.objects.iter().filter_map(contract_labels).collect();
    let named = unit.rules.str_at(&["component"]).and_then(Component::known);
    let is_named =
        |candidate: &Installed| named.is_some_and(|named| named.name == candidate.component.name);
    let has_rules = !labelled.is_empty() || !unit.rules.is_null();
    match named {
        Some(named) if !found.iter().any(is_named) => found.push(from_unit(unit, named.clone())),
        None if found.is_empty() && has_rules => {
            found.push(from_unit(unit, Component::named(&unit.name).into()));
        }
        _ => {}
    }
    // A unit may hold several, as the Metal3 provider holds its IPAM. Its version tells its own.
    let has_version = |candidate: &Installed| Some(&candidate.version) == unit.version.as_ref();
    let main = found.iter().position(is_named).or_else(|| found.iter().position(has_version));
    let main = main.or((found.len() == 1).then_some(0));
    if let Some(own) = found.get_mut(main.unwrap_or(0)).filter(|_| !unit.rules.is_null()) {
        // The workspace has reported rules that cannot be read.
        own.component = own.component.under(&unit.rules).map_or(own.component.clone(), Arc::new);
    }
    if let Some(at) = main {
        found[at].declared = unit.published.contract.clone();
    }
    match main.filter(|at| found[*at].component.name != CORE) {
        Some(at) => found[at].labelled = labelled,
        None if labelled.is_empty() => {}
        // Where one unit holds the core and providers, no CRD says which of them it is from.
        None => {
            let all = from_unit(unit, Component::named(&unit.name).into());
            found.push(Installed { labelled, version: unknown(), ..all });
        }
    }
    for own in found.iter_mut().filter(|component| component.component.name == RANCHER) {
        own.offers = offers(release, unit);
    }
    let chart =
        unit.chart.as_ref().and_then(|facts| Installed::chart(&unit.name, &facts.metadata, false));
    found.extend(chart.map(|chart| Installed { pos: unit.pos.clone(), ..chart }));
    found.extend(unit.objects.iter().filter_map(|object| workload(object, unit)));
    found.iter_mut().for_each(|component| component.cluster = Some(unit.cluster.clone()));
    found
}

/// The components of the table that the unit runs, or has something else install.
fn in_objects(release: &Release, unit: &Unit) -> Vec<Installed> {
    let mut found: Vec<Installed> = Vec::new();
    for object in &unit.objects {
        for (component, tag) in controllers(object) {
            let mut own = from_unit(unit, component.clone());
            own.version = tag.unwrap_or(own.version);
            if release.plain {
                own.pos = object.pos().clone();
            }
            let is_new = found.iter().all(|known| known.identity() != own.identity());
            found.extend(is_new.then_some(own));
        }
        found.extend(
            requested(object)
                .map(|(component, version)| from_object(unit, object, component, version)),
        );
    }
    found
}

/// `component` as the unit itself, at the unit's version.
fn from_unit(unit: &Unit, component: Arc<Component>) -> Installed {
    let own = Installed::new(component, own_version(unit).unwrap_or_else(unknown), &unit.name);
    Installed { pos: unit.pos.clone(), ..own }
}

/// `component` as one object of the unit stands for it.
fn from_object(
    unit: &Unit,
    object: &Object,
    component: &Arc<Component>,
    version: Version,
) -> Installed {
    let own = Installed::new(component.clone(), version, &unit.name);
    Installed { object: Some(object.id().clone()), pos: object.pos().clone(), ..own }
}

/// The metadata of the Rancher in `unit`. Its Setting needs Rancher's own CRD, and so is usually
/// in a unit that comes later.
fn offers(release: &Release, unit: &Unit) -> Option<Arc<Offers>> {
    let is_beside = |other: &&Unit| other.name != unit.name && other.cluster == unit.cluster;
    let set =
        release.units.iter().filter(is_beside).find_map(|other| other.published.offers.clone());
    let is_free = unit.objects.iter().all(|object| metadata_variable(object).is_none());
    set.filter(|_| is_free).or_else(|| unit.published.offers.clone())
}

fn unknown() -> Version {
    "unknown".parse().expect("any word is a version")
}

/// For an image that is pinned by its digest, or still has the tag of upstream's source tree.
fn own_version(unit: &Unit) -> Option<Version> {
    let mut tags = unit.sources.iter().filter_map(|source| {
        let asset = || source.url.split_once("/releases/download/")?.1.split('/').next();
        release_version(source.reference.as_deref().or_else(asset)?)
    });
    // A chart's version is seldom that of its program.
    let program = unit
        .chart
        .as_ref()
        .filter(|_| unit.rules.is_null())
        .map(|chart| release_version(&chart.app_version));
    program
        .unwrap_or_else(|| unit.version.clone().filter(Version::is_ordered).or_else(|| tags.next()))
}

/// What a HelmRelease, or an object of the Cluster API operator or of Rancher Turtles, installs.
fn requested(object: &Object) -> Option<(&'static Arc<Component>, Version)> {
    let (id, node) = (object.id(), object.node());
    let provider = |role: &str, name: &str| {
        let role = role.to_lowercase().replace("controlplane", "control-plane");
        let name = format!("{role}-{name}");
        let component = Component::table().iter().find(|entry| entry.providers.contains(&name))?;
        Some((component, release_version(text(node, "spec.version"))?))
    };
    match id.group.as_str() {
        "operator.cluster.x-k8s.io" => provider(id.kind.strip_suffix("Provider")?, &id.name),
        "turtles-capi.cattle.io" => {
            provider(text(node, "spec.type"), node.str_at(&["spec", "name"]).unwrap_or(&id.name))
        }
        "helm.toolkit.fluxcd.io" => {
            let chart = text(node, "spec.chart.spec.chart");
            let component = Component::table()
                .iter()
                .find(|entry| entry.charts.iter().any(|name| name == chart))?;
            Some((component, release_version(text(node, "spec.chart.spec.version"))?))
        }
        _ => None,
    }
}

/// The Kubernetes of a cluster that Cluster API or Rancher makes.
fn workload(object: &Object, unit: &Unit) -> Option<Installed> {
    let id = object.id();
    let paths: &[&str] = match (id.group.as_str(), id.kind.as_str()) {
        ("provisioning.cattle.io", "Cluster") => &["spec.kubernetesVersion"],
        ("cluster.x-k8s.io", "Cluster") => &["spec.topology.version"],
        (group, kind) if is_cluster_api(group) && kind.ends_with("ControlPlane") => {
            &["spec.version", "spec.agentConfig.version"]
        }
        _ => return None,
    };
    let version = paths.iter().find_map(|path| release_version(text(object.node(), path)))?;
    Some(from_object(unit, object, Component::known(WORKLOAD)?, version))
}
