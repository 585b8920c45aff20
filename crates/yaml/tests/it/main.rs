//! Faults and limits. What is read and written is held against kustomize in that crate's tests.

mod differential;

use unitsmith_yaml::{MAX_DEPTH, Node, Origin, emit, parse};

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Node>, String> {
    let parsed = parse(bytes.as_ref(), &Origin::local("a.yaml"));
    parsed.map_err(|error| format!("{}: {}", error.pos, error.message))
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let clean = "a: |\n  one\n  two\nb: é\n---\nc: 1\n";
    let wide: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{}", clean.replace("---\n", "---\n\u{feff}")).into(),
        format!("---\n# only a comment\n---\n{clean}---\n...\n").into(),
        wide,
    ] {
        assert_eq!(read(saved), read(clean));
    }
}

#[test]
fn a_fault_names_its_line() {
    for (bytes, expected) in [
        (&b"a: 1\nb: caf\xe9\n"[..], "a.yaml:2: the file is not UTF-8"),
        (b"a: 1\n\nb: \x07\n", "a.yaml:3: YAML does not allow the character U+0007"),
        (b"a: 1\nb: *nothing\n", "a.yaml:2: "),
        (b"a:\n\tb: 1\n", "a.yaml:2: "),
        (b"a: 1\nb: \"open\n", "a.yaml:2: "),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn what_a_paste_brings_is_named() {
    for (text, cause) in [
        ("```yaml\na: 1\n```\n", "line 1 is a Markdown fence"),
        ("a: 1\n```\n", "line 2 is a Markdown fence"),
        ("a:\u{a0}1\nb: 2\n", "line 1 has a no-break space"),
        ("a: 1\nb:\u{a0}2\n", "line 2 has a no-break space"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn nesting_is_read_up_to_its_limit_and_refused_beyond() {
    let flow = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let block = |depth: usize| "- ".repeat(depth) + "a";
    for nested in [flow, block] {
        assert!(read(nested(MAX_DEPTH - 1)).is_ok_and(|all| emit(&all[0]).is_ok()));
        assert!(read(nested(1_000_000)).unwrap_err().contains("200"));
    }
    // Each alias is shallow where it is written.
    let chain: String = (1..500).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert!(read(format!("a0: &a0 x\n{chain}")).unwrap_err().contains("200"));
}

#[test]
fn an_alias_bomb_is_refused() {
    for level in ["[*P, *P, *P, *P, *P, *P, *P, *P]", "{a: *P, b: *P, c: *P, d: *P, <<: *P}"] {
        let line =
            |n: usize| format!("a{n}: &a{n} {}\n", level.replace('P', &format!("a{}", n - 1)));
        let bomb = format!("a0: &a0 {{k: v}}\n{}", (1..40).map(line).collect::<String>());
        assert!(read(bomb).unwrap_err().contains("32 MiB"));
    }
}
