//! A HelmRelease's `valuesFrom` and `values`, as one tree.
//!
//! A reference that only the cluster or SOPS can answer does not fail the render. Its value becomes
//! a placeholder or is left out, and the tree is marked as not whole, so that a chart which then
//! fails is not blamed.

use unitsmith_model::fields::merge;
use unitsmith_model::secrecy::looks_generated;
use unitsmith_model::secrecy::named_secrets;
use unitsmith_model::{Code, Error, Finding, Object, Result};
use unitsmith_yaml::{Node, Origin, Pos};

use crate::repository::cluster::{data, is_encrypted};
use crate::repository::reconciler::Reconciler;
use crate::repository::scope::{Diagnostics, Scope, absent};
use crate::spec::{is_set, text};

/// Helm's own limit for an index in a path.
const MAX_INDEX: usize = 65_536;

pub(in crate::repository) struct Values {
    pub(in crate::repository) node: Node,
    /// None is missing, or a placeholder.
    pub(in crate::repository) are_whole: bool,
}

impl Values {
    /// The references apply in order, and `values` last; but a `targetPath` outranks `values`.
    pub(super) fn of(
        scope: &Scope,
        reconciler: &Reconciler,
        notes: &mut Diagnostics,
    ) -> Result<Self> {
        let mut all = Self { node: Node::empty_map(), are_whole: true };
        let mut at_paths = Vec::new();
        for reference in reconciler.spec.items_at(&["valuesFrom"]) {
            let (name, path) = (reconciler.refers(reference), text(reference, &["targetPath"]));
            let key = reference.str_at(&["valuesKey"]).unwrap_or("values.yaml");
            let is_optional = is_set(reference, &["optional"]);
            let effect = match path {
                "" => "the chart is rendered without its values".into(),
                path => format!("`{path}` is a placeholder"),
            };
            let encrypted = |effect: &str| {
                let message = format!("`{key}` of {name} is encrypted or unknown; {effect}");
                Finding::note(Code::UnknownValue, message).about(&name).at(reference.pos())
            };
            let holder = scope.cluster.get(&name);
            let found = match holder.as_ref().map(|object| data(object).remove(key)) {
                Some(Some(Some(value))) => Ok(value),
                Some(Some(None)) => Err(encrypted(&effect)),
                Some(None) | None
                    if is_optional
                        && scope.cluster.near(&name).is_none_or(|near| *near == name) =>
                {
                    continue;
                }
                Some(None) => {
                    return Err(Error::input(format!("{name} has no `{key}`")).at(reference.pos()));
                }
                None => Err(absent(scope, &name, reference, &effect)),
            };
            let given = scope.options.variables.get(path).filter(|_| found.is_err());
            let value = match (given.cloned().map_or(found, Ok), path) {
                (Ok(text), "") => parse(&text, &format!("`{key}` of {name}")).map(|mut values| {
                    place(&mut values, holder.as_ref(), key, &format!("{name}[{key}]"));
                    values
                }),
                (Ok(text), _) if is_set(reference, &["literal"]) => Ok(text.into()),
                (Ok(text), _) => typed(&text),
                (Err(finding), _) => {
                    notes.findings.push(finding);
                    notes
                        .missing_values
                        .extend(path.is_empty().then(|| format!("{}/{}", name.kind, name.name)));
                    all.are_whole = false;
                    Ok(if path.is_empty() { Node::empty_map() } else { placeholder(path) })
                }
            };
            let mut value = value.map_err(|error| error.at(reference.pos()))?;
            if value.remove("sops").is_some_and(|_| mark_encrypted(&mut value, "")) {
                notes.findings.push(encrypted("its encrypted values are placeholders"));
                all.are_whole = false;
            }
            if name.kind == "Secret" {
                strings(&value, &mut notes.secrets);
            }
            match path {
                "" => merge(&mut all.node, &value),
                path => at_paths.push((path, value.placed(reference.pos()), reference.pos())),
            }
        }
        let mut inline = reconciler.spec.get("values").cloned().unwrap_or_default();
        all.are_whole &= !mark_encrypted(&mut inline, "");
        if !reconciler.secrets.is_empty() {
            let mut texts = Vec::new();
            strings(&inline, &mut texts);
            // A short secret would be found in any text by chance.
            let is_in = |text: &String, secret: &String| {
                text == secret || secret.len() >= 8 && text.contains(secret)
            };
            texts.retain(|text| reconciler.secrets.iter().any(|secret| is_in(text, secret)));
            notes.secrets.extend(texts);
        }
        if inline.is_map() {
            merge(&mut all.node, &inline);
        }
        for (path, value, pos) in at_paths {
            let wrong = || Error::input(format!("`{path}` is no path of values")).at(pos);
            *field(&mut all.node, path).ok_or_else(wrong)? = value;
        }
        Ok(all)
    }

    /// The values with `stand_in` for each placeholder, or with its text for one inside a string.
    pub(super) fn with_stand_in(&self, stand_in: &Node) -> Node {
        fn fill(node: &mut Node, stand_in: &Node) {
            if let Some(written) = node.as_str().filter(|written| written.contains("${")) {
                let mut parts = written.split("${");
                let start = parts.next().unwrap_or_default();
                let rests = parts.map(|part| part.split_once('}').map_or(part, |(_, rest)| rest));
                let rests: Vec<_> = [start].into_iter().chain(rests).collect();
                *node = match rests[..] {
                    ["", ""] => stand_in.clone(),
                    _ => rests.join(text(stand_in, &[])).into(),
                };
            }
            node.items_mut().iter_mut().for_each(|item| fill(item, stand_in));
            node.pairs_mut().iter_mut().for_each(|(_, value)| fill(value, stand_in));
        }
        let mut filled = self.node.clone();
        fill(&mut filled, stand_in);
        filled
    }

    /// An error may quote a value that was on its way into a Secret. With no objects to show which
    /// those are, their names have to tell.
    pub(super) fn likely_secrets(&self) -> Vec<String> {
        named_secrets(&self.node)
    }
}

/// Moves values that were parsed from the text under `key` to their lines in its file. Where those
/// are not known, or show a Secret, they keep their lines in the text, which is called `name`.
fn place(values: &mut Node, holder: Option<&Object>, key: &str, name: &str) {
    let text = holder.filter(|object| object.id().kind == "ConfigMap");
    let text = text.and_then(|object| object.node().at(&["data", key]));
    let has_lines = text.and_then(Node::text).is_some_and(|text| text.contains('\n'));
    let (start, named) = (text.map(Node::pos), Origin::upstream(name));
    values.relocate(&mut |inner| {
        let (line, column) = (inner.line().unwrap_or(0), inner.column().unwrap_or(0));
        match start.and_then(|start| Some((start.origin()?, start.line()))) {
            // A generator has read a whole file.
            Some((origin, None)) => Pos::new(origin, line, column),
            Some((origin, Some(above))) if has_lines => Pos::new(origin, above + line, 0),
            _ => Pos::new(&named, line, column),
        }
    });
}

/// The parser's own words could quote a secret.
fn parse(text: &str, what: &str) -> Result<Node> {
    let parsed = unitsmith_yaml::parse(text.as_bytes(), &Origin::local(""));
    let line = parsed.as_ref().err().and_then(|error| error.pos.line());
    let node = parsed.ok().map(|all| all.into_iter().next().unwrap_or_else(Node::empty_map));
    node.filter(Node::is_map).map(|node| node.as_yaml_1_1()).ok_or_else(|| {
        let place = line.map(|line| format!(", at its line {line}")).unwrap_or_default();
        Error::input(format!("{what} is not a YAML map{place}"))
    })
}

/// As `helm --set` reads a value; in quotes, as `--set-string` does.
fn typed(text: &str) -> Result<Node> {
    let is_quoted = text.len() > 1
        && ['"', '\''].iter().any(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let text = if is_quoted { text.trim_matches(['"', '\'']) } else { text };
    let scalar = |text: &String| match text.to_ascii_lowercase().as_str() {
        _ if is_quoted => text.as_str().into(),
        "true" => true.into(),
        "false" => false.into(),
        "null" => Node::null(),
        word if word.len() > 1 && word.starts_with('0') => text.as_str().into(),
        word => word.parse::<i64>().map_or_else(|_| text.as_str().into(), Node::from),
    };
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(items) => Ok(Node::seq(split(items, ',').iter().map(scalar))),
        None => match &split(text, ',')[..] {
            [one] => Ok(scalar(one)),
            _ => Err(Error::input("Flux splits the value for a `targetPath` at each comma")
                .hint("write `\\,` for a comma in it, or set `literal: true`")),
        },
    }
}

/// A backslash makes the next character plain.
fn split(text: &str, at: char) -> Vec<String> {
    let (mut parts, mut part, mut letters) = (Vec::new(), String::new(), text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => part.extend(letters.next()),
            _ if letter == at => parts.push(std::mem::take(&mut part)),
            _ => part.push(letter),
        }
    }
    parts.push(part);
    parts
}

/// The field at a path such as `a.b[0].c`, which is made if it is missing.
fn field<'a>(mut node: &'a mut Node, path: &str) -> Option<&'a mut Node> {
    let steps = split(path, '.');
    if steps.len() + path.matches('[').count() > unitsmith_yaml::MAX_DEPTH {
        return None;
    }
    for step in steps {
        let mut parts = step.split('[');
        node = node.entry(parts.next().filter(|key| !key.is_empty())?);
        for index in parts {
            let index =
                index.strip_suffix(']')?.parse().ok().filter(|index| *index <= MAX_INDEX)?;
            if !node.is_seq() {
                *node = Node::seq([]);
            }
            (node.items().len()..=index).for_each(|_| node.push(Node::null()));
            node = &mut node.items_mut()[index];
        }
    }
    Some(node)
}

fn placeholder(path: &str) -> Node {
    let name =
        path.trim_start_matches('.').replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("${{{}}}", name.to_ascii_uppercase()).into()
}

/// Puts a placeholder for each encrypted value, and says whether there was one.
fn mark_encrypted(node: &mut Node, path: &str) -> bool {
    let mut found = node.as_str().is_some_and(is_encrypted);
    if found {
        *node = placeholder(path);
    }
    node.items_mut().iter_mut().for_each(|item| found |= mark_encrypted(item, path));
    for (key, value) in node.pairs_mut() {
        found |= mark_encrypted(value, &format!("{path}.{}", text(key, &[])));
    }
    found
}

fn strings(node: &Node, found: &mut Vec<String>) {
    let is_value = node.as_bool().is_none() && !node.is_null();
    found.extend(node.text().filter(|text| is_value && !text.starts_with("${")).map(String::from));
    found.extend(
        node.entries().map(|(key, _)| key).filter(|key| looks_generated(key)).map(String::from),
    );
    node.items()
        .iter()
        .chain(node.entries().map(|entry| entry.1))
        .for_each(|inner| strings(inner, found));
}
