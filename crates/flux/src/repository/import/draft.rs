//! The workspace's files, for the form that each unit has at the moment.
//!
//! Each unit starts in the best form that it can have. When the workspace does not build the same
//! objects as the repository, the unit is demoted to a plainer form, and the files are drafted
//! again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use unitsmith_model::{Code, Error, Finding, Object, Release, Result};
use unitsmith_yaml::Node;

use super::{Form, LeftOut, chart, kustomization};
use crate::repository::found::{Inputs, WalkedUnit};
use crate::repository::options::FluxOptions;
use crate::spec::Name;

pub(super) type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(super) struct DraftUnit {
    /// Its place among all that were found.
    pub(super) at: usize,
    pub(super) name: String,
    pub(super) expected: Vec<Object>,
}

pub(super) struct Draft<'a> {
    pub(super) found: &'a [WalkedUnit],
    pub(super) original: &'a Release,
    pub(super) overlay: String,
    /// Where the workspace's Kustomizations go.
    pub(super) namespace: &'a str,
    pub(super) forms: Vec<Form>,
    names: Vec<String>,
    /// Why a unit is not in its best form.
    reasons: BTreeMap<usize, String>,
    waivers: Vec<(Option<usize>, Finding)>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        found: &'a [WalkedUnit],
        original: &'a Release,
        options: &FluxOptions,
    ) -> Self {
        let overlay =
            plain(options.entry.rsplit('/').find(|part| !plain(part).is_empty()).unwrap_or("main"));
        let (forms, reasons, waivers) = Default::default();
        let mut draft = Self {
            found,
            original,
            namespace: &original.flux.namespace,
            overlay,
            forms,
            names: names(found),
            reasons,
            waivers,
        };
        for (at, walked) in found.iter().enumerate() {
            let obstacle = draft.obstacle(walked);
            draft.forms.push(match walked.rendered.as_ref().map(|rendered| &rendered.inputs) {
                _ if obstacle.is_some() => Form::Kept,
                Some(Inputs::Kustomization(inputs)) if !inputs.variables.are_plain() => {
                    Form::LeftToFlux
                }
                _ => Form::Sources,
            });
            draft.reasons.extend(obstacle.map(|why| (at, why)));
        }
        draft
    }

    /// Why it cannot be a unit at all.
    fn obstacle(&self, walked: &WalkedUnit) -> Option<String> {
        let reconciler = &walked.reconciler;
        let Some(rendered) = &walked.rendered else {
            return Some(
                walked
                    .notes
                    .findings
                    .last()
                    .map(|finding| finding.message.clone())
                    .unwrap_or_default(),
            );
        };
        let parent = &self.found[reconciler.parent?];
        let above = parent.rendered.as_ref()?;
        let has_unknowns = matches!(&above.inputs, Inputs::Kustomization(inputs) if !inputs.variables.are_plain())
            && above.built.raw.iter().zip(&above.built.objects).any(|(raw, object)| {
                object.id() == reconciler.object.id() && raw.yaml().replace("$$", "").contains("${")
            });
        Some(String::from(match &rendered.inputs {
            _ if self.forms[reconciler.parent?] == Form::Kept => "what applies it is no unit",
            _ if parent.reconciler.is_helm() => "a chart applies it",
            _ if reconciler.is_remote() => "it is for another cluster",
            _ if reconciler.spec.get("serviceAccountName").is_some()
                && reconciler.name.namespace != self.namespace =>
            {
                "it runs as a service account of its own namespace"
            }
            _ if has_unknowns => "its spec has variables that Flux fills in",
            Inputs::Helm(inputs)
                if !inputs.values.are_whole || !walked.notes.secrets.is_empty() =>
            {
                "some of its values come from a Secret or from the cluster"
            }
            _ => return None,
        }))
    }

    pub(super) fn demote(&mut self, at: usize, why: String) -> Result<()> {
        let reconciler = &self.found[at].reconciler;
        self.forms[at] = match self.forms[at] {
            _ if reconciler.is_helm() => Form::Kept,
            Form::Sources if reconciler.spec.get("postBuild").is_some() => Form::LeftToFlux,
            Form::Sources | Form::LeftToFlux => Form::Frozen,
            _ if reconciler.parent.is_some() => Form::Kept,
            _ => return Err(Error::input(format!("the entry point cannot be imported: {why}"))),
        };
        self.reasons.insert(at, why);
        for (at, walked) in self.found.iter().enumerate() {
            if self.forms[at] != Form::Kept
                && walked.reconciler.parent.is_some_and(|parent| self.forms[parent] == Form::Kept)
            {
                self.forms[at] = Form::Kept;
                self.reasons.insert(at, "what applies it is no unit".into());
            }
        }
        Ok(())
    }

    pub(super) fn waive(&mut self, findings: &[Finding], units: &[DraftUnit]) {
        for finding in findings
            .iter()
            .filter(|finding| finding.blocks(false) && finding.code != Code::BuildFailed)
        {
            let at = units
                .iter()
                .find(|unit| finding.unit.as_ref() == Some(&unit.name))
                .map(|unit| unit.at);
            let is_same = |(_, other): &(_, Finding)| {
                (other.code, &other.unit, &other.object)
                    == (finding.code, &finding.unit, &finding.object)
            };
            if !self.waivers.iter().any(is_same) {
                self.waivers.push((at, finding.clone()));
            }
        }
    }

    /// The object defines something that the workspace takes the place of.
    pub(super) fn is_replaced(&self, object: &Object, owner: usize) -> bool {
        let name = Name::of(object, &self.found[owner].reconciler.name.namespace);
        let is_defined_by = |walked: &WalkedUnit| {
            walked.reconciler.name == name
                && walked.reconciler.object.id().group == object.id().group
        };
        object.id().group.ends_with("fluxcd.io")
            && self
                .found
                .iter()
                .zip(&self.forms)
                .any(|(walked, form)| *form != Form::Kept && is_defined_by(walked))
    }

    /// One that has nothing left but its place in the order is no unit.
    fn is_unit(&self, at: usize) -> bool {
        self.forms[at] != Form::Kept
            && self.found[at].objects().iter().any(|object| !self.is_replaced(object, at))
    }

    pub(super) fn write(&self) -> Result<(Files, Vec<DraftUnit>)> {
        let (mut files, mut units) = (Files::new(), Vec::new());
        let is_unit: Vec<_> = (0..self.found.len()).map(|at| self.is_unit(at)).collect();
        for (at, walked) in self.found.iter().enumerate().filter(|(at, _)| is_unit[*at]) {
            let Some(rendered) = &walked.rendered else { continue };
            let (name, mut unit) = (self.names[at].clone(), Node::empty_map());
            let home = PathBuf::from("units").join(&name);
            if let Some(version) = rendered.version() {
                unit.set("version", version.as_str());
            }
            let (names, others) = self.dependencies(at, &is_unit);
            if !names.is_empty() {
                unit.set("dependsOn", Node::seq(names.into_iter().map(Node::from)));
            }
            let expected = match &rendered.inputs {
                Inputs::Helm(inputs) => chart::draft(walked, inputs, &home, &mut unit, &mut files),
                Inputs::Kustomization(_) | Inputs::Operator => {
                    kustomization::draft(self, at, &home, &mut unit, &mut files)?
                }
            };
            if !others.is_empty() {
                unit.set_at(&["flux", "dependsOn"], Node::seq(others));
            }
            files.insert(home.join("unit.yaml"), unitsmith_yaml::emit_in_order(&unit)?.into());
            units.push(DraftUnit { at, name, expected });
        }
        if units.is_empty() {
            return Err(Error::input("there is nothing that can become a unit"));
        }
        let overlay = unitsmith_yaml::emit_in_order(&self.overlay(&units))?;
        files.insert(format!("overlays/{}/overlay.yaml", self.overlay).into(), overlay.into());
        let name = Node::from(self.overlay.as_str());
        let top = Node::map([("format", 1.into()), ("name", name.clone()), ("default", name)]);
        files.insert("unitsmith.yaml".into(), unitsmith_yaml::emit_in_order(&top)?.into());
        files.insert(".gitignore".into(), "/dist/\n".into());
        Ok((files, units))
    }

    fn overlay(&self, units: &[DraftUnit]) -> Node {
        let mut overlay = Node::empty_map();
        if let Some(version) = &self.original.kubernetes {
            overlay.set("kubernetes", version.as_str());
        }
        overlay.set_at(&["flux", "namespace"], self.namespace);
        let names = BTreeSet::from_iter(units.iter().map(|unit| unit.name.as_str()));
        overlay.set("units", Node::map(names.into_iter().map(|name| (name, Node::empty_map()))));
        let waiver = |(_, finding): &(_, Finding)| {
            let mut waiver = Node::map([("finding", finding.code.as_str().into())]);
            finding.unit.iter().for_each(|unit| waiver.set("unit", unit.as_str()));
            finding.object.iter().for_each(|id| waiver.set("object", id.to_string()));
            waiver.set("because", "it was so in the Flux repository");
            waiver
        };
        if !self.waivers.is_empty() {
            overlay.set("allow", Node::seq(self.waivers.iter().map(waiver)));
        }
        overlay
    }

    /// The nearest units that it waits for, and the Kustomizations that stay outside the workspace.
    fn dependencies(&self, at: usize, is_unit: &[bool]) -> (BTreeSet<&str>, Vec<Node>) {
        let (mut names, mut others) = (BTreeSet::new(), Vec::new());
        let (mut seen, mut pending) = (BTreeSet::new(), vec![at]);
        while let Some(from) = pending.pop() {
            let direct = self
                .original
                .unit(&self.found[from].unit)
                .into_iter()
                .flat_map(|unit| &unit.depends_on);
            let direct =
                direct.filter_map(|name| self.found.iter().position(|other| other.unit == *name));
            for other in direct.filter(|other| seen.insert(*other)) {
                let reconciler = &self.found[other].reconciler;
                if is_unit[other] {
                    names.insert(self.names[other].as_str());
                    continue;
                } else if self.forms[other] == Form::Kept && !reconciler.is_helm() {
                    let fields = [
                        ("name", &reconciler.name.name),
                        ("namespace", &reconciler.name.namespace),
                    ];
                    others.push(Node::map(fields.map(|(key, field)| (key, field.as_str().into()))));
                }
                pending.push(other);
            }
        }
        (names, others)
    }

    pub(super) fn left_out(&self) -> Vec<LeftOut> {
        let mut all = Vec::new();
        for (at, walked) in self.found.iter().enumerate() {
            let mut add = |what: String| all.push(LeftOut { unit: walked.unit.clone(), what });
            let why = self
                .reasons
                .get(&at)
                .map_or("some come from a Secret or from the cluster", String::as_str);
            match self.forms[at] {
                Form::Kept => add(format!("stays an object for Flux to reconcile: {why}")),
                _ if !self.is_unit(at) && walked.objects().is_empty() => {
                    add("has no objects, so only its place in the order is kept".into());
                }
                _ if !self.is_unit(at) => {}
                Form::Frozen => add(format!("is kept as rendered manifests: {why}")),
                Form::LeftToFlux => add(format!("its variables are left to Flux: {why}")),
                Form::Sources => {}
            }
            let is_carried = self.is_unit(at);
            match walked.rendered.as_ref().map(|rendered| &rendered.inputs).filter(|_| is_carried) {
                Some(Inputs::Kustomization(inputs)) => {
                    kustomization::caveats(self, at, inputs).into_iter().for_each(&mut add)
                }
                Some(Inputs::Helm(inputs)) => {
                    chart::caveats(walked, inputs, self.namespace).into_iter().for_each(&mut add)
                }
                Some(Inputs::Operator) | None => {}
            }
            for (_, finding) in self.waivers.iter().filter(|(unit, _)| unit.unwrap_or(0) == at) {
                add(format!("`{}` is waived in the overlay: {}", finding.code, finding.message));
            }
        }
        all
    }
}

/// A name that a unit can have. Kustomizations choose first, so that Flux keeps their inventories.
fn names(found: &[WalkedUnit]) -> Vec<String> {
    let (mut names, mut taken) = (vec![String::new(); found.len()], BTreeSet::new());
    let mut order: Vec<_> = found.iter().map(|walked| &walked.reconciler).enumerate().collect();
    order.sort_by_key(|(_, reconciler)| {
        (reconciler.is_helm(), reconciler.name.name.starts_with('.'))
    });
    for (at, reconciler) in order {
        let name = if reconciler.name.name.starts_with('.') {
            "cluster".into()
        } else {
            plain(&reconciler.name.name)
        };
        let second =
            if reconciler.is_helm() { format!("{name}-release") } else { plain(&found[at].unit) };
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut candidates = [name.clone(), second].into_iter().chain(numbered);
        names[at] = candidates
            .find(|candidate| !candidate.is_empty() && taken.insert(candidate.clone()))
            .unwrap_or_default();
    }
    names
}

pub(super) fn plain(name: &str) -> String {
    let name =
        name.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    name[..name.len().min(54)].trim_matches('-').into()
}

/// The same data in a `unit.yaml`, where every string is a template.
pub(super) fn literal(node: &Node) -> Node {
    match node.as_str() {
        Some(text) if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) => {
            let text = text.replace("{%", "{{% endraw %}%{% raw %}");
            format!("{{% raw %}}{text}{{% endraw %}}").into()
        }
        _ if node.is_seq() => Node::seq(node.items().iter().map(literal)),
        _ if node.is_map() => Node::map(node.entries().map(|(key, value)| (key, literal(value)))),
        _ => node.clone(),
    }
}

/// `commonMetadata`, as a kustomization does the same.
pub(super) fn common_metadata(spec: &Node, kustomize: &mut Node) {
    let map =
        |field| spec.at(&["commonMetadata", field]).filter(|entries| !entries.pairs().is_empty());
    if let Some(labels) = map("labels") {
        kustomize.set("labels", Node::seq([Node::map([("pairs", literal(labels))])]));
    }
    if let Some(annotations) = map("annotations") {
        let field = Node::map([("path", "metadata/annotations".into()), ("create", true.into())]);
        let plugin = Node::map([
            ("apiVersion", "builtin".into()),
            ("kind", "AnnotationsTransformer".into()),
            ("metadata", Node::map([("name", "common".into())])),
            ("annotations", annotations.clone()),
            ("fieldSpecs", Node::seq([field])),
        ]);
        let text = unitsmith_yaml::emit_in_order(&plugin).unwrap_or_default();
        kustomize.set("transformers", Node::seq([literal(&text.into())]));
    }
}
