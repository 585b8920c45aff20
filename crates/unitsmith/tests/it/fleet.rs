//! Many overlays: `--changed-since`, `--shard`, `merge`, and changes that are shown once.

use insta::assert_snapshot;
use unitsmith_testkit::commit;

use crate::sandbox::Sandbox;
use crate::sources::config_map;

/// Committed. Every overlay has `app`, every second one `extra`, and each its own `site`.
fn fleet(overlays: usize) -> Sandbox {
    let sandbox = Sandbox::starter();
    sandbox.replace("overlays/starter/overlay.yaml", "kubernetes:", "abstract: true\nkubernetes:");
    sandbox.write("units/extra/unit.yaml", "");
    sandbox.write("units/extra/a.yaml", config_map("extra"));
    sandbox.write("units/site/unit.yaml", "substitute: {NAME: '{{ values.name }}'}");
    sandbox.write("units/site/a.yaml", config_map("'${NAME}'"));
    for number in 0..overlays {
        let units = format!(
            "site: {{values: {{name: s{number}}}}}, extra: {{enabled: {}}}",
            number % 2 == 0
        );
        sandbox.write(
            &format!("overlays/c{number:03}/overlay.yaml"),
            format!("extends: starter\nunits: {{{units}}}"),
        );
    }
    sandbox.run("snapshot").ok();
    commit(&sandbox.path("."));
    sandbox
}

fn built(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let json = sandbox.run(&format!("build --format json {arguments}")).ok().json();
    json["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|artifact| artifact["overlay"].as_str().unwrap().into())
        .collect()
}

#[test]
fn only_what_a_change_affects_is_built() {
    let sandbox = fleet(4);
    let changed = || built(&sandbox, "--changed-since HEAD");
    sandbox.replace("units/extra/a.yaml", "apiVersion", "# a remark\napiVersion");
    assert_eq!(changed(), [""; 0]);
    sandbox.replace("overlays/c001/overlay.yaml", "units:", "flux: {prefix: a-}\nunits:");
    sandbox.write("overlays/new/overlay.yaml", "extends: starter");
    assert_eq!(changed(), ["c001", "new"]);
    sandbox.write("units/extra/b.yaml", config_map("more"));
    assert_eq!(changed(), ["c000", "c001", "c002", "new"]);
    assert!(!sandbox.path("dist/c003").exists());
    sandbox.write("units/site/a.yaml", "");
    commit(&sandbox.path("."));
    sandbox.run("build --changed-since HEAD").exits(1).says("empty-output");
    sandbox.run("build --changed-since nowhere").exits(2);
}

#[test]
fn shards_split_the_overlays_with_none_lost_or_doubled() {
    let sandbox = fleet(12);
    let shares = [1, 2, 3].map(|index| built(&sandbox, &format!("--all --shard {index}/3")));
    assert!(shares.iter().all(|share| !share.is_empty()));
    let mut all = shares.concat();
    all.sort();
    assert_eq!(all, built(&sandbox, "--all"));
    std::fs::remove_dir_all(sandbox.path("overlays/c000")).unwrap();
    let stale =
        [1, 2, 3].map(|index| sandbox.run(&format!("snapshot --check --shard {index}/3")).code);
    assert_eq!(stale, shares.map(|share| i32::from(share.contains(&"c000".into()))));
    sandbox.run("build --all --shard 4/3").exits(2).says("K from 1 to N");
}

#[test]
fn a_change_is_shown_once_with_its_overlays_and_shards_merge_into_the_same_review() {
    let sandbox = fleet(200);
    sandbox.replace("units/app/unit.yaml", "6.7.1", "main");
    sandbox.replace("units/extra/a.yaml", "metadata", "data: {a: b}\nmetadata");
    sandbox.replace("overlays/c007/overlay.yaml", "s7", "seven");
    let whole = sandbox.run("diff @HEAD @. --strict").exits(1).stdout;
    assert!(whole.contains("c198, c199\n") && whole.contains("c196, c198\n"));
    let short: Vec<_> = whole.lines().filter(|line| line.len() < 200).collect();
    assert_snapshot!(short.join("\n"), @r#"
    Blocked: 1 warning

    == c000, c001, c002, c003, c004, c005 and 194 more
    Objects: 1 changed.

    Versions
      Unit  Before  After  Objects
      app   6.7.1   main   1 changed

    Images
      Unit  Image                         Before  After
      app   ghcr.io/stefanprodan/podinfo  6.7.1   main

    Restarts: Deployment/demo/app

    warning[floating-image]: Deployment/demo/app runs `ghcr.io/stefanprodan/podinfo:main`, whose tag moves
      --> units/app/unit.yaml:10:7
       |
    10 |     - name: ghcr.io/stefanprodan/podinfo
       |       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
       |
       = unit: app
       = help: pin it: `images: [{name: ghcr.io/stefanprodan/podinfo, newTag: VERSION}]`
       = waiver: - {finding: floating-image, unit: app, object: Deployment/demo/app, field: "spec.template.spec.containers[app].image", about: "ghcr.io/stefanprodan/podinfo:main", because: SAY WHY}

    ~ Deployment/demo/app (app)
        spec.template.spec.containers[app].image
          - ghcr.io/stefanprodan/podinfo:6.7.1
          + ghcr.io/stefanprodan/podinfo:main

    Once applied, it could be rolled back.

    == c000, c002, c004, c006, c008, c010 and 94 more
    Objects: 1 changed.

    Versions
      Unit   Before  After  Objects
      extra  –       –      1 changed

    ~ ConfigMap/default/extra (extra)
        data
          + a: b

    == c007
    Objects: 1 removed, 1 added.

    Versions
      Unit  Before  After  Objects
      site  –       –      1 removed, 1 added

    Deletions
      Unit  Object                Fate    Why
      site  ConfigMap/default/s7  pruned  it leaves a Kustomization that prunes

    - ConfigMap/default/s7 (site)
    + ConfigMap/default/seven (site)

    To accept a finding, put its waiver under `allow:` in the overlay.
    "#);

    for index in 1..=3 {
        sandbox.run(&format!("diff @HEAD @. --shard {index}/3 --report part={index}.json")).ok();
    }
    for format in ["text", "markdown", "json", "html", "sarif"] {
        let run =
            |command| sandbox.run(&format!("{command} --strict --format {format}")).exits(1).stdout;
        assert!(run("merge 3.json 1.json 2.json") == run("diff @HEAD @."), "{format}");
    }
    sandbox.run("merge 1.json 3.json").exits(2).says("shard 2/3 is missing");
    sandbox.run("merge 1.json 2.json 3.json 3.json").exits(2).says("shard 3/3 is there twice");
    sandbox.run("check @. --shard 3/3 --report part=check.json").ok();
    commit(&sandbox.path("."));
    sandbox.run("diff @HEAD @. --shard 3/3 --report part=late.json").ok();
    for stray in ["check", "late"] {
        sandbox.run(&format!("merge 1.json 2.json {stray}.json")).exits(2).says("different runs");
    }
    sandbox.run("merge unitsmith.yaml").exits(1).says("not a shard's review");
}

#[test]
fn what_overlays_share_is_shown_once_even_where_their_objects_differ() {
    let sandbox = fleet(3);
    let patch = |overlay: &str, operation: &str| {
        let patches = format!("[{{target: {{kind: Deployment}}, patch: '- {{{operation}}}'}}]");
        let file = format!("overlays/{overlay}/overlay.yaml");
        sandbox.replace(&file, "units: {", &format!("units: {{app: {{patches: {patches}}}, "));
    };
    patch("c002", "op: replace, path: /metadata/name, value: own");
    commit(&sandbox.path("."));
    patch("c001", "op: add, path: /spec/minReadySeconds, value: 5");
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.7.2");
    assert_snapshot!(sandbox.run("diff @HEAD @.").ok().stdout, @r"
    Routine: nothing to decide

    == c000, c001 and c002
    The objects are listed by overlay.

    Versions
      Unit  Before  After  Objects
      app   6.7.1   6.7.2  listed by overlay

    Images
      Unit  Image                         Before  After
      app   ghcr.io/stefanprodan/podinfo  6.7.1   6.7.2

    Once applied, it could be rolled back.

    == c000 and c001
    Objects: 1 changed.

    Restarts: Deployment/demo/app

    ~ Deployment/demo/app (app)
        spec.template.spec.containers[app].image
          - ghcr.io/stefanprodan/podinfo:6.7.1
          + ghcr.io/stefanprodan/podinfo:6.7.2

    == c001
    Objects: 1 changed.

    Restarts: Deployment/demo/app

    ~ Deployment/demo/app (app)
        spec.minReadySeconds
          + 5

    == c002
    Objects: 1 changed.

    Restarts: Deployment/demo/own

    ~ Deployment/demo/own (app)
        spec.template.spec.containers[app].image
          - ghcr.io/stefanprodan/podinfo:6.7.1
          + ghcr.io/stefanprodan/podinfo:6.7.2
    ");
}
