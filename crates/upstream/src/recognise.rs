//! Finds the components in a release.
//!
//! It goes by the objects, and not by a unit's name or its sources, so that a workspace, a Flux
//! repository, an artifact and a folder of manifests are all judged alike: by a controller's image,
//! a HelmRelease's chart, a provider object of the Cluster API operator, or a CRD's contract labels.

use std::sync::Arc;

use unitsmith_model::kube::{is_cluster_api, text};
use unitsmith_model::{ClusterId, Object, Release, Unit, Version};

use crate::Installed;
use crate::component::{CORE, Component, RANCHER, WORKLOAD};
use crate::signs::{contract_labels, controllers, metadata_variable, release_version};

/// Every component that can be recognised, with the release's Kubernetes if it states one.
pub fn installed(release: &Release) -> Vec<Installed> {
    let mut all: Vec<_> = release.units.iter().flat_map(|unit| of_unit(release, unit)).collect();
    // Where a chart was rendered, its image tells more than the HelmRelease that names it.
    let rendered: Vec<_> = all.iter().filter(|each| each.object.is_none()).cloned().collect();
    all.retain(|each| {
        each.object.is_none()
            || !rendered
                .iter()
                .any(|own| own.component.name == each.component.name && own.is_beside(each))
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
    let named = unit.rules.str_at(&["component"]).and_then(Component::known);
    let mut found: Vec<Installed> = Vec::new();
    let mut add =
        |component: &Arc<Component>, version: Option<Version>, object: &Object, stands: bool| {
            let object_id = stands.then(|| object.id().clone());
            let is_same =
                |own: &Installed| own.component.name == component.name && own.object == object_id;
            if !found.iter().any(is_same) {
                let mut own =
                    Installed::new(component.clone(), version.unwrap_or_else(unknown), &unit.name);
                own.pos = if stands || release.plain { object.pos() } else { &unit.pos }.clone();
                own.object = object_id;
                found.push(own);
            }
        };
    let mut workloads = Vec::new();
    for object in &unit.objects {
        for (component, tag) in controllers(object) {
            add(component, tag.or_else(|| own_version(unit)), object, false);
        }
        if let Some((component, version)) = requested(object) {
            add(component, Some(version), object, true);
        }
        workloads.extend(workload(object, unit));
    }
    let labelled: Vec<_> = unit.objects.iter().filter_map(contract_labels).collect();
    let is_missing =
        |component: &&Arc<Component>| found.iter().all(|own| own.component.name != component.name);
    let unlisted = || {
        (found.is_empty() && !(labelled.is_empty() && unit.rules.is_null()))
            .then(|| Component::named(&unit.name).into())
    };
    if let Some(component) = named.filter(is_missing).cloned().or_else(unlisted) {
        let mut own =
            Installed::new(component, own_version(unit).unwrap_or_else(unknown), &unit.name);
        own.pos = unit.pos.clone();
        found.push(own);
    }
    // A unit may hold several, as the Metal3 provider holds its IPAM. Its version tells its own.
    let is_named = |own: &Installed| named.is_some_and(|named| named.name == own.component.name);
    let has_version = |own: &Installed| Some(&own.version) == unit.version.as_ref();
    let main = found.iter().position(is_named).or_else(|| found.iter().position(has_version));
    let is_only = found.len() == 1;
    if let Some(own) = found.get_mut(main.unwrap_or(0)) {
        if !unit.rules.is_null()
            && let Ok(extended) = own.component.under(&unit.rules)
        {
            own.component = extended.into();
        }
        own.declared = unit.published.contract.clone().filter(|_| main.is_some() || is_only);
    }
    if !labelled.is_empty() {
        // Where one unit holds the core and several providers, no CRD says which of them it is from.
        match found
            .iter_mut()
            .find(|own| own.component.name != CORE && (is_only || has_version(own)))
        {
            Some(own) => own.labelled = labelled,
            None => {
                let mut own =
                    Installed::new(Component::named(&unit.name).into(), unknown(), &unit.name);
                (own.labelled, own.pos) = (labelled, unit.pos.clone());
                found.push(own);
            }
        }
    }
    for own in found.iter_mut().filter(|own| own.component.name == RANCHER) {
        // A Setting needs Rancher's own CRD, so it is usually in a unit that comes later.
        let is_setting = |other: &&Unit| other.name != unit.name && other.cluster == unit.cluster;
        let mut others = release.units.iter().filter(is_setting);
        let is_free = unit.objects.iter().all(|object| metadata_variable(object).is_none());
        let set = others.find_map(|other| other.published.offers.clone()).filter(|_| is_free);
        own.offers = set.or_else(|| unit.published.offers.clone());
    }
    let chart =
        unit.chart.as_ref().and_then(|chart| Installed::chart(&unit.name, &chart.metadata, false));
    found.extend(chart.map(|chart| Installed { pos: unit.pos.clone(), ..chart }));
    found.extend(workloads);
    found.iter_mut().for_each(|own| own.cluster = Some(unit.cluster.clone()));
    found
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
    unit.version.clone().filter(Version::is_ordered).or_else(|| tags.next())
}

/// What a HelmRelease, or an object of the Cluster API operator or of Rancher Turtles, installs.
fn requested(object: &Object) -> Option<(&'static Arc<Component>, Version)> {
    let (id, node) = (object.id(), object.node());
    let provider = |role: &str, name: &str| {
        let role = role.to_lowercase().replace("controlplane", "control-plane");
        let name = format!("{role}-{name}");
        let component = Component::table().iter().find(|own| own.providers.contains(&name))?;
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
                .find(|own| own.charts.iter().any(|name| name == chart))?;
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
    let mut own = Installed::new(Component::known(WORKLOAD)?.clone(), version, &unit.name);
    (own.object, own.pos) = (Some(id.clone()), object.pos().clone());
    Some(own)
}
