//! Hides secrets in what is shown.
//!
//! A value is hidden for one of three reasons: a Secret of the release holds it (`values`), it has
//! the form of a credential (`patterns`), or it stands under a name such as `password`, which the
//! `model` crate's `secrecy` module decides.

mod patterns;
mod values;

use std::borrow::Cow;
use std::collections::BTreeSet;

use unitsmith_model::secrecy::{flag_values, holds_secret, is_secret};
use unitsmith_model::{Code, FieldPath, Finding, Object, ObjectId, Secrets};
use unitsmith_yaml::Node;

pub(crate) use self::patterns::mentions_secret;
use self::patterns::{HIDDEN, without_assignments, without_credentials};
use self::values::SecretMatcher;

/// Hides the given secrets, and whatever else looks like one.
pub struct Mask(SecretMatcher);

impl Mask {
    /// Prepares the search for every spelling of `secrets`. That is costly, so reuse the mask.
    pub fn new(secrets: &Secrets) -> Self {
        Self(SecretMatcher::new(secrets))
    }

    /// The mask for the secrets that `findings` carry.
    pub fn of_findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        Self::new(&Secrets::union(findings.into_iter().map(|finding| &finding.secrets)))
    }

    /// A sentence or a name, without known secrets and without credentials.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        then(self.0.hide(text, HIDDEN), without_credentials)
    }

    /// The same for a sentence of our own. What follows a colon in it may be another program's.
    pub(crate) fn sentence<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let own = text.find(": ").unwrap_or(text.len());
        then(self.0.hide_from(text, own, HIDDEN), without_credentials)
    }

    /// The same for a text that has another's words only in quotation marks.
    fn own_words(&self, text: &str) -> String {
        then(self.0.hide_from(text, text.len(), HIDDEN), without_credentials).into()
    }

    /// Text from an object or a file, which also loses what it gives to a name such as `password`.
    pub fn line<'t>(&self, line: &'t str) -> Cow<'t, str> {
        then(self.text(line), without_assignments)
    }

    /// The tree without its secret values. The keys of a secret map are kept.
    pub fn tree(&self, node: &Node) -> Node {
        self.hide(node, false)
    }

    /// The object's masked tree, if it has anything to hide. A CRD has only names and descriptions,
    /// and what SOPS has encrypted tells nobody anything.
    pub fn changed(&self, object: &Object) -> Option<Node> {
        let is_open = object.is_crd() || object.node().at(&["sops", "mac"]).is_some();
        (!is_open).then(|| self.tree(object.node())).filter(|masked| masked != object.node())
    }

    /// Which of the given secrets the tree may have in some spelling, by their places in the set.
    pub fn secrets_in(&self, node: &Node) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(node) = pending.pop() {
            found.extend(self.0.secrets_in(node.text().unwrap_or_default()));
            let pairs = node.pairs().iter().flat_map(|(key, value)| [key, value]);
            pending.extend(pairs.chain(node.items()));
        }
        found
    }

    /// The value as YAML, with no line break at its end. A text of several lines is given as it
    /// is. `secret` says that all of it is secret by its place.
    pub fn value(&self, node: &Node, secret: bool) -> String {
        let node = self.hide(node, secret);
        let text = match node.as_str() {
            Some(text) if text.trim() == text && text.contains(' ') || text.contains('\n') => {
                text.into()
            }
            _ => unitsmith_yaml::emit(&node).unwrap_or_default(),
        };
        text.trim_end_matches('\n').into()
    }

    fn hide(&self, node: &Node, secret: bool) -> Node {
        match node.text() {
            _ if node.is_map() => Node::map(node.entries().map(|(key, value)| {
                (
                    self.text(key).into_owned(),
                    self.hide(value, secret || is_secret(node, key, value)),
                )
            })),
            _ if node.is_seq() => {
                let values: BTreeSet<_> =
                    flag_values(node.items()).map(std::ptr::from_ref).collect();
                Node::seq(node.items().iter().map(|item| {
                    self.hide(item, secret || values.contains(&std::ptr::from_ref(item)))
                }))
            }
            Some(text) if secret || holds_secret(text) => HIDDEN.into(),
            Some(text) if let Cow::Owned(masked) = self.line(text) => masked.into(),
            _ => node.clone(),
        }
    }

    pub(crate) fn id(&self, id: &ObjectId) -> ObjectId {
        ObjectId::new(&id.group, &id.kind, &self.text(&id.namespace), &self.text(&id.name))
    }

    pub(crate) fn finding(&self, finding: &Finding) -> Finding {
        let text = |text: &Option<String>| text.as_deref().map(|text| self.text(text).into_owned());
        let mut masked = finding.clone();
        masked.message = match finding.code {
            // These quote values of an object.
            Code::ServerRejected | Code::ImmutableField => self.line(&finding.message).into(),
            // A chart's or an engine's own words.
            Code::BuildFailed => self.text(&finding.message).into(),
            Code::EmptyOutput => self.own_words(&finding.message),
            _ => self.sentence(&finding.message).into(),
        };
        masked.hint = finding.hint.as_deref().map(|hint| self.sentence(hint).into());
        masked.subject = text(&finding.subject);
        (masked.unit, masked.waived) = (text(&finding.unit), text(&finding.waived));
        masked.cause = text(&finding.cause);
        masked.object = finding.object.as_ref().map(|id| self.id(id));
        if let Some(Cow::Owned(field)) =
            finding.field.as_ref().map(ToString::to_string).as_deref().map(|field| self.text(field))
        {
            masked.field = Some(FieldPath::from(field.as_str()));
        }
        masked
    }
}

/// Runs `next` on `text`, and stays borrowed if neither step changed anything.
fn then<'t>(text: Cow<'t, str>, next: fn(&str) -> Cow<'_, str>) -> Cow<'t, str> {
    match next(&text) {
        Cow::Owned(changed) => changed.into(),
        Cow::Borrowed(_) => text,
    }
}
