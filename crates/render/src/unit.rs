//! One recipe to its objects. The result depends only on the recipe, the files and the lock.
//!
//! The steps are, in order: the chart, the unit's kustomization, the overlays' layers, variable
//! substitution, the registries' mirrors, the hashes of templates, and the HelmRelease if Flux is
//! to install the chart.

use std::sync::{Arc, OnceLock};

use unitsmith_engines::{Host, Inputs, Recording, emptiness, volatile};
use unitsmith_flux::substitute;
use unitsmith_kustomize::{Build, Engine, Layer, kustomization_file};
use unitsmith_model::secrecy::named_secrets;
use unitsmith_model::{
    Code, Fault, Finding, FluxSettings, Fs, LiveObjects, Object, Result, Severity,
};
use unitsmith_workspace::Recipe;
use unitsmith_yaml::{Node, Pos};

use crate::manifests::manifests;
use crate::rendered::Rendered;
use crate::{chart, hashed, helm_release, ignored, left_out, registries};

/// The overlay's settings and the unit's name, which name the objects that install a chart.
pub(crate) type Placement<'a> = (&'a FluxSettings, &'a str);

/// The cluster in which the unit's chart is upgraded. Without one, it is installed.
pub(crate) type Upgrading<'a> = Option<&'a Arc<dyn LiveObjects>>;

/// Renders `recipe`. A failure is returned as a render that is marked so, with its findings.
pub(crate) fn render(
    inputs: &Inputs,
    recipe: &Recipe,
    placement: Placement,
    running: Upgrading,
) -> Rendered {
    let mut rendered = build(inputs, recipe, placement, running).unwrap_or_else(Rendered::from);
    if rendered.failed
        && running.is_none()
        && rendered.findings.iter().all(|finding| finding.fault == Fault::Input)
    {
        rendered.findings.extend(empty_inputs(inputs, recipe).unwrap_or_default());
    }
    for finding in &mut rendered.findings {
        if finding.pos.file().is_none() {
            let is_named = |(text, _): &(&str, _)| {
                finding.subject.as_ref().is_some_and(|url| text.starts_with(url))
            };
            finding.pos = ignored::listed(recipe)
                .find(is_named)
                .map(|(_, node)| node.pos().clone())
                .unwrap_or_default();
        }
        if finding.code == Code::EmptyOutput
            && recipe.chart.is_none()
            && recipe.kustomize.is_some()
            && ignored::listed(recipe).next().is_none()
        {
            finding.hint = Some(
                "`kustomize` has no `resources`, and with it the folder's files are not taken"
                    .into(),
            );
        }
        // The user wrote these to have an effect. Upstream's own are only noted.
        if matches!(finding.code, Code::UnmatchedPatch | Code::UnmatchedImage)
            && !finding.pos.is_upstream()
        {
            finding.severity = Severity::Error;
        }
    }
    if rendered.failed {
        rendered.secrets = given_secrets(&*inputs.fs, recipe);
    }
    rendered
}

fn build(
    inputs: &Inputs,
    recipe: &Recipe,
    placement: Placement,
    running: Upgrading,
) -> Result<Rendered> {
    let installed = OnceLock::new();
    let recording = Recording::new(inputs.fs.clone());
    let mut rendered = run(&Inputs { fs: recording.clone(), ..inputs.clone() }, |host| {
        let mut build = kustomize(host, recipe, running, &installed)?;
        if let Some(variables) = &recipe.substitute {
            let is_remote = build.objects.iter().any(|object| object.pos().is_upstream());
            build.findings.extend(ignored::variables(&build.objects, variables, is_remote));
            build.findings.extend(substitute(&mut build.objects, variables)?);
        }
        Ok(build)
    })?;
    rendered.findings.extend(left_out::findings(&*inputs.fs, recipe, recording.take().files()));
    rendered.findings.extend(ignored::parameters(recipe, &rendered.entries));
    registries::apply(recipe, &mut rendered)?;
    if recipe.hashes_templates {
        hashed::rename(&mut rendered.objects)?;
    }
    rendered.findings.extend(rendered.objects.iter().filter_map(undecryptable));
    if let (Some(chart), Some(installed)) = (&recipe.chart, installed.get())
        && let Some(given) = &chart.helm_release
    {
        // Helm runs the hooks, makes the random values in the cluster, and can look into that.
        rendered.findings.retain(|finding| {
            !matches!(
                finding.code,
                Code::ChartHook | Code::ChartLookup | Code::NondeterministicRender
            )
        });
        let nothing = Node::map([("resources", Node::seq([]))]);
        let plain = Engine::new(inputs.fs.clone()).build_inline(
            &recipe.folder,
            &nothing,
            installed.nodes.clone(),
        )?;
        helm_release::deliver((chart, given), placement, installed, &plain.objects, &mut rendered)
            .map_err(|error| error.at(&chart.pos))?;
        volatile::blank(&mut rendered.objects)?;
    }
    Ok(rendered)
}

/// An error may quote a value that was on its way into a Secret. With no objects to show which
/// those are, their names and their looks have to tell.
fn given_secrets(fs: &dyn Fs, recipe: &Recipe) -> Vec<String> {
    let variables = recipe.substitute.iter().flatten();
    let mut given =
        vec![Node::map(variables.map(|(name, value)| (&**name, value.as_str().into())))];
    if let Some(chart) = &recipe.chart {
        let files =
            chart.values_files.iter().flat_map(|file| fs.read_yaml(&recipe.folder.join(file)));
        given.extend(files.flatten().chain([chart.values.clone()]));
    }
    given.iter().flat_map(named_secrets).collect()
}

/// Flux decrypts a generator's env file before it builds, and the artifact is built already.
fn undecryptable(object: &Object) -> Option<Finding> {
    object.node().at(&["data", "sops_mac"]).filter(|_| object.is("", "Secret"))?;
    let message =
        format!("{} is generated from a SOPS env file, and Flux could not decrypt it", object.id());
    let finding = Finding::error(Code::BuildFailed, message).on(object.id()).at(object.pos());
    Some(finding.hint("encrypt a Secret manifest, or a whole file under `files`"))
}

/// A patch fails when its target is gone. If that is because an input is empty, this is the cause.
fn empty_inputs(inputs: &Inputs, recipe: &Recipe) -> Option<Vec<Finding>> {
    let (fs, mut bare) = (&*inputs.fs, recipe.clone());
    let file = || fs.read_yaml(&kustomization_file(fs, &recipe.folder).ok()??).ok()?.pop();
    bare.kustomize = own_kustomization(fs, recipe).ok()?.or_else(file);
    let gives_objects = |key: &str| {
        matches!(
            key,
            "resources" | "bases" | "components" | "generators" | "helmGlobals" | "helmCharts"
        ) || key.ends_with("Generator")
    };
    bare.kustomize
        .as_mut()?
        .edit_pairs(|pairs| pairs.retain(|(key, _)| key.text().is_some_and(gives_objects)));
    bare.layers.clear();
    let mut findings =
        run(inputs, |host| kustomize(host, &bare, None, &OnceLock::new())).ok()?.findings;
    findings.retain(|finding| finding.code == Code::EmptyOutput);
    Some(findings)
}

/// Runs `build`, and again if a chart prints anything volatile, to see where that ends up.
pub(crate) fn run(inputs: &Inputs, build: impl Fn(&Host) -> Result<Build>) -> Result<Rendered> {
    let pass = |host: Host| {
        let built = build(&host);
        host.finish(built)
    };
    let (Build { mut objects, mut findings, empty_entries, .. }, reached) =
        pass(Host::new(inputs))?;
    let ran_helm = reached.charts().next().is_some();
    findings.extend(emptiness(objects.is_empty(), &empty_entries));
    findings.extend(ran_helm.then(|| chart::hooks(&objects)).flatten());
    findings.extend(reached.charts().flat_map(|chart| chart.findings.clone()));
    if reached.charts().any(|chart| chart.varies()) {
        volatile::mark(
            &mut objects,
            &pass(Host::again(inputs, &reached))?.0.objects,
            &mut findings,
        );
    }
    let secrets = reached.charts().flat_map(|chart| chart.secrets.clone()).collect();
    let facts = reached.charts().find_map(|chart| chart.facts.clone());
    let entries = reached.entries;
    Ok(Rendered { objects, entries, ran_helm, findings, secrets, facts, ..Rendered::default() })
}

/// Leaves the chart of the first pass in `installed`.
fn kustomize(
    host: &Host,
    recipe: &Recipe,
    running: Upgrading,
    installed: &OnceLock<chart::InstalledChart>,
) -> Result<Build> {
    let (fs, mut findings) = (&*host.inputs.fs, Vec::new());
    let mut seed = Vec::new();
    if let Some(chart) = &recipe.chart {
        let namespace = recipe
            .kustomize
            .as_ref()
            .and_then(|kustomization| kustomization.str_at(&["namespace"]));
        let rendered = chart::render(
            host,
            &recipe.folder,
            chart,
            namespace.filter(|namespace| !namespace.is_empty()),
            running,
            &mut findings,
        );
        let rendered = rendered.map_err(|error| error.at(&chart.pos))?;
        seed = rendered.nodes.clone();
        installed.get_or_init(|| rendered);
        if seed.is_empty() && recipe.kustomize.is_some() {
            findings.push(
                Finding::error(Code::EmptyOutput, "the chart renders no objects").at(&chart.pos),
            );
        }
    }
    let own = own_kustomization(fs, recipe)?;
    let overlays = recipe
        .layers
        .iter()
        .map(|layer| Layer { folder: &layer.folder, kustomization: Some(&layer.kustomization) });
    let layers: Vec<_> = [Layer { folder: &recipe.folder, kustomization: own.as_ref() }]
        .into_iter()
        .chain(overlays)
        .collect();
    let mut build = host.engine(true).build_layers(&layers, seed)?;
    build.findings.extend(findings);
    Ok(build)
}

/// None stands for the folder's kustomization file.
fn own_kustomization(fs: &dyn Fs, recipe: &Recipe) -> Result<Option<Node>> {
    let listing = |resources: Vec<Node>| Some(Node::map([("resources", Node::seq(resources))]));
    // kustomize refuses such a kustomization. Here it is an empty unit, and reported as that.
    let is_blank = |node: &Node| {
        node.is_map()
            && node
                .entries()
                .all(|(key, value)| matches!(key, "apiVersion" | "kind") || value.is_null())
    };
    if recipe.kustomize.is_some() || recipe.chart.is_some() {
        return Ok(recipe.kustomize.clone().filter(|node| !is_blank(node)).or(listing(Vec::new())));
    }
    if let Some(file) = kustomization_file(fs, &recipe.folder)? {
        let blank = fs.read_yaml(&file).is_ok_and(|documents| documents.iter().all(is_blank));
        return Ok(listing(Vec::new()).filter(|_| blank));
    }
    let entries = manifests(fs, &recipe.folder)?
        .into_iter()
        .filter(|path| !matches!(&**path, "unit.yaml" | "unit.yml"));
    let entry = |path: String| {
        let whole_file = Pos::new(&fs.origin(&recipe.folder.join(&path)), 0, 0);
        Node::from(path).placed(&whole_file)
    };
    Ok(listing(entries.map(entry).collect()))
}
