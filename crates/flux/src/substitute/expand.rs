//! Flux's `${…}` over text. It looks like the shell's, and differs where noted.

use unitsmith_model::{Error, Result};

use super::glob;

const MAX_NESTING: usize = 32;
const MAX_GROWTH: usize = 16 << 20;

/// What becomes of a variable that has neither a value nor a default.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unset {
    /// It disappears, as in Flux.
    Blank,
    /// It stays as it was written.
    Keep,
    /// It may get a value later, so it stays even if it has a default, and does not count as unset.
    Open,
}

/// The result of [`expand`], with the variables that a caller may want to warn of.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Expansion {
    /// The text after substitution.
    pub text: String,
    /// Variables that were needed and have no value.
    pub unset: Vec<String>,
    /// Variables that were needed and are empty.
    pub empty: Vec<String>,
}

/// Expands each `${…}`, and turns `$$` into `$`. Fails where Flux does, on what is malformed.
pub fn expand<'v>(
    text: &str,
    lookup: &dyn Fn(&str) -> Option<&'v str>,
    unset: Unset,
) -> Result<Expansion> {
    let mut parser = Parser { rest: text, lookup, unset, out: Expansion::default() };
    while let Some(at) = parser.rest.find('$') {
        parser.out.text += &parser.rest[..at];
        parser.rest = &parser.rest[at..];
        let piece = match parser.rest.starts_with("${") {
            true => parser.expression(0)?,
            false => parser.eat(&["$$", "$"]).map_or("", |_| "$").into(),
        };
        parser.out.text += &piece;
        if parser.out.text.len() > text.len() + MAX_GROWTH {
            return Err(too_large());
        }
    }
    parser.out.text += parser.rest;
    Ok(parser.out)
}

fn too_large() -> Error {
    Error::input(format!("substitution adds more than {} MiB to one value", MAX_GROWTH >> 20))
}

struct Parser<'a, 'v> {
    rest: &'a str,
    lookup: &'a dyn Fn(&str) -> Option<&'v str>,
    unset: Unset,
    out: Expansion,
}

impl Parser<'_, '_> {
    fn eat(&mut self, marks: &[&'static str]) -> Option<&'static str> {
        let mark = marks.iter().find(|mark| self.rest.starts_with(**mark))?;
        self.rest = &self.rest[mark.len()..];
        Some(mark)
    }

    fn expression(&mut self, depth: usize) -> Result<String> {
        if depth > MAX_NESTING {
            return Err(Error::input(format!("variables nest more than {MAX_NESTING} deep")));
        }
        let source = self.rest;
        let length = self.eat(&["${#", "${"]) == Some("${#");
        let tail =
            self.rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let name = &self.rest[..self.rest.len() - tail.len()];
        self.rest = tail;
        let malformed = || {
            Error::input(format!("`${{{name}…` is not an expression that Flux can substitute"))
                .hint("write `$${` for a `${` that is meant for a shell")
        };
        let found = (self.lookup)(name);
        let value = found.unwrap_or_default();

        // Flux reads all five as "this, if the variable is empty".
        let defaults = !length && self.eat(&[":=", ":-", ":?", ":+", "="]).is_some();
        let result = match () {
            () if name.is_empty() => None,
            () if length => Some(value.len().to_string()),
            () if defaults => self
                .default(depth)?
                .map(|default| if value.is_empty() { default } else { value.into() }),
            () => self.function(value, depth)?,
        };
        let result = result.filter(|_| self.eat(&["}"]).is_some()).ok_or_else(malformed)?;
        let written = &source[..source.len() - self.rest.len()];
        match found {
            None if self.unset == Unset::Open => return Ok(written.into()),
            None if !defaults => {
                self.out.unset.push(name.into());
                if self.unset == Unset::Keep {
                    return Ok(written.into());
                }
            }
            Some("") if !defaults => self.out.empty.push(name.into()),
            _ => {}
        }
        Ok(result)
    }

    fn default(&mut self, depth: usize) -> Result<Option<String>> {
        let mut text = String::new();
        while !self.rest.starts_with('}') {
            let Some(piece) = self.argument(&['}'], false, depth)? else { return Ok(None) };
            text += &piece;
            if text.len() > MAX_GROWTH {
                return Err(too_large());
            }
        }
        Ok(Some(text))
    }

    /// A nested expression, or text up to one or to an `end`. None if there is neither.
    fn argument(&mut self, ends: &[char], escapes: bool, depth: usize) -> Result<Option<String>> {
        if self.rest.starts_with("${") {
            return self.expression(depth + 1).map(Some);
        }
        let mut text = String::new();
        while let Some(letter) = self
            .rest
            .chars()
            .next()
            .filter(|letter| !ends.contains(letter) && !self.rest.starts_with("${"))
        {
            match escapes.then(|| self.eat(&["\\/", "\\\\", "$$"])).flatten() {
                Some(escaped) => text += &escaped[1..],
                None => {
                    text.push(letter);
                    self.rest = &self.rest[letter.len_utf8()..];
                }
            }
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn function(&mut self, value: &str, depth: usize) -> Result<Option<String>> {
        let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
        let marks = ["^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];
        Ok(match self.eat(&marks) {
            None => Some(value.into()),
            Some("^^") => Some(value.to_uppercase()),
            Some("^") => Some(first.to_uppercase() + others),
            Some(",,") => Some(value.to_lowercase()),
            Some(",") => Some(first.to_lowercase() + others),
            Some(":") => self.substring(value, depth)?,
            Some(mark) if mark.starts_with('/') => self.replace(value, mark, depth)?,
            Some(mark) => self
                .argument(&['}'], false, depth)?
                .map(|pattern| glob::trim(value, &pattern, mark)),
        })
    }

    /// Offsets count bytes. One that is no number leaves the value whole.
    fn substring(&mut self, value: &str, depth: usize) -> Result<Option<String>> {
        let Some(offset) = self.argument(&[':', '}'], false, depth)? else { return Ok(None) };
        let length = match self.eat(&[":"]) {
            Some(_) => self.argument(&['}'], false, depth)?,
            None => Some(value.len().to_string()),
        };
        let Some(length) = length else { return Ok(None) };
        let (Ok(offset), Ok(length)) = (offset.parse::<isize>(), length.parse::<isize>()) else {
            return Ok(Some(value.into()));
        };
        let start = if offset < 0 {
            value.len().saturating_add_signed(offset)
        } else {
            offset.unsigned_abs()
        };
        let bytes = value.as_bytes().get(start..).unwrap_or_default();
        Ok(usize::try_from(length)
            .ok()
            .map(|length| String::from_utf8_lossy(&bytes[..length.min(bytes.len())]).into()))
    }

    /// The pattern is plain text here, not a glob.
    fn replace(&mut self, value: &str, mark: &str, depth: usize) -> Result<Option<String>> {
        let Some(old) = self.argument(&['/'], true, depth)?.filter(|_| self.eat(&["/"]).is_some())
        else {
            return Ok(None);
        };
        let new = self.argument(&['}'], true, depth)?.unwrap_or_default();
        if value.len().saturating_mul(new.len()) > MAX_GROWTH && mark == "//" {
            return Err(too_large());
        }
        Ok(Some(match mark {
            "//" => value.replace(&old, &new),
            "/#" => value.strip_prefix(&old).map_or(value.into(), |rest| new + rest),
            "/%" => value.strip_suffix(&old).map_or(value.into(), |rest| rest.to_string() + &new),
            _ => value.replacen(&old, &new, 1),
        }))
    }
}
