//! An object on its way through a build.
//!
//! Beside its YAML, a [`Resource`] has every identity that it has had. kustomize lets an overlay
//! name an object as it was called before a base gave it a prefix or a namespace, and references
//! follow it by the same history.

use ecow::EcoString;
use unitsmith_model::Result;
use unitsmith_yaml::{Node, Pos};

use crate::base_flags::BaseFlags;
use crate::budget::Budget;
use crate::edit::{self, text_at};
use crate::hidden::HiddenLabels;
use crate::id::{Alias, Gvk, Id};
use crate::ledger::{FormerId, Ledger};
use crate::links::Links;
use crate::schema::Schema;

#[derive(Debug, Clone)]
pub(crate) struct Resource {
    /// Null once a patch has deleted the object.
    pub(crate) node: Node,
    /// What `node` says. [`ResourceSet`](crate::set::ResourceSet) renews it after each edit.
    pub(crate) id: Id,
    pub(crate) ledger: Ledger,
    /// The `vars` that take their value from this object.
    pub(crate) vars: Vec<EcoString>,
    pub(crate) budget: Budget,
    pub(crate) links: Links,
    pub(crate) hidden: HiddenLabels,
    pub(crate) base_flags: BaseFlags,
}

impl Resource {
    pub(crate) fn new(mut node: Node, schema: &Schema) -> Self {
        let ledger = Ledger::take_from(&mut node);
        let (id, vars, budget, links, hidden) = Default::default();
        let base_flags = BaseFlags::of(&node);
        let mut resource = Self { node, id, ledger, vars, budget, links, hidden, base_flags };
        resource.renew_id(schema);
        resource
    }

    /// Returns whether the name or the namespace has changed.
    pub(crate) fn renew_id(&mut self, schema: &Schema) -> bool {
        let gvk = Gvk::of(&self.node);
        let name = text_at(&self.node, &["metadata", "name"]);
        let namespace = text_at(&self.node, &["metadata", "namespace"]);
        if gvk == self.id.gvk && name == self.id.name && namespace == self.id.namespace {
            return false;
        }
        let cluster_scoped = if gvk == self.id.gvk {
            self.id.cluster_scoped
        } else {
            schema.is_cluster_scoped(&gvk)
        };
        self.id = Id { gvk, name: name.into(), namespace: namespace.into(), cluster_scoped };
        true
    }

    pub(crate) fn is_deleted(&self) -> bool {
        edit::is_void(&self.node)
    }

    pub(crate) fn current(&self) -> Alias<'_> {
        Alias {
            kind: &self.id.gvk.kind,
            name: &self.id.name,
            namespace: self.id.effective_namespace(),
        }
    }

    /// Oldest first.
    pub(crate) fn history(&self) -> impl Iterator<Item = Alias<'_>> + Clone {
        let history = self.ledger.history.iter();
        history.map(|id| Alias { kind: &id.kind, name: &id.name, namespace: &id.namespace })
    }

    pub(crate) fn original(&self) -> Alias<'_> {
        self.history().next().unwrap_or(self.current())
    }

    /// The history, then the current identity.
    pub(crate) fn aliases(&self) -> impl Iterator<Item = Alias<'_>> + Clone {
        self.history().chain([self.current()])
    }

    /// It has or had this very identity.
    pub(crate) fn was(&self, id: &Id) -> bool {
        let wanted =
            Alias { kind: &id.gvk.kind, name: &id.name, namespace: id.effective_namespace() };
        self.id.gvk.group == id.gvk.group
            && self.id.gvk.version == id.gvk.version
            && self.aliases().any(|alias| alias == wanted)
    }

    /// Records the identity, before a step that may change it.
    pub(crate) fn remember(&mut self) {
        self.settle_annotations();
        self.ledger.history.push(FormerId {
            kind: self.id.gvk.kind.clone(),
            name: self.id.name.clone(),
            namespace: self.id.effective_namespace().into(),
        });
    }

    /// What happens to all annotations whenever kustomize writes them back as a whole.
    pub(crate) fn stringify_annotations(&mut self) {
        edit::stringify_metadata(&mut self.node, "annotations");
    }

    /// Annotations that are no map become one as soon as kustomize notes something in them.
    pub(crate) fn settle_annotations(&mut self) {
        if self.node.at(&["metadata", "annotations"]).is_some_and(|all| !all.is_map()) {
            self.stringify_annotations();
        }
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.node
            .at(&["metadata", "annotations", key])
            .map(|value| value.text().unwrap_or_default())
    }

    pub(crate) fn annotate(&mut self, key: &str, text: &str, pos: &Pos) {
        self.node.entry("metadata").entry("annotations").set(key, edit::string(text, pos));
        self.stringify_annotations();
    }

    /// Runs a step that can see or replace the annotations, with the ledger among them.
    pub(crate) fn with_ledger_in_view<T>(
        &mut self,
        step: impl FnOnce(&mut Node, &mut Budget) -> Result<T>,
    ) -> Result<T> {
        self.ledger.write_to(&mut self.node);
        let result = step(&mut self.node, &mut self.budget);
        self.ledger = Ledger::take_from(&mut self.node);
        result
    }
}
