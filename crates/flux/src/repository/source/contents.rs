//! A digest of all that a chart or a kustomization could read, found without rendering it.
//!
//! A diff compares these to learn whether a change reaches a unit. The digest errs toward too many
//! files: one too many costs a render, and one too few would hide a change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unitsmith_kustomize::KUSTOMIZATION_FILES;
use unitsmith_model::{Digest, EntryKind, Fs, normalize};
use unitsmith_yaml::Node;

use super::Tree;

/// Of the files at or below `start`, and of those outside it that any of them names by `..`.
pub(super) fn digest(tree: &Tree, start: &Path) -> Digest {
    let (mut pending, mut seen, mut parts) = (vec![normalize(start)], BTreeSet::new(), Vec::new());
    while let Some(path) = pending.pop() {
        match seen.insert(path.clone()).then(|| tree.kind(&path)).flatten() {
            Some(EntryKind::Folder) => {
                pending.extend(tree.list(&path).iter().flatten().map(|name| path.join(name)));
            }
            Some(EntryKind::File) => {
                let bytes = tree.read(&path).unwrap_or_default();
                parts.push(Digest::of_parts([path.as_os_str().as_encoded_bytes(), &bytes]).hex());
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let names_others = KUSTOMIZATION_FILES.contains(&&*name)
                    || ["Chart.yaml", "requirements.yaml"].contains(&&*name);
                if names_others && memchr::memmem::find(&bytes, b"..").is_some() {
                    let folder = path.parent().unwrap_or(&path);
                    for document in tree.read_yaml(&path).iter().flatten() {
                        add_paths(document, folder, &mut pending);
                    }
                }
            }
            None => {}
        }
    }
    Digest::of_parts(parts)
}

/// Any text may be a path: alone, after a generator's `KEY=`, or after a dependency's `file://`.
fn add_paths(node: &Node, folder: &Path, paths: &mut Vec<PathBuf>) {
    if let Some(text) = node.as_str().filter(|text| text.contains("..")) {
        let path = text.rsplit('=').next().unwrap_or(text).trim_start_matches("file://");
        paths.push(normalize(&folder.join(path)));
    }
    for inner in node.items().iter().chain(node.entries().map(|(_, value)| value)) {
        add_paths(inner, folder, paths);
    }
}
