//! Scalars that test quoting, folding, numbers, dates and Unicode, wherever a scalar can stand.

use super::{Files, Rng, indented};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "yes", "No", "ON", "oFF", "y", "n", "true", "False", "null", "Null", "~", "nil", "0", "-0", "+1", "007", "08", "0o17",
    "0x1F", "0X1f", "-0x10", "0b11", "-0b1", "0x", "1_000", "_1", "1__", "1.0", "1.", ".5", "-.5", "+.5e1", "1e3", "1E+3", "12e03",
    "1e-7", "1e400", "0.1", "123456.789", "1234567.8", "1e20", "1e21", "-0.0", "9007199254740993", "9223372036854775808",
    "18446744073709551616", "-9223372036854775809", "1_0.5", "1.2.3", "1:30", "1:60", "12:30:45.5", "-1:30", "2001-01-02",
    "2001-1-2", "2001-13-01", "2001-02-30", "2001-01-01T10:00:00Z", "2001-01-01t10:00:00.500+02:00", "2001-01-01 10:00:00",
    "2001-1-1T1:2:3Z", "=", "a,b", "a#b", "a:b", "it's", "-a", "--x=1", "?a", ":a", "a]", "a}", "é", "日本", "😀", "a\u{a0}b",
    "\\n", "a\"b", "http://example.com/?a=b&c", "${X:=1}", "$(X)", "<a>", "word", "longer-word", "w", "a%", "a@b",
];

#[rustfmt::skip]
const ONLY_QUOTED: &[&str] = &[
    "", " ", "  ", "\n", "\n\n", "\t", "#", " #", ": ", ":", "- ", "-", "? ", "---", "...", "[", "{", "}", ",", "&", "*", "!", "|",
    ">", "'", "\"", "%", "@", "`", "\\", "\r", "\u{1b}", "\u{feff}", "\u{2028}", "\u{200b}", ".inf", "-.INF", ".NaN", "<<",
];

fn phrase(rng: &mut Rng) -> String {
    let most = [0, 0, 0, 2, 30][rng.below(5)];
    let more = rng.some(most, |rng| rng.pick(WORDS).into());
    [vec![rng.pick(WORDS).into()], more].concat().join(" ")
}

fn any_text(rng: &mut Rng) -> String {
    let piece =
        |rng: &mut Rng| if rng.one_in(2) { phrase(rng) } else { rng.pick(ONLY_QUOTED).into() };
    [vec![piece(rng)], rng.some(4, piece)].concat().concat()
}

fn double_quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' | 'é' | '😀' => c.into(),
        _ => format!("\\u{:04x}", c as u32),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Lines after the first are indented by six.
fn scalar(rng: &mut Rng) -> String {
    let continued =
        |rng: &mut Rng| phrase(rng) + rng.pick(&["\n      ", "\n\n      ", "  \n       "]);
    match rng.below(10) {
        0..=2 => phrase(rng),
        3 => rng.some(2, continued).concat() + &phrase(rng),
        4 => {
            format!("'{}{}'", rng.some(1, continued).concat(), phrase(rng)).replace("it's", "it''s")
        }
        5..=7 => double_quoted(&any_text(rng)),
        _ => {
            let line = |rng: &mut Rng| {
                rng.fill("<||||| |  |\t|\n|# |- >") + &phrase(rng) + &rng.fill("<||||||||| |\n>\n")
            };
            let body = rng.fill("<||||\n>") + &phrase(rng) + "\n" + &rng.some(4, line).concat();
            let (header, first) = if rng.one_in(6) { ("2", " ") } else { ("", "") };
            let block =
                format!("{}{header}{}\n", rng.pick(&["|", ">"]), rng.pick(&["", "", "-", "+"]));
            block + indented(&format!("{first}{body}"), 6).strip_suffix('\n').unwrap()
        }
    }
}

pub(crate) fn scalars(rng: &mut Rng) -> Files {
    let mut entries = |prefix: &str, count: usize| -> String {
        (0..count)
            .map(|n| format!("    {prefix}{}: {}\n", (b'a' + n as u8) as char, scalar(rng)))
            .collect()
    };
    let (annotations, values, patched) = (entries("note-", 4), entries("", 14), entries("", 3));
    let key = |rng: &mut Rng| {
        format!("    {}: 1\n", double_quoted(&any_text(rng)).replace("\"<<\"", "a"))
    };
    let mut keys =
        rng.some(3, |rng| Some(key(rng)).filter(|key| key.len() < 900).unwrap_or_default());
    keys.sort();
    keys.dedup();
    let in_flow = |rng: &mut Rng| {
        Some(rng.pick(WORDS))
            .filter(|word| !word.contains(['?', ']', '}', ',']) && !word.starts_with(':'))
            .unwrap_or("a")
            .to_string()
    };
    let (flow, tagged) = (
        rng.some(4, in_flow).join(", "),
        rng.fill("<!!str 1|!!int '7'|!!float 1|!!binary aGk=|!x y|&a 1|!!null ''>"),
    );
    let object = format!(
        "apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: sample\n  annotations:\n{annotations}\
         spec:\n  values:\n{values}  keys:\n{}  flow: [{flow}]\n  tagged: {tagged}\n",
        keys.concat()
    );
    let step = match rng.below(6) {
        0 => "patches:\n- target: {kind: Sample}\n  patch: '- {op: add, path: /spec/new, value: 1}'\n".into(),
        1 => "patches:\n- path: patch.yaml\n".into(),
        2 => format!("commonAnnotations:\n  note-a: {}\n", double_quoted(&any_text(rng))),
        3 => format!("configMapGenerator:\n- name: made\n  literals: [{}]\n", double_quoted(&format!("k={}", any_text(rng)))),
        _ => String::new(),
    };
    let patch = format!(
        "apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: sample\nspec:\n  values:\n{patched}"
    );
    let object = if rng.one_in(8) { object.replace('\n', "\r\n") } else { object };
    vec![
        ("top/kustomization.yaml".into(), format!("resources: [object.yaml]\n{step}")),
        ("top/object.yaml".into(), object),
        ("top/patch.yaml".into(), patch),
    ]
}
