//! Holds the fates under a HelmRelease against `helm install` and `helm upgrade` on a real API
//! server, with the flags by which helm-controller differs from helm.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use unitsmith_testkit::ApiServer;

use super::pairs::{Fates, Pair, SIDES, assert_agree, pairs, predicted, stream};
use crate::sandbox::Sandbox;

fn spec(pair: &Pair, side: &str) -> Value {
    let source =
        json!({"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"});
    pair.spec(
        side,
        json!({"releaseName": "own", "chart": {"spec": {"chart": pair.name, "sourceRef": source}}}),
    )
}

fn write(sandbox: &Sandbox, pair: &Pair, side: &str, version: &str) {
    let chart = format!("{side}/{}", pair.name);
    sandbox.write(
        &format!("{chart}/Chart.yaml"),
        format!("{{apiVersion: v2, name: app, version: {version}}}"),
    );
    for (at, (object, is_in_crds)) in pair.objects(side).into_iter().enumerate() {
        let folder = if is_in_crds { "crds" } else { "templates" };
        let yaml = unitsmith_yaml::emit(&(&object).into()).unwrap();
        sandbox.write(&format!("{chart}/{folder}/{at}.yaml"), yaml);
    }
    let release = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": pair.name, "namespace": pair.name}, "spec": spec(pair, side),
    });
    sandbox.write(&format!("{side}/cluster/{}.yaml", pair.name), stream([&release]));
}

/// What helm-controller would do to reach `side`. Says whether Helm succeeds.
fn reconcile(sandbox: &Sandbox, pair: &Pair, side: &str) -> bool {
    let helm = |arguments: &str| {
        let run = sandbox.finish(
            sandbox.program("helm").args(arguments.split(' ')).args(["--namespace", &pair.name]),
        );
        assert!(run.code == 0 || run.stderr.contains("immutable"), "{}: {run}", pair.row["what"]);
        run.code == 0
    };
    let spec = spec(pair, side);
    let release =
        format!("{} {side}/{} --take-ownership", spec["releaseName"].as_str().unwrap(), pair.name);
    match side {
        "before" => helm(&format!("install {release} --create-namespace")),
        _ if pair.row.get("after").is_none() => helm("uninstall own"),
        _ if spec["releaseName"] != "own" => {
            helm("uninstall own") && helm(&format!("install {release}"))
        }
        _ if spec["upgrade"]["force"] == true => {
            helm(&format!("upgrade {release} --force-replace --server-side=false"))
        }
        _ if spec["upgrade"]["disableHooks"] == true => {
            helm(&format!("upgrade {release} --no-hooks"))
        }
        _ => helm(&format!("upgrade {release}")),
    }
}

/// An object's pair, and its `Kind/name`.
fn place(object: &Value) -> (String, String) {
    let name = object["metadata"]["name"].as_str().unwrap();
    let pair = object["metadata"]["namespace"].as_str().or(name.split('.').nth(1));
    (pair.unwrap().into(), format!("{}/{name}", object["kind"].as_str().unwrap()))
}

/// Every object that is not on its way out.
fn live(server: &ApiServer) -> BTreeMap<(String, String), Value> {
    let kinds = "configmaps,secrets,deployments,jobs,rolebindings,crds";
    let list: Value =
        serde_json::from_str(&server.kubectl(&["get", kinds, "-A", "-ojson"], "").unwrap())
            .unwrap();
    let items = list["items"].as_array().unwrap().iter();
    let staying = items.filter(|object| object["metadata"].get("deletionTimestamp").is_none());
    staying.map(|object| (place(object), object.clone())).collect()
}

#[test]
fn helm_agrees_on_each_pair() {
    let (Some(sandbox), Some(server)) = (Sandbox::new([]).with_tool("helm"), ApiServer::start())
    else {
        return;
    };
    let (sandbox, pairs) = (sandbox.env("KUBECONFIG", server.kubeconfig()), pairs("helm"));
    for pair in &pairs {
        let sides = SIDES
            .into_iter()
            .zip(["1.0.0", "1.1.0"])
            .filter(|(side, _)| pair.row.get(side).is_some());
        sides.for_each(|(side, version)| write(&sandbox, pair, side, version));
    }
    let mut ours = predicted(&sandbox);
    let [(_, then), (succeeded, now)] = SIDES.map(|side| {
        let succeeded: Vec<_> = pairs.iter().map(|pair| reconcile(&sandbox, pair, side)).collect();
        (succeeded, live(&server))
    });
    let mut answers = Vec::new();
    for (pair, succeeded) in pairs.iter().zip(succeeded) {
        let [olds, news] = SIDES.map(|side| {
            BTreeMap::from_iter(
                pair.objects(side).into_iter().map(|(object, _)| (place(&object), object)),
            )
        });
        let is_uninstalled =
            pair.row.get("after").is_none() || spec(pair, "after")["releaseName"] != "own";
        let fate = |key: &(String, String)| {
            let fate = match (then.get(key), now.get(key)) {
                (Some(_), None) if is_uninstalled => "uninstall",
                (Some(_), None) => "prune",
                (None, Some(_)) => "create",
                (Some(was), Some(is)) if was["metadata"]["uid"] != is["metadata"]["uid"] => {
                    "recreate"
                }
                _ if !news.contains_key(key) => "keep",
                _ if olds.get(key) == news.get(key) => return None,
                _ if !succeeded => "refuse",
                (Some(was), Some(is))
                    if ["spec", "data"].iter().any(|field| was[field] != is[field]) =>
                {
                    "update"
                }
                _ => "skip",
            };
            Some((key.1.clone(), fate.to_string()))
        };
        let real: Fates = olds.keys().chain(news.keys()).filter_map(fate).collect();
        answers.push((pair, ours.remove(&pair.name).unwrap_or_default(), real));
    }
    assert_agree(&answers, "create update recreate refuse skip prune keep uninstall");
}
