//! A field that differs between any two renders, as one with a random value or the time does.
//!
//! Such a field would show as a change in every diff. The render records where it is, and which
//! text around it is steady, so that a diff can ignore the random part and still compare the rest.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use unitsmith_yaml::Node;

/// Where an object varies between renders, and which parts of that value stay the same.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varying {
    /// Keys and list indices.
    pub path: Vec<String>,
    /// If only some words of a text vary: the text before, between and after them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steady: Vec<String>,
    /// The field holds that text in base64, as a Secret's `data` does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub encoded: bool,
}

impl Varying {
    /// Nothing of the field is steady.
    pub fn whole(path: Vec<String>) -> Self {
        Self { path, ..Self::default() }
    }

    /// The text that the field's `value` stands for.
    pub fn text(&self, value: &Node) -> Option<String> {
        match self.encoded {
            true => String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok(),
            false => value.as_str().map(String::from),
        }
    }

    /// What `value` has between the steady parts. None if it lacks one of those.
    pub fn words(&self, value: &Node) -> Option<Vec<String>> {
        let [first, middle @ .., last] = &self.steady[..] else { return None };
        let text = self.text(value)?;
        let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
        let mut words = Vec::new();
        for part in middle {
            let (word, after) = rest.split_once(part)?;
            words.push(word.into());
            rest = after;
        }
        words.push(rest.into());
        Some(words)
    }

    /// The value that has `words` between the steady parts.
    pub fn filled<'a>(&self, mut words: impl Iterator<Item = &'a str>) -> Node {
        let mut text = String::new();
        for (at, part) in self.steady.iter().enumerate() {
            text.extend(if at > 0 { words.next() } else { None });
            text.push_str(part);
        }
        if self.encoded { BASE64_STANDARD.encode(text).into() } else { text.into() }
    }

    /// `value` with `word` in the place of all that varies.
    pub fn fixed(&self, value: &Node, word: &str) -> Node {
        match self.words(value) {
            Some(_) => self.filled(std::iter::repeat(word)),
            None => word.into(),
        }
    }
}

/// The field at a path of keys and list indices.
pub fn field_at<'a>(root: &'a Node, path: &[String]) -> Option<&'a Node> {
    path.iter().try_fold(root, |node, step| match step.parse::<usize>() {
        Ok(index) if node.is_seq() => node.items().get(index),
        _ => node.get(step),
    })
}

/// [`field_at`], for changing the field. It creates nothing that is missing.
pub fn field_at_mut<'a>(root: &'a mut Node, path: &[String]) -> Option<&'a mut Node> {
    path.iter().try_fold(root, |node, step| match step.parse::<usize>() {
        Ok(index) if node.is_seq() => node.items_mut().get_mut(index),
        _ => node.get_mut(step),
    })
}
