//! The order in which a kustomization runs its generators and its transformers. It is fixed,
//! whatever the order of the fields in the file.

use unitsmith_model::Result;

use crate::generate::absorb;
use crate::kustomization::Kustomization;
use crate::plugin::{self, Load};
use crate::provenance;
use crate::run::Run;
use crate::scope::Scope;
use crate::set::ResourceSet;
use crate::specs::{Table, Tables};
use crate::transform::{Affix, BoxedTransformer, Labels, Side, Step, images, namespace, patches};

pub(crate) fn generate(
    run: &Run,
    scope: &Scope,
    k: &Kustomization,
    load: Load,
    set: &mut ResourceSet,
) -> Result<()> {
    let record =
        |kind| run.recorded().while_building.then(|| scope.place().configured(kind, "", ""));
    let made = run.map(&k.data_generators, |generator| generator.generate(run, &scope.folder));
    for (generator, made) in k.data_generators.iter().zip(made) {
        absorb(run, set, vec![made?], record(generator.plugin_kind()))?;
    }
    for made in run.map(&k.helm_charts, |chart| chart.generate(run, scope, &k.helm_globals)) {
        absorb(run, set, made?, record("HelmChartInflationGenerator"))?;
    }
    for config in plugin::configs(run, scope, &k.generators, load)? {
        absorb(run, set, config.generate(run, scope)?, config.record())?;
    }
    Ok(())
}

pub(crate) fn transform(
    run: &Run,
    scope: &Scope,
    k: &Kustomization,
    load: Load,
    tables: &Tables,
    set: &mut ResourceSet,
) -> Result<()> {
    let record =
        |kind| run.recorded().while_building.then(|| scope.place().configured(kind, "", ""));
    let own = of_kustomization(run, scope, k, tables)?.into_iter();
    let mut steps: Vec<_> =
        own.map(|(kind, transformer)| Step { transformer, record: record(kind) }).collect();
    for config in plugin::configs(run, scope, &k.transformers, load)? {
        steps.extend(config.steps(run, scope)?);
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
    scope: &Scope,
    k: &Kustomization,
    tables: &Tables,
) -> Result<Vec<(&'static str, BoxedTransformer)>> {
    let specs = |table| tables[table].clone();
    let mut all: Vec<(_, BoxedTransformer)> = Vec::new();
    if !k.patches_strategic_merge.is_empty() {
        let patches = patches::load_merge(run, scope, &k.patches_strategic_merge, None)?;
        all.push(("PatchStrategicMergeTransformer", Box::new(patches)));
    }
    for entry in &k.patches {
        all.push(("PatchTransformer", entry.load(run, scope)?));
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
        all.push(("PatchJson6902Transformer", entry.load_json(run, scope)?));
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
        all.push(("ReplacementTransformer", k.replacements.load(run, scope)?));
    }
    Ok(all)
}
