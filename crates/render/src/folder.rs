//! Releases of one unit, from files that are no part of a workspace.
//!
//! This is how a side that is a plain path gets its objects. There is no recipe and no cache of
//! renders, and the release is marked `plain`, so that a diff can match its objects to the units of
//! the other side.

use std::path::Path;

use unitsmith_engines::emptiness;
use unitsmith_flux::{mark_appliers, unexpanded};
use unitsmith_kustomize::{KUSTOMIZATION_FILES, kustomization_file};
use unitsmith_model::{Code, EntryKind, Object, Release, Result, Severity, Unit};
use unitsmith_yaml::{Node, Pos};

use crate::Renderer;
use crate::manifests::manifests;
use crate::rendered::Rendered;
use crate::renderer::add_unit;
use crate::unit;

impl Renderer {
    /// A kustomization folder, a folder of manifests or one file of them, as the unit `name`.
    pub fn path(&self, path: &Path, name: &str, charts: bool) -> Release {
        let is_kustomization = path
            .file_name()
            .is_some_and(|name| KUSTOMIZATION_FILES.iter().any(|file| name == *file));
        let path = path.parent().filter(|_| is_kustomization).unwrap_or(path);
        let file = kustomization_file(&*self.inputs.fs, path).ok().flatten();
        let mut unit = Unit::new(name);
        unit.pos = Pos::new(&self.inputs.fs.origin(file.as_deref().unwrap_or(path)), 0, 0);
        let rendered = self.entry(path, charts).map(|mut rendered| {
            if rendered.objects.is_empty()
                && !rendered.findings.iter().any(|finding| finding.code == Code::EmptyOutput)
            {
                rendered.findings.extend(emptiness(true, &[]));
            }
            // Whoever applies these files may substitute them, and a script is likely meant.
            let left = unexpanded(&rendered.objects, |_| true).into_iter();
            for mut finding in left.filter(|finding| finding.severity == Severity::Error) {
                finding.severity = Severity::Warning;
                rendered.findings.push(
                    finding.hint("apply these files with Flux's `postBuild`, or through envsubst"),
                );
            }
            rendered
        });
        let mut release = Release::new(name);
        release.plain = true;
        let unit = add_unit(&mut release, unit, &rendered.unwrap_or_else(Rendered::from));
        mark_appliers(&mut unit.objects);
        release.guard_findings();
        release
    }

    fn entry(&self, path: &Path, charts: bool) -> Result<Rendered> {
        let (fs, mut all) = (&*self.inputs.fs, Rendered::default());
        if fs.kind(path) != Some(EntryKind::Folder) {
            fs.read_yaml(path)?
                .iter()
                .try_for_each(|document| add_objects(document, &mut all.objects))?;
        } else if kustomization_file(fs, path)?.is_some() {
            all = unit::run(&self.inputs, |host| host.engine(charts).build(path))?;
            // There is no `allow` here, and a base may be an empty hook for overlays to fill.
            let entries = all
                .findings
                .iter_mut()
                .filter(|finding| finding.code == Code::EmptyOutput && !all.objects.is_empty());
            entries
                .for_each(|finding| (finding.severity, finding.hint) = (Severity::Warning, None));
        } else {
            for entry in manifests(fs, path)? {
                let entry = path.join(entry);
                // A folder may hold other YAML too, such as a chart's values.
                let is_other = |documents: Vec<Node>| {
                    documents.iter().all(|document| {
                        document.get("kind").or(document.get("apiVersion")).is_none()
                    })
                };
                if fs.kind(&entry) == Some(EntryKind::File)
                    && fs.read_yaml(&entry).is_ok_and(is_other)
                {
                    continue;
                }
                let part = self.entry(&entry, charts)?;
                all.objects.extend(part.objects);
                all.entries.extend(part.entries);
                all.findings.extend(part.findings);
                all.secrets.extend(part.secrets);
            }
        }
        Ok(all)
    }
}

/// Adds the document's object; or, as kubectl does, the items of a `List`.
fn add_objects(document: &Node, objects: &mut Vec<Object>) -> Result<()> {
    match document
        .get("items")
        .filter(|_| document.str_at(&["kind"]).is_some_and(|kind| kind.ends_with("List")))
    {
        Some(items) => items.items().iter().try_for_each(|item| add_objects(item, objects)),
        None if *document == Node::empty_map() => Ok(()),
        None => Object::new(document).map(|object| objects.push(object)),
    }
}
