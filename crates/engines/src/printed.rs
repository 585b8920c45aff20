//! What `helm template` prints, as objects that an installation would have.

use unitsmith_model::{Object, Result};
use unitsmith_yaml::{Node, Origin, Pos};

/// The Kubernetes version for a chart whose cluster names none. Helm's own default depends on
/// helm's version.
pub const DEFAULT_KUBERNETES: &str = "v1.31.0";

/// One object of a chart.
pub struct Printed {
    pub node: Node,
    /// It is from the `crds/` folder of the chart or of a subchart, and from no template.
    pub is_from_crds: bool,
}

/// Each object is placed in the template that made it. Lines would be those of the output.
pub fn read_printed(printed: &[u8]) -> Result<Vec<Printed>> {
    let text = String::from_utf8_lossy(printed);
    let mut printed_objects = Vec::new();
    for part in
        format!("\n{text}").split("\n---\n# Source: ").filter(|part| !part.trim().is_empty())
    {
        let (template, _) = part.split_once('\n').unwrap_or((part, ""));
        let origin = Origin::upstream(template);
        // The separator took the line end that a final block scalar needs.
        for mut node in unitsmith_yaml::parse(format!("# {part}\n").as_bytes(), &origin)? {
            node.relocate(&mut |_| Pos::new(&origin, 0, 0));
            let is_list = node.str_at(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
            let items = node.get("items").filter(|_| is_list).map(Node::items);
            let nodes = items.unwrap_or(std::slice::from_ref(&node));
            for node in nodes.iter().filter(|node| **node != Node::empty_map()) {
                printed_objects
                    .push(Printed { node: node.clone(), is_from_crds: is_in_crds(template) });
            }
        }
    }
    Ok(printed_objects)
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
        let id = Object::new(node)?.id().clone();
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
