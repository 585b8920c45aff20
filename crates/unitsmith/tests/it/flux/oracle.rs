//! Each Kustomization's objects, beside those of `flux build kustomization --dry-run`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use unitsmith_testkit::shared;
use unitsmith_yaml::{Node, emit};

use super::{documents, kustomization, repository};
use crate::sandbox::{Sandbox, mirror};

/// By identity, without Flux's ownership labels, and with the empty value that its masking of
/// Secrets gives a null.
fn comparable(text: &str) -> BTreeMap<String, String> {
    let entry = |mut node: Node| {
        if let Some(labels) = node.at_mut(&["metadata", "labels"]) {
            labels.remove("kustomize.toolkit.fluxcd.io/name");
            labels.remove("kustomize.toolkit.fluxcd.io/namespace");
            if labels.pairs().is_empty() {
                node.entry("metadata").remove("labels");
            }
        }
        let is_secret = node.str_at(&["kind"]) == Some("Secret");
        let data = node.get_mut("data").filter(|_| is_secret).map(Node::pairs_mut);
        for (_, value) in data.unwrap_or_default().iter_mut().filter(|(_, value)| value.is_null()) {
            *value = "".into();
        }
        let id = [&["kind"][..], &["metadata", "namespace"], &["metadata", "name"]];
        (id.map(|path| node.str_at(path).unwrap_or_default()).join("/"), emit(&node).unwrap())
    };
    documents(text).into_iter().map(entry).collect()
}

/// `ours` is what `flux build` printed. The oracle edits `folder`, so it gets a copy of `tree`.
fn differences(
    sandbox: &Sandbox,
    ours: &str,
    object: &Node,
    tree: &str,
    folder: &str,
) -> Option<String> {
    let name = object.str_at(&["metadata", "name"]).unwrap();
    let (copy, file) = (format!("../copies/{name}"), format!("../copies/{name}.yaml"));
    sandbox.copy(&sandbox.path(tree), &copy);
    sandbox.write(&file, emit(object).unwrap());
    let namespace = object.str_at(&["metadata", "namespace"]).unwrap();
    let arguments = format!(
        "build kustomization {name} -n {namespace} --dry-run --kustomization-file {file} --path {copy}/{folder}"
    );
    let theirs = sandbox.finish(sandbox.program("flux").args(arguments.split(' ')));
    let own = ours.split("# unit: ").find(|part| part.starts_with(&format!("{name}\n")));
    let own = comparable(own.map_or("", |part| &part[name.len()..]));
    let expected = comparable(&theirs.stdout);
    let differs = |id: &&String| own.get(*id) != expected.get(*id);
    match own.keys().chain(expected.keys()).find(differs) {
        _ if theirs.code != 0 => Some(format!("{name}: {}", theirs.stderr)),
        id => id.map(|id| format!("{name}: {id}:\n{:?}\n{:?}", own.get(id), expected.get(id))),
    }
}

fn kustomizations(text: &str) -> Vec<Node> {
    documents(text)
        .into_iter()
        .filter(|document| document.str_at(&["kind"]) == Some("Kustomization"))
        .collect()
}

#[test]
fn the_specs_fields_do_what_they_do_in_flux() {
    let web = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, labels: {team: own, n: '${COUNT}', e: '${UNSET}'}, annotations: {n: '${COUNT}'}}\nspec:\n  \
        replicas: ${COUNT:=1}\n  template:\n    spec:\n      containers:\n      - {name: a, image: 'a:1'}\n      \
        - name: b\n        image: b:1\n        args: ['${LINES}', '${QUOTED}', 'x ${QUOTED}', '$${KEPT}', '${LIST}', '${ON}', 'a${UNSET}']\n\
        ---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: script\n  \
        labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {run: 'echo ${HOME}'}\n";
    let specs = [
        ("listed", "path: ./loose, namePrefix: a-, nameSuffix: -z"),
        (
            "replaces",
            "path: ./app, targetNamespace: shop, namePrefix: flux-, images: [{name: a, newName: renamed, newTag: '2'}, {name: b, newName: c}]",
        ),
        (
            "patches",
            "path: ./app, components: [../part], patches: [{target: {name: web}, patch: '- {op: add, path: /spec/paused, value: true}'}]",
        ),
        ("optional", "path: ./app, components: [../part, ../gone], ignoreMissingComponents: true"),
        ("metadata", "path: ./app, commonMetadata: {labels: {team: all}, annotations: {note: x}}"),
        (
            "variables",
            "path: ./app, postBuild: {substitute: {COUNT: '3', LINES: \"a\\nb\", QUOTED: '\"1\"', LIST: '[1, a]', 'ON': 'yes'}}",
        ),
    ];
    let all = specs.map(|(name, spec)| kustomization(name, spec)).concat();
    let config = |name| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
    let own = "resources: [web.yaml, ../loose/a.yaml]\nnamespace: own\nnamePrefix: own-\nnameSufix: typo\n\
               images: [{name: a, newName: renamed}]";
    let sandbox = repository([
        ("cluster/all.yaml", all.clone()),
        ("app/kustomization.yaml", own.into()),
        ("app/web.yaml", web.into()),
        ("part/kustomization.yaml", "kind: Component\ncommonAnnotations: {part: x}".into()),
        ("loose/a.yaml", config("a")),
        ("loose/.hidden/b.yml", config("b")),
        ("loose/c.json", config("c")),
        ("loose/whole/kustomization.yaml", "resources: [d.yaml]\nnamePrefix: in-".into()),
        ("loose/whole/d.yaml", config("d")),
        ("loose/whole/unused.yaml", config("e")),
    ]);
    let Some(sandbox) = sandbox.with_tool("flux") else { return };
    let ours =
        sandbox.run(super::BUILD).says("which Flux ignores").says("`${UNSET}` has no value").stdout;
    let differs = |object: &Node| {
        differences(&sandbox, &ours, object, ".", object.str_at(&["spec", "path"]).unwrap())
    };
    let found: Vec<_> = kustomizations(&all).par_iter().filter_map(differs).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn fluxs_own_example() {
    let Some(example) = shared("data/trees/flux-example") else { return };
    let Some(sandbox) = Sandbox::new([]).with_tool("flux") else { return };
    sandbox.copy(&example, ".");
    for cluster in ["staging", "production"] {
        // Its charts are in registries.
        let ours = sandbox.run(&format!("flux build . --flux clusters/{cluster} --offline"));
        let ours = ours.says("not rendered, 3 of 7 units").stdout;
        let all = ["apps", "infrastructure"]
            .map(|file| sandbox.read(&format!("clusters/{cluster}/{file}.yaml")));
        let all = kustomizations(&all.concat());
        assert_eq!(all.len(), 3);
        for object in all {
            let [tree, path] = [&["spec", "sourceRef", "name"][..], &["spec", "path"]]
                .map(|field| object.str_at(field).unwrap());
            assert_eq!(differences(&sandbox, &ours, &object, tree, path), None);
        }
    }
}

#[test]
fn sylvas_units() {
    let (Some(tree), Some(mirror)) = (shared("data/trees/sylva-after"), mirror(true)) else {
        return;
    };
    let Some(sandbox) = Sandbox::new([]).env("UNITSMITH_MIRROR", mirror).with_tool("flux") else {
        return;
    };
    sandbox.copy(&tree, "sylva");
    // The oracle ignores `substituteFrom`, and cannot build `cluster`.
    let mut all = documents(&sandbox.read("sylva/flux/units.yaml"));
    all.retain(|object| object.str_at(&["metadata", "name"]) != Some("cluster"));
    for object in &mut all {
        object
            .at_mut(&["spec", "postBuild"])
            .and_then(|post_build| post_build.remove("substituteFrom"));
        let variables = object.at_mut(&["spec", "postBuild", "substitute"]);
        variables.and_then(|variables| {
            variables.edit_pairs(|pairs| pairs.retain(|(_, value)| !value.is_null()))
        });
    }
    let text = all.iter().map(|object| emit(object).unwrap()).collect::<Vec<_>>().join("---\n");
    sandbox.write("sylva/flux/units.yaml", &text);
    let build = "flux build sylva --flux flux --source GitRepository/sylva-core=.";
    let (ours, report) =
        (sandbox.run(build).stdout, sandbox.run(&format!("{build} --format json")).json());

    let failed = |unit: &str| {
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings
            .find(|finding| finding["unit"] == unit && finding["code"] == "build-failed")
            .map(|finding| finding["message"].to_string())
    };
    let (mut served, mut unserved) = (Vec::new(), Vec::new());
    for object in kustomizations(&text) {
        let name = object.str_at(&["metadata", "name"]).unwrap().to_string();
        match failed(&name) {
            Some(why) => unserved.push((name, why)),
            None => served.push(object),
        }
    }
    let names: Vec<_> = unserved.iter().map(|(name, _)| name.as_str()).collect();
    assert!(unserved.iter().all(|(_, why)| why.contains("https://")), "{unserved:?}");
    insta::assert_snapshot!(format!("{} served, and not {}", served.len(), names.join(", ")), @r"43 served, and not flux-system, kube-storage-version-migrator, sylva-units-operator, vault, workload-cluster-operator");

    let remote = ["capi", "cabpr", "capd", "common-kustomize-components"];
    remote.iter().for_each(|folder| {
        sandbox.copy(&tree.join("kustomize-units").join(folder), &format!("remote/{folder}"))
    });
    sandbox.run("flatten remote --out flat").ok();
    sandbox.copy(&sandbox.path("flat"), "sylva/kustomize-units");
    let differs = |object: &Node| {
        differences(&sandbox, &ours, object, "sylva", object.str_at(&["spec", "path"]).unwrap())
    };
    let found: Vec<_> = served.par_iter().filter_map(differs).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}
