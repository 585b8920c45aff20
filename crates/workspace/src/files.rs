//! The workspace's files as they are written: `unitsmith.yaml`, `unit.yaml` and `overlay.yaml`.
//!
//! These types both read the files and give their JSON Schemas, where a field's doc comment is what
//! an editor shows. To add a key, add a field here.
//!
//! Any value may be a template, so a file is read in steps. A section that is merged or rendered
//! before it is read stays a [`Raw`] tree, and `schemars(with)` names the type that it then has.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unitsmith_model::WaiverEntry;
use unitsmith_model::typed::{Numbered, Raw, RawMap, Spanned};
use unitsmith_upstream::Rules;

/// The kinds of Flux source that can hold an artifact.
pub(crate) const SOURCE_KINDS: [&str; 4] =
    ["OCIRepository", "GitRepository", "Bucket", "ExternalArtifact"];

/// Marks a folder as a workspace.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the workspace")]
pub(crate) struct WorkspaceFile {
    /// The version of the workspace's format.
    #[schemars(with = "serde_json::Value", extend("const" = 1))]
    #[expect(dead_code, reason = "it is checked before the other keys")]
    format: Raw,
    /// The default name of the Flux source.
    pub(crate) name: Option<String>,
    /// The overlay that is used when none is named.
    pub(crate) default: Option<Spanned<String>>,
    /// URL prefixes. Any other source is refused.
    pub(crate) allowed_sources: Option<Vec<String>>,
}

/// A piece of a cluster that one Flux Kustomization applies.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a unit")]
pub(crate) struct UnitFile {
    /// Free text.
    #[schemars(with = "String")]
    description: Raw,
    /// A tag, a branch or a chart's version.
    #[schemars(with = "String")]
    version: Raw,
    /// Where `outdated` and `bump` look for versions.
    #[schemars(with = "TrackSection")]
    pub(crate) track: Option<Raw>,
    /// Units that must be ready first.
    #[schemars(with = "Vec<DependencyEntry>")]
    pub(crate) depends_on: Vec<Raw>,
    /// Versions that other units must have.
    #[schemars(with = "Vec<RequirementEntry>")]
    pub(crate) requires: Vec<Raw>,
    /// Extends the built-in rules on the unit's versions.
    #[schemars(with = "Rules")]
    pub(crate) upstream: RawMap,
    /// Makes the unit run once on each cluster on which another unit crosses a version.
    #[schemars(with = "MigrationSection")]
    migration: Raw,
    /// Any kustomization. Paths start in the unit's folder.
    pub(crate) kustomize: Option<RawMap>,
    /// A Helm chart.
    #[schemars(with = "ChartSection")]
    pub(crate) chart: Option<Raw>,
    /// Values for ${VARIABLES}, which are then expanded at build time.
    pub(crate) substitute: RawMap,
    /// Names Cluster API's templates by a hash of their content.
    pub(crate) hash_templates: bool,
    /// Images that cannot be found in the unit's objects.
    pub(crate) extra_images: Vec<String>,
    /// Defaults for the unit's templates.
    values: RawMap,
    /// Fields for the spec of the unit's Flux Kustomization.
    #[schemars(with = "RawMap")]
    pub(crate) flux: Raw,
    /// Findings that are accepted.
    #[schemars(with = "Vec<WaiverEntry>")]
    pub(crate) allow: Vec<Raw>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`track`")]
pub(crate) struct TrackSection {
    /// A repository, whose tags are the versions.
    pub(crate) git: Option<String>,
    /// A Helm repository.
    pub(crate) helm: Option<String>,
    /// A repository in a registry, whose tags are the versions.
    pub(crate) oci: Option<String>,
    /// With `helm`: the chart, if it is not the unit's own.
    pub(crate) chart: Option<String>,
}

/// A unit's name, or the name with a condition.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a dependency")]
pub(crate) struct DependencyEntry {
    /// The unit to wait for.
    pub(crate) unit: String,
    /// Only if this is true, such as "{{ upgrade }}".
    #[expect(dead_code, reason = "it is read from the node, since a null condition is an error")]
    when: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a requirement")]
pub(crate) struct RequirementEntry {
    /// The other unit.
    pub(crate) unit: String,
    /// A range, such as ">=1.8, <1.9".
    pub(crate) version: Spanned<String>,
    /// Only from this version of this unit on.
    pub(crate) since: Option<Numbered>,
    /// Only below this version of this unit.
    pub(crate) until: Option<Numbered>,
    /// `advice` makes it a warning.
    pub(crate) level: Option<Level>,
    /// Shown in the finding.
    pub(crate) because: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Level {
    Error,
    Advice,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`migration`")]
pub(crate) struct MigrationSection {
    /// The unit whose upgrade calls for this one.
    pub(crate) unit: String,
    /// This unit exists only if previous < crossing ≤ new.
    pub(crate) crossing: Numbered,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "`chart`")]
pub(crate) struct ChartSection {
    /// A Helm repository, or oci://HOST/PATH.
    pub(crate) repo: Option<String>,
    /// The chart in the repository.
    pub(crate) name: Option<String>,
    /// If it is not the unit's.
    pub(crate) version: Option<String>,
    /// The chart's folder or archive, in `git` or from the unit's folder.
    pub(crate) path: Option<String>,
    /// Default: the unit's name.
    pub(crate) release_name: Option<String>,
    /// Default: kustomize.namespace, else `default`.
    pub(crate) namespace: Option<String>,
    /// Helm values, applied last.
    pub(crate) values: Option<RawMap>,
    /// Helm values, applied in order.
    pub(crate) values_files: Vec<String>,
    /// For .Capabilities.APIVersions.
    pub(crate) api_versions: Vec<String>,
    /// In place of `repo`: a git repository.
    pub(crate) git: Option<String>,
    /// With `git`: the ref, if it is not the unit's version.
    #[serde(rename = "ref")]
    pub(crate) reference: Option<String>,
    /// What Flux is given.
    pub(crate) delivery: Option<Delivery>,
    /// Fields for the HelmRelease's spec.
    pub(crate) helm_release: RawMap,
    /// Fields for the spec of the HelmRelease's source.
    pub(crate) helm_source: RawMap,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Delivery {
    Objects,
    HelmRelease,
}

/// An entry of a kustomization's `resources` or `components` that has a condition.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entry with `when`")]
pub(crate) struct ConditionalPath {
    pub(crate) path: Spanned<String>,
    #[expect(dead_code, reason = "it is rendered before it is read")]
    when: Option<Raw>,
}

/// The units of one kind of cluster, and their settings.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an overlay")]
pub(crate) struct OverlayFile {
    /// Free text.
    #[schemars(with = "String")]
    description: Raw,
    /// An overlay, or a list of them.
    #[schemars(with = "Vec<String>")]
    pub(crate) extends: Raw,
    /// It exists only to be extended.
    #[serde(rename = "abstract")]
    pub(crate) is_abstract: bool,
    /// The cluster's version, for charts and rules.
    #[schemars(with = "String")]
    pub(crate) kubernetes: Option<Raw>,
    /// Sides that the overlay promises an upgrade from.
    #[schemars(with = "Vec<String>")]
    pub(crate) upgrades_from: Raw,
    /// How the Flux objects are named, and where they read from.
    #[schemars(with = "FluxSection")]
    pub(crate) flux: RawMap,
    /// For every unit's templates.
    pub(crate) values: RawMap,
    /// Moves images from each registry or prefix to another.
    pub(crate) registries: RawMap,
    /// Where Flux pulls the charts that it installs.
    #[schemars(with = "ChartMirrorSection")]
    pub(crate) chart_mirror: RawMap,
    /// The units, by name.
    #[schemars(with = "BTreeMap<String, OverlayUnit>")]
    pub(crate) units: RawMap,
    /// Findings that are accepted.
    #[schemars(with = "Vec<WaiverEntry>")]
    pub(crate) allow: Vec<Raw>,
}

/// What the overlay says about one unit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an overlay's unit")]
pub(crate) struct OverlayUnit {
    /// The unit whose definition this one uses, under its own name.
    pub(crate) from: Option<Spanned<String>>,
    /// A unit that is named is enabled, unless this is false.
    #[schemars(with = "bool")]
    pub(crate) enabled: Option<Raw>,
    /// Pins the unit's version.
    #[schemars(with = "String")]
    pub(crate) version: Option<Raw>,
    /// For the unit's templates.
    pub(crate) values: RawMap,
    /// As in a kustomization. Files start in the overlay's folder.
    #[schemars(with = "Vec<RawMap>")]
    patches: Raw,
    /// As in a kustomization.
    #[schemars(with = "Vec<RawMap>")]
    images: Raw,
    /// Fields for the spec of the unit's Flux Kustomization.
    #[schemars(with = "RawMap")]
    pub(crate) flux: Raw,
    /// Findings in the unit that are accepted.
    #[schemars(with = "Vec<WaiverEntry>")]
    pub(crate) allow: Vec<Raw>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an overlay's `flux`")]
pub(crate) struct FluxSection {
    /// Of the Flux objects. Default: flux-system.
    pub(crate) namespace: Option<Spanned<String>>,
    /// The Kustomization that applies the artifact's flux/ folder.
    pub(crate) root: Option<Spanned<String>>,
    /// The Flux source that holds the artifact.
    pub(crate) source: Spanned<SourceSection>,
    /// Goes in front of each Kustomization's name.
    pub(crate) prefix: Option<Spanned<String>>,
    /// Fields for the spec of every unit's Kustomization.
    pub(crate) defaults: RawMap,
    /// Keeps Flux from pruning CRDs and namespaces. Default: true.
    pub(crate) protect: Option<bool>,
    /// The Secret with the keys for encrypted objects.
    pub(crate) sops_secret: Option<Spanned<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`flux.source`")]
pub(crate) struct SourceSection {
    /// Default: OCIRepository.
    #[schemars(extend("enum" = SOURCE_KINDS))]
    pub(crate) kind: Option<String>,
    /// Default: the workspace's name.
    pub(crate) name: Option<Spanned<String>>,
    /// Where the artifact is published.
    pub(crate) url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "`chartMirror`")]
pub(crate) struct ChartMirrorSection {
    /// Where the folder that `vendor` has filled is served.
    pub(crate) url: String,
    /// The Secret with the login for it.
    pub(crate) secret: Option<String>,
    /// The Secret with its certificate authority.
    pub(crate) cert_secret: Option<String>,
}
