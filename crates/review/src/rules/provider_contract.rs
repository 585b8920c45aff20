//! A Cluster API provider whose contract the core does not accept.
//!
//! The `upstream` crate has the rules. This one takes the breaches that are about contracts, and
//! `version-skew` takes the rest.

use unitsmith_model::{Code, Finding};

use super::rule::{Explanation, Rule, Run};
use crate::components;
use crate::index::Index;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ProviderContract,
        summary: "A Cluster API provider cannot work with the core beside it.",
        reason: "The core accepts only some contracts. A provider's is in its `metadata.yaml`, and \
            the core finds its API by the contract labels of its CRDs. Some providers need a newer core \
            than their contract says. Nothing fails when it is applied, and then no cluster is \
            reconciled. It is a warning where upstream only pairs the two versions otherwise.",
        fix: "Move the core first. `unitsmith plan` finds the order.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let mut findings = components::breaches(index.release);
    findings.retain(|finding| finding.code == Code::ProviderContract);
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::components::samples::running;
    use crate::testing::*;

    #[test]
    fn a_provider_needs_a_contract_that_the_core_accepts() {
        let beside = |core: &str, provider| {
            RULE.on(&running("", &[&format!("cluster-api-controller:{core}"), provider]))
        };
        expect(
            beside("v1.10.1", "cluster-api-provider-rke2-bootstrap:v0.22.0"),
            &["error: accepts only v1beta1"],
        );
        expect(beside("v1.11.0-rc.1", "cluster-api-provider-rke2-bootstrap:v0.22.0"), &[]);
        expect(beside("v1.15.0", "cluster-api-provider-rke2-bootstrap:v0.21.0"), &[]);
        expect(
            beside("v1.16.0", "cluster-api-provider-rke2-bootstrap:v0.21.0"),
            &["error: accepts only v1beta2"],
        );
        expect(
            beside("v1.10.1", "cluster-api-provider-metal3:v1.11.0"),
            &["error: watches v1beta2 Clusters"],
        );
        expect(beside("main", "capi-openstack-controller:v0.14.0"), &[]);
    }

    #[test]
    fn a_provider_that_no_table_has_is_known_by_its_labels_or_its_metadata() {
        let with = |contract: &str, declared: Option<&str>| {
            let labels = format!("metadata: {{labels: {{cluster.x-k8s.io/{contract}: v1}}, ");
            let provider = crd("").replace("metadata: {", &labels);
            let mut both = units(&[
                ("core", &deployment("a", "", "cluster-api-controller:v1.10.0")),
                ("ovens", &provider),
            ]);
            both.units[1].published.contract = declared.map(String::from);
            RULE.on(&both)
        };
        expect(with("v1beta2", None), &["error: `ovens` has only the contract v1beta2"]);
        expect(with("v1beta1", Some("v1beta2")), &["error: has the contract v1beta2"]);
        expect(with("v1beta1", None), &[]);
    }

    #[test]
    fn a_vendors_build_is_known_by_upstreams_label() {
        let build = |name, provider: &str, image| {
            let labels = format!("metadata: {{labels: {{cluster.x-k8s.io/provider: {provider}}}, ");
            deployment(name, "", image).replacen("metadata: {", &labels, 1)
        };
        let both = build("a", "cluster-api", "acme/core:v1.10.3-acme.1")
            + &build("b", "infrastructure-openstack", "acme/cloud:v0.13.1");
        expect(RULE.on_yaml(&both), &["error: >=1.11"]);
    }

    #[test]
    fn the_operators_objects_count_as_what_they_install() {
        let provider = |kind, name, version| {
            object(
                "operator.cluster.x-k8s.io/v1alpha2",
                kind,
                name,
                &format!("spec: {{version: {version}}}"),
            )
        };
        let both = provider("CoreProvider", "a/cluster-api", "v1.10.2")
            + &provider("ControlPlaneProvider", "a/rke2", "v0.23.0");
        expect(RULE.on_yaml(&both), &["error: `rke2-provider` v0.23.0 has the contract v1beta2"]);
    }
}
