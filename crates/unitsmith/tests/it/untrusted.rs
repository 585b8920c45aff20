//! A merge request's files are a stranger's. `../outside` stands for the rest of the machine.

use std::os::unix::fs::symlink;
use std::process::Command;

use unitsmith_testkit::{Server, commit, reply, tool};

use crate::sandbox::Sandbox;

const UNIT: &str = "units/app/unit.yaml";
const OVERLAY: &str = "overlays/starter/overlay.yaml";
const PRIVATE: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: canary}\ndata: {canary: canary}\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::starter();
    sandbox.write("../outside/a.yaml", PRIVATE);
    sandbox.write("../outside/kustomization.yaml", "resources: [a.yaml]");
    sandbox.write("../outside/a.env", "canary=canary");
    chart(&sandbox, "../outside/chart", PRIVATE);
    chart(&sandbox, "units/app/chart", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    commit(&sandbox.path("."));
    sandbox.write(".git/a.yaml", PRIVATE);
    sandbox
}

fn chart(sandbox: &Sandbox, folder: &str, template: &str) {
    sandbox.write(&format!("{folder}/Chart.yaml"), "{apiVersion: v2, name: a, version: 1.0.0}");
    sandbox.write(&format!("{folder}/templates/a.yaml"), template);
}

/// The command fails as the input's fault, shows nothing from outside, and changes nothing there.
#[track_caller]
fn is_refused(sandbox: &Sandbox, arguments: &str, case: &str) {
    let outside = sandbox.files("../outside");
    let run = sandbox.run(arguments);
    assert!(run.code == 1 && !run.to_string().contains("canary"), "{case}: {run}");
    assert!(sandbox.files("../outside") == outside, "{case}");
}

#[test]
fn no_path_or_link_reads_outside_the_repository() {
    let sandbox = sandbox();
    symlink("../../../outside", sandbox.path("units/app/link")).unwrap();
    let absolute = sandbox.path("../outside").display().to_string();
    for unit in [
        "kustomize: {resources: [OUT]}",
        "kustomize: {resources: [OUT/a.yaml]}",
        "kustomize: {resources: [app.yaml], components: [OUT]}",
        "kustomize: {resources: [app.yaml], patches: [{path: OUT/a.yaml}]}",
        "kustomize: {resources: [app.yaml], transformers: [OUT/a.yaml]}",
        "kustomize: {configMapGenerator: [{name: a, files: [OUT/a.yaml]}]}",
        "kustomize: {configMapGenerator: [{name: a, envs: [OUT/a.env]}]}",
        "kustomize: {helmGlobals: {chartHome: OUT}, helmCharts: [{name: chart}]}",
        "chart: {path: OUT/chart}",
        "chart: {path: chart, valuesFiles: [OUT/a.yaml]}",
        "{kustomize: {resources: [app.yaml]}, flux: {patches: [{path: OUT/a.yaml}]}}",
    ] {
        for way in ["../../../outside", &absolute, "link"] {
            sandbox.write(UNIT, unit.replace("OUT", way));
            is_refused(&sandbox, "render", &unit.replace("OUT", way));
        }
    }
    sandbox.write(UNIT, "kustomize: {resources: [../../.git/a.yaml]}");
    is_refused(&sandbox, "render", "git's own files");
    sandbox.write(UNIT, "chart: {path: chart}");
    symlink("../../link/a.yaml", sandbox.path("units/app/chart/templates/b.yaml")).unwrap();
    is_refused(&sandbox, "render", "a link in a chart");
    commit(&sandbox.path("."));
    is_refused(&sandbox, "render starter@HEAD", "a link in a revision");

    sandbox.write(UNIT, "kustomize: {resources: [app.yaml]}");
    sandbox.replace(OVERLAY, "flux:", "upgradesFrom: [../outside]\nflux:");
    is_refused(&sandbox, "check", "upgradesFrom");
    sandbox.write("base/kustomization.yaml", "resources: [../units/app/link]");
    is_refused(&sandbox, "diff starter base --full", "a side that is a path");
}

#[test]
fn a_link_out_of_the_repository_is_never_passed_over() {
    for (link, target) in [
        ("units/namespace/more", "../../../outside"),
        ("overlays/more", "../../outside"),
        (UNIT, "../../../outside/a.yaml"),
    ] {
        let sandbox = sandbox();
        sandbox.run("build --all").ok();
        std::fs::remove_file(sandbox.path(link)).ok();
        symlink(target, sandbox.path(link)).unwrap();
        sandbox.run("build --all").exits(1).says("it leads out of the repository");
    }
}

#[test]
fn a_cache_that_came_with_the_checkout_is_refused() {
    let sandbox = sandbox().env("UNITSMITH_CACHE", "kept/cache");
    sandbox.run("check").ok();
    commit(&sandbox.path("."));
    sandbox.run("check").exits(1).says("git tracks files in the cache");
    std::fs::remove_dir_all(sandbox.path("kept")).unwrap();
    symlink("../outside", sandbox.path("kept")).unwrap();
    commit(&sandbox.path("."));
    is_refused(&sandbox, "check", "a link on the way to the cache");
}

#[test]
fn a_template_of_any_length_ends_in_a_result_or_an_error() {
    let sandbox = Sandbox::starter();
    for (head, link, tail) in [
        ("{{ ", "-", "1 }}"),
        ("{{ 1", "+1", " }}"),
        ("a{{ 1", "|abs", " }}"),
        ("{{ a", "()", " }}"),
        ("{% if 0 %}", "{% elif 0 %}", "{% endif %}"),
    ] {
        let run = |bytes: usize| {
            let chain = link.repeat(bytes / link.len());
            sandbox.write(UNIT, format!("version: '{head}{chain}{tail}'"));
            sandbox.run("graph")
        };
        assert!((0..=1).contains(&run(255 << 10).code), "{link}");
        run(1 << 20).exits(1).says("longer than 256 KiB");
    }
}

#[test]
fn an_excerpt_follows_no_link() {
    let sandbox = sandbox();
    sandbox.write(UNIT, "\n\nkustomize: {resources: [gone.yaml]}");
    commit(&sandbox.path("."));
    std::fs::remove_file(sandbox.path(UNIT)).unwrap();
    symlink("../../../outside/a.yaml", sandbox.path(UNIT)).unwrap();
    is_refused(&sandbox, "check starter@HEAD", "the line of a finding");
}

#[test]
fn no_link_leads_a_write_outside() {
    for (link, target, arguments) in [
        ("dist", "../outside", "build"),
        ("snapshots", "../outside", "snapshot"),
        ("snapshots/starter.yaml", "../../outside/a.yaml", "snapshot"),
        ("snapshots/.starter.yaml.unitsmith-new", "../../outside/a.yaml", "bump app@7.0.0"),
        ("snapshots", "../outside", "bump app@7.0.0"),
        ("unitsmith.lock", "../outside/a.yaml", "lock"),
        ("unitsmith.lock", "../outside/new", "lock"),
        ("review.md", "../outside/a.yaml", "check --report markdown=review.md"),
        ("review.md", "../outside/new", "check --report markdown=review.md"),
        ("all.yaml", "../outside/a.yaml", "kustomize build ../outside -o all.yaml"),
        ("parts", "../outside", "check @. --report part=parts/1.json"),
        ("dist/starter", "../../outside/chart/templates", "build"),
    ] {
        let sandbox = sandbox();
        let (path, outside) = (sandbox.path(link), sandbox.files("../outside"));
        std::fs::rename(&path, sandbox.path("../moved")).ok();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        symlink(target, path).unwrap();
        let run = sandbox.run(arguments);
        assert!(
            sandbox.files("../outside") == outside && (0..=2).contains(&run.code),
            "{link}: {run}"
        );
    }
}

#[test]
fn no_archive_or_artifact_reaches_outside() {
    let (sandbox, Some(tar)) = (sandbox(), tool("tar")) else { return };
    let pack = |archive: &str, arguments: &[&str]| {
        let mut command = Command::new(&tar);
        assert!(
            command
                .current_dir(sandbox.path("."))
                .args(["-czPf", archive])
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
    };
    sandbox.run("build").ok();
    pack("climbs.tgz", &["-C", "dist/starter", ".", "../../../outside/a.yaml"]);
    is_refused(&sandbox, "render climbs.tgz", "a path in an artifact");
    sandbox.replace("dist/starter/release.json", "\"app\"", "\"../../../../outside\"");
    is_refused(&sandbox, "render dist/starter", "a unit's name in an artifact");

    sandbox.write(UNIT, "chart: {path: a.tgz}");
    pack("units/app/a.tgz", &["-C", "units/app", "chart", "chart/../../../../outside/a.yaml"]);
    is_refused(&sandbox, "render", "a path in a chart");
    symlink(sandbox.path("../outside/a.yaml"), sandbox.path("units/app/chart/templates/b.yaml"))
        .unwrap();
    pack("units/app/a.tgz", &["-C", "units/app", "chart"]);
    assert!(!sandbox.run("render").to_string().contains("canary"));
}

/// One that renders charts itself, and one that runs a real helm.
fn with_each_renderer() -> impl Iterator<Item = Sandbox> {
    let real = tool("helm").map(|helm| sandbox().env("UNITSMITH_HELM", helm));
    [sandbox()].into_iter().chain(real)
}

#[test]
fn no_value_becomes_a_flag_or_a_program() {
    with_each_renderer().for_each(runs_no_value);
}

fn runs_no_value(sandbox: Sandbox) {
    let flag = format!("--output-dir={}", sandbox.path("../outside").display());
    let outside = sandbox.files("../outside");
    for unit in [
        "chart: {path: chart, releaseName: FLAG}",
        "chart: {path: chart, namespace: FLAG}",
        "chart: {path: chart, apiVersions: [FLAG]}",
        "kustomize: {helmGlobals: {chartHome: .}, helmCharts: [{name: chart, releaseName: FLAG}]}",
        "kustomize: {helmGlobals: {chartHome: .}, helmCharts: [{name: chart, nameTemplate: FLAG}]}",
        "kustomize: {helmGlobals: {chartHome: .}, helmCharts: [{name: chart, kubeVersion: FLAG}]}",
    ] {
        sandbox.write(UNIT, unit.replace("FLAG", &flag));
        let run = sandbox.run("render");
        assert!(run.code < 2 && sandbox.files("../outside") == outside, "{unit}: {run}");
    }
    let function = "{apiVersion: a/v1, kind: A, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}";
    sandbox.write("units/app/function.yaml", function);
    sandbox.write(
        "units/app/run",
        format!("#!/bin/sh\n: >{}", sandbox.path("../outside/ran").display()),
    );
    std::fs::set_permissions(
        sandbox.path("units/app/run"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    sandbox.write(UNIT, "kustomize: {generators: [function.yaml]}");
    is_refused(&sandbox, "render", "a function");
}

#[test]
fn a_chart_sees_no_environment_and_its_schema_reaches_nothing() {
    with_each_renderer().for_each(confines_a_chart);
}

fn confines_a_chart(sandbox: Sandbox) {
    let sandbox = sandbox.env("UNITSMITH_CREDENTIALS", "example.com=canary");
    let server = Server::start(|_| reply("200 OK", "{}"));
    sandbox.write(UNIT, "chart: {path: chart, values: {a: 1}}");
    let schema = |body: &str| sandbox.write("units/app/chart/values.schema.json", body);
    schema(
        r##"{"properties": {"a": {"$ref": "#/$defs/text"}}, "$defs": {"text": {"type": "string"}}}"##,
    );
    sandbox.run("render").exits(1).says("schema");
    sandbox.write("../outside/a.json", r#"{"const": "canary"}"#);
    for target in [
        format!("http://{}/a.json", server.host),
        format!("file://{}", sandbox.path("../outside/a.json").display()),
    ] {
        schema(&format!(r#"{{"properties": {{"a": {{"$ref": "{target}"}}}}}}"#));
        sandbox.run("render").ok();
    }
    assert_eq!(server.heads(), [""; 0]);
    chart(&sandbox, "units/app/chart", "a: {{ env \"UNITSMITH_CREDENTIALS\" }}");
    is_refused(&sandbox, "render", "the environment");
}

#[test]
fn the_machines_allow_list_binds_every_kind_of_source() {
    let server = Server::start(|_| reply("404 Not Found", ""));
    let sandbox = sandbox();
    let sandbox = sandbox
        .env("UNITSMITH_ALLOWED_SOURCES", "https://example.com/team")
        .env("UNITSMITH_PLAIN_HTTP", &server.host);
    commit(&sandbox.path("../outside"));
    sandbox.replace(
        "unitsmith.yaml",
        "format: 1",
        "format: 1\nallowedSources: ['http://', 'https://', 'oci://', 'file://']",
    );
    let fill = |text: &str| {
        text.replace("HOST", &server.host)
            .replace("OUT", sandbox.path("../outside").to_str().unwrap())
    };
    for (unit, arguments) in [
        ("kustomize: {resources: ['http://HOST/a.yaml']}", "lock"),
        ("kustomize: {resources: ['http://HOST/a.git//b?ref=v1']}", "lock"),
        ("kustomize: {resources: ['file://OUT?ref=main']}", "lock"),
        ("kustomize: {resources: ['https://example.com/team-b/a.yaml']}", "lock"),
        ("{version: 1.0.0, chart: {repo: 'http://HOST', name: a}}", "lock"),
        ("{version: 1.0.0, chart: {repo: 'oci://HOST/b', name: a}}", "lock"),
        ("{version: v1, chart: {git: 'http://HOST/a.git', path: a}}", "lock"),
        ("{version: v1, track: {git: 'http://HOST/a.git'}}", "outdated"),
        ("{version: v1, track: {oci: 'oci://HOST/a'}}", "outdated"),
    ] {
        sandbox.write(UNIT, fill(unit));
        sandbox.run(arguments).exits(1).says("is not among the allowed sources");
    }
    sandbox.replace(OVERLAY, "flux:", &fill("upgradesFrom: ['oci://HOST/a:1']\nflux:"));
    sandbox.run("check").says("is not among the allowed sources");
    assert_eq!(server.heads(), [""; 0]);
}

#[test]
fn a_source_on_disk_outside_the_repository_needs_the_operators_consent() {
    let sandbox = sandbox();
    commit(&sandbox.path("../outside"));
    symlink("../outside", sandbox.path("link")).unwrap();
    sandbox.write("bare/HEAD", "ref: refs/heads/main");
    // The workspace's own list is the stranger's to edit, and opens nothing.
    sandbox.replace("unitsmith.yaml", "format: 1", "format: 1\nallowedSources: ['file://']");
    let url = |path: &str| format!("file://{}", sandbox.path(path).display());
    let base = |url: String| format!("kustomize: {{resources: ['{url}?ref=main']}}");
    let outside = url("../outside");
    let entry = format!("{{name: a, version: 1.0.0, urls: ['{outside}/a.yaml']}}");
    sandbox.write("charts/index.yaml", format!("{{apiVersion: v1, entries: {{a: [{entry}]}}}}"));
    for (unit, arguments) in [
        (base(outside.clone()), "lock"),
        (base(url("link")), "lock"),
        (base(url("bare")), "lock"),
        (format!("{{version: main, chart: {{git: '{outside}', path: chart}}}}"), "lock"),
        (format!("{{version: 1.0.0, chart: {{repo: '{outside}', name: a}}}}"), "lock"),
        (format!("{{version: 1.0.0, chart: {{repo: '{}', name: a}}}}", url("charts")), "lock"),
        (format!("{{version: v1, track: {{git: '{outside}'}}}}"), "outdated"),
    ] {
        sandbox.write(UNIT, &unit);
        let run = sandbox.run(arguments).exits(1).says("on this machine's disk");
        assert!(!run.to_string().contains("canary"), "{unit}: {run}");
    }

    sandbox.write(UNIT, base(outside.clone()));
    let consenting = |arguments: &str, prefix: &str| {
        sandbox.finish(sandbox.command(arguments).env("UNITSMITH_ALLOWED_SOURCES", prefix))
    };
    consenting("lock", &url("../out")).exits(1);
    consenting("lock", &outside).ok();
    consenting("render starter app", &outside).ok().says("canary");
    // Neither the lock nor the cache stands in for the consent.
    sandbox.run("render starter app").exits(1).says("UNITSMITH_ALLOWED_SOURCES");
    sandbox.run(&format!("kustomize build {outside}?ref=main")).ok().says("canary");
}

#[test]
fn what_would_never_end_is_refused() {
    let sandbox = sandbox();
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let bomb = format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>());
    let deep = format!("a: {}", "[".repeat(100_000));
    for (file, text, why) in [
        ("units/app/app.yaml", &*bomb, "alias"),
        (UNIT, &bomb, "alias"),
        ("units/app/app.yaml", &deep, "deep"),
        (
            UNIT,
            "version: '{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}'",
            "template",
        ),
        (UNIT, "version: \"{{ units.app.version }}\"", "refer to each other"),
        (UNIT, "kustomize: {resources: [loop]}", "cycle"),
        (OVERLAY, "extends: starter", "extend each other"),
        (OVERLAY, "{upgradesFrom: [starter@HEAD, '@.'], units: {app: {}}}", "every overlay"),
    ] {
        let kept = sandbox.read(file);
        sandbox.write("units/app/loop/kustomization.yaml", "resources: [.]");
        sandbox.write(file, text);
        let run = sandbox.run("check").says(why);
        assert!(run.code == 1 || run.code == 2, "{run}");
        sandbox.write(file, kept);
    }
    sandbox.write(UNIT, "chart: {path: chart}");
    chart(
        &sandbox,
        "units/app/chart",
        "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}",
    );
    sandbox.run("check").exits(1).says("deeper than 1000 levels");
    chart(&sandbox, "units/app/chart", "{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}");
    sandbox.run("check").exits(1).says("templates/a.yaml:1");
    let Some(helm) = tool("helm") else { return };
    let sandbox = sandbox.env("UNITSMITH_HELM", helm);
    if cfg!(target_os = "linux") {
        chart(
            &sandbox,
            "units/app/chart",
            "{{ range until 9999 }}{{ repeat 9999999 \"a\" }}{{ end }}",
        );
        sandbox.run("check").exits(1).says("MiB of memory");
    }
}
