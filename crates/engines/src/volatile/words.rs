//! Which words of one text differ between two renders.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// What varies as a whole, although two renders may agree on a piece of it: a PEM block, a time, a
/// UUID, a hash of a password, or a long run of base64. Then any other word, or one sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"-----BEGIN [A-Z ]+-----(?s:.*?)-----END [A-Z ]+-----",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T _-][0-9:.-]+(?:Z| ?[+-][0-9:]{4,5})?",
        r"[0-9]{2}:[0-9]{2}:[0-9.]+",
        r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"\$2[aby]\$[0-9]+\$[A-Za-z0-9./]+",
        r"[A-Za-z0-9+/]{40,}=*",
        r"[A-Za-z0-9]+",
        r"(?s:.)",
    ];
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
});

/// Two texts that differ in more tokens than this have nothing steady that is worth the search.
const MOST_TOKENS: usize = 20_000;

/// The text before, between and after the words that differ. Empty if no word is steady.
pub(super) fn steady(first: &str, second: &str) -> Vec<String> {
    let [old, new] = [first, second]
        .map(|text| TOKEN.find_iter(text).map(|token| token.as_str()).collect::<Vec<_>>());
    let mut changed: Vec<Range<usize>> = Vec::new();
    for span in differing(&old, &new) {
        // Random text may have the same sign or the same letter twice by chance.
        let is_chance = |gap: &[&str]| letters(&gap.concat()) < 3;
        match changed.last_mut() {
            Some(last) if is_chance(&old[last.end..span.start]) => last.end = span.end,
            _ => changed.push(span),
        }
    }
    let ends = changed.iter().map(|span| span.start).chain([old.len()]);
    let starts = [0].into_iter().chain(changed.iter().map(|span| span.end));
    let parts: Vec<_> = starts.zip(ends).map(|(start, end)| old[start..end].concat()).collect();
    if parts.iter().any(|part| letters(part) > 1) { parts } else { Vec::new() }
}

fn letters(text: &str) -> usize {
    text.chars().filter(|letter| letter.is_alphanumeric()).count()
}

/// The spans of `old` that `new` has otherwise, in order.
fn differing(old: &[&str], new: &[&str]) -> Vec<Range<usize>> {
    if old.len() == new.len() {
        return (0..old.len()).filter(|at| old[*at] != new[*at]).map(|at| at..at + 1).collect();
    }
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let tail = ends.take_while(|(a, b)| a == b).count();
    let [old, new] = [old, new].map(|tokens| &tokens[start..tokens.len() - tail]);
    let spans = match old.len() + new.len() > MOST_TOKENS {
        true => vec![DiffOp::Delete { old_index: 0, old_len: old.len(), new_index: 0 }],
        false => capture_diff_slices(Algorithm::Myers, old, new),
    };
    let changed = spans.iter().filter(|span| !matches!(span, DiffOp::Equal { .. }));
    changed.map(|span| span.old_range().start + start..span.old_range().end + start).collect()
}

#[cfg(test)]
mod tests {
    use super::steady;

    #[test]
    fn only_the_words_that_differ_are_taken_out() {
        for (first, second, wanted) in [
            ("node=x7Yq store=db-a", "node=Pp01 store=db-a", "node=| store=db-a"),
            ("pg://u:abc@db-a/x?k=zz1", "pg://u:def@db-a/x?k=yy2", "pg://u:|@db-a/x?k=|"),
            ("at 2026-01-02T10:00:01Z on db", "at 2026-01-02T10:00:02Z on db", "at | on db"),
            (
                "key: a+b/c=\nhost: db\nkey: zzz",
                "key: qq/rr\nhost: db\nkey: yyy",
                "key: |\nhost: db\nkey: |",
            ),
            ("x7Yq", "Pp01", ""),
            ("ab+cd==", "ef+gh==", ""),
        ] {
            assert_eq!(steady(first, second).join("|"), wanted, "{first}");
        }
    }
}
