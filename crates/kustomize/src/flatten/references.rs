//! The files and folders that a kustomization, or a built-in plugin's configuration, names.

use unitsmith_yaml::{Node, Pos};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    File,
    /// A file of objects, or a folder.
    Resource,
    /// As a resource, but its objects configure plugins, which may name more files.
    Plugin,
}

pub(super) struct Reference<'a> {
    pub(super) text: &'a str,
    pub(super) pos: &'a Pos,
    pub(super) role: Role,
}

const KUSTOMIZATION: [(&str, Role); 22] = [
    ("resources", Role::Resource),
    ("bases", Role::Resource),
    ("components", Role::Resource),
    ("generators", Role::Plugin),
    ("transformers", Role::Plugin),
    ("validators", Role::Plugin),
    ("configurations", Role::File),
    ("crds", Role::File),
    ("openapi.path", Role::File),
    ("patches.path", Role::File),
    ("patchesJson6902.path", Role::File),
    ("patchesStrategicMerge", Role::File),
    ("replacements.path", Role::File),
    ("configMapGenerator.files", Role::File),
    ("configMapGenerator.envs", Role::File),
    ("configMapGenerator.env", Role::File),
    ("secretGenerator.files", Role::File),
    ("secretGenerator.envs", Role::File),
    ("secretGenerator.env", Role::File),
    ("helmCharts.valuesFile", Role::File),
    ("helmCharts.additionalValuesFiles", Role::File),
    ("helmChartInflationGenerator.values", Role::File),
];

const PLUGIN: [&str; 9] = [
    "path",
    "paths",
    "files",
    "envs",
    "env",
    "replacements.path",
    "targetFilePath",
    "valuesFile",
    "additionalValuesFiles",
];

pub(super) fn of_kustomization(node: &Node) -> Vec<Reference<'_>> {
    KUSTOMIZATION.iter().flat_map(|&(path, role)| named_at(node, path, role)).collect()
}

pub(super) fn of_plugin(node: &Node) -> Vec<Reference<'_>> {
    let is_builtin = node.str_at(&["apiVersion"]) == Some("builtin");
    PLUGIN.iter().filter(|_| is_builtin).flat_map(|path| named_at(node, path, Role::File)).collect()
}

/// The values at a dotted path, through any lists. kustomize takes keys in any case.
pub(super) fn values<'a>(node: &'a Node, path: &str) -> Vec<&'a Node> {
    path.split('.').fold(vec![node], |nodes, step| {
        let fields = nodes.into_iter().flat_map(Node::entries);
        let found = fields.filter(|(key, _)| key.eq_ignore_ascii_case(step)).map(|field| field.1);
        found
            .flat_map(|node| if node.is_seq() { node.items() } else { std::slice::from_ref(node) })
            .collect()
    })
}

fn named_at<'a>(node: &'a Node, path: &str, role: Role) -> Vec<Reference<'a>> {
    let reference = |value: &'a Node| {
        let text = value.as_str()?;
        // A generator's file may be `KEY=PATH`.
        let keyed = text.split_once('=').filter(|_| path.ends_with("files"));
        let text = keyed.map_or(text, |(_, path)| path);
        let is_inline = text.contains('\n') || text.contains(": ") || text.starts_with('{');
        (!is_inline && !text.is_empty()).then(|| Reference { text, pos: value.pos(), role })
    };
    values(node, path).into_iter().filter_map(reference).collect()
}
