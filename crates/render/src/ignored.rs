//! What the author of a unit has written, and the build passes over in silence.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_kustomize::{KUSTOMIZATION_FILES, kustomization_file};
use unitsmith_model::{Code, Error, Finding, Fs, Object, SourceKind, nearest};
use unitsmith_source::LockEntry;
use unitsmith_workspace::Recipe;
use unitsmith_yaml::{Node, Pos};

/// The parameters that kustomize reads from a git URL.
const PARAMETERS: [&str; 4] = ["ref", "version", "submodules", "timeout"];

/// The entries of the unit's own `resources` and `components`.
pub(crate) fn listed(recipe: &Recipe) -> impl Iterator<Item = (&str, &Node)> {
    let lists = recipe
        .kustomize
        .iter()
        .flat_map(|it| ["resources", "components"].map(|key| it.items_at(&[key])));
    lists.flatten().filter_map(|node| Some((node.as_str()?, node)))
}

pub(crate) fn files(fs: &dyn Fs, recipe: &Recipe) -> Vec<Finding> {
    let is_inline = recipe.kustomize.is_some() || recipe.chart.is_some();
    let is_plain =
        !is_inline && kustomization_file(fs, &recipe.folder).is_ok_and(|it| it.is_none());
    let judge = |name: String| {
        let (path, lower) = (recipe.folder.join(&name), name.to_lowercase());
        let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
        let is_manifest = || {
            let has_object = |all: Vec<Node>| {
                all.iter().any(|it| it.get("kind").and(it.get("apiVersion")).is_some())
            };
            (is_yaml(&lower) || lower.ends_with(".json"))
                && fs.read_yaml(&path).is_ok_and(has_object)
        };
        let why = match &recipe.chart {
            _ if is_inline && KUSTOMIZATION_FILES.contains(&&*name) => {
                "unit.yaml has `kustomize` or `chart`"
            }
            Some(chart)
                if recipe.kustomize.is_none()
                    && !chart.values_files.contains(&name)
                    && is_manifest() =>
            {
                "the unit is only its chart"
            }
            None if is_plain && !is_yaml(&name) && is_manifest() => {
                "only `.yaml` and `.yml` files are taken"
            }
            _ => return None,
        };
        let finding = Finding::warning(Code::IgnoredFile, format!("`{name}` is left out: {why}"));
        Some(
            finding
                .about(&name)
                .at(&Pos::new(&fs.origin(&path), 0, 0))
                .hint("use `kustomize` in unit.yaml to say what belongs to the unit"),
        )
    };
    fs.list(&recipe.folder).unwrap_or_default().into_iter().filter_map(judge).collect()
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
        let others = || used.iter().copied().filter(|it| !given.contains_key(*it));
        let is_typo =
            nearest(name, others()).is_some_and(|near| near.len().abs_diff(name.len()) <= 2);
        let finding =
            Finding::warning(Code::UnusedValue, format!("no manifest has the variable `{name}`"))
                .field(name.as_str());
        (!is_remote || is_typo).then(|| Error::from(finding).suggest(name, others()).into_finding())
    };
    given.keys().filter(|name| !used.contains(name.as_str())).filter_map(judge).collect()
}

fn names<'a>(node: &'a Node, found: &mut BTreeSet<&'a str>) {
    for rest in node.text().unwrap_or_default().split("${").skip(1) {
        found.extend(
            rest.trim_start_matches('#')
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .next(),
        );
    }
    node.pairs()
        .iter()
        .flat_map(|(key, value)| [key, value])
        .chain(node.items())
        .for_each(|inner| names(inner, found));
}
