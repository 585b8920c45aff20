//! What the author of a unit has written, and the build passes over in silence.
//!
//! kustomize drops a URL parameter that it does not know, and Flux's substitution does not mind a
//! variable that nothing uses. Either is likely a typing mistake, so each becomes a finding.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{Code, Error, Finding, Object, SourceKind, nearest};
use unitsmith_source::LockEntry;
use unitsmith_workspace::Recipe;
use unitsmith_yaml::Node;

/// The parameters that kustomize reads from a git URL.
const PARAMETERS: [&str; 4] = ["ref", "version", "submodules", "timeout"];

/// The entries of the unit's own `resources` and `components`.
pub(crate) fn listed(recipe: &Recipe) -> impl Iterator<Item = (&str, &Node)> {
    let lists = recipe.kustomize.iter().flat_map(|kustomization| {
        ["resources", "components"].map(|key| kustomization.items_at(&[key]))
    });
    lists.flatten().filter_map(|node| Some((node.as_str()?, node)))
}

/// kustomize takes the default branch for a URL whose `ref` is misspelt or empty.
pub(crate) fn parameters(recipe: &Recipe, entries: &[LockEntry]) -> Vec<Finding> {
    let judge = |(text, node): (&str, &Node)| {
        let (address, query) = text.split_once('?')?;
        let is_unpinned = |entry: &LockEntry| {
            let name =
                entry.source.url.trim_end_matches(".git").rsplit('/').next().unwrap_or_default();
            entry.source.kind == SourceKind::Git
                && entry.source.reference.is_none()
                && address.contains(name)
        };
        let mut pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let has_ref =
            pairs.clone().any(|(key, value)| PARAMETERS[..2].contains(&key) && !value.is_empty());
        let (key, _) = pairs.find(|(key, value)| !PARAMETERS.contains(key) || value.is_empty())?;
        let message = format!("`?{key}=` names no ref, so this is the default branch");
        let finding =
            Finding::error(Code::BuildFailed, message).at(node.pos()).hint("write `?ref=TAG`");
        (!has_ref && entries.iter().any(is_unpinned)).then_some(finding)
    };
    listed(recipe).filter_map(judge).collect()
}

/// `objects` are not yet substituted. Each version of an upstream has its own variables, so there
/// only a likely misspelling is reported.
pub(crate) fn variables(
    objects: &[Object],
    given: &BTreeMap<String, String>,
    is_remote: bool,
) -> Vec<Finding> {
    let mut used = BTreeSet::new();
    objects.iter().filter(|_| !given.is_empty()).for_each(|object| names(object.node(), &mut used));
    let judge = |name: &String| {
        let others = || used.iter().copied().filter(|variable| !given.contains_key(*variable));
        let is_typo =
            nearest(name, others()).is_some_and(|near| near.len().abs_diff(name.len()) <= 2);
        let finding =
            Finding::warning(Code::UnusedValue, format!("no manifest has the variable `{name}`"))
                .field(name.as_str());
        (!is_remote || is_typo).then(|| Error::from(finding).suggest(name, others()).into_finding())
    };
    given.keys().filter(|name| !used.contains(name.as_str())).filter_map(judge).collect()
}

/// Collects the name of each `${VARIABLE}` in the keys and values of `node`.
fn names<'a>(node: &'a Node, found: &mut BTreeSet<&'a str>) {
    for rest in node.text().unwrap_or_default().split("${").skip(1) {
        found.extend(
            rest.trim_start_matches('#')
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .next(),
        );
    }
    node.pairs()
        .iter()
        .flat_map(|(key, value)| [key, value])
        .chain(node.items())
        .for_each(|inner| names(inner, found));
}
