//! `namePrefix` and `nameSuffix`.
//!
//! Each affix is noted in the object's ledger, with the name that it had before. As in kustomize, a
//! Namespace, a CRD and an APIService keep their names.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Scalar};

use super::{BoxedTransformer, Transformer, own_specs};
use crate::config::{Fields, Strictness, Text};
use crate::edit;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Blank, Specs};

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Prefix,
    Suffix,
}

pub(crate) struct Affix {
    side: Side,
    text: Text,
    specs: Specs,
}

impl Affix {
    pub(crate) fn boxed(side: Side, text: &Text, specs: Specs) -> BoxedTransformer {
        let mut text = text.clone();
        text.pos = text.pos.through(match side {
            Side::Prefix => "namePrefix",
            Side::Suffix => "nameSuffix",
        });
        Box::new(Self { side, text, specs })
    }

    pub(super) fn configure(f: &mut Fields, side: Side) -> Result<BoxedTransformer> {
        Fields::read(&as_go_yaml_reads(f.whole()), Strictness::Plugin, |f| Self::read(f, side))
    }

    fn read(f: &mut Fields, side: Side) -> Result<BoxedTransformer> {
        if f.node("fieldSpecs").is_none() {
            return Err(Error::input("this transformer needs `fieldSpecs`"));
        }
        let text = f.word(match side {
            Side::Prefix => "prefix",
            Side::Suffix => "suffix",
        })?;
        Ok(Self::boxed(side, &text, own_specs(f)?))
    }

    fn add_to(&self, resource: &mut Resource) -> Result<()> {
        let first_kind = ecow::EcoString::from(resource.original().kind);
        // Their names are given by what they stand for.
        if matches!(&*first_kind, "CustomResourceDefinition" | "Namespace")
            || (first_kind == "APIService" && resource.id.gvk.group == "apiregistration.k8s.io")
        {
            return Ok(());
        }
        for spec in self.specs.iter() {
            if !spec.gvk.selects_as(&resource.id.gvk, &first_kind) {
                continue;
            }
            if &*spec.path == "metadata/name" && !self.text.is_empty() {
                resource.id.name = edit::text_at(&resource.node, &["metadata", "name"]).into();
                resource.remember();
                match self.side {
                    Side::Prefix => resource.ledger.prefixes.push((*self.text).into()),
                    Side::Suffix => resource.ledger.suffixes.push((*self.text).into()),
                }
            }
            spec.apply(resource, Blank::Scalar(&self.text.pos), &mut |field| {
                let old = field.text().unwrap_or_default();
                let new = match self.side {
                    Side::Prefix => [&self.text, old].concat(),
                    Side::Suffix => [old, &self.text].concat(),
                };
                if new.is_empty() {
                    return edit::expect_scalar(field);
                }
                edit::overwrite(field, edit::untyped(&new, &self.text.pos))
            })?;
        }
        Ok(())
    }
}

/// Of all plugins, only these two decode their configuration without a detour through JSON. So the
/// case of a key counts, any scalar is text, `yes` is true, and a null in a list is left out.
fn as_go_yaml_reads(node: &Node) -> Node {
    const KEYS: [&str; 8] =
        ["prefix", "suffix", "fieldSpecs", "group", "version", "kind", "path", "create"];
    let field = |(key, value): &(Node, Node)| {
        let name = key.text().filter(|name| KEYS.contains(name))?;
        let read = match value.text().filter(|_| !value.is_null()) {
            Some(text) if name == "create" => {
                Scalar::plain(text).legacy_bool().map_or(value.clone(), Node::from)
            }
            Some(text) => text.into(),
            None => as_go_yaml_reads(value),
        };
        Some((key.clone(), read.placed(value.pos())))
    };
    match node.scalar() {
        Some(_) => node.clone(),
        None if node.is_map() => Node::map(node.pairs().iter().filter_map(field)),
        None => Node::seq(node.items().iter().filter(|item| !item.is_null()).map(as_go_yaml_reads)),
    }
    .placed(node.pos())
}

impl Transformer for Affix {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        set.edit_all(&run.schema, |resource| self.add_to(resource)).map(drop)
    }
}
