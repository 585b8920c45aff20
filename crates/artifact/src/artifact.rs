//! A release as the files that Flux applies.
//!
//! Each unit has its objects in `units/NAME/`, and its Flux Kustomization in `flux/`. `images.txt`
//! lists the images, and `release.json` has the digests that cover all other files. An [`Artifact`]
//! is only these texts in memory: other modules put it in a folder, a registry or a branch.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{Digest, Error, Object, Release, Result, Unit};

use crate::manifest::{Entry, MANIFEST, Manifest};

const KUSTOMIZATION: &str = "\
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- resources.yaml
";

/// The files of a release, by their path from the artifact's top.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Artifact(pub(crate) BTreeMap<String, String>);

impl Artifact {
    /// Fails if a unit did not render: Flux would take what is missing for deleted.
    pub fn new(release: &Release) -> Result<Self> {
        let (mut files, mut digests) = (BTreeMap::new(), Vec::new());
        for unit in &release.units {
            let name = check_name(&unit.name)?;
            let Some(kustomization) = unit.definitions.first().filter(|_| !unit.failed) else {
                return Err(Error::input(format!("the unit `{name}` did not render")).at(&unit.pos));
            };
            let (mut resources, mut rendered) = (Object::stream(&unit.objects), None);
            if !unit.delivered.is_empty() {
                rendered = Some(Digest::of(&resources));
                files.insert(format!("units/{name}/rendered.yaml"), resources);
                resources = Object::stream(&unit.delivered);
            }
            digests.push((Digest::of(&resources), rendered));
            files.insert(format!("units/{name}/resources.yaml"), resources);
            files.insert(format!("units/{name}/kustomization.yaml"), KUSTOMIZATION.into());
            files.insert(kustomization_file(name), kustomization.yaml().into());
        }
        let lines: BTreeSet<_> = release.units.iter().flat_map(Unit::images).collect();
        files.insert(
            "images.txt".into(),
            lines.into_iter().map(|image| format!("{image}\n")).collect(),
        );
        let manifest = Manifest::new(release, digests, frame_digest(&files));
        files.insert(MANIFEST.into(), manifest.to_json()?);
        Ok(Self(files))
    }

    /// The text of each file, by its path from the artifact's top.
    pub fn files(&self) -> &BTreeMap<String, String> {
        &self.0
    }

    pub(crate) fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(self.0[MANIFEST].as_bytes())
    }

    /// The units in which the two differ, or else the other files that do.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let paths = self
            .0
            .keys()
            .chain(other.0.keys())
            .filter(|path| self.0.get(*path) != other.0.get(*path));
        let paths: BTreeSet<_> = paths.collect();
        let unit = |path: &&String| match path.split('/').collect::<Vec<_>>()[..] {
            ["units", name, ..] => Some(name.to_string()),
            ["flux", file] => Some(file.trim_end_matches(".yaml").trim_end_matches('_').into()),
            _ => None,
        };
        let mut units: BTreeSet<_> = paths.iter().filter_map(unit).collect();
        if let [Ok(own), Ok(other)] =
            [self, other].map(|artifact| Manifest::parse(artifact.0[MANIFEST].as_bytes()))
        {
            let is_same = |entry: &Entry| {
                other
                    .units
                    .iter()
                    .any(|theirs| (&theirs.name, &theirs.version) == (&entry.name, &entry.version))
            };
            units.extend(
                own.units.iter().filter(|entry| !is_same(entry)).map(|entry| entry.name.clone()),
            );
        }
        if units.is_empty() {
            paths.into_iter().cloned().collect()
        } else {
            units.into_iter().collect()
        }
    }
}

/// Of `flux/`, `images.txt` and the kustomizations: what decides how the objects are applied.
pub(crate) fn frame_digest(files: &BTreeMap<String, String>) -> Digest {
    let is_frame = |path: &str| match path.split('/').collect::<Vec<_>>()[..] {
        ["units", _, "resources.yaml" | "rendered.yaml"] => false,
        ["units" | "flux" | "images.txt", ..] => true,
        _ => false,
    };
    Digest::of_parts(
        files.iter().filter(|(path, _)| is_frame(path)).flat_map(|(path, text)| [path, text]),
    )
}

/// The file that holds the Flux Kustomization of the unit `name`.
pub(crate) fn kustomization_file(name: &str) -> String {
    // Flux would take a file of this name for the folder's own kustomization.
    format!("flux/{}.yaml", if name == "kustomization" { "kustomization_" } else { name })
}

/// A unit's name is a folder's, and must not lead anywhere else.
pub(crate) fn check_name(name: &str) -> Result<&str> {
    match name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
        true => Err(Error::input(format!("{name:?} cannot name a unit of an artifact"))),
        false => Ok(name),
    }
}
