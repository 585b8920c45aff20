//! Which files each kind of source gives to its units.

use unitsmith_testkit::{Registry, commit, git};

use super::{BUILD, config, documents, kustomization, object, repository};
use crate::sandbox::Run;

fn names(run: &Run) -> Vec<String> {
    let configs = documents(&run.stdout)
        .into_iter()
        .filter(|document| document.str_at(&["kind"]) == Some("ConfigMap"));
    configs.map(|config| config.str_at(&["metadata", "name"]).unwrap().into()).collect()
}

#[test]
fn ignored_files_and_links_are_left_out() {
    let paths = [
        "a.yaml",
        "docs/b.yaml",
        "docs/keep/c.yaml",
        "x.test.yaml",
        ".github/d.yaml",
        "sub/e.yaml",
        "sub/f.yaml",
    ];
    let rules = [
        ("", ""),
        ("# note\r\n*.test.yaml\r\n/apps/docs\r\n", "e.yaml"),
        ("/*\n!/cluster\n!/apps/docs/keep/", ""),
    ];
    for (top, inner) in rules {
        let sandbox = repository([("cluster/all.yaml", kustomization("apps", ""))]);
        for (number, path) in paths.iter().enumerate() {
            sandbox.write(&format!("apps/{path}"), config(&format!("c{number}"), ""));
        }
        sandbox.write(".sourceignore", top);
        sandbox.write("apps/sub/.sourceignore", inner);
        std::os::unix::fs::symlink("a.yaml", sandbox.path("apps/link.yaml")).unwrap();
        let ours = names(&sandbox.run(BUILD).ok());
        let expected: &[_] = match top.chars().next() {
            None => &["c0", "c1", "c2", "c5", "c6", "c3"],
            Some('#') => &["c4", "c0", "c6"],
            _ => &["c2"],
        };
        assert_eq!(ours, expected);
    }
}

#[test]
fn a_git_repository_is_fetched_at_its_ref_or_read_from_a_folder() {
    let source = |reference: &str| {
        object(
            "GitRepository",
            "far",
            &format!("spec: {{url: 'https://example.com/far.git', ref: {reference}}}"),
        ) + &kustomization("apps", "sourceRef: {kind: GitRepository, name: far}")
    };
    let sandbox = repository([("../beside/apps/a.yaml", config("a", "at: beside"))]);
    let upstream = sandbox.path("../upstream/example.com/far.git");
    for tag in ["v1.2.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0"] {
        sandbox.write(
            "../upstream/example.com/far.git/apps/a.yaml",
            config("a", &format!("at: {tag}")),
        );
        commit(&upstream);
        git(&upstream, &format!("tag {tag}"));
    }
    for (reference, expected) in [
        ("{tag: v1.2.0}", "v1.2.0"),
        ("{semver: 1.x, tag: v1.2.0}", "v1.10.0"),
        ("{semver: '>=1.0.0-0 <2.0.0-0'}", "v1.11.0-rc.1"),
        ("{name: refs/tags/v2.0.0}", "v2.0.0"),
    ] {
        sandbox.write("cluster/all.yaml", source(reference));
        assert_eq!(sandbox.run(BUILD).ok().data("a", "at"), expected);
    }
    assert_eq!(
        sandbox.run(&format!("{BUILD} --source GitRepository/far=../beside")).ok().data("a", "at"),
        "beside"
    );
    sandbox.write("cluster/all.yaml", source("{semver: 3.x}"));
    sandbox.run(BUILD).exits(1).says("no tag in the range `3.x`");
}

#[test]
fn an_oci_repository_is_what_flux_pushed() {
    let Some(registry) = Registry::open() else { return };
    let url = format!("oci://{}/apps", registry.host);
    let spec = format!("spec: {{url: '{url}', ref: {{semver: 1.x}}}}");
    let all = object("OCIRepository", "far", &spec)
        + &kustomization("apps", "path: ./, sourceRef: {kind: OCIRepository, name: far}");
    let Some(sandbox) = repository([("cluster/all.yaml", all)]).with_tool("flux") else { return };
    for tag in ["1.0.0", "1.1.0", "2.0.0"] {
        sandbox.write("../pushed/a.yaml", config("a", &format!("at: v{tag}")));
        let push = format!("push artifact {url}:{tag} --path ../pushed --source s --revision r");
        sandbox.finish(sandbox.program("flux").args(push.split(' '))).ok();
    }
    assert_eq!(sandbox.run(&format!("{BUILD} --plain-http")).ok().data("a", "at"), "v1.1.0");
}

#[test]
fn an_artifact_generator_copies_as_cp_does() {
    let copy = |operations: &str, path: &str| {
        let spec = format!(
            "spec:\n  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}]\n  artifacts: [{{name: made, copy: [{operations}]}}]"
        );
        let all = object("ArtifactGenerator", "g", &spec)
            + &kustomization(
                "apps",
                &format!("path: ./{path}, sourceRef: {{kind: ExternalArtifact, name: made}}"),
            );
        let sandbox = repository([
            ("cluster/all.yaml", all),
            ("base/a.yaml", config("a", "k: base, l: base")),
            ("base/deep/b.yaml", config("b", "")),
            ("over.yaml", "data: {k: over}".into()),
        ]);
        sandbox.run(BUILD)
    };
    assert_eq!(names(&copy("{from: '@repo/base/**', to: '@artifact/x/'}", "x/deep").ok()), ["b"]);
    assert_eq!(
        names(&copy("{from: '@repo/base/', to: '@artifact/x/'}", "x/base").ok()),
        ["a", "b"]
    );
    assert_eq!(names(&copy("{from: '@repo/base/*.yaml', to: '@artifact/'}", "").ok()), ["a"]);
    assert_eq!(
        names(&copy("{from: '@repo/base/**', to: '@artifact/', exclude: ['**/deep/**']}", "").ok()),
        ["a"]
    );
    let merged = "{from: '@repo/base/a.yaml', to: '@artifact/z.yaml'}, {from: '@repo/over.yaml', to: '@artifact/z.yaml', strategy: Merge}";
    let run = copy(merged, "").ok();
    assert_eq!([run.data("a", "k"), run.data("a", "l")], ["over", "base"]);
    copy("{from: '@repo/gone/**', to: '@artifact/'}", "").exits(1).says("matches no file");
}

#[test]
fn a_git_repository_can_include_another() {
    let spec = "spec: {url: 'https://example.com/me.git', include: [{repository: {name: lib}, fromPath: lib, toPath: apps/lib}]}";
    let all = object("GitRepository", "flux-system", spec)
        + &kustomization("flux-system", "path: ./cluster")
        + &kustomization("apps", "");
    let sandbox = repository([
        ("cluster/all.yaml", all),
        ("apps/a.yaml", config("a", "")),
        ("../other/lib/b.yaml", config("b", "")),
    ]);
    assert_eq!(
        names(&sandbox.run(&format!("{BUILD} --source GitRepository/lib=../other")).ok()),
        ["a", "b"]
    );
}

#[test]
fn nothing_outside_a_source_can_be_read() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        (
            "apps/kustomization.yaml",
            "configMapGenerator: [{name: a, files: [../../private]}]".into(),
        ),
        ("../private", "hunter2".into()),
    ]);
    assert!(!sandbox.run(BUILD).exits(1).says("outside the source").stdout.contains("hunter2"));
}
