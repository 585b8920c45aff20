//! `labels`, `commonLabels` and `commonAnnotations`.
//!
//! They are one transformer with different field specs. `commonLabels` also reaches selectors and
//! templates, and an entry of `labels` does so only if it asks. `links` and `hidden` copy two side
//! effects of how kustomize stores a label.

use unitsmith_model::Result;
use unitsmith_yaml::{Node, Pos};

use super::{BoxedTransformer, Transformer, own_specs};
use crate::config::{Fields, Text};
use crate::edit;
use crate::id::Gvk;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{self, Blank, FieldSpec, Specs, Table, Tables};

/// Sets the same pairs in every map that its specs name.
pub(crate) struct Labels {
    pairs: Vec<(Text, Node)>,
    specs: Specs,
}

impl Labels {
    pub(crate) fn new(pairs: &[(Text, Text)], specs: Specs, step: &'static str) -> Self {
        let pair = |(key, value): &(Text, Text)| {
            (key.clone(), edit::string(value, &value.pos.through(step)))
        };
        Self { pairs: pairs.iter().map(pair).collect(), specs }
    }

    pub(super) fn configure(f: &mut Fields, field: &'static str) -> Result<BoxedTransformer> {
        Ok(Box::new(Self::new(&f.text_map(field)?, own_specs(f)?, field)))
    }

    /// The spec for `metadata.labels` of any object.
    pub(crate) fn metadata_spec() -> FieldSpec {
        FieldSpec::new(Gvk::default(), "metadata/labels", true)
    }
}

impl Transformer for Labels {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        let Some((_, first)) = self.pairs.first() else { return Ok(()) };
        let label = |resource: &mut Resource| {
            let mut added = vec![0; self.pairs.len()];
            let mut hidden = std::mem::take(&mut resource.hidden);
            let mut put_all = |map: &mut Node| {
                self.pairs.iter().zip(&mut added).try_for_each(|((key, value), added)| {
                    // A null that a step has made has no place of its own to be known by.
                    if map.is_null() && map.pos().column().is_some() {
                        hidden.add(map, key, value);
                    }
                    *added += usize::from(map.get(key).is_none());
                    edit::put(map, key, value.clone())
                })
            };
            for spec in self.specs.iter() {
                spec.apply(resource, Blank::Map(first.pos()), &mut put_all)?;
            }
            hidden.reveal(&mut resource.node);
            resource.hidden = hidden;
            resource.links.spread(&mut resource.node, None);
            let shared = self.pairs.iter().zip(added).filter(|(_, added)| *added > 1);
            shared.for_each(|((_, value), _)| resource.links.add(value));
            Ok(())
        };
        set.edit_all(&run.schema, label).map(drop)
    }
}

/// An entry of `labels`.
pub(crate) struct LabelEntry {
    pos: Pos,
    pairs: Vec<(Text, Text)>,
    fields: Vec<FieldSpec>,
    include_selectors: bool,
    include_templates: bool,
}

impl LabelEntry {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        Ok(Self {
            pos: f.pos().clone(),
            pairs: f.text_map("pairs")?,
            fields: f.list("fields", FieldSpec::read)?,
            include_selectors: f.flag("includeSelectors")?,
            include_templates: f.flag("includeTemplates")?,
        })
    }

    pub(crate) fn labels(&self, tables: &Tables) -> Result<Labels> {
        let metadata = [Labels::metadata_spec()];
        let lists: &[&[FieldSpec]] = match (self.include_selectors, self.include_templates) {
            (true, _) => &[&tables[Table::Labels], &tables[Table::CommonLabels]],
            (false, true) => &[&tables[Table::Labels], &tables[Table::TemplateLabels], &metadata],
            (false, false) => &[&tables[Table::Labels], &metadata],
        };
        let specs =
            lists.iter().try_fold(self.fields.clone(), |all, more| specs::merge(&all, more));
        Ok(Labels::new(&self.pairs, specs.map_err(|error| error.at(&self.pos))?.into(), "labels"))
    }
}
