//! Bad and runaway input: a clear error with its place, and never a panic.

use unitsmith_helm::{Chart, ErrorKind, Layer, Options, SetKind};
use unitsmith_testkit::{Rng, seeds};
use unitsmith_yaml::{Origin, Pos};

use crate::generate::{HELPERS, SIGNATURES, VALUES, call, statements};
use crate::support::{chart, traced, values};

#[test]
fn runaways_are_refused_at_their_line() {
    let nested = format!("{{{{ {}1{} }}}}", "(".repeat(5000), ")".repeat(5000));
    for (template, limit) in [
        (r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#, "deeper than 1000"),
        (r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#, "deeper than 1000"),
        (r#"{{ tpl "{{ tpl . . }}" "{{ tpl . . }}" }}"#, "deeper than 1000"),
        ("{{ range 9999999999 }}{{ end }}", "20000000 steps"),
        ("{{ until 9999999999 }}", "2000000 items"),
        (r#"{{ repeat 9999999999 "a" }}"#, "128 MiB"),
        (r#"{{ indent 9999999999 "a" }}"#, "128 MiB"),
        (r#"{{ $s := "aa" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}"#, "128 MiB"),
        (r#"{{ $d := dict }}{{ set $d "a" $d | toYaml }}"#, "holds itself"),
        (r#"{{ $d := dict }}{{ set $d "a" $d | deepCopy }}"#, "holds itself"),
        ("{{ $l := 1 }}{{ range 99999 }}{{ $l = list $l }}{{ end }}{{ $l }}", "200 levels"),
        (&nested, "200 levels"),
    ] {
        let error = traced(&format!("\n{template}"), &[]).unwrap_err();
        assert_eq!(
            (error.kind(), error.pos().to_string()),
            (ErrorKind::Limit, "templates/a.yaml:2".into()),
            "{error}"
        );
        assert!(error.message().contains(limit), "{error}");
    }
}

#[test]
fn errors_say_what_is_wrong_and_where() {
    for (template, kind, expected) in [
        ("\n\n{{ .Values.a.b }}", ErrorKind::Template, "3: `.Values.a.b` reads a field of nil"),
        (
            "{{ list\n(nindent 1 5) }}",
            ErrorKind::Template,
            "2: `nindent`: argument 2 must be string, and is int",
        ),
        ("\n{{ if 1 }}\n\n", ErrorKind::Template, "2: this block has no `end`"),
        ("\n{{ env \"A\" }}", ErrorKind::Template, "2: the function `env` is not defined"),
        (
            "\n{{ tpl \"\\n{{ $a }}\" . }}",
            ErrorKind::Template,
            "2: line 2 of the text for `tpl`: the variable `$a` is not defined",
        ),
        ("\n{{ required \"set a\" .Values.a }}", ErrorKind::Refused, "2: set a"),
        (
            "\n{{ genPrivateKey \"dsa\" }}",
            ErrorKind::Unsupported,
            "2: `genPrivateKey`: the built-in Helm engine lacks DSA keys",
        ),
        (
            "{{/*\n*/}}\na: 1\nmetadata: {{ list 1 }}",
            ErrorKind::Output,
            "4: a document that it prints is malformed at its line 2: a list stands where Helm wants a map",
        ),
    ] {
        let error = traced(template, &[]).unwrap_err();
        assert_eq!(
            (error.kind(), error.to_string()),
            (kind, format!("templates/a.yaml:{expected}"))
        );
    }
}

#[test]
fn an_error_in_a_helper_names_its_callers() {
    let files = [
        ("templates/_h.tpl", "{{ define \"h\" }}\n{{ fail \"no\" }}{{ end }}"),
        ("templates/a.yaml", "\n\n{{ include \"h\" . }}"),
    ];
    let error = chart(&files).render(&Options::default()).unwrap_err();
    assert_eq!(error.pos().to_string(), "templates/_h.tpl:2");
    assert_eq!(
        error.callers().iter().map(Pos::to_string).collect::<Vec<_>>(),
        ["templates/a.yaml:3"]
    );
}

#[test]
fn a_schema_names_the_line_of_the_value_and_fetches_nothing() {
    let layers = [values("a: 1\nport: http\n")];
    let failure = |schema| {
        chart(&[("values.schema.json", schema)])
            .render(&Options { values: &layers, ..Options::default() })
            .unwrap_err()
    };
    let broken = failure(r#"{"properties": {"port": {"type": "integer"}}}"#);
    assert_eq!(
        (broken.kind(), broken.pos().to_string()),
        (ErrorKind::Schema, "mine.yaml:2".into())
    );
    assert_eq!(
        failure(r#"{"$ref": "https://example.invalid/a.json"}"#).kind(),
        ErrorKind::Unsupported
    );
    assert_eq!(failure("{\n,").pos().to_string(), "values.schema.json:2");
}

#[test]
fn what_is_no_archive_is_an_error() {
    let error = Chart::from_archive(b"name: demo", &|name| Origin::local(name)).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Chart);
}

#[test]
fn fuzz_damaged_templates_fail_with_a_place_or_render() {
    for seed in seeds(1500) {
        let mut rng = Rng::new(seed);
        let (letters, names) = SIGNATURES[rng.below(SIGNATURES.len())];
        let name = rng.pick(&names.split_whitespace().collect::<Vec<_>>());
        let action = format!("{{{{ {} }}}}", call(&mut rng, name, letters, 0));
        let whole = if rng.one_in(3) { statements(&mut rng, 2, false) } else { action };
        let template = format!("{HELPERS}{{{{ $x := 1 }}}}{}", rng.mutate(&whole));
        let layer = if rng.one_in(2) { values(VALUES).secret() } else { values(VALUES) };
        if let Err(error) = traced(&template, &[layer]) {
            assert_eq!(error.pos().file(), Some("templates/a.yaml"), "seed {seed}: {error}");
        }
        let flag = rng.mutate("a.b[1].c={x,y},d=1");
        if let Err(error) = Layer::set(SetKind::Typed, &flag, &Pos::default())
            .and_then(|layer| traced("", &[layer]))
        {
            assert_eq!(error.kind(), ErrorKind::Input, "seed {seed}: {error}");
        }
    }
}
