//! An object of a repository that applies others: a Kustomization, a HelmRelease, a ResourceSet or
//! a FluxInstance.

use unitsmith_model::Object;
use unitsmith_yaml::{Node, Pos};

use super::cluster::PROVIDER;
use crate::settings;
use crate::spec::{Name, OPERATOR_GROUP, is_helm_release, is_kustomization, is_set, spec_of};

#[derive(Clone)]
pub(super) struct Reconciler {
    pub(super) object: Object,
    pub(super) name: Name,
    pub(super) spec: Node,
    /// The one that applies it, by its place among all that were found. The root has none.
    pub(super) parent: Option<usize>,
    /// Values from Secrets that its parent may have substituted into it.
    pub(super) secrets: Vec<String>,
}

impl Reconciler {
    /// `namespace` is for an object that states none.
    pub(super) fn new(object: &Object, namespace: &str, parent: Option<usize>) -> Self {
        let spec = spec_of(object);
        Self {
            object: object.clone(),
            name: Name::of(object, namespace),
            spec,
            parent,
            secrets: Vec::new(),
        }
    }

    pub(super) fn is_helm(&self) -> bool {
        is_helm_release(&self.object)
    }

    pub(super) fn is_kustomization(&self) -> bool {
        is_kustomization(&self.object)
    }

    /// The Flux Operator reconciles it.
    pub(super) fn is_operated(&self) -> bool {
        self.object.id().group == OPERATOR_GROUP
    }

    pub(super) fn is_suspended(&self) -> bool {
        match self.is_operated() {
            true => settings::operator(&self.object, "").suspended,
            false => is_set(&self.spec, &["suspend"]),
        }
    }

    /// It applies its objects to another cluster.
    pub(super) fn is_remote(&self) -> bool {
        self.spec.get("kubeConfig").is_some_and(Node::is_map)
    }

    /// The place of a field of its spec, or else its own.
    pub(super) fn pos(&self, path: &[&str]) -> &Pos {
        let pos = self.spec.at(path).map(Node::pos).filter(|pos| pos.file().is_some());
        pos.unwrap_or(self.object.pos())
    }

    /// Marks the objects that it applies.
    pub(super) fn mark(&self, objects: &mut [Object]) {
        settings::mark_appliers(objects);
        // What is unknown in its own spec, such as in a chart's values, reaches its objects.
        objects.iter_mut().for_each(|object| object.mark_unknown(&self.object.marks().unknown));
    }

    /// What a `{kind, name, namespace}` in its spec names.
    pub(super) fn refers(&self, reference: &Node) -> Name {
        Name::referred(reference, &self.name.kind, &self.name.namespace)
    }

    /// The source of its folder or of its chart.
    pub(super) fn source(&self) -> Option<Name> {
        let places = [&["sourceRef"][..], &["chartRef"], &["chart", "spec", "sourceRef"]];
        Some(self.refers(places.into_iter().find_map(|path| self.spec.at(path))?))
    }

    /// `pos` is where an error is placed that comes from opening its source.
    pub(super) fn is_about_source(&self, pos: &Pos) -> bool {
        let places = [&["sourceRef", "name"][..], &["chartRef"], &["chart"]];
        places.into_iter().any(|path| self.spec.at(path).is_some() && self.pos(path) == pos)
    }

    /// The ConfigMaps, Secrets and input providers that it names.
    pub(super) fn holders(&self) -> impl Iterator<Item = Name> {
        let lists = [&["postBuild", "substituteFrom"][..], &["valuesFrom"]];
        let entries = lists.into_iter().flat_map(|path| self.spec.items_at(path));
        let named =
            self.spec.items_at(&["inputsFrom"]).iter().filter(|entry| entry.get("name").is_some());
        let providers = named.map(|entry| Name::referred(entry, PROVIDER, &self.name.namespace));
        entries.map(|entry| self.refers(entry)).chain(providers)
    }

    /// The units that its `dependsOn` waits for, with the entries that name them.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = (Name, &Node)> {
        // Without `ready`, a ResourceSet waits only for the object to exist.
        let waits = |entry: &&Node| !self.is_operated() || is_set(entry, &["ready"]);
        let entries = self.spec.items_at(&["dependsOn"]).iter().filter(waits);
        entries.map(|entry| (self.refers(entry), entry))
    }

    /// The namespace that it puts its objects in, unless they name another.
    pub(super) fn target_namespace(&self) -> Option<&str> {
        let given = self.spec.str_at(&["targetNamespace"]).filter(|name| !name.is_empty());
        given.or(self.is_helm().then_some(&self.name.namespace))
    }
}
