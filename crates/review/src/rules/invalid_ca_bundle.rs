//! A `caBundle` that holds a placeholder and no certificate.
//!
//! The check goes by the look of the PEM text. It does not parse or verify the certificate.

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index};
use crate::kube::{client_configs, is_placeholder};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::InvalidCaBundle,
        summary: "A `caBundle` holds no certificate.",
        reason: "Many upstreams ship the placeholder `Cg==`, for an injector to replace. From \
            Kubernetes 1.31 a CRD with it does not become established, and an update that puts it \
            back is refused; that is an error when the release names such a version. Elsewhere Flux \
            puts the placeholder back at every reconciliation, and calls fail until the injector \
            acts again.",
        fix: "Remove the field with a patch, so that only the injector owns it.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let is_refused = index
        .release
        .kubernetes
        .as_ref()
        .is_some_and(|version| (version.major(), version.minor()) >= (1, 31));
    let mut findings = Vec::new();
    for placed in &index.all {
        for (path, config) in client_configs(placed.object) {
            let Some(bundle) =
                config.get("caBundle").filter(|bundle| bundle.as_str().is_some_and(is_invalid))
            else {
                continue;
            };
            let (severity, effect) = match placed.object.is_crd() {
                true if is_refused => (Severity::Error, "the CRD will not become established"),
                true => {
                    (Severity::Warning, "from Kubernetes 1.31 the CRD will not become established")
                }
                false => (Severity::Warning, "calls to it fail each time that Flux applies it"),
            };
            let message =
                format!("the `caBundle` of {} holds no certificate, so {effect}", placed.id());
            let path = format!("{path}.caBundle");
            let hint = format!("remove `{path}` with a patch");
            findings.push(
                placed.finding_on(bundle, Code::InvalidCaBundle, severity, message).hint(hint),
            );
            // The hooks of one configuration share one fault, and one patch.
            break;
        }
    }
    findings
}

fn is_invalid(bundle: &str) -> bool {
    let pem = BASE64_STANDARD.decode(bundle.replace(['\n', '\r'], "")).unwrap_or_default();
    let pem = String::from_utf8_lossy(&pem);
    let body = pem
        .split_once("-----BEGIN CERTIFICATE-----")
        .and_then(|(_, rest)| rest.split_once("-----END CERTIFICATE-----"));
    // In base64, every DER certificate of a real size starts so.
    let has_certificate = body.is_some_and(|(body, _)| body.trim_start().starts_with("MI"));
    !bundle.is_empty() && !is_placeholder(bundle) && !has_certificate
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn converting(bundle: &str) -> String {
        let conversion = format!(
            "conversion: {{strategy: Webhook, webhook: {{clientConfig: {{caBundle: '{bundle}'}}}}}}, scope:"
        );
        crd("").replace("scope:", &conversion)
    }

    #[test]
    fn the_placeholder_is_an_error_from_1_31() {
        let mut release = release(&converting("Cg=="));
        expect(RULE.on(&release), &["warning: from Kubernetes 1.31"]);
        release.kubernetes = "v1.31.0+rke2r1".parse().ok();
        expect(RULE.on(&release), &["error: not become established"]);
    }

    #[test]
    fn a_certificate_or_nothing_is_fine() {
        let pem = BASE64_STANDARD
            .encode("-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n");
        for bundle in [&pem, "", "${CA}"] {
            expect(RULE.on_yaml(&converting(bundle)), &[]);
        }
    }
}
