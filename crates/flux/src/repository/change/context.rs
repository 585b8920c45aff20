//! The units that a change leaves as they are, and that its review needs all the same.
//!
//! A chart may use a Secret that the change deletes, or hold the CRD of an object that it edits.
//! What a unit has is not known before it is rendered, so this goes by where it is, and by who
//! waits for it. Where a guess could miss a loss of data, as with a Namespace that goes, every unit
//! is rendered.

use std::collections::{BTreeSet, HashMap, HashSet};

use unitsmith_model::kube::{crd_versions, without_hash};
use unitsmith_model::{ALLOW_FILE, Fault, Object, ObjectId};
use unitsmith_yaml::{Node, Pos};

use super::awaited::Dependencies;
use crate::repository::cluster::is_custom;
use crate::repository::entry_points::manifests;
use crate::repository::found::{Inputs, WalkedUnit};
use crate::repository::shared_entries::files_read;
use crate::repository::walk::Walk;
use crate::settings;
use crate::spec::{Name, SOURCE_GROUP, is_flux_group, text};

/// A change to one of these may break a workload of its namespace.
const SURROUNDINGS: [&str; 7] = [
    "LimitRange",
    "PodDisruptionBudget",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Service",
    "ServiceAccount",
];

/// A chart writes its version into these labels, so no Service of another unit selects on them.
const VERSION_LABELS: [&str; 3] = ["app.kubernetes.io/version", "chart", "helm.sh/chart"];

/// Units that were put off.
#[derive(Default)]
pub(super) struct Needed {
    /// The change may break them.
    pub(super) exposed: HashSet<Name>,
    /// They may have something that a changed unit reads, or that a rule judges it by.
    pub(super) consulted: HashSet<Name>,
}

pub(super) fn needed(old: &Walk, new: &Walk, touched: &HashSet<Name>) -> Needed {
    let waiting: Vec<_> = new.found.iter().filter(|walked| walked.is_deferred).collect();
    if waiting.is_empty() {
        return Needed::default();
    }
    let crds = new.found.iter().flat_map(WalkedUnit::objects).filter(|object| object.is_crd());
    let groups = crds.map(|crd| text(crd.node(), &["spec", "group"])).collect();
    let (needed, crd_users, crd_owners) = Default::default();
    let mut search = Search { walk: new, waiting, groups, crd_users, crd_owners, needed };
    let [olds, news] = [old, new].map(|walk| {
        let units = walk.found.iter().filter(|walked| touched.contains(&walked.reconciler.name));
        let objects = units
            .flat_map(|walked| walked.objects().iter().map(move |own| (own.id(), (walked, own))));
        objects.collect::<HashMap<&ObjectId, (&WalkedUnit, &Object)>>()
    });
    let failed = new.found.iter().filter(|walked| walked.rendered.is_none());
    let failed: HashSet<_> = failed.map(|walked| &walked.reconciler.name).collect();
    for (id, (unit, was)) in &olds {
        if !news.contains_key(id) && !failed.contains(&unit.reconciler.name) {
            search.removed(unit, was);
        }
    }
    for (id, (unit, now)) in &news {
        match olds.get(id) {
            Some((_, was)) if was.node() == now.node() => {}
            Some((_, was)) => search.changed(unit, was, now),
            None => search.added(unit, now),
        }
    }
    for walk in [old, new] {
        let waits = Dependencies::new(&walk.found);
        let units = walk.found.iter().filter(|walked| touched.contains(&walked.reconciler.name));
        units.for_each(|unit| search.lacking(walk, &waits, unit));
    }
    search.follow_dependencies();
    let waivers =
        |walk: &Walk| walk.repository.fs.read(&walk.repository.root.join(ALLOW_FILE)).ok();
    if waivers(old) != waivers(new) {
        search.consult(|_| true);
    }
    // A Kustomization from elsewhere may apply another that reads this repository.
    if search.waiting.iter().any(|walked| walked.hides_objects()) && has_stray_change(old, new) {
        search.consult(WalkedUnit::hides_objects);
    }
    search.needed
}

struct Search<'a> {
    walk: &'a Walk<'a>,
    waiting: Vec<&'a WalkedUnit>,
    /// Those of the CRDs that are known.
    groups: HashSet<&'a str>,
    /// The changed units that need a CRD which is not known.
    crd_users: HashSet<Name>,
    /// The units in which a CRD changes.
    crd_owners: HashSet<Name>,
    needed: Needed,
}

impl Search<'_> {
    fn expose(&mut self, wanted: impl Fn(&WalkedUnit) -> bool) {
        let units = self.waiting.extract_if(.., |walked| wanted(walked));
        self.needed.exposed.extend(units.map(|walked| walked.reconciler.name.clone()));
    }

    fn consult(&mut self, wanted: impl Fn(&WalkedUnit) -> bool) {
        let units = self.waiting.iter().filter(|walked| wanted(walked));
        self.needed.consulted.extend(units.map(|walked| walked.reconciler.name.clone()));
    }

    fn removed(&mut self, unit: &WalkedUnit, object: &Object) {
        let id = object.id();
        self.feeds(unit, object);
        if object.is_crd() || id.kind.ends_with("Class") {
            self.expose(|_| true);
        } else if id.kind == "Namespace" {
            self.expose(|walked| is_in(walked, &id.name));
        } else if id.kind.ends_with("RoleBinding") {
            self.expose_subjects(object);
        } else if id.group.is_empty() && without_hash(&id.group, &id.kind, &id.name).is_none()
            || SURROUNDINGS.contains(&&*id.kind)
        {
            self.expose(|walked| is_in(walked, &id.namespace));
        }
        if is_flux_group(&id.group) || without_hash(&id.group, &id.kind, &id.name).is_some() {
            return;
        }
        // Webhooks and routes name a Service from anywhere, and any unit may fill a Namespace.
        let is_shared = id.namespace.is_empty() || id.kind == "Service";
        self.consult(|walked| is_shared || may_be_in(walked, &id.namespace));
    }

    fn changed(&mut self, unit: &WalkedUnit, was: &Object, now: &Object) {
        let id = now.id();
        let labels = |object: &Object| object.node().at(&["metadata", "labels"]).cloned();
        if id.kind == "Namespace" && labels(was) != labels(now) {
            self.expose(|walked| is_in(walked, &id.name));
        }
        // Every new version of a chart changes the labels of all its objects.
        if content(was).eq(content(now)) {
            return;
        }
        self.feeds(unit, now);
        self.definers(unit, now);
        if !selectable(was).is_subset(&selectable(now)) {
            self.expose(|walked| is_in(walked, &id.namespace));
            self.consult(|walked| id.kind == "Service" || may_be_in(walked, &id.namespace));
        }
        if !keys(was).is_subset(&keys(now)) {
            self.consult(|walked| may_be_in(walked, &id.namespace));
        }
        if now.is_crd() && !served(now).is_subset(&served(was)) {
            self.new_api();
        }
        if now.is_crd() && !served(was).is_subset(&served(now)) {
            self.expose(|_| true);
        } else if now.is_crd() {
            self.crd_owners.insert(unit.reconciler.name.clone());
        } else if id.kind.ends_with("RoleBinding") {
            self.expose_subjects(was);
        } else if id.kind == "ClusterRole" {
            let all = self.walk.found.iter().flat_map(WalkedUnit::objects);
            let binds = |own: &&Object| text(own.node(), &["roleRef", "name"]) == id.name;
            // A chart's own bindings are for its own workloads.
            for binding in all.filter(binds).filter(|_| !unit.reconciler.is_helm()) {
                self.expose_subjects(binding);
            }
        } else if SURROUNDINGS.contains(&&*id.kind) || !keys(was).is_subset(&keys(now)) {
            self.expose(|walked| is_in(walked, &id.namespace));
        }
    }

    fn added(&mut self, unit: &WalkedUnit, object: &Object) {
        let id = object.id();
        self.feeds(unit, object);
        self.definers(unit, object);
        if object.is_crd() {
            self.new_api();
        } else if ["LimitRange", "ResourceQuota", "PodDisruptionBudget"].contains(&&*id.kind) {
            self.consult(|walked| may_be_in(walked, &id.namespace));
        } else if !is_flux_group(&id.group) && without_hash(&id.group, &id.kind, &id.name).is_none()
        {
            // A neighbour may have this object too, unless a chart has named it after its release.
            let is_unclaimed = !is_named_after(id, unit);
            self.consult(|walked| {
                let is_beside = is_in(walked, &id.namespace);
                is_beside && is_unclaimed
                    || (is_beside || id.namespace.is_empty()) && is_named_after(id, walked)
            });
        }
    }

    /// Any chart may ask `.Capabilities` for it, and then render other objects.
    fn new_api(&mut self) {
        self.consult(|walked| walked.reconciler.is_helm() || walked.hides_objects());
    }

    fn expose_subjects(&mut self, binding: &Object) {
        for subject in binding.node().items_at(&["subjects"]) {
            let namespace = subject.str_at(&["namespace"]).unwrap_or(&binding.id().namespace);
            self.expose(|walked| {
                is_in(walked, namespace) || walked.reconciler.name.namespace == namespace
            });
        }
    }

    /// A Kustomization that was put off may apply a unit that reads `object`.
    fn feeds(&mut self, unit: &WalkedUnit, object: &Object) {
        let (id, home) = (object.id(), &self.walk.found[0].reconciler.name.namespace);
        let is_data = id.group.is_empty() && matches!(&*id.kind, "ConfigMap" | "Secret");
        let is_source = id.group == SOURCE_GROUP;
        if (is_data || is_source) && !unit.reconciler.is_helm() {
            self.consult(|walked| {
                let is_beside = is_in(walked, &id.namespace)
                    || walked.reconciler.name.namespace == id.namespace;
                let may_read = match is_source {
                    true => id.namespace == *home,
                    false => walked.reconciler.target_namespace().is_none(),
                };
                walked.hides_objects() && (is_beside || may_read)
            });
        }
    }

    /// The CRD of `object` may be in a unit that its own waits for, or in one that is named so.
    fn definers(&mut self, unit: &WalkedUnit, object: &Object) {
        let group = object.id().group.as_str();
        if is_custom(group) && !self.groups.contains(group) {
            self.crd_users.insert(unit.reconciler.name.clone());
            self.consult(|walked| group.split('.').any(|word| word == walked.reconciler.name.name));
        }
    }

    /// A CRD comes from a unit that its users wait for.
    fn follow_dependencies(&mut self) {
        let waits = Dependencies::new(&self.walk.found);
        let (providers, owners) =
            (waits.awaited(&self.crd_users), std::mem::take(&mut self.crd_owners));
        self.consult(|walked| {
            let name = &walked.reconciler.name;
            let uses_one = || waits.awaited([name]).iter().any(|awaited| owners.contains(awaited));
            providers.contains(name) || !owners.is_empty() && uses_one()
        });
    }

    /// What a changed unit could not find may be in one that was put off.
    fn lacking(&mut self, walk: &Walk, waits: &Dependencies, unit: &WalkedUnit) {
        let (cluster, reconciler) = (walk.scope().cluster, &unit.reconciler);
        if unit.failure().is_some_and(|failure| failure.fault == Fault::Input)
            || unit.notes.doubt.is_some()
        {
            self.consult(|walked| walked.hides_objects() || reconciler.is_helm());
        }
        if reconciler.dependencies().any(|(name, _)| !waits.has(&name)) {
            self.consult(WalkedUnit::hides_objects);
        }
        for name in reconciler
            .holders()
            .filter(|name| cluster.peek(name).is_none() && !cluster.is_made(name))
        {
            self.consult(|walked| walked.hides_objects() || is_in(walked, &name.namespace));
        }
        if let Some(Inputs::Helm(inputs)) = unit.rendered.as_ref().map(|own| &own.inputs)
            && inputs.chart.misses_api(cluster)
        {
            self.crd_users.insert(reconciler.name.clone());
        }
    }
}

/// The unit is known to put objects into `namespace`.
fn is_in(unit: &WalkedUnit, namespace: &str) -> bool {
    let reconciler = &unit.reconciler;
    reconciler.target_namespace().unwrap_or(&reconciler.name.namespace) == namespace
}

/// The unit is in `namespace`, or nothing holds it to another: it is a Kustomization with no
/// `targetNamespace`, or a value such as `namespaceOverride` names that one.
fn may_be_in(unit: &WalkedUnit, namespace: &str) -> bool {
    let reconciler = &unit.reconciler;
    reconciler.target_namespace().is_none_or(|target| target == namespace)
        || reconciler
            .spec
            .get("values")
            .is_some_and(|values| values.any_text(&|text| text == namespace))
}

/// `unit` is a HelmRelease, and the object has its release's name, alone or before a hyphen.
fn is_named_after(id: &ObjectId, unit: &WalkedUnit) -> bool {
    let release = || settings::helm_release(&unit.reconciler.object, "").name;
    let is_whole = |rest: &str| rest.is_empty() || rest.starts_with('-');
    unit.reconciler.is_helm() && id.name.strip_prefix(&release()).is_some_and(is_whole)
}

/// What other objects find this one by: a workload's pod labels and ports, or a Service's ports.
fn selectable(object: &Object) -> BTreeSet<(&str, &str)> {
    let node = object.node();
    let pod = node.at(&["spec", "template"]).unwrap_or(node);
    let labels = node.at(&["spec", "template", "metadata", "labels"]);
    let labels = labels.into_iter().flat_map(Node::entries);
    let labels = labels.filter(|(key, _)| !VERSION_LABELS.contains(key));
    let containers = pod.items_at(&["spec", "containers"]).iter();
    let ports = containers.chain(node.get("spec")).flat_map(|owner| owner.items_at(&["ports"]));
    let pairs = labels.chain(ports.flat_map(Node::entries));
    pairs.map(|(key, value)| (key, text(value, &[]))).collect()
}

fn content(object: &Object) -> impl Iterator<Item = (&str, &Node)> {
    object.node().entries().filter(|(key, _)| *key != "metadata")
}

/// What a pod can ask of it by name: the keys of a ConfigMap or a Secret, or the Secret that an
/// ExternalSecret makes.
fn keys(object: &Object) -> BTreeSet<&str> {
    if object.id().kind == "ExternalSecret" {
        let target = object.node().str_at(&["spec", "target", "name"]);
        return [target.unwrap_or(&object.id().name)].into();
    }
    let maps = ["data", "stringData", "binaryData"].map(|field| object.node().get(field));
    maps.into_iter().flatten().flat_map(Node::entries).map(|(key, _)| key).collect()
}

fn served(crd: &Object) -> BTreeSet<&str> {
    let versions = crd_versions(crd.node()).iter().filter(|own| text(own, &["served"]) != "false");
    versions.map(|version| text(version, &["name"])).collect()
}

/// A manifest differs that no Kustomization has read.
fn has_stray_change(old: &Walk, new: &Walk) -> bool {
    [(old, new), (new, old)].into_iter().any(|(own, other)| {
        let read: HashSet<_> = own.found.iter().flat_map(files_read).collect();
        let (here, there) = (own.repository, other.repository);
        manifests(here, |_| false).iter().any(|file| {
            let path = here.root.join(file);
            let is_read = Pos::new(&here.fs.origin(&path), 0, 0)
                .file()
                .is_some_and(|name| read.contains(name));
            !is_read && here.fs.read(&path).ok() != there.fs.read(&there.root.join(file)).ok()
        })
    })
}
