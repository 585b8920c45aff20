//! Nothing is left out or folded away without a word.

use crate::sandbox::Sandbox;

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: shop}}";

fn workspace(unit: &str, manifests: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/prod/overlay.yaml", "units: {shop: {}}"),
        ("units/shop/unit.yaml", unit),
    ]);
    for (at, path) in manifests.iter().enumerate() {
        sandbox.write(&format!("units/shop/{path}"), SETTINGS.replace("NAME", &format!("n{at}")));
    }
    sandbox
}

#[test]
fn each_manifest_and_folder_that_a_render_does_not_read_is_named() {
    let listing = "kustomize: {resources: [a.yaml, part/b.yaml]}";
    let by_version = "version: v2\nkustomize: {resources: ['for/{{ version }}.yaml']}";
    let cases: [(&str, &[&str], &[&str]); 4] = [
        (listing, &["a.yaml", "part/b.yaml"], &[]),
        (
            listing,
            &["a.yaml", "b.yml", "part/b.yaml", "part/c.yaml", "x/y/d.yaml", "x/e.json"],
            &["b.yml", "part/c.yaml", "x/"],
        ),
        (
            "{}",
            &["a.yaml", "deep/b.yaml", ".hidden/c.yaml", "deep/d.json"],
            &[".hidden/", "deep/d.json"],
        ),
        (by_version, &["for/v1.yaml", "for/v2.yaml", "a.yaml"], &["a.yaml"]),
    ];
    for (unit, manifests, wanted) in cases {
        let json = workspace(unit, manifests).run("check --format json").ok().json();
        let messages = json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["message"].as_str().unwrap());
        assert_eq!(
            Vec::from_iter(messages.map(|message| message.split('`').nth(1).unwrap())),
            wanted
        );
    }
}

#[test]
fn a_change_beside_a_random_word_is_shown_and_the_word_is_not() {
    let unit = "chart: {path: chart, namespace: shop, delivery: objects, values: {host: '{{ values.host }}'}}\nvalues: {host: db-a}";
    let sandbox = workspace(unit, &[]);
    sandbox.write("units/shop/chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    let text = r#"{{ printf "node=%s\nid=%s store=%s" (randAlphaNum 12) (uuidv4) .Values.host"#;
    sandbox.write(
        "units/shop/chart/templates/a.yaml",
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a: {text} | quote }}}}\n  b: {{{{ .Values.host | trunc 2 }}}}\n---\n\
             apiVersion: v1\nkind: Secret\nmetadata: {{name: key}}\ndata:\n  url: {{{{ printf \"pg://a:%s@%s\" (randAlpha 9) .Values.host | b64enc }}}}\n"
        ),
    );
    sandbox.write(
        "overlays/moved/overlay.yaml",
        "extends: prod\nunits: {shop: {values: {host: db-b}}}",
    );
    sandbox.write("units/shop/values.yaml", "host: forgotten");
    sandbox.run("check prod").says("`values.yaml` is left out").says("chart.valuesFiles");
    sandbox.write("overlays/same/overlay.yaml", "extends: prod\nkubernetes: v1.32.0");
    sandbox
        .run("build prod")
        .exits(1)
        .says("Secret/shop/key changes with every render")
        .says("helmRelease");
    assert!(!sandbox.path("dist").exists());

    let moved = sandbox.run("diff prod moved").says("store=db-b").says("data.url");
    assert!(!moved.stdout.contains("- node="), "{moved}");
    let same = sandbox.run("diff prod same --format json").json();
    let objects = same["reviews"][0]["changes"]["objects"].as_array().unwrap();
    assert!(objects.iter().all(|object| object["fields"] == serde_json::json!([])), "{same:#}");
}

#[test]
fn chance_is_found_where_no_trace_follows_it() {
    for field in [
        "{{ range until (randInt 1 50) }}x{{ end }}",
        "{{ dict (randAlpha 8) 1 | toJson }}",
        r#"{{ $x := "a" }}{{ if gt (randInt 0 9) 4 }}{{ $x = "b" }}{{ end }}{{ $x }}{{ range until (randInt 0 9) }}x{{ end }}"#,
    ] {
        let sandbox = workspace("chart: {path: chart}", &[]);
        sandbox
            .write("units/shop/chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
        let template =
            SETTINGS.replace("NAME", "a").replace("}}", &format!("}}, data: {{a: '{field}'}} }}"));
        sandbox.write("units/shop/chart/templates/a.yaml", template);
        sandbox.run("build").exits(1).says("changes with every render, in `data.a`");
    }
}

#[test]
fn a_random_name_is_no_deletion_and_a_secret_key_is_hidden() {
    let sandbox = Sandbox::new([]);
    for (side, key) in [("old", "Plum4471otter"), ("new", "Sloe9182heron")] {
        let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a, namespace: flux-system}, spec: {\
            valuesFrom: [{kind: Secret, name: a}], chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}";
        let secret = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: a, namespace: flux-system}}, stringData: {{values.yaml: '{{token: x{key}, users: {{{key}: a}}}}'}}}}"
        );
        sandbox.write(&format!("{side}/cluster/all.yaml"), format!("{release}\n---\n{secret}"));
        sandbox.write(
            &format!("{side}/chart/Chart.yaml"),
            "{apiVersion: v2, name: a, version: 1.0.0}",
        );
        sandbox.write(
            &format!("{side}/chart/templates/a.yaml"),
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: run-{{ randAlpha 5 | lower }}\ndata:\n  \
             a: {{ toJson .Values.users | quote }}\n  b: {{ dict (trunc 10 .Values.token) 1 | toJson | quote }}",
        );
    }
    let shown = sandbox
        .run("diff old new --flux cluster --full")
        .says("~ ConfigMap/flux-system/run-varies")
        .stdout;
    assert!(["Deletions", "Plum", "Sloe"].iter().all(|word| !shown.contains(word)), "{shown}");
}

#[test]
fn a_tag_in_a_chart_s_values_is_behind_only_if_the_program_moves() {
    let sandbox =
        workspace("version: 1.0.0\nchart: {path: 'v{{ version }}', values: {tag: 0.9.2}}", &[]);
    for (version, program) in [("1.0.0", "0.9.2"), ("1.0.1", "0.9.2"), ("2.0.0", "0.11.0")] {
        let chart =
            format!("{{apiVersion: v2, name: shop, version: {version}, appVersion: {program}}}");
        sandbox.write(&format!("units/shop/v{version}/Chart.yaml"), chart);
        sandbox.write(
            &format!("units/shop/v{version}/templates/a.yaml"),
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: 'a:{{ .Values.tag }}'}]}",
        );
        let overlay = format!("units: {{shop: {{version: {version}}}}}");
        sandbox.write(&format!("overlays/at-{}/overlay.yaml", version.replace('.', "-")), overlay);
    }
    sandbox.run("diff prod at-1-0-1").says("Routine: nothing to decide\n");
    sandbox
        .run("diff prod at-2-0-0")
        .says("moves from 0.9.2 to 0.11.0, but its image stays at `a:0.9.2`");
}

#[test]
fn what_is_not_known_is_never_routine() {
    let pod = |image| {
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: a}}, spec: {{containers: [{{name: a, image: '{image}'}}]}}}}"
        )
    };
    let open = "flux: {postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}}";
    for (unit, image, verdict) in [
        ("{}", "a:1", "routine"),
        ("{}", "a:latest", "review"),
        (open, "a:${TAG}", "review"),
        ("a: b", "a:1", "blocked"),
    ] {
        let sandbox = workspace(unit, &[]);
        sandbox.write("units/shop/a.yaml", pod(image));
        assert_eq!(sandbox.run("check --format json").json()["verdict"], verdict, "{unit} {image}");
    }
}

#[test]
fn a_fingerprint_outlasts_a_moved_line() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: a}\nspec: {containers: [{name: a, image: a}]}\n";
    let reports = ["", "# One more line\n"].map(|comment| {
        let sandbox = Sandbox::new([("a.yaml", &*format!("{comment}{pod}"))]);
        sandbox.run("check a.yaml --format sarif").json()["runs"][0]["results"][0].clone()
    });
    assert!(reports[0]["partialFingerprints"].is_object());
    assert_eq!(reports[0]["partialFingerprints"], reports[1]["partialFingerprints"]);
    assert_ne!(reports[0]["locations"], reports[1]["locations"]);
}

#[test]
fn markdown_fits_its_limit_and_counts_the_findings_that_it_leaves_out() {
    let pod = |at| {
        format!(
            "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: till-{at}, namespace: a}}, spec: {{containers: [{{name: a, image: a{at}}}]}}}}\n"
        )
    };
    let sandbox = Sandbox::new([("a.yaml", &*String::from_iter((0..500).map(pod)))]);
    for limit in [10, 300, 2000] {
        let text =
            sandbox.run(&format!("check a.yaml --format markdown --max-bytes {limit}")).stdout;
        let left_out =
            format!("{} findings left out", 500 - text.matches("floating-image").count());
        assert!(text.len() <= limit && (limit == 10 || text.contains(&left_out)), "{text}");
    }
}
