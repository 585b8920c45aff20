//! What a repository's files say of Flux, read without building anything.
//!
//! Each file gives indicators, such as a bootstrap's Kustomization or a folder that a kustomization
//! lists. The parent module weighs them to find the clusters. Charts are passed over, since their
//! templates are not YAML yet.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unitsmith_kustomize::KUSTOMIZATION_FILES;
use unitsmith_model::{EntryKind, normalize};
use unitsmith_yaml::{Node, Origin, parse};

use crate::repository::options::FluxRepository;
use crate::spec::{FLUX_SYSTEM, KUSTOMIZE_GROUP, SOURCE_GROUP, relative, text};

const MAX_ENTRIES: usize = 100_000;

/// Where a FluxInstance has its `sync`: in itself, in the HelmRelease of its chart, and in a file
/// of values for that chart.
const SYNCS: [&[&str]; 3] =
    [&["spec", "sync"], &["spec", "values", "instance", "sync"], &["instance", "sync"]];

/// One fact of one file. Paths are from the repository's root.
pub(super) enum Indicator {
    /// A bootstrap's Kustomization or a FluxInstance applies this folder.
    Bootstraps(PathBuf),
    /// Another Kustomization. `target` is its path, if that is a folder of this repository.
    Applies { name: String, source: String, target: Option<PathBuf> },
    /// A GitRepository or an OCIRepository with this name.
    Source(String),
    /// A `kustomization.yaml` lists this file or folder.
    Lists { path: PathBuf, patches: bool },
    /// A file that `flux bootstrap` writes, or a Kustomization that cannot be parsed.
    Trace { of_bootstrap: bool },
}

/// Each sign, with the folder of its file.
pub(super) fn signs(repository: &FluxRepository) -> Vec<(PathBuf, Indicator)> {
    let is_chart = |names: &[String]| names.iter().any(|name| name == "Chart.yaml");
    let of_file = |file: PathBuf| {
        let folder = file.parent().unwrap_or(&file).to_owned();
        of_file(repository, &file, &folder).into_iter().map(move |sign| (folder.clone(), sign))
    };
    manifests(repository, is_chart).into_par_iter().flat_map_iter(of_file).collect()
}

/// The YAML files outside hidden folders, and outside those whose names `is_left_out` accepts.
pub(in crate::repository) fn manifests(
    repository: &FluxRepository,
    is_left_out: impl Fn(&[String]) -> bool,
) -> Vec<PathBuf> {
    let (mut files, mut pending, mut visited) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(entry) = pending.pop().filter(|_| visited < MAX_ENTRIES) {
        visited += 1;
        let path = repository.root.join(&entry);
        let found = repository.fs.resolve(&path).ok().filter(|found| found.path == path);
        match found.map(|found| found.kind) {
            Some(EntryKind::Folder) => {
                let names = repository.fs.list(&path).unwrap_or_default();
                if entry == Path::new("") || !is_left_out(&names) {
                    let shown = names.iter().filter(|name| !name.starts_with('.'));
                    let own = shown.filter(|name| *name != "node_modules");
                    pending.extend(own.map(|name| entry.join(name)));
                }
            }
            Some(_) if entry.extension().is_some_and(|end| end == "yaml" || end == "yml") => {
                files.push(entry);
            }
            _ => {}
        }
    }
    files
}

fn of_file(repository: &FluxRepository, file: &Path, folder: &Path) -> Vec<Indicator> {
    let bytes = repository.fs.read(&repository.root.join(file)).unwrap_or_default();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let documents = |text: &str| parse(text.as_bytes(), &Origin::local(""));
    let whole = String::from_utf8_lossy(&bytes);
    if KUSTOMIZATION_FILES.contains(&&*name) && !whole.contains("\napiVersion: kustomize.toolkit") {
        let parsed = documents(&whole).unwrap_or_default();
        if !parsed.first().is_some_and(is_flux_kustomization) {
            return parsed.iter().flat_map(|own| listed(own, folder)).collect();
        }
    }
    let mut signs = Vec::new();
    signs.extend(name.starts_with("gotk-").then_some(Indicator::Trace { of_bootstrap: true }));
    // Most documents, and all the large ones, are of no interest, so they are not parsed.
    let matters = |part: &&str| {
        let has = |word| part.contains(word);
        !has("\nkind: CustomResourceDefinition")
            && (has(KUSTOMIZE_GROUP) && (has("sourceRef") || has("path:"))
                || has("Repository") && has(SOURCE_GROUP) && has("url")
                || has("ArtifactGenerator") && has("copy")
                || has("sync") && (has("FluxInstance") || has("instance:")))
    };
    for part in whole.split("\n---").filter(matters) {
        match documents(part) {
            Ok(nodes) => {
                signs.extend(nodes.iter().filter_map(|node| of_document(repository, node, folder)));
            }
            Err(_) if part.contains(KUSTOMIZE_GROUP) && !part.contains("{{") => {
                signs.push(Indicator::Trace { of_bootstrap: false });
            }
            Err(_) => {}
        }
    }
    signs
}

fn is_flux_kustomization(node: &Node) -> bool {
    text(node, &["kind"]) == "Kustomization"
        && text(node, &["apiVersion"]).starts_with(KUSTOMIZE_GROUP)
}

fn listed(kustomization: &Node, folder: &Path) -> Vec<Indicator> {
    let patches = kustomization.entries().any(|(key, _)| key.starts_with("patches"));
    let lists = ["resources", "bases", "components"].map(|key| kustomization.items_at(&[key]));
    let sign =
        |entry| Indicator::Lists { path: normalize(&folder.join(text(entry, &[]))), patches };
    lists.into_iter().flatten().map(sign).collect()
}

fn of_document(repository: &FluxRepository, node: &Node, folder: &Path) -> Option<Indicator> {
    // An artifact is often pushed from a subfolder, and its paths start there.
    let find = |path: &str, may_start_below: bool| {
        let path = relative(path);
        let mut tops: Vec<_> = folder.ancestors().collect();
        tops.reverse();
        tops.truncate(if may_start_below { tops.len() } else { 1 });
        let is_folder = |found: &PathBuf| {
            repository.fs.kind(&repository.root.join(found)) == Some(EntryKind::Folder)
        };
        tops.into_iter().map(|top| normalize(&top.join(&path))).find(is_folder)
    };
    let (kind, name) = (text(node, &["kind"]), text(node, &["metadata", "name"]));
    if is_flux_kustomization(node) {
        let (path, source) =
            (text(node, &["spec", "path"]), text(node, &["spec", "sourceRef", "name"]));
        let source_kind = text(node, &["spec", "sourceRef", "kind"]);
        return Some(match find(path, source == FLUX_SYSTEM || source_kind == "OCIRepository") {
            Some(target)
                if name == FLUX_SYSTEM && (source == FLUX_SYSTEM || !relative(path).is_empty()) =>
            {
                Indicator::Bootstraps(target)
            }
            target => Indicator::Applies {
                name: name.into(),
                source: source.into(),
                // Every source has a top, so that path says nothing of this one.
                target: target.filter(|_| !relative(path).is_empty()),
            },
        });
    } else if matches!(kind, "GitRepository" | "OCIRepository") {
        return Some(Indicator::Source(name.into()));
    } else if kind == "ArtifactGenerator" {
        // The Kustomizations that read its artifacts have paths which are not this repository's.
        let copies =
            node.items_at(&["spec", "artifacts"]).iter().flat_map(|own| own.items_at(&["copy"]));
        let mut firsts = copies.filter_map(|copy| text(copy, &["from"]).split('/').nth(1));
        let target =
            firsts.find_map(|first| find(first, false).filter(|own| !folder.starts_with(own)));
        return Some(Indicator::Applies { name: name.into(), source: String::new(), target });
    }
    let syncs = if kind == "FluxInstance" { &SYNCS[..1] } else { &SYNCS[1..] };
    let sync = syncs.iter().find_map(|path| node.at(path)?.get("path"))?;
    find(text(sync, &[]), true).map(Indicator::Bootstraps)
}
