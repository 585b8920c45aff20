//! What the built-in Helm engine tells of a repository's HelmReleases.

use super::charts::{LOCAL, release};
use super::{kustomization, object, repository};
use crate::charts::KEEPS_PASSWORD;
use crate::sandbox::Sandbox;

const DIFF: &str = "diff before after --flux cluster";

/// Each side has its cluster's objects, and the one template of its chart.
fn sides(both: [(&str, &str); 2]) -> Sandbox {
    let sandbox = repository([]);
    for (side, (cluster, template)) in ["before", "after"].into_iter().zip(both) {
        sandbox.write(&format!("{side}/cluster/all.yaml"), cluster);
        sandbox.write(
            &format!("{side}/chart/Chart.yaml"),
            "{apiVersion: v2, name: app, version: 1.0.0}",
        );
        sandbox.write(&format!("{side}/chart/templates/all.yaml"), template);
    }
    sandbox
}

fn with_size(size: u32) -> String {
    release("web", &format!("{LOCAL}, values: {{size: {size}}}"))
}

fn config_map(data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  {data}\n")
}

#[test]
fn an_unused_value_is_found_in_the_file_that_sets_it() {
    let from = "valuesFrom: [{kind: ConfigMap, name: block}, {kind: ConfigMap, name: file}]";
    let cluster = release("web", &format!("{LOCAL}, {from}, values: {{inline: 1}}"))
        + &object("ConfigMap", "block", "data:\n  values.yaml: |\n    size: 2\n    sise: 3");
    let sandbox = sides([(&cluster, &config_map("size: s{{ .Values.size }}")); 2]);
    let generator = "{name: file, namespace: flux-system, files: [values.yaml], options: {disableNameSuffixHash: true}}";
    sandbox.write(
        "after/cluster/kustomization.yaml",
        format!("resources: [all.yaml]\nconfigMapGenerator: [{generator}]"),
    );
    sandbox.write("after/cluster/values.yaml", "size: 4\nspare: 5\n");
    let json = sandbox.run("check after --flux cluster --format json").ok().json();
    let place = |finding: &serde_json::Value| {
        format!("{} {}:{}", finding["message"], finding["file"], finding["line"]).replace('"', "")
    };
    let mut places: Vec<_> = json["findings"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    let wanted = [
        "no template reads `inline` after/cluster/all.yaml:5",
        "no template reads `sise` after/cluster/all.yaml:13",
        "no template reads `spare` after/cluster/values.yaml:2",
    ];
    assert_eq!(places, wanted);
    let blamed = sandbox.run("blame after ConfigMap/a data.size --flux cluster").ok();
    blamed
        .says("after/chart/templates/all.yaml")
        .says("from `size`, set in after/cluster/values.yaml:1");
}

#[test]
fn what_every_upgrade_does_is_no_change() {
    let sandbox = sides([(&with_size(1), KEEPS_PASSWORD), (&with_size(2), KEEPS_PASSWORD)]);
    sandbox.run("diff before before --flux cluster").ok().says("No change");
    let review = sandbox.run(&format!("{DIFF} --format json")).ok();
    assert_eq!(review.findings(), [""; 0]);
    let text = sandbox.run(DIFF).ok().says("data.size").stdout;
    assert!(!["phase", "Secret", "random"].iter().any(|noise| text.contains(noise)), "{text}");
}

#[test]
fn the_new_side_has_the_objects_of_an_upgrade() {
    let only_then =
        "{{ if .Release.IsUpgrade }}\n".to_string() + &config_map("a: migrate") + "{{ end }}";
    let new = KEEPS_PASSWORD.to_string() + &only_then;
    let sandbox = sides([(&with_size(1), KEEPS_PASSWORD), (&with_size(1), &new)]);
    sandbox.run(DIFF).ok().says("ConfigMap/flux-system/a");
    assert!(!sandbox.run("flux build after --flux cluster").ok().stdout.contains("migrate"));
}

#[test]
fn an_object_that_is_made_only_while_lookup_misses_it_is_deleted() {
    let claim = "{{ if not (lookup \"v1\" \"PersistentVolumeClaim\" .Release.Namespace \"data\") }}\n\
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}\n{{ end }}\n";
    let template = claim.to_string() + &config_map("size: s{{ .Values.size }}");
    let sandbox = sides([(&with_size(1), &template), (&with_size(2), &template)]);
    sandbox.run(DIFF).exits(1).says("destructive-prune").says("PersistentVolumeClaim");
}

#[test]
fn lookup_finds_what_is_assumed() {
    let guard = "{{ if and .Release.IsUpgrade (not (lookup \"v1\" \"Secret\" \"flux-system\" \"licence\")) }}\
        {{ fail \"no licence\" }}{{ end }}\n";
    let plain = config_map("size: s{{ .Values.size }}");
    let guarded = guard.to_string() + &plain;
    let sandbox = sides([(&with_size(1), &plain), (&with_size(1), &guarded)]);
    let run = sandbox.run(DIFF).exits(1).says("error[upgrade-render-failed]").says("no licence");
    run.says("after/chart/templates/all.yaml:1").says("found no Secret/licence");
    sandbox.write("licence.yaml", object("Secret", "licence", "stringData: {key: abc}"));
    sandbox.run(&format!("{DIFF} --assume licence.yaml")).ok();

    // The running release has had the same guard, so the cluster likely has the Secret.
    let sandbox = sides([(&with_size(1), &guarded), (&with_size(2), &guarded)]);
    sandbox.run(DIFF).ok().says("Review: ").says("not rendered as an upgrade");
}

#[test]
fn a_random_word_is_followed_through_a_post_renderer() {
    let post = "postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: move, from: /data/a, path: /data/b}'}]}}]";
    let cluster = |host| release("web", &format!("{LOCAL}, {post}, values: {{host: {host}}}"));
    let template = config_map("a: id{{ randAlphaNum 12 }}at{{ .Values.host }}");
    let sandbox = sides([(&cluster("east"), &template), (&cluster("west"), &template)]);
    let text = sandbox.run(DIFF).ok().says("data.b").stdout;
    let word =
        |host: &str| text.split_once(&format!("at{host}")).unwrap().0.rsplit_once(" id").unwrap().1;
    assert_eq!(word("east"), word("west"), "{text}");
}

#[test]
fn nothing_that_a_chart_makes_of_a_secret_is_shown() {
    let cluster = |phrase: &str| {
        release("web", &format!("{LOCAL}, valuesFrom: [{{kind: Secret, name: s}}]"))
            + &object("Secret", "s", &format!("stringData: {{values.yaml: 'phrase: {phrase}'}}"))
    };
    let template =
        config_map("a: {{ .Values.phrase | sha1sum }}\n  b: {{ .Values.phrase | b32enc }}");
    let sandbox =
        sides([(&cluster("opensesame"), &template), (&cluster("abracadabra"), &template)]);
    let built = sandbox.run("flux build after --flux cluster").ok();
    let report = sandbox.run(DIFF).ok().says("data.a").to_string();
    for key in ["a", "b"] {
        assert!(!report.contains(&built.data("a", key)), "{report}");
    }
    for failing in ["{{ fail (sha1sum .Values.phrase) }}", "{{ fail .Values.phrase }}"] {
        sandbox.write("after/chart/templates/all.yaml", failing);
        let report = sandbox.run(DIFF).exits(1).to_string();
        assert!(
            !report.contains(&built.data("a", "a")) && !report.contains("abracadabra"),
            "{report}"
        );
    }
}

#[test]
fn a_secret_that_is_substituted_into_values_is_followed_too() {
    let cluster = kustomization("apps", "postBuild: {substituteFrom: [{kind: Secret, name: s}]}")
        + &object("Secret", "s", "stringData: {PHRASE: opensesame}");
    let sandbox = sides([(&cluster, &config_map("a: {{ .Values.greeting | sha1sum }}")); 2]);
    let values = "values: {greeting: 'say ${PHRASE}'}";
    sandbox.write("after/apps/web.yaml", release("web", &format!("{LOCAL}, {values}")));
    let hash = sandbox.run("flux build after --flux cluster").ok().data("a", "a");
    let blamed = sandbox.run("blame after ConfigMap/a --flux cluster").ok();
    assert!(!blamed.says("data.a: (hidden)").stdout.contains(&hash));
}
