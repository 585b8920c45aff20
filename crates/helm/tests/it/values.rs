//! Values on their way through `--set`, subcharts and schemas, on generated charts beside helm.

use unitsmith_helm::Trace;
use unitsmith_testkit::{Rng, folder, seeds, tool};

use crate::support::{check_all, difference, helm, render};

fn tree(rng: &mut Rng, keys: &[&str], depth: usize) -> String {
    let mut entries = Vec::new();
    for key in keys.iter().filter(|_| !rng.one_in(3)).collect::<Vec<_>>() {
        let value = match *key {
            "on1" | "t1" | "t2" => rng.fill("<true|false|true|text>"),
            "tags" => tree(rng, &["t1", "t2"], depth + 1),
            "sub" | "twin" => tree(rng, &["a", "b", "on1", "global", "leaf"], depth + 1),
            "leaf" => tree(rng, &["a", "on1"], depth + 1),
            "global" | "exports" => tree(rng, &["a", "b"], depth + 1),
            _ if depth < 3 && rng.one_in(2) => tree(rng, &["a", "b"], depth + 1),
            _ => rng.fill("<null|null|1|2|x|[1]|false>"),
        };
        entries.push(format!("{key}: {value}"));
    }
    format!("{{{}}}", entries.join(", "))
}

fn dependency(rng: &mut Rng, name: &str, alias: &str) -> String {
    let key = if alias.is_empty() { name } else { alias };
    rng.fill(&format!(
        "{{name: {name}, alias: '{alias}', version: '<1.x|1.x|*|1.0.0>', condition: '<|{key}.on1|absent,{key}.on1>', \
         tags: [<|t1|t1, t2>], import-values: [<|a|{{child: a, parent: b}}|{{child: b, parent: a.b}}, b>]}}"
    ))
}

#[test]
fn differential_values_reach_subcharts_as_under_helm() {
    let Some(program) = tool("helm") else { return };
    check_all(&seeds(80).collect::<Vec<_>>(), |seed| {
        let rng = &mut Rng::new(*seed);
        let describe = |name, needs: &[String]| {
            format!(
                "{{apiVersion: v2, name: {name}, version: 1.0.0, dependencies: [{}]}}",
                needs.join(", ")
            )
        };
        let show = "# {{ toJson .Values }} {{ toJson .Chart.Dependencies }} {{ keys .Subcharts | sortAlpha }}".to_string();
        let top = ["a", "b", "global", "sub", "twin", "tags"];
        let folder = folder([
            (
                "c/Chart.yaml",
                describe("c", &[dependency(rng, "sub", ""), dependency(rng, "sub", "twin")]),
            ),
            ("c/values.yaml", tree(rng, &top, 0)),
            ("c/templates/a.yaml", show.clone()),
            ("c/charts/sub/Chart.yaml", describe("sub", &[dependency(rng, "leaf", "")])),
            (
                "c/charts/sub/values.yaml",
                tree(rng, &["a", "b", "global", "leaf", "exports", "on1"], 0),
            ),
            ("c/charts/sub/templates/a.yaml", show.clone()),
            ("c/charts/sub/charts/leaf/Chart.yaml", describe("leaf", &[])),
            (
                "c/charts/sub/charts/leaf/values.yaml",
                tree(rng, &["a", "b", "global", "exports"], 0),
            ),
            ("c/charts/sub/charts/leaf/templates/a.yaml", show),
            ("mine.yaml", tree(rng, &top, 0)),
        ]);
        let mut arguments = ["r", "c", "-f", "mine.yaml"].map(String::from).to_vec();
        for _ in 0..rng.below(3) {
            let key = rng.fill(r"<z|z|z.y|z\.y|sub.z|global.z|z[1]|z[0].y|z[1][1]|a>");
            let flag = rng.pick(&["--set", "--set", "--set-string", "--set-json", "--set-literal"]);
            let value = if flag == "--set-json" {
                r#"<1|"yes"|[1, {"a": null}]|>"#
            } else {
                r"<1|-01|007|1.5|TRUE|null||{a,2}|{}|a\,b|yes>"
            };
            arguments.extend([flag.into(), rng.fill(&format!("{key}={value}<||,w=2>"))]);
        }
        let ours = render(folder.path(), &arguments, Trace::default())
            .and_then(|(own, selection)| own.print(&selection));
        let complaint = match (ours, helm(&program, folder.path(), &arguments)) {
            (Ok(ours), Ok(theirs)) if ours != theirs => difference(&ours, &theirs),
            (Err(why), Ok(_)) => format!("only the engine fails: {why}"),
            (Ok(_), Err(why)) => format!("only helm fails: {why}"),
            _ => return Ok(()),
        };
        Err(format!("seed {seed}, {arguments:?}: {complaint}"))
    });
}

fn schema(rng: &mut Rng, depth: usize) -> String {
    let mut keywords = rng.some(2, |rng| {
        rng.fill(r#"<"type": "<object|object|integer|string|array|null>"|"description": <"x"|"x"|"x"|1>|"required": ["a"]|"additionalProperties": false|"items": {"type": "number"}|"pattern": "^{{<|.*>"|"minimum": 2>"#)
    });
    if depth < 2 {
        keywords.push(format!(
            r#""properties": {{"a": {}, "b": {}}}"#,
            schema(rng, depth + 1),
            schema(rng, depth + 1)
        ));
    }
    format!("{{{}}}", keywords.join(", "))
}

#[test]
fn differential_schemas_refuse_what_helm_refuses() {
    let Some(program) = tool("helm") else { return };
    check_all(&seeds(60).collect::<Vec<_>>(), |seed| {
        let rng = &mut Rng::new(*seed);
        let (schema, values) =
            (format!(r#"{{"properties": {{"a": {}}}}}"#, schema(rng, 1)), tree(rng, &["a"], 1));
        let folder = folder([
            ("c/Chart.yaml", "{name: c, version: 1.0.0}"),
            ("c/values.schema.json", &schema),
            ("c/values.yaml", &values),
        ]);
        let arguments = ["r", "c"].map(String::from);
        let (ours, theirs) = (
            render(folder.path(), &arguments, Trace::default()),
            helm(&program, folder.path(), &arguments),
        );
        (ours.is_ok() == theirs.is_ok())
            .then_some(())
            .ok_or(format!("seed {seed}: {schema} {values} {:?}", theirs.err()))
    });
}
