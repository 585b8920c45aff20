//! The chart of a HelmRelease, as source-controller would package it.
//!
//! It comes from a Helm repository, from a folder or an archive in another source, or from a
//! `chartRef`. A folder that the user puts in a source's place may hold another version than the
//! one that is asked for. That is recorded, since a failure of such a chart proves nothing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Error, Fs, Object, Result, Version, VersionRange};
use unitsmith_source::Url;
use unitsmith_yaml::{Node, Origin};

use unitsmith_engines::{ChartFiles, Host, Package, with_dependencies};
use unitsmith_model::fields::merge;

use crate::repository::cluster::{Cluster, is_custom};
use crate::repository::reconciler::Reconciler;
use crate::repository::scope::Scope;
use crate::repository::source::{ROOT, Tree, best, require_known, undefined};
use crate::spec::{Name, is_set, relative, text};

pub(in crate::repository) struct Chart {
    pub(super) package: Arc<Package>,
    /// The name in its `Chart.yaml`.
    pub(in crate::repository) name: String,
    pub(in crate::repository) version: Option<Version>,
    /// The repository and the name under which it is published, if it is used as it is there.
    pub(in crate::repository) published: Option<(Url, String)>,
    /// The HelmRepository or the OCIRepository that serves it.
    pub(in crate::repository) source: Option<Object>,
    /// The version that is asked for, if a folder that stands for its repository has another.
    pub(in crate::repository) stands_for: Option<String>,
}

impl Chart {
    pub(super) fn of(scope: &Scope, reconciler: &Reconciler) -> Result<Self> {
        let (chart, path) =
            match (reconciler.spec.get("chartRef"), reconciler.spec.at(&["chart", "spec"])) {
                (Some(source), _) => {
                    (Self::referred(scope, &reconciler.refers(source)), &["chartRef"][..])
                }
                (None, Some(spec)) => {
                    (Self::specified(scope, spec, &reconciler.name.namespace), &["chart"][..])
                }
                _ => (
                    Err(Error::input("the HelmRelease has neither `chart` nor `chartRef`")),
                    &[][..],
                ),
            };
        chart.map_err(|error| error.at(reconciler.pos(path)))
    }

    fn referred(scope: &Scope, name: &Name) -> Result<Self> {
        let object =
            scope.cluster.get(name).filter(|_| !scope.trees.is_mapped(scope.cluster, name));
        let spec = object.as_ref().and_then(|object| object.node().get("spec"));
        if let Some(spec) = spec.filter(|_| name.kind == "HelmChart") {
            return Self::specified(scope, spec, &name.namespace);
        }
        let tree = scope.trees.get(scope.cluster, name)?;
        let top = Path::new(ROOT);
        let inner = tree.list(top).unwrap_or_default().into_iter().map(|name| top.join(name));
        let folder =
            [top.into()].into_iter().chain(inner).find(|candidate| is_chart(&tree, candidate));
        let folder = folder.ok_or_else(|| Error::input(format!("{name} holds no chart")))?;
        let mut chart = Self::in_tree(scope, &tree, &folder)?;
        let address = spec.and_then(|spec| text(spec, &["url"]).rsplit_once('/'));
        let is_tagged = tree.version.is_some() && tree.version == chart.version;
        chart.published = address
            .filter(|_| is_tagged && name.kind == "OCIRepository")
            .and_then(|(repository, name)| Some((repository.parse().ok()?, name.into())));
        if object.is_none() && name.kind == "OCIRepository" {
            let reference =
                scope.cluster.peek(name).and_then(|own| own.node().at(&["spec", "ref"]));
            let wanted = reference.and_then(|own| own.get("semver").or(own.get("tag")));
            chart.compare_version(wanted.map_or("", |own| text(own, &[])));
        }
        chart.source = object;
        Ok(chart)
    }

    /// `spec` is that of a HelmChart, or the same inside a HelmRelease.
    fn specified(scope: &Scope, spec: &Node, namespace: &str) -> Result<Self> {
        let source =
            spec.get("sourceRef").ok_or_else(|| Error::input("the chart has no `sourceRef`"))?;
        let (source, name) = (Name::referred(source, "", namespace), text(spec, &["chart"]));
        let wanted =
            Some(text(spec, &["version"])).filter(|version| !version.is_empty()).unwrap_or("*");
        let is_repository = source.kind == "HelmRepository";
        let (mut chart, tree) = if is_repository && !scope.trees.is_mapped(scope.cluster, &source) {
            let object = scope
                .cluster
                .get(&source)
                .ok_or_else(|| undefined(scope.options.names, scope.cluster, &source))?;
            require_known(scope.options.names, &source, &object)?;
            let url: Url = text(object.node(), &["spec", "url"]).parse()?;
            let chart = Self::from_repository(scope, &url, name, wanted).map_err(|error| {
                let mapped =
                    format!("--source HelmRepository/{}=DIR reads it from a folder", source.name);
                let hint = error.finding().hint.clone().unwrap_or(mapped);
                error.hint(hint)
            })?;
            (Self { published: Some((url, name.into())), source: Some(object), ..chart }, None)
        } else {
            let tree = scope.trees.get(scope.cluster, &source)?;
            let path = match is_repository {
                true => in_folder(&tree, name, wanted)?,
                false => Path::new(ROOT).join(relative(name)),
            };
            (Self::in_tree(scope, &tree, &path)?, Some(tree).filter(|_| !is_repository))
        };
        if is_repository && chart.source.is_none() {
            chart.compare_version(wanted);
        }
        chart.choose_values(spec, tree.as_deref())?;
        Ok(chart)
    }

    /// `wanted` is a version or a range. A tag such as `latest` is neither, and tells nothing.
    fn compare_version(&mut self, wanted: &str) {
        let range = wanted.parse::<VersionRange>().ok().filter(|_| !["", "*"].contains(&wanted));
        let differs =
            range.zip(self.version.as_ref()).is_some_and(|(range, own)| !range.matches(own));
        self.stands_for = differs.then(|| wanted.into());
    }

    fn from_repository(scope: &Scope, url: &Url, name: &str, wanted: &str) -> Result<Self> {
        let (sources, home) = (&scope.builds.sources, Origin::upstream(name));
        let unpacked = |version: &str| {
            let download = sources.chart(url, name, version)?;
            let key = format!("{name} {}", download.entry.source.digest);
            Self::once(scope, key, || Self::unpack(&download.bytes, &home))
        };
        let chart = unpacked(wanted)?;
        if chart
            .version
            .as_ref()
            .is_none_or(|own| own.is_semver_to_flux() || own.as_str() == wanted)
        {
            return Ok(chart);
        }
        // helm takes a version such as `20240115` into a range, and Flux does not.
        let version =
            best(sources.fetcher().chart_versions(url, name)?.into_iter(), &wanted.parse()?);
        let version = version.ok_or_else(|| {
            Error::input(format!("{url} has no `{name}` in the range `{wanted}`"))
        })?;
        unpacked(version.as_str())
    }

    /// Many releases share a few charts, and reading one costs more than rendering it.
    fn once(
        scope: &Scope,
        key: String,
        read: impl FnOnce() -> Result<Arc<Package>>,
    ) -> Result<Self> {
        Self::new(scope.trees.charts.get(key, read)?)
    }

    fn unpack(archive: &[u8], home: &Arc<Origin>) -> Result<Arc<Package>> {
        let files = unitsmith_source::archive::unpack(archive);
        let files =
            files.map_err(|cause| Error::input(format!("cannot unpack the chart: {cause}")))?;
        let inside = |(path, bytes): (String, _)| Some((path.split_once('/')?.1.into(), bytes));
        // It has had its effect, and Helm would apply it to a folder again.
        let is_kept = |(path, _): &(PathBuf, _)| !path.ends_with(".helmignore");
        let files = files.into_iter().filter_map(inside).filter(is_kept).collect();
        Ok(Package::new(ChartFiles::Folder(files), home))
    }

    fn new(package: Arc<Package>) -> Result<Self> {
        let mut chart = Self {
            package,
            name: String::new(),
            version: None,
            published: None,
            source: None,
            stands_for: None,
        };
        let metadata =
            chart.yaml("Chart.yaml").ok_or_else(|| Error::input("the chart has no Chart.yaml"))?;
        let metadata = metadata?;
        chart.name = text(&metadata, &["name"]).into();
        chart.version = text(&metadata, &["version"]).parse().ok();
        Ok(chart)
    }

    /// By their path in the chart.
    pub(in crate::repository) fn files(&self) -> &[(PathBuf, Vec<u8>)] {
        match self.package.files() {
            ChartFiles::Folder(files) => files,
            ChartFiles::Archive(_) => &[],
        }
    }

    fn yaml(&self, name: &str) -> Option<Result<Node>> {
        let (_, bytes) = self.files().iter().find(|(path, _)| *path == Path::new(name))?;
        let parsed = unitsmith_yaml::parse(bytes, &Origin::upstream(name));
        Some(parsed.map(|mut all| all.pop().unwrap_or_default()).map_err(Error::from))
    }

    fn in_tree(scope: &Scope, tree: &Arc<Tree>, path: &Path) -> Result<Self> {
        // A walk keeps each tree that it has opened, so no two have one address.
        Self::once(scope, format!("{:p} {path:?}", Arc::as_ptr(tree)), || {
            let (inputs, home) = (scope.builds.over(tree.clone()), tree.origin(path));
            match with_dependencies(&Host::new(&inputs), &**tree, path)? {
                ChartFiles::Archive(bytes) => Self::unpack(&bytes, &home),
                folder => Ok(Package::new(folder, &home)),
            }
        })
    }

    /// `valuesFiles` take the place of the chart's defaults. They start in its source, if that is
    /// more than the chart.
    fn choose_values(&mut self, spec: &Node, tree: Option<&Tree>) -> Result<()> {
        let names = spec.items_at(&["valuesFiles"]);
        if names.is_empty() {
            return Ok(());
        }
        let mut values = Node::empty_map();
        for entry in names {
            let name = relative(text(entry, &[]));
            let path = Path::new(ROOT).join(&name);
            let file = match tree {
                Some(tree) => {
                    tree.kind(&path).map(|_| Ok(tree.read_yaml(&path)?.pop().unwrap_or_default()))
                }
                None => self.yaml(&name),
            };
            match file.transpose()? {
                Some(file) if file.is_map() => merge(&mut values, &file.as_yaml_1_1()),
                Some(_) => {}
                None if is_set(spec, &["ignoreMissingValuesFiles"]) => {}
                None => return Err(Error::input(format!("there is no `{name}`")).at(entry.pos())),
            }
        }
        let mut files = self.files().to_vec();
        files.retain(|(path, _)| *path != Path::new("values.yaml"));
        files.push(("values.yaml".into(), unitsmith_yaml::emit(&values)?.into()));
        // It is no longer what its folder holds.
        self.package = Package::published(ChartFiles::Folder(files), &self.name);
        self.published = None;
        Ok(())
    }

    /// The cluster's custom APIs that the chart may ask about. Others would only spoil the cache.
    pub(super) fn api_versions(&self, cluster: &Cluster) -> Vec<String> {
        let has = |text: &[u8], word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        let texts = self.files().iter().map(|(_, bytes)| bytes);
        let asking: Vec<_> = texts.filter(|text| has(text, "APIVersions")).collect();
        let is_named = |api: &String| {
            let group = format!("{}/", api.split('/').next().unwrap_or_default());
            asking.iter().any(|text| has(text, &group))
        };
        let all = if asking.is_empty() { Vec::new() } else { cluster.api_versions() };
        all.into_iter().filter(is_named).collect()
    }

    /// It asks for a custom API that the cluster is not known to have.
    pub(in crate::repository) fn misses_api(&self, cluster: &Cluster) -> bool {
        let asks = |(_, bytes): &&(PathBuf, Vec<u8>)| {
            memchr::memmem::find(bytes, b"APIVersions").is_some()
        };
        let is_missed = |quoted: &str| {
            let group = quoted.split_once("/v").map_or("", |(group, _)| group);
            // No chart brings OpenShift's.
            let is_group = !group.contains([' ', '/']) && !group.ends_with(".openshift.io");
            is_group && is_custom(group) && !cluster.serves(group)
        };
        self.files().iter().filter(asks).any(|(_, bytes)| {
            let text = String::from_utf8_lossy(bytes);
            let lines = text.lines().filter(|line| line.contains("APIVersions"));
            lines.flat_map(|line| line.split('"')).any(is_missed)
        })
    }
}

fn is_chart(tree: &Tree, folder: &Path) -> bool {
    tree.kind(&folder.join("Chart.yaml")).is_some()
}

/// In a folder that stands for a Helm repository: `NAME/`, the folder itself, or `NAME-VERSION.tgz`.
fn in_folder(tree: &Tree, name: &str, wanted: &str) -> Result<PathBuf> {
    let top = Path::new(ROOT);
    if let Some(folder) = [top.join(relative(name)), top.into()]
        .into_iter()
        .find(|candidate| is_chart(tree, candidate))
    {
        return Ok(folder);
    }
    let files = tree.list(top).unwrap_or_default();
    let version = |file: &String| {
        file.strip_prefix(name)?.strip_prefix('-')?.strip_suffix(".tgz")?.parse().ok()
    };
    let versions = || files.iter().filter_map(version);
    let exact = versions().find(|found: &Version| found.as_str() == wanted);
    let found = exact.or_else(|| best(versions(), &wanted.parse().ok()?));
    let missing = || {
        Error::environment(format!("the folder has neither `{name}/` nor `{name}-{wanted}.tgz`"))
    };
    Ok(top.join(format!("{name}-{}.tgz", found.ok_or_else(missing)?)))
}
