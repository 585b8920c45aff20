//! The fields in which two trees differ.
//!
//! The comparison goes by meaning: lists are paired by their merge keys, roles by what they grant,
//! and YAML or JSON inside a string is compared as data. A secret is only marked as one here.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_yaml::{Node, Origin, parse};

use super::lists;
use super::noise::{Folding, Noise};
use crate::grants::verbs;
use crate::kube::{RBAC, join, text};
use unitsmith_model::secrecy::{flag_values, holds_secret, is_secret};

/// Unchanged lines shown on each side of a change in a text.
const CONTEXT: usize = 2;

/// One changed field, with its real values. A report masks them.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldChange {
    /// Such as `spec.containers[manager].image`. ` > ` leads into YAML or JSON inside a string.
    pub path: String,
    /// The old and the new value, or the lines that differ.
    pub values: Values,
    /// It is secret by its place or its name.
    pub secret: bool,
}

/// How a field changes.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// The old value and the new. One is `None` if the field comes or goes.
    Whole([Option<Node>; 2]),
    /// For a text of several lines: each with `-`, `+` or a space in front, and `@` for a gap.
    Lines(Vec<String>),
}

#[derive(Default)]
pub(super) struct Differ<'a> {
    folding: Option<Folding<'a>>,
    pub changes: Vec<FieldChange>,
    pub folded: BTreeMap<Noise, usize>,
}

/// The path of each field that differs, with nothing folded.
pub(crate) fn changed_paths(was: &Node, now: &Node) -> Vec<String> {
    let mut differ = Differ::default();
    differ.compare("", Some(was), Some(now), false);
    differ.changes.into_iter().map(|change| change.path).collect()
}

impl<'a> Differ<'a> {
    pub(super) fn folding(folding: Folding<'a>) -> Self {
        Self { folding: Some(folding), ..Self::default() }
    }

    pub(super) fn compare(
        &mut self,
        path: &str,
        was: Option<&Node>,
        now: Option<&Node>,
        secret: bool,
    ) {
        // To the API server, a null is a field that is left out.
        let (was, now) = (was.filter(|old| !old.is_null()), now.filter(|new| !new.is_null()));
        if was == now {
            return;
        }
        if let Some(noise) = self.folding.and_then(|folding| folding.noise(path, was, now)) {
            *self.folded.entry(noise).or_default() += 1;
            return;
        }
        match was.zip(now) {
            Some((was, now)) if was.is_map() && now.is_map() => self.maps(path, was, now, secret),
            Some((was, now)) if was.is_seq() && now.is_seq() && !secret => {
                self.lists(path, was.items(), now.items())
            }
            _ => match was.and_then(Node::as_str).zip(now.and_then(Node::as_str)) {
                Some((was, now)) if !secret && self.texts(path, was, now) => {}
                _ => self.replace(path, was, now, secret),
            },
        }
    }

    fn replace(&mut self, path: &str, was: Option<&Node>, now: Option<&Node>, secret: bool) {
        let values = Values::Whole([was.cloned(), now.cloned()]);
        self.changes.push(FieldChange { path: path.into(), values, secret });
    }

    fn maps(&mut self, path: &str, was: &Node, now: &Node, secret: bool) {
        let mut olds: FxHashMap<_, _> = was.entries().collect();
        let mut entries: Vec<_> =
            now.entries().map(|(key, new)| (key, olds.remove(key), Some(new))).collect();
        entries.extend(
            was.entries()
                .filter(|(key, _)| olds.contains_key(key))
                .map(|(key, old)| (key, Some(old), None)),
        );
        for (key, old, new) in entries.into_iter().filter(|(_, old, new)| old != new) {
            let hides =
                |map, value: Option<&Node>| value.is_some_and(|value| is_secret(map, key, value));
            if path.is_empty()
                && key == "rules"
                && self.folding.is_some()
                && self.permissions(was, now)
            {
                continue;
            }
            let path = if path.ends_with(" > ") { format!("{path}{key}") } else { join(path, key) };
            self.compare(&path, old, new, secret || hides(was, old) || hides(now, new));
        }
    }

    /// Compares two roles by the verbs that they grant on each resource, if they are roles.
    fn permissions(&mut self, was: &Node, now: &Node) -> bool {
        let is_role = text(now, "apiVersion").starts_with(RBAC);
        let Some((olds, news)) = is_role.then(|| verbs(was).zip(verbs(now))).flatten() else {
            return false;
        };
        if olds == news {
            *self.folded.entry(Noise::RegroupedRole).or_default() += 1;
        }
        let targets: BTreeSet<_> = olds.keys().chain(news.keys()).collect();
        for target in targets.into_iter().filter(|target| olds.get(*target) != news.get(*target)) {
            let [was, now] = [&olds, &news]
                .map(|side| Some(Node::from(Vec::from_iter(side.get(target)?.clone()).join(", "))));
            self.replace(&format!("rules[{target}]"), was.as_ref(), now.as_ref(), false);
        }
        true
    }

    fn lists(&mut self, path: &str, was: &[Node], now: &[Node]) {
        let keyed = lists::by_key(was, now);
        if let Some(items) = &keyed {
            // Old items lie in one slice, so their addresses are in their old order.
            let mut kept: Vec<_> = items
                .iter()
                .filter_map(|(key, old, new)| {
                    new.and(*old).map(|old| (std::ptr::from_ref(old), key.as_str()))
                })
                .collect();
            if !kept.is_sorted() {
                let order = |kept: &[(_, &str)]| {
                    Node::from(kept.iter().map(|(_, key)| *key).collect::<Vec<_>>().join(", "))
                };
                let now = order(&kept);
                kept.sort_unstable();
                self.replace(&format!("{path} (order)"), Some(&order(&kept)), Some(&now), false);
            }
        }
        let values: FxHashSet<_> =
            flag_values(was).chain(flag_values(now)).flat_map(Node::text).collect();
        for (key, old, new) in keyed.unwrap_or_else(|| lists::by_position(was, now)) {
            let secret = [old, new]
                .into_iter()
                .flatten()
                .flat_map(Node::text)
                .any(|item| values.contains(item));
            self.compare(&format!("{path}[{key}]"), old, new, secret);
        }
    }

    /// Compares inside two strings, if they have an inside.
    fn texts(&mut self, path: &str, was: &str, now: &str) -> bool {
        let found = (self.changes.len(), self.folded.clone());
        // One level is enough, and bounds the depth of the walk.
        if !path.contains(" > ")
            && let Some((was, now)) = embedded(was).zip(embedded(now))
        {
            self.compare(&format!("{path} > "), Some(&was), Some(&now), false);
        }
        if found != (self.changes.len(), self.folded.clone()) {
            return true;
        }
        if holds_secret(was) || holds_secret(now) {
            self.replace(path, Some(&was.into()), Some(&now.into()), true);
        } else if was.trim_end().contains('\n') || now.trim_end().contains('\n') {
            let values = Values::Lines(changed_lines(was, now));
            self.changes.push(FieldChange { path: path.into(), values, secret: false });
        } else {
            return false;
        }
        true
    }
}

/// The data in a string that holds YAML or JSON. Several documents are a list.
fn embedded(text: &str) -> Option<Node> {
    if !text.trim_end().contains('\n') && !text.starts_with(['{', '[']) {
        return None;
    }
    let mut documents = parse(text.as_bytes(), &Origin::local("")).ok()?;
    // Prose and scripts can parse as a map by accident, with sentences for keys.
    let is_data = |node: &Node| {
        node.scalar().is_none()
            && node.entries().all(|(key, _)| !key.contains(' '))
            && node.canonical().is_ok()
    };
    match documents.len() {
        _ if !documents.iter().all(is_data) => None,
        0 | 1 => documents.pop(),
        _ => Some(Node::seq(documents)),
    }
}

fn changed_lines(was: &str, now: &str) -> Vec<String> {
    let (was, now): (Vec<_>, Vec<_>) = (was.split('\n').collect(), now.split('\n').collect());
    let mut lines = Vec::new();
    let mut add =
        |sign: char, some: &[&str]| lines.extend(some.iter().map(|line| format!("{sign}{line}")));
    let runs = lists::differing(&was, &now);
    let mut shown_to = 0;
    for (index, (old, new)) in runs.iter().enumerate() {
        let from = new.start.saturating_sub(CONTEXT).max(shown_to).min(new.start);
        if from > shown_to {
            add('@', &[&format!("line {}", from + 1)]);
        }
        add(' ', &now[from..new.start]);
        add('-', &was[old.clone()]);
        add('+', &now[new.clone()]);
        let last = now.len() - usize::from(now.last() == Some(&""));
        shown_to = (new.end + CONTEXT)
            .min(runs.get(index + 1).map_or(last, |(_, next)| next.start))
            .max(new.end);
        add(' ', &now[new.end..shown_to]);
    }
    lines
}
