//! `publish` to a real registry, held against flux, crane and cosign.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use insta::assert_snapshot;
use unitsmith_testkit::{Registry, Server, reply};

use crate::sandbox::Sandbox;

fn bump(sandbox: &Sandbox) {
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
}

fn login(sandbox: &Sandbox, host: &str, entry: &str) {
    sandbox.write("../home/.docker/config.json", format!(r#"{{"auths": {{"{host}": {entry}}}}}"#));
}

/// `me:correct-horse`.
const AUTH: &str = r#"{"auth": "bWU6Y29ycmVjdC1ob3JzZQ=="}"#;

#[test]
fn flux_pulls_what_we_push_and_we_read_what_flux_pushes() {
    let (Some(registry), Some(sandbox)) =
        (Registry::guarded(), Sandbox::starter().with_tool("flux"))
    else {
        return;
    };
    login(&sandbox, &registry.host, AUTH);
    let sandbox = sandbox
        .env("SSL_CERT_FILE", registry.authority())
        .env("R", format!("oci://{}/team/a", registry.host));
    sandbox.shell("unitsmith build; unitsmith publish starter $R:1").ok();
    sandbox.write("pulled/.keep", "");
    sandbox.shell("flux pull artifact $R:1 --output pulled").ok();
    std::fs::remove_file(sandbox.path("pulled/.keep")).unwrap();
    assert!(sandbox.files("pulled") == sandbox.files("dist/starter"));

    let push = "flux push artifact --source=a --revision=b@sha1:c";
    sandbox
        .shell(&format!(
            "{push} $R:2 --path dist/starter; {push} $R:3 --path dist/starter/units/app"
        ))
        .ok();
    sandbox.shell("unitsmith publish starter $R:2").ok().says("is published already");
    sandbox.shell("unitsmith publish starter $R:3").exits(1).says("unitsmith did not build");
    assert_eq!(
        sandbox.shell("unitsmith render $R:3").ok().stdout,
        sandbox.run("render starter app").stdout
    );
    bump(&sandbox);
    sandbox.shell("unitsmith diff $R:2 starter").ok().says("6.7.1").says("6.8.0");
}

#[test]
fn the_digest_is_reproducible_and_the_manifest_is_fluxs() {
    let (Some(registry), Some(one)) = (Registry::open(), Sandbox::starter().with_tool("crane"))
    else {
        return;
    };
    let (other, host) = (Sandbox::starter(), &registry.host);
    other.run("build").ok();
    other.run("export dist/starter --tarball a.tar.gz").ok();
    let publish = |sandbox: &Sandbox, side: &str, tag: &str| {
        let printed =
            sandbox.run(&format!("publish {side} oci://{host}/app:{tag} --plain-http")).ok().stdout;
        printed.split_once('@').unwrap().1.to_string()
    };
    let digest = publish(&one, "starter", "1");
    for (side, tag) in
        [("dist/starter", "2"), ("a.tar.gz", "3"), (&format!("oci://{host}/app:1"), "4")]
    {
        assert_eq!(publish(&other, side, tag), digest);
    }
    assert_eq!(one.shell(&format!("crane digest {host}/app:4")).ok().stdout, digest);
    let manifest = one.shell(&format!("crane manifest {host}/app:1")).ok().json();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.cncf.flux.config.v1+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.cncf.flux.content.v1.tar+gzip");
    assert_eq!(manifest["annotations"].as_object().unwrap().len(), 3);
}

#[test]
fn a_tag_keeps_its_content_unless_it_is_moving() {
    let Some(registry) = Registry::open() else { return };
    let sandbox = Sandbox::starter().env("UNITSMITH_PLAIN_HTTP", &registry.host);
    let target = format!("oci://{}/app:1", registry.host);
    let first = sandbox.run(&format!("publish starter {target}")).ok().stdout;
    let again = sandbox.run(&format!("publish starter {target} --revision later")).ok();
    assert_eq!(again.says("is published already").stdout, first);
    bump(&sandbox);
    let refused = sandbox.run(&format!("publish starter {target}"));
    assert_snapshot!(refused.to_string().replace(&registry.host, "HOST"), @r"
    exit 1
    --- stderr
    error: cannot publish to oci://HOST/app:1: the tag holds other content, which differs in: app
     = help: publish under a new tag, or move this one with --moving
    ");
    sandbox.run(&format!("build --from {target} --out up")).ok();
    assert!(
        sandbox
            .files("up")
            .values()
            .any(|bytes| String::from_utf8_lossy(bytes).contains(r#""previousVersion": "6.7.1""#))
    );
    assert_ne!(sandbox.run(&format!("publish starter {target} --moving")).ok().stdout, first);
    sandbox.run(&format!("render {} --offline", first.trim())).exits(2);
    sandbox.run(&format!("render {}", first.trim())).ok().says("6.7.1");
    sandbox.run(&format!("render {} --offline", first.trim())).ok();
    sandbox.write("overlays/other/overlay.yaml", "extends: starter");
    sandbox
        .run(&format!("publish other {target} --moving"))
        .exits(1)
        .says("it holds the overlay `starter`");
}

#[test]
fn what_does_not_fit_or_was_changed_is_refused_before_any_request() {
    let (server, sandbox) = (Server::start(|_| reply("500 Unwanted", "")), Sandbox::starter());
    let publish = |side: &str| {
        sandbox.run(&format!("publish {side} oci://{}/app:1 --plain-http", server.host))
    };
    sandbox.run("build").ok();
    sandbox.run("export dist/starter --from starter --sbom -").exits(2).says("is built already");
    std::fs::remove_file(sandbox.path("dist/starter/flux/app.yaml")).unwrap();
    publish("dist/starter").exits(1).says("was changed, added or removed");
    sandbox.run("build").ok();
    sandbox.replace("dist/starter/units/app/resources.yaml", "6.7.1", "6.8.0");
    publish("dist/starter").exits(1).says("does not have the digest");
    sandbox.write("overlays/other/overlay.yaml", "extends: starter");
    publish("@.").exits(2).says("several overlays have one target");
    sandbox.write(
        "overlays/other/overlay.yaml",
        "extends: starter\nflux: {source: {kind: GitRepository}}",
    );
    publish("other").exits(1).says("its kind is GitRepository");
    sandbox.write(
        "overlays/other/overlay.yaml",
        "extends: starter\nflux: {source: {url: 'oci://example.com/a'}}",
    );
    publish("other").exits(1).says("its url is oci://example.com/a");
    sandbox.write("units/app/app.yaml", "");
    publish("starter").exits(1).says("empty-output");
    assert_eq!(server.heads(), [""; 0]);
}

#[test]
fn a_wrong_password_or_authority_is_a_clear_error_that_changes_nothing() {
    let Some(registry) = Registry::guarded() else { return };
    let (sandbox, host) = (Sandbox::starter(), &registry.host);
    let trusting = format!("--ca-file {}", registry.authority().display());
    let publish = format!("publish starter oci://{host}/app:1 --moving {trusting}");
    sandbox.run(&publish).exits(2).says("wants a login");
    sandbox.run(publish.trim_end_matches(&trusting)).exits(2).says("certificate");

    let helper =
        "#!/bin/sh\nread host; echo '{\"Username\": \"me\", \"Secret\": \"correct-horse\"}'";
    sandbox.write("../bin/docker-credential-mine", helper);
    std::fs::set_permissions(
        sandbox.path("../bin/docker-credential-mine"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    sandbox.write(
        "../home/.docker/config.json",
        format!(r#"{{"credHelpers": {{"{host}": "mine"}}}}"#),
    );
    sandbox.run(&publish).ok();

    bump(&sandbox);
    let wrong = sandbox.finish(
        sandbox.command(&publish).env("UNITSMITH_CREDENTIALS", format!("{host}=me:hunter2")),
    );
    assert_snapshot!(wrong.to_string().replace(host, "HOST"), @r"
    exit 2
    --- stderr
    error: cannot publish to oci://HOST/app:1: HOST refused the credentials, or they do not allow this (401 Unauthorized)
     = help: log in with `docker login HOST`, or name it in UNITSMITH_CREDENTIALS
    nothing was published
    ");
    let in_url = sandbox.run(&publish.replace("oci://", "oci://me:hunter2@")).exits(2);
    assert!(!in_url.stderr.contains("hunter2"));
    sandbox.run(&format!("render oci://{host}/app:1 {trusting}")).ok().says("6.7.1");
}

#[test]
fn a_token_is_bought_with_the_login_from_the_service_that_the_registry_names() {
    let Some(registry) = Registry::open() else { return };
    let tokens = Server::start(|request| {
        let body = String::from_utf8_lossy(&request.body);
        match request.head.contains("Basic bWU6Y29ycmVjdC1ob3JzZQ==")
            || body.contains("refresh_token=fresh")
        {
            true => reply("200 OK", r#"{"access_token": "t0ken"}"#),
            false => reply("401 Unauthorized", ""),
        }
    });
    let challenge = format!(
        "401 Unauthorized\r\nwww-authenticate: Bearer realm=\"http://{}/token\",service=\"r\"",
        tokens.host
    );
    let inner = registry.host.clone();
    let front = Server::start(move |request| match request.head.contains("Bearer t0ken") {
        true => request.forward(&inner),
        false => reply(&challenge, ""),
    });
    let sandbox = Sandbox::starter();
    let publish =
        || sandbox.run(&format!("publish starter oci://{}/team/a:1 --plain-http", front.host));
    publish().exits(2).says("wants a login");
    for entry in [AUTH, r#"{"identitytoken": "fresh"}"#] {
        login(&sandbox, &front.host, entry);
        publish().ok();
    }
    assert!(tokens.heads()[1].contains("service=r&scope=repository%3Ateam%2Fa%3Apull%2Cpush"));
    assert!(front.heads().iter().all(|head| !head.contains("Basic")));
}

#[test]
fn a_registry_that_dies_at_any_step_leaves_the_old_tag() {
    let Some(registry) = Registry::open() else { return };
    let (left, inner) = (Arc::new(AtomicUsize::new(usize::MAX)), registry.host.clone());
    let counter = left.clone();
    let front = Server::start(move |request| {
        match counter.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(_) => request.forward(&inner),
            Err(_) => b"HTTP/1.1 20".to_vec(),
        }
    });
    let sandbox =
        Sandbox::starter().env("UNITSMITH_CREDENTIALS", format!("{}=me:hunter2", front.host));
    let publish = format!("publish starter oci://{}/app:live --moving --plain-http", front.host);
    sandbox.run(&publish).ok();
    bump(&sandbox);
    let mut failures = 0;
    loop {
        // New content each time, since a blob that an earlier try left is not sent again.
        sandbox.replace("units/app/unit.yaml", "6.8.0", "6.8.0-a");
        left.store(failures, SeqCst);
        let run = sandbox.run(&publish).exits(2).says("cannot publish to");
        assert!(!run.stderr.contains("hunter2"));
        let live =
            sandbox.run(&format!("render oci://{}/app:live --plain-http", registry.host)).ok();
        if live.stdout.contains("6.8.0") {
            // Only the last request, which reads the tag back, was lost.
            assert!(front.heads().last().unwrap().starts_with("GET /v2/app/manifests/live"));
            break;
        }
        failures += 1;
    }
    assert!(failures > 7, "{failures}");
    left.store(usize::MAX, SeqCst);
    sandbox.run(&publish).ok();
}

#[test]
fn cosign_accepts_our_signature_and_we_reject_another_key() {
    let (Some(registry), Some(sandbox)) =
        (Registry::guarded(), Sandbox::starter().with_tool("cosign"))
    else {
        return;
    };
    // With keys, nothing needs Sigstore's servers. This proxy keeps cosign from them.
    let proxy = Server::start(|_| reply("403 Forbidden", ""));
    let (host, authority) = (&registry.host, registry.authority());
    let sandbox = (sandbox
        .env("HTTPS_PROXY", format!("http://{}", proxy.host))
        .env("NO_PROXY", "127.0.0.1"))
    .env("COSIGN_PASSWORD", "pw")
    .env("UNITSMITH_CREDENTIALS", format!("{host}={}:{}", Registry::USER, Registry::PASSWORD));
    sandbox
        .shell("for k in good bad; do cosign generate-key-pair --output-key-prefix $k; done")
        .ok();
    let run =
        |arguments: String| sandbox.run(&format!("{arguments} --ca-file {}", authority.display()));
    run(format!("publish starter oci://{host}/app:1 --sign --key gone.key"))
        .exits(2)
        .says("cosign could not sign");
    run(format!("render oci://{host}/app:1")).exits(1).says("there is no such artifact");
    let published = run(format!("publish starter oci://{host}/app:1 --sign --key good.key")).ok();
    assert_eq!(
        run(format!("verify oci://{host}/app:1 --key good.pub")).ok().stdout,
        published.stdout
    );
    run(format!("verify oci://{host}/app:1 --key bad.pub"))
        .exits(1)
        .says("no signature by that signer");

    login(&sandbox, host, AUTH);
    let flags = format!("--insecure-ignore-tlog --registry-cacert {}", authority.display());
    sandbox.shell(&format!("cosign verify --key good.pub {flags} {host}/app:1")).ok();
    unitsmith_testkit::commit(&sandbox.path("."));
    let promoted = run(format!("publish oci://{host}/app:1 oci://{host}/prod:1")).ok();
    assert_eq!(promoted.stdout.replace("prod", "app"), published.stdout);
    run(format!("verify oci://{host}/prod:1 --key good.pub")).ok();
    bump(&sandbox);
    run(format!("publish starter oci://{host}/app:2")).ok();
    let sandbox = sandbox.env("UNITSMITH_VERIFY_KEY", "good.pub").env("SSL_CERT_FILE", authority);
    sandbox.run(&format!("diff oci://{host}/app:1 starter")).ok();
    sandbox.run(&format!("build --from oci://{host}/app:2")).exits(1).says("no signature");
}

#[test]
fn a_fleet_is_published_whole_or_not_at_all_and_a_hazardous_upgrade_is_refused() {
    let Some(registry) = Registry::open() else { return };
    let (sandbox, host) =
        (Sandbox::starter().env("UNITSMITH_PLAIN_HTTP", &registry.host), &registry.host);
    sandbox.write("overlays/a-first/overlay.yaml", "extends: starter");
    unitsmith_testkit::commit(&sandbox.path("."));
    let publish = |tag: &str, more: &str| {
        sandbox.run(&format!("publish @. oci://{host}/{{overlay}}:{tag} {more}"))
    };
    publish("1", "").ok();
    sandbox.run(&format!("publish starter oci://{host}/starter:2")).ok();
    bump(&sandbox);
    publish("2", "").exits(1).says("nothing was published");
    sandbox.run(&format!("render oci://{host}/a-first:2")).exits(1);
    sandbox.write("overlays/new/overlay.yaml", "extends: starter");
    publish("3", "--from @HEAD").ok().says("published new as an install");
    std::fs::remove_dir_all(sandbox.path("overlays/new")).unwrap();
    sandbox.replace("units/app/app.yaml", "app.kubernetes.io/name", "name");
    publish("4", &format!("--from oci://{host}/{{overlay}}:1")).exits(1).says("immutable-field");
}

#[test]
fn a_file_that_the_recorded_commit_lacks_is_noted() {
    let Some(registry) = Registry::open() else { return };
    let sandbox = Sandbox::starter();
    sandbox.write(".gitignore", "local*");
    unitsmith_testkit::commit(&sandbox.path("."));
    let publish = format!("publish starter oci://{}/app:1 --moving --plain-http", registry.host);
    sandbox.write("units/namespace/local.txt", "");
    assert!(!sandbox.run(&publish).ok().stderr.contains("note"));
    sandbox.write("units/namespace/local.yaml", crate::sources::config_map("a"));
    sandbox.run(&publish).ok().says("is built with files that git ignores");
}
