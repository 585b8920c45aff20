//! Finds the name for a "did you mean" hint.
//!
//! Case is ignored, and a name that contains the other counts as close, since users often leave out
//! a prefix or a suffix.

/// The `known` name that `wrong` most likely misspells, if any is close enough to be worth saying.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and no name that a person mistypes is this long.
    if wrong.len() > 256 {
        return None;
    }
    let wrong = wrong.to_lowercase();
    let distance = |name: &'a str| {
        let lower = name.to_lowercase();
        let edits = strsim::damerau_levenshtein(&wrong, &lower);
        let part =
            wrong.len().min(lower.len()) >= 4 && (lower.contains(&wrong) || wrong.contains(&lower));
        (part || edits <= wrong.len().max(lower.len()).div_ceil(3)).then_some((edits, name))
    };
    known.into_iter().filter_map(distance).min().map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn names_a_close_match_and_nothing_else() {
        let known = ["dependsOn", "requires", "rke2-provider"];
        assert_eq!(nearest("depends_on", known), Some("dependsOn"));
        assert_eq!(nearest("rke2", known), Some("rke2-provider"));
        assert_eq!(nearest("colour", known), None);
    }
}
