//! A unit's `chart`, as the objects that an installation would leave in the cluster.
//!
//! The chart is rendered first, and its objects then go through the unit's kustomization. What
//! becomes of a hook depends on who applies it: Helm runs it at its event, while Flux's
//! Kustomization knows no hooks and applies it with everything else.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use unitsmith_engines::{
    ChartFiles, DEFAULT_KUBERNETES, HelmRequest, Host, Package, Printed, fill_namespaces,
    with_dependencies,
};
use unitsmith_kustomize::ValuesFile;
use unitsmith_model::{
    Code, EntryKind, Error, Finding, Fs, LiveObjects, Object, ObjectId, Result, normalize,
};
use unitsmith_source::GitRequest;
use unitsmith_workspace::{Chart, ChartLocation};
use unitsmith_yaml::Node;

const HOOK: [&str; 3] = ["metadata", "annotations", "helm.sh/hook"];
const FORCE: [&str; 3] = ["metadata", "annotations", "kustomize.toolkit.fluxcd.io/force"];

/// A chart as an installation would have it.
#[derive(Clone)]
pub(crate) struct InstalledChart {
    pub(crate) nodes: Vec<Node>,
    /// Those of `nodes` that are from a `crds/` folder.
    pub(crate) from_crds: HashSet<ObjectId>,
    pub(crate) namespace: String,
    pub(crate) request: HelmRequest,
}

/// `namespace` is where the release goes unless the chart says. With a `running` cluster, the chart
/// is rendered as an upgrade.
pub(crate) fn render(
    host: &Host,
    folder: &Path,
    chart: &Chart,
    namespace: Option<&str>,
    running: Option<&Arc<dyn LiveObjects>>,
    findings: &mut Vec<Finding>,
) -> Result<InstalledChart> {
    let fs = &*host.inputs.fs;
    let mut request = HelmRequest::new(match &chart.location {
        ChartLocation::Repository { repo, name, version } => {
            Package::published(ChartFiles::Archive(host.chart_archive(repo, name, version)?), name)
        }
        ChartLocation::Git { url, reference, path } => {
            let checkout =
                host.checkout(GitRequest::new(url.parse()?, Some(reference.clone()), path))?;
            let path = Path::new("/").join(path);
            Package::new(with_dependencies(host, &*checkout, &path)?, &checkout.origin(&path))
        }
        ChartLocation::Local { path, name } => {
            let path = normalize(&folder.join(path));
            let is_chart = fs.kind(&path) == Some(EntryKind::File)
                || fs.kind(&path.join("Chart.yaml")).is_some();
            let path =
                name.as_ref().filter(|_| !is_chart).map_or(path.clone(), |name| path.join(name));
            Package::new(with_dependencies(host, fs, &path)?, &fs.origin(&path))
        }
    });
    let namespace = chart.namespace.as_deref().or(namespace).unwrap_or("default");
    request.release_name = Some(chart.release_name.clone());
    request.namespace = Some(namespace.into());
    request.set_cluster_apis(&chart.api_versions);
    request.kube_version = Some(
        chart.kubernetes.as_ref().map_or(DEFAULT_KUBERNETES, |version| version.as_str()).into(),
    );
    for file in &chart.values_files {
        let path = folder.join(file);
        let text = fs
            .read(&path)
            .map_err(|cause| Error::input(format!("cannot read `{file}`: {cause}")))?;
        request.values.push(ValuesFile::new(&text, fs.origin(&path)));
    }
    request.values.push(ValuesFile::of_tree(&chart.values)?);
    (request.cluster, request.is_upgrade) = (running.cloned(), running.is_some());
    let printed = host.run_helm(&request)?.objects(host.pass, findings)?;
    let kept = install(printed, chart.helm_release.is_some(), findings)?;
    let (mut nodes, are_crds): (Vec<_>, Vec<_>) =
        kept.into_iter().map(|printed| (printed.node, printed.is_from_crds)).unzip();
    fill_namespaces(&mut nodes, namespace)?;
    let crds = nodes.iter().zip(are_crds).filter(|(_, is_from_crds)| *is_from_crds);
    let from_crds =
        crds.map(|(node, _)| Ok(Object::new(node)?.id().clone())).collect::<Result<_>>()?;
    Ok(InstalledChart { nodes, from_crds, namespace: namespace.into(), request })
}

/// Leaves out the hooks that will not run. Unless Helm `runs_hooks`, Flux applies the rest as
/// plain objects.
fn install(
    printed: Vec<Printed>,
    runs_hooks: bool,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Printed>> {
    let mut kept = Vec::new();
    for mut manifest in printed {
        let object = Object::new(&manifest.node)?;
        let id = object.id();
        match manifest.node.str_at(&HOOK) {
            // Only `helm test` runs these.
            Some(events) if events.split(',').all(|event| event.trim().starts_with("test")) => {
                continue;
            }
            Some(_) if runs_hooks => {}
            // Applied with the rest, an uninstall hook would run at once.
            Some(events) if !runs_on_apply(&object) => {
                let message = format!(
                    "{id} is left out: it is a `{events}` hook, which Flux would run at once"
                );
                findings
                    .push(Finding::note(Code::ChartHook, message).on(id).at(manifest.node.pos()));
                continue;
            }
            // A Job's template is immutable in Kubernetes, so Flux has to recreate one that
            // changes.
            Some(_) if id.kind == "Job" && manifest.node.at(&FORCE).is_none() => {
                manifest.node.set_at(&FORCE, "enabled")
            }
            _ => {}
        }
        kept.push(manifest);
    }
    Ok(kept)
}

fn runs_on_apply(object: &Object) -> bool {
    object.runs_on("install") || object.runs_on("upgrade")
}

/// A warning if install or upgrade hooks are among a build's objects.
pub(crate) fn hooks(objects: &[Object]) -> Option<Finding> {
    let hooks: Vec<_> = objects.iter().filter(|object| runs_on_apply(object)).collect();
    let first = hooks.iter().find(|hook| hook.id().kind == "Job").or(hooks.first())?;
    let names: Vec<_> = hooks.iter().map(|hook| hook.id().to_string()).collect();
    let message = format!(
        "the chart has install or upgrade hooks, which Flux applies as plain objects: {}",
        names.join(", ")
    );
    let hint = "check that they work in any order and may stay, then waive this; or use `delivery: helmRelease`";
    Some(
        Finding::warning(Code::ChartHook, message)
            .on(first.id())
            .about(names.join(" "))
            .at(first.pos())
            .hint(hint),
    )
}
