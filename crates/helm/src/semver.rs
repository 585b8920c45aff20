//! Versions and constraints as Helm reads them, for `semverCompare`, `kubeVersion` and dependencies.
//!
//! The dialect is that of Masterminds/semver, which no crate speaks: a version may lack its minor
//! and patch numbers, and a pre-release matches only a group of constraints that names one.

use std::cmp::Ordering;
use std::fmt;

/// A version, with the text that it was read from.
#[derive(Clone, Default)]
pub(crate) struct Version {
    pub(crate) numbers: [u64; 3],
    pub(crate) prerelease: String,
    pub(crate) metadata: String,
    pub(crate) original: String,
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits into the numbers, the pre-release and the build metadata.
fn parts(text: &str) -> Option<[&str; 3]> {
    fn cut(text: &str, separator: char) -> Option<(&str, &str)> {
        let Some((head, tail)) = text.split_once(separator) else { return Some((text, "")) };
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(allowed);
        tail.split('.').all(is_word).then_some((head, tail))
    }
    let (rest, metadata) = cut(text.strip_prefix('v').unwrap_or(text), '+')?;
    let (numbers, prerelease) = cut(rest, '-')?;
    let padded = |word: &str| is_number(word) && word.len() > 1 && word.starts_with('0');
    (!prerelease.split('.').any(padded)).then_some([numbers, prerelease, metadata])
}

impl Version {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let [core, prerelease, metadata] = parts(text)?;
        let mut numbers = [0; 3];
        for (index, number) in core.split('.').enumerate() {
            *numbers.get_mut(index)? = number.parse().ok().filter(|_| is_number(number))?;
        }
        let (prerelease, metadata) = (prerelease.into(), metadata.into());
        Some(Self { numbers, prerelease, metadata, original: text.into() })
    }

    /// Precedence, in which build metadata has no part.
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.numbers.cmp(&other.numbers).then_with(|| self.compare_prerelease(other))
    }

    fn compare_prerelease(&self, other: &Self) -> Ordering {
        // Numbers sort before words, and a release after its pre-releases.
        fn words(text: &str) -> impl Iterator<Item = Result<u64, &str>> {
            text.split('.').map(|word| word.parse().map_err(|_| word))
        }
        let (ours, theirs) = (&self.prerelease, &other.prerelease);
        ours.is_empty().cmp(&theirs.is_empty()).then_with(|| words(ours).cmp(words(theirs)))
    }

    /// Whether it meets `constraint`. `None` if that is malformed.
    pub(crate) fn satisfies(&self, constraint: &str) -> Option<bool> {
        let mut met = false;
        for group in constraint.split("||") {
            let terms = terms(group)?;
            let admitted = self.prerelease.is_empty()
                || terms.iter().any(|term| !term.bound.prerelease.is_empty());
            met |= admitted && terms.iter().all(|term| term.admits(self));
        }
        Some(met)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        for (sign, text) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !text.is_empty() {
                write!(f, "{sign}{text}")?;
            }
        }
        Ok(())
    }
}

/// Both parse, and the version meets the constraint.
pub(crate) fn is_compatible(constraint: &str, version: &str) -> bool {
    Version::parse(version).and_then(|version| version.satisfies(constraint)) == Some(true)
}

struct Term<'a> {
    operator: &'a str,
    bound: Version,
    /// How many of the three numbers are written out, before a wildcard or the end.
    given: usize,
}

fn terms(group: &str) -> Option<Vec<Term<'_>>> {
    let mut terms: Vec<Term> = Vec::new();
    let mut rest = group.trim_start();
    loop {
        let is_range = !terms.is_empty() && rest.starts_with("- ");
        let length = rest.find(|c| !"=!<>~^".contains(c)).unwrap_or(rest.len());
        let (mut operator, after) = rest.split_at(if is_range { 1 } else { length });
        if is_range {
            terms.last_mut().filter(|first| first.operator.is_empty())?.operator = ">=";
            operator = "<=";
        }
        let after = after.trim_start();
        let end = after.find(|c: char| c == ',' || c.is_whitespace()).unwrap_or(after.len());
        terms.push(Term::parse(operator, &after[..end])?);
        rest = after[end..].trim_start();
        if rest.is_empty() {
            return Some(terms);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
}

impl<'a> Term<'a> {
    fn parse(operator: &'a str, text: &str) -> Option<Self> {
        const OPERATORS: [&str; 12] =
            ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^"];
        let [core, prerelease, _] = parts(text).filter(|_| OPERATORS.contains(&operator))?;
        let mut bound = Version { prerelease: prerelease.into(), ..Version::default() };
        let mut given = 0;
        for (index, number) in core.split('.').enumerate() {
            let slot = bound.numbers.get_mut(index)?;
            if !matches!(number, "x" | "X" | "*") {
                let number = number.parse().ok().filter(|_| is_number(number))?;
                if given == index {
                    (*slot, given) = (number, given + 1);
                }
            }
        }
        Some(Self { operator, bound, given })
    }

    fn admits(&self, version: &Version) -> bool {
        let (given, bound) = (self.given, &self.bound);
        let order = version.compare(bound);
        let leading = |count: usize| version.numbers[..count].cmp(&bound.numbers[..count]);
        let is_partial = matches!(given, 1 | 2);
        match self.operator {
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            ">" if is_partial => leading(given).is_gt(),
            ">" => order.is_gt(),
            "<=" | "=<" if given == 3 => order.is_le(),
            // A lone wildcard counts as 0.0 here, as it does in Helm.
            "<=" | "=<" => leading(if given == 1 { 1 } else { 2 }).is_le(),
            "!=" if is_partial => {
                leading(given).is_ne() || (given == 2 && version.compare_prerelease(bound).is_ne())
            }
            "!=" => order.is_ne(),
            "" | "=" if given == 3 => order.is_eq(),
            "^" => {
                let first_nonzero = bound.numbers.iter().position(|number| *number > 0);
                let fixed = first_nonzero.map_or(if is_partial { given } else { 3 }, |at| at + 1);
                order.is_ge() && leading(fixed).is_eq()
            }
            // Helm lets `~0.0.0` admit everything, like `*`.
            _ if !is_partial && bound.numbers == [0; 3] => order.is_ge(),
            _ => order.is_ge() && leading(given.min(2)).is_eq(),
        }
    }
}
