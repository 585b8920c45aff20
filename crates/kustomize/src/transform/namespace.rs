//! `namespace`.
//!
//! It sets the namespace of each object whose kind is not known to be cluster-scoped, and the
//! fields that the specs name. As in kustomize, a role binding's subject moves too only if it is
//! named `default`, unless the plugin is told otherwise, and what a chart has printed is left
//! alone.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use super::{BoxedTransformer, Transformer, own_specs};
use crate::config::{Fields, Text};
use crate::edit;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Blank, Specs};

struct Namespace {
    name: Node,
    specs: Specs,
    unset_only: bool,
    /// The field and the value of the role binding subjects that are moved too.
    subjects: Option<(&'static str, &'static str)>,
}

const NAMED_DEFAULT: Option<(&str, &str)> = Some(("name", "default"));

pub(crate) fn new(name: &Text, specs: Specs) -> BoxedTransformer {
    let name = edit::string(name, &name.pos.through("namespace"));
    Box::new(Namespace { name, specs, unset_only: false, subjects: NAMED_DEFAULT })
}

/// Moves one object, and leaves no trace in its history.
pub(super) fn set_quietly(name: &Text, resource: &mut Resource) -> Result<()> {
    let (name, specs) = (edit::string(name, &name.pos), Specs::default());
    Namespace { name, specs, unset_only: false, subjects: NAMED_DEFAULT }.move_in(resource)
}

pub(super) fn configure(f: &mut Fields) -> Result<BoxedTransformer> {
    let subjects = match &*f.word("setRoleBindingSubjects")? {
        "" | "defaultOnly" => NAMED_DEFAULT,
        "allServiceAccounts" => Some(("kind", "ServiceAccount")),
        "none" => None,
        _ => {
            let message = "`setRoleBindingSubjects` takes defaultOnly, allServiceAccounts or none";
            return Err(Error::input(message));
        }
    };
    f.check_metadata()?;
    let name = f.nested("metadata", |f| f.word("namespace"))?;
    let name =
        name.map_or(Node::from(""), |name| edit::string(&name, &name.pos.through("namespace")));
    Ok(Box::new(Namespace {
        name,
        specs: own_specs(f)?,
        unset_only: f.flag("unsetOnly")?,
        subjects,
    }))
}

impl Namespace {
    fn set(&self, field: &mut Node) -> Result<()> {
        if self.unset_only && !field.is_null() && field.text() != Some("") {
            return edit::expect_scalar(field);
        }
        edit::overwrite(field, self.name.clone())
    }

    fn set_in(&self, map: &mut Node) -> Result<()> {
        edit::ensure(map, "namespace", Node::from(""))?.map_or(Ok(()), |field| self.set(field))
    }

    fn move_in(&self, resource: &mut Resource) -> Result<()> {
        if !resource.id.cluster_scoped {
            let metadata = resource.node.entry("metadata");
            if metadata.is_null() {
                *metadata = Node::empty_map();
            }
            self.set_in(metadata)?;
        }
        let gvk = resource.id.gvk.clone();
        let is_binding = matches!(&*gvk.kind, "RoleBinding" | "ClusterRoleBinding");
        if let Some((key, value)) = self.subjects.filter(|_| is_binding)
            && let Some(subjects) = resource.node.get_mut("subjects")
        {
            edit::expect(subjects, Node::is_seq, "a list of subjects")?;
            for subject in subjects.items_mut() {
                edit::expect(subject, Node::is_map, "a map")?;
                if edit::text_at(subject, &[key]) == value {
                    self.set_in(subject)?;
                }
            }
        }
        let is_core = gvk.group.is_empty() && gvk.version == "v1";
        for spec in self.specs.iter() {
            let handled = match &*spec.path {
                "metadata/namespace" => true,
                "metadata/name" => !is_core,
                "subjects" | "subjects/namespace" => {
                    matches!(&*spec.gvk.kind, "RoleBinding" | "ClusterRoleBinding")
                }
                _ => false,
            };
            if !handled {
                spec.apply(resource, Blank::Scalar(self.name.pos()), &mut |field| self.set(field))?;
            }
        }
        Ok(())
    }
}

impl Transformer for Namespace {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        if self.name.text() == Some("") {
            return Ok(());
        }
        set.edit_all(&run.schema, |resource| {
            if resource.ledger.from_chart {
                return Ok(());
            }
            resource.remember();
            self.move_in(resource)
        })?;
        set.refuse_duplicates().map_err(|error| error.context("after the namespace is set"))
    }
}
