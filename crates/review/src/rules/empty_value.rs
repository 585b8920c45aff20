//! A name, a namespace or an image that an unset variable or chart value has left empty.
//!
//! An empty string is a fair value in most places, so the rule looks only at fields that must name
//! something, and only if they are present.

use unitsmith_model::{Code, Finding, Image, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{RBAC, client_configs, containers, pod_template, text};
use crate::references::{POD_REFERENCES, backends, holders};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::EmptyValue,
        summary: "A value that must name something is empty.",
        reason: "A variable or a chart value that was never set leaves an empty namespace, image, \
            tag or reference, and the build still succeeds. It is an error where the API server or \
            the kubelet is sure to refuse it.",
        fix: "Set the variable or value that feeds the field, or leave the field out.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    index.all.iter().flat_map(check).collect()
}

fn check(placed: &Placed) -> Vec<Finding> {
    let (id, node) = (placed.id(), placed.node());
    let mut fields: Vec<(String, Option<&Node>, Severity)> = Vec::new();
    if placed.key.namespace.is_empty() && !id.is_cluster_scoped() {
        fields.push((
            "metadata.namespace".into(),
            node.at(&["metadata", "namespace"]),
            Severity::Warning,
        ));
    }
    if id.group == RBAC && id.kind == "ClusterRoleBinding" {
        let accounts = node
            .items_at(&["subjects"])
            .iter()
            .filter(|subject| text(subject, "kind") == "ServiceAccount");
        fields.extend(accounts.map(|account| {
            (
                format!("subjects[{}].namespace", text(account, "name")),
                account.get("namespace"),
                Severity::Error,
            )
        }));
    }
    for (path, config) in client_configs(placed.object) {
        fields.extend(["namespace", "name"].map(|key| {
            (format!("{path}.service.{key}"), config.at(&["service", key]), Severity::Error)
        }));
    }
    for backend in backends(placed) {
        fields.push(("backend.service.name".into(), backend.get("name"), Severity::Error));
    }
    if let Some(template) = pod_template(placed.object) {
        for holder in holders(template) {
            let paths = POD_REFERENCES.iter().map(|(_, path)| path);
            let paths = paths.chain(&[["nfs", "server"], ["nfs", "path"], ["hostPath", "path"]]);
            let set = paths.filter_map(|path| holder.at(path).map(|value| (path, value)));
            fields.extend(set.map(|(path, value)| (path.join("."), Some(value), Severity::Error)));
        }
        let path = |container| format!("containers[{}].image", text(container, "name"));
        fields.extend(
            containers(template)
                .map(|container| (path(container), container.get("image"), Severity::Error)),
        );
    }
    let mut findings = Vec::new();
    for (path, value, severity) in fields {
        let Some(value) = value else { continue };
        let image = value.as_str().filter(|_| path.ends_with(".image")).map(Image::parse);
        let message = match image {
            _ if value.is_null() || value.as_str() == Some("") => {
                format!("`{path}` of {id} is empty")
            }
            _ if ["<no value>", "<nil>"]
                .iter()
                .any(|marker| value.text().is_some_and(|text| text.contains(marker))) =>
            {
                format!("`{path}` of {id} has what a template prints for a value that is not set")
            }
            Some(image) if image.tag == Some("") || image.digest == Some("") => {
                format!("the image `{image}` of {id} has an empty tag or digest")
            }
            Some(image) if image.name.split('/').any(str::is_empty) => {
                format!("the image `{image}` of {id} lacks a part of its name")
            }
            _ => continue,
        };
        findings.push(
            placed
                .finding_on(value, Code::EmptyValue, severity, message)
                .hint("set the variable or value that feeds it"),
        );
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn finds_the_holes_that_an_unset_value_leaves() {
        expect(
            RULE.on_yaml(&object("v1", "ConfigMap", "''/a", "")),
            &["warning: `metadata.namespace`"],
        );
        expect(RULE.on_yaml(&deployment("a", "", "till:")), &["error: empty tag"]);
        expect(RULE.on_yaml(&deployment("a", "", "/till:1")), &["error: lacks a part"]);
        expect(
            RULE.on_yaml(&object("v1", "Pod", "a", "spec: {volumes: [{secret: {secretName: }}]}")),
            &["error: secretName"],
        );
        let projected = "spec: {volumes: [{projected: {sources: [{secret: {name: ''}}]}}]}";
        expect(RULE.on_yaml(&object("v1", "Pod", "a", projected)), &["error: `secret.name`"]);
        let backend = "spec: {defaultBackend: {service: {name: ''}}}";
        expect(
            RULE.on_yaml(&object("networking.k8s.io/v1", "Ingress", "a", backend)),
            &["error: `backend.service.name`"],
        );
        let subjects = "subjects: [{kind: ServiceAccount, name: a, namespace: ''}, {kind: Group, name: b, namespace: ''}]";
        expect(
            RULE.on_yaml(&object(
                "rbac.authorization.k8s.io/v1",
                "ClusterRoleBinding",
                "''/a",
                subjects,
            )),
            &["error: subjects[a]"],
        );
    }

    #[test]
    fn other_empty_strings_are_values() {
        expect(
            RULE.on_yaml(&object("v1", "ConfigMap", "a", "data: {namespace: '', image: ''}")),
            &[],
        );
    }
}
