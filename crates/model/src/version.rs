//! Versions as upstreams write them, which is looser than semver: `v1.2`, `3.12.003`, `+rke2r10`.
//!
//! Branches and commits are versions too, so the order is partial. Ranges are written as for Helm
//! and Flux.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A version, kept as it was written.
///
/// A branch or a commit is a version too, but has no numbers: it equals only itself, and has no
/// order. Build metadata counts, since `+rke2r10` is a later release than `+rke2r2`.
#[derive(Debug, Clone)]
pub struct Version {
    text: String,
    numbers: Vec<u64>,
    pre: String,
    build: String,
}

impl Version {
    /// The text that was parsed, with any `v` and any leading zeros.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// It has numbers, so that it can be compared with another.
    pub fn is_ordered(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Flux considers it when it picks from a range. It wants two dots and at most three numbers,
    /// so it passes over `20240115`, `2024-01-15` and `v1.2`, but takes `2024.01.15`.
    pub fn is_semver_to_flux(&self) -> bool {
        let is_word = |word: &str| {
            !word.is_empty()
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_padded = |word: &str| {
            word.len() > 1
                && word.starts_with('0')
                && word.bytes().all(|byte| byte.is_ascii_digit())
        };
        let (release, build) = self.text.split_once('+').unwrap_or((&self.text, "0"));
        let pre = release.split_once('-').map_or("0", |(_, pre)| pre);
        (1..=3).contains(&self.numbers.len())
            && self.text.matches('.').count() >= 2
            && !self.text.starts_with('V')
            && pre.split('.').all(|word| is_word(word) && !is_padded(word))
            && build.split('.').all(is_word)
    }

    /// The first number, or 0 for a branch or a commit.
    pub fn major(&self) -> u64 {
        self.number(0)
    }

    /// The second number, or 0 if there is none.
    pub fn minor(&self) -> u64 {
        self.number(1)
    }

    /// The third number, or 0 if there is none.
    pub fn patch(&self) -> u64 {
        self.number(2)
    }

    /// Its major and its minor.
    pub fn series(&self) -> (u64, u64) {
        (self.major(), self.minor())
    }

    /// It names a whole series, as `v1.12` does, and `other` is in that.
    pub fn stands_for(&self, other: &Self) -> bool {
        let given = self.numbers.len();
        (1..3).contains(&given)
            && !self.is_prerelease()
            && other.is_ordered()
            && self.compare_numbers(other, given).is_eq()
    }

    /// Only its numbers. What a distribution appends, as in `v1.30.4-eks-1`, is no pre-release.
    pub fn plain(&self) -> Self {
        Self { pre: String::new(), build: String::new(), ..self.clone() }
    }

    /// Its numbers are followed by a `-` and more, as in `1.9.0-rc.1`.
    pub fn is_prerelease(&self) -> bool {
        !self.pre.is_empty()
    }

    fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    fn compare_numbers(&self, other: &Self, count: usize) -> Ordering {
        (0..count).map(|at| self.number(at)).cmp((0..count).map(|at| other.number(at)))
    }

    fn compare_release(&self, other: &Self) -> Ordering {
        self.compare_numbers(other, self.numbers.len().max(other.numbers.len()))
            .then(other.is_prerelease().cmp(&self.is_prerelease()))
            .then_with(|| runs(&self.pre).cmp(runs(&other.pre)))
    }
}

/// Text as runs of digits and of letters, which compare as a person would: `r2` before `r10`.
fn runs(text: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = text.as_bytes().chunk_by(move |a, b| class(a) == class(b));
    runs.filter(|run| run[0].is_ascii_alphanumeric()).map(|run| {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (false, digits.len(), digits)
        } else {
            (true, 0, run)
        }
    })
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.is_empty() || text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Error::input(format!("{text:?} is not a version")));
        }
        let (rest, build) = text.split_once('+').unwrap_or((text, ""));
        let (core, pre) = rest.split_once('-').unwrap_or((rest, ""));
        let core = core.strip_prefix(['v', 'V']).unwrap_or(core);
        let numbers: Option<_> = core.split('.').map(|part| part.parse().ok()).collect();
        let (pre, build) = if numbers.is_some() { (pre, build) } else { ("", "") };
        Ok(Self {
            text: text.into(),
            numbers: numbers.unwrap_or_default(),
            pre: pre.into(),
            build: build.into(),
        })
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if !self.is_ordered() || !other.is_ordered() {
            return (self.text == other.text).then_some(Ordering::Equal);
        }
        Some(self.compare_release(other).then_with(|| runs(&self.build).cmp(runs(&other.build))))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> serde::Deserialize<'de> for Version {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A range such as `>=1.8, <1.9`, `~1.8`, `^1.8.3`, `1.8.x` or `1.7 || 1.8`.
///
/// A version with fewer than three numbers stands for all that start so: `<=1.8` admits 1.8.3, and
/// neither `<1.9` nor `>=1.9` admits 1.9.0-rc.1.
#[derive(Debug, Clone)]
pub struct VersionRange {
    text: String,
    any_of: Vec<Vec<Bound>>,
}

#[derive(Debug, Clone)]
struct Bound {
    operator: &'static str,
    /// `None` for `*`.
    version: Option<Version>,
}

impl VersionRange {
    /// A version without numbers is in no range.
    pub fn matches(&self, version: &Version) -> bool {
        version.is_ordered()
            && self.any_of.iter().any(|all| all.iter().all(|bound| bound.admits(version)))
    }

    /// One of its bounds is a pre-release, which is how a Helm or Flux range asks for them.
    pub fn names_prerelease(&self) -> bool {
        self.any_of
            .iter()
            .flatten()
            .filter_map(|bound| bound.version.as_ref())
            .any(Version::is_prerelease)
    }
}

impl Bound {
    /// Reads the bound at the start of `rest`, and moves past it.
    fn take(rest: &mut &str) -> Option<Self> {
        let operators = [">=", "<=", "!=", "==", "~>", ">", "<", "=", "~", "^", ""];
        let operator = operators.into_iter().find(|operator| rest.starts_with(operator))?;
        let tail = rest[operator.len()..].trim_start();
        let (word, tail) = tail.split_at(tail.find([',', ' ']).unwrap_or(tail.len()));
        *rest = tail.trim_start_matches([',', ' ']);
        let wild = |part: &str| matches!(part.split('-').next(), Some("x" | "X" | "*"));
        let fixed: Vec<_> = word.split('.').take_while(|part| !wild(part)).collect();
        if fixed.is_empty() {
            return Some(Self { operator, version: None });
        }
        let version = fixed.join(".").parse().ok().filter(Version::is_ordered)?;
        Some(Self { operator, version: Some(version) })
    }

    fn admits(&self, version: &Version) -> bool {
        let Some(bound) = &self.version else { return true };
        let given = bound.numbers.len();
        let order = if given < 3 && !bound.is_prerelease() {
            version.compare_numbers(bound, given)
        } else if bound.build.is_empty() {
            version.compare_release(bound)
        } else {
            version.partial_cmp(bound).unwrap_or(Ordering::Equal)
        };
        let shares = |count: usize| version.compare_numbers(bound, count.min(given)).is_eq();
        match self.operator {
            ">=" => order.is_ge() && version.compare_release(bound).is_ge(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            "<" => order.is_lt(),
            "!=" => order.is_ne(),
            "~" | "~>" => order.is_ge() && shares(2),
            // As in semver ranges, a caret fixes every number up to the first that is not zero.
            "^" => {
                order.is_ge() && shares(1 + bound.numbers.iter().take_while(|&&n| n == 0).count())
            }
            _ => order.is_eq(),
        }
    }
}

impl FromStr for VersionRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bounds = |part: &str| {
            let spelled = part.split_once(" - ").map(|(low, high)| format!(">={low}, <={high}"));
            let mut rest = spelled.as_deref().unwrap_or(part).trim();
            let mut bounds = vec![Bound::take(&mut rest)?];
            while !rest.is_empty() {
                bounds.push(Bound::take(&mut rest)?);
            }
            Some(bounds)
        };
        let any_of = text.split("||").map(bounds).collect::<Option<_>>().ok_or_else(|| {
            Error::input(format!("`{text}` is not a version range"))
                .hint("write it like `>=1.8, <1.9`, `~1.8` or `1.8.x`")
        })?;
        Ok(Self { text: text.into(), any_of })
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn orders_versions_as_upstreams_mean_them() {
        let rising = "v1.2 1.9.0-alpha.2 1.9.0-alpha.10 1.9.0-rc.1 v1.9.0 v1.9.0+rke2r2 v1.9.0+rke2r10 \
                      1.10.0 2.11.100-build2023051513 3.12.003 3.12.010";
        let versions: Vec<_> = rising.split(' ').map(version).collect();
        for pair in versions.windows(2) {
            assert!(pair[0] < pair[1], "{} < {}", pair[0], pair[1]);
        }
        assert_eq!(version("v1.2"), version("1.2.0"));
        assert_eq!(version("main").partial_cmp(&version("1.0")), None);
        assert_ne!(version("release-1"), version("release-2"));
    }

    #[test]
    fn flux_picks_only_among_versions_with_two_dots() {
        for taken in "1.2.3 v2025.07.03 2024.01.15 v1.2-rc.1 v1.2.0-x.Y.0+a-b 1.0.0+01".split(' ') {
            assert!(version(taken).is_semver_to_flux(), "{taken}");
        }
        let skipped = "20240115 2024-01-15 2024.01 v1.2-5 1.2.3.4 V1.2.3 2024.01.15-01 1.2.3- \
                       1.2.3-a_b v1.2.beta";
        for text in skipped.split(' ') {
            assert!(!version(text).is_semver_to_flux(), "{text}");
        }
    }

    #[test]
    fn ranges_admit_what_they_say() {
        for (range, inside, outside) in [
            (">=1.8, <1.9", "v1.8.3", "v1.9.0-rc.1"),
            (">=1.9", "v1.9.1-rc.1", "v1.9.0-rc.1"),
            (">= 1.8 < 1.9", "v1.8.0", "v1.7.4"),
            ("<=1.8", "1.8.9", "1.9.0"),
            ("~1.8.2", "1.8.10", "1.9.0"),
            ("^0.7.1", "0.7.9", "0.8.0"),
            ("^1.2", "1.9.0", "2.0.0"),
            ("1.7.x || 1.9", "1.9.5", "1.8.0"),
            ("1.2 - 1.4", "1.4.7", "1.5.0"),
            ("=1.29.8", "v1.29.8+rke2r1", "v1.29.9"),
            (">=1.29.8+rke2r2", "v1.29.8+rke2r10", "v1.29.8+rke2r1"),
            ("*", "0.0.1", "main"),
        ] {
            let range: VersionRange = range.parse().unwrap();
            assert!(range.matches(&version(inside)), "{inside} in {range}");
            assert!(!range.matches(&version(outside)), "{outside} not in {range}");
        }
        for wrong in ["", ">=", "newest", ">=1.8, oops"] {
            assert!(wrong.parse::<VersionRange>().is_err(), "{wrong:?}");
        }
    }
}
