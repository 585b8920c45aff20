//! The manifests in a folder that has no kustomization.
//!
//! Flux's kustomize-controller generates a kustomization for such a folder. This is the list of its
//! resources, for a unit's folder and for a plain path alike.

use std::collections::BTreeSet;
use std::path::Path;

use unitsmith_kustomize::kustomization_file;
use unitsmith_model::{EntryKind, Error, Fs, Result};
use unitsmith_yaml::Pos;

/// The manifests below a folder, as Flux finds them: YAML files at any depth, with a subfolder
/// that has a kustomization taken as a whole. Hidden names are passed over.
pub(crate) fn manifests(fs: &dyn Fs, root: &Path) -> Result<Vec<String>> {
    let (mut found, mut pending, mut visited) = (Vec::new(), vec![String::new()], BTreeSet::new());
    while let Some(prefix) = pending.pop() {
        let folder = root.join(&prefix);
        let unreadable = |cause| {
            Error::input(format!("cannot read the folder: {cause}")).at(&Pos::new(
                &fs.origin(&folder),
                0,
                0,
            ))
        };
        if !visited.insert(fs.resolve(&folder).map_err(unreadable)?.path) {
            continue;
        }
        for name in
            fs.list(&folder).map_err(unreadable)?.iter().filter(|name| !name.starts_with('.'))
        {
            let path = folder.join(name);
            let kind = fs.kind(&path);
            let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
            if kind.is_none() && !is_yaml && fs.exists(&path) {
                // It may be a folder of manifests, so the attempt to read it has to fail.
                pending.push(format!("{prefix}{name}/"));
            } else if kind != Some(EntryKind::Folder) {
                found.extend(is_yaml.then(|| format!("{prefix}{name}")));
            } else if kustomization_file(fs, &path)?.is_some() {
                found.push(format!("{prefix}{name}"));
            } else {
                pending.push(format!("{prefix}{name}/"));
            }
        }
    }
    found.sort();
    Ok(found)
}
