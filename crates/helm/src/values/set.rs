//! The syntax of `--set` and its variants: `a.b[0].c=1,d={x,y}`.

use unitsmith_yaml::{Node, Scalar, Style, Tag};

use super::sources::Step;
use crate::go::{json_parse, yaml};
use crate::value::Value;

/// Helm's limits on one key.
const LARGEST_INDEX: usize = 65_536;
const MOST_LEVELS: usize = 30;

/// Which of helm's flags a text was given to. helm applies them in this order, after the files.
#[derive(Clone, Copy)]
pub enum SetKind<'a> {
    /// `--set-json`: each value is JSON, or the whole text is one JSON object.
    Json,
    /// `--set`: booleans, null and whole numbers have their types.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-file`: each value is a path, and this returns its content or why it cannot.
    File(&'a dyn Fn(&str) -> Result<String, String>),
    /// `--set-literal`: one key, and all the rest is its value.
    Literal,
}

pub(super) type Assignment = (Vec<Step>, Node);

/// A string that no reader takes for another type.
fn string(text: &str) -> Node {
    Scalar::new(text, Style::Double, Tag::Str).into()
}

fn quote_strings(node: &Node) -> Node {
    match node.as_str() {
        Some(text) => string(text),
        None if node.is_seq() => Node::seq(node.items().iter().map(quote_strings)),
        None if node.is_map() => {
            Node::map(node.entries().map(|(key, own)| (string(key), quote_strings(own))))
        }
        None => node.clone(),
    }
}

/// The JSON value that `text` starts with, and what follows it.
pub(super) fn json(text: &str) -> Result<(Node, &str), String> {
    let (value, length) =
        json_parse::decode_start(&Value::from(text)).map_err(|_| "a value is no JSON")?;
    let node = yaml::to_node(&value).map_err(|why| why.message().to_string())?;
    Ok((quote_strings(&node), &text[length..]))
}

/// The assignments in `text`, or what is wrong with it. No complaint quotes a value.
pub(super) fn parse(text: &str, kind: SetKind) -> Result<Vec<Assignment>, String> {
    let mut reader = Reader { rest: text, kind };
    let mut assignments = Vec::new();
    while !reader.rest.is_empty() {
        assignments.push((reader.path()?, reader.value()?));
    }
    Ok(assignments)
}

struct Reader<'a> {
    rest: &'a str,
    kind: SetKind<'a>,
}

impl Reader<'_> {
    /// The text up to one of `stops` that has no backslash before it, and that stop.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let is_literal = matches!(self.kind, SetKind::Literal);
        let (mut chars, mut text) = (self.rest.chars(), String::new());
        let stop = loop {
            match chars.next() {
                Some('\\') if !is_literal => text.extend(chars.next()),
                Some(c) if !stops.contains(c) || (is_literal && c == ',') => text.push(c),
                stop => break stop,
            }
        };
        self.rest = chars.as_str();
        (text, stop)
    }

    fn path(&mut self) -> Result<Vec<Step>, String> {
        let mut path = Vec::new();
        while path.len() <= 2 * MOST_LEVELS {
            let (key, mut stop) = self.until("=[,.");
            path.push(Step::Key((*key).into()));
            while stop == Some('[') && path.len() <= 2 * MOST_LEVELS {
                let index = self.until("]").0.parse().ok().filter(|index| *index <= LARGEST_INDEX);
                let (stray, next) = self.until("=[.");
                let index = index.filter(|_| stray.is_empty());
                path.push(Step::Index(
                    index.ok_or(format!(
                        "an index must be from 0 to {LARGEST_INDEX}, in brackets"
                    ))?,
                ));
                stop = next;
            }
            let levels = path.iter().filter(|step| matches!(step, Step::Key(_))).count();
            match stop {
                Some('=') if levels <= MOST_LEVELS + 1 => return Ok(path),
                Some('=' | '.' | '[') => {}
                _ => {
                    return Err(
                        "a key has no `=` and value; write a comma in a value as `\\,`".into()
                    );
                }
            }
        }
        Err(format!("a key has more than {MOST_LEVELS} levels"))
    }

    fn value(&mut self) -> Result<Node, String> {
        match self.kind {
            SetKind::Literal => Ok(string(std::mem::take(&mut self.rest))),
            SetKind::Json => {
                let text = self.rest.trim_start();
                let is_absent = text.is_empty() || text.starts_with(',');
                let (value, rest) = if is_absent { (Node::null(), text) } else { json(text)? };
                self.rest = rest.strip_prefix(',').unwrap_or(rest);
                Ok(value)
            }
            _ if self.rest.is_empty() => Ok(string("")),
            _ if self.rest.starts_with('{') => {
                self.rest = &self.rest[1..];
                let mut items = Vec::new();
                loop {
                    let (text, stop) = self.until(",}");
                    items.push(self.scalar(&text)?);
                    if stop.ok_or("a list must end with `}`")? == '}' {
                        self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
                        return Ok(Node::seq(items));
                    }
                }
            }
            _ => {
                let (text, _) = self.until(",");
                self.scalar(&text)
            }
        }
    }

    fn scalar(&self, text: &str) -> Result<Node, String> {
        Ok(match (self.kind, &*text.to_ascii_lowercase()) {
            (SetKind::File(read), _) => string(&read(text)?),
            (SetKind::Typed, "true") => true.into(),
            (SetKind::Typed, "false") => false.into(),
            (SetKind::Typed, "null") => Node::null(),
            // Helm keeps `007` as it is written.
            (SetKind::Typed, _) if text == "0" || !text.starts_with('0') => {
                text.parse::<i64>().map_or_else(|_| string(text), Node::from)
            }
            _ => string(text),
        })
    }
}
