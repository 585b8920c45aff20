//! What a render knows of its output: taints, origins, lookups, roles and warnings.

use std::time::{Duration, UNIX_EPOCH};

use unitsmith_helm::{
    Layer, Manifest, Options, Query, Release, Role, Selection, SetKind, Taint, Trace, WarningKind,
};
use unitsmith_yaml::{Node, Origin, Pos};

use crate::corpus::cases;
use crate::support::{chart, check_all, render, traced, values};

/// The text, with `•` for each run that has `taint`.
fn masked(manifest: &Manifest, taint: Taint) -> String {
    let (mut text, mut next) = (manifest.text.clone(), None);
    for span in manifest.spans.iter().rev().filter(|span| span.taint.has(taint)) {
        let joins = next.replace(span.range.start) == Some(span.range.end);
        text.splice(span.range.clone(), if joins { "" } else { "•" }.bytes());
    }
    String::from_utf8(text).unwrap()
}

#[test]
fn only_the_random_part_of_a_text_is_random() {
    for (expression, expected) in [
        (r#"printf "user:%s@host" $p | quote"#, r#""user:•@host""#),
        ("$p | b64enc", "•"),
        (r#"include "wrap" $p | upper | trim | nindent 2"#, "\n  (•)"),
        (
            r#"dict "a" "plain" "b" $p "c" (list 1 $p) | toYaml | nindent 2"#,
            "\n  a: plain\n  b: •\n  c:\n  - 1\n  - •",
        ),
        (r#"dict "a" "plain" "b" $p | toJson | fromJson | toJson"#, r#"{"a":"plain","b":"•"}"#),
        (r#"(printf "a: plain\nb: %s" $p | fromYaml).a"#, "plain"),
        (r#"(printf "a: plain\nb: %s" $p | fromYaml).b"#, "•"),
        (r#"tpl "x-{{ .p }}-y" (dict "p" $p) | replace "x" "z""#, "z-•-y"),
        (r#"list "a" $p | join "," | splitList "," | first"#, "a"),
        (r#"print "abc" $p | trunc 3"#, "abc"),
        (r#"default $p "given""#, "given"),
        (
            r#"list (print "it's \x01 \n" $p) | toYaml | fromYamlArray | first | toYaml"#,
            r#""it's \x01 \n•""#,
        ),
        (r#"print "'" (repeat 80 "a") " b " $p " c" | toYaml | trunc -20"#, "aaa\n  b • c'"),
        (
            r#"dict "a" (print "x\n" $p ":\ny") | toJson | fromJson | toYaml | fromYaml | toYaml | nindent 1"#,
            "\n a: |-\n   x\n   •:\n   y",
        ),
        (r#"list (print "u: " $p) | toYaml | fromYamlArray | first | quote"#, r#""u: •""#),
        (r#"include "wrap" $p | sha256sum"#, "•"),
        (r#"ternary "empty" "set" (empty $p)"#, "set"),
        (r#"ternary "heads" "tails" (eq (randInt 0 2) 0)"#, "•"),
        (r#"(genSelfSignedCertWithKey "a" nil nil 1 (genPrivateKey "ecdsa")).Cert | b64enc"#, "•"),
    ] {
        let template = format!(
            "{{{{ define \"wrap\" }}}} ({{{{ . }}}}) {{{{ end }}}}{{{{ $p := randAlpha 9 }}}}k: {{{{ {expression} }}}}"
        );
        for trace in [Trace::default(), Trace::ALL] {
            let rendered = chart(&[("templates/a.yaml", &template)])
                .render(&Options { trace, ..Options::default() });
            assert_eq!(
                masked(&rendered.unwrap().manifests[0], Taint::RANDOM),
                format!("k: {expected}"),
                "{expression}"
            );
        }
    }
}

#[test]
fn the_clock_taints_what_it_prints_and_what_it_chooses() {
    let template = "a: at {{ now | date \"2006-01-02 15\" }}h\nb: {{ if gt now.Year 1999 }}late{{ end }}\nc: {{ date \"2006\" 0 }}";
    let now = Some(UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    let options = Options { now, time_zone: Some("Asia/Tokyo"), ..Options::default() };
    let manifest = &chart(&[("templates/a.yaml", template)]).render(&options).unwrap().manifests[0];
    assert_eq!(manifest.text, b"a: at 2023-11-15 07h\nb: late\nc: 1970");
    assert_eq!(masked(manifest, Taint::TIME), "a: at •h\nb: •\nc: 1970");
}

#[test]
fn a_secret_is_followed_into_the_output_and_kept_out_of_errors() {
    let layers = [
        values("db: {user: app, password: old}"),
        values("db: {password: \"hun\\nter2\"}").secret(),
    ];
    let template = "a: {{ printf \"%s:%s\" .Values.db.user .Values.db.password | quote }}\n{{ toYaml .Values }}";
    let manifest = &traced(template, &layers).unwrap().manifests[0];
    assert_eq!(masked(manifest, Taint::SECRET), "a: \"app:•\"\ndb:\n  password: •\n  user: app");

    let refusal = traced("{{ fail (print \"weak: \" .Values.db.password) }}", &layers).unwrap_err();
    assert_eq!(refusal.message(), "weak: (hidden)");
    let schema = r#"{"properties": {"db": {"properties": {"password": {"pattern": "^x"}}}}}"#;
    let broken = chart(&[("values.schema.json", schema)])
        .render(&Options { values: &layers, ..Options::default() });
    let text = broken.unwrap_err().to_string();
    assert!(text.contains("`db.password`: it fails `pattern`") && !text.contains("ter2"), "{text}");
    for template in ["{{ tpl .Values.t . }}", "{{ tpl .Values.u . }}"] {
        let layer = values("{t: '{{ hunter2 }}', u: '{{ .a.hunter2 }}'}").secret();
        assert!(!traced(template, &[layer]).unwrap_err().to_string().contains("hunter2"));
    }
}

#[test]
fn each_line_names_its_template_line_and_its_value() {
    let chart = chart(&[
        ("values.yaml", "image:\n  name: app\n  tag: old\nlabels: {}\n"),
        ("templates/_help.tpl", "{{ define \"image\" -}}\n{{ .name }}:{{ .tag }}\n{{- end }}"),
        (
            "templates/a.yaml",
            "{{/* one */}}\nkind: Pod\nimage: {{ include \"image\" .Values.image | quote }}\nlabels:\n  {{- toYaml .Values.labels | nindent 2 }}\n",
        ),
    ]);
    let flag =
        Layer::set(SetKind::Typed, "labels.z[0]=1", &Pos::new(&Origin::local("--set"), 0, 0))
            .unwrap();
    let layers = [values("labels:\n  a.b/c: x\nimage:\n  tag: new\n"), flag];
    let rendered = chart
        .render(&Options { values: &layers, trace: Trace::ALL, ..Options::default() })
        .unwrap();
    let manifest = &rendered.manifests[0];
    let origins = |line| -> Vec<String> {
        let spans = manifest.spans_on_line(line).iter();
        spans
            .filter_map(|span| {
                span.value
                    .as_ref()
                    .map(|value| format!("{} {} {}", span.template, value.path, value.pos))
            })
            .collect()
    };
    assert_eq!(
        origins(2),
        [
            "templates/_help.tpl:2 image.name values.yaml:2",
            "templates/_help.tpl:2 image.tag mine.yaml:4"
        ]
    );
    assert_eq!(origins(4), ["templates/a.yaml:5 labels.a\\.b/c mine.yaml:2"]);
    assert_eq!(origins(6), ["templates/a.yaml:5 labels.z[0] --set"]);
    let mut object = manifest.documents().unwrap().remove(0);
    object.relocate(&mut manifest.template_pos());
    assert_eq!(object.get("kind").unwrap().pos().to_string(), "templates/a.yaml:2");
}

#[test]
fn lookup_is_answered_and_reported() {
    let chart = chart(&[
        (
            "templates/a.yaml",
            "{{ $s := lookup \"v1\" \"Secret\" .Release.Namespace \"db\" }}a: {{ ($s.data).key | default \"new\" }} {{ ($s.metadata).generation }} {{ .Release.IsUpgrade }}",
        ),
        ("templates/NOTES.txt", "{{ lookup \"v1\" \"Service\" \"\" \"\" }}"),
    ]);
    let offline = chart.render(&Options::default()).unwrap();
    assert_eq!(
        (&*offline.manifests[0].text, offline.notes.as_deref()),
        (&b"a: new  false"[..], Some("map[]"))
    );
    let [api_version, kind, namespace, name] = ["v1", "Secret", "default", "db"].map(String::from);
    assert_eq!(offline.lookups, [Query { api_version, kind, namespace, name }]);

    let secret = || {
        unitsmith_yaml::parse(
            b"{metadata: {generation: 2000000}, data: {key: b2xk}}",
            &Origin::local("before"),
        )
        .unwrap()
        .pop()
    };
    let lookup = |query: &Query| secret().filter(|_| query.name == "db");
    let release = Release { is_upgrade: true, ..Release::default() };
    let live =
        chart.render(&Options { lookup: Some(&lookup), release, ..Options::default() }).unwrap();
    assert_eq!(masked(&live.manifests[0], Taint::LOOKUP), "a: • • true");
    assert_eq!(masked(&live.manifests[0], Taint::SECRET), "a: • 2000000 true");
    assert!(traced("a: 1", &[]).unwrap().lookups.is_empty());
}

#[test]
fn manifests_have_roles_and_doubtful_ones_get_warnings() {
    let hook =
        |events| format!("kind: Job\nmetadata: {{annotations: {{helm.sh/hook: '{events}'}}}}");
    let chart = chart(&[
        (
            "templates/hooks.yaml",
            &[hook("Pre-Install, test-success"), hook("crd-install")].join("\n---\n"),
        ),
        (
            "templates/twice.yaml",
            "kind: Service\nspec:\n  a: 1\n  b: 2\n  {{ \"a\" }}: 3\nnote: {{ (fromYaml \"[\").Error | quote }}",
        ),
        ("crds/one.yaml", "kind: {{ not a template }}"),
    ]);
    let rendered = chart.render(&Options { trace: Trace::ALL, ..Options::default() }).unwrap();
    let roles: Vec<_> =
        rendered.manifests.iter().map(|own| (&*own.template, own.role.clone())).collect();
    let events = Role::Hook(vec!["pre-install".into(), "test".into()]);
    assert_eq!(
        roles,
        [
            ("demo/crds/one.yaml", Role::Crd),
            ("demo/templates/twice.yaml", Role::Object),
            ("demo/templates/hooks.yaml", events)
        ]
    );
    let warnings: Vec<_> = rendered.warnings.iter().map(|own| (own.kind, own.pos.line())).collect();
    assert_eq!(
        warnings,
        [
            (WarningKind::UnknownHook, Some(4)),
            (WarningKind::DuplicateKey, Some(5)),
            (WarningKind::ParserComplaint, Some(1))
        ]
    );
    let spec = rendered.manifests[1].documents().unwrap()[0].get("spec").unwrap().clone();
    assert_eq!(spec, Node::map([("b", 2.into()), ("a", 3.into())]));
}

#[test]
fn threads_share_a_chart_and_no_render_sees_anothers_writes() {
    let template =
        "{{ $_ := set .Values.m (toString .Values.n) 1 }}a: {{ tpl \"{{ keys .m }}\" .Values }}";
    let chart = chart(&[("values.yaml", "m: {}"), ("templates/a.yaml", template)]);
    check_all(&(0..16).collect::<Vec<_>>(), |number| {
        let layers = [values(&format!("'n': {number}"))];
        let rendered = chart.render(&Options { values: &layers, ..Options::default() }).unwrap();
        assert_eq!(rendered.manifests[0].text, format!("a: [{number}]").as_bytes());
        Ok(())
    });
}

#[test]
fn tracing_changes_no_byte_of_published_charts_and_places_every_line() {
    let Some((folder, mut cases)) = cases() else { return };
    cases.retain(|case| case.succeeds && !case.varies && case.name.ends_with(":default"));
    check_all(&cases, |case| {
        let [plain, full] = [Trace::default(), Trace::ALL]
            .map(|trace| render(&folder, &case.arguments, trace).unwrap().0);
        let selection = Selection::default();
        assert!(
            plain.print(&selection).unwrap() == full.print(&selection).unwrap(),
            "{}",
            case.name
        );
        for manifest in full.manifests.iter().filter(|manifest| manifest.role != Role::Crd) {
            let placed = manifest.spans.iter().filter(|span| span.template.line().is_some());
            assert_eq!(
                placed.map(|span| span.range.len()).sum::<usize>(),
                manifest.text.len(),
                "{}",
                manifest.template
            );
        }
        Ok(())
    });
}
