//! Writes the starter workspace, whose files are compiled in from `starter/`.
//!
//! A file that is there already with the same content is no obstacle, so a run that was interrupted
//! can be repeated.

use std::path::Path;

use unitsmith_model::{Error, Result};
use unitsmith_source::write_atomically;
use unitsmith_workspace::WORKSPACE_FILES;

/// The file that marks a workspace comes last, so that an interrupted run leaves none.
const STARTER: [(&str, &str); 6] = [
    ("units/namespace/unit.yaml", include_str!("starter/namespace-unit.yaml")),
    ("units/namespace/namespace.yaml", include_str!("starter/namespace.yaml")),
    ("units/app/unit.yaml", include_str!("starter/app-unit.yaml")),
    ("units/app/app.yaml", include_str!("starter/app.yaml")),
    ("overlays/starter/overlay.yaml", include_str!("starter/overlay.yaml")),
    ("unitsmith.yaml", include_str!("starter/unitsmith.yaml")),
];

/// Written only where there are none.
const FOR_GIT: [(&str, &str); 2] =
    [(".gitignore", "/dist/\n"), (".gitattributes", include_str!("starter/gitattributes"))];

/// Writes a small workspace that builds with no tool and no network. It overwrites nothing.
pub fn init(folder: &Path) -> Result<()> {
    let exists = |path: &str| folder.join(path).symlink_metadata().is_ok();
    if WORKSPACE_FILES.into_iter().any(exists) {
        return Err(Error::environment(format!("{} is a workspace already", folder.display())));
    }
    let differs = |(path, text): &&(&str, &str)| {
        exists(path)
            && !std::fs::read(folder.join(path)).is_ok_and(|bytes| bytes == text.as_bytes())
    };
    if let Some((path, _)) = STARTER.iter().find(differs) {
        return Err(Error::environment(format!("{} is in the way", folder.join(path).display())));
    }
    FOR_GIT.into_iter().filter(|(path, _)| !exists(path)).chain(STARTER).try_for_each(
        |(path, text)| {
            let path = folder.join(path);
            write_atomically(&path, text.as_bytes()).map_err(|cause| {
                Error::environment(format!("cannot write {}: {cause}", path.display()))
            })
        },
    )
}
