//! What the API server asks of names, labels and annotations, which no schema says.
//!
//! The formats and lengths are those of Kubernetes' own validation: DNS labels, DNS subdomains and
//! qualified names. Which one a name must have depends on its kind.

use unitsmith_model::Object;
use unitsmith_yaml::Node;

use super::{Fault, Validator};
use crate::kube::{among, at, is_placeholder, pod_template};

pub(super) const LABEL: usize = 63;
const SUBDOMAIN: usize = 253;
const ANNOTATIONS: usize = 256 << 10;

/// The letters that a name may have between its ends, besides digits.
#[derive(Clone, Copy)]
pub(super) enum NameFormat {
    DnsLabel,
    DnsSubdomain,
    LabelText,
}

impl NameFormat {
    /// What is wrong with `text`, and what it must be like. Neither quotes it: it may be a secret.
    fn fault(self, text: &str, longest: usize) -> Option<(String, String)> {
        let (marks, letters) = match self {
            Self::DnsLabel => ("-", "lower-case letters, digits and `-`"),
            Self::DnsSubdomain => ("-.", "lower-case letters, digits, `-` and `.`"),
            Self::LabelText => ("-._", "letters, digits, `-`, `_` and `.`"),
        };
        let is_label = matches!(self, Self::LabelText);
        let is_plain = |c: char| c.is_ascii_alphanumeric() && (is_label || !c.is_ascii_uppercase());
        let problem = if is_placeholder(text) {
            return None;
        } else if let Some(odd) = text.chars().find(|&c| !is_plain(c) && !marks.contains(c)) {
            format!("cannot have the character {odd:?}")
        } else if text.len() > longest {
            format!("has {} characters", text.len())
        } else if !text
            .split(|c| c == '.' && !is_label)
            .all(|part| part.starts_with(is_plain) && part.ends_with(is_plain))
        {
            "has punctuation where a letter or a digit must be".into()
        } else {
            return None;
        };
        Some((problem, format!("use up to {longest} {letters}, with no punctuation at the ends")))
    }
}

/// None for the kinds that take nearly any name, such as roles, and for those of unknown servers.
fn name_format(object: &Object, has_crd: bool) -> Option<(NameFormat, usize)> {
    Some(match (object.id().group.as_str(), object.id().kind.as_str()) {
        ("", "Namespace" | "Service") | ("apps", "StatefulSet") => (NameFormat::DnsLabel, LABEL),
        ("", "Event") => return None,
        // The name becomes a label of the pods, and a CronJob's gets a suffix first.
        ("batch", "Job") if at(object.node(), "spec.manualSelector").is_none() => {
            (NameFormat::DnsSubdomain, LABEL)
        }
        ("batch", "CronJob") => (NameFormat::DnsSubdomain, 52),
        ("" | "apps" | "batch" | "autoscaling", _) => (NameFormat::DnsSubdomain, SUBDOMAIN),
        (group, kind) if group == "networking.k8s.io" && among("Ingress NetworkPolicy", kind) => {
            (NameFormat::DnsSubdomain, SUBDOMAIN)
        }
        _ if has_crd => (NameFormat::DnsSubdomain, SUBDOMAIN),
        _ => return None,
    })
}

fn key_fault(key: &str) -> Option<(String, String)> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(a, b)| (Some(a), b));
    let prefix = prefix.and_then(|prefix| NameFormat::DnsSubdomain.fault(prefix, SUBDOMAIN));
    prefix.or_else(|| NameFormat::LabelText.fault(name, LABEL)).filter(|_| !is_placeholder(key))
}

impl<'a> Validator<'a> {
    pub(crate) fn names(&mut self, object: &'a Object, has_crd: bool) {
        let node = object.node();
        let namespace = (!object.id().is_cluster_scoped()).then_some((NameFormat::DnsLabel, LABEL));
        for (path, name_rule) in
            [("metadata.name", name_format(object, has_crd)), ("metadata.namespace", namespace)]
        {
            if let Some((value, (name_rule, longest))) = at(node, path).zip(name_rule) {
                self.spelled(path, value, name_rule, longest);
            }
        }
        self.labels_and_annotations("metadata", node);
        if let Some(template) = pod_template(object).filter(|_| object.id().kind != "Pod") {
            let job = if object.id().kind == "CronJob" { "spec.jobTemplate." } else { "" };
            self.labels_and_annotations(&format!("{job}spec.template.metadata"), template);
        }
    }

    /// The labels and annotations of `owner`.
    fn labels_and_annotations(&mut self, path: &str, owner: &'a Node) {
        let pairs = |field| owner.at(&["metadata", field]).map_or(&[][..], Node::pairs);
        let text = |node: &'a Node| node.text().unwrap_or_default();
        for (key, value) in pairs("labels") {
            let path = format!("{path}.labels.{}", text(key));
            self.refuse_key(&path, key, key_fault(text(key)));
            self.spelled(&path, value, NameFormat::LabelText, LABEL);
        }
        let annotations = pairs("annotations");
        for (key, _) in annotations {
            // Kubernetes lowers the case of an annotation's key before it checks it, and not a
            // label's.
            let fault = key_fault(&text(key).to_lowercase());
            self.refuse_key(&format!("{path}.annotations.{}", text(key)), key, fault);
        }
        let size: usize = annotations.iter().map(|(a, b)| text(a).len() + text(b).len()).sum();
        if size > ANNOTATIONS {
            let problem = format!("hold more than {} KiB", ANNOTATIONS >> 10);
            let hint = "move the long text to a ConfigMap";
            self.refuse(&format!("{path}.annotations"), &annotations[0].0, problem, hint);
        }
    }

    fn refuse_key(&mut self, path: &str, key: &'a Node, fault: Option<(String, String)>) {
        if let Some((problem, hint)) = fault {
            self.refuse(path, key, format!("is a key that {problem}"), hint);
        }
    }

    pub(super) fn spelled(
        &mut self,
        path: &str,
        value: &'a Node,
        name_rule: NameFormat,
        longest: usize,
    ) {
        let text = value.as_str().filter(|text| !text.is_empty());
        if let Some((problem, hint)) = text.and_then(|text| name_rule.fault(text, longest)) {
            if text.is_some_and(|text| text.contains("$(")) {
                let problem = "has a `$(…)` that nothing expanded, and is refused like that".into();
                let hint = "check the `vars` or `replacements` that should fill it in".into();
                self.report(Fault::Unexpanded, path, value, problem, hint);
            } else {
                self.refuse(path, value, problem, hint);
            }
        }
    }
}
