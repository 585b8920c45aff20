//! Holds the checks of `flux`, `helmRelease` and `helmSource` against Flux's real CRDs.

use serde_json::{Value, json};
use unitsmith_flux::{ChartRelease, check_unit_fields, unit_kustomization};
use unitsmith_model::{FluxSettings, Unit};
use unitsmith_yaml::Node;

use crate::flux_cluster::FluxCluster;
use crate::sandbox::Sandbox;

/// The fields that a workspace may not give, or that the pinned `flux` is too old to agree on.
const LEFT_OUT: [&str; 7] =
    ["chart", "chartRef", "components", "path", "sourceRef", "values", "healthCheckExprs"];

/// A value that `schema` takes, with only its required fields.
fn least(schema: &Value) -> Value {
    let required =
        schema["required"].as_array().into_iter().flatten().map(|key| key.as_str().unwrap());
    match schema["type"].as_str().unwrap_or("object") {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        "object" => required.map(|key| (key, least(&schema["properties"][key]))).collect(),
        "array" => json!([]),
        "boolean" => json!(true),
        "integer" => json!(1),
        _ => json!("1m"),
    }
}

/// Values for `schema`, each of which differs from the least in one place, rightly or wrongly.
fn variations(schema: &Value) -> Vec<Value> {
    let mut all =
        vec![least(schema), json!("1h"), json!("x y"), json!(""), json!(7), json!({"wrong": "a"})];
    all.extend(schema["enum"].as_array().into_iter().flatten().cloned());
    all.extend(schema["maxLength"].as_u64().map(|most| json!("a".repeat(most as usize + 1))));
    all.extend(schema.get("items").into_iter().flat_map(variations).map(|item| json!([item])));
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        for value in variations(field) {
            let mut whole = least(schema);
            whole[key] = value;
            all.push(whole);
        }
    }
    all
}

/// Whether unitsmith takes `given` for an object of `kind`, and that object's spec.
fn ours(kind: &'static str, given: &Value) -> (bool, Value) {
    let objects = |given: Node| {
        let settings = FluxSettings::default();
        if kind == "Kustomization" {
            check_unit_fields(&given)?;
            return unit_kustomization(&settings, &Unit::new("a"), &given);
        }
        let (source_kind, given) = match kind {
            "HelmRelease" => ("OCIRepository", [Node::null(), given]),
            _ => (kind, [given, Node::null()]),
        };
        let url = if source_kind == "OCIRepository" {
            "oci://example.com/a"
        } else {
            "https://example.com/a"
        };
        let [source, release] =
            [json!({"url": url}), json!({"chartRef": {"kind": "OCIRepository"}})]
                .map(|spec| Node::from(&spec));
        let chart =
            ChartRelease { source_kind, source, pin: None, release, patches: Vec::new(), given };
        chart
            .objects(&settings, "a", &[])
            .map(|[source, release]| if kind == "HelmRelease" { release } else { source })
    };
    let mut object = objects(Node::empty_map()).unwrap().node().clone();
    unitsmith_model::fields::merge(object.entry("spec"), &given.into());
    (objects(given.into()).is_ok(), json!(object))
}

#[test]
fn a_field_is_refused_exactly_when_the_api_server_refuses_it() {
    let Some(cluster) = FluxCluster::start(Sandbox::new([])) else { return };
    let crds: Value =
        serde_json::from_str(&cluster.server.kubectl(&["get", "crds", "-ojson"], "").unwrap())
            .unwrap();
    let mut cases = Vec::new();
    for kind in ["Kustomization", "HelmRelease", "GitRepository", "HelmRepository", "OCIRepository"]
    {
        let crd = crds["items"]
            .as_array()
            .unwrap()
            .iter()
            .find(|crd| crd["spec"]["names"]["kind"] == kind)
            .unwrap();
        let version = crd["spec"]["versions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|version| version["storage"] == true)
            .unwrap();
        let fields = version
            .pointer("/schema/openAPIV3Schema/properties/spec/properties")
            .unwrap()
            .as_object()
            .unwrap();
        for (key, field) in fields.iter().filter(|(key, _)| !LEFT_OUT.contains(&key.as_str())) {
            for given in variations(field).into_iter().map(|value| json!({key: value})) {
                let (is_taken, mut object) = ours(kind, &given);
                object["metadata"]["name"] = format!("case{}x", cases.len()).into();
                cases.push((format!("{kind} {given}"), is_taken, object));
            }
        }
    }
    let accepted =
        cluster.server.apply_each(&super::pairs::stream(cases.iter().map(|(.., object)| object)));
    let is_accepted = |at: usize| accepted.contains(&format!("/case{at}x "));
    let wrong =
        cases.iter().enumerate().filter(|(at, (_, is_taken, _))| *is_taken != is_accepted(*at));
    let wrong: Vec<_> =
        wrong.map(|(_, (what, is_taken, _))| format!("{what}: ours {is_taken}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!((200..cases.len() - 200).contains(&accepted.lines().count()), "{}", cases.len());
}
