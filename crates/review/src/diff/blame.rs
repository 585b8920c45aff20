//! Where each field of an object got its value.
//!
//! Every node keeps the position and the step that last set it, so this only has to find the nodes
//! that a user's path names. Values stay real here, and the `report` crate masks them.

use unitsmith_model::{Error, Object, Result};
use unitsmith_yaml::{Node, Pos};

use unitsmith_model::secrecy::{flag_values, is_secret};

/// A scalar, or an empty map or list, and the place that last set it.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldOrigin {
    /// The path of the value, such as `spec.containers[web].image`.
    pub field: String,
    /// The real value. A report masks it.
    pub value: Node,
    /// It is secret by its place or its name.
    pub secret: bool,
    /// The file that last set it. `None` for a value that unitsmith adds itself.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The patch or transformer; `None` if the value is still that of the object's own file.
    pub step: Option<&'static str>,
    /// The values of a chart that it shows or was computed from, each with the place that set it.
    pub values: Vec<(String, Pos)>,
}

/// Every value in or below `field`, which is the whole object if it is empty.
///
/// A list's item is named as `[0]`, `[NAME]`, `[KEY=VALUE]` or `[*]`; a key with dots in it as it
/// is, or in brackets.
pub fn blame(object: &Object, field: &str) -> Result<Vec<FieldOrigin>> {
    let top = Field { path: String::new(), node: object.node(), secret: false, names: Vec::new() };
    let mut search = Search { credits: Vec::new(), furthest: (top.clone(), field) };
    search.find(top, field);
    if !search.credits.is_empty() {
        return Ok(search.credits);
    }
    let (reached, rest) = search.furthest;
    let names: Vec<_> =
        reached.children().filter_map(|child| child.names.into_iter().next()).collect();
    let missing = rest.trim_start_matches(['.', '[']).split(['.', '[', ']']).next().unwrap_or(rest);
    let mut error = Error::input(format!("{} has no field `{field}`", object.id()));
    if !names.is_empty() {
        let owner =
            if reached.path.is_empty() { "it".into() } else { format!("`{}`", reached.path) };
        error = error.hint(format!("{owner} has {}", crate::text::list(&names, 12)));
    }
    Err(error.suggest(missing, names.iter().map(String::as_str)))
}

#[derive(Clone)]
struct Field<'a> {
    path: String,
    node: &'a Node,
    secret: bool,
    /// What a user may call it, the usual name first.
    names: Vec<String>,
}

impl<'a> Field<'a> {
    fn children(&self) -> impl Iterator<Item = Field<'a>> {
        let entries = self.node.entries().map(|(key, node)| {
            let path = match (self.path.as_str(), key.contains(['.', '[', ' ']) || key.is_empty()) {
                (path, true) => format!("{path}[{key}]"),
                ("", false) => key.into(),
                (path, false) => format!("{path}.{key}"),
            };
            let secret = self.secret || is_secret(self.node, key, node);
            Field { path, node, secret, names: vec![key.into(), format!("\"{key}\"")] }
        });
        let items = self.node.items();
        let distinct: std::collections::HashSet<_> =
            items.iter().filter_map(|item| item.str_at(&["name"])).collect();
        let are_named = distinct.len() == items.len() && !self.secret;
        let flagged: Vec<_> = flag_values(items).collect();
        let items = items.iter().enumerate().map(move |(index, node)| {
            let name = node.str_at(&["name"]).filter(|_| are_named).map(String::from);
            let pairs =
                node.entries().filter_map(|(key, value)| Some(format!("{key}={}", value.text()?)));
            let names: Vec<_> =
                name.into_iter().chain([index.to_string(), "*".into()]).chain(pairs).collect();
            Field {
                path: format!("{}[{}]", self.path, names[0]),
                node,
                secret: self.secret || flagged.contains(&node),
                names,
            }
        });
        entries.chain(items)
    }

    /// What is left of `path`, if it starts by naming this field.
    fn strip<'p>(&self, path: &'p str) -> Option<&'p str> {
        let path = path.strip_prefix('.').unwrap_or(path);
        self.names.iter().find_map(|name| {
            let bracketed = || path.strip_prefix('[')?.strip_prefix(name)?.strip_prefix(']');
            let ends = |rest: &&str| rest.is_empty() || rest.starts_with(['.', '[']);
            bracketed().or(path.strip_prefix(name).filter(ends))
        })
    }
}

struct Search<'a> {
    credits: Vec<FieldOrigin>,
    /// The deepest field that the path led to, and the rest of the path.
    furthest: (Field<'a>, &'a str),
}

impl<'a> Search<'a> {
    fn find(&mut self, field: Field<'a>, path: &'a str) {
        if path.is_empty() && field.node.items().is_empty() && field.node.pairs().is_empty() {
            let pos = field.node.pos();
            return self.credits.push(FieldOrigin {
                field: field.path,
                value: field.node.clone(),
                secret: field.secret,
                file: pos.file().map(String::from),
                line: pos.line(),
                step: pos.step(),
                values: pos.chart_values().into(),
            });
        }
        for child in field.children() {
            if let Some(rest) = if path.is_empty() { Some(path) } else { child.strip(path) } {
                self.find(child, rest);
            }
        }
        if path.len() < self.furthest.1.len() {
            self.furthest = (field, path);
        }
    }
}
