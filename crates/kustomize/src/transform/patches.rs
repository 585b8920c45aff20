//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading them, and choosing their objects.

use unitsmith_model::{Code, Error, Finding, Result};
use unitsmith_yaml::{Node, Pos};

use super::{BoxedTransformer, Transformer};
use crate::budget::Budget;
use crate::config::{Fields, Text};
use crate::edit::{self, text_at};
use crate::patch::{self, JsonPatch, Loss};
use crate::resource::Resource;
use crate::run::Run;
use crate::scope::Scope;
use crate::select::Selector;
use crate::set::{ResourceSet, Slot};
use crate::{documents, parsed};

/// An entry of `patches` or `patchesJson6902`.
pub(crate) struct PatchEntry {
    pos: Pos,
    path: Option<Text>,
    inline: Option<Text>,
    target: Option<Selector>,
    renames: Renames,
}

/// What a merge patch may change of an object's identity.
#[derive(Clone, Copy, Default)]
struct Renames {
    name: bool,
    kind: bool,
}

enum Source<'a> {
    File(parsed::File),
    Inline(&'a Text),
}

impl Source<'_> {
    fn objects(&self, run: &Run, step: &'static str) -> Result<Vec<Node>> {
        let mut objects = match self {
            Self::File(file) => documents::objects(run, file)?,
            Self::Inline(text) => documents::inline_objects(run, text)?,
        };
        for repeated in objects.iter().flat_map(Node::duplicate_keys) {
            let message = format!("{}; in a patch the later value is ignored", repeated.message);
            let finding = Finding::warning(Code::DuplicateKey, message)
                .about(repeated.duplicate_key.unwrap_or_default())
                .at(&repeated.pos);
            run.report(finding.hint("join the two into one"));
        }
        if let Some(origin) =
            objects.first().and_then(|first| first.pos().origin()).map(|o| o.through(step))
        {
            let mut place =
                |pos: &Pos| Pos::new(&origin, pos.line().unwrap_or(0), pos.column().unwrap_or(0));
            objects.iter_mut().for_each(|object| object.relocate(&mut place));
        }
        Ok(objects)
    }

    fn operations(&self, run: &Run, step: &'static str) -> Result<JsonPatch> {
        match self {
            Self::File(file) => {
                let origin = file.origin.through(step);
                let place = |pos: &Pos| {
                    Pos::new(&origin, pos.line().unwrap_or(0), pos.column().unwrap_or(0))
                };
                JsonPatch::parse(run, &file.bytes, &place)
            }
            Self::Inline(text) => {
                let mut text = Text::clone(text);
                text.pos = text.pos.through(step);
                JsonPatch::parse(run, text.as_bytes(), &documents::inline_place(&text))
            }
        }
    }

    fn starts_as_list(&self) -> bool {
        let text = match self {
            Self::File(file) => String::from_utf8_lossy(&file.bytes),
            Self::Inline(text) => (***text).into(),
        };
        let mut lines =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && *line != "---");
        lines.find(|line| !line.starts_with('#')).is_some_and(|line| line.starts_with(['-', '[']))
    }
}

impl PatchEntry {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        let renames = f.nested("options", |f| {
            Ok(Renames { name: f.flag("allowNameChange")?, kind: f.flag("allowKindChange")? })
        })?;
        Ok(Self {
            pos: f.pos().clone(),
            path: f.text("path")?,
            inline: f.text("patch")?,
            target: f.nested("target", Selector::read)?,
            renames: renames.unwrap_or_default(),
        })
    }

    fn source<'a>(&self, run: &Run, scope: &Scope, inline: Option<&'a Text>) -> Result<Source<'a>> {
        match (&self.path, inline) {
            (Some(path), None) => scope.folder.read(run, path).map(Source::File),
            (None, Some(text)) => Ok(Source::Inline(text)),
            _ => Err(Error::input("a patch takes either `path` or its text").at(&self.pos)),
        }
    }

    pub(crate) fn load(&self, run: &Run, scope: &Scope) -> Result<BoxedTransformer> {
        // kustomize trims the text here, and in no other kind of patch.
        let inline = self.inline.as_ref().map(Text::trimmed).filter(|text| !text.is_empty());
        let source = self.source(run, scope, inline.as_ref())?;
        let as_objects = match source.objects(run, "patches") {
            Ok(patches) if patches.len() > 1 && self.target.is_some() => {
                return Err(
                    Error::input("a patch with a `target` must be one document").at(&self.pos)
                );
            }
            Ok(patches) => {
                let (target, renames) = (self.target.clone(), self.renames);
                let as_strings = target.is_some();
                return Ok(Box::new(MergePatches { patches, target, renames, as_strings }));
            }
            Err(error) => error,
        };
        let operations = match source.operations(run, "patches") {
            Err(_) if !source.starts_as_list() => {
                return Err(as_objects.context("in a merge patch"));
            }
            parsed => parsed?,
        };
        if operations.is_empty() {
            // An empty first document hides what follows, and kustomize asks for no target then.
            return Ok(Box::new(MergePatches::default()));
        }
        let target = self.target.clone();
        let target =
            target.ok_or_else(|| Error::input("a JSON patch needs a `target`").at(&self.pos))?;
        Ok(Box::new(JsonPatches { operations, target, remembers: true }))
    }

    /// As an entry of `patchesJson6902`.
    pub(crate) fn load_json(&self, run: &Run, scope: &Scope) -> Result<BoxedTransformer> {
        let target = self.target.clone().filter(|target| !target.names.name.is_empty());
        let target =
            target.ok_or_else(|| Error::input("this patch needs `target.name`").at(&self.pos))?;
        let operations =
            self.source(run, scope, self.inline.as_ref())?.operations(run, "patchesJson6902")?;
        if operations.is_empty() {
            return Err(Error::input("the patch has no operation").at(&self.pos));
        }
        Ok(Box::new(JsonPatches { operations, target, remembers: false }))
    }
}

pub(super) fn configure_json(run: &Run, scope: &Scope, f: &mut Fields) -> Result<BoxedTransformer> {
    PatchEntry { inline: f.text("jsonOp")?, ..PatchEntry::read(f)? }.load_json(run, scope)
}

pub(super) fn configure_merge(
    run: &Run,
    scope: &Scope,
    f: &mut Fields,
) -> Result<BoxedTransformer> {
    let (paths, inline) = (f.texts("paths")?, f.text("patches")?);
    if paths.is_empty() && inline.is_none() {
        return Err(Error::input("this transformer needs `paths` or `patches`"));
    }
    Ok(Box::new(load_merge(run, scope, &paths, inline.as_ref())?))
}

/// Each entry of `patchesStrategicMerge` is a patch, or else the path of one.
pub(crate) fn load_merge(
    run: &Run,
    scope: &Scope,
    entries: &[Text],
    more: Option<&Text>,
) -> Result<MergePatches> {
    let mut patches = Vec::new();
    for entry in entries {
        let objects = |source: Source| source.objects(run, "patchesStrategicMerge");
        patches.extend(match objects(Source::Inline(entry)) {
            Err(_) if !entry.trim().contains('\n') => {
                objects(Source::File(scope.folder.read(run, entry)?))?
            }
            inline => inline?,
        });
    }
    if let Some(text) = more {
        patches.extend(Source::Inline(text).objects(run, "patchesStrategicMerge")?);
    }
    // kustomize takes an empty entry, but only beside one that holds a patch.
    if let Some(first) = entries.first().or(more).filter(|_| patches.is_empty()) {
        let is_file = more.is_none() && documents::inline_objects(run, first).is_err();
        let what = if is_file { format!("`{first}`") } else { "this text".into() };
        return Err(Error::input(format!(
            "{what} holds no patch, and kustomize needs at least one here"
        ))
        .at(&first.pos)
        .hint("write the patch, or remove the entry"));
    }
    Ok(MergePatches { patches, target: None, renames: Renames::default(), as_strings: true })
}

fn targets(run: &Run, set: &ResourceSet, target: &Selector) -> Result<Vec<Slot>> {
    let slots = target.compile()?.targets(set)?;
    target.report(run, set, !slots.is_empty(), "the patch's target");
    Ok(slots)
}

struct JsonPatches {
    operations: JsonPatch,
    target: Selector,
    remembers: bool,
}

impl Transformer for JsonPatches {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        for slot in targets(run, set, &self.target)? {
            set.edit(slot, &run.schema, |resource| {
                if self.remembers {
                    resource.remember();
                }
                // The patch sees the ledger, but what it does to it is undone.
                let ledger = resource.ledger.clone();
                resource.with_ledger_in_view(|node, budget| self.operations.apply(node, budget))?;
                resource.ledger = ledger;
                (resource.links, resource.hidden) = Default::default();
                resource.stringify_annotations();
                Ok(())
            })?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct MergePatches {
    patches: Vec<Node>,
    target: Option<Selector>,
    renames: Renames,
    /// The patch's own labels and annotations become strings first, so null there deletes nothing.
    as_strings: bool,
}

impl Transformer for MergePatches {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        for patch in &self.patches {
            let slots = match &self.target {
                Some(target) => targets(run, set, target)?,
                None => vec![own_target(run, set, patch)?],
            };
            let mut patch = patch.clone();
            let mut losses = Vec::new();
            for field in ["labels", "annotations"].into_iter().filter(|_| self.as_strings) {
                losses.extend(nulls_as_text(&patch, field));
                edit::stringify_metadata(&mut patch, field);
            }
            // kustomize writes the name anew too, so the object's quoting decides its type.
            if let Some(name) = patch.at_mut(&["metadata", "name"]).filter(|_| self.as_strings)
                && let Some(text) = name.as_str()
            {
                *name = edit::styled_as(edit::untyped(text, name.pos()), name);
            }
            for slot in slots {
                losses.extend(
                    set.edit(slot, &run.schema, |resource| self.merge(run, resource, &patch))?,
                );
                let id = &set[slot].id;
                for Loss { pos, what, remedy } in losses.drain(..) {
                    let finding =
                        Finding::warning(Code::PatchEntryDropped, format!("{what}, in {id}"));
                    run.report(finding.on(&id.object_id()).about(what).at(&pos).hint(remedy));
                }
            }
            // On this way kustomize files every object anew, and so meets duplicates at once.
            if self.as_strings {
                set.refuse_new_duplicates()?;
            }
        }
        Ok(())
    }
}

impl MergePatches {
    fn merge(&self, run: &Run, resource: &mut Resource, patch: &Node) -> Result<Vec<Loss>> {
        if self.renames.name || self.renames.kind {
            resource.remember();
        }
        let (id, before) = (resource.id.clone(), resource.node.clone());
        let mut patch = patch.clone();
        if let Some(version) = before.get("apiVersion").filter(|_| self.as_strings) {
            patch.set("apiVersion", version.clone());
        } else if self.as_strings {
            patch.set("apiVersion", edit::untyped("", patch.pos()));
        }
        let merge = |node: &mut Node, _: &mut Budget| {
            let (merged, losses) = patch::merge(&run.schema, node, &patch)?;
            *node = merged.unwrap_or_default();
            Ok(losses)
        };
        let can_lose_ledger =
            [&[][..], &["metadata"], &["metadata", "annotations"]].iter().any(|path| {
                patch.at(path).is_some_and(|map| map.is_null() || map.get("$patch").is_some())
            });
        let losses = match can_lose_ledger && !resource.ledger.is_empty() {
            true => resource.with_ledger_in_view(merge)?,
            false => merge(&mut resource.node, &mut resource.budget)?,
        };
        if resource.is_deleted() {
            return Ok(losses);
        }
        resource.links.spread(&mut resource.node, Some(&patch));
        let old = |path: &[&str], text: &str| {
            edit::untyped(text, before.at(path).unwrap_or(&before).pos())
        };
        if !self.renames.kind {
            edit::put(&mut resource.node, "kind", old(&["kind"], &id.gvk.kind))?;
        }
        let metadata = resource.node.entry("metadata");
        if !metadata.is_map() {
            *metadata = Node::empty_map();
        }
        if !self.renames.name {
            edit::put(metadata, "name", old(&["metadata", "name"], &id.name))?;
        }
        match id.namespace.as_str() {
            "" => drop(metadata.remove("namespace")),
            namespace => {
                edit::put(metadata, "namespace", old(&["metadata", "namespace"], namespace))?
            }
        }
        Ok(losses)
    }
}

fn nulls_as_text(patch: &Node, field: &str) -> Vec<Loss> {
    let pairs = patch.at(&["metadata", field]).into_iter().flat_map(Node::entries);
    let nulls = pairs.filter(|(_, value)| value.is_null() && value.text() != Some(""));
    let loss = |(key, value): (&str, &Node)| Loss {
        pos: value.pos().clone(),
        what: format!("null does not delete `{key}` here, but sets it to that word"),
        remedy: "use a `patches` entry with no `target`, or a JSON patch",
    };
    nulls.map(loss).collect()
}

/// The one object that a patch with no `target` names.
fn own_target(run: &Run, set: &ResourceSet, patch: &Node) -> Result<Slot> {
    let id = Resource::new(patch.clone(), &run.schema).id;
    let fault = |what: &str| {
        let version = text_at(patch, &["apiVersion"]);
        Error::input(format!("the patch is for {id} ({version}), {what}")).at(patch.pos())
    };
    match set.find_id(&id)[..] {
        [slot] => Ok(slot),
        [] => {
            let error = fault("which does not exist").code(Code::UnmatchedPatch);
            let near = crate::select::near_miss(set, &id.gvk.kind, &id.name);
            Err(error.hint(near.unwrap_or_else(|| "remove the patch".into())))
        }
        _ => Err(fault("which is the name, now or formerly, of several objects")),
    }
}
