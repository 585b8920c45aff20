use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::is_placeholder;
use crate::text::quoted;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::PlaintextSecret,
        summary: "A Secret holds a value that is not encrypted.",
        reason: "Whoever can read the repository or the artifact can read it; base64 hides nothing. \
            Empty values, certificates, public keys, SOPS values and `${VARIABLES}` that Flux fills in are not \
            reported.",
        fix: "Encrypt the Secret with SOPS, or have it made in the cluster. Change a value that has \
            been pushed. Waive the finding for a Secret that holds only configuration.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    index.all.iter().filter(|placed| placed.object.is("", "Secret")).filter_map(check).collect()
}

fn check(placed: &Placed) -> Option<Finding> {
    let entries = |field| placed.node().get(field).into_iter().flat_map(Node::entries);
    let exposed = |(_, value): &(&str, &Node)| {
        value.text().is_some_and(|text| !value.is_null() && is_exposed(text))
    };
    let keys: Vec<_> =
        entries("data").chain(entries("stringData")).filter(exposed).map(|(key, _)| key).collect();
    let message = format!("{} holds {} unencrypted", placed.id(), quoted(&keys, 4));
    let finding =
        placed.finding(Code::PlaintextSecret, Severity::Warning, message).about(keys.join(" "));
    (!keys.is_empty()).then(|| finding.hint("encrypt it with SOPS, or have it made in the cluster"))
}

fn is_exposed(value: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(value.replace('\n', "")).unwrap_or_else(|_| value.into());
    let text = String::from_utf8_lossy(&decoded);
    let label = text.strip_prefix("-----BEGIN ").and_then(|rest| rest.split('-').next());
    let is_public = label
        .is_some_and(|it| it.starts_with("CERTIFICATE") || it.contains("PUBLIC KEY"))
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
