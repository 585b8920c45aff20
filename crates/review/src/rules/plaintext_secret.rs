//! A Secret whose values can be read from the repository or the artifact.
//!
//! Findings name the keys, and never the values. A chart that Flux installs makes its Secrets in
//! the cluster, so in a Flux repository only the values that the repository gives it count.

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::secrecy::named_secrets;
use unitsmith_model::{ClusterId, Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{is_placeholder, text};
use crate::text::quoted;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::PlaintextSecret,
        summary: "A Secret holds a value that is not encrypted.",
        reason: "Whoever can read the repository or the artifact can read it; base64 hides nothing. \
            Empty values, certificates, public keys, SOPS values and `${VARIABLES}` that Flux fills in are not \
            reported. In a Flux repository, a chart's Secret is reported only for a value that the repository \
            gives the chart in the open.",
        fix: "Encrypt the Secret with SOPS, or have it made in the cluster. Change a value that has \
            been pushed. Waive the finding for a Secret that holds only configuration.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let secrets = index.all.iter().filter(|placed| placed.object.is("", "Secret"));
    secrets.filter_map(|placed| check(placed, given_values(index, placed).as_ref())).collect()
}

/// What the repository gives a chart in the open.
struct ChartInputs<'a> {
    /// The HelmRelease's own values that are secret by their names.
    inline: Vec<String>,
    /// The texts of the ConfigMaps in its `valuesFrom`.
    files: Vec<&'a str>,
}

/// `None` unless a Flux repository's chart makes the Secret. That happens in the cluster, so what
/// the chart has by itself, makes up or takes from a Secret is in no file of the repository.
fn given_values<'a>(index: &Index<'a>, secret: &Placed<'a>) -> Option<ChartInputs<'a>> {
    let parent = secret.unit.parent.as_ref().filter(|_| secret.owner.is_helm())?;
    let release =
        index.unit(&parent.unit)?.objects.iter().find(|own| *own.id() == parent.object)?;
    let holders = release.node().items_at(&["spec", "valuesFrom"]).iter().flat_map(|entry| {
        let (cluster, namespace) = (&ClusterId::Home, &*release.id().namespace);
        let key =
            Key { cluster, group: "", kind: "ConfigMap", namespace, name: text(entry, "name") };
        index.get(key).iter().filter(|_| text(entry, "kind") == "ConfigMap")
    });
    let data = holders.filter_map(|holder| holder.node().get("data")).flat_map(Node::entries);
    Some(ChartInputs {
        inline: release.node().at(&["spec", "values"]).map(named_secrets).unwrap_or_default(),
        files: data.filter_map(|(_, value)| value.text()).collect(),
    })
}

impl ChartInputs<'_> {
    fn reach(&self, value: &str) -> bool {
        // A short text would be found in any other by chance.
        let is_in =
            |part: &str, whole: &str| part == whole || part.len() >= 8 && whole.contains(part);
        let decoded = decoded(value);
        [value, &decoded].into_iter().any(|value| {
            self.inline.iter().any(|given| !is_placeholder(given) && is_in(given, value))
                || self.files.iter().any(|file| is_in(value, file))
        })
    }
}

fn check(placed: &Placed, given: Option<&ChartInputs>) -> Option<Finding> {
    let entries = |field| placed.node().get(field).into_iter().flat_map(Node::entries);
    let exposed = |(_, value): &(&str, &Node)| {
        value.text().is_some_and(|text| {
            !value.is_null() && is_exposed(text) && given.is_none_or(|given| given.reach(text))
        })
    };
    let keys: Vec<_> =
        entries("data").chain(entries("stringData")).filter(exposed).map(|(key, _)| key).collect();
    let message = format!("{} holds {} unencrypted", placed.id(), quoted(&keys, 4));
    let finding =
        placed.finding(Code::PlaintextSecret, Severity::Warning, message).about(keys.join(" "));
    (!keys.is_empty()).then(|| finding.hint("encrypt it with SOPS, or have it made in the cluster"))
}

fn decoded(value: &str) -> String {
    let bytes = BASE64_STANDARD.decode(value.replace('\n', "")).unwrap_or_else(|_| value.into());
    String::from_utf8_lossy(&bytes).into()
}

fn is_exposed(value: &str) -> bool {
    let text = decoded(value);
    let label = text.strip_prefix("-----BEGIN ").and_then(|rest| rest.split('-').next());
    let is_public = label
        .is_some_and(|label| label.starts_with("CERTIFICATE") || label.contains("PUBLIC KEY"))
        && !text.contains("PRIVATE KEY");
    !text.trim().is_empty()
        && !is_placeholder(value)
        && !is_public
        && !text.contains("ENC[AES256_GCM,")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn names_the_keys_and_not_the_values() {
        let body = "data: {a: aHVudGVyMg==, blank: Cg==}, stringData: {b: hunter2, c: '${C}', d: 'ENC[AES]', e: '-----BEGIN CERTIFICATE-----', f: '-----BEGIN PUBLIC KEY-----'}";
        let findings = RULE.on_yaml(&object("v1", "Secret", "s", body));
        assert!(!format!("{findings:?}").contains("hunter2"));
        expect(findings, &["warning: holds `a` and `b` unencrypted"]);
        expect(RULE.on_yaml(&object("v1", "Secret", "s", "data: {a: '', b: }")), &[]);
    }
}
