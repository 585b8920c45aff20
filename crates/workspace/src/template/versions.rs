//! Versions in templates. They are text there, in which v1.10 comes before v1.9.

use minijinja::{Environment, Error, ErrorKind, Value};
use unitsmith_model::{Version, VersionRange};

/// Adds the test `is version(RANGE)` and the filter `minor`.
pub(super) fn register(environment: &mut Environment) {
    environment.add_test("version", |value: &Value, range: &str| {
        let range: VersionRange = range.parse().map_err(refusal)?;
        let version = parsed(value)?;
        // A branch counts as newer than any release, as it does for `since` and `until`.
        let newest = || u64::MAX.to_string().parse().map_err(refusal);
        Ok::<_, Error>(range.matches(&if version.is_ordered() {
            version.plain()
        } else {
            newest()?
        }))
    });
    environment.add_filter("minor", |value: &Value| match parsed(value)? {
        version if version.is_ordered() => Ok(format!("{}.{}", version.major(), version.minor())),
        version => Err(refusal(format!("`{version}` has no minor"))),
    });
}

fn refusal(why: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.to_string())
}

fn parsed(value: &Value) -> Result<Version, Error> {
    match value.as_str() {
        _ if value.is_undefined() => Err(ErrorKind::UndefinedError.into()),
        Some(text) => text.parse().map_err(refusal),
        None => Err(refusal(format!("a version is text, and {value} is not: write it in quotes"))),
    }
}

/// An expression of the template holds a version against something with `<` or `>`.
pub(crate) fn orders_as_text(source: &str) -> bool {
    let is_version = |name: &str| {
        matches!(name, "version" | "kubernetes")
            || name.ends_with(".version") && !name.starts_with("values")
    };
    let is_part = |letter: char| letter.is_alphanumeric() || "_.-[]'\"".contains(letter);
    let mut expressions = source.split('{').filter_map(|part| Some(part.split_once('}')?.0));
    expressions.any(|expression| {
        let mut signs = expression.match_indices(['<', '>']).map(|(at, _)| expression.split_at(at));
        signs.any(|(left, right)| {
            let right = right
                .trim_start_matches(['<', '>', '=', ' '])
                .split(|letter| !is_part(letter))
                .next();
            let left = left.trim_end().rsplit(|letter| !is_part(letter)).next();
            [left, right].into_iter().flatten().any(is_version)
        })
    })
}
