//! The transformers, one to a file, and the order in which a kustomization runs them.

mod affix;
mod images;
mod labels;
mod namespace;
mod patches;
mod replacement;
mod replicas;
mod value_add;

use unitsmith_model::Result;
use unitsmith_yaml::Node;

use crate::config::Fields;
use crate::level::Level;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{FieldSpec, Specs, Table, Tables};
use crate::{generate, plugin, provenance};
use affix::{Affix, Side};
pub(crate) use images::Image;
pub(crate) use labels::{LabelEntry, Labels};
pub(crate) use patches::PatchEntry;
pub(crate) use replacement::Replacements;
pub(crate) use replicas::Replicas;

pub(crate) trait Transformer {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()>;
}

type Boxed = Box<dyn Transformer>;

pub(crate) struct Step {
    pub(crate) transformer: Boxed,
    /// What `transformerAnnotations` says about it.
    pub(crate) record: Option<Node>,
}

pub(crate) type Configure = fn(&Run, &Level, &mut Fields) -> Result<Boxed>;

/// The built-in plugins. No default field specs apply to them. A kind listed twice runs as two.
pub(crate) const PLUGINS: [(&str, Configure); 15] = [
    ("AnnotationsTransformer", |_, _, f| Labels::configure(f, "annotations")),
    ("HashTransformer", |_, _, _| Ok(Box::new(Hashes))),
    ("ImageTagTransformer", |_, _, f| images::configure(f)),
    ("LabelTransformer", |_, _, f| Labels::configure(f, "labels")),
    ("NamespaceTransformer", |_, _, f| namespace::configure(f)),
    ("PatchJson6902Transformer", patches::configure_json),
    ("PatchStrategicMergeTransformer", patches::configure_merge),
    ("PatchTransformer", |run, level, f| PatchEntry::read(f)?.load(run, level)),
    ("PrefixSuffixTransformer", |_, _, f| Affix::configure(f, Side::Prefix)),
    ("PrefixSuffixTransformer", |_, _, f| Affix::configure(f, Side::Suffix)),
    ("PrefixTransformer", |_, _, f| Affix::configure(f, Side::Prefix)),
    ("ReplacementTransformer", |run, level, f| Replacements::read(f)?.load(run, level)),
    ("ReplicaCountTransformer", |_, _, f| replicas::configure(f)),
    ("SuffixTransformer", |_, _, f| Affix::configure(f, Side::Suffix)),
    ("ValueAddTransformer", value_add::configure),
];

struct Hashes;

impl Transformer for Hashes {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        generate::add_hashes(run, set)
    }
}

fn own_specs(f: &mut Fields) -> Result<Specs> {
    Ok(f.list("fieldSpecs", FieldSpec::read)?.into())
}

pub(crate) fn run_all(
    run: &Run,
    level: &Level,
    tables: &Tables,
    set: &mut ResourceSet,
) -> Result<()> {
    let record =
        |kind| run.recorded().while_building.then(|| level.place().configured(kind, "", ""));
    let own = of_kustomization(run, level, tables)?.into_iter();
    let mut steps: Vec<_> =
        own.map(|(kind, transformer)| Step { transformer, record: record(kind) }).collect();
    for config in plugin::configs(run, level, &level.kustomization.transformers)? {
        steps.extend(config.steps(run, level)?);
    }
    for Step { transformer, record } in steps {
        transformer.apply(run, set)?;
        if let Some(record) = record {
            set.edit_all(&run.schema, |resource| {
                provenance::add_transformation(resource, &record)
            })?;
        }
    }
    Ok(())
}

/// Each with the kind of plugin that kustomize would configure for it.
fn of_kustomization(
    run: &Run,
    level: &Level,
    tables: &Tables,
) -> Result<Vec<(&'static str, Boxed)>> {
    let k = &level.kustomization;
    let specs = |table| tables[table].clone();
    let mut all: Vec<(_, Boxed)> = Vec::new();
    if !k.patches_strategic_merge.is_empty() {
        let patches = patches::load_merge(run, level, &k.patches_strategic_merge, None)?;
        all.push(("PatchStrategicMergeTransformer", Box::new(patches)));
    }
    for entry in &k.patches {
        all.push(("PatchTransformer", entry.load(run, level)?));
    }
    if let Some(name) = &k.namespace {
        all.push(("NamespaceTransformer", namespace::new(name, specs(Table::Namespace))));
    }
    if let Some(prefix) = &k.name_prefix {
        all.push(("PrefixTransformer", Affix::boxed(Side::Prefix, prefix, specs(Table::Prefix))));
    }
    if let Some(suffix) = &k.name_suffix {
        all.push(("SuffixTransformer", Affix::boxed(Side::Suffix, suffix, specs(Table::Suffix))));
    }
    for entry in &k.labels {
        all.push(("LabelTransformer", Box::new(entry.labels(tables)?)));
    }
    if !k.labels.is_empty() || !k.common_labels.is_empty() {
        let labels = Labels::new(&k.common_labels, specs(Table::CommonLabels), "commonLabels");
        all.push(("LabelTransformer", Box::new(labels)));
    }
    if !k.common_annotations.is_empty() {
        let labels =
            Labels::new(&k.common_annotations, specs(Table::Annotations), "commonAnnotations");
        all.push(("AnnotationsTransformer", Box::new(labels)));
    }
    for entry in &k.patches_json_6902 {
        all.push(("PatchJson6902Transformer", entry.load_json(run, level)?));
    }
    for entry in &k.replicas {
        all.push(("ReplicaCountTransformer", entry.with(specs(Table::Replicas))));
    }
    // One pass serves all entries, unless each must leave its own record.
    let batch = if run.recorded().while_building { 1 } else { k.images.len().max(1) };
    for entries in k.images.chunks(batch) {
        all.push(("ImageTagTransformer", images::new(entries, specs(Table::Images))));
    }
    if !k.replacements.is_empty() {
        all.push(("ReplacementTransformer", k.replacements.load(run, level)?));
    }
    Ok(all)
}
