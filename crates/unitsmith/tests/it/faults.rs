//! Kills, a full disk, a damaged cache, other runs and bad servers. Nothing is lost or half
//! written, and the next run recovers.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;

use unitsmith_testkit::{Registry, Server, git, reply, tool};

use crate::sandbox::{Run, Sandbox};

type Files = BTreeMap<String, Vec<u8>>;

/// The system calls by which a run changes something. `?` marks those that an architecture may lack.
const CHANGES: [&str; 4] =
    ["write", "?rename,?renameat,renameat2", "?mkdir,mkdirat", "?unlink,unlinkat,?rmdir"];
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

/// Runs a command again and again from the same start, with `fault` injected at the first of each
/// of `calls`, then at the second, and so on until the command gets through. The programs that it starts
/// are spared. strace counts for each thread, so the work is kept on few.
fn at_every_stage(
    sandbox: &Sandbox,
    arguments: &str,
    fault: &str,
    calls: &[&str],
    mut after: impl FnMut(&Run),
    mut reset: impl FnMut(),
) {
    let Some(strace) = tool("strace") else { return };
    let mut hits = 0;
    // A disk stays full.
    let from_then_on = if fault == FULL_DISK { "+" } else { "" };
    for call in calls.iter().flat_map(|list| list.split(',')) {
        for nth in 1.. {
            reset();
            let mut command = sandbox.program(&strace);
            command.env("RAYON_NUM_THREADS", "1").args([
                "-f",
                "-qq",
                "--detach-on=execve",
                "-o",
                "../trace",
                "-e",
                &format!("trace={call}"),
            ]);
            command.args(["-e", &format!("inject={call}:{fault}:when={nth}{from_then_on}")]);
            let run = sandbox
                .finish(command.arg(env!("CARGO_BIN_EXE_unitsmith")).args(arguments.split(' ')));
            let trace = sandbox.read("../trace");
            if !trace.contains("(INJECTED)") && !trace.contains("killed by SIGKILL") {
                run.ok();
                break;
            }
            hits += 1;
            println!("{fault} at {call} {nth}: exit {}", run.code);
            after(&run);
        }
    }
    assert!(hits > 2, "{arguments} was hit only {hits} times");
}

fn restore(sandbox: &Sandbox, folder: &str, files: &Files) {
    fs::remove_dir_all(sandbox.path(folder)).ok();
    files.iter().for_each(|(path, bytes)| sandbox.write(&format!("{folder}/{path}"), bytes));
}

/// Without what a run has staged beside them, under a hidden name.
fn visible(mut files: Files) -> Files {
    files.retain(|path, _| !path.contains(".unitsmith-"));
    files
}

/// After a kill, each file is old or new, and the same command finishes the work. After a full
/// disk, all of them are old or all are new.
fn survives(sandbox: &Sandbox, arguments: &str, is_one_step: bool) {
    let (old, cache) = (sandbox.files("."), sandbox.files("../cache"));
    let reset = || {
        restore(sandbox, ".", &old);
        restore(sandbox, "../cache", &cache);
    };
    sandbox.run(arguments).ok();
    let new = sandbox.files(".");
    assert!(old != new);
    let recovers = || {
        sandbox.run(arguments).ok();
        let now = sandbox.files(".");
        assert!(now == new, "{:#?}", now.keys());
    };
    let after_kill = |_: &Run| {
        let now = visible(sandbox.files("."));
        assert!(!is_one_step || now == old || now == new, "{:#?}", now.keys());
        for path in old.keys().chain(now.keys()) {
            assert!([old.get(path), new.get(path)].contains(&now.get(path)), "{path}");
        }
        recovers();
    };
    at_every_stage(sandbox, arguments, KILL, &CHANGES, after_kill, reset);
    let after_full_disk = |run: &Run| {
        let now = sandbox.files(".");
        assert!(
            now == if run.code == 0 { new.clone() } else { old.clone() }
                && [0, 2].contains(&run.code),
            "{run}\n{:#?}",
            now.keys()
        );
        recovers();
    };
    at_every_stage(sandbox, arguments, FULL_DISK, &["write", CHANGES[2]], after_full_disk, reset);
}

/// A workspace whose `core` has been edited, and is not yet locked.
fn edited() -> Sandbox {
    let sandbox = crate::bump::workspace();
    sandbox.run("build").ok();
    sandbox.replace("units/core/unit.yaml", "'v1.0.0'", "'v1.2.0'");
    sandbox
}

#[test]
fn lock_survives_at_every_stage() {
    survives(&edited(), "lock", true);
}

#[test]
fn build_survives_at_every_stage() {
    let sandbox = edited();
    sandbox.run("lock").ok();
    survives(&sandbox, "build", true);
}

#[test]
fn snapshot_survives_at_every_stage() {
    let sandbox = edited();
    sandbox.write("overlays/more/overlay.yaml", "extends: edge");
    sandbox.run("lock").ok();
    survives(&sandbox, "snapshot", false);
}

#[test]
fn bump_survives_at_every_stage() {
    survives(&crate::bump::workspace(), "bump plugin@v2.0.0", false);
}

#[test]
fn a_bumps_commit_survives_at_every_stage() {
    let sandbox = crate::bump::workspace();
    let (folder, bump) = (sandbox.path("."), "bump plugin@v2.0.0 --commit");
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    let start = unitsmith_testkit::commit(&folder);
    sandbox.write("notes.txt", "mine");
    git(&folder, "add notes.txt");
    // With all that it needs in the cache, the faults fall on the workspace and the repository.
    let old = sandbox.files(".");
    sandbox.run(bump).ok();
    let tree = git(&folder, "rev-parse HEAD^{tree}");
    let reset = || restore(&sandbox, ".", &old);
    let recovers = |_: &Run| {
        sandbox.run(bump).ok();
        assert_eq!(git(&folder, "rev-parse HEAD^{tree} HEAD^"), format!("{tree}\n{start}"));
        assert_eq!(git(&folder, "status --short"), "A  notes.txt");
        // git would refuse either of these for a lock that is left.
        git(&folder, "commit --message mine");
        git(&folder, "fsck --no-dangling");
    };
    let calls = [CHANGES[0], CHANGES[1], "?link,linkat,?symlink,symlinkat,?unlink,unlinkat"];
    at_every_stage(&sandbox, bump, KILL, &calls, recovers, reset);
    let after_full_disk = |run: &Run| {
        assert!([0, 2].contains(&run.code), "{run}");
        assert_eq!(git(&folder, "status --short"), "A  notes.txt", "{run}");
        assert_eq!(git(&folder, "rev-parse HEAD") == start, run.code == 2, "{run}");
        recovers(run);
    };
    at_every_stage(&sandbox, bump, FULL_DISK, &["write"], after_full_disk, reset);
}

#[test]
fn a_killed_publish_leaves_the_tag_old_or_new() {
    let Some(registry) = Registry::open() else { return };
    let sandbox = Sandbox::starter().env("UNITSMITH_PLAIN_HTTP", &registry.host);
    sandbox.run("build --out ../old").ok();
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    let target = format!("oci://{}/platform:live", registry.host);
    let publish = format!("publish starter {target} --moving");
    let reset = || drop(sandbox.run(&format!("publish ../old/starter {target} --moving")).ok());
    let after = |_: &Run| {
        sandbox.run(&format!("render {target}")).ok().says("podinfo:6.");
        sandbox.run(&publish).ok();
        sandbox.run(&format!("render {target}")).ok().says("podinfo:6.8.0");
    };
    at_every_stage(&sandbox, &publish, KILL, &["sendto"], after, reset);
}

#[test]
fn a_killed_publish_leaves_the_branch_old_or_new() {
    let Some((sandbox, remote)) = crate::publish_git::workspace() else { return };
    let publish = "publish starter origin#live";
    sandbox.run(publish).ok();
    let start = git(&remote, "rev-parse live");
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    let after = |_: &Run| {
        git(&remote, "fsck --no-dangling");
        sandbox.run(publish).ok();
        assert_eq!(git(&remote, "rev-parse live~1"), start);
        assert!(git(&remote, "show live:images.txt").contains("6.8.0"));
    };
    let reset = || drop(git(&remote, &format!("update-ref refs/heads/live {start}")));
    at_every_stage(&sandbox, publish, KILL, &["?mkdir,mkdirat", "?link,linkat"], after, reset);
}

#[test]
fn a_damaged_cache_changes_no_result() {
    let sandbox = crate::bump::workspace();
    sandbox.write("units/chart/unit.yaml", "chart: {path: a}");
    sandbox.write("units/chart/a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}");
    sandbox.write(
        "units/chart/a/templates/a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    );
    sandbox.replace("overlays/edge/overlay.yaml", "units:", "units:\n  chart: {}");
    let wanted = sandbox.run("render").ok().stdout;
    let cache = sandbox.files("../cache");
    for (path, bytes) in &cache {
        let mut flipped = bytes.clone();
        flipped.iter_mut().skip(bytes.len() / 2).take(1).for_each(|byte| *byte ^= 1);
        let next = cache.range(path.clone()..).nth(1).map_or(&[][..], |(_, other)| other);
        for damaged in [&flipped, &bytes[..bytes.len() / 2], next] {
            restore(&sandbox, "../cache", &cache);
            sandbox.write(&format!("../cache/{path}"), damaged);
            assert_eq!(sandbox.run("render").ok().stdout, wanted, "{path}");
        }
    }
}

#[test]
fn eight_runs_share_one_cache_and_one_workspace() {
    let sandbox = edited();
    sandbox.run("lock").ok();
    for arguments in ["build", "snapshot", "bump plugin@v2.0.0"] {
        let start = sandbox.files(".");
        sandbox.run(arguments).ok();
        let wanted = sandbox.files(".");
        restore(&sandbox, ".", &start);
        fs::remove_dir_all(sandbox.path("../cache")).unwrap();
        let spawn = |_| {
            sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
        };
        for child in [(); 8].map(spawn) {
            let output = child.wait_with_output().unwrap();
            assert!(
                output.status.success(),
                "{arguments}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        assert!(sandbox.files(".") == wanted, "{arguments}");
    }
}

#[test]
fn a_bad_server_changes_no_file_and_poisons_no_cache() {
    const BODY: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {b: c}\n";
    let truncated = || {
        let whole = reply("200 OK", BODY);
        whole[..whole.len() - "data: {b: c}\n".len()].to_vec()
    };
    let busy = || reply("429 Too Many Requests\r\nretry-after: 0", "");
    let endless = || reply("302 Found\r\nlocation: /a.yaml", "");
    let silent: fn() -> Vec<u8> = Vec::new;
    let faults =
        [(silent, "timeout"), (truncated, "cannot fetch"), (busy, "429"), (endless, "redirects")];
    for (fault, why) in faults {
        let is_well = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
        let seen = is_well.clone();
        let server = Server::start(move |request| match request.target() {
            _ if !seen.load(std::sync::atomic::Ordering::SeqCst) => fault(),
            "GET /a.yaml" => reply("307 Temporary Redirect\r\nlocation: /moved.yaml", ""),
            _ => reply("200 OK", BODY),
        });
        let sandbox = Sandbox::starter().env("UNITSMITH_TIMEOUT", "1");
        sandbox.write(
            "units/app/unit.yaml",
            format!("kustomize: {{resources: ['http://{}/a.yaml']}}", server.host),
        );
        let files = sandbox.files(".");
        sandbox.run("lock").exits(2).says(why);
        assert!(sandbox.files(".") == files, "{why}");
        sandbox.run("lock --offline").exits(2);
        is_well.store(true, std::sync::atomic::Ordering::SeqCst);
        sandbox.run("lock").ok();
        sandbox.run("render --offline").ok().says("b: c");
    }
}
