//! A Kustomization or a HelmRelease of a repository.

use unitsmith_model::Object;
use unitsmith_yaml::{Node, Pos};

use crate::settings;
use crate::spec::{Name, is_helm_release, spec_of};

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

    /// The objects that it reads. More may follow from those.
    pub(super) fn inputs(&self) -> Vec<Name> {
        let sources = [&["sourceRef"][..], &["chartRef"], &["chart", "spec", "sourceRef"]];
        let lists = [&["postBuild", "substituteFrom"][..], &["valuesFrom"]];
        let sources = sources.into_iter().filter_map(|path| self.spec.at(path));
        let all = sources.chain(lists.into_iter().flat_map(|path| self.spec.items_at(path)));
        all.map(|reference| self.refers(reference)).collect()
    }
}
