//! Holds the fates under a Kustomization against `flux diff kustomization` on a real API server.
//!
//! That command lists every object that leaves the inventory as deleted, without a look at the
//! object itself. So it cannot vouch for the annotations that keep one.

use serde_json::{Value, json};

use super::pairs::{Fates, Pair, SIDES, assert_agree, pairs, predicted, short, stream};
use crate::flux_cluster::FluxCluster;
use crate::sandbox::Sandbox;

fn kustomization(pair: &Pair, side: &str) -> Value {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let spec = json!({"interval": "10m", "path": pair.name, "prune": true, "sourceRef": source});
    json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": pair.name, "namespace": "flux-system"}, "spec": pair.spec(side, spec),
    })
}

/// Leaves the cluster as kustomize-controller would after the old side of each pair.
fn install(cluster: &FluxCluster, pairs: &[Pair]) {
    let (mut objects, mut kustomizations) = (Vec::new(), Vec::new());
    for pair in pairs {
        objects.push(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": pair.name}}),
        );
        let mut entries = Vec::new();
        for (mut object, _) in pair.objects("before") {
            let labels = &mut object["metadata"]["labels"];
            labels["kustomize.toolkit.fluxcd.io/name"] = json!(pair.name);
            labels["kustomize.toolkit.fluxcd.io/namespace"] = json!("flux-system");
            let text =
                |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
            let (group, version) = text("/apiVersion").split_once('/').unwrap_or(("", "v1"));
            let id = [text("/metadata/namespace"), text("/metadata/name"), group, text("/kind")]
                .join("_");
            entries.push(json!({"id": id, "v": version}));
            objects.push(object);
        }
        // The root has updated the Kustomization by the time that it reconciles.
        let mut live = kustomization(pair, "after");
        live["status"] = json!({"inventory": {"entries": entries}});
        kustomizations.push(live);
    }
    let apply = ["apply", "--server-side", "--field-manager=kustomize-controller", "--filename=-"];
    cluster.server.kubectl(&apply, &stream(&objects)).unwrap();
    cluster.server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").unwrap();
    cluster.put(&kustomizations);
}

fn real(sandbox: &Sandbox, pair: &Pair) -> Fates {
    let name = &pair.name;
    let arguments =
        ["diff", "kustomization", name, "--progress-bar=false", "--path", &format!("after/{name}")];
    let run = sandbox.finish(sandbox.program("flux").args(arguments));
    let ids = |side| {
        pair.objects(side).into_iter().map(|(object, _)| {
            format!("{}/{}", object["kind"], object["metadata"]["name"]).replace('"', "")
        })
    };
    let mut fates = Fates::new();
    for (id, word) in run.stdout.lines().filter_map(|line| line.strip_prefix("► ")?.split_once(' '))
    {
        let fate = match word {
            "created" if ids("before").any(|old| old == short(id)) => "recreate",
            "created" => "create",
            "drifted" => "update",
            "skipped" => "skip",
            "deleted" => "prune",
            other => panic!("`{other}` in {run}"),
        };
        fates.insert(short(id), fate.into());
    }
    for line in run.stderr.lines().filter(|line| !line.is_empty()) {
        let (start, _) = line.split_once(" dry-run failed").unwrap_or_else(|| panic!("{run}"));
        fates.insert(short(start.rsplit([' ', '[']).next().unwrap()), "refuse".into());
    }
    for id in ids("before").filter(|old| ids("after").all(|new| new != *old)) {
        fates.entry(id).or_insert("keep".into());
    }
    fates
}

#[test]
fn flux_diff_agrees_on_each_pair() {
    let Some(cluster) = Sandbox::new([]).with_tool("flux").and_then(FluxCluster::start) else {
        return;
    };
    let (sandbox, pairs) = (&cluster.sandbox, pairs("flux"));
    for (pair, side) in pairs.iter().flat_map(|pair| SIDES.map(|side| (pair, side))) {
        let objects = pair.objects(side);
        sandbox.write(
            &format!("{side}/{}/all.yaml", pair.name),
            stream(objects.iter().map(|(object, _)| object)),
        );
        sandbox.write(
            &format!("{side}/cluster/{}.yaml", pair.name),
            stream([&kustomization(pair, side)]),
        );
    }
    let mut ours = predicted(sandbox);
    install(&cluster, &pairs);
    let answers = pairs
        .iter()
        .map(|pair| (pair, ours.remove(&pair.name).unwrap_or_default(), real(sandbox, pair)));
    assert_agree(&Vec::from_iter(answers), "create update recreate refuse skip prune keep");
}
