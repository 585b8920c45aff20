//! Finds the components in a release.
//!
//! It goes by the objects, and not by a unit's name or its sources, so that a workspace, a Flux
//! repository, an artifact and a folder of manifests are all judged alike: by a controller's image,
//! a HelmRelease's chart, a provider object of the Cluster API operator, or a CRD's contract labels.

use std::sync::Arc;

use unitsmith_model::kube::{is_cluster_api, text};
use unitsmith_model::{ClusterId, Image, Object, Release, Unit, Version};

use crate::Installed;
use crate::component::{CORE, Component, RANCHER, WORKLOAD};

const CONTRACT_LABEL: &str = "cluster.x-k8s.io/";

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
        own.offers = unit.published.offers.clone();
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

/// A commit's id may be all digits, and is no release.
fn release_version(text: &str) -> Option<Version> {
    text.parse().ok().filter(|version: &Version| version.is_ordered() && text.contains('.'))
}

/// For an image that is pinned by its digest, or still has the tag of upstream's source tree.
fn own_version(unit: &Unit) -> Option<Version> {
    let mut tags = unit.sources.iter().filter_map(|source| {
        let asset = || source.url.split_once("/releases/download/")?.1.split('/').next();
        release_version(source.reference.as_deref().or_else(asset)?)
    });
    unit.version.clone().filter(Version::is_ordered).or_else(|| tags.next())
}

/// The components whose controller the object runs, each with the version in its image's tag.
pub(crate) fn controllers(object: &Object) -> Vec<(&'static Arc<Component>, Option<Version>)> {
    if !object.is("apps", "Deployment") {
        return Vec::new();
    }
    let known = |reference| {
        let Image { name, tag, .. } = Image::parse(reference);
        let ends = |end: &String| {
            name.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let component = Component::table().iter().find(|own| own.images.iter().any(ends))?;
        Some((component, tag.and_then(release_version)))
    };
    let containers = object.node().items_at(&["spec", "template", "spec", "containers"]);
    containers.iter().filter_map(|container| known(container.str_at(&["image"])?)).collect()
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

/// A provider's CRD, with the contracts in its labels. The core looks up none of its own so.
pub(crate) fn contract_labels(object: &Object) -> Option<(String, Vec<String>)> {
    let is_cores = || {
        let group = text(object.node(), "spec.group").trim_end_matches("cluster.x-k8s.io");
        matches!(group, "" | "addons." | "runtime." | "ipam.")
    };
    let labels =
        object.node().at(&["metadata", "labels"]).filter(|_| object.is_crd() && !is_cores())?;
    let is_contract = |name: &&str| {
        name.strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
    };
    let names = labels.entries().filter_map(|(key, _)| key.strip_prefix(CONTRACT_LABEL));
    let names: Vec<_> = names.filter(is_contract).map(String::from).collect();
    (!names.is_empty()).then(|| (object.id().name.clone(), names))
}
