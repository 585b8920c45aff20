//! Guesses the folders that clusters are bootstrapped from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unitsmith_model::EntryKind;

use super::options::FluxRepository;
use crate::spec::{KUSTOMIZE_GROUP, relative, text};

const MAX_ENTRIES: usize = 100_000;

/// The paths that a bootstrap or a FluxInstance names, and the other folders with Kustomizations
/// that no Kustomization leads to. Each is from the repository's root; the root is `.`.
pub fn flux_entry_points(repository: &FluxRepository) -> Vec<String> {
    let (mut entries, mut holders, mut targets) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for file in manifests(repository) {
        let path = repository.root.join(&file);
        let bytes = repository.fs.read(&path).unwrap_or_default();
        if !String::from_utf8_lossy(&bytes).contains("fluxcd.") {
            continue;
        }
        let folder = file.parent().unwrap_or(&file);
        for node in unitsmith_yaml::parse(&bytes, &repository.fs.origin(&path)).unwrap_or_default()
        {
            let is_flux = text(&node, &["apiVersion"]).starts_with(KUSTOMIZE_GROUP);
            let target = |path: &[&str]| PathBuf::from(relative(text(&node, path)));
            match text(&node, &["kind"]) {
                "FluxInstance" if node.at(&["spec", "sync"]).is_some() => {
                    entries.insert(target(&["spec", "sync", "path"]));
                }
                "Kustomization" if is_flux => {
                    let target = target(&["spec", "path"]);
                    let is_bootstrap = text(&node, &["metadata", "name"]) == "flux-system";
                    if folder.starts_with(&target) && (is_bootstrap || target != Path::new("")) {
                        entries.insert(target);
                    } else {
                        holders.insert(folder.to_path_buf());
                        targets.extend((target != Path::new("")).then_some(target));
                    }
                }
                _ => {}
            }
        }
    }
    entries.retain(|entry| repository.fs.kind(&repository.root.join(entry)).is_some());
    if entries.is_empty() {
        // In sorted order, a folder comes before those that it holds.
        for holder in holders {
            if !targets.iter().chain(&entries).any(|above| holder.starts_with(above)) {
                entries.insert(holder);
            }
        }
    }
    let shown = |entry: PathBuf| Some(entry.to_str()?.into()).filter(|it: &String| !it.is_empty());
    entries.into_iter().map(|entry| shown(entry).unwrap_or_else(|| ".".into())).collect()
}

fn manifests(repository: &FluxRepository) -> Vec<PathBuf> {
    let (mut files, mut pending, mut visited) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(entry) = pending.pop().filter(|_| visited < MAX_ENTRIES) {
        visited += 1;
        let path = repository.root.join(&entry);
        match repository.fs.resolve(&path).ok().filter(|it| it.path == path).map(|it| it.kind) {
            Some(EntryKind::Folder) => {
                let names = repository.fs.list(&path).unwrap_or_default().into_iter();
                pending.extend(names.filter(|it| !it.starts_with('.')).map(|it| entry.join(it)));
            }
            Some(_) if entry.extension().is_some_and(|it| it == "yaml" || it == "yml") => {
                files.push(entry);
            }
            _ => {}
        }
    }
    files
}
