//! `timeline`: recording a rollout, its critical path, and its chart in a browser.

use std::collections::HashMap;

use insta::assert_snapshot;
use serde_json::json;
use unitsmith_testkit::browse;

use crate::flux_cluster::*;
use crate::sandbox::Sandbox;

/// `base`, then `nodes` and `web` side by side, then `cleanup`. `nodes` fails for `retries` minutes.
fn recording(retries: u32) -> String {
    let changes = [
        (0, "base", "working"),
        (0, "nodes", "waiting"),
        (0, "web<img src=x>", "waiting"),
        (0, "cleanup", "waiting"),
        (0, "idle", "ready"),
        (5, "base", "ready"),
        (5, "nodes", "pending"),
        (5, "web<img src=x>", "working"),
        (6, "nodes", "failed"),
        (6 + retries, "nodes", "working"),
        (20, "web<img src=x>", "ready"),
        (36 + retries, "nodes", "ready"),
        (36 + retries, "cleanup", "working"),
        (40 + retries, "cleanup", "ready"),
    ];
    let line = |(minute, unit, state): (u32, &str, &str)| {
        let after: &[&str] = match unit {
            "base" | "idle" => &[],
            "cleanup" => &["web<img src=x>", "nodes"],
            _ => &["base"],
        };
        format!(
            "{}\n",
            json!({"at": 30 + 60 * minute, "unit": unit, "state": state, "after": after})
        )
    };
    format!("{{\"format\": 1}}\n{}", changes.map(line).concat())
}

fn sandbox() -> Sandbox {
    Sandbox::new([("fast", &*recording(0)), ("slow", &*recording(40))])
}

#[test]
fn the_critical_path_accounts_for_the_whole_difference() {
    let sandbox = sandbox();
    assert_snapshot!(sandbox.run("timeline show slow"), @r"
    exit 0
    --- stdout
    The rollout of 4 units took 1h 20m. Its critical path:

    Unit     Adds    Worked  Of that, failing  Not started
    base     5m      5m      -                 -
    nodes    1h 11m  1h 10m  40m               1m
    cleanup  4m      4m      -                 -
    ");
    assert_snapshot!(sandbox.run("timeline compare fast slow"), @r"
    exit 0
    --- stdout
    fast took 40m, and slow took 1h 20m: +40m.

    Unit   Accounts for  Took          Worked        Of that, failing
    nodes  +40m          31m → 1h 11m  30m → 1h 10m  - → 40m
    ");
}

/// Each unit, in order, is its name, what it waits for, and its minutes. It ends at minute `cut`.
fn rollout(units: &[(&str, &[&str], u32)], cut: u32) -> String {
    let (mut ends, mut lines) =
        (HashMap::new(), vec![json!({"format": 1}), json!({"at": 60 * cut})]);
    for (unit, after, minutes) in units {
        let start = after.iter().map(|dependency| ends[dependency]).max().unwrap_or(0);
        ends.insert(unit, start + minutes);
        let changes = [(0, "waiting"), (start, "working"), (start + minutes, "ready")];
        lines.extend(changes.iter().filter(|change| change.0 <= cut).map(
            |(minute, state)| json!({"at": 60 * minute, "unit": unit, "state": state, "after": after}),
        ));
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_unit_that_has_not_changed_accounts_for_nothing_when_the_path_moves() {
    let with = |nodes, cut| {
        rollout(
            &[
                ("capi", &[], 5),
                ("nodes", &["capi"], nodes),
                ("logs", &[], 40),
                ("apps", &["nodes", "logs"], 30),
            ],
            cut,
        )
    };
    let in_a_row = rollout(
        &[
            ("capi", &[], 5),
            ("nodes", &["capi"], 30),
            ("logs", &["nodes"], 40),
            ("apps", &["logs"], 30),
        ],
        999,
    );
    let sandbox = Sandbox::new([
        ("fast", &*with(30, 999)),
        ("slow", &*with(70, 999)),
        ("hung", &*with(70, 50)),
        ("in-a-row", &*in_a_row),
    ]);
    let compare = |pair: &str| sandbox.run(&format!("timeline compare {pair}")).ok().stdout;
    assert_snapshot!(["fast slow", "slow fast", "fast hung", "fast in-a-row"].map(compare).join("\n"), @r"
    fast took 1h 10m, and slow took 1h 45m: +35m.

    Unit   Accounts for  Took          Worked        Of that, failing
    nodes  +35m          30m → 1h 10m  30m → 1h 10m  - → -

    slow took 1h 45m, and fast took 1h 10m: -35m.

    Unit   Accounts for  Took          Worked        Of that, failing
    nodes  -35m          1h 10m → 30m  1h 10m → 30m  - → -

    fast took 1h 10m, and hung had not finished after 50m, held by nodes.

    Unit   So far  Took       Worked     Of that, failing
    nodes  +10m    30m → 45m  30m → 45m  - → -

    fast took 1h 10m, and in-a-row took 1h 45m: +35m.

    Unit                     Accounts for  Took   Worked  Of that, failing
    (order and late starts)  +35m          - → -  - → -   - → -
    ");
    let json = sandbox.run("timeline compare fast hung --format json").json();
    assert_eq!((&json["difference"], &json["finished"]), (&json!(null), &json!([true, false])));
}

#[test]
fn a_recording_that_is_cut_short_is_drawn_and_a_broken_one_is_refused() {
    let sandbox = sandbox();
    let lines: Vec<_> = recording(40).lines().take(10).map(String::from).collect();
    sandbox.write("cut", lines.join("\r\n") + "\r\n{\"at\": 3630}\r\n{\"at\": 36");
    assert_snapshot!(sandbox.run("timeline show cut"), @r"
    exit 0
    --- stdout
    The rollout of 4 units had not finished after 1h 0m. Its critical path:

    Unit   Adds  Worked  Of that, failing  Not started
    base   5m    5m      -                 -
    nodes  55m   54m     54m               1m
    ");
    for (text, why) in [
        ("{\"format\": 2}", "has format 2"),
        ("kind: List", "no recording"),
        ("{\"format\": 1}\n{\"at\": 1e300}\n", "bad:2"),
        ("{\"format\": 1}\n", "holds no rollout"),
    ] {
        sandbox.write("bad", text);
        sandbox.run("timeline show bad").exits(1).says(why);
    }
}

/// Measures the page as it is laid out, and leaves what it saw as the page's text.
const VISIT: &str = r#"<script>
const all = selector => [...document.querySelectorAll(selector)].filter(element => element.checkVisibility());
const minutes = bar => Math.round(80 * bar.offsetWidth / bar.parentElement.offsetWidth);
const nodes = all(".unit").find(row => row.textContent.startsWith("nodes"));
const seen = [...nodes.querySelectorAll("b")].map(bar => `${bar.className}=${minutes(bar)}`);
const look = bar => getComputedStyle(bar).background + bar.offsetHeight;
seen.push(`looks=${new Set([...nodes.querySelectorAll("b")].map(look)).size} rows=${all(".unit").length}`);
document.querySelector('#only').click();
seen.push(all(".unit > span:first-child").map(label => label.textContent).join(">"));
seen.push(`images=${document.images.length} loaded=${performance.getEntriesByType("resource").length}`);
document.body.textContent = seen.join(" ");
</script>"#;

#[test]
fn the_chart_is_to_scale_in_a_browser() {
    let page = sandbox().run("timeline show slow --format html").ok().stdout;
    // The page itself allows no script.
    let page =
        page.replace("default-src 'none';", "default-src 'none'; script-src 'unsafe-inline';");
    let Some(dom) = browse(&(page + VISIT)) else { return };
    let seen = "waiting=5 pending=1 failed=40 working=30 looks=4 rows=4 base&gt;nodes&gt;cleanup images=0 loaded=0";
    assert!(dom.contains(seen), "{dom}");
}

#[test]
fn a_rollout_is_recorded_from_its_first_change_to_its_last() {
    let Some(cluster) = FluxCluster::start(Sandbox::new([])) else { return };
    cluster.put(&[source(OLD), ready("a", &[], OLD), ready("b", &["a"], OLD)]);
    let recorder =
        cluster.follow("timeline record run.jsonl --html run.html", "waiting for a rollout");
    for (change, summary) in [
        (source(NEW), "1 pending, 1 waiting"),
        (unit("a", &[], "Progressing", OLD), "1 working, 1 waiting"),
        (ready("a", &[], NEW), "1 of 2 units ready: 1 pending"),
        (unit("b", &["a"], "HealthCheckFailed", OLD), "1 failed"),
        // Flux's routine pass over a unit that is done.
        (unit("a", &[], "Progressing", NEW), "1 failed, 1 working"),
        (ready("a", &[], NEW), "1 of 2 units ready"),
        (ready("b", &["a"], NEW), "2 of 2 units ready"),
    ] {
        cluster.put(&[change]);
        recorder.until(summary);
    }
    assert_eq!(recorder.code(), Some(0));
    let json = cluster.sandbox.run("timeline show run.jsonl --format json").ok().json();
    let each = |list: &serde_json::Value, key: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .map(|entry| entry[key].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(each(&json["criticalPath"], "unit"), "a b");
    assert_eq!(each(&json["units"][0]["spans"], "state"), "pending working");
    assert_eq!(each(&json["units"][1]["spans"], "state"), "waiting pending failed");
    assert!(cluster.sandbox.read("run.html").contains("what Flux says of b"));
    cluster.sandbox.run("timeline record run.jsonl").exits(2).says("exists");
}

#[test]
fn a_recording_begins_when_a_source_has_the_revision() {
    let Some(cluster) = FluxCluster::start(Sandbox::new([])) else { return };
    let record = "timeline record run.jsonl --revision v2";
    cluster.put(&[source(OLD), unit("a", &[], "BuildFailed", OLD)]);
    cluster.sandbox.run(&format!("{record} --timeout 1s")).exits(1).says("no rollout has begun");
    let recorder = cluster.follow(record, "waiting for a rollout");
    cluster.put(&[unit("a", &[], "Progressing", OLD)]);
    cluster.put(&[source(NEW)]);
    recorder.until("1 working");
    cluster.put(&[ready("a", &[], NEW)]);
    assert_eq!(recorder.code(), Some(0));
    let json = cluster.sandbox.run("timeline show run.jsonl --format json").json();
    let spans = json["units"][0]["spans"].as_array().unwrap();
    assert_eq!(spans.iter().map(|span| &span["state"]).collect::<Vec<_>>(), ["working"]);

    cluster.sandbox.run("timeline record late.jsonl --revision v2").ok().says("already done");
    assert!(!cluster.sandbox.path("late.jsonl").exists());
}
