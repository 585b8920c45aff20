//! What an overlay gives a unit, and no template reads. The templates' text is searched, so that a
//! value which only an upgrade or another branch reads still counts as read.

use unitsmith_model::{Code, Error, Finding};
use unitsmith_yaml::Node;

use crate::overlay::Choice;
use crate::template::is_template;
use crate::{ChartLocation, Recipe};

/// `document` is the unit's file, and `shared` the values that the overlay gives every unit.
pub(crate) fn find(
    document: &Node,
    shared: &Node,
    choice: &Choice,
    recipe: &Recipe,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if choice.values.pairs().is_empty() && choice.version.is_none() {
        return findings;
    }
    let mut text = String::new();
    let own =
        [&choice.values, &choice.flux].into_iter().chain(&choice.enabled).chain(&choice.allow);
    let own = own
        .chain(choice.version.iter().map(|pin| &pin.0))
        .chain(choice.layers.iter().map(|layer| &layer.kustomization));
    [document, shared].into_iter().chain(own).for_each(|node| gather(node, &mut text));
    unread_below("values", &choice.values, &text, &mut findings);

    // Where a unit has no upstream, its version is only a label for `requires` and `migration`.
    let resources =
        recipe.kustomize.iter().flat_map(|kustomization| kustomization.items_at(&["resources"]));
    let has_fixed_upstream = match &recipe.chart {
        Some(chart) => matches!(chart.location, ChartLocation::Local { .. }),
        None => resources.filter_map(Node::as_str).any(|entry| entry.contains("://")),
    };
    if let Some((pin, _)) =
        choice.version.as_ref().filter(|(pin, _)| Some(pin) != document.get("version"))
        && has_fixed_upstream
        && mentions("version", &text).next().is_none()
    {
        let message = "this pin changes no object: nothing in the unit reads `version`";
        let hint = "use `{{ version }}` in the unit, or waive this if the version is only a label";
        findings.push(
            Finding::warning(Code::UnusedValue, message).at(pin.pos()).field("version").hint(hint),
        );
    }
    findings
}

fn gather(node: &Node, text: &mut String) {
    if is_template(node) {
        *text += node.as_str().unwrap_or_default();
        text.push('\n');
    }
    node.entries()
        .map(|(_, value)| value)
        .chain(node.items())
        .for_each(|inner| gather(inner, text));
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// What follows each occurrence of `word`.
fn mentions<'a>(word: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let whole = move |(at, _)| {
        let rest = &text[at + word.len()..];
        (!text[..at].ends_with(is_letter) && !rest.starts_with(is_letter)).then_some(rest)
    };
    text.match_indices(word).filter_map(whole)
}

/// The key that `rest` goes on to look up. None if the map is used as a whole.
fn next_key(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix("']").or(rest.strip_prefix("\"]")).unwrap_or(rest);
    if let Some(quoted) = rest.strip_prefix("['").or(rest.strip_prefix("[\"")) {
        return quoted
            .split_once(['\'', '"'])
            .filter(|(_, after)| after.starts_with(']'))
            .map(|halves| halves.0);
    }
    let name = rest.strip_prefix('.')?;
    let after = name.trim_start_matches(is_letter);
    (!after.starts_with('(')).then(|| &name[..name.len() - after.len()])
}

fn unread_below(path: &str, map: &Node, text: &str, findings: &mut Vec<Finding>) {
    let name = path.rsplit('.').next().unwrap_or(path);
    let Some(read) = mentions(name, text).map(next_key).collect::<Option<Vec<_>>>() else { return };
    for (key, value) in map.pairs() {
        let name = key.text().unwrap_or_default();
        let path = format!("{path}.{name}");
        if read.contains(&name) {
            unread_below(&path, value, text, findings);
            continue;
        }
        let finding =
            Finding::warning(Code::UnusedValue, format!("no template of the unit reads `{path}`"));
        let hint = format!(
            "a value reaches a manifest or a chart only as `{{{{ {path} }}}}` in unit.yaml"
        );
        let error = Error::from(finding.at(key.pos()).field(path.as_str()).hint(hint));
        findings.push(error.suggest(name, read.iter().copied()).into_finding());
    }
}
