//! Which of the user's values count as unread.

use std::sync::atomic::{AtomicUsize, Ordering};

use unitsmith_helm::{Options, Rendered, Trace};

use crate::corpus::{agree, cases};
use crate::support::{chart, check_all, render, traced, values};

fn listed(rendered: &Rendered) -> String {
    let one = |own: &unitsmith_helm::UnusedValue| match &own.nearest {
        Some(nearest) => format!("{}>{nearest}", own.path),
        None => own.path.clone(),
    };
    rendered.unused.iter().map(one).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_value_is_followed_through_the_ways_that_charts_read_it() {
    for (template, given, expected) in [
        (
            "{{ .Values.image.tag }}",
            "{image: {tga: 1}, other: {a: 1}}",
            "image.tga>image.tag other",
        ),
        ("{{ toJson .Values.a }}", "{a: {any: {thing: 1}}}", ""),
        (
            "{{ if .Values.a.enabled }}{{ .Values.a.host }}{{ end }}",
            "{a: {enabled: false, host: x, hots: x}}",
            "a.hots>a.host",
        ),
        ("{{ with .Values.a }}{{ .b }}{{ end }}", "{a: {b: 1, c: 1}}", "a.c"),
        ("{{ if .Values.a }}x{{ end }}", "{a: {b: 1}}", ""),
        (
            "{{ range .Values.a }}{{ .port }}{{ end }}",
            "{a: {x: {port: 1, prot: 2}}}",
            "a.x.prot>a.x.port",
        ),
        (
            r#"{{ define "h" }}{{ .v.b }}{{ end }}{{ include "h" (dict "v" .Values.a) }}"#,
            "{a: {b: 1, c: 1}}",
            "a.c",
        ),
        (
            r#"{{ define "h" }}{{ (index . 0).Values.a }}{{ index . 1 }}{{ end }}{{ include "h" (list $ "x") }}"#,
            "{a: 1, c: 1}",
            "c",
        ),
        (
            r#"{{ range list "a" "b" }}{{ index $.Values (printf "%sPort" .) }}{{ end }}"#,
            "{aPort: 1, bPort: 1, zzz: 1}",
            "zzz",
        ),
        (r#"{{ index .Values.a (lower "X") }}"#, "{a: {x: 1, z: 1}}", ""),
        (
            r#"{{ dig "a" "b" 0 .Values.AsMap }}{{ hasKey .Values "h" }}"#,
            "{a: {b: 1, c: 1}, h: 1}",
            "a.c",
        ),
        (
            "{{ $v := .Values.a }}{{ if false }}{{ $v = .Values.b }}{{ end }}{{ $v.x }}",
            "{a: {x: 1}, b: {x: 1, z: 1}}",
            "b.z",
        ),
        ("{{ (merge (dict) .Values.a .Values.b).x }}", "{a: {x: 1}, b: {x: 1, z: 1}}", "b.z"),
        (r#"{{ $d := dict }}{{ $_ := set $d "k" .Values.a }}{{ $d.k.b }}"#, "{a: {b: 1}}", ""),
        ("{{ if false }}{{ tpl .Values.t . }}{{ end }}", "{t: '{{ .Values.a }}', a: 1, c: 1}", "c"),
        (r#"{{ tpl (printf "{{ .Values.%s }}" (lower "A")) . }}"#, "{a: 1, c: 1}", "c"),
        (
            r#"{{ $at := .Values }}{{ range splitList "." "a.b" }}{{ $at = index $at . }}{{ end }}{{ $at }}"#,
            "{a: {b: 1}, c: 1}",
            "c",
        ),
        (
            r#"{{ $at := .Values }}{{ range splitList "." "a.b" }}{{ $next := (index $at .) }}{{ $at = $next }}{{ end }}"#,
            "{a: {b: 1}, c: 1}",
            "c",
        ),
        ("{{ .Values.a.b }}", "{anchors: {one: &one {b: 1}}, a: *one, removed: null}", ""),
    ] {
        let rendered = traced(&format!("# {template}"), &[values(given)]).unwrap();
        assert_eq!(listed(&rendered), expected, "{template}");
    }
}

#[test]
fn subcharts_read_their_values_and_globals_even_when_switched_off() {
    let chart = chart(&[
        (
            "Chart.yaml",
            "{name: demo, version: 1.0.0, dependencies: [{name: db, alias: store, version: '*', condition: store.enabled, tags: [data]}]}",
        ),
        ("values.yaml", "server: {replicas: 1}"),
        ("templates/a.yaml", "a: {{ .Values.server.replicas }}"),
        ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
        ("charts/db/templates/a.yaml", "a: {{ .Values.size }} {{ .Values.global.zone }}"),
    ]);
    let given = "replicas: 2\nstore: {enabled: false, size: 1, sizes: 2}\ntags: {data: true}\nglobal: {zone: a, zome: b}\ndb: {size: 1}\n";
    let layers = [values(given)];
    let render =
        |trace| chart.render(&Options { values: &layers, trace, ..Options::default() }).unwrap();
    let rendered = render(Trace { unused_values: true, origins: false });
    assert_eq!(
        listed(&rendered),
        "db global.zome>global.zone replicas>server.replicas store.sizes>store.size"
    );
    assert_eq!(rendered.unused[0].pos.to_string(), "mine.yaml:5");
    assert!(render(Trace::default()).unused.is_empty());
}

/// Each warning is put to the test: with another value there, the output must be the same.
#[test]
fn no_value_that_a_published_chart_needs_is_called_unused() {
    let Some((folder, mut cases)) = cases() else { return };
    cases.retain(|case| case.succeeds && case.name.contains(":ci/"));
    let warned = AtomicUsize::new(0);
    check_all(&cases, |case| {
        let trace = Trace { unused_values: true, origins: false };
        let (rendered, selection) = render(&folder, &case.arguments, trace).unwrap();
        for unused in &rendered.unused {
            warned.fetch_add(1, Ordering::Relaxed);
            let change = ["--set".into(), format!("{}=changed", unused.path)];
            let (changed, _) =
                render(&folder, &[&case.arguments[..], &change].concat(), trace).unwrap();
            agree(&rendered, &selection, &changed.print(&selection).unwrap(), false)?;
        }
        Ok(())
    });
    assert!((1..10).contains(&warned.into_inner()), "these files have a few stale values");
}
