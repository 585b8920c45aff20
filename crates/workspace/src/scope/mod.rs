//! What templates see. Versions, switches and values may be templates over each other, so each is
//! worked out when it is first asked for.

mod view;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use unitsmith_model::fields::{flag, parsed};
use unitsmith_model::{Code, Error, Finding, Result, Severity, Version, nearest, typed};
use unitsmith_yaml::Node;

use crate::files::MigrationSection;
use crate::overlay::{Choice, Overlay, merge_over};
use crate::template::{self, is_template};
use crate::{Previous, Workspace};

const MAX_REFERENCES: usize = 32;

/// Keys under which an empty value is never meant.
const NEVER_EMPTY: [&str; 5] = ["namespace", "name", "newName", "newTag", "image"];

/// One overlay while it is planned, with the answers that its templates have had so far.
pub(crate) struct Scope {
    pub(crate) workspace: Workspace,
    pub(crate) overlay: Overlay,
    pub(crate) previous: Option<Previous>,
    state: Mutex<State>,
}

/// A name that templates can ask for, in the unit whose templates those are.
type Question = (Option<String>, Vec<String>);

#[derive(Default)]
struct State {
    answers: HashMap<Question, Result<Node>>,
    asking: Vec<Question>,
    /// minijinja's lookups cannot fail, so they leave their error here.
    failure: Option<Error>,
    /// A value that the template has read, and that text would spell otherwise than its file does.
    respelled: Option<Error>,
    /// The last name that a template asked for in vain, and those that were there.
    missed: Option<(String, Vec<String>)>,
}

/// The unit that a migration guards, and the version whose crossing brings it in.
pub(crate) struct Migration {
    pub(crate) unit: String,
    pub(crate) crossing: Version,
    pub(crate) node: Node,
}

impl Scope {
    pub(crate) fn new(
        workspace: &Workspace,
        overlay: Overlay,
        previous: Option<Previous>,
    ) -> Arc<Self> {
        let instance =
            |(name, choice): (&String, &Choice)| Some((name.clone(), choice.from.clone()?));
        let workspace =
            workspace.with_instances(overlay.units.iter().filter_map(instance).collect());
        Arc::new(Self { workspace, overlay, previous, state: Mutex::default() })
    }

    /// The result of `work`, which runs once for each `path`. Templates that refer to each other in
    /// a circle are an error.
    fn answer(
        &self,
        unit: Option<&str>,
        path: &[&str],
        work: impl FnOnce() -> Result<Node>,
    ) -> Result<Node> {
        let question = (unit.map(String::from), path.iter().map(|part| part.to_string()).collect());
        {
            let mut state = self.state.lock().unwrap();
            if let Some(answer) = state.answers.get(&question) {
                return answer.clone();
            }
            if let Some(start) = state.asking.iter().position(|asked| *asked == question) {
                let names =
                    state.asking[start..].iter().chain([&question]).map(|(_, path)| path.join("."));
                let path = names.collect::<Vec<_>>().join(" -> ");
                return Err(Error::input(format!("templates refer to each other: {path}"))
                    .code(Code::DependencyCycle));
            }
            if state.asking.len() >= MAX_REFERENCES {
                return Err(Error::input(format!(
                    "templates refer to each other more than {MAX_REFERENCES} deep"
                )));
            }
            state.asking.push(question.clone());
        }
        let answer = work();
        let mut state = self.state.lock().unwrap();
        state.asking.pop();
        state.answers.insert(question, answer.clone());
        answer
    }

    /// `node` with its templates rendered. Those that come out empty are reported in `findings`.
    pub(crate) fn render(
        self: &Arc<Self>,
        unit: Option<&str>,
        node: &Node,
        findings: &mut Vec<Finding>,
    ) -> Result<Node> {
        let mut node = node.clone();
        self.render_in_place(unit, "", &mut node, findings)?;
        Ok(node)
    }

    fn render_in_place(
        self: &Arc<Self>,
        unit: Option<&str>,
        key: &str,
        node: &mut Node,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        for item in node.items_mut() {
            self.render_in_place(unit, key, item, findings)?;
        }
        for (key, value) in node.pairs_mut() {
            self.render_in_place(unit, key.text().unwrap_or_default(), value, findings)?;
        }
        if !is_template(node) {
            return Ok(());
        }
        if template::orders_as_text(node.as_str().unwrap_or_default()) {
            let message = "this compares a version as text, in which v1.10 comes before v1.9";
            let finding = Finding::warning(Code::VersionRequirement, message).at(node.pos());
            findings.push(finding.field(key).hint("write it like `version is version('>=1.10')`"));
        }
        let holds_yaml = matches!(key, "patch" | "patchesStrategicMerge");
        let outer = self.state.lock().unwrap().failure.take();
        let rendered = template::render(node, view::root(self, unit), holds_yaml);
        let mut state = self.state.lock().unwrap();
        let (missed, respelled) = (state.missed.take(), state.respelled.take());
        if let Some(failure) = std::mem::replace(&mut state.failure, outer) {
            return Err(failure.at(node.pos()));
        }
        let rendered = rendered.map_err(|error| hint_at_name(error, node, missed))?;
        if let Some(error) = respelled.filter(|_| rendered.node.as_str().is_some()) {
            return Err(error);
        }
        if rendered.blank {
            let severity =
                if NEVER_EMPTY.contains(&key) { Severity::Error } else { Severity::Warning };
            let finding = Finding::new(
                Code::EmptyValue,
                severity,
                format!("the template of `{key}` gives an empty value"),
            );
            findings
                .push(finding.at(node.pos()).field(key).hint("set the value that it refers to"));
        }
        *node = rendered.node;
        Ok(())
    }

    fn render_quietly(self: &Arc<Self>, unit: Option<&str>, node: &Node) -> Result<Node> {
        self.render(unit, node, &mut Vec::new())
    }

    pub(crate) fn kubernetes(self: &Arc<Self>) -> Result<Option<Version>> {
        let Some(written) = &self.overlay.kubernetes else { return Ok(None) };
        let node = self.answer(None, &["kubernetes"], || self.render_quietly(None, written))?;
        let version = Some(parsed(&node, "kubernetes")?).filter(Version::is_ordered);
        version.map(Some).ok_or_else(|| {
            Error::input("`kubernetes` must be a version such as v1.29.8").at(node.pos())
        })
    }

    /// The unit's `version` as it is written, and the overlay that pins it, if one does.
    pub(crate) fn written_version(&self, unit: &str) -> Result<Option<(Node, Option<String>)>> {
        if let Some((node, overlay)) =
            self.overlay.units.get(unit).and_then(|choice| choice.version.clone())
        {
            return Ok(Some((node, Some(overlay))));
        }
        let own = self.workspace.unit_document(unit)?.get("version").cloned();
        Ok(own.filter(|node| !node.is_null()).map(|node| (node, None)))
    }

    pub(crate) fn version(self: &Arc<Self>, unit: &str) -> Result<Option<Version>> {
        let Some((written, _)) = self.written_version(unit)? else { return Ok(None) };
        let node = self.answer(None, &["units", unit, "version"], || {
            self.render_quietly(Some(unit), &written)
        })?;
        parsed(&node, "version").map(Some)
    }

    /// The overlay names the unit, and does not switch it off.
    pub(crate) fn is_chosen(self: &Arc<Self>, unit: &str) -> Result<bool> {
        let Some(choice) = self.overlay.units.get(unit) else { return Ok(false) };
        let Some(written) = &choice.enabled else { return Ok(true) };
        flag(
            &self.answer(None, &["units", unit, "enabled"], || {
                self.render_quietly(Some(unit), written)
            })?,
            "enabled",
        )
    }

    /// The unit is part of the release: it is chosen and, if a migration, crossed or carried on.
    pub(crate) fn is_enabled(self: &Arc<Self>, unit: &str) -> Result<bool> {
        if !self.is_chosen(unit)? {
            return Ok(false);
        }
        let Some(migration) = self.migration(unit)? else { return Ok(true) };
        let Some(previous) = &self.previous else { return Ok(false) };
        if !self.is_chosen(&migration.unit)? {
            return Ok(false);
        } else if previous.crosses_everything {
            return Ok(true);
        } else if previous.carried.contains_key(unit) {
            // Some cluster may not have taken the release that brought it. Only a step back over
            // the crossing takes it away.
            return Ok(!self.version(&migration.unit)?.is_some_and(|now| now < migration.crossing));
        }
        let before = match previous.versions.get(&migration.unit) {
            _ if previous.is_plain => &None,
            Some(before) => before,
            None => return Ok(false),
        };
        match (before, self.version(&migration.unit)?) {
            (Some(before), Some(now)) if *before == now => Ok(false),
            (Some(before), Some(now)) if before.is_ordered() && now.is_ordered() => {
                Ok(*before < migration.crossing && migration.crossing <= now)
            }
            _ => Err(Error::input(format!(
                "cannot tell whether `{}` crosses {}: it has no numbered version on one side",
                migration.unit, migration.crossing
            ))
            .at(migration.node.pos())
            .hint("upgrade from an overlay or an artifact that gives it one, or disable this migration")),
        }
    }

    pub(crate) fn migration(self: &Arc<Self>, unit: &str) -> Result<Option<Migration>> {
        let document = self.workspace.unit_document(unit)?;
        let Some(written) = document.get("migration").filter(|node| !node.is_null()) else {
            return Ok(None);
        };
        let node = self.answer(None, &["units", unit, "migration"], || {
            self.render_quietly(Some(unit), written)
        })?;
        let MigrationSection { unit: guarded, crossing } = typed::read(&node, "migration")?;
        if !self.workspace.has_unit(&guarded) {
            return Err(self.workspace.unknown_unit(&guarded).at(node.pos()));
        }
        Ok(Some(Migration { unit: guarded, crossing: crossing.0, node }))
    }

    /// The unit's own values, under the overlay's, under those that the overlay gives this unit.
    fn values(&self, unit: Option<&str>) -> Result<Node> {
        self.answer(unit, &["values"], || {
            let mut values = Node::empty_map();
            if let Some(unit) = unit
                && let Some(defaults) = self.workspace.unit_document(unit)?.get("values")
            {
                merge_over(&mut values, defaults);
            }
            merge_over(&mut values, &self.overlay.values);
            if let Some(choice) = unit.and_then(|unit| self.overlay.units.get(unit)) {
                merge_over(&mut values, &choice.values);
            }
            Ok(values)
        })
    }
}

fn hint_at_name(error: Error, template: &Node, missed: Option<(String, Vec<String>)>) -> Error {
    let Some((name, known)) = missed.filter(|_| error.finding().hint.is_none()) else {
        return error;
    };
    let source = template.as_str().unwrap_or_default();
    // Jinja reads `units.cluster-api` as a subtraction.
    if let Some(dashed) =
        known.iter().find(|known| known.contains('-') && source.contains(&format!(".{known}")))
    {
        return error.hint(format!("write `['{dashed}']` for a name with a dash"));
    }
    match nearest(&name, known.iter().map(String::as_str)) {
        Some(near) if near != name => error.hint(format!("did you mean `{near}`?")),
        _ => error,
    }
}
