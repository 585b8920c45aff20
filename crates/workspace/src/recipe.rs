//! A unit's [`Recipe`]: what to render for it, with every template settled.
//!
//! It is all that the renderer is told of a unit, and its digest is the key of the render cache.
//! Positions are part of that digest, because a cached render holds the file and line of each value.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use unitsmith_model::fields::text;
use unitsmith_model::{Digest, Error, Result, Version, typed};
use unitsmith_yaml::{Node, Pos};

use crate::files::{ChartSection, Delivery};

/// All that decides a unit's objects, apart from the files that it names. It holds nothing else of
/// its overlay, so two overlays with equal recipes can share one render.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    /// The folder of the unit's definition, where its relative paths start.
    pub folder: PathBuf,
    /// The Helm chart, if the unit has one.
    pub chart: Option<Chart>,
    /// A kustomization in `folder`. With neither this nor a chart, the unit is its folder.
    pub kustomize: Option<Node>,
    /// The overlays' patches and images, the furthest parent's first.
    pub layers: Vec<Layer>,
    /// Variables to substitute at build time, if that is when they are.
    pub substitute: Option<BTreeMap<String, String>>,
    /// Cluster API's templates are named by a hash of their content.
    pub hashes_templates: bool,
    /// Images that it needs, and that cannot be found in its objects.
    pub extra_images: Vec<String>,
    /// Prefixes of image names, and what replaces each. `*` stands for any registry.
    pub registries: BTreeMap<String, String>,
}

impl Recipe {
    /// Equal for recipes that give the same objects and findings from the same files, wherever the
    /// workspace's `root` is. `more` is what else the caller's render depends on.
    pub fn digest(&self, root: &Path, more: &Node) -> Digest {
        // Every field is named, so that a new one cannot be left out unseen.
        let Self {
            folder,
            chart,
            kustomize,
            layers,
            substitute,
            hashes_templates,
            extra_images,
            registries,
        } = self;
        let inside = |folder: &'_ Path| folder.strip_prefix(root).unwrap_or(folder).to_owned();
        let mut bytes = Bytes(Vec::with_capacity(4096));
        (inside(folder), substitute, extra_images, registries, layers.len()).hash(&mut bytes);
        (kustomize.as_ref().map(Placed), Placed(more), chart.is_some(), hashes_templates)
            .hash(&mut bytes);
        for Layer { folder, kustomization } in layers {
            (inside(folder), Placed(kustomization)).hash(&mut bytes);
        }
        if let Some(chart) = chart {
            let Chart {
                location,
                release_name,
                namespace,
                values_files,
                values,
                api_versions,
                kubernetes,
                helm_release,
                pos,
            } = chart;
            let given = helm_release.as_ref().map(|HelmRelease { release, source, mirror }| {
                (Placed(release), Placed(source), mirror)
            });
            let kubernetes = kubernetes.as_ref().map(Version::as_str);
            (
                location,
                release_name,
                namespace,
                values_files,
                Placed(values),
                api_versions,
                kubernetes,
                given,
                pos,
            )
                .hash(&mut bytes);
        }
        Digest::of(bytes.0)
    }
}

/// Collects what is hashed, for a digest.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

/// A tree as it is written: with its places, its quoting and the order of its keys.
struct Placed<'a>(&'a Node);

impl Hash for Placed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let node = self.0;
        let scalar =
            node.scalar().map(|scalar| (scalar.text(), scalar.style() as u8, scalar.tag() as u8));
        (
            scalar,
            node.pos(),
            node.is_map(),
            node.is_flow(),
            node.items().len() + node.pairs().len(),
        )
            .hash(state);
        let inner = node.pairs().iter().flat_map(|(key, value)| [key, value]).chain(node.items());
        inner.for_each(|node| Placed(node).hash(state));
    }
}

/// A kustomization that is laid over what was built so far.
#[derive(Debug, Clone)]
pub struct Layer {
    /// The folder of the overlay that wrote it, where its patch files start.
    pub folder: PathBuf,
    /// Its `patches` and `images`.
    pub kustomization: Node,
}

/// A unit's `chart`, with its defaults filled in.
#[derive(Debug, Clone)]
pub struct Chart {
    /// Where it is fetched from.
    pub location: ChartLocation,
    /// Helm's `.Release.Name`.
    pub release_name: String,
    /// Helm's `.Release.Namespace`, if the chart's section names one.
    pub namespace: Option<String>,
    /// Relative to the unit's folder. They apply in order, and `values` last.
    pub values_files: Vec<String>,
    /// The inline values. It is always a map.
    pub values: Node,
    /// Added to Helm's `.Capabilities.APIVersions`.
    pub api_versions: Vec<String>,
    /// The overlay's version, for Helm's `.Capabilities.KubeVersion`.
    pub kubernetes: Option<Version>,
    /// Set if Flux installs the chart, and is not given its objects.
    pub helm_release: Option<HelmRelease>,
    /// Where the `chart` section is written.
    pub pos: Pos,
}

/// Fields for the `spec` of a HelmRelease and of its source, over the defaults; or null.
#[derive(Debug, Clone)]
pub struct HelmRelease {
    /// The unit's `chart.helmRelease`.
    pub release: Node,
    /// The unit's `chart.helmSource`.
    pub source: Node,
    /// Where Flux pulls the chart, in the place of its upstream.
    pub mirror: Option<crate::ChartMirror>,
}

/// Where a chart comes from.
#[derive(Debug, Clone, Hash)]
pub enum ChartLocation {
    /// A Helm repository, or a registry.
    Repository {
        /// Its URL, which may hold credentials: show it only as a parsed URL.
        repo: String,
        /// The chart in the repository.
        name: String,
        /// A version, or a range of them.
        version: String,
    },
    /// A folder of a git repository.
    Git {
        /// It may hold credentials too.
        url: String,
        /// A tag, a branch or a commit.
        reference: String,
        /// The chart's folder, which is empty for the repository's root.
        path: String,
    },
    /// Files of the workspace.
    Local {
        /// Relative to the unit's folder: a chart, its archive, or a folder that has the chart `name`.
        path: String,
        /// The chart in `path`, if that holds several.
        name: Option<String>,
    },
}

impl Chart {
    /// A unit that gives its source a `url` of its own keeps that.
    pub(crate) fn mirrored(mut self, mirror: Option<&crate::ChartMirror>) -> Self {
        if let Some(release) =
            self.helm_release.as_mut().filter(|release| release.source.get("url").is_none())
        {
            release.mirror = mirror.cloned();
        }
        self
    }

    pub(crate) fn read(
        node: &Node,
        unit: &str,
        version: Option<&Version>,
        kubernetes: Option<Version>,
    ) -> Result<Self> {
        let chart: ChartSection = typed::read(node, "chart")?;
        let location = ChartLocation::of(&chart, version).map_err(|error| error.at(node.pos()))?;
        Ok(Self {
            helm_release: HelmRelease::of(&chart, &location)
                .map_err(|error| error.at(node.pos()))?,
            location,
            release_name: chart.release_name.unwrap_or_else(|| unit.into()),
            namespace: chart.namespace.filter(|namespace| !namespace.is_empty()),
            values_files: chart.values_files,
            values: chart.values.map_or_else(Node::empty_map, |values| values.0),
            api_versions: chart.api_versions,
            kubernetes,
            pos: node.pos().clone(),
        })
    }
}

impl ChartLocation {
    /// `version` is the unit's, which a chart has unless it names its own.
    fn of(chart: &ChartSection, version: Option<&Version>) -> Result<Self> {
        let or_units = |own: &Option<String>, message: &str| {
            own.clone().or(version.map(Version::to_string)).ok_or_else(|| Error::input(message))
        };
        let required = |key: &str, value: &Option<String>| {
            let value = value.clone().filter(|value| !value.trim().is_empty());
            value.ok_or_else(|| Error::input(format!("`chart` needs `{key}`")))
        };
        match (chart.repo.clone(), chart.path.clone()) {
            (None, path) if chart.git.is_some() => Ok(Self::Git {
                reference: or_units(
                    &chart.reference,
                    "a chart from git needs `ref`, or the unit's `version`",
                )?,
                url: required("git", &chart.git)?,
                path: path.unwrap_or_default(),
            }),
            _ if chart.git.is_some() || chart.reference.is_some() => {
                Err(Error::input("`ref` goes with `git`, and `git` cannot go with `repo`"))
            }
            (Some(repo), None) if repo.contains("://") => Ok(Self::Repository {
                version: or_units(
                    &chart.version,
                    "a chart from a repository needs the unit's `version`",
                )?,
                name: required("name", &chart.name)?,
                repo,
            }),
            (Some(path), None) | (None, Some(path)) => {
                Ok(Self::Local { path, name: chart.name.clone() })
            }
            _ => Err(Error::input("`chart` needs one of `repo`, `git` and `path`")),
        }
    }
}

impl HelmRelease {
    fn of(chart: &ChartSection, location: &ChartLocation) -> Result<Option<Self>> {
        let [release, source] = [chart.helm_release.0.clone(), chart.helm_source.0.clone()];
        if chart.delivery != Some(Delivery::HelmRelease) {
            return match release.is_null() && source.is_null() {
                true => Ok(None),
                false => {
                    Err(Error::input("`helmRelease` and `helmSource` need `delivery: helmRelease`"))
                }
            };
        }
        if matches!(location, ChartLocation::Local { .. }) {
            return Err(Error::input("Flux cannot install a chart from the unit's folder")
                .hint("take the chart from `repo` or `git`"));
        }
        // The review would show other objects than Flux installs.
        let reviewed =
            ["chart", "chartRef", "releaseName", "targetNamespace", "values", "postRenderers"];
        if let Some((key, node)) = reviewed.iter().find_map(|key| Some((key, release.get(key)?))) {
            let message = format!("`helmRelease.{key}` cannot be set: it follows from the unit");
            return Err(Error::input(message).at(node.pos()));
        }
        let pins = ["ref", "layerSelector"];
        if let Some((key, node)) = pins.iter().find_map(|key| Some((key, source.get(key)?))) {
            let message = format!("`helmSource.{key}` cannot be set: it follows from the lock");
            return Err(Error::input(message).at(node.pos()));
        }
        Ok(Some(Self { mirror: None, release, source }))
    }
}

/// An overlay's `registries`, without the slashes at the ends.
pub(crate) fn read_registries(node: &Node) -> Result<BTreeMap<String, String>> {
    let entry = |(key, value): &(Node, Node)| {
        let [from, to] = [text(key, "registries")?, text(value, "registries")?];
        match [&from, &to].iter().any(|prefix| {
            prefix.is_empty() || prefix.contains("://") || prefix.contains([' ', '@'])
        }) {
            true => Err(Error::input("a registry is written HOST or HOST/PATH").at(key.pos())),
            false => Ok((from.trim_end_matches('/').into(), to.trim_end_matches('/').into())),
        }
    };
    node.pairs().iter().map(entry).collect()
}

/// A unit's `substitute`. As in Flux, a name is that of a shell variable.
pub(crate) fn read_variables(node: &Node) -> Result<BTreeMap<String, String>> {
    let variable = |(key, value): &(Node, Node)| {
        let name = text(key, "substitute")?;
        let mut letters = name.chars();
        let is_name =
            letters.next().is_some_and(|first| first == '_' || first.is_ascii_alphabetic())
                && letters.all(|letter| letter == '_' || letter.is_ascii_alphanumeric());
        if !is_name {
            let hint = "use letters, digits and `_`, and do not start with a digit";
            return Err(Error::input(format!("`{name}` cannot name a variable"))
                .at(key.pos())
                .hint(hint));
        }
        let value = if value.is_null() { String::new() } else { text(value, &name)? };
        Ok((name, value))
    };
    node.pairs().iter().map(variable).collect()
}
