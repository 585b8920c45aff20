//! Pods that Pod Security admission will refuse.
//!
//! The lists and checks follow the `baseline` and `restricted` levels of Kubernetes' Pod Security
//! Standards. A test holds them against a real API server.

use std::collections::BTreeSet;

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{among, at, containers, is_placeholder, is_true, strings, text};
use crate::text::list;
use crate::upgrade::Upgrade;
use crate::workloads::{is_host_port, security, workloads};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::PodSecurity,
        summary: "Pod Security admission will refuse the pods of a workload.",
        reason: "The API server accepts the workload and refuses its pods, so Flux waits until its timeout. The \
            level is the `pod-security.kubernetes.io/enforce` label of a namespace in the release. It is \
            reported when the change brings it about, in the pods or in the label. Defaults and exemptions \
            of the cluster are not known, and neither is what a mutating webhook adds.",
        fix: "Give the pods the security context that the level asks for, or lower the level of the namespace.",
    },
    run: Run::Upgrade(run),
};

const BASELINE_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD \
    NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const SAFE_SYSCTLS: &str = "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies \
    net.ipv4.ping_group_range net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports \
    net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl \
    net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem";
const RESTRICTED_VOLUMES: &str = "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(|index| {
        workloads(index).filter_map(|(placed, pod)| refused(index, placed, pod)).collect()
    })
}

fn refused<'a>(index: &Index<'a>, placed: &Placed<'a>, template: &Node) -> Option<Finding> {
    let key = Key {
        group: "",
        kind: "Namespace",
        namespace: "",
        name: placed.key.namespace,
        ..placed.key
    };
    let level = index.get(key).first()?.object.label("pod-security.kubernetes.io/enforce")?;
    let mut faults = BTreeSet::new();
    if among("baseline restricted", level) {
        faults.extend(against_baseline(template));
    }
    if level == "restricted" {
        faults.extend(against_restricted(template));
    }
    let message = format!(
        "the namespace of {} enforces `{level}`, and refuses its pods: {}",
        placed.id(),
        list(&faults, 4)
    );
    (!faults.is_empty()).then(|| placed.finding(Code::PodSecurity, Severity::Error, message))
}

/// Those of `checks` that hold, said of `who`.
fn failed<const N: usize>(who: &str, checks: [(bool, &str); N]) -> Vec<String> {
    checks.iter().filter(|(fails, _)| *fails).map(|(_, what)| format!("{who} {what}")).collect()
}

fn capabilities<'a>(container: &'a Node, list: &'a str) -> impl Iterator<Item = &'a str> {
    at(container, "securityContext.capabilities")
        .into_iter()
        .flat_map(move |capabilities| strings(capabilities, list))
}

fn against_baseline(template: &Node) -> Vec<String> {
    let Some(spec) = template.get("spec") else { return Vec::new() };
    let unconfined = |holder: &Node| {
        let types = ["securityContext.seccompProfile.type", "securityContext.appArmorProfile.type"];
        (types.iter().any(|path| text(holder, path) == "Unconfined"), "is `Unconfined`")
    };
    let labelled = |holder: &Node| {
        let option =
            |key| holder.str_at(&["securityContext", "seLinuxOptions", key]).unwrap_or_default();
        let is_usual = option("type").is_empty()
            || among(
                "container_t container_init_t container_kvm_t container_engine_t",
                option("type"),
            );
        (
            !is_usual || !option("user").is_empty() || !option("role").is_empty(),
            "has SELinux options",
        )
    };
    let sysctls = spec.items_at(&["securityContext", "sysctls"]);
    let mut faults = failed(
        "the pod",
        [
            (
                ["hostNetwork", "hostPID", "hostIPC"].iter().any(|key| is_true(spec, key)),
                "shares a namespace of the host",
            ),
            (
                spec.items_at(&["volumes"]).iter().any(|volume| at(volume, "hostPath").is_some()),
                "has a `hostPath`",
            ),
            (
                sysctls.iter().any(|sysctl| !among(SAFE_SYSCTLS, text(sysctl, "name"))),
                "sets an unsafe sysctl",
            ),
            unconfined(spec),
            labelled(spec),
        ],
    );
    for container in containers(template) {
        faults.extend(failed(
            &format!("`{}`", text(container, "name")),
            [
                (text(container, "securityContext.privileged") == "true", "is privileged"),
                (
                    capabilities(container, "add")
                        .any(|capability| !among(BASELINE_CAPABILITIES, capability)),
                    "adds a capability",
                ),
                (container.items_at(&["ports"]).iter().any(is_host_port), "has a `hostPort`"),
                unconfined(container),
                labelled(container),
            ],
        ));
    }
    faults
}

fn against_restricted(template: &Node) -> Vec<String> {
    let mut kinds = template.items_at(&["spec", "volumes"]).iter().flat_map(Node::entries);
    let has_other_volume =
        kinds.any(|(kind, source)| !source.is_null() && !among(RESTRICTED_VOLUMES, kind));
    let mut faults = failed("the pod", [(has_other_volume, "has a restricted kind of volume")]);
    let is_linux = text(template, "spec.os.name") != "windows";
    for container in containers(template) {
        let setting =
            |path| security(template, container, path).and_then(Node::text).unwrap_or_default();
        let lacks = |path, wanted| setting(path) != wanted && !is_placeholder(setting(path));
        faults.extend(failed(
            &format!("`{}`", text(container, "name")),
            [
                (lacks("runAsNonRoot", "true"), "lacks `runAsNonRoot: true`"),
                (setting("runAsUser") == "0", "runs as user 0"),
                (
                    is_linux && lacks("allowPrivilegeEscalation", "false"),
                    "lacks `allowPrivilegeEscalation: false`",
                ),
                (is_linux && setting("seccompProfile.type").is_empty(), "has no `seccompProfile`"),
                (
                    is_linux
                        && capabilities(container, "drop").all(|capability| capability != "ALL"),
                    "does not drop `ALL` capabilities",
                ),
                (
                    capabilities(container, "add")
                        .any(|capability| capability != "NET_BIND_SERVICE"),
                    "adds a capability",
                ),
            ],
        ));
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_level_that_rises_is_reported_once_and_only_if_it_is_enforced() {
        let side = |label: &str| {
            format!(
                "{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {{pod-security.kubernetes.io/{label}}}}}}}\n"
            ) + &pods("", "")
        };
        let [baseline, restricted] = ["enforce: baseline", "enforce: restricted"].map(side);
        expect(
            RULE.between_yaml(&baseline, &restricted),
            &["error: `main` lacks `runAsNonRoot: true`"],
        );
        expect(RULE.between_yaml(&baseline, &side("audit: restricted")), &[]);
        expect(RULE.between_yaml(&restricted, &restricted), &[]);
    }
}
