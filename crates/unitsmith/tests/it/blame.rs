//! `blame`: what each field is credited to, and how objects and fields are named.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

fn shop() -> Sandbox {
    Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        (
            "overlays/edge/overlay.yaml",
            "units:\n  shop:\n    images: [{name: web, newTag: '2'}]\n    patches:\n    - target: {kind: Deployment}\n      \
             patch: |\n        - {op: add, path: /spec/paused, value: true}\n",
        ),
        (
            "units/shop/unit.yaml",
            "substitute: {ZONE: eu}\nkustomize:\n  resources: [web.yaml]\n  namespace: shop\n  namePrefix: my-\n  \
             labels: [{pairs: {app.kubernetes.io/name: web}}]\n  replicas: [{name: web, count: 3}]\n  \
             patches: [{path: patch.yaml}]\n  secretGenerator: [{name: db, literals: [key=hunter2]}]\n",
        ),
        (
            "units/shop/web.yaml",
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      \
             containers:\n      - name: web\n        image: web:1\n        args: ['--zone=${ZONE}']\n        \
             envFrom: [{secretRef: {name: db}}]\n",
        ),
        (
            "units/shop/patch.yaml",
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      \
             containers:\n      - name: web\n        env: [{name: DB_PASSWORD, value: hunter2}]\n",
        ),
    ])
}

#[test]
fn each_field_is_credited_to_what_set_it() {
    assert_snapshot!(shop().run("blame edge Deployment/my-web"), @r"
    exit 0
    --- stdout
    Deployment/shop/my-web, in the unit shop

    units/shop/web.yaml
         1  apiVersion: apps/v1
         2  kind: Deployment
         8  spec.template.spec.containers[web].name: web

    units/shop/unit.yaml (labels)
         6  metadata.labels[app.kubernetes.io/name]: web

    units/shop/unit.yaml (namePrefix)
         5  metadata.name: my-web

    units/shop/unit.yaml (namespace)
         4  metadata.namespace: shop

    overlays/edge/overlay.yaml (patches)
         7  spec.paused: true

    units/shop/unit.yaml (replicas)
         7  spec.replicas: 3

    units/shop/web.yaml (substitute)
        10  spec.template.spec.containers[web].args[0]: --zone=eu

    units/shop/patch.yaml (patches)
         9  spec.template.spec.containers[web].env[DB_PASSWORD].name: DB_PASSWORD
         9  spec.template.spec.containers[web].env[DB_PASSWORD].value: (hidden)

    units/shop/web.yaml (name reference)
        11  spec.template.spec.containers[web].envFrom[0].secretRef.name: my-db-75m6dhd6ct

    overlays/edge/overlay.yaml (images)
         3  spec.template.spec.containers[web].image: web:2
    ");
}

#[test]
fn a_field_is_named_in_any_usual_way() {
    let sandbox = shop();
    let only = |field: &str| {
        let json = sandbox.run(&format!("blame edge my-web {field} --format json")).ok().json();
        assert_eq!(json["fields"].as_array().unwrap().len(), 1);
        json["fields"][0].clone()
    };
    for item in ["[web]", "[0]", ".0", "[name=web]", "[*]"] {
        let credit = only(&format!("spec.template.spec.containers{item}.image"));
        assert_eq!(credit["step"], "images");
        assert_eq!(credit["file"], "overlays/edge/overlay.yaml");
        assert_eq!(credit["line"], 3);
    }
    for key in [".app.kubernetes.io/name", "[app.kubernetes.io/name]"] {
        assert_eq!(only(&format!(".metadata.labels{key}"))["value"], "web");
    }
}

#[test]
fn a_wrong_name_gets_the_nearest() {
    let sandbox = shop();
    sandbox.run("blame edge Deployment/web").exits(1).says("`Deployment/shop/my-web`");
    sandbox.run("blame edge my-web spec.replica").exits(1).says("did you mean `replicas`");
}

#[test]
fn secret_values_are_not_shown() {
    let sandbox = shop();
    let name = sandbox.run("blame edge Secret/db").stderr.split('`').nth(5).unwrap().to_string();
    let run = sandbox.run(&format!("blame edge {name}")).ok().says("data.key: (hidden)");
    assert!(!run.stdout.contains("aHVudGVyMg"));
}
