//! Writes a flattened tree in the place of the previous one.
//!
//! The kustomize engine works out the copy, in which every remote resource is local. This module
//! guards the destination: it replaces only a folder that is empty or that an earlier run has
//! marked.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use unitsmith_kustomize::Flattened;
use unitsmith_model::{Error, Result};
use unitsmith_source::{DiskFs, repository_root};

use crate::Context;

/// Lists what was made local, and marks the folder as one that may be replaced.
const RECORD: &str = ".flattened.json";

/// Flattens `folder` into `out`; both start in `from`. Fails with an error for each folder at fault.
pub fn flatten(
    context: &Context,
    from: &Path,
    folder: &Path,
    out: &Path,
    charts: bool,
) -> Result<Flattened, Vec<Error>> {
    let root = from.join(folder).canonicalize().ok().filter(|root| root.is_dir());
    let root =
        root.ok_or_else(|| vec![Error::environment(format!("{} is no folder", folder.display()))])?;
    let target = from.join(out).canonicalize().unwrap_or_else(|_| from.join(out));
    let refusal = |why: &str| {
        Error::environment(format!("{} is left as it is: {why}", out.display()))
            .hint("name a new folder, or an empty one")
    };
    let check = || match fs::read_dir(&target).map(|mut entries| entries.next()) {
        _ if root.starts_with(&target) => Err(refusal("it holds the tree itself")),
        Ok(Some(_)) if !target.join(RECORD).is_file() => Err(refusal("`flatten` did not write it")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(refusal(&cause.to_string())),
        _ => Ok(()),
    };
    check().map_err(|error| vec![error])?;

    let fs = DiskFs::new(from).confined_to(repository_root(&root).unwrap_or(Path::new("/")));
    let renderer = context.unlocked(Arc::new(fs));
    let flat = renderer.with_engine(charts, |engine| Ok(engine.flatten(&root, &target)));
    let flat = flat.map_err(|error| vec![error])??;
    let stage = |staging: &Path| {
        for (path, bytes) in &flat.files {
            let copy = staging.join(path);
            fs::create_dir_all(copy.parent().unwrap_or(staging))?;
            fs::write(&copy, bytes)?;
            // A file's mode is part of the digest that Flux gives an artifact.
            if let Ok(original) = root.join(path).metadata() {
                fs::set_permissions(&copy, original.permissions())?;
            }
        }
        for (link, target) in &flat.links {
            let up: PathBuf = link.iter().skip(1).map(|_| "..").collect();
            fs::create_dir_all(staging.join(link).parent().unwrap_or(staging))?;
            std::os::unix::fs::symlink(Path::new(".").join(up).join(target), staging.join(link))?;
        }
        let record = serde_json::json!({"format": 1, "sources": flat.sources});
        fs::write(staging.join(RECORD), format!("{record:#}\n"))
    };
    let write = || {
        let output_folder =
            unitsmith_artifact::OutputFolder::open(target.parent().unwrap_or(&target))?;
        // The folder may have changed while the sources were fetched.
        check().and_then(|()| output_folder.replace(target.file_name().unwrap_or_default(), stage))
    };
    write().map_err(|error| vec![error])?;
    Ok(flat)
}
