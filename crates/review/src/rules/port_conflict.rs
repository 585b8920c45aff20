//! Two containers of one pod that listen on the same port.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::{strings, text};
use crate::upgrade::Upgrade;
use crate::workloads::Rollout;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::PortConflict,
        summary: "Two containers of a pod now listen on one port.",
        reason: "They share one network, so the second to start exits. A container's ports are those that it \
            declares, and those in a flag such as `--listen-address` or `--metrics-bind-address`. Two \
            that bind different addresses do not conflict.",
        fix: "Move one of them, or remove the sidecar that the program no longer needs.",
    },
    run: Run::Upgrade(run),
};

/// A TCP port, and the address that it is bound on. An empty one is every address.
type Socket<'a> = (u16, &'a str);

fn sockets(container: &Node) -> Vec<Socket<'_>> {
    let words = Vec::from_iter(strings(container, "command").chain(strings(container, "args")));
    let bound = words.iter().enumerate().filter_map(|(at, word)| {
        let (flag, value) = word.split_once('=').or_else(|| Some((word, words.get(at + 1)?)))?;
        let is_for_listening =
            flag.starts_with('-') && (flag.contains("listen") || flag.contains("bind"));
        let (address, port) = value.rsplit_once(':').filter(|_| is_for_listening)?;
        Some((
            port.parse().ok()?,
            if ["0.0.0.0", "[::]"].contains(&address) { "" } else { address },
        ))
    });
    let mut sockets: Vec<Socket> = bound.filter(|(port, _)| *port != 0).collect();
    for declared in container
        .items_at(&["ports"])
        .iter()
        .filter(|port| ["", "TCP"].contains(&text(port, "protocol")))
    {
        let port = text(declared, "containerPort").parse().ok();
        let port = port.filter(|port| sockets.iter().all(|(bound, _)| bound != port));
        sockets.extend(port.map(|port| (port, "")));
    }
    sockets
}

/// Each port that two containers want, with their names.
fn conflicts(template: &Node) -> Vec<(u16, [&str; 2])> {
    // To Kubernetes, an init container that always restarts is a sidecar, and runs on.
    let sidecars = template
        .items_at(&["spec", "initContainers"])
        .iter()
        .filter(|first| text(first, "restartPolicy") == "Always");
    let containers = sidecars.chain(template.items_at(&["spec", "containers"]));
    let mut all: Vec<_> = containers
        .flat_map(|container| {
            sockets(container).into_iter().map(|socket| (socket, text(container, "name")))
        })
        .collect();
    all.sort_unstable();
    // An empty address sorts first, so it is beside each socket that it conflicts with.
    let conflict = |&[((port, address), one), ((other_port, other_address), other)]: &[_; 2]| {
        (port == other_port && one != other && ["", other_address].contains(&address))
            .then_some((port, [one, other]))
    };
    all.array_windows().filter_map(conflict).collect()
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Rollout { pair, old, new } in Rollout::all(upgrade) {
        let olds = conflicts(old);
        for (port, [one, other]) in
            conflicts(new).into_iter().filter(|(port, _)| olds.iter().all(|(old, _)| old != port))
        {
            let message =
                format!("`{one}` and `{other}` of {} both listen on port {port}", pair.new.id());
            findings.push(
                pair.new
                    .finding(Code::PortConflict, Severity::Warning, message)
                    .about(port)
                    .hint("move one of them"),
            );
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_flag_and_a_declared_port_are_both_claims() {
        let side = |own: &str, proxy: &str| {
            pods("", &format!("args: ['--bind-address={own}']}}, {{name: proxy, {proxy}"))
        };
        let (declared, by_address) =
            ("ports: [{containerPort: 8443}]", "args: ['--listen=$(IP):8443']");
        let old = side("127.0.0.1:8080", declared);
        expect(
            RULE.between_yaml(&old, &side(":8443", declared)),
            &["warning: both listen on port 8443"],
        );
        expect(RULE.between_yaml(&old, &side("127.0.0.1:8443", by_address)), &[]);
        expect(
            RULE.between_yaml(&old, &side(":80", "args: [--listen, ':80']")),
            &["warning: port 80"],
        );
    }
}
