use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use unitsmith_model::{Digest, Error, Result, Version};
use unitsmith_yaml::{Node, Pos};

use unitsmith_model::fields::{Fields, text};

/// All that decides a unit's objects, apart from the files that it names. It holds nothing else of
/// its overlay, so two overlays with equal recipes can share one render.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Recipe {
    pub folder: PathBuf,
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
        let scalar = node.scalar().map(|it| (it.text(), it.style() as u8, it.tag() as u8));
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
#[non_exhaustive]
pub struct Layer {
    pub folder: PathBuf,
    pub kustomization: Node,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Chart {
    pub location: ChartLocation,
    pub release_name: String,
    pub namespace: Option<String>,
    /// Relative to the unit's folder. They apply in order, and `values` last.
    pub values_files: Vec<String>,
    pub values: Node,
    pub api_versions: Vec<String>,
    pub kubernetes: Option<Version>,
    /// Set if Flux installs the chart, and is not given its objects.
    pub helm_release: Option<HelmRelease>,
    pub pos: Pos,
}

/// Fields for the `spec` of a HelmRelease and of its source, over the defaults; or null.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HelmRelease {
    pub release: Node,
    pub source: Node,
    /// Where Flux pulls the chart, in the place of its upstream.
    pub mirror: Option<crate::ChartMirror>,
}

#[derive(Debug, Clone, Hash)]
pub enum ChartLocation {
    /// `repo` may hold credentials: show it only as a parsed URL.
    Repository { repo: String, name: String, version: String },
    /// A folder of a git repository, whose URL may hold credentials too.
    Git { url: String, reference: String, path: String },
    /// Relative to the unit's folder: a chart, its archive, or a folder that has the chart `name`.
    Local { path: String, name: Option<String> },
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
        let keys = [
            "repo",
            "name",
            "version",
            "path",
            "releaseName",
            "namespace",
            "values",
            "valuesFiles",
            "apiVersions",
            "git",
            "ref",
            "delivery",
            "helmRelease",
            "helmSource",
        ];
        let fields = Fields::new(node, "`chart`", &keys)?;
        let wrong = |message: &str| Error::input(message).at(node.pos());
        let location = match (fields.text("repo")?, fields.text("path")?) {
            (None, path) if fields.get("git").is_some() => {
                let reference = fields.text("ref")?.or(version.map(Version::to_string));
                let reference = reference.ok_or_else(|| {
                    wrong("a chart from git needs `ref`, or the unit's `version`")
                })?;
                ChartLocation::Git {
                    url: fields.required_text("git")?,
                    reference,
                    path: path.unwrap_or_default(),
                }
            }
            _ if fields.get("git").or(fields.get("ref")).is_some() => {
                return Err(wrong("`ref` goes with `git`, and `git` cannot go with `repo`"));
            }
            (Some(repo), None) if repo.contains("://") => {
                let version = fields.text("version")?.or(version.map(Version::to_string));
                let version = version
                    .ok_or_else(|| wrong("a chart from a repository needs the unit's `version`"))?;
                ChartLocation::Repository { repo, name: fields.required_text("name")?, version }
            }
            (Some(path), None) | (None, Some(path)) => {
                ChartLocation::Local { path, name: fields.text("name")? }
            }
            _ => return Err(wrong("`chart` needs one of `repo`, `git` and `path`")),
        };
        Ok(Self {
            helm_release: HelmRelease::read(&fields, &location)
                .map_err(|error| error.at(node.pos()))?,
            location,
            release_name: fields.text("releaseName")?.unwrap_or_else(|| unit.into()),
            namespace: fields.text("namespace")?.filter(|namespace| !namespace.is_empty()),
            values_files: fields.texts("valuesFiles")?,
            values: fields.map("values")?.cloned().unwrap_or_else(Node::empty_map),
            api_versions: fields.texts("apiVersions")?,
            kubernetes,
            pos: node.pos().clone(),
        })
    }
}

impl HelmRelease {
    fn read(fields: &Fields, location: &ChartLocation) -> Result<Option<Self>> {
        let [release, source] = [fields.map("helmRelease")?, fields.map("helmSource")?];
        match fields.text("delivery")?.as_deref().unwrap_or("objects") {
            "objects" if release.or(source).is_none() => return Ok(None),
            "objects" => {
                return Err(Error::input(
                    "`helmRelease` and `helmSource` need `delivery: helmRelease`",
                ));
            }
            "helmRelease" => {}
            _ => return Err(Error::input("`delivery` must be `objects` or `helmRelease`")),
        }
        if matches!(location, ChartLocation::Local { .. }) {
            return Err(Error::input("Flux cannot install a chart from the unit's folder")
                .hint("take the chart from `repo` or `git`"));
        }
        // The review would show other objects than Flux installs.
        let reviewed =
            ["chart", "chartRef", "releaseName", "targetNamespace", "values", "postRenderers"];
        if let Some((key, node)) = reviewed.iter().find_map(|key| Some((key, release?.get(key)?))) {
            let message = format!("`helmRelease.{key}` cannot be set: it follows from the unit");
            return Err(Error::input(message).at(node.pos()));
        }
        let [release, source] = [release, source].map(|node| node.cloned().unwrap_or_default());
        let pins = ["ref", "layerSelector"];
        if let Some((key, node)) = pins.iter().find_map(|key| Some((key, source.get(key)?))) {
            let message = format!("`helmSource.{key}` cannot be set: it follows from the lock");
            return Err(Error::input(message).at(node.pos()));
        }
        Ok(Some(Self { mirror: None, release, source }))
    }
}

pub(crate) fn read_registries(node: &Node) -> Result<BTreeMap<String, String>> {
    let entry = |(key, value): &(Node, Node)| {
        let [from, to] = [text(key, "registries")?, text(value, "registries")?];
        match [&from, &to]
            .iter()
            .any(|it| it.is_empty() || it.contains("://") || it.contains([' ', '@']))
        {
            true => Err(Error::input("a registry is written HOST or HOST/PATH").at(key.pos())),
            false => Ok((from.trim_end_matches('/').into(), to.trim_end_matches('/').into())),
        }
    };
    node.pairs().iter().map(entry).collect()
}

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
