//! An update that the API server or a webhook will refuse.
//!
//! The `delivery` crate finds the refusals, and this rule words them. It adds warnings for changes
//! whose effect depends on what the server has filled in. Under `force` a refusal becomes a
//! deletion, which is reported as `destructive-prune` if it loses anything.

use unitsmith_delivery::{Refusal, is_frozen_template};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::diff::changed_paths;
use crate::index::Findings;
use crate::kube::{at, is_cluster_api};
use crate::loss::loss;
use crate::text::{quoted, shorten};
use crate::upgrade::{Pair, Upgrade};
use unitsmith_model::secrecy::is_secret_at;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ImmutableField,
        summary: "A field changes that cannot be changed on an existing object.",
        reason: "The API server refuses the update, and Flux applies nothing of the unit. This covers \
            the built-in kinds (selectors, a Job's template, a StatefulSet's claims, `roleRef`, \
            `clusterIP`, immutable ConfigMaps, a strategy that stops rolling and more), a CRD's CEL rules with `oldSelf`, \
            and what Cluster API's webhooks freeze in Clusters, control planes, MachineDeployments and templates. \
            A Cluster's network, endpoint and references may change, but no running machine follows: that is a warning. With `force`, Flux recreates the object and nothing is \
            reported, unless that loses data: then it is `destructive-prune`. `force` never reaches \
            what Helm applies. For a Job that deletes \
            itself when it is done, and for a claim that gains a storage class, it is a warning.",
        fix: "Keep the old value with a patch, or give the object a new name. If it can be gone for a \
            moment, annotate it with `kustomize.toolkit.fluxcd.io/force: enabled`.",
    },
    run: Run::Upgrade(run),
};

/// A longer value is not quoted, nor is one that may hold a login.
/// To cut it could leave half of a secret, which no mask would find.
const LONGEST_QUOTE: usize = 60;

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pair in upgrade.updated() {
        findings.extend(pair.refusals.iter().filter_map(|refusal| finding(pair, refusal)));
        findings.extend(likely(pair).filter(|_| !pair.fate.deletes() || pair.is_forced()));
        findings.extend(unfollowed(pair));
    }
    findings
}

/// The changes of a Cluster that no webhook refuses, and that no running machine takes up.
fn unfollowed(pair: &Pair) -> Vec<Finding> {
    if !pair.new.object.is("cluster.x-k8s.io", "Cluster") {
        return Vec::new();
    }
    let ranges = "new machines would get other settings than those that run";
    let endpoint = "new machines would join at another address than those that run";
    let reference = "the machines that run would stay with the old object";
    // A controller fills in the rest, so there only a value that is stated twice tells.
    let fields = [
        ("spec.clusterNetwork.pods", ranges),
        ("spec.clusterNetwork.services", ranges),
        ("spec.clusterNetwork.serviceDomain", ranges),
        ("spec.clusterNetwork.apiServerPort", ranges),
        ("spec.controlPlaneEndpoint.host", endpoint),
        ("spec.controlPlaneEndpoint.port", endpoint),
        ("spec.controlPlaneRef.kind", reference),
        ("spec.controlPlaneRef.name", reference),
        ("spec.infrastructureRef.kind", reference),
        ("spec.infrastructureRef.name", reference),
    ];
    let old = pair.was_for_sure();
    let finding = |(path, effect): (&str, &str)| {
        let [was, now] = [&old, pair.new.node()].map(|side| at(side, path));
        let is_stated =
            |value: Option<&Node>| value.is_some_and(|own| !matches!(own.text(), Some("" | "0")));
        let is_range = was.or(now).is_some_and(Node::is_map);
        (was != now && (is_range || is_stated(was) && is_stated(now))).then(|| {
            let message = format!(
                "`{path}` of {} changes{}, and no machine rolls: {effect}",
                pair.new.id(),
                detail(pair, path)
            );
            let finding =
                pair.new.finding_at(path, Code::ImmutableField, Severity::Warning, message);
            finding.hint("keep the old value, or make a new cluster")
        })
    };
    fields.into_iter().filter_map(finding).collect()
}

/// A change whose effect depends on what the server filled in.
fn likely(pair: &Pair) -> Option<Finding> {
    let values = |path| {
        [&pair.was, pair.new.node()].map(|side| at(side, path).and_then(|field| field.text()))
    };
    let (path, why) = match (pair.new.key.group, pair.new.key.kind) {
        ("", "PersistentVolumeClaim")
            if matches!(values("spec.storageClassName"), [None, Some(_)]) =>
        {
            ("spec.storageClassName", "unless it names the default class that the claim was given")
        }
        ("", "Service")
            if values("spec.clusterIP") == [Some("None"), None]
                && !matches!(
                    values("spec.type")[1],
                    Some("ExternalName" | "NodePort" | "LoadBalancer")
                ) =>
        {
            let message = format!(
                "`spec.clusterIP` of {} is immutable, so the Service stays headless",
                pair.new.id()
            );
            let finding = pair.new.finding_at(
                "spec.clusterIP",
                Code::ImmutableField,
                Severity::Warning,
                message,
            );
            return Some(finding.hint("give the Service a new name"));
        }
        (group, kind) if is_cluster_api(group) && is_frozen_template(kind) => {
            let path = "spec.template.spec";
            let is_converted = pair.old.object.api_version() != pair.new.object.api_version();
            (is_converted && at(&pair.was_for_sure(), path) != at(pair.new.node(), path))
                .then_some(())?;
            (path, "unless the new API version only spells the same otherwise")
        }
        _ => return None,
    };
    let mut finding = finding(pair, &Refusal::Immutable(path.into()))?;
    (finding.severity, finding.message) =
        (Severity::Warning, format!("{}, {why}", finding.message));
    Some(finding)
}

fn finding(pair: &Pair, refusal: &Refusal) -> Option<Finding> {
    let (new, id, loss) = (pair.new, pair.new.id(), loss(pair.old.object));
    let path = match refusal {
        Refusal::Immutable(path)
        | Refusal::Transition { path, .. }
        | Refusal::Webhook { path, .. } => path,
        Refusal::MachineTemplate => "spec.template.spec",
        Refusal::StrandedStrategy(path) => path,
        // That is `crd-version-removed`.
        Refusal::StoredVersion(_) => return None,
    };
    if pair.is_forced() {
        let message = format!(
            "`{path}` of {id} cannot change, so with `force` Flux will delete it and {}",
            loss?
        );
        return Some(
            new.finding_at(path, Code::DestructivePrune, Severity::Error, message)
                .hint("keep the old value"),
        );
    }
    let message = match refusal {
        Refusal::StrandedStrategy(_) => format!(
            "`{path}` of {id} cannot stop rolling in one step, as the server keeps its default `rollingUpdate`"
        ),
        Refusal::Webhook { change, .. } => {
            format!("`{path}` of {id} {change}, which its webhook refuses")
        }
        Refusal::Transition { rule, .. } => {
            let rule = shorten(&Vec::from_iter(rule.split_whitespace()).join(" "), 120);
            format!(
                "`{path}` of {id} changes{}, against its CRD's rule `{rule}`",
                detail(pair, path)
            )
        }
        _ => format!("`{path}` of {id} is immutable, but changes{}", detail(pair, path)),
    };
    let hint = match refusal {
        Refusal::StrandedStrategy(_) => {
            "first ship the strategy with its `rollingUpdate` written out"
        }
        Refusal::MachineTemplate => {
            "give the template a new name and point the machines at that, as a unit's `hashTemplates` does"
        }
        _ if loss.is_some() => "keep the old value; to recreate the object would lose data",
        _ if new.owner.is_helm() => {
            "keep the old value with a patch, or delete the object by hand just before the upgrade"
        }
        _ => {
            "keep the old value with a patch, or let Flux recreate the object: annotate it with `kustomize.toolkit.fluxcd.io/force: enabled`"
        }
    };
    let may_be_gone =
        new.key.kind == "Job" && at(&pair.was, "spec.ttlSecondsAfterFinished").is_some();
    let severity = if may_be_gone { Severity::Warning } else { Severity::Error };
    Some(new.finding_at(path, Code::ImmutableField, severity, message).hint(hint))
}

/// How the field changes, as the end of a sentence; or nothing.
fn detail(pair: &Pair, path: &str) -> String {
    let sides = [&pair.was, pair.new.node()];
    let quote = |value: &Node| {
        let text = value
            .text()
            .filter(|text| !text.is_empty())
            .map_or_else(|| format!("{value:?}"), String::from);
        (text.len() <= LONGEST_QUOTE && !text.contains(['\n', '@'])).then_some(text)
    };
    match sides.map(|side| at(side, path)) {
        _ if sides.iter().any(|side| is_secret_at(side, path)) => String::new(),
        [Some(was), Some(now)] if was.scalar().is_some() => {
            let both = quote(was).zip(quote(now).filter(|_| now.scalar().is_some()));
            both.map(|(was, now)| format!(" from `{was}` to `{now}`")).unwrap_or_default()
        }
        [Some(was), Some(now)] if was != now => {
            let changed = changed_paths(was, now);
            format!(
                " in {}",
                quoted(changed.iter().map(|inner| if inner.is_empty() { path } else { inner }), 3)
            )
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use unitsmith_model::Code;

    use super::RULE;
    use crate::testing::*;

    #[test]
    fn force_is_a_fix_unless_it_loses_data() {
        let before = deployment("a", "", "a:1");
        let after = before.replace("app: a", "app: b");
        expect(
            RULE.between_yaml(&before, &after),
            &[
                "error: `spec.selector` of Deployment/shop/a is immutable, but changes in `matchLabels.app`",
            ],
        );
        expect(RULE.between_yaml(&before, &with_flux_setting(&after, "force: enabled")), &[]);
        expect(RULE.between_yaml(&before, &with_flux_setting(&after, "ssa: IfNotPresent")), &[]);

        let claim = |class| {
            release(&object(
                "v1",
                "PersistentVolumeClaim",
                "c",
                &format!("spec: {{storageClassName: {class}}}"),
            ))
        };
        let mut forced = claim("fast");
        set_flux(&mut forced, "force: true");
        assert_eq!(RULE.between(&claim("slow"), &forced)[0].code, Code::DestructivePrune);
        expect(RULE.between(&claim("null"), &forced), &["warning: its volume, unless it names"]);
        let service = |spec| object("v1", "Service", "a", spec);
        expect(
            RULE.between_yaml(&service("spec: {clusterIP: None}"), &service("")),
            &["warning: stays headless"],
        );
    }

    #[test]
    fn a_value_that_becomes_an_unknown_variable_may_be_the_same() {
        let side = |class: &str| {
            let spec = format!("spec: {{storageClassName: '{class}'}}");
            let mut side = release(&object("v1", "PersistentVolumeClaim", "c", &spec));
            side.units[0]
                .objects
                .iter_mut()
                .for_each(|object| object.mark_unknown([&"CLASS".to_string()]));
            side
        };
        expect(RULE.between(&side("fast"), &side("${CLASS}")), &[]);
        expect(RULE.between(&side("a-${CLASS}"), &side("b-${CLASS}")), &["error: immutable"]);
        expect(RULE.between(&side("fast"), &side("${LITERAL}")), &["error: immutable"]);
    }

    #[test]
    fn never_shows_a_secret() {
        let frozen = "{x-kubernetes-validations: [{rule: self == oldSelf}]}";
        let crd = crd(&format!(
            "properties: {{password: {frozen}, url: {frozen}, credentials: {{properties: {{a: {frozen}}}}}}}"
        ));
        let before =
            crd + &oven("password: hunter2, url: 'pg://a:hunter2@db', credentials: {a: hunter2}");
        let findings = RULE.between_yaml(&before, &before.replace("hunter2", "hunter3"));
        assert_eq!(findings.len(), 3);
        assert!(
            findings.iter().all(|finding| finding.message.ends_with("but changes")),
            "{findings:?}"
        );
    }

    #[test]
    fn follows_transition_rules_in_a_crd() {
        let frozen = "x-kubernetes-validations: [{rule: self == oldSelf}]";
        let crd = crd(&format!(
            "x-kubernetes-validations: [{{rule: 'oldSelf.id == self.id && size(self.id) > 0'}}], properties: {{id: {{}}, size: {{}}, \
            fuel: {{{frozen}}}, zone: {{default: a, {frozen}}}, \
            racks: {{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {{properties: {{kind: {{{frozen}}}}}}}}}}}"
        ));
        let with =
            |old, new| RULE.between_yaml(&(crd.clone() + &oven(old)), &(crd.clone() + &oven(new)));
        expect(with("fuel: gas", "fuel: wood"), &["error: from `gas` to `wood`"]);
        expect(with("id: a", "id: b"), &["error: `spec.id`"]);
        expect(with("", "zone: b"), &["error: `spec.zone`"]);
        expect(
            with("racks: [{name: a, kind: x}]", "racks: [{name: b, kind: x}, {name: a, kind: z}]"),
            &["error: racks[a].kind"],
        );
        expect(with("size: 1", "size: 2, fuel: wood, zone: a"), &[]);
    }

    #[test]
    fn knows_what_cluster_api_freezes_in_both_versions() {
        for version in ["v1beta1", "v1beta2"] {
            let edit = |kind: &str, was: &str, now: &str| {
                let group = if kind.ends_with("Plane") { "controlplane." } else { "" };
                let api = format!("{group}cluster.x-k8s.io/{version}");
                let [was, now] =
                    [was, now].map(|spec| object(&api, kind, "a/b", &format!("spec: {{{spec}}}")));
                RULE.between_yaml(&was, &now)
            };
            let (topology, reference) =
                ("topology: {version: v1.30.1}", "controlPlaneRef: {name: a}");
            expect(edit("Cluster", topology, "paused: true"), &["error: is removed"]);
            expect(edit("Cluster", reference, topology), &["error: is added"]);
            expect(edit("Cluster", reference, "paused: true"), &["error: `spec.controlPlaneRef`"]);
            expect(edit("Cluster", &format!("{topology}, {reference}"), topology), &[]);
            let pods = |range| format!("clusterNetwork: {{pods: {{cidrBlocks: [{range}]}}}}");
            expect(
                edit("Cluster", &pods("10.1.0.0/16"), &pods("10.2.0.0/16")),
                &["warning: no machine rolls"],
            );
            expect(edit("Cluster", "paused: true", "controlPlaneEndpoint: {host: a}"), &[]);
            expect(
                edit("MachineDeployment", "clusterName: a", "clusterName: b"),
                &["error: clusterName"],
            );
            let method = "registrationMethod: address";
            expect(
                edit("RKE2ControlPlane", method, "registrationMethod: internal-first"),
                &["error: registrationMethod"],
            );
            expect(edit("RKE2ControlPlane", "replicas: 1", method), &[]);
            let kubeadm = |was: &str, now: &str| {
                let [was, now] = [was, now]
                    .map(|own| format!("kubeadmConfigSpec: {{clusterConfiguration: {{{own}}}}}"));
                edit("KubeadmControlPlane", &was, &now)
            };
            expect(kubeadm("", "controlPlaneEndpoint: a"), &["error: controlPlaneEndpoint"]);
            expect(kubeadm("", "etcd: {external: {endpoints: [a]}}"), &["error: switches"]);
            expect(
                kubeadm("networking: {}", "imageRepository: a, etcd: {local: {imageTag: b}}"),
                &[],
            );
        }
    }

    #[test]
    fn knows_machine_templates() {
        let template = |body| {
            object(
                "infrastructure.cluster.x-k8s.io/v1beta1",
                "DockerMachineTemplate",
                "t",
                &format!("spec: {{template: {{{body}}}}}"),
            )
        };
        let data = |body| {
            object("infrastructure.cluster.x-k8s.io/v1beta1", "Metal3DataTemplate", "d", body)
        };
        expect(
            RULE.between_yaml(
                &data("spec: {networkData: {a: b}}"),
                &data("spec: {networkData: {a: c}}"),
            ),
            &["error: `spec.networkData`"],
        );
        let before = template("spec: {customImage: a}");
        let converted = template("spec: {image: a}").replace("v1beta1", "v1beta2");
        expect(RULE.between_yaml(&before, &converted), &["warning: unless the new API version"]);
        let servers = before.replace("DockerMachine", "KubeadmControlPlane");
        expect(
            RULE.between_yaml(&servers, &servers.replace("Image: a", "Image: b")),
            &["error: immutable"],
        );
        expect(
            RULE.between_yaml(&before, &template("spec: {customImage: b}")),
            &["error: `customImage`"],
        );
        expect(
            RULE.between_yaml(
                &before,
                &template("spec: {customImage: a}, metadata: {labels: {a: b}}"),
            ),
            &[],
        );
    }
}
