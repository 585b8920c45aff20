//! A request, rendered by the built-in engine. Each chart is parsed once for all its renders.
//!
//! A chart may be rendered more than once for a request: again when the first render shows that
//! some values are secret, and several times when randomness has escaped the engine's trace.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use unitsmith_helm::{
    Chart, ErrorKind, Ignore, Layer, Options, Query, Release, Rendered, Selection, Taint, Trace,
};
use unitsmith_model::{
    ChartFacts, ChartMetadata, Code, Digest, Error, Finding, LiveObjects, Result,
};
use unitsmith_source::Memo;
use unitsmith_yaml::{Node, Origin, Pos};

use super::files::{ChartFiles, Package};
use super::findings::{blind_lookups, chart_error, chart_findings};
use super::marking::Marking;
use super::output::Output;
use super::request::HelmRequest;
use super::{schemas, served, values};

/// With these a chart tells an upgrade from an install.
const UPGRADE_WORDS: [&str; 3] = ["IsUpgrade", "IsInstall", "Release.Revision"];

/// Where randomness has escaped the trace, only a comparison finds it. This many more renders miss the
/// toss of a coin once in a thousand times.
const MORE_RENDERS: usize = 10;

pub(super) struct Engine {
    traces_origins: bool,
    charts: Memo<(Digest, Pos), Result<Arc<LoadedChart>>>,
}

struct LoadedChart {
    chart: Chart,
    tells_upgrades: OnceLock<bool>,
}

impl Engine {
    pub(super) fn new(traces_origins: bool) -> Self {
        Self { traces_origins, charts: Memo::default() }
    }

    pub(super) fn template(&self, request: &HelmRequest) -> Result<Output> {
        let package = &request.chart;
        let loaded = self.charts.get((package.digest(), package.home().clone()), || {
            let chart = load(package).map_err(chart_error)?;
            Ok(Arc::new(LoadedChart { chart, tells_upgrades: OnceLock::new() }))
        })?;
        let mut findings = Vec::new();
        let name = release_name(request, &mut findings)?;
        let mut secrets = request.secrets.clone();
        let mut rendered = self.render(&loaded.chart, request, &name, &secrets)?;
        // Only now is it known that these are secret, and so what else is made from them.
        let hidden = hidden_values(request, &rendered);
        if !hidden.is_empty() {
            secrets.extend(hidden);
            rendered = self.render(&loaded.chart, request, &name, &secrets)?;
        }
        let mut others = (0..if rendered.escapes.volatile { MORE_RENDERS } else { 0 })
            .filter_map(|_| self.render(&loaded.chart, request, &name, &secrets).ok());
        let other = others.find(|other| unmarked(other) != unmarked(&rendered));
        secrets.extend(secret_texts(&rendered).chain(rendered.escapes.secrets.iter().cloned()));

        // kustomize hands a chart its own defaults as if they were the user's.
        let defaults = package.origin("values.yaml");
        let defaults = Pos::new(&defaults, 0, 0);
        let is_own = |file: &str| Some(file) == defaults.file();
        rendered.unused.retain(|unused| !unused.pos.file().is_some_and(is_own));
        findings.extend(chart_findings(&rendered));
        findings.extend(blind_lookups(&rendered.lookups));

        let in_values = |word: &&str| {
            let mut texts = request.values.iter().map(|file| &file.text);
            texts.any(|text| memchr::memmem::find(text, word.as_bytes()).is_some())
        };
        let read = rendered.read.iter().map(|value| (value.path.clone(), value.setting.clone()));
        let facts = ChartFacts {
            inputs: request.inputs(),
            read_values: read.collect(),
            app_version: loaded.chart.app_version().into(),
            metadata: metadata(&loaded.chart),
            tells_upgrades: !rendered.lookups.is_empty()
                || *loaded.tells_upgrades.get_or_init(|| loaded.chart.mentions(&UPGRADE_WORDS))
                || UPGRADE_WORDS.iter().any(in_values),
        };
        let selection = Selection {
            include_crds: request.include_crds,
            no_hooks: request.skip_hooks,
            skip_tests: request.skip_tests,
            show_only: Vec::new(),
        };
        let text = rendered.print(&selection).map_err(chart_error)?;
        let marking = Marking::new(&text, rendered, &selection, self.traces_origins);
        let other = other.and_then(|other| other.print(&selection).ok());
        Ok(Output::of_engine((text, other), marking, (findings, secrets, facts)))
    }

    fn render(
        &self,
        chart: &Chart,
        request: &HelmRequest,
        name: &str,
        secrets: &[String],
    ) -> Result<Rendered> {
        let layers =
            request.values.iter().map(|file| Ok(values::layer(file)?.with_secrets(secrets)));
        let layers: Vec<Layer> = layers.collect::<Result<_>>()?;
        let lookup = |query: &Query| answer(&**request.cluster.as_ref()?, query);
        let mut options = Options {
            values: &layers,
            release: Release {
                name: name.into(),
                namespace: request.namespace.as_deref().unwrap_or("default").into(),
                is_upgrade: request.is_upgrade,
                revision: if request.is_upgrade { 2 } else { 1 },
            },
            lookup: Some(&lookup),
            trace: Trace { origins: self.traces_origins, unused_values: true },
            ..Options::default()
        };
        let capabilities = &mut options.capabilities;
        if let Some(version) = request.kube_version.as_ref().filter(|own| !own.is_empty()) {
            capabilities.kube_version = version.clone();
        }
        if request.hides_retired_apis {
            served::drop_retired(&mut capabilities.api_versions, &capabilities.kube_version);
        }
        capabilities.api_versions.extend_from_slice(&request.api_versions);
        let mut rendered = chart.render(&options);
        let failure = |rendered: &Result<_, unitsmith_helm::Error>| {
            rendered.as_ref().err().map(|why| why.kind())
        };
        // A schema may name any file or host, and a chart is not trusted with those.
        if failure(&rendered) == Some(ErrorKind::Unsupported)
            && schemas::refer_outside(request.chart.files())
        {
            options.skip_schema_validation = true;
            rendered = chart.render(&options);
        }
        // Only a trace knows which template line printed a bad one, and most renders need none.
        let needs_lines = failure(&rendered) == Some(ErrorKind::Output)
            || rendered.as_ref().is_ok_and(|own| !own.warnings.is_empty());
        if needs_lines && !options.trace.origins {
            options.trace.origins = true;
            rendered = chart.render(&options);
        }
        rendered.map_err(chart_error)
    }
}

fn metadata(chart: &Chart) -> ChartMetadata {
    let is_kept = |(key, _): &&(String, String)| ChartMetadata::ANNOTATIONS.contains(&key.as_str());
    ChartMetadata {
        name: chart.name().into(),
        version: chart.version().into(),
        kube_version: chart.kube_version().into(),
        link: chart.sources().first().cloned().unwrap_or_default(),
        annotations: chart.annotations().iter().filter(is_kept).cloned().collect(),
    }
}

fn load(package: &Package) -> Result<Chart, unitsmith_helm::Error> {
    let namer = |path: &str| package.origin(path);
    let files = match package.files() {
        ChartFiles::Archive(bytes) => return Chart::from_archive(bytes, &namer),
        ChartFiles::Folder(files) => files,
    };
    let rules = files.iter().find(|(path, _)| path == ".helmignore");
    let ignore = Ignore::parse(rules.map_or(&[], |(_, text)| text), &namer(".helmignore"))?;
    let is_kept = |(path, _): &&(PathBuf, Vec<u8>)| {
        let is_ignored = |(depth, part): (usize, &Path)| {
            part != "" && ignore.ignores(&part.to_string_lossy(), depth > 0)
        };
        !path.ancestors().enumerate().any(is_ignored)
    };
    // helm reads a folder in this order.
    let mut kept: Vec<_> = files.iter().filter(is_kept).collect();
    kept.sort_by_key(|(path, _)| path);
    let named = kept.iter().map(|(path, bytes)| (path.to_string_lossy().into(), bytes.clone()));
    Chart::load(named.collect(), &namer)
}

fn release_name(request: &HelmRequest, findings: &mut Vec<Finding>) -> Result<String> {
    let template = match (&request.release_name, &request.name_template) {
        (Some(_), Some(_)) => {
            return Err(Error::input("a release takes a name or a `nameTemplate`, not both"));
        }
        (Some(name), None) => return Ok(name.clone()),
        (None, None) => return Ok(Release::default().name),
        (None, Some(template)) => template,
    };
    // As a comment, any name is a manifest.
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: name, version: 1.0.0}".to_string()),
        ("templates/name", format!("#{template}")),
    ];
    let files = files.map(|(path, text)| (path.to_string(), text.into_bytes()));
    let rendered = Chart::load(files.into(), &|_| Origin::upstream("nameTemplate"))
        .and_then(|chart| chart.render(&Options::default()))
        .map_err(|why| Error::input(format!("`nameTemplate`: {}", why.message())))?;
    let mut spans = rendered.manifests.iter().flat_map(|manifest| &manifest.spans);
    if spans.any(|span| span.taint.has(Taint::VOLATILE)) {
        let message = "`nameTemplate` gives the release another name with every render";
        let finding = Finding::warning(Code::NondeterministicRender, message);
        findings.push(finding.hint("set `releaseName`"));
    }
    let text = rendered.manifests.first().and_then(|manifest| manifest.text.get(1..));
    Ok(String::from_utf8_lossy(text.unwrap_or_default()).into())
}

/// As the API server would: an object, or for no name a list.
fn answer(cluster: &dyn LiveObjects, query: &Query) -> Option<Node> {
    let group = query.api_version.split_once('/').unwrap_or_default().0;
    let found = cluster.find(group, &query.kind, &query.namespace, &query.name);
    let mut nodes = found.iter().map(|object| as_stored(object.node()));
    if !query.name.is_empty() {
        return nodes.next();
    }
    Some(Node::map([
        ("apiVersion", query.api_version.as_str().into()),
        ("kind", format!("{}List", query.kind).into()),
        ("items", Node::seq(nodes)),
    ]))
}

/// The API server moves a Secret's `stringData` into its `data`.
fn as_stored(object: &Node) -> Node {
    let mut stored = object.clone();
    if object.str_at(&["kind"]) == Some("Secret") {
        for (key, value) in stored.remove("stringData").iter().flat_map(Node::entries) {
            stored.set_at(&["data", key], BASE64_STANDARD.encode(value.text().unwrap_or_default()));
        }
    }
    stored
}

/// The values that went into a Secret and were not known to be secret. One that the chart also
/// prints in the open, such as a host's name, is not, unless its own name says so.
fn hidden_values(request: &HelmRequest, rendered: &Rendered) -> Vec<String> {
    let named = std::cell::LazyCell::new(|| values::named(&request.values));
    let is_open = |text: &str| {
        let mut open = rendered.manifests.iter().filter(|manifest| manifest.kind != "Secret");
        open.any(|manifest| memchr::memmem::find(&manifest.text, text.as_bytes()).is_some())
    };
    let is_hidden = |text: &&String| {
        !text.is_empty()
            && !request.secrets.contains(text)
            && (!is_open(text) || named.contains(text))
    };
    rendered.in_secrets.iter().filter(is_hidden).cloned().collect()
}

/// The text between the spans that are marked as random or the time.
fn unmarked(rendered: &Rendered) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    for manifest in &rendered.manifests {
        let mut done = 0;
        for span in manifest.spans.iter().filter(|span| span.taint.has(Taint::VOLATILE)) {
            parts.extend(manifest.text.get(done..span.range.start).filter(|part| !part.is_empty()));
            done = span.range.end;
        }
        parts.extend(manifest.text.get(done..));
    }
    parts
}

/// All that the chart has printed of secret values, or made from them.
fn secret_texts(rendered: &Rendered) -> impl Iterator<Item = String> {
    rendered.manifests.iter().flat_map(|manifest| {
        let spans = manifest.spans.iter().filter(|span| span.taint.has(Taint::SECRET));
        spans.map(|span| String::from_utf8_lossy(&manifest.text[span.range.clone()]).trim().into())
    })
}
