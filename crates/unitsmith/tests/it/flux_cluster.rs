//! A real API server with Flux's real CRDs. No controller runs, so the test writes each status.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use unitsmith_testkit::{ApiServer, tool};

use crate::sandbox::{Run, Sandbox};

pub(crate) const OLD: &str = "v1@sha256:1111111111";
pub(crate) const NEW: &str = "v2@sha256:2222222222";
pub(crate) const TIME: &str = "2025-01-01T10:00:00Z";

pub(crate) struct FluxCluster {
    pub(crate) server: ApiServer,
    /// Its `KUBECONFIG` is the administrator's.
    pub(crate) sandbox: Sandbox,
}

impl FluxCluster {
    pub(crate) fn start(sandbox: Sandbox) -> Option<Self> {
        let export =
            Command::new(tool("flux")?).args(["install", "--export"]).env_clear().output().unwrap();
        let manifests = String::from_utf8(export.stdout).unwrap();
        let is_needed = |document: &&str| {
            document.contains("\nkind: CustomResourceDefinition")
                || document.contains("\nkind: Namespace")
        };
        let server = ApiServer::start()?;
        server
            .apply(&manifests.split("\n---").filter(is_needed).collect::<Vec<_>>().join("\n---"))
            .unwrap();
        server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").unwrap();
        Some(Self { sandbox: sandbox.env("KUBECONFIG", server.kubeconfig()), server })
    }

    /// Applies the objects, and then the status of each that has one.
    pub(crate) fn put(&self, objects: &[Value]) {
        self.server.apply(&list(objects.iter())).unwrap();
        if objects.iter().any(|object| object.get("status").is_some()) {
            let arguments = [
                "apply",
                "--server-side",
                "--force-conflicts",
                "--subresource=status",
                "--filename=-",
            ];
            self.server
                .kubectl(
                    &arguments,
                    &list(objects.iter().filter(|object| object.get("status").is_some())),
                )
                .unwrap();
        }
    }

    /// Starts unitsmith, and returns once it has printed `first`.
    pub(crate) fn follow(&self, arguments: &str, first: &str) -> Follower {
        let mut child = self
            .sandbox
            .command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, lines) = channel();
        let pipes: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for (pipe, sender) in pipes.into_iter().zip([sender.clone(), sender]) {
            std::thread::spawn(move || {
                BufReader::new(pipe).lines().try_for_each(|line| sender.send(line.unwrap()))
            });
        }
        let follower = Follower { child, lines };
        follower.until(first);
        follower
    }
}

fn list<'a>(objects: impl Iterator<Item = &'a Value>) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects.collect::<Vec<_>>()}).to_string()
}

pub(crate) struct Follower {
    child: Child,
    lines: Receiver<String>,
}

impl Follower {
    /// Waits for a line, on stdout or stderr, that has `text`.
    #[track_caller]
    pub(crate) fn until(&self, text: &str) {
        self.until_all(&[text]);
    }

    /// The same for several texts, in any order.
    #[track_caller]
    pub(crate) fn until_all(&self, texts: &[&str]) {
        let mut seen = Vec::<String>::new();
        while !texts.iter().all(|text| seen.iter().any(|line| line.contains(text))) {
            let line = self.lines.recv_timeout(Duration::from_secs(120));
            assert!(line.is_ok(), "no {texts:?} in {seen:#?}");
            seen.extend(line);
        }
    }

    pub(crate) fn code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// `kind` is `API_VERSION/KIND`, and `name` is `NAMESPACE/NAME`.
pub(crate) fn object(kind: &str, name: &str, mut rest: Value) -> Value {
    let ((version, kind), (namespace, name)) =
        (kind.rsplit_once('/').unwrap(), name.split_once('/').unwrap());
    (rest["apiVersion"], rest["kind"]) = (version.into(), kind.into());
    rest["metadata"]["namespace"] = namespace.into();
    rest["metadata"]["name"] = name.into();
    rest
}

pub(crate) fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": TIME})
}

pub(crate) fn source(revision: &str) -> Value {
    let artifact = json!({"revision": revision, "digest": "sha256:0", "path": "a", "url": "a", "lastUpdateTime": TIME});
    let status = json!({"observedGeneration": 1, "artifact": artifact, "conditions": [condition("Ready", "True", "Succeeded", "")]});
    let spec = json!({"url": "oci://example.com/platform", "interval": "1m"});
    object(
        "source.toolkit.fluxcd.io/v1/OCIRepository",
        "flux-system/platform",
        json!({"spec": spec, "status": status}),
    )
}

/// A Kustomization of that source. `reason` is that of its `Ready` condition, and `applied` the
/// revision that it last finished.
pub(crate) fn unit(name: &str, depends_on: &[&str], reason: &str, applied: &str) -> Value {
    let depends_on: Vec<_> = depends_on.iter().map(|name| json!({"name": name})).collect();
    let source = json!({"kind": "OCIRepository", "name": "platform"});
    let spec = json!({"interval": "10m", "prune": true, "wait": true, "sourceRef": source, "dependsOn": depends_on});
    let ready = match reason {
        "ReconciliationSucceeded" => "True",
        "Progressing" => "Unknown",
        _ => "False",
    };
    let conditions = [condition("Ready", ready, reason, &format!("what Flux says of {name}"))];
    let status =
        json!({"observedGeneration": 1, "lastAppliedRevision": applied, "conditions": conditions});
    let kind = "kustomize.toolkit.fluxcd.io/v1/Kustomization";
    object(kind, &format!("flux-system/{name}"), json!({"spec": spec, "status": status}))
}

pub(crate) fn ready(name: &str, depends_on: &[&str], applied: &str) -> Value {
    unit(name, depends_on, "ReconciliationSucceeded", applied)
}

pub(crate) fn owning(mut unit: Value, ids: &[&str]) -> Value {
    unit["status"]["inventory"]["entries"] =
        ids.iter().map(|id| json!({"id": id, "v": "v1"})).collect();
    unit
}

pub(crate) fn owned(mut object: Value, owner: &str) -> Value {
    let (kind, name) = owner.split_once('/').unwrap();
    object["metadata"]["ownerReferences"] = json!([{"kind": kind, "name": name}]);
    object
}

/// What `status` says of a dump of these objects. It must say the same of the dump that it writes.
#[track_caller]
pub(crate) fn of_dump(objects: &[Value], arguments: &str) -> Run {
    let sandbox = Sandbox::new([("dump.yaml", &*list(objects.iter()))]);
    let run = sandbox.run(&format!("status --from dump.yaml --dump again.yaml {arguments}"));
    if !run.stdout.is_empty() {
        let again = sandbox.run(&format!("status --from again.yaml {arguments}"));
        assert_eq!(again.to_string(), run.to_string());
    }
    run
}
