//! The field specs of all transformers, as they are handed up from bases to overlays.

use std::sync::{Arc, LazyLock};

use unitsmith_model::{Error, Result};

use super::{FieldSpec, Specs, crds, defaults, merge, read_gvk};
use crate::config::{Fields, Strictness, Text};
use crate::documents::first_document;
use crate::folder::Folder;
use crate::id::Gvk;
use crate::run::Run;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    Prefix,
    Suffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    Annotations,
    Vars,
    Images,
    Replicas,
}

/// Each table with its key in a `configurations` file, in the order of [`Table`].
pub(super) const TABLES: [(Table, &str); 10] = [
    (Table::Prefix, "namePrefix"),
    (Table::Suffix, "nameSuffix"),
    (Table::Namespace, "namespace"),
    (Table::CommonLabels, "commonLabels"),
    (Table::Labels, "labels"),
    (Table::TemplateLabels, "templateLabels"),
    (Table::Annotations, "commonAnnotations"),
    (Table::Vars, "varReference"),
    (Table::Images, "images"),
    (Table::Replicas, "replicas"),
];

/// The fields that may hold the name of an object of one kind.
#[derive(Debug, Clone)]
pub(crate) struct Reference {
    pub(crate) target: Gvk,
    pub(crate) referrers: Specs,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Tables(Arc<Lists>);

#[derive(Debug, Clone, Default)]
struct Lists {
    specs: [Specs; TABLES.len()],
    references: Vec<Reference>,
}

impl std::ops::Index<Table> for Tables {
    type Output = Specs;

    fn index(&self, table: Table) -> &Specs {
        &self.0.specs[table as usize]
    }
}

impl Tables {
    pub(super) fn new(
        mut specs: impl FnMut(Table, &'static str) -> Result<Vec<FieldSpec>>,
        mut references: Vec<Reference>,
    ) -> Result<Self> {
        let mut lists = Lists::default();
        for (table, key) in TABLES {
            lists.specs[table as usize] = sorted(specs(table, key)?);
        }
        references.sort_by_cached_key(|reference| reference.target.order());
        Ok(Self(Arc::new(Lists { references, ..lists })))
    }

    pub(crate) fn defaults() -> Self {
        static DEFAULTS: LazyLock<Tables> = LazyLock::new(|| {
            let specs = |table, _| Ok(defaults::specs(table));
            Tables::new(specs, defaults::references()).unwrap_or_default()
        });
        DEFAULTS.clone()
    }

    pub(crate) fn references(&self) -> &[Reference] {
        &self.0.references
    }

    /// What a level adds: the defaults with its `configurations`, then its `crds`.
    pub(crate) fn of_level(
        run: &Run,
        folder: &Folder,
        configurations: &[Text],
        crds: &[Text],
    ) -> Result<Vec<Self>> {
        let mut own = Self::defaults();
        for entry in configurations {
            let file = folder.read(run, entry)?;
            // This is the one file that kustomize reads strictly.
            if let Some(repeated) =
                unitsmith_yaml::parse_first(&file.bytes, &file.origin)?.node.duplicate_keys().pop()
            {
                return Err(repeated.into());
            }
            let node = first_document(run, &file)?;
            let file = Fields::read(&node, Strictness::KnownFields, Self::read)?;
            own = Self::merge(Some(&own), &file).map_err(|error| error.at(&entry.pos))?;
        }
        let mut all = vec![own];
        for entry in crds {
            let file = folder.read(run, entry)?;
            if file.bytes.is_empty() {
                return Err(Error::input(format!("`{entry}` is empty")).at(&entry.pos));
            }
            let node = first_document(run, &file)?;
            all.push(crds::tables(&node).map_err(|error| error.at(&entry.pos))?);
        }
        Ok(all)
    }

    fn read(f: &mut Fields) -> Result<Self> {
        let references = f.list("nameReference", |f| {
            let referrers = f.list("fieldSpecs", FieldSpec::read)?.into();
            Ok(Reference { target: read_gvk(f)?, referrers })
        })?;
        Self::new(|_, key| f.list(key, FieldSpec::read), references)
    }

    /// Even with nothing to merge into, a spec can be lost to an earlier one of its own list.
    pub(crate) fn merge(base: Option<&Self>, more: &Self) -> Result<Self> {
        let defaults = Self::defaults();
        if Arc::ptr_eq(&base.unwrap_or(&defaults).0, &more.0) {
            return Ok(more.clone());
        }
        let mut lists = base.map(|base| Lists::clone(&base.0)).unwrap_or_default();
        for (table, _) in TABLES {
            let (old, new) = (&mut lists.specs[table as usize], &more[table]);
            if base.is_none() && Arc::ptr_eq(new, &defaults[table]) {
                *old = new.clone();
            } else if let Some(merged) = grown(old, new)? {
                *old = sorted(merged);
            }
        }
        let known = lists.references.len();
        for new in more.references() {
            match lists.references.iter_mut().find(|old| old.target == new.target) {
                None => lists.references.push(new.clone()),
                Some(old) => {
                    if let Some(merged) = grown(&old.referrers, &new.referrers)? {
                        old.referrers = merged.into();
                    }
                }
            }
        }
        if known > 0 && lists.references.len() > known {
            lists.references.sort_by_cached_key(|reference| reference.target.order());
        }
        Ok(Self(Arc::new(lists)))
    }
}

/// `None` if `new` adds nothing, so that `old` stays shared.
fn grown(old: &Specs, new: &Specs) -> Result<Option<Vec<FieldSpec>>> {
    if new.is_empty() || Arc::ptr_eq(old, new) {
        return Ok(None);
    }
    Ok(Some(merge(old, new)?).filter(|merged| merged.len() > old.len()))
}

fn sorted(mut specs: Vec<FieldSpec>) -> Specs {
    specs.sort_by_cached_key(|spec| spec.gvk.order());
    specs.into()
}
