//! A release's objects, found by the identity that they have in a cluster.
//!
//! Two manifests can spell one object differently, as with a namespace on a cluster-scoped kind. A
//! [`Key`] removes such differences, so that rules and the diff pair what the API server would.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::kube::text;
use unitsmith_model::{ClusterId, Object, ObjectId, Release, Unit};
use unitsmith_yaml::Node;

use crate::owner::Owner;

/// Unlike an [`ObjectId`], this has the cluster and the namespace that the object ends up in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    /// The cluster that its owner applies it to.
    pub cluster: &'a ClusterId,
    /// Empty for the core group. A kind that left `extensions` has its present group.
    pub group: &'a str,
    /// As the object spells it, such as `Deployment`.
    pub kind: &'a str,
    /// Empty for a kind that is known to be cluster-scoped, whatever the object states.
    pub namespace: &'a str,
    /// Its `metadata.name`, with any hash that kustomize appended.
    pub name: &'a str,
}

/// An object in its unit.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    /// The unit that has it.
    pub unit: &'a Unit,
    /// The object as it was rendered.
    pub object: &'a Object,
    /// What identifies it in its cluster.
    pub key: Key<'a>,
    /// The Flux object that applies it.
    pub owner: Owner<'a>,
    /// It is one of the unit's [`definitions`](Unit::definitions), and not of its objects.
    pub is_definition: bool,
}

impl<'a> Placed<'a> {
    /// Its identity as it is written, for messages. Compare objects by [`key`](Self::key).
    pub fn id(&self) -> &'a ObjectId {
        self.object.id()
    }

    /// The object's tree, borrowed from the release and not from `self`.
    pub fn node(&self) -> &'a Node {
        self.object.node()
    }

    /// Its applier leaves the object as it is, once it exists.
    pub fn is_only_created(&self) -> bool {
        self.owner.skips(self.object, true, true).is_some()
    }
}

/// The objects of one release.
pub struct Index<'a> {
    /// The release that is indexed.
    pub release: &'a Release,
    /// In the release's order.
    pub all: Vec<Placed<'a>>,
    /// The Flux objects that a workspace makes for its units. No lookup by key finds them.
    pub definitions: Vec<Placed<'a>>,
    by_key: FxHashMap<Key<'a>, Vec<Placed<'a>>>,
    units: FxHashMap<&'a str, &'a Unit>,
    crds: FxHashMap<(&'a ClusterId, &'a str, &'a str), Key<'a>>,
}

impl<'a> Index<'a> {
    /// Works out the key and the owner of every object. The release's own CRDs say which custom
    /// kinds are cluster-scoped.
    pub fn new(release: &'a Release) -> Self {
        let crds = || release.objects().map(|(_, object)| object).filter(|object| object.is_crd());
        let defines =
            |crd: &'a Object| (text(crd.node(), "spec.group"), text(crd.node(), "spec.names.kind"));
        let global: FxHashSet<_> =
            crds().filter(|crd| text(crd.node(), "spec.scope") == "Cluster").map(defines).collect();
        let key = |cluster, id: &'a ObjectId| {
            let namespace = if id.is_cluster_scoped() || global.contains(&(&id.group, &id.kind)) {
                ""
            } else {
                &id.namespace
            };
            // The API server keeps one object for a kind that left `extensions`.
            let group = match (id.group.as_str(), id.kind.as_str()) {
                ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
                ("extensions", "PodSecurityPolicy") => "policy",
                ("extensions", _) => "apps",
                (group, _) => group,
            };
            Key { cluster, group, kind: &id.kind, namespace, name: &id.name }
        };
        let place = |unit, object: &'a Object, (owner, cluster), is_definition| Placed {
            unit,
            object,
            key: key(cluster, object.id()),
            owner,
            is_definition,
        };
        let all: Vec<_> = release
            .objects()
            .map(|(unit, object)| place(unit, object, Owner::of(unit, object), false))
            .collect();
        let mut definitions = Vec::new();
        for unit in &release.units {
            // The root applies the Kustomization, and that one the source and the HelmRelease.
            let carrier = unit.applier.helm_release().and_then(|release| release.carrier.as_ref());
            let carrier =
                carrier.map(|carrier| (Owner::Kustomization(&carrier.settings), &carrier.cluster));
            let owners =
                [Some((Owner::Root, &ClusterId::Home)), carrier, carrier].into_iter().flatten();
            definitions.extend(
                unit.definitions
                    .iter()
                    .zip(owners)
                    .map(|(object, owner)| place(unit, object, owner, true)),
            );
        }
        let defined = |crd: &Placed<'a>| {
            let (group, kind) = defines(crd.object);
            ((crd.key.cluster, group, kind), crd.key)
        };
        let crds = all.iter().filter(|placed| placed.object.is_crd()).map(defined).collect();
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        all.iter().for_each(|placed| by_key.entry(placed.key).or_default().push(*placed));
        Self {
            release,
            all,
            by_key,
            units: release.units.iter().map(|unit| (unit.name.as_str(), unit)).collect(),
            crds,
            definitions,
        }
    }

    /// More than one only if the release has duplicates.
    pub fn get(&self, key: Key<'a>) -> &[Placed<'a>] {
        self.by_key.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Finds a unit by name, in constant time.
    pub fn unit(&self, name: &str) -> Option<&'a Unit> {
        self.units.get(name).copied()
    }

    /// The CRD that defines the kind of `key`.
    pub fn crd(&self, key: Key<'a>) -> &[Placed<'a>] {
        self.crds.get(&(key.cluster, key.group, key.kind)).map_or(&[], |crd| self.get(*crd))
    }

    /// The objects of unit `name` are unknown, because it or the whole release did not build.
    pub fn is_unknown(&self, name: &str) -> bool {
        self.unit(name).map_or_else(|| self.is_unplanned(), |unit| unit.failed)
    }

    fn is_unplanned(&self) -> bool {
        self.units.is_empty() && self.release.findings.iter().any(|finding| finding.blocks(false))
    }

    /// Every unit that `unit` waits for, directly or not.
    pub fn ancestors(&self, unit: &'a Unit) -> FxHashSet<&'a str> {
        let mut found = FxHashSet::default();
        let mut pending = vec![unit];
        while let Some(unit) = pending.pop() {
            let new = unit.depends_on.iter().filter(|name| found.insert(name.as_str()));
            pending.extend(new.filter_map(|name| self.unit(name)));
        }
        found
    }
}
