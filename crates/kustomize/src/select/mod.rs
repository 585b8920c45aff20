//! Choosing objects: the `target` of a patch, and the `select` and `reject` of a replacement.

mod go_regex;
mod labels;
mod pattern;

use unitsmith_model::{Code, Finding, Result, nearest};
use unitsmith_yaml::Pos;

use crate::config::{Fields, Text};
use crate::id::{Alias, Gvk, effective_namespace};
use crate::resource::Resource;
use crate::run::Run;
use crate::schema::Schema;
use crate::set::{ResourceSet, Slot};
use labels::Requirements;
pub(crate) use pattern::{Pattern, compile, is_plain};

/// The search for a near miss looks at no more objects than this.
const MAX_SUGGESTED: usize = 1000;

/// Kind, name and namespace as they are written, each of which may be empty.
#[derive(Debug, Clone)]
pub(crate) struct Names {
    pub(crate) gvk: Gvk,
    pub(crate) name: Text,
    pub(crate) namespace: Text,
}

impl Names {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        let gvk = crate::specs::read_gvk(f)?;
        f.embedded(|f| Ok(Self { gvk, name: f.word("name")?, namespace: f.word("namespace")? }))
    }

    fn is_empty(&self) -> bool {
        self.gvk == Gvk::default() && self.name.is_empty() && self.namespace.is_empty()
    }

    /// The objects for which each part that is given is equal, under one of their identities.
    pub(crate) fn find_exact(&self, set: &ResourceSet, schema: &Schema) -> Vec<Slot> {
        let cluster_scoped = !self.namespace.is_empty() && schema.is_cluster_scoped(&self.gvk);
        let namespace = given(&self.namespace).filter(|_| !cluster_scoped);
        set.find(given(&self.name), namespace, |resource| {
            resource.aliases().any(|alias| {
                self.gvk.selects_as(&resource.id.gvk, alias.kind)
                    && given(&self.name).is_none_or(|name| name == alias.name)
                    && given(&self.namespace).is_none_or(|given| {
                        effective_namespace(given, cluster_scoped) == alias.namespace
                    })
            })
        })
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Gvk { group, version, kind } = &self.gvk;
        let parts: [(&str, &str); 5] = [
            ("group", group),
            ("version", version),
            ("kind", kind),
            ("namespace", &self.namespace),
            ("name", &self.name),
        ];
        let given = parts.iter().filter(|(_, text)| !text.is_empty());
        let parts: Vec<_> = given.map(|(key, text)| format!("{key} `{text}`")).collect();
        f.write_str(&parts.join(", "))
    }
}

fn given(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// A selector as it is written.
#[derive(Debug, Clone)]
pub(crate) struct Selector {
    pub(crate) pos: Pos,
    pub(crate) names: Names,
    labels: Text,
    annotations: Text,
}

impl Selector {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        Ok(Self {
            pos: f.pos().clone(),
            names: Names::read(f)?,
            labels: f.word("labelSelector")?,
            annotations: f.word("annotationSelector")?,
        })
    }

    pub(crate) fn compile(&self) -> Result<Matcher> {
        let Names { gvk, name, namespace } = &self.names;
        let pattern = |text: &str| Pattern::new(text).map_err(|error| error.at(&self.pos));
        Ok(Matcher {
            group: pattern(&gvk.group)?,
            version: pattern(&gvk.version)?,
            kind: pattern(&gvk.kind)?,
            name: pattern(name)?,
            namespace: pattern(namespace)?,
            labels: Requirements::new(&self.labels),
            annotations: Requirements::new(&self.annotations),
            has_names: !self.names.is_empty(),
        })
    }

    /// Tells the run whether this selector, called `what` in a message, has found anything.
    pub(crate) fn report(&self, run: &Run, set: &ResourceSet, found: bool, what: &str) {
        if found {
            return run.matched(&self.pos);
        }
        let near = near_miss(set, &self.names.gvk.kind, &self.names.name);
        let finding =
            Finding::warning(Code::UnmatchedPatch, format!("{what} matches nothing: {self}"));
        let hint = near.unwrap_or_else(|| "correct it, or remove the entry".into());
        run.unmatched(&self.pos, finding.about(self).at(&self.pos).hint(hint));
    }
}

/// Names the object that was most likely meant.
pub(crate) fn near_miss(set: &ResourceSet, kind: &str, name: &str) -> Option<String> {
    let all = || set.iter().map(|(_, resource)| resource).take(MAX_SUGGESTED);
    let of_kind = || all().filter(|resource| kind.is_empty() || resource.id.gvk.kind == kind);
    let named = |resource: &&Resource| resource.aliases().any(|alias| alias.name == name);
    let closest = || {
        let near = nearest(name, of_kind().map(|resource| resource.id.name.as_str()))?;
        of_kind().find(|resource| resource.id.name == near)
    };
    let found = of_kind().find(named).or_else(closest).or_else(|| all().find(named));
    let found = found.or_else(|| of_kind().next().filter(|_| !kind.is_empty()))?;
    Some(format!("the nearest is {} ({})", found.id, found.id.gvk.api_version()))
}

impl std::fmt::Display for Selector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let selectors = [("labels", &self.labels), ("annotations", &self.annotations)];
        let given = selectors.into_iter().filter(|(_, text)| !text.is_empty());
        let parts = given.map(|(key, text)| format!("{key} `{text}`"));
        let names = (!self.names.is_empty()).then(|| self.names.to_string());
        let parts: Vec<_> = names.into_iter().chain(parts).collect();
        f.write_str(&if parts.is_empty() { "any object".into() } else { parts.join(", ") })
    }
}

pub(crate) struct Matcher {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    /// kustomize parses these only when an object has passed the other tests.
    labels: Result<Requirements>,
    annotations: Result<Requirements>,
    has_names: bool,
}

impl Matcher {
    /// As a patch chooses: by the current kind, and the original or current name and namespace.
    pub(crate) fn targets(&self, set: &ResourceSet) -> Result<Vec<Slot>> {
        let named = set.find(self.name.literal(), self.namespace.literal(), |resource| {
            let (first, now) = (resource.original(), resource.current());
            self.has_kind(resource, now.kind)
                && (self.name.matches(first.name) || self.name.matches(now.name))
                && (self.namespace.matches(first.namespace)
                    || self.namespace.matches(now.namespace))
        });
        self.keep_by_metadata(set, named)
    }

    /// As a replacement chooses: by any one identity that the object has had.
    pub(crate) fn selects(&self, set: &ResourceSet) -> Result<Vec<Slot>> {
        let named = set.find(self.name.literal(), None, |resource| self.has_identity(resource));
        self.keep_by_metadata(set, named)
    }

    /// A replacement tries its selectors on every object before it looks at names, so kustomize
    /// finds a malformed one as soon as any object `is_reached`.
    pub(crate) fn refuse_malformed(&self, is_reached: impl FnOnce() -> bool) -> Result<()> {
        match self.labels.as_ref().and(self.annotations.as_ref()) {
            Err(error) if is_reached() => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// The names and the selectors of a `reject` item each count on their own.
    pub(crate) fn rejects(&self, resource: &Resource) -> Result<bool> {
        let has_selectors = [&self.labels, &self.annotations]
            .iter()
            .any(|all| !matches!(all, Ok(all) if all.is_empty()));
        Ok((has_selectors && self.has_metadata(resource)?)
            || (self.has_names && self.has_identity(resource)))
    }

    fn has_kind(&self, resource: &Resource, kind: &str) -> bool {
        self.kind.matches(kind)
            && self.group.matches(&resource.id.gvk.group)
            && self.version.matches(&resource.id.gvk.version)
    }

    fn has_identity(&self, resource: &Resource) -> bool {
        let stated = Alias { namespace: &resource.id.namespace, ..resource.current() };
        resource.history().chain([stated]).any(|alias| {
            self.has_kind(resource, alias.kind)
                && self.name.matches(alias.name)
                && self.namespace.matches(alias.namespace)
        })
    }

    pub(crate) fn has_metadata(&self, resource: &Resource) -> Result<bool> {
        let holds = |all: &Result<Requirements>, field| match all {
            Ok(all) => Ok(all.hold_for(resource.node.at(&["metadata", field]))),
            Err(error) => Err(error.clone()),
        };
        Ok(holds(&self.labels, "labels")? && holds(&self.annotations, "annotations")?)
    }

    fn keep_by_metadata(&self, set: &ResourceSet, slots: Vec<Slot>) -> Result<Vec<Slot>> {
        let kept = |slot| self.has_metadata(&set[slot]).map(|has| has.then_some(slot)).transpose();
        slots.into_iter().filter_map(kept).collect()
    }
}
