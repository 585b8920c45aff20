//! What `helm template` prints, as objects that an installation would have.
//!
//! The output is split at Helm's `# Source:` lines, which name each object's template. As in an
//! install, a `List` gives its items, and the last of two equal keys wins.

use std::collections::HashSet;
use std::sync::Arc;

use unitsmith_model::{Code, Finding, Object, Result};
use unitsmith_yaml::{Node, Origin, Pos};

/// The Kubernetes version for a chart whose cluster names none. Helm's own default depends on
/// helm's version.
pub const DEFAULT_KUBERNETES: &str = "v1.31.0";

/// One object of a chart.
pub struct Printed {
    /// The document as the chart printed it. It may still lack its namespace.
    pub node: Node,
    /// It is from the `crds/` folder of the chart or of a subchart, and from no template.
    pub is_from_crds: bool,
}

/// Each file of the output, with its name and the number of the lines above it.
fn parts(text: &str) -> impl Iterator<Item = (&str, &str, u32)> {
    let mut above = 0;
    text.split("\n---\n# Source: ").filter_map(move |part| {
        let own = above;
        // `text` starts with a line break that the output lacks.
        above += part.matches('\n').count() as u32 + if own == 0 { 1 } else { 2 };
        let template = part.split_once('\n').map_or(part, |(name, _)| name);
        (!part.trim().is_empty()).then_some((template, part, own))
    })
}

/// What the renderer has said of repeated keys in its templates' output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DuplicateKeys {
    Unknown,
    Reported,
    None,
}

/// `finish` gets each document with its positions in the whole text. Unless it gives them better
/// ones and this `keeps_lines`, each object is placed in its template as a whole.
pub(super) fn read(
    printed: &[u8],
    (finish, keeps_lines): (Option<&impl Fn(&mut Node)>, bool),
    repeats: DuplicateKeys,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Printed>> {
    let mut objects = Vec::new();
    for (template, part, above) in parts(&format!("\n{}", String::from_utf8_lossy(printed))) {
        let (origin, is_from_crds) = (Origin::upstream(template), is_in_crds(template));
        // The separator took the line end that a final block scalar needs.
        for mut node in unitsmith_yaml::parse(format!("# {part}\n").as_bytes(), &origin)? {
            if let Some(finish) = finish {
                node.relocate(&mut |pos| {
                    Pos::new(&origin, above + pos.line().unwrap_or(1), pos.column().unwrap_or(1))
                });
                finish(&mut node);
            }
            if !keeps_lines {
                node.relocate(&mut |_| Pos::new(&origin, 0, 0));
            }
            let unreported = match is_from_crds || repeats == DuplicateKeys::Unknown {
                true => node.duplicate_keys(),
                false => Vec::new(),
            };
            if repeats == DuplicateKeys::Reported || !unreported.is_empty() {
                keep_last_keys(&mut node);
            }
            let keys = unreported.into_iter().filter_map(|error| error.duplicate_key);
            findings.extend(keys.map(|key| repeated(&key, &origin)));
            let is_list = node.str_at(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
            let items = node.get("items").filter(|_| is_list).map(Node::items);
            let nodes = items.unwrap_or(std::slice::from_ref(&node));
            for node in nodes.iter().filter(|node| **node != Node::empty_map()) {
                objects.push(Printed { node: node.clone(), is_from_crds });
            }
        }
    }
    Ok(objects)
}

/// As Helm does when it installs an object.
fn keep_last_keys(node: &mut Node) {
    node.edit_pairs(|pairs| {
        let mut seen = HashSet::new();
        pairs.reverse();
        pairs.retain(|(key, _)| seen.insert(key.text().map(String::from)));
        pairs.reverse();
    });
    node.items_mut().iter_mut().for_each(keep_last_keys);
    node.pairs_mut().iter_mut().for_each(|(_, value)| keep_last_keys(value));
}

/// In the engine's words.
fn repeated(key: &str, origin: &Arc<Origin>) -> Finding {
    let message = format!("the key `{key}` is printed twice in one map, and the last one wins");
    Finding::warning(Code::DuplicateKey, &message).about(message).at(&Pos::new(origin, 0, 0))
}

/// Helm names a file as `CHART/charts/SUBCHART/…/crds/FILE`, and any of those may be called `crds`.
fn is_in_crds(source: &str) -> bool {
    source.split('/').skip(1).step_by(2).find(|folder| *folder != "charts") == Some("crds")
}

/// Gives `namespace` to each object that needs one and states none, as Helm does when it installs.
pub fn fill_namespaces(nodes: &mut [Node], namespace: &str) -> Result<()> {
    let cluster_kind = |crd: &Node| {
        let text = |path| crd.str_at(path).map(String::from);
        let kind = (text(&["spec", "group"])?, text(&["spec", "names", "kind"])?);
        (crd.str_at(&["spec", "scope"]) == Some("Cluster")).then_some(kind)
    };
    let cluster_kinds: Vec<_> = nodes.iter().filter_map(cluster_kind).collect();
    for node in nodes {
        // Only its identity is read, for which the tree need not be canonical.
        let id = Object::from_canonical(node.clone())?.id().clone();
        let has_no_scope = id.is_cluster_scoped() || cluster_kinds.contains(&(id.group, id.kind));
        if id.namespace.is_empty() && !has_no_scope {
            node.set_at(&["metadata", "namespace"], namespace);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::is_in_crds;

    #[test]
    fn only_the_crds_folder_of_a_chart_counts() {
        for source in ["app/crds/a.yaml", "app/charts/db/crds/templates/a.yaml", "crds/crds/a.yaml"]
        {
            assert!(is_in_crds(source), "{source}");
        }
        for source in [
            "app-crds/templates/a.yaml",
            "app/templates/crds/a.yaml",
            "app/charts/crds/templates/a.yaml",
        ] {
            assert!(!is_in_crds(source), "{source}");
        }
    }
}
