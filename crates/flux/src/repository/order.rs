//! From what was found to a release: which unit waits for which.
//!
//! A unit waits for the one that applies it and for its `dependsOn`. Flux calls a dependency with
//! `wait` or `healthChecks` ready only when what those cover is, so the unit waits for that too. A
//! failure that an unrendered unit could explain is made a note here, where all units are known.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{
    Applier, Code, Error, Finding, Graph, Obstacle, Parent, Release, Result, Severity, Unit,
    nearest,
};
use unitsmith_yaml::Node;

use super::found::{Inputs, WalkedUnit};
use super::options::FluxOptions;
use crate::settings;
use crate::spec::{FLUX_SYSTEM, Name, is_set};

pub(super) fn release(found: &[WalkedUnit], options: &FluxOptions) -> Result<Release> {
    let names = || found.iter().map(|walked| walked.unit.as_str());
    let is_whole = !options.is_one_of_many
        && !found.iter().any(|walked| walked.is_deferred && walked.hides_objects());
    if let Some(wrong) =
        options.skipped.iter().find(|skipped| is_whole && !names().any(|name| name == *skipped))
    {
        let error = Error::environment(format!("there is no unit `{wrong}` to skip"));
        return Err(error.suggest(wrong, names()));
    }
    let mut release = Release::new(&options.entry);
    release.kubernetes = options.kubernetes.clone();
    release.flux.namespace = found[0].reconciler.name.namespace.clone();
    let order = Order::new(found);
    for walked in found {
        let mut unit = describe(found, walked);
        let mut findings = walked.notes.findings.clone();
        let waited = order.dependencies(walked, &mut findings).into_iter();
        unit.depends_on = waited.map(|at| found[at].unit.clone()).collect();
        unit.depends_on.sort();
        // A team may suspend a part that it has never switched on.
        let mut above =
            std::iter::successors(walked.reconciler.parent, |at| found[*at].reconciler.parent);
        let may_not_run = above.any(|at| found[at].held_back.is_some());
        // Its source may be among the objects that are not known.
        let may_have_source = walked.notes.lacks_source
            && found.iter().any(|other| other.hides_objects() && !other.notes.lacks_source);
        for mut finding in findings {
            if (may_not_run || may_have_source) && finding.code == Code::BuildFailed {
                let message =
                    format!("the objects of `{}` are unknown: {}", unit.name, finding.message);
                let subject = finding.subject.take();
                finding = Finding::note(Code::UnknownValue, message).at(&finding.pos);
                finding.subject = subject;
            }
            if finding.pos.file().is_none() {
                finding.pos = unit.pos.clone();
            }
            release.findings.push(finding.in_unit(&unit.name));
        }
        release.units.push(unit);
    }
    let graph = Graph::from(&release);
    release.findings.extend(graph.cycles().into_iter().map(|cycle| order.weighed(cycle)));
    let places: BTreeMap<_, _> = graph.waves().into_iter().flatten().zip(0..).collect();
    release.units.sort_by_key(|unit| places[unit.name.as_str()]);
    Ok(release)
}

fn describe(found: &[WalkedUnit], walked: &WalkedUnit) -> Unit {
    let (reconciler, mut unit) = (&walked.reconciler, Unit::new(&walked.unit));
    unit.pos = reconciler.object.pos().clone();
    unit.parent = reconciler.parent.map(|at| Parent::new(&found[at].unit, reconciler.object.id()));
    unit.cluster = settings::remote_cluster(&reconciler.object, &reconciler.name.namespace)
        .unwrap_or_default();
    unit.applier = applier(walked);
    unit.failed = walked.rendered.is_none();
    unit.secrets = walked.notes.secrets.iter().cloned().collect();
    unit.held_back = walked.held_back.as_ref().map(|built| built.objects.clone());
    unit.missing_values = walked.notes.missing_values.clone();
    if let Some(rendered) = &walked.rendered {
        unit.version = rendered.version();
        unit.objects = rendered.built.objects.clone();
        unit.sources = rendered.built.sources.clone();
        unit.chart = rendered.built.chart.clone();
        if let Inputs::Helm(inputs) = &rendered.inputs {
            unit.upgrader = inputs.upgrader.clone();
        }
    }
    reconciler.mark(&mut unit.objects);
    unit
}

fn applier(walked: &WalkedUnit) -> Applier {
    let (object, namespace) = (&walked.reconciler.object, &walked.reconciler.name.namespace);
    match walked.rendered.as_ref().map(|rendered| &rendered.inputs) {
        Some(Inputs::Helm(inputs)) => Applier::HelmRelease(inputs.settings.clone().into()),
        _ if walked.reconciler.is_helm() => {
            Applier::HelmRelease(settings::helm_release(object, namespace).into())
        }
        _ if walked.reconciler.is_operated() => {
            Applier::Operator(settings::operator(object, namespace).into())
        }
        // It only stands for the entry point, whose real settings are not known.
        _ if walked.reconciler.parent.is_none()
            && walked.reconciler.spec.get("sourceRef").is_none() =>
        {
            Applier::None
        }
        Some(Inputs::Kustomization(inputs)) => {
            let mut settings = settings::kustomization(object, namespace);
            let names = inputs.variables.values.keys().cloned();
            settings.variables = (!inputs.variables.are_none()).then(|| names.collect());
            Applier::Kustomization(settings.into())
        }
        _ => Applier::Kustomization(settings::kustomization(object, namespace).into()),
    }
}

struct Order<'a> {
    found: &'a [WalkedUnit],
    by_name: BTreeMap<&'a Name, usize>,
    children: Vec<Vec<usize>>,
}

impl<'a> Order<'a> {
    fn new(found: &'a [WalkedUnit]) -> Self {
        let mut children = vec![Vec::new(); found.len()];
        for (at, walked) in found.iter().enumerate() {
            walked.reconciler.parent.iter().for_each(|parent| children[*parent].push(at));
        }
        let by_name = found.iter().map(|walked| &walked.reconciler.name).zip(0..).collect();
        Self { found, by_name, children }
    }

    /// The one that applies it, its `dependsOn`, and what those wait for before they are ready.
    fn dependencies(&self, walked: &WalkedUnit, findings: &mut Vec<Finding>) -> BTreeSet<usize> {
        let (mut all, mut pending) = (BTreeSet::new(), Vec::new());
        for (name, reference) in walked.reconciler.dependencies() {
            match self.by_name.get(&name) {
                Some(at) => pending.push(*at),
                // A ResourceSet may wait for any object, and the bootstrap's own need not be here.
                None if walked.reconciler.is_operated() || name.name == FLUX_SYSTEM => {}
                None => findings.extend(self.unknown(walked, &name, reference)),
            }
        }
        while let Some(at) = pending.pop() {
            if all.insert(at) {
                pending.extend(self.awaited(at));
            }
        }
        let own = self.by_name[&walked.reconciler.name];
        if let Some(parent) =
            walked.reconciler.parent.filter(|parent| all.contains(parent) && all.remove(&own))
        {
            let parent = &self.found[parent].unit;
            let message = format!(
                "`{}` depends on `{parent}`, which applies it and waits for it to be ready",
                walked.unit
            );
            let finding = Finding::error(Code::DependencyCycle, message)
                .at(walked.reconciler.pos(&["dependsOn"]));
            findings
                .push(finding.hint(format!("remove the `dependsOn`, or `wait` from `{parent}`")));
        }
        all.extend(walked.reconciler.parent);
        all
    }

    /// A running cluster has each unit already, so only `dependsOn` itself can hold one back there.
    fn weighed(&self, mut cycle: Finding) -> Finding {
        let names: Vec<_> = cycle.subject.iter().flat_map(|path| path.split(' ')).collect();
        let is_written = |pair: &[&str]| {
            let waiting = self.found.iter().filter(|walked| walked.unit == pair[0]);
            let mut awaited = waiting.flat_map(|walked| walked.reconciler.dependencies());
            awaited.any(|(name, _)| {
                self.by_name.get(&name).is_some_and(|at| self.found[*at].unit == pair[1])
            })
        };
        let is_parent = |pair: &[&str]| {
            let parent = |walked: &WalkedUnit| Some(&*self.found[walked.reconciler.parent?].unit);
            self.found
                .iter()
                .any(|walked| walked.unit == pair[0] && parent(walked) == Some(pair[1]))
        };
        if names.windows(2).any(|pair| is_parent(pair) && !is_written(pair)) {
            cycle.message = format!("in a new cluster, {}", cycle.message);
            (cycle.severity, cycle.obstacle) = (Severity::Warning, Some(Obstacle::Tolerated));
        }
        cycle
    }

    /// The Kustomizations and HelmReleases whose health is part of this one's.
    fn awaited(&self, at: usize) -> Vec<usize> {
        let reconciler = &self.found[at].reconciler;
        if is_set(&reconciler.spec, &["wait"]) {
            return self.children[at].clone();
        }
        let checks = reconciler.spec.items_at(&["healthChecks"]).iter();
        checks.filter_map(|check| self.by_name.get(&reconciler.refers(check)).copied()).collect()
    }

    fn unknown(&self, walked: &WalkedUnit, name: &Name, reference: &Node) -> Option<Finding> {
        // It may be among the objects of a Kustomization that was not rendered.
        let mut hiding = self.found.iter().filter(|other| other.hides_objects()).peekable();
        let is_hidden = hiding.peek().is_some();
        if hiding.any(|other| other.reconciler.is_kustomization()) {
            return None;
        }
        let alike: Vec<_> = self.by_name.keys().filter(|other| other.kind == name.kind).collect();
        let close = nearest(&name.name, alike.iter().map(|other| other.name.as_str()));
        let meant = |wanted: &str| alike.iter().find(|other| other.name == wanted);
        let (severity, hint) = match meant(&name.name).or(close.and_then(meant)) {
            Some(meant) if is_hidden => (Severity::Warning, format!("did you mean {meant}?")),
            Some(meant) => (Severity::Error, format!("did you mean {meant}?")),
            None if is_hidden => return None,
            None => (Severity::Warning, "unless the cluster has it, the unit never starts".into()),
        };
        let message =
            format!("`{}` depends on {name}, which is not in the repository", walked.unit);
        Some(
            Finding::new(Code::MissingDependency, severity, message)
                .about(name)
                .at(reference.pos())
                .hint(hint),
        )
    }
}
