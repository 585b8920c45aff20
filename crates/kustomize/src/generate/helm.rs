//! `helmCharts`: works out the arguments and the values, and leaves Helm to the host.

use std::path::Path;

use unitsmith_model::{EntryKind, Error, Obstacle, Result};
use unitsmith_yaml::{Node, Origin, Pos};

use crate::config::{Fields, Text};
use crate::parsed::File;
use crate::resource::Resource;
use crate::run::Run;
use crate::scope::Scope;
use crate::{Chart, ChartRequest, Charts, ValuesFile, documents, patch};

#[derive(Default)]
pub(crate) struct HelmGlobals {
    chart_home: Option<Text>,
}

impl HelmGlobals {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        // Helm's own state lives in the host's cache.
        f.text("configHome")?;
        Ok(Self { chart_home: f.text("chartHome")? })
    }
}

#[derive(Default)]
pub(crate) struct HelmChart {
    pos: Pos,
    name: Option<Text>,
    version: Option<Text>,
    repo: Option<Text>,
    release_name: Option<Text>,
    namespace: Option<Text>,
    name_template: Option<Text>,
    kube_version: Option<Text>,
    api_versions: Vec<Text>,
    values_file: Option<Text>,
    more_values_files: Vec<Text>,
    values_inline: Option<Node>,
    values_merge: Option<Text>,
    include_crds: bool,
    skip_hooks: bool,
    skip_tests: bool,
    debug: bool,
}

impl HelmChart {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        // It is passed to `helm template` alone, where the chart is already chosen.
        f.flag("devel")?;
        Ok(Self {
            pos: f.pos().clone(),
            name: f.text("name")?,
            version: f.text("version")?,
            repo: f.text("repo")?,
            release_name: f.text("releaseName")?,
            namespace: f.text("namespace")?,
            name_template: f.text("nameTemplate")?,
            kube_version: f.text("kubeVersion")?,
            api_versions: f.texts("apiVersions")?,
            values_file: f.text("valuesFile")?,
            more_values_files: f.texts("additionalValuesFiles")?,
            values_inline: f.map("valuesInline")?.cloned(),
            values_merge: f.text("valuesMerge")?,
            include_crds: f.flag("includeCRDs")?,
            skip_hooks: f.flag("skipHooks")?,
            skip_tests: f.flag("skipTests")?,
            debug: f.flag("debug")?,
        })
    }

    /// An entry of `helmChartInflationGenerator`.
    pub(crate) fn read_legacy(f: &mut Fields) -> Result<(Self, Option<HelmGlobals>)> {
        for unused in ["chartRepoName", "helmBin", "helmHome", "releaseNamespace"] {
            f.text(unused)?;
        }
        f.texts("extraArgs")?;
        let chart = Self {
            pos: f.pos().clone(),
            name: f.text("chartName")?,
            version: f.text("chartVersion")?,
            repo: f.text("chartRepoUrl")?,
            release_name: f.text("releaseName")?,
            values_file: f.text("values")?,
            values_inline: f.map("valuesLocal")?.cloned(),
            values_merge: f.text("valuesMerge")?,
            ..Self::default()
        };
        Ok((chart, f.text("chartHome")?.map(|home| HelmGlobals { chart_home: Some(home) })))
    }

    pub(crate) fn generate(
        &self,
        run: &Run,
        scope: &Scope,
        globals: &HelmGlobals,
    ) -> Result<Vec<Resource>> {
        self.render(run, scope, globals).map_err(|error| error.at(&self.pos))
    }

    fn render(&self, run: &Run, scope: &Scope, globals: &HelmGlobals) -> Result<Vec<Resource>> {
        let helm = run.options.charts.ok_or_else(|| {
            Error::input("this kustomization has a Helm chart, and Helm is not enabled")
                .obstacle(Obstacle::HelmDisabled)
        })?;
        let name = self.name.as_deref().ok_or_else(|| Error::input("the chart has no `name`"))?;
        let chart = self.locate(helm, scope, globals, name)?;
        let mut values = vec![self.values(run, scope, &chart)?];
        for path in &self.more_values_files {
            let file = scope.folder.read(run, path)?;
            values.push(ValuesFile::new(&file.bytes, file.origin));
        }
        let owned = |text: Option<&Text>| text.map(Text::to_string);
        let output = helm.template(&ChartRequest {
            chart,
            release_name: owned(self.release_name.as_ref()),
            namespace: owned(self.namespace.as_ref().or(scope.namespace.as_ref())),
            name_template: owned(self.name_template.as_ref()),
            values,
            api_versions: match &self.api_versions[..] {
                [] => run.options.api_versions.to_vec(),
                own => own.iter().map(Text::to_string).collect(),
            },
            kube_version: self.kube_version.as_deref().or(run.options.kube_version).map(Into::into),
            include_crds: self.include_crds,
            skip_tests: self.skip_tests,
            skip_hooks: self.skip_hooks,
            debug: self.debug,
        })?;
        let file =
            File { bytes: output.text.into(), origin: Origin::upstream(format!("chart {name}")) };
        let resource = |mut node| {
            (output.finish)(&mut node);
            let mut resource = Resource::new(node, &run.schema);
            resource.ledger.from_chart = true;
            resource.stringify_annotations();
            resource
        };
        Ok(documents::objects(run, &file)?.into_iter().map(resource).collect())
    }

    /// A copy under `chartHome` wins. One that is fetched is not written there.
    fn locate(
        &self,
        helm: &dyn Charts,
        scope: &Scope,
        globals: &HelmGlobals,
        name: &str,
    ) -> Result<Chart> {
        let mut path = Path::new(globals.chart_home.as_deref().unwrap_or("charts")).to_path_buf();
        if let (Some(_), Some(version)) = (&self.repo, &self.version) {
            path.push(format!("{name}-{version}"));
        }
        path.push(name);
        let fs = scope.folder.fs.clone();
        match (fs.resolve(&scope.folder.path.join(&path)), &self.repo) {
            (Ok(found), _) if found.kind == EntryKind::Folder => Ok(Chart { fs, path: found.path }),
            (_, Some(repo)) => helm.fetch(repo, name, self.version.as_deref()),
            (_, None) => Err(Error::input(format!(
                "there is no chart in `{}`, and no `repo`",
                path.display()
            ))),
        }
    }

    fn values(&self, run: &Run, scope: &Scope, chart: &Chart) -> Result<ValuesFile> {
        let mode = self.values_merge.as_deref().unwrap_or("override");
        if !matches!(mode, "override" | "merge" | "replace") {
            return Err(Error::input("`valuesMerge` takes override, merge or replace"));
        }
        let inline = self.values_inline.as_ref().filter(|inline| !inline.pairs().is_empty());
        if let Some(inline) = inline.filter(|_| mode == "replace") {
            return ValuesFile::of_tree(inline);
        }
        let own = Text::new(&chart.path.join("values.yaml").to_string_lossy(), &self.pos);
        let file = match &self.values_file {
            Some(path) => scope.folder.read(run, path)?,
            None if std::sync::Arc::ptr_eq(&chart.fs, &scope.folder.fs) => {
                scope.folder.read(run, &own)?
            }
            None => {
                let bytes = chart.fs.read(Path::new(&*own));
                let bytes = bytes.map_err(|cause| {
                    Error::input(format!("the chart has no values.yaml: {cause}"))
                })?;
                File { bytes: bytes.into(), origin: chart.fs.origin(Path::new(&*own)) }
            }
        };
        let Some(inline) = inline else { return Ok(ValuesFile::new(&file.bytes, file.origin)) };
        let documents = unitsmith_yaml::parse(&file.bytes, &file.origin)?;
        let from_file = documents.into_iter().next().unwrap_or_else(Node::empty_map);
        let (under, over) =
            if mode == "merge" { (inline, &from_file) } else { (&from_file, inline) };
        let merged = patch::merge(&run.schema, under, over)?.0.unwrap_or_default();
        Ok(ValuesFile::written_as(unitsmith_yaml::emit_in_order(&merged)?, &merged))
    }
}
