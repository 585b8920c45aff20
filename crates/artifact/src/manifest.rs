//! `release.json`. It holds all of a release but its objects, so that an artifact can be reviewed
//! as its overlay was.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use unitsmith_model::{
    Digest, Error, FluxSettings, Migration, Object, ObjectId, Obstacle, Release, Result, Role,
    Unit, UnitSource, Varying, Version, Waiver,
};
use unitsmith_yaml::Pos;

pub(crate) const MANIFEST: &str = "release.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    format: u64,
    pub(crate) overlay: String,
    pub(crate) from: Option<String>,
    kubernetes: Option<Version>,
    pub(crate) flux: FluxSettings,
    pub(crate) units: Vec<Entry>,
    /// Of the files that have no digest of their own.
    pub(crate) frame_digest: Digest,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allow: Vec<Allow>,
    /// Also those that it does not run, so that a copy can be refused where one is due.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    migrations: Vec<Migration>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    previous_version: Option<Version>,
    sources: Vec<UnitSource>,
    depends_on: Vec<String>,
    /// Of its `resources.yaml`.
    pub(crate) digest: Digest,
    /// Of its `rendered.yaml`, if Flux or Helm makes other objects of what is shipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rendered_digest: Option<Digest>,
    objects: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extra_images: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    image_origins: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    migration: bool,
    /// Who makes `rendered.yaml` of what is shipped. The first release of format 1 left this out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) applier: Option<AppliedBy>,
    /// The name of the chart that Flux installs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) chart: Option<String>,
    /// The CRDs that are from that chart's `crds/` folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    crds_folder: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    volatile: Vec<Volatile>,
}

/// Who applies the objects of a unit.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum AppliedBy {
    Kustomization,
    HelmRelease,
}

#[derive(Serialize, Deserialize)]
struct Volatile {
    group: String,
    kind: String,
    namespace: String,
    name: String,
    fields: Vec<Vec<String>>,
    /// Texts of which only some words vary.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    texts: Vec<Varying>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allow {
    finding: String,
    because: String,
    unit: Option<String>,
    object: Option<String>,
    field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    about: Option<String>,
    to_version: Option<Version>,
}

impl Manifest {
    pub(crate) fn new(
        release: &Release,
        digests: Vec<(Digest, Option<Digest>)>,
        frame_digest: Digest,
    ) -> Self {
        let allow = |waiver: &Waiver| {
            let Waiver { code, because, unit, object, field, about, to_version, .. } =
                waiver.clone();
            Allow { finding: code.to_string(), because, unit, object, field, about, to_version }
        };
        Self {
            format: FORMAT,
            frame_digest,
            overlay: release.name.clone(),
            from: release.from.clone(),
            kubernetes: release.kubernetes.clone(),
            flux: release.flux.clone(),
            units: release
                .units
                .iter()
                .zip(digests)
                .map(|(unit, digest)| Entry::new(unit, digest))
                .collect(),
            allow: release.waivers.iter().map(allow).collect(),
            migrations: release.migrations.clone(),
        }
    }

    pub(crate) fn to_json(&self) -> Result<String> {
        serde_json::to_string_pretty(self)
            .map(|json| json + "\n")
            .map_err(|cause| Error::input(cause.to_string()))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let broken =
            |cause| Error::input(format!("this is not the {MANIFEST} of an artifact: {cause}"));
        let json: Json = serde_json::from_slice(bytes).map_err(broken)?;
        if let Some(newer) = json["format"].as_u64().filter(|format| *format > FORMAT) {
            let message =
                format!("the artifact has format {newer}, and this unitsmith reads {FORMAT}");
            return Err(Error::input(message)
                .obstacle(Obstacle::NewerFormat)
                .hint("upgrade unitsmith"));
        }
        serde_json::from_value(json).map_err(broken)
    }

    /// The release, as yet without units.
    pub(crate) fn release(&self, pos: &Pos) -> Release {
        let mut release = Release::new(&self.overlay);
        (release.from, release.kubernetes) = (self.from.clone(), self.kubernetes.clone());
        (release.flux, release.migrations) = (self.flux.clone(), self.migrations.clone());
        // A waiver of a finding that only a later version knows has nothing to cover here.
        let waiver = |allow: &Allow| {
            let mut waiver = Waiver::new(allow.finding.parse().ok()?, &allow.because, pos);
            (waiver.unit, waiver.object) = (allow.unit.clone(), allow.object.clone());
            waiver.about = allow.about.clone();
            (waiver.field, waiver.to_version) = (allow.field.clone(), allow.to_version.clone());
            Some(waiver)
        };
        release.waivers = self.allow.iter().filter_map(waiver).collect();
        release.built = true;
        release
    }
}

impl Entry {
    fn new(unit: &Unit, (digest, rendered_digest): (Digest, Option<Digest>)) -> Self {
        let volatile = |object: &Object| {
            let ObjectId { group, kind, namespace, name } = object.id().clone();
            let (wholes, texts): (Vec<_>, _) =
                object.marks().varying.iter().cloned().partition(|field| field.steady.is_empty());
            let fields = wholes.into_iter().map(|field| field.path).collect();
            Volatile { group, kind, namespace, name, fields, texts }
        };
        let varying = unit.objects.iter().filter(|object| !object.marks().varying.is_empty());
        let crds = unit.objects.iter().filter(|object| object.role() == Role::CrdFolder);
        let release = unit.applier.helm_release();
        Self {
            name: unit.name.clone(),
            version: unit.version.clone(),
            previous_version: unit.previous_version.clone(),
            sources: unit.sources.clone(),
            depends_on: unit.depends_on.clone(),
            digest,
            rendered_digest,
            extra_images: unit.extra_images.clone(),
            image_origins: unit.image_origins.clone(),
            objects: unit.objects.len(),
            migration: unit.migration,
            applier: rendered_digest
                .map(|_| release.map_or(AppliedBy::Kustomization, |_| AppliedBy::HelmRelease)),
            chart: release.and_then(|release| release.chart.clone()),
            crds_folder: crds.map(|crd| crd.id().name.clone()).collect(),
            volatile: varying.map(volatile).collect(),
        }
    }

    /// The unit, as yet without objects.
    pub(crate) fn unit(&self) -> Unit {
        let mut unit = Unit::new(&self.name);
        (unit.version, unit.previous_version) =
            (self.version.clone(), self.previous_version.clone());
        (unit.sources, unit.depends_on) = (self.sources.clone(), self.depends_on.clone());
        (unit.extra_images, unit.image_origins) =
            (self.extra_images.clone(), self.image_origins.clone());
        unit.migration = self.migration;
        unit
    }

    /// Gives the unit's objects the marks that are recorded here.
    pub(crate) fn mark(&self, objects: &mut [Object]) {
        let id = |entry: &Volatile| {
            ObjectId::new(&entry.group, &entry.kind, &entry.namespace, &entry.name)
        };
        let volatile: BTreeMap<_, _> =
            self.volatile.iter().map(|entry| (id(entry), entry)).collect();
        for object in objects {
            if let Some(Volatile { fields, texts, .. }) = volatile.get(object.id()) {
                let wholes = fields.iter().cloned().map(Varying::whole);
                object.marks_mut().varying = wholes.chain(texts.iter().cloned()).collect();
            }
            if object.is_crd() && self.crds_folder.contains(&object.id().name) {
                object.marks_mut().recorded_role = Role::CrdFolder;
            }
        }
    }
}
