//! What helm-controller installs for a HelmRelease.
//!
//! The chart is rendered with the merged values and the cluster's custom APIs, and then goes
//! through the post-renderers. That render is an install. A chart that can tell an upgrade from one
//! also gets an upgrader, with which a diff renders it again over the old side's objects.

mod chart;
mod values;

use std::sync::Arc;

use unitsmith_engines::{
    DEFAULT_KUBERNETES, HelmRequest, Pass, Printed, Tools, fill_namespaces, volatile,
};
use unitsmith_kustomize::ValuesFile;
use unitsmith_model::{
    Code, Digest, Finding, MemoryFs, Object, ReleaseSettings, Result, Role, Severity, Upgraded,
    Upgrader,
};
use unitsmith_source::Sources;
use unitsmith_yaml::Node;

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::{Diagnostics, Scope, Uncertainty};
use crate::apply::{add_patches_and_images, blank_kustomization, build_over};
use crate::protection::Pruner;
use crate::spec::text;
use crate::{install, settings};
pub(super) use chart::Chart;
pub(super) use values::Values;

pub(super) struct Inputs {
    pub(super) chart: Chart,
    pub(super) values: Values,
    pub(super) settings: ReleaseSettings,
    pub(super) api_versions: Vec<String>,
    /// Set if an upgrade may render the chart otherwise.
    pub(super) upgrader: Option<Upgrader>,
}

/// All that the render of one release needs.
struct Job {
    request: HelmRequest,
    reconciler: Reconciler,
    settings: ReleaseSettings,
    tools: Tools,
    sources: Sources,
}

pub(super) fn render(
    scope: &Scope,
    reconciler: &Reconciler,
    notes: &mut Diagnostics,
) -> Result<(Arc<Built>, Inputs)> {
    let values = Values::of(scope, reconciler, notes)?;
    let chart = Chart::of(scope, reconciler)?;
    let mut settings = settings::helm_release(&reconciler.object, &reconciler.name.namespace);
    settings.chart = Some(chart.name.clone());
    let api_versions = chart.api_versions(scope.cluster);

    let mut request = HelmRequest::new(chart.package.clone());
    request.release_name = Some(settings.name.clone());
    request.namespace = Some(settings.namespace.clone());
    request.set_cluster_apis(&api_versions);
    request.hides_retired_apis = true;
    let kubernetes = scope.options.kubernetes.as_ref();
    request.kube_version =
        Some(kubernetes.map_or(DEFAULT_KUBERNETES, |version| version.as_str()).into());
    request.values = vec![ValuesFile::of_tree(&values.node)?];
    request.secrets = notes.secrets.clone();
    let assumed = &scope.options.assumed;
    if !assumed.is_empty() {
        request.cluster = Some(Arc::new(assumed.clone()));
    }

    let (digest, stands_for) = (request.digest().hex(), chart.stands_for.as_deref());
    let key = [
        reconciler.object.yaml(),
        &digest,
        &reconciler.name.namespace,
        stands_for.unwrap_or_default(),
    ];
    let key = Digest::of_parts(key.into_iter().chain(assumed.iter().map(Object::yaml)));
    let (tools, sources) = (scope.builds.tools.clone(), scope.builds.sources.clone());
    let job =
        Job { request, reconciler: reconciler.clone(), settings: settings.clone(), tools, sources };
    let built = scope.builds.reuse(key, &MemoryFs::default(), || {
        let mut built = job.build(&job.request, &mut notes.secrets)?;
        // The version that is asked for may well read them.
        let unused = built.findings.iter_mut().filter(|finding| finding.code == Code::UnusedValue);
        unused
            .filter(|_| stands_for.is_some())
            .for_each(|finding| finding.severity = Severity::Note);
        Ok(built)
    });
    let built = built.map_err(|error| {
        notes.secrets.extend(values.likely_secrets());
        let lacks_values = || !notes.missing_values.is_empty() || job.fails_on_placeholder(&values);
        notes.doubt = match &chart.stands_for {
            Some(wanted) => Some(Uncertainty::OtherVersion(wanted.clone())),
            None => lacks_values().then_some(Uncertainty::UnknownValues),
        };
        match values.are_whole {
            true => error,
            false => error.hint(format!(
                "some of its values are unknown; give them with {} FILE",
                scope.options.names.assumed
            )),
        }
    })?;
    let tells_upgrades = built.chart.as_ref().is_some_and(|facts| facts.tells_upgrades);
    let upgrader = tells_upgrades.then(|| job.upgrader(values.likely_secrets()));
    Ok((built, Inputs { chart, values, settings, api_versions, upgrader }))
}

impl Job {
    /// `secrets` gets those of the chart even if a post-renderer then fails.
    fn build(&self, request: &HelmRequest, secrets: &mut Vec<String>) -> Result<Built> {
        let output = self.tools.helm.template(self.sources.fetcher().cache(), request)?;
        secrets.extend_from_slice(&output.secrets);
        let install = |pass, findings: &mut _| {
            installed(
                &self.reconciler.spec,
                output.objects(pass, findings)?,
                &self.settings,
                findings,
            )
        };
        let mut findings = output.findings.clone();
        // Helm can look into the cluster, and renders only when the release changes. So neither
        // `lookup` nor a random value is the hazard that it is in a unit.
        findings.retain(|finding| finding.code != Code::ChartLookup);
        let mut objects = install(Pass::First, &mut findings)?;
        if output.varies() {
            volatile::mark(&mut objects, &install(Pass::Second, &mut Vec::new())?, &mut Vec::new());
            volatile::fix_names(&mut objects)?;
        }
        if objects.is_empty() {
            findings.push(Finding::error(Code::EmptyOutput, "the chart renders no objects"));
        }
        let (secrets, chart) = (output.secrets.clone(), output.facts.clone());
        Ok(Built { objects, findings, secrets, chart, ..Built::default() })
    }

    /// The chart renders once the unknown values have a form that they may well have.
    fn fails_on_placeholder(&self, values: &Values) -> bool {
        let renders = |stand_in: Node| {
            let Ok(file) = ValuesFile::of_tree(&values.with_stand_in(&stand_in)) else {
                return false;
            };
            let request = HelmRequest { values: vec![file], ..self.request.clone() };
            self.build(&request, &mut Vec::new()).is_ok()
        };
        let has_placeholders =
            !values.are_whole || !self.reconciler.object.marks().unknown.is_empty();
        let stand_ins =
            ["example.com".into(), 1.into(), true.into(), "10.0.0.1".into(), "1Gi".into()];
        has_placeholders && stand_ins.into_iter().any(renders)
    }

    /// `named` are the values that an error must not show.
    fn upgrader(self, named: Vec<String>) -> Upgrader {
        Upgrader::new(move |running| {
            let request =
                HelmRequest { cluster: Some(running), is_upgrade: true, ..self.request.clone() };
            let mut secrets = Vec::new();
            let mut objects = self.build(&request, &mut secrets).map(|built| built.objects);
            match &mut objects {
                Ok(objects) => self.reconciler.mark(objects),
                Err(_) => secrets.extend_from_slice(&named),
            }
            Upgraded { objects, secrets }
        })
    }
}

/// Post-renderers see the templates as the chart wrote them: not `crds/`, and before Helm gives
/// each object the release's namespace.
fn installed(
    spec: &Node,
    printed: Vec<Printed>,
    settings: &ReleaseSettings,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Object>> {
    let (mut nodes, mut templates, mut hooks) = (Vec::new(), Vec::new(), Vec::new());
    let spares_hooks = text(spec, &["postRenderStrategy"]) == "nohooks";
    for object in printed {
        let is_hook = object.node.at(&["metadata", "annotations", "helm.sh/hook"]).is_some();
        match object.is_from_crds {
            true => nodes.push(object.node),
            false if is_hook && spares_hooks => hooks.push(object.node),
            false => templates.push(object.node),
        }
    }
    let from_crds = nodes.len();
    let mut base_flags = std::collections::BTreeMap::new();
    for renderer in
        spec.items_at(&["postRenderers"]).iter().filter_map(|entry| entry.get("kustomize"))
    {
        let mut patches = renderer.items_at(&["patches"]).to_vec();
        Pruner::Helm.drop_idle(&mut patches, &templates)?;
        let (mut kustomization, mut needed) = (blank_kustomization(), renderer.clone());
        needed.set("patches", Node::seq(patches));
        add_patches_and_images(&mut kustomization, &needed);
        let build =
            build_over(&kustomization, templates).map_err(|error| error.at(renderer.pos()))?;
        findings.extend(build.findings);
        let patched = build.objects.iter().filter(|object| !object.marks().base_flags.is_empty());
        for object in patched {
            base_flags
                .entry((object.id().kind.clone(), object.id().name.clone()))
                .or_insert_with(|| object.marks().base_flags.clone());
        }
        templates = build.objects.iter().map(|object| object.node().clone()).collect();
    }
    nodes.extend(templates.into_iter().chain(hooks));
    fill_namespaces(&mut nodes, &settings.namespace)?;
    let mut objects = nodes.iter().map(Object::new).collect::<Result<Vec<_>>>()?;
    for object in &mut objects {
        if let Some(flags) = base_flags.get(&(object.id().kind.clone(), object.id().name.clone())) {
            object.marks_mut().base_flags = flags.clone();
        }
    }
    objects[..from_crds]
        .iter_mut()
        .for_each(|object| object.marks_mut().recorded_role = Role::CrdFolder);
    install::select(spec, settings, &mut objects, findings)?;
    install::mark_protected(spec, &mut objects);
    Ok(objects)
}
