//! A Kustomization's `postBuild`. Flux substitutes in each object's YAML text, and so does this.
//!
//! A variable whose value is in SOPS or only in the cluster stays as `${NAME}`. The rules take
//! such a value for unknown.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::secrecy::is_plain;
use unitsmith_model::{Code, Error, FieldPath, Finding, Object, Result, Severity};
use unitsmith_yaml::{Node, Origin};

use crate::settings::{always_substitutes, inline_variables};
use crate::spec::text;
use crate::substitute::{Unset, expand, malformed, substitute_with};

/// The variables of one Kustomization.
pub(crate) struct Variables {
    pub(crate) values: BTreeMap<String, String>,
    /// Those of `values` that come from a Secret.
    secret: BTreeSet<String>,
    /// Those of `values` that stand for themselves, as their real value is encrypted.
    pub(crate) encrypted: BTreeSet<String>,
    /// What becomes of any other variable. It is blank if the cluster can have no more.
    pub(crate) unset: Unset,
    /// Flux substitutes even if there is no variable.
    always: bool,
}

/// What substitution found, besides the objects.
#[derive(Default)]
pub(crate) struct Substituted {
    pub(crate) findings: Vec<Finding>,
    /// The variables that have neither a known value nor a default.
    pub(crate) unknown: BTreeSet<String>,
    /// Values from Secrets that may now be in the objects.
    pub(crate) secrets: Vec<String>,
}

impl Variables {
    /// None as yet.
    pub(crate) fn new(spec: &Node) -> Self {
        let (values, secret, encrypted) = Default::default();
        Self { values, secret, encrypted, unset: Unset::Blank, always: always_substitutes(spec) }
    }

    /// The variables of a Kustomization whose `substituteFrom` only the cluster can answer.
    pub(crate) fn without_cluster(spec: &Node) -> Result<Self> {
        let mut all = Self::new(spec);
        if !spec.items_at(&["postBuild", "substituteFrom"]).is_empty() {
            all.unset = Unset::Open;
        }
        all.add_inline(spec).map(|()| all)
    }

    /// Adds `postBuild.substitute`, which wins over all that was added before.
    pub(crate) fn add_inline(&mut self, spec: &Node) -> Result<()> {
        for (key, value) in inline_variables(spec) {
            if value.as_str().is_none() {
                let message = format!("`{key}` is {}, and Flux takes text", value.type_name());
                return Err(Error::input(message).at(value.pos()).hint("put it in quotes"));
            }
            self.set(key, Some(text(value, &[])), false, value)?;
        }
        Ok(())
    }

    /// `value` is `None` if it is encrypted. An error is placed at `from`.
    pub(crate) fn set(
        &mut self,
        key: &str,
        value: Option<&str>,
        is_secret: bool,
        from: &Node,
    ) -> Result<()> {
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if !key.chars().all(is_letter) || key.starts_with(|first: char| first.is_ascii_digit()) {
            let error = Error::input(format!("Flux refuses `{key}` as the name of a variable"));
            return Err(error.at(from.pos()).hint("use letters, digits and `_`"));
        }
        self.secret.remove(key);
        self.encrypted.remove(key);
        match value {
            Some(_) => self.secret.extend(is_secret.then(|| key.into())),
            None => self.encrypted.extend([key.into()]),
        }
        let value = value.map_or_else(|| format!("${{{key}}}"), |value| value.replace('\n', ""));
        self.values.insert(key.into(), value);
        Ok(())
    }

    /// Flux does not substitute at all.
    pub(crate) fn are_none(&self) -> bool {
        self.values.is_empty() && self.unset == Unset::Blank && !self.always
    }

    /// Every value is known, and none is secret.
    pub(crate) fn are_plain(&self) -> bool {
        self.secret.is_empty() && self.encrypted.is_empty() && self.unset == Unset::Blank
    }

    pub(crate) fn secrets(&self) -> Vec<String> {
        self.secret.iter().map(|key| self.values[key].clone()).collect()
    }

    pub(crate) fn fingerprint(&self) -> String {
        format!("{:?}", (&self.values, &self.secret, self.unset))
    }

    pub(crate) fn substitute(&self, objects: &mut [Object]) -> Result<Substituted> {
        let mut done = Substituted::default();
        if self.are_none() {
            return Ok(done);
        }
        let takes_part = |object: &&mut Object| {
            !object.has_flux_setting("substitute", "disabled")
                && ["${", "$$"].iter().any(|mark| object.yaml().contains(mark))
        };
        for object in objects.iter_mut().filter(takes_part) {
            self.substitute_in(object, &mut done)?;
        }
        Ok(done)
    }

    fn substitute_in(&self, object: &mut Object, done: &mut Substituted) -> Result<()> {
        let asked = RefCell::new(BTreeSet::new());
        let lookup = |name: &str| {
            asked.borrow_mut().insert(name.to_string());
            self.values.get(name).map(String::as_str)
        };
        let expansion = expand(object.yaml(), &lookup, self.unset)
            .map_err(|error| malformed(object).map_or(error.at(object.pos()), Error::from))?;
        // This reads each value by itself, and so knows where a fault is.
        let mut meant = [object.clone()];
        let unset = if self.unset == Unset::Open { Unset::Open } else { Unset::Keep };
        let mut findings = substitute_with(&mut meant, &self.values, unset).unwrap_or_default();
        if self.unset != Unset::Blank {
            findings.retain(|finding| finding.code != Code::UnresolvedVariable);
            done.unknown.extend(expansion.unset);
        }
        done.secrets.extend(self.derived_secrets(object.yaml()));
        *object = reread(object, &expansion.text)?;

        let asked = asked.into_inner();
        let is_open =
            |name: &&String| self.unset != Unset::Blank && !self.values.contains_key(*name);
        object
            .mark_unknown(asked.iter().filter(is_open).chain(asked.intersection(&self.encrypted)));
        done.unknown.extend(asked.intersection(&self.encrypted).cloned());
        let flows_in =
            asked.iter().filter(|_| object.is("", "Secret")).flat_map(|name| self.values.get(name));
        done.secrets.extend(flows_in.filter(|value| !is_plain(value)).cloned());
        done.secrets.extend(asked.intersection(&self.secret).map(|name| self.values[name].clone()));
        findings.extend(cut_short(meant[0].node(), object.node()).map(|value| {
            let holds_comment =
                |name: &&String| self.values.get(*name).is_some_and(|value| value.contains('#'));
            let name = asked.iter().find(holds_comment).map_or("…", String::as_str);
            let message = format!(
                "substitution cuts a value of {} at its ` #`, from `${{{name}}}`",
                object.id()
            );
            let mut finding = Finding::warning(Code::SubstitutionRetyped, message).about(name);
            finding.field = FieldPath::of(object.node(), value);
            finding.at(value.pos()).hint("put quotes inside the variable's value")
        }));
        for mut finding in findings {
            let is_label =
                finding.field.as_ref().is_some_and(|field| field.is_under("metadata.labels"));
            if finding.code == Code::SubstitutionRetyped && is_label {
                finding.severity = Severity::Warning;
            }
            done.findings.push(finding.on(object.id()));
        }
        Ok(())
    }

    /// What each expression such as `${KEY:0:8}` makes of a secret variable.
    fn derived_secrets<'a>(&'a self, text: &'a str) -> impl Iterator<Item = String> {
        let expressions = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let is_secret = |expression: &&str| {
            self.secret.iter().any(|name| expression.starts_with(name.as_str()))
        };
        let lookup = |name: &str| self.secret.get(name).map(|name| self.values[name].as_str());
        let expanded = move |expression: &str| {
            expand(&format!("${{{expression}}}"), &lookup, Unset::Blank).ok()
        };
        expressions.filter(is_secret).filter_map(expanded).map(|expansion| expansion.text)
    }
}

fn reread(object: &Object, text: &str) -> Result<Object> {
    // The parser's own words could quote a value.
    let broken = || {
        Error::input(format!("{} is no longer valid YAML after substitution", object.id()))
            .at(object.pos())
            .hint("put quotes inside a value that has `: ` or starts with a YAML indicator")
    };
    let parsed = unitsmith_yaml::parse(text.as_bytes(), &Origin::local("")).ok();
    let node = parsed.and_then(|all| all.into_iter().next()?.as_yaml_1_1().canonical().ok());
    let mut node = node.ok_or_else(broken)?;
    // Flux writes the labels back as text when it adds its own.
    let labels = node.at_mut(&["metadata", "labels"]).map(Node::pairs_mut).unwrap_or_default();
    labels.iter_mut().for_each(|(_, value)| *value = value.text().unwrap_or_default().into());
    restore_places(&mut node, object.node(), "postBuild");
    object.with_node(&node)
}

/// The first value of which Flux has read the end as a comment.
fn cut_short<'a>(meant: &Node, read: &'a Node) -> Option<&'a Node> {
    let start = meant.as_str().and_then(|text| text.split_once(" #")).map(|split| split.0.trim());
    if start.is_some() && start == read.text() {
        return Some(read);
    }
    let fields =
        meant.entries().filter(|(_, value)| value.text().is_none_or(|text| text.contains('#')));
    let fields = fields.filter_map(|(key, value)| Some((value, read.get(key)?)));
    fields.chain(meant.items().iter().zip(read.items())).find_map(|pair| cut_short(pair.0, pair.1))
}

/// Gives the tree `new`, which `step` has made from the text of `old`, the places of `old`.
pub(crate) fn restore_places(new: &mut Node, old: &Node, step: &'static str) {
    if new == old {
        *new = old.clone();
    } else if new.is_map() && old.is_map() {
        let olds: BTreeMap<_, _> = old.pairs().iter().map(|pair| (pair.0.text(), pair)).collect();
        for (key, value) in new.pairs_mut() {
            let (old_key, old_value) =
                olds.get(&key.text()).map_or((old, old), |pair| (&pair.0, &pair.1));
            *key = key.clone().placed(old_key.pos());
            restore_places(value, old_value, step);
        }
        *new = std::mem::take(new).placed(old.pos());
    } else if new.is_seq() && new.items().len() == old.items().len() {
        new.items_mut()
            .iter_mut()
            .zip(old.items())
            .for_each(|(new, old)| restore_places(new, old, step));
        *new = std::mem::take(new).placed(old.pos());
    } else {
        let credit = old.pos().through(step);
        new.relocate(&mut |_| credit.clone());
    }
}
