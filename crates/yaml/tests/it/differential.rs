//! Holds the parser against `yaml-rust2`, which follows the YAML 1.2 specification where ours
//! follows go-yaml. They must build the same tree from whatever both accept, and the forms on
//! which they part are listed here.

use std::collections::HashMap;

use unitsmith_testkit::{Rng, seeds, shared};
use unitsmith_yaml::{Node, Origin, parse};
use walkdir::WalkDir;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

/// What both parsers know of a document. A scalar is its text, and a map is sorted by key.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Tree {
    Null,
    Scalar(String),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

impl Tree {
    fn map(mut pairs: Vec<(Tree, Tree)>) -> Self {
        pairs.sort();
        Self::Map(pairs)
    }

    fn of(node: &Node) -> Self {
        match node.text() {
            _ if node.is_null() => Self::Null,
            Some(text) => Self::Scalar(text.into()),
            None if node.is_seq() => Self::List(node.items().iter().map(Self::of).collect()),
            None => Self::map(
                node.pairs().iter().map(|(key, value)| (Self::of(key), Self::of(value))).collect(),
            ),
        }
    }

    /// The map whose keys and values alternate in `children`, with its merge keys expanded.
    fn merged(children: &[Tree]) -> Self {
        let (merges, mut pairs): (Vec<_>, Vec<_>) = children
            .chunks(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()))
            .partition(|(key, _)| *key == Self::Scalar("<<".into()));
        let sources = merges.into_iter().flat_map(|(_, source)| match source {
            Self::List(sources) => sources,
            source => vec![source],
        });
        for source in sources {
            let Self::Map(inherited) = source else { continue };
            for pair in inherited {
                if pairs.iter().all(|(key, _)| *key != pair.0) {
                    pairs.push(pair);
                }
            }
        }
        Self::map(pairs)
    }
}

fn ours(text: &str) -> Option<Vec<Tree>> {
    Some(parse(text.as_bytes(), &Origin::local("a.yaml")).ok()?.iter().map(Tree::of).collect())
}

fn theirs(text: &str) -> Option<Vec<Tree>> {
    let mut parser = Parser::new_from_str(text);
    let mut anchors = HashMap::new();
    // The anchor and the children so far of each open collection. The first holds the documents.
    let mut open = vec![(0, Vec::new())];
    loop {
        let (anchor, tree) = match parser.next_token().ok()?.0 {
            Event::Scalar(text, TScalarStyle::Plain, anchor, None)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (anchor, Tree::Null)
            }
            Event::Scalar(text, _, anchor, _) => (anchor, Tree::Scalar(text)),
            Event::Alias(anchor) => (0, anchors.get(&anchor).cloned()?),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd => open.pop().map(|(anchor, items)| (anchor, Tree::List(items)))?,
            Event::MappingEnd => open.pop().map(|(anchor, all)| (anchor, Tree::merged(&all)))?,
            Event::StreamEnd => break,
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, tree.clone());
        }
        open.last_mut()?.1.push(tree);
    }
    Some(open.pop()?.1.into_iter().filter(|document| *document != Tree::Null).collect())
}

#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "word", "two words", "1.10", "0x10", "-1", "true", "null", "~", "é😀", "a:b", "a#b", "-a", "http://a/b",
    "''", "'it''s'", "' a: #b '", "\"\"", r#""a\n\t\"\\ \u00e9\x41""#, "!!str 1", "*shared",
];

/// A value on one line.
fn flow(rng: &mut Rng, depth: usize) -> String {
    match rng.below(if depth == 0 { 1 } else { 4 }) {
        0 | 1 => rng.pick(SCALARS).into(),
        2 => format!("[{}]", rng.some(3, |rng| flow(rng, depth - 1)).join(", ")),
        _ => {
            let pair = |key| format!("k{key}: {}", flow(rng, depth - 1));
            format!("{{{}}}", Vec::from_iter((0..2).map(pair)).join(", "))
        }
    }
}

/// What follows a key's colon or a list's dash, down to its last line, which starts at `indent`.
fn block(rng: &mut Rng, indent: usize, depth: usize) -> String {
    let pad = " ".repeat(indent);
    match rng.below(if depth == 0 { 4 } else { 8 }) {
        0 | 1 => format!(" {}{}\n", flow(rng, 2), rng.pick(&["", "", " # note", "  ", "\n"])),
        2 => {
            let header = rng.pick(&["|", "|-", "|+", ">", ">-", ">+", "| # note"]);
            let line = |rng: &mut Rng| {
                format!("{pad}{}\n", rng.pick(&["text", "", "  deeper", "# kept", "a: b "]))
            };
            format!(" {header}\n{pad}first\n{}", rng.some(4, line).concat())
        }
        3 => {
            let (quote, gap) = (rng.pick(&["", "'", "\""]), rng.pick(&["\n", " \n", "\n\n"]));
            format!(" {quote}folded{gap}{pad}over lines{quote}\n")
        }
        kind => {
            let mut text = rng.pick(&["\n", "\n", " # note\n", " &other\n"]).to_string();
            if kind == 7 {
                text += &format!("{pad}<<: *shared\n");
            }
            for key in 0..=rng.below(3) {
                let start = if kind < 6 { "-".into() } else { format!("k{key}:") };
                let deeper = indent + 1 + rng.below(3);
                text += &format!("{pad}{start}{}", block(rng, deeper, depth - 1));
            }
            text
        }
    }
}

fn stream(rng: &mut Rng) -> String {
    let document =
        |rng: &mut Rng| format!("base: &shared {{k0: a, z: b}}\nroot:{}", block(rng, 2, 3));
    let separator = rng.pick(&["---\n", "---\n# empty\n---\n", "...\n---\n"]);
    let text = [vec![document(rng)], rng.some(1, document)].concat().join(separator);
    if rng.one_in(5) { text.replace('\n', "\r\n") } else { text }
}

#[test]
fn valid_yaml_gives_the_same_tree() {
    for seed in seeds(2000) {
        let text = stream(&mut Rng::new(seed));
        let read = ours(&text);
        assert!(read.is_some(), "seed {seed}:\n{text}");
        assert_eq!(read, theirs(&text), "seed {seed}:\n{text}");
    }
}

/// Whether `text` may have one of the forms that both parsers accept, and read differently.
fn may_be_read_differently(text: &str) -> bool {
    let last_line = text.trim_end().lines().last().unwrap_or_default();
    let ends_in_empty_block = last_line.contains(['|', '>']);
    let has_unindented_block = text.lines().any(|line| line.starts_with(['|', '>']));
    let has_odd_anchor = text.split('&').skip(1).any(|rest| {
        let after_name = rest.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
        !after_name.starts_with(char::is_whitespace)
    });
    let has_odd_tag = text.replace("!!str ", "").contains('!');
    let has_odd_flow = [":,", ":[", ":]", ":{", ":}", "?"].iter().any(|sign| text.contains(sign));
    ends_in_empty_block || has_unindented_block || has_odd_anchor || has_odd_tag || has_odd_flow
}

#[test]
fn damaged_yaml_that_both_accept_gives_the_same_tree() {
    let mut compared = 0;
    for seed in seeds(2000) {
        let rng = &mut Rng::new(seed);
        let text = stream(rng);
        let text = rng.mutate(&text) + "\n";
        if let (Some(ours), Some(theirs)) = (ours(&text), theirs(&text))
            && !may_be_read_differently(&text)
        {
            assert_eq!(ours, theirs, "seed {seed}:\n{text}");
            compared += 1;
        }
    }
    assert!(compared > seeds(2000).count() / 10, "only {compared} were compared");
}

/// Beside each form is the standard spelling of what kustomize 5.8.1 reads, unless it refuses.
#[test]
fn the_forms_on_which_go_yaml_and_yaml_rust2_part() {
    for (form, standard) in [
        ("a:\n  b: [c,\n  d]\n", Some("a: {b: [c, d]}")),
        ("a:\n  b: \"c\nd\"\n", Some("a: {b: c d}")),
        ("a: \"b\"#c\n", Some("a: b")),
        ("a:\tb\n", Some("a: b")),
        ("\u{feff}a: b\n", Some("a: b")),
        ("a: |\n  b", Some("a: b")),
        ("a: |\n  \n", Some("a: ''")),
        ("a: {&z: b}\n", Some("a: {'': b}")),
        ("a: [!t, b]\n", Some("a: [b]")),
        ("a: {b:}\n", Some("a: {'b:': null}")),
        ("a: \"b\\/c\"\n", None),
        ("a: [b?c]\n", None),
    ] {
        let wanted = standard.map(|standard| theirs(standard).unwrap());
        assert_eq!(ours(form), wanted, "{form:?}");
        assert_ne!(theirs(form), wanted, "{form:?}");
    }
}

/// This is why a kubeconfig and the lock are parsed here, and only then handed to serde.
#[test]
fn serde_yaml_reads_neither_utf_16_nor_merge_keys_into_a_type() {
    let wide = Vec::from_iter("\u{feff}a: b\n".encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [&wide[..], b"<<: {a: b}\n"] {
        assert_eq!(parse(bytes, &Origin::local("a.yaml")).unwrap()[0].str_at(&["a"]), Some("b"));
        let read = serde_yaml::from_slice::<HashMap<String, serde_yaml::Value>>(bytes);
        assert!(!read.is_ok_and(|map| map.contains_key("a")));
    }
}

/// With `--nocapture`, this prints the figures of docs/libraries.md.
#[test]
#[ignore = "it takes half a minute"]
fn other_projects_files_differ_only_in_those_forms() {
    let Some(data) = shared("data") else { return };
    let (mut same, mut different) = (0, 0);
    for entry in WalkDir::new(data).into_iter().map(Result::unwrap) {
        let path = entry.path();
        let is_yaml = path.extension().is_some_and(|end| end == "yaml" || end == "yml");
        // A chart's templates are not YAML until they are rendered.
        let is_template = path.components().any(|part| part.as_os_str() == "templates");
        if !is_yaml || is_template || !entry.file_type().is_file() {
            continue;
        }
        let Ok(text) = std::fs::read_to_string(path) else { continue };
        if ours(&text) == theirs(&text) {
            same += 1;
        } else {
            let is_known = text.trim_end().ends_with('|') || text.contains("\\/");
            assert!(is_known, "{}", path.display());
            different += 1;
        }
    }
    println!("{same} files are read alike, and {different} are not");
    assert!(same > 1000 * different);
}
