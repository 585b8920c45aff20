//! Changed fields as a report shows them.

use serde_json::{Value, json};
use unitsmith_review::Review;

use crate::{release, report, unit};

fn changes(was: &str, now: &str) -> Vec<Value> {
    let [before, after] = [was, now].map(|yaml| release([unit("app", yaml)]));
    let json = report([Review::between(&before, &after)]).json();
    json["reviews"][0]["changes"]["objects"].as_array().unwrap().clone()
}

/// Each field in which two maps differ, with its signed lines.
fn diff(was: &str, now: &str) -> String {
    let holder = |map: &str| format!("kind: Holder\nin:\n  {}", map.replace('\n', "\n  "));
    let field = |field: &Value| {
        let whole = [("-", "before"), ("+", "after")].into_iter();
        let whole = whole.flat_map(|(sign, side)| {
            field[side]
                .as_str()
                .into_iter()
                .flat_map(str::lines)
                .map(move |line| format!(" {sign}{line}"))
        });
        let lines = field["lines"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|line| format!(" {}", line.as_str().unwrap()));
        format!(
            "{}:{}",
            field["path"].as_str().unwrap().trim_start_matches("in."),
            whole.chain(lines).collect::<String>()
        )
    };
    let objects = changes(&holder(was), &holder(now));
    objects
        .iter()
        .flat_map(|object| object["fields"].as_array().unwrap())
        .map(field)
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn matches_lists_by_key_or_else_by_content() {
    assert_eq!(
        diff("a: [{name: x, v: 1}]", "a: [{name: w}, {name: x, v: '1'}]"),
        r#"a[w]: +name: w; a[x].v: -1 +"1""#
    );
    assert_eq!(
        diff("a: [{name: w}, {name: x}]", "a: [{name: x}, {name: w}]"),
        "a (order): -w, x +x, w"
    );
    assert_eq!(
        diff("a: [{port: 53}, {port: 53, protocol: UDP}]", "a: [{port: 53}]"),
        "a[53/UDP]: -port: 53 -protocol: UDP"
    );
    assert_eq!(diff("a: [b, c]", "a: [z, b, c]"), "a[0]: +z");
    assert_eq!(diff("a: 1", "{a: 1, b: null}"), "");
}

#[test]
fn compares_roles_by_permission() {
    let role = |rules: &str| {
        let rules = rules.replace('{', "{apiGroups: [apps], ");
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: b}}, rules: [{rules}]}}"
        )
    };
    let change =
        |now: &str| changes(&role("{resources: [a, b], verbs: [get]}"), &role(now))[0].clone();
    let field = &change("{resources: [b], verbs: [get, list]}, {resources: [a], verbs: [get]}")["fields"]
        [0];
    assert_eq!((&field["path"], &field["after"]), (&"rules[b.apps]".into(), &"get, list".into()));
    let regrouped = change("{resources: [b, a], verbs: [get]}");
    assert_eq!(
        (&regrouped["fields"], &regrouped["folded"]),
        (&json!([]), &json!({"regrouped-role": 1}))
    );
}

#[test]
fn looks_inside_strings() {
    assert_eq!(diff(r#"a: "b: 1\nc: {d: 2}\n""#, r#"a: "c: {d: 3}\nb: 1\n""#), "a > c.d: -2 +3");
    assert_eq!(diff(r#"a: '{"b": 1}'"#, r#"a: '{"b": 2}'"#), "a > b: -1 +2");
    assert_eq!(
        diff(r#"a: "1\n2\n3\n4\n5\n""#, r#"a: "1\n2\n3\nx\n5\n""#),
        "a: @line 2  2  3 -4 +x  5"
    );
    assert_eq!(diff(r##"a: "# x\nb: 1\n""##, r##"a: "# z\nb: 1\n""##), "a: -# x +# z  b: 1");
}

#[test]
fn never_shows_a_secret() {
    for holder in [
        "{kind: Secret, data: {a: VALUE}}",
        r#"{kind: Secret, stringData: {a: "b: VALUE\nc: d\n"}}"#,
        r#"{a: "kind: Secret\ndata: {b: VALUE}\n"}"#,
        r##"{a: "# VALUE\nkind: Secret\ndata: {b: hunter1}\n"}"##,
        "{items: [{kind: Secret, data: {a: VALUE}}]}",
        "{env: [{name: DB_PASSWORD, value: VALUE}]}",
        "{args: [--token=VALUE]}",
        "{args: [--token, VALUE]}",
        "{args: [sh, -c, 'login --password VALUE']}",
        "{args: [-H, 'Authorization: Bearer VALUE']}",
        "{auth: {password: {value: VALUE}}}",
        "{auth: {tokens: [VALUE]}}",
        "{DB_PASS: VALUE}",
        "{dsn: 'me:VALUE@tcp(db:3306)/shop'}",
        "{kind: Secret, stringdata: {a: VALUE}}",
        "{url: 'https://me:VALUE@example.com'}",
        r#"{a: "[db]\npassword = VALUE\n"}"#,
    ] {
        let [was, now] = ["hunter1", "hunter2"].map(|value| holder.replace("VALUE", value));
        for text in
            [diff(&was, &now), diff("{}", &format!("x: {now}")), diff(&format!("x: {was}"), "x: 1")]
        {
            assert!(text.contains("(hidden)") && !text.contains("hunter"), "{holder}: {text}");
        }
    }
}
