//! `replicas`.
//!
//! An entry matches a workload by any name that it has had. As in kustomize, one that matches
//! nothing fails the build.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use super::{BoxedTransformer, Transformer, own_specs};
use crate::config::{Fields, Text};
use crate::edit;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Blank, Specs};

#[derive(Clone)]
pub(crate) struct Replicas {
    name: Text,
    count: Node,
    specs: Specs,
}

pub(super) fn configure(f: &mut Fields) -> Result<BoxedTransformer> {
    let entry = f.nested("replica", Replicas::read)?;
    Ok(entry.ok_or_else(|| Error::input("this transformer needs `replica`"))?.with(own_specs(f)?))
}

impl Replicas {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        let count = Node::from(f.integer("count")?).placed(&f.pos().through("replicas"));
        Ok(Self { name: f.word("name")?, count, specs: Specs::default() })
    }

    pub(crate) fn with(&self, specs: Specs) -> BoxedTransformer {
        Box::new(Self { specs, ..self.clone() })
    }
}

impl Transformer for Replicas {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        let mut found = false;
        for spec in self.specs.iter() {
            let named = set.find(Some(&self.name), None, |resource| {
                let mut aliases = resource.aliases();
                aliases.any(|was| {
                    was.name == &*self.name && spec.gvk.selects_as(&resource.id.gvk, was.kind)
                })
            });
            found |= !named.is_empty();
            for slot in named {
                let mut scale = |field: &mut Node| edit::overwrite(field, self.count.clone());
                set.edit(slot, &run.schema, |resource| {
                    spec.apply(resource, Blank::Scalar(self.count.pos()), &mut scale)
                })?;
            }
        }
        if found {
            return Ok(());
        }
        let scalable = set.iter().filter(|(_, resource)| {
            self.specs.iter().any(|spec| spec.gvk.selects(&resource.id.gvk))
        });
        Err(Error::input(format!("no workload is named `{}`", self.name))
            .at(&self.name.pos)
            .suggest(&self.name, scalable.map(|(_, resource)| resource.original().name)))
    }
}
