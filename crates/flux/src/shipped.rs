//! A unit of a workspace or of an artifact: what Flux makes of the objects that are shipped.
//!
//! A unit is shipped as flat objects, which its Kustomization may still patch and substitute. If
//! Flux installs the unit's chart, they start with the chart's source and its HelmRelease.

use unitsmith_model::{Applier, Carrier, Error, Finding, Marks, Object, Result, Role, Unit};
use unitsmith_yaml::Node;

use crate::apply::{apply, blank_kustomization, build_over};
use crate::post_build::Variables;
use crate::protection::Pruner;
use crate::spec::{is_helm_release, is_set, spec_of, text};
use crate::substitute::{Unset, substitute_with, unexpanded};
use crate::{install, settings};

/// The fields of a HelmRelease that its chart's objects were rendered from.
const RENDERED_FROM: [&str; 6] =
    ["chart", "chartRef", "releaseName", "targetNamespace", "values", "postRenderers"];

/// The objects that a Kustomization with `spec` applies, if `shipped` is all that its folder has.
pub fn reaching_cluster(
    spec: &Node,
    shipped: &[Object],
    findings: &mut Vec<Finding>,
) -> Result<Vec<Object>> {
    Ok(through(spec, shipped, findings)?.1)
}

/// The objects before substitution, and after it.
fn through(
    spec: &Node,
    shipped: &[Object],
    findings: &mut Vec<Finding>,
) -> Result<(Vec<Object>, Vec<Object>)> {
    let mut spec = spec.clone();
    // Protection is a mark on the objects, which `describe` sets.
    let protection = Pruner::Flux.patches(shipped)?;
    if let Some(patches) = spec.get_mut("patches") {
        patches.edit_items(|patches| patches.retain(|patch| !protection.contains(patch)));
    }
    let build = |kustomization: &Node| {
        if *kustomization == blank_kustomization() || shipped.is_empty() {
            return Ok(shipped.to_vec());
        }
        let build = build_over(
            kustomization,
            shipped.iter().map(|object| object.node().clone()).collect(),
        )?;
        findings.extend(build.findings);
        Ok(with_marks(build.objects, shipped))
    };
    let variables = Variables::without_cluster(&spec)?;
    let applied = apply(&spec, blank_kustomization(), &variables, |_| false, build)?;
    findings.extend(applied.substituted.findings);
    Ok((applied.raw, applied.objects))
}

/// kustomize gives new objects, in the same order. Those that keep their name keep their marks,
/// and so do all if none was deleted.
fn with_marks(mut built: Vec<Object>, shipped: &[Object]) -> Vec<Object> {
    let are_all = built.len() == shipped.len();
    for (at, old) in shipped.iter().enumerate().filter(|(_, old)| old.marks() != Marks::NONE) {
        let same = if are_all {
            built.get_mut(at)
        } else {
            built.iter_mut().find(|new| new.id() == old.id())
        };
        same.into_iter().for_each(|new| *new.marks_mut() = old.marks().clone());
    }
    built
}

/// [`reaching_cluster`] for a chart that Flux installs. Returns the source and the HelmRelease,
/// and puts the objects that are shipped beside those among `objects`, the chart's.
pub fn reaching_cluster_with_chart(
    spec: &Node,
    shipped: &[Object],
    objects: &mut Vec<Object>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Object>> {
    let (raw, mut applied) = through(spec, shipped, findings)?;
    let rendered_from = |objects: &[Object]| {
        let release = objects.get(1).filter(|object| is_helm_release(object))?;
        Some(RENDERED_FROM.map(|key| release.node().at(&["spec", key]).cloned()))
    };
    if rendered_from(&raw).is_none_or(|fields| Some(fields) != rendered_from(shipped)) {
        let error = Error::input(
            "`flux.patches` changes what the HelmRelease installs, which no review would show",
        );
        let patches = spec.get("patches").unwrap_or(spec);
        return Err(error.at(patches.pos()).hint("make the change under `chart` or `kustomize`"));
    }
    let mut beside = applied.split_off(2);
    beside.iter_mut().for_each(|object| object.marks_mut().recorded_role = Role::Beside);
    let mut replacements = beside.into_iter();
    let in_place = |object: Object| match object.role() {
        Role::Beside => replacements.next(),
        _ => Some(object),
    };
    *objects = std::mem::take(objects).into_iter().filter_map(in_place).collect();
    Ok(applied)
}

/// Makes a chart's `objects` what helm-controller installs for `release`. `shipped` is that
/// HelmRelease before the Kustomization with `spec` has substituted in it.
pub fn install_chart(
    spec: &Node,
    [shipped, release]: [&Object; 2],
    objects: &mut Vec<Object>,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let mut variables = Variables::without_cluster(spec)?;
    // Flux substitutes only in what it applies, so a variable reaches the chart through the values.
    let reaches = |name: &str| shipped.yaml().contains(&format!("${{{name}"));
    let substitutes = !variables.are_none();
    variables.values.retain(|name, _| reaches(name));
    for object in objects.iter_mut().filter(|object| substitutes && object.role() != Role::Beside) {
        let object = std::slice::from_mut(object);
        findings.extend(unexpanded(object, |name| !reaches(name)));
        if !variables.values.is_empty() {
            substitute_with(object, &variables.values, Unset::Open)?;
        }
    }
    install::select(&spec_of(release), &settings::helm_release(release, ""), objects, findings)
}

/// Sets the unit's cluster and applier from its `definitions`, and marks its objects by them.
/// `chart` is the name of the chart that Flux installs for it.
pub fn describe(unit: &mut Unit, chart: Option<String>) {
    settings::mark_appliers(&mut unit.objects);
    let Some(kustomization) = unit.definitions.first() else { return };
    let cluster = settings::remote_cluster(kustomization, "").unwrap_or_default();
    let settings = settings::kustomization(kustomization, "");
    let release = unit.definitions.get(2);
    let own =
        unit.objects.iter_mut().filter(|object| release.is_none() || object.role() == Role::Beside);
    Pruner::Flux.mark(kustomization.node().items_at(&["spec", "patches"]), own);
    let Some(release) = release else {
        (unit.cluster, unit.applier) = (cluster, Applier::Kustomization(settings.into()));
        return;
    };
    let spec = spec_of(release);
    install::mark_protected(&spec, &mut unit.objects);
    unit.objects.iter_mut().for_each(|object| object.mark_unknown(&release.marks().unknown));
    let is_whole_file =
        |entry: &&Node| text(entry, &["targetPath"]).is_empty() && !is_set(entry, &["optional"]);
    let entries = spec.items_at(&["valuesFrom"]).iter().filter(is_whole_file);
    unit.missing_values = entries
        .map(|entry| format!("{}/{}", text(entry, &["kind"]), text(entry, &["name"])))
        .collect();
    unit.cluster = settings::remote_cluster(release, "").unwrap_or(cluster.clone());
    let mut helm = settings::helm_release(release, "");
    (helm.chart, helm.carrier) = (chart, Some(Carrier { settings, cluster }));
    unit.applier = Applier::HelmRelease(helm.into());
}
