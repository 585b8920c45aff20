//! Generated templates and mutated values, with the real helm as the judge.

use std::collections::BTreeSet;
use std::path::Path;

use unitsmith_helm::{ErrorKind, Trace, WarningKind, function_names};
use unitsmith_testkit::{Rng, folder, seeds, tool};
use unitsmith_yaml::{Node, Origin};

use crate::corpus::{agree, cases};
use crate::generate::{HELPERS, SIGNATURES, VALUES, VOLATILE, call, statements};
use crate::support::{check_all, helm, render};

/// Each failure needs a run of helm to itself, so only so many of a seed's are checked.
const FAILURES_CHECKED: usize = 30;

/// What the engine or helm makes of some snippets, each in a document of its own.
struct Bench<'a> {
    program: &'a Path,
}

impl Bench<'_> {
    fn chart(snippets: &[&String]) -> unitsmith_testkit::TempDir {
        let define = |(index, snippet)| {
            format!("{{{{ define \"s{index}\" }}}}{{{{ $x := 1 }}}}{snippet}{{{{ end }}}}")
        };
        let show = |index| format!("# {{{{ include \"s{index}\" . | quote }}}}\n");
        folder([
            ("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}".to_string()),
            ("c/values.yaml", VALUES.into()),
            ("c/files/a.txt", "one\ntwo\n".into()),
            ("c/files/deep/b.conf", "b: 1".into()),
            (
                "c/templates/_all.tpl",
                snippets.iter().enumerate().map(define).chain([HELPERS.into()]).collect(),
            ),
            ("c/templates/out.yaml", (0..snippets.len()).map(show).collect()),
        ])
    }

    fn theirs(&self, snippets: &[&String]) -> Result<Vec<String>, String> {
        let printed = helm(self.program, Self::chart(snippets).path(), &["r".into(), "c".into()])?;
        Ok(String::from_utf8_lossy(&printed).lines().skip(2).map(String::from).collect())
    }

    /// `None` where the engine has said that it does not give helm's answer.
    fn ours(snippet: &String) -> Option<Result<String, String>> {
        match render(Self::chart(&[snippet]).path(), &["r".into(), "c".into()], Trace::default()) {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => None,
            Err(error) => Some(Err(error.to_string())),
            Ok((own, _))
                if own.warnings.iter().any(|one| one.kind == WarningKind::ParserComplaint) =>
            {
                None
            }
            Ok((own, _)) => {
                Some(Ok(String::from_utf8_lossy(&own.manifests[0].text).trim_end().into()))
            }
        }
    }

    /// Runs helm on all at once, and on halves if that fails.
    fn compare(&self, expected: &[(&String, String)], complaints: &mut Vec<String>) {
        match (
            self.theirs(&expected.iter().map(|(snippet, _)| *snippet).collect::<Vec<_>>()),
            expected,
        ) {
            (Ok(lines), _) => {
                assert_eq!(lines.len(), expected.len());
                for ((snippet, ours), theirs) in
                    expected.iter().zip(lines).filter(|((_, a), b)| a != b)
                {
                    complaints.push(format!("{snippet}\n  ours: {ours}\n  helm: {theirs}"));
                }
            }
            (Err(why), [(snippet, ours)]) => {
                complaints.push(format!("{snippet}\n  ours: {ours}\n  helm: {why}"))
            }
            _ => expected
                .chunks(expected.len().div_ceil(2))
                .for_each(|half| self.compare(half, complaints)),
        }
    }

    fn check(
        &self,
        snippets: &[String],
        rng: &mut Rng,
        failures_checked: usize,
    ) -> Result<(), String> {
        let (mut expected, mut failing, mut complaints) = (Vec::new(), Vec::new(), Vec::new());
        for snippet in snippets {
            match Self::ours(snippet) {
                Some(Ok(text)) => expected.push((snippet, text)),
                Some(Err(why)) => failing.push((snippet, why)),
                None => {}
            }
        }
        assert!(expected.len() > snippets.len() / 2, "most snippets must render");
        self.compare(&expected, &mut complaints);
        for _ in 0..failures_checked.min(failing.len()) {
            let (snippet, why) = failing.swap_remove(rng.below(failing.len()));
            if let Ok(lines) = self.theirs(&[snippet]) {
                complaints.push(format!("{snippet}\n  ours: {why}\n  helm: {lines:?}"));
            }
        }
        if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\n")) }
    }
}

fn with_type(expression: &str) -> String {
    format!("{{{{ $r := {expression} }}}}{{{{ $r }}}} {{{{ typeOf $r }}}} {{{{ toJson $r }}}}")
}

#[test]
fn the_generator_calls_every_function() {
    let listed = SIGNATURES.iter().flat_map(|(_, names)| names.split_whitespace());
    let written = VOLATILE.iter().flat_map(|text| text.split([' ', '(', ')']));
    let called: BTreeSet<_> = listed.chain(written).collect();
    assert_eq!(function_names().filter(|name| !called.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn differential_functions_and_statements_give_what_helm_gives() {
    let Some(program) = tool("helm") else { return };
    check_all(&seeds(4).collect::<Vec<_>>(), |seed| {
        let (mut rng, mut snippets) = (Rng::new(*seed), Vec::new());
        for (letters, names) in SIGNATURES {
            let names: Vec<_> = names.split_whitespace().collect();
            for name in names.iter().cycle().take(2 * names.len() + 8) {
                snippets.push(with_type(&call(&mut rng, name, letters, 0)));
            }
        }
        // The top dot holds a pointer, whose address helm would print.
        let scoped = |inside: String| ["{{ with 7 }}", &inside, "{{ end }}"].concat();
        snippets.extend((0..150).map(|_| scoped(statements(&mut rng, 0, false))));
        let result = Bench { program: &program }.check(&snippets, &mut rng, FAILURES_CHECKED);
        result.map_err(|why| format!("seed {seed}:\n{why}"))
    });
}

#[test]
fn random_functions_give_results_of_helms_shape() {
    let Some(program) = tool("helm") else { return };
    let snippets: Vec<_> = VOLATILE.iter().map(|text| format!("{{{{ {text} }}}}")).collect();
    Bench { program: &program }
        .check(&snippets, &mut Rng::new(0), usize::MAX)
        .unwrap_or_else(|why| panic!("{why}"));
}

#[test]
fn objects_methods_and_odd_syntax_give_what_helm_gives() {
    let Some(program) = tool("helm") else { return };
    let snippets: Vec<_> = include_str!("snippets.txt").lines().map(String::from).collect();
    Bench { program: &program }
        .check(&snippets, &mut Rng::new(0), usize::MAX)
        .unwrap_or_else(|why| panic!("{why}"));
}

/// The paths in a values file, as `--set` spells them.
fn paths(node: &Node, above: &str, all: &mut Vec<(String, Node)>) {
    for (key, value) in node.entries().filter(|(key, _)| key.chars().all(char::is_alphanumeric)) {
        all.push((format!("{above}{key}"), value.clone()));
        paths(value, &format!("{above}{key}."), all);
    }
}

fn mutation(rng: &mut Rng, path: &str, old: &Node) -> [String; 2] {
    let (flag, value) = match (rng.below(8), old.as_bool()) {
        (0, _) => ("--set", "null".into()),
        (_, Some(truth)) => ("--set", (!truth).to_string()),
        _ if old.is_map() => ("--set-json", rng.fill(r#"{"<a|team>":<"b"|1000000|"{{ .Release.Name }}"|null>}"#)),
        _ if old.is_seq() => ("--set-json", rng.fill(r#"[<|"a"|{"name":"x","value":1.5}>]"#)),
        (1, _) => ("--set-string", rng.fill("<true|12|a\\,b>")),
        (2, _) => ("--set-literal", "a,b=c\\d".into()),
        _ if old.as_f64().is_some() => (rng.pick(&["--set", "--set-json"]), rng.fill("<0|3|1000000>")),
        _ => ("--set", rng.fill("<|x|007|1.5|long-name-that-goes-on-and-on-and-on-and-on-and-on-and-on-and-on|{a,b}>")),
    };
    [flag.into(), format!("{path}={value}")]
}

#[test]
fn differential_mutated_values_give_what_helm_gives() {
    let (Some(program), Some((folder, mut cases))) = (tool("helm"), cases()) else { return };
    cases.retain(|case| case.succeeds && !case.name.starts_with("sylva"));
    check_all(&seeds(40).collect::<Vec<_>>(), |seed| {
        let mut rng = Rng::new(*seed);
        let mut arguments = cases[rng.below(cases.len())].arguments.clone();
        let text =
            std::fs::read(folder.join(&arguments[1]).join("values.yaml")).unwrap_or_default();
        let mut all = vec![("global.a".to_string(), Node::null())];
        unitsmith_yaml::parse(&text, &Origin::local(""))
            .unwrap()
            .iter()
            .for_each(|root| paths(root, "", &mut all));
        for _ in 0..=rng.below(8) {
            let (path, old) = &all[rng.below(all.len())];
            arguments.extend(mutation(&mut rng, path, old));
        }
        let result = match (
            render(&folder, &arguments, Trace::default()),
            helm(&program, &folder, &arguments),
        ) {
            (Err(_), Err(_)) => Ok(()),
            (Ok((ours, selection)), Ok(theirs)) => agree(&ours, &selection, &theirs, true),
            (Err(why), _) => Err(format!("only the engine fails: {why}")),
            (_, Err(why)) => Err(format!("only helm fails: {why}")),
        };
        result.map_err(|why| format!("seed {seed}, {arguments:?}: {why}"))
    });
}
