//! What helm-controller installs for a HelmRelease.

mod chart;
mod values;

use std::sync::Arc;

use unitsmith_engines::{
    ChartFiles, DEFAULT_KUBERNETES, HelmRequest, fill_namespaces, read_printed, volatile,
};
use unitsmith_model::{Code, Digest, Finding, MemoryFs, Object, ReleaseSettings, Result, Role};
use unitsmith_yaml::Node;

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::{Notes, Scope};
use crate::apply::{add_patches_and_images, blank_kustomization, build_over};
use crate::spec::text;
use crate::{install, settings};
pub(super) use chart::Chart;
pub(super) use values::Values;

pub(super) struct Inputs {
    pub(super) chart: Chart,
    pub(super) values: Values,
    pub(super) settings: ReleaseSettings,
    pub(super) api_versions: Vec<String>,
}

pub(super) fn render(
    scope: &Scope,
    it: &Reconciler,
    notes: &mut Notes,
) -> Result<(Arc<Built>, Inputs)> {
    let values = Values::of(scope, it, notes)?;
    let chart = Chart::of(scope, it)?;
    let mut settings = settings::helm_release(&it.object, &it.name.namespace);
    settings.chart = Some(chart.name.clone());
    let inputs =
        Inputs { api_versions: chart.api_versions(scope.cluster), chart, values, settings };

    let mut request = HelmRequest::new(ChartFiles::Folder(inputs.chart.files.clone()));
    request.release_name = Some(inputs.settings.name.clone());
    request.namespace = Some(inputs.settings.namespace.clone());
    request.api_versions = inputs.api_versions.clone();
    let kubernetes = scope.options.kubernetes.as_ref();
    request.kube_version = Some(kubernetes.map_or(DEFAULT_KUBERNETES, |it| it.as_str()).into());
    request.values = vec![unitsmith_yaml::emit(&inputs.values.node)?.into()];

    let settings =
        format!("{:?}", (&request.api_versions, &request.kube_version, &it.name.namespace));
    let chart = request.chart.digest().hex();
    let key =
        [it.object.yaml().as_bytes(), chart.as_bytes(), settings.as_bytes(), &request.values[0]];
    let built = scope.builds.reuse(Digest::of_parts(key), &MemoryFs::default(), || {
        let cache = scope.builds.sources.fetcher().cache();
        let [first, second] = scope.builds.tools.helm.template(cache, &request)?;
        let mut built = Built::default();
        built.objects = installed(&it.spec, &first, &inputs.settings, &mut built.findings)?;
        if first != second {
            let again = installed(&it.spec, &second, &inputs.settings, &mut Vec::new())?;
            // Helm renders only when the release changes, so this is not the hazard that it is in a unit.
            volatile::mark(&mut built.objects, &again, &mut Vec::new());
        }
        if built.objects.is_empty() {
            built.findings.push(Finding::error(Code::EmptyOutput, "the chart renders no objects"));
        }
        Ok(built)
    });
    let built = built.map_err(|error| match inputs.values.are_whole {
        true => error,
        false => error.hint("some of its values are unknown; give them with --assume FILE"),
    })?;
    Ok((built, inputs))
}

/// Post-renderers see the templates as the chart wrote them: not `crds/`, and before Helm gives
/// each object the release's namespace.
fn installed(
    spec: &Node,
    printed: &[u8],
    settings: &ReleaseSettings,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Object>> {
    let (mut nodes, mut templates, mut hooks) = (Vec::new(), Vec::new(), Vec::new());
    let spares_hooks = text(spec, &["postRenderStrategy"]) == "nohooks";
    for object in read_printed(printed)? {
        let is_hook = object.node.at(&["metadata", "annotations", "helm.sh/hook"]).is_some();
        match object.is_from_crds {
            true => nodes.push(object.node),
            false if is_hook && spares_hooks => hooks.push(object.node),
            false => templates.push(object.node),
        }
    }
    let from_crds = nodes.len();
    for renderer in
        spec.items_at(&["postRenderers"]).iter().filter_map(|entry| entry.get("kustomize"))
    {
        let mut kustomization = blank_kustomization();
        add_patches_and_images(&mut kustomization, renderer);
        let build =
            build_over(&kustomization, templates).map_err(|error| error.at(renderer.pos()))?;
        findings.extend(build.findings);
        templates = build.objects.iter().map(|object| object.node().clone()).collect();
    }
    nodes.extend(templates.into_iter().chain(hooks));
    fill_namespaces(&mut nodes, &settings.namespace)?;
    let mut objects = nodes.iter().map(Object::new).collect::<Result<Vec<_>>>()?;
    objects[..from_crds]
        .iter_mut()
        .for_each(|object| object.marks_mut().recorded_role = Role::CrdFolder);
    install::select(spec, settings, &mut objects, findings)?;
    install::mark_protected(spec, &mut objects);
    Ok(objects)
}
