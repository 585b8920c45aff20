//! Reads an artifact back: from a folder, or from a gzipped tar file.
//!
//! The result is a [`Release`] like one that was just rendered, so an artifact can be either side
//! of a review. Files are checked against the digests in `release.json`. A mismatch is a finding of
//! the release, so that the other units can still be read.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use unitsmith_flux::{describe, reaching_cluster, reaching_cluster_with_chart};
use unitsmith_model::{Digest, EntryKind, Error, Fs, Object, Release, Result, Role, Unit};
use unitsmith_source::archive;
use unitsmith_yaml::{Origin, Pos};

use crate::Artifact;
use crate::artifact::{check_name, frame_digest, kustomization_file};
use crate::folder::TOP_LEVEL;
use crate::manifest::{AppliedBy, Entry, MANIFEST, Manifest};

/// The folder is laid out as an artifact.
pub fn is_artifact(fs: &dyn Fs, folder: &Path) -> bool {
    fs.kind(&folder.join(MANIFEST)) == Some(EntryKind::File)
        && fs.kind(&folder.join("units")) == Some(EntryKind::Folder)
}

/// The release in an artifact's folder. A unit that differs from its digest is a failed one.
pub fn read(fs: &dyn Fs, folder: &Path) -> Result<Release> {
    let place = Pos::new(&fs.origin(folder), 0, 0);
    let artifact = Artifact::from_folder(fs, folder).map_err(|error| error.at(&place))?;
    release(&artifact, &|path| fs.origin(&folder.join(path)))
}

type Origins<'a> = dyn Fn(&str) -> Arc<Origin> + 'a;

fn release(artifact: &Artifact, origin: &Origins) -> Result<Release> {
    let place = |path: &str| Pos::new(&origin(path), 0, 0);
    let bytes = |path: &str| {
        let text = artifact.files().get(path).map(String::as_bytes);
        text.ok_or_else(|| Error::input("the artifact lacks this file").at(&place(path)))
    };
    let objects = |path: &str, digest: Digest| -> Result<Vec<Object>> {
        let bytes = bytes(path)?;
        if Digest::of(bytes) != digest {
            return Err(Error::input(format!(
                "the file does not have the digest that {MANIFEST} lists"
            ))
            .at(&place(path))
            .hint("it was changed after the build: build the artifact again"));
        }
        unitsmith_yaml::parse(bytes, &origin(path))?.iter().map(Object::new).collect()
    };
    let manifest = Manifest::parse(bytes(MANIFEST)?).map_err(|error| error.at(&place(MANIFEST)))?;
    let mut release = manifest.release(&place(MANIFEST));
    if manifest.frame_digest != frame_digest(artifact.files()) {
        let error = Error::input(
            "a file in flux/, images.txt or a unit's kustomization.yaml was changed, added or removed",
        );
        release
            .findings
            .push(error.at(&place(MANIFEST)).hint("build the artifact again").into_finding());
    }
    for entry in manifest.units {
        let name = check_name(&entry.name).map_err(|error| error.at(&place(MANIFEST)))?;
        let file = format!("units/{name}/resources.yaml");
        let mut unit = entry.unit();
        unit.pos = place(&file);
        let mut read = || {
            let rendered = entry
                .rendered_digest
                .map(|digest| objects(&format!("units/{name}/rendered.yaml"), digest));
            let (shipped, rendered) = (objects(&file, entry.digest)?, rendered.transpose()?);
            let path = kustomization_file(name);
            let documents = unitsmith_yaml::parse(bytes(&path)?, &origin(&path))?;
            let kustomization = Object::new(
                &documents.into_iter().next().unwrap_or_default().placed(&place(&path)),
            )?;
            deliver(&mut unit, &entry, kustomization, shipped, rendered)
        };
        if let Err(error) = read() {
            unit.failed = true;
            release.findings.push(error.into_finding().in_unit(&unit.name));
        }
        release.units.push(unit);
    }
    Ok(release)
}

/// Gives `unit` the objects that its Kustomization makes of those that are `shipped`. Only a chart
/// cannot be rendered again from the artifact, so its objects are the `rendered` ones.
fn deliver(
    unit: &mut Unit,
    entry: &Entry,
    kustomization: Object,
    shipped: Vec<Object>,
    rendered: Option<Vec<Object>>,
) -> Result<()> {
    let spec = kustomization.node().get("spec").cloned().unwrap_or_default();
    let is_chart = |rendered: &Vec<Object>| match (entry.applier, &shipped[..]) {
        (Some(applier), [_, _, ..]) => applier == AppliedBy::HelmRelease,
        // Where it is not recorded, the unit's own HelmRelease is shipped second, and not rendered.
        (None, [_, release, ..]) => {
            release.id().kind == "HelmRelease"
                && release.id().name == kustomization.id().name
                && rendered.iter().all(|object| object.id() != release.id())
        }
        _ => false,
    };
    // What there was to say of the Kustomization's edits was said at the build.
    let (is_edited, findings) = (rendered.is_some(), &mut Vec::new());
    let (mut objects, mut installers) = (Vec::new(), Vec::new());
    if let Some(chart) = rendered.filter(is_chart) {
        objects = chart;
        let applied = reaching_cluster(&spec, &shipped, findings)?;
        // The first two objects install the chart. Any others are the unit's own, beside it.
        let beside: Vec<_> = applied.iter().skip(2).chain(&shipped[2..]).map(Object::id).collect();
        let own = objects.iter_mut().filter(|object| beside.contains(&object.id()));
        own.for_each(|object| object.marks_mut().recorded_role = Role::Beside);
        installers = reaching_cluster_with_chart(&spec, &shipped, &mut objects, findings)?;
    } else {
        objects.extend(reaching_cluster(&spec, &shipped, findings)?);
    }
    entry.mark(&mut objects);
    (unit.objects, unit.delivered) = (objects, if is_edited { shipped } else { Vec::new() });
    unit.definitions = [vec![kustomization], installers].concat();
    describe(unit, entry.chart.clone());
    Ok(())
}

impl Artifact {
    /// The files of an artifact's folder, exactly as they are.
    pub fn from_folder(fs: &dyn Fs, folder: &Path) -> Result<Self> {
        let (mut files, mut pending) = (BTreeMap::new(), TOP_LEVEL.map(String::from).to_vec());
        while let Some(name) = pending.pop() {
            let path = folder.join(&name);
            let unreadable = |cause| {
                Error::input(format!("cannot read it: {cause}")).at(&Pos::new(
                    &fs.origin(&path),
                    0,
                    0,
                ))
            };
            let entry = fs.resolve(&path).map_err(unreadable)?;
            if !entry.path.starts_with(folder) || name.matches('/').count() > 2 {
                return Err(unreadable(std::io::Error::other("it is no part of an artifact")));
            } else if entry.kind == EntryKind::File {
                files.insert(name, fs.read(&path).map_err(unreadable)?);
            } else {
                let names = fs
                    .list(&path)
                    .map_err(unreadable)?
                    .into_iter()
                    .filter(|name| !name.starts_with('.'));
                pending.extend(names.map(|inner| format!("{name}/{inner}")));
            }
        }
        Self::from_files(files)
    }

    /// Reads a gzipped tar file. Digests are checked only later, by [`release`](Self::release).
    pub fn from_tarball(bytes: &[u8]) -> Result<Self> {
        Self::from_files(unpack(bytes)?)
    }

    pub(crate) fn from_files(files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        if !files.contains_key(MANIFEST) {
            return Err(Error::input(format!(
                "it is not an artifact of unitsmith: it has no {MANIFEST}"
            )));
        }
        let text = |(path, bytes): (String, _)| match String::from_utf8(bytes) {
            Ok(text) => Ok((path, text)),
            Err(_) => Err(Error::input(format!("{path} in the artifact is not text"))),
        };
        files.into_iter().map(text).collect::<Result<_>>().map(Self)
    }

    /// A gzipped tar file, which is also the layer of the OCI artifact. Equal artifacts give equal
    /// bytes.
    pub fn to_tarball(&self) -> Result<Vec<u8>> {
        archive::pack(self.files().iter().map(|(path, text)| (path.as_str(), text.as_bytes())))
            .map_err(|cause| Error::input(format!("cannot pack the artifact: {cause}")))
    }

    /// Messages name its files as being in `place`. A unit that differs from its digest is a failed one.
    pub fn release(&self, place: &str) -> Result<Release> {
        release(self, &|path| Origin::upstream(format!("{place}/{path}")))
    }
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    archive::unpack(bytes).map_err(|cause| Error::input(format!("cannot unpack it: {cause}")))
}
