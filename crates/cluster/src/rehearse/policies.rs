//! Waits until the admission policies that were applied are in force.
//!
//! The server takes them up about once a second, in the order in which they were written, and does
//! not say when it has. So one more is written, and tried until it refuses an object.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use unitsmith_model::Object;

use super::controllers::poll;
use crate::Client;
use crate::client::{Answer, Failure};

const GROUP: &str = "admissionregistration.k8s.io";
const KINDS: [&str; 2] = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];

pub(super) fn is_policy(object: &Object) -> bool {
    KINDS.iter().any(|kind| object.is(GROUP, kind))
}

#[derive(Default)]
pub(super) struct Probes(AtomicUsize);

impl Probes {
    pub(super) fn wait(&self, client: &Client) -> Answer<()> {
        let name = format!("unitsmith-probe-{}", self.0.fetch_add(1, Ordering::Relaxed));
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
            "resources": ["podtemplates"], "resourceNames": [name]});
        let specs = [
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}),
            json!({"policyName": name, "validationActions": ["Deny"]}),
        ];
        for (kind, spec) in KINDS.into_iter().zip(specs) {
            let Some(resource) = client.kind(GROUP, kind)? else { return Ok(()) };
            client.create(
                &resource.collection(""),
                &json!({"metadata": {"name": name}, "spec": spec}),
            )?;
        }
        let pod = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
        let probe = json!({"metadata": {"name": name}, "template": pod});
        // If another policy refuses the probe first, the timeout is wait enough.
        poll(|| match client.create("/api/v1/namespaces/default/podtemplates?dryRun=All", &probe) {
            Err(Failure::Refused(refusal)) => {
                Ok(refusal.message.contains(&format!("'{name}'")).then_some(()))
            }
            answer => answer.map(|_| None),
        })
        .map(drop)
    }
}
