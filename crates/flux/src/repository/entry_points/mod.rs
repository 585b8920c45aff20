//! Finds the folders that clusters are bootstrapped from.
//!
//! A bootstrap's Kustomization and a FluxInstance name theirs. Many repositories hold neither, as
//! Terraform or a script has installed Flux. There a cluster is a folder with Kustomizations that
//! nothing else leads to: no other Kustomization's `path`, and no `kustomization.yaml` outside it.

mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::options::FluxRepository;
use crate::spec::FLUX_SYSTEM;
pub(super) use scan::manifests;
use scan::{Indicator, signs};

/// How sure it is that a folder is a cluster's, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It has Kustomizations for folders of this repository.
    Holds,
    /// It has what a bootstrap has: `flux-system/`, or a source and a Kustomization for itself.
    Resembles,
    /// A bootstrap names it.
    Named,
}

/// The clusters' folders, each from the repository's root, which is `.`. It is empty for a folder
/// that is no Flux repository.
pub fn flux_entry_points(repository: &FluxRepository) -> Vec<String> {
    let signs = signs(repository);
    let mut folders = candidates(&signs);
    drop_parts(&signs, &mut folders);
    let sure: Vec<_> = folders.iter().filter(|(_, how)| **how > Evidence::Holds).collect();
    let is_likely = |folder: &Path| match sure.is_empty() {
        true => folder.iter().any(|name| is_cluster_word(&name.to_string_lossy())),
        // A cluster that is not yet bootstrapped lies beside those that are.
        false => sure.iter().any(|(other, _)| {
            // Below `clusters/NAME/`, the folders beside a cluster's are as often its parts.
            let is_alike = other.components().count() == folder.components().count()
                && (other.parent() == fleet(other) || other.file_name() == folder.file_name());
            *other == folder
                || is_alike && fleet(other).is_some_and(|own| fleet(folder) == Some(own))
        }),
    };
    let mut entries: Vec<_> = folders.keys().filter(|folder| is_likely(folder)).cloned().collect();
    if entries.is_empty() {
        entries = folders.keys().cloned().collect();
    }
    if sure.is_empty() {
        entries = join_parts(&signs, entries);
    }
    let shown = |entry: PathBuf| match entry.to_string_lossy() {
        name if name.is_empty() => ".".into(),
        name => name.into_owned(),
    };
    entries.into_iter().map(shown).collect()
}

/// The `clusters` folder that `folder` is in.
fn fleet(folder: &Path) -> Option<&Path> {
    folder.ancestors().skip(1).find(|above| above.ends_with("clusters"))
}

fn is_cluster_word(name: &str) -> bool {
    matches!(name, "cluster" | "clusters" | "flux" | FLUX_SYSTEM)
}

type Candidates = BTreeMap<PathBuf, Evidence>;

fn raise(folders: &mut Candidates, folder: &Path, evidence: Evidence) -> bool {
    let is_more = folders.get(folder).is_none_or(|known| *known < evidence);
    if is_more {
        folders.insert(folder.into(), evidence);
    }
    is_more
}

fn candidates(signs: &[(PathBuf, Indicator)]) -> Candidates {
    let mut folders = Candidates::new();
    for (folder, sign) in signs {
        let is_here = |wanted: &dyn Fn(&Path, &Indicator) -> bool| {
            signs.iter().any(|(place, other)| wanted(place, other))
        };
        let (folder, evidence) = match sign {
            Indicator::Bootstraps(target) => (&**target, Evidence::Named),
            Indicator::Applies { source, target: Some(target), .. }
                if folder.starts_with(target) =>
            {
                let defines = |place: &Path, other: &Indicator| {
                    matches!(other, Indicator::Source(name) if name == source)
                        && place.starts_with(target)
                };
                (&**target, if is_here(&defines) { Evidence::Resembles } else { Evidence::Holds })
            }
            Indicator::Applies { target: Some(_), .. }
            | Indicator::Trace { of_bootstrap: false } => (&**folder, Evidence::Holds),
            Indicator::Trace { .. } if folder.ends_with(FLUX_SYSTEM) => {
                if is_here(&|place, other| {
                    matches!(other, Indicator::Bootstraps(_)) && place == folder
                }) {
                    continue;
                }
                (folder.parent().unwrap_or(folder), Evidence::Resembles)
            }
            _ => continue,
        };
        raise(&mut folders, folder, evidence);
    }
    folders
}

/// Takes out each folder that is a part of another. A folder that lists one takes its place.
fn drop_parts(signs: &[(PathBuf, Indicator)], folders: &mut Candidates) {
    let mut listers = BTreeMap::<&Path, Vec<(&Path, bool)>>::new();
    let mut applied = BTreeSet::new();
    for (folder, sign) in signs {
        match sign {
            Indicator::Lists { path, patches } => {
                let is_file = path.extension().is_some_and(|end| end == "yaml" || end == "yml");
                let listed = path.parent().filter(|_| is_file).unwrap_or(path);
                if !folder.starts_with(listed) {
                    listers.entry(listed).or_default().push((folder, *patches));
                }
            }
            Indicator::Applies { target: Some(target), .. } if !folder.starts_with(target) => {
                applied.insert(&**target);
            }
            _ => {}
        }
    }
    let (mut pending, mut parts) = (Vec::from_iter(folders.keys().cloned()), BTreeSet::new());
    while let Some(folder) = pending.pop() {
        let evidence = folders[&folder];
        for (lister, patches) in listers.get(&*folder).into_iter().flatten() {
            // To list a bootstrapped folder only applies it by hand, unless its path is patched.
            if evidence < Evidence::Named || *patches {
                parts.insert(folder.clone());
                let inherited = evidence.min(Evidence::Resembles);
                pending.extend(raise(folders, lister, inherited).then(|| lister.to_path_buf()));
            }
        }
    }
    folders.retain(|folder, evidence| {
        let is_applied = || folder.ancestors().any(|above| applied.contains(above));
        !parts.contains(folder) && (*evidence == Evidence::Named || !is_applied())
    });
    let all = folders.clone();
    folders.retain(|folder, evidence| {
        let mut above = folder.ancestors().skip(1).filter_map(|above| all.get(above));
        *evidence == Evidence::Named || above.all(|other| other < evidence)
    });
}

/// Folders in `clusters/NAME/` are one cluster's, unless two may have a Kustomization of one name.
fn join_parts(signs: &[(PathBuf, Indicator)], entries: Vec<PathBuf>) -> Vec<PathBuf> {
    let has_twins = |cluster: &Path| {
        let mut names = BTreeSet::new();
        // What a folder takes from elsewhere, its neighbour most likely takes too.
        let takes_in = |(folder, sign): &(PathBuf, Indicator)| matches!(sign, Indicator::Lists { path, .. } if folder.starts_with(cluster) && !path.starts_with(folder));
        signs.iter().any(takes_in) || signs.iter().any(|(folder, sign)| {
            matches!(sign, Indicator::Applies { name, .. } if folder.starts_with(cluster) && !names.insert(name))
        })
    };
    let cluster = |entry: &PathBuf| {
        let is_cluster =
            |folder: &&Path| folder.parent().is_some_and(|up| up.ends_with("clusters"));
        let has_parts =
            |folder: &&Path| entries.iter().filter(|other| other.starts_with(folder)).count() > 1;
        let whole = entry.ancestors().find(is_cluster).filter(has_parts);
        whole.filter(|whole| !has_twins(whole)).unwrap_or(entry).to_path_buf()
    };
    BTreeSet::from_iter(entries.iter().map(cluster)).into_iter().collect()
}
