//! What happens once, at the top. No patch or replacement ever sees any of it.
//!
//! Generated names get their hashes, references follow the objects that were renamed, and vars are
//! filled in. Then local configuration is dropped, the objects are sorted, and kustomize's
//! bookkeeping annotations are taken off.

mod dangling;
mod references;
mod referents;

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use crate::base_flags::BaseFlags;
use crate::config::Text;
use crate::kustomization::Kustomization;
use crate::level::Gathered;
use crate::provenance::{ORIGIN, TRANSFORMATIONS};
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Table, Tables};
use crate::transform::{Labels, Transformer};
use crate::{edit, generate, ledger, parsed, vars};

/// An object as the build gives it.
pub(crate) struct Finished {
    pub(crate) node: Node,
    pub(crate) base_flags: BaseFlags,
}

pub(crate) fn finish(run: &Run, top: &Kustomization, gathered: Gathered) -> Result<Vec<Finished>> {
    let Gathered { mut set, tables, vars } = gathered;
    let tables = tables.unwrap_or_else(Tables::defaults);
    generate::add_hashes(run, &mut set)?;
    references::follow(run, &tables, &mut set)?;
    vars::expand(run, &vars, &tables[Table::Vars], &mut set)?;

    run.schema.check()?;
    set.refuse_duplicates()?;
    let mut resources = set.into_resources();
    resources.iter().try_for_each(|resource| parsed::check(&resource.node))?;
    resources.iter().try_for_each(refuse_commas)?;
    // kustomize drops the object for any value of this annotation but `false`.
    resources.retain(|resource| {
        resource.annotation("config.kubernetes.io/local-config").is_none_or(|set| set == "false")
    });
    top.sort_options.clone().unwrap_or_else(|| run.options.reorder.into()).sort(&mut resources)?;
    let mut set = ResourceSet::default();
    set.extend(resources);
    dangling::report(run, &set);

    if run.recorded().managed_by || run.options.managed_by_label {
        let text = |text: &str| Text::new(text, &top.pos);
        let label =
            (text("app.kubernetes.io/managed-by"), text(&format!("kustomize-{}", crate::VERSION)));
        Labels::new(&[label], [Labels::metadata_spec()].into(), "buildMetadata")
            .apply(run, &mut set)?;
    }
    Ok(set
        .into_resources()
        .into_iter()
        .map(|resource| without_bookkeeping(run, resource))
        .collect())
}

/// kustomize keeps former identities in lists that commas part, and crashes on a comma in one.
fn refuse_commas(resource: &Resource) -> Result<()> {
    let mut parts = resource.history().flat_map(|was| [was.kind, was.name, was.namespace]);
    match parts.find(|part| part.contains(',')) {
        Some(part) => Err(Error::input(format!(
            "`{part}` has a comma, so kustomize cannot rename or patch {}",
            resource.id
        ))
        .at(resource.node.pos())),
        None => Ok(()),
    }
}

fn without_bookkeeping(run: &Run, mut resource: Resource) -> Finished {
    let recorded = run.recorded();
    let is_bookkeeping = |key: &str| match key {
        ORIGIN => !recorded.origins,
        TRANSFORMATIONS => !recorded.transformations,
        key => ledger::is_foreign_bookkeeping(key),
    };
    resource.settle_annotations();
    if resource.node.get("metadata").is_none() {
        // Only a list can lack it. kustomize makes it on the way to the annotations.
        resource.node.set("metadata", Node::empty_map());
    }
    if let Some(annotations) = resource.node.at(&["metadata", "annotations"]) {
        let kept =
            annotations.pairs().iter().filter(|(key, _)| !key.text().is_some_and(is_bookkeeping));
        let kept = edit::string_map(kept).placed(annotations.pos());
        edit::set_metadata(&mut resource.node, "annotations", kept);
    }
    Finished { node: resource.node, base_flags: resource.base_flags }
}
