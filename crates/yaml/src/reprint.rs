//! A document that was read from text and then changed, written as go-yaml v3 writes it: with its
//! order, quoting and comments, and with its indentation made regular.

use rustc_hash::FxHashMap;

use crate::parse::{Marks, parse_marked};
use crate::quoting::{ESCAPES, is_special, style_for};
use crate::scalar::implied_tag;
use crate::{Node, Origin, Scalar, Style, Tag, refold};

/// `after` is `before` with changes, and `before` is what `source` parses to. Aliases stay if it
/// comes from [`parse_unexpanded`](crate::parse_unexpanded).
pub fn reprint(source: &str, before: &Node, after: &Node) -> String {
    let lines: Vec<_> = source.lines().collect();
    let (comments, last) = (Comments::find(&lines, before), lines.len() as u32);
    let marked = source.contains('&').then(|| parse_marked(source, &Origin::local("")).ok());
    let marks = marked.flatten().map(|(_, marks)| marks).unwrap_or_default();
    let mut printer = Printer { out: String::new(), comments, marks, next: 1, last, before };
    printer.block(after, 0);
    printer.comments_above(last + 1, 0, 0);
    printer.out
}

#[derive(Default)]
struct Comments<'a> {
    /// Lines that hold only a comment, with its column; or nothing, as `""`.
    whole: FxHashMap<u32, (usize, &'a str)>,
    trailing: FxHashMap<u32, &'a str>,
}

impl<'a> Comments<'a> {
    fn find(lines: &[&'a str], document: &Node) -> Self {
        let mut scalars = Vec::new();
        collect_scalars(document, &mut scalars);
        let starts: FxHashMap<_, _> =
            scalars.iter().filter_map(|node| Some((node.pos().line()?, *node))).collect();
        let mut comments = Self::default();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut number = 0;
        while let Some(line) = lines.get(number) {
            number += 1;
            let last = starts.get(&(number as u32));
            let style = last.and_then(|node| node.scalar()).map(Scalar::style);
            let from =
                last.and_then(|node| node.pos().column()).map_or(0, |column| column as usize - 1);
            if line.trim().is_empty() || line.trim_start().starts_with('#') {
                comments.whole.insert(number as u32, (indent(line), line.trim()));
            } else if let Some(comment) = line.get(from..).and_then(|rest| trailing(rest, style)) {
                comments.trailing.insert(number as u32, comment);
            }
            if matches!(style, Some(Style::Literal | Style::Folded)) {
                let body = lines[number..]
                    .iter()
                    .find(|line| !line.trim().is_empty())
                    .map_or(0, |line| indent(line));
                let inside = |next: &&&str| {
                    next.trim().is_empty() || indent(next) >= body.max(indent(line) + 1)
                };
                let block: Vec<_> = lines[number..].iter().take_while(inside).collect();
                number +=
                    block.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |at| at + 1);
            }
        }
        comments
    }
}

/// In the order of the text.
fn collect_scalars<'a>(node: &'a Node, out: &mut Vec<&'a Node>) {
    out.extend(
        node.scalar().filter(|scalar| !scalar.is_null() || !scalar.text().is_empty()).map(|_| node),
    );
    node.items().iter().for_each(|item| collect_scalars(item, out));
    node.pairs().iter().for_each(|(key, value)| {
        [key, value].into_iter().for_each(|child| collect_scalars(child, out))
    });
}

/// The comment in the rest of a line, which starts with a scalar in `style`.
fn trailing(rest: &str, style: Option<Style>) -> Option<&str> {
    let mut chars = rest.char_indices().skip(1);
    let mut end = 0;
    while let (Some(style @ (Style::Single | Style::Double)), Some((at, c))) = (style, chars.next())
    {
        match (style, c) {
            (Style::Double, '\\') => _ = chars.next(),
            (Style::Single, '\'') if rest[at + 1..].starts_with('\'') => _ = chars.next(),
            (Style::Double, '"') | (Style::Single, '\'') => {
                end = at;
                break;
            }
            _ => end = rest.len(),
        }
    }
    rest[end..].find(" #").map(|at| rest[end + at + 1..].trim_end())
}

struct Printer<'a> {
    out: String,
    comments: Comments<'a>,
    marks: Marks,
    /// The first line whose comment has not been written.
    next: u32,
    /// The last line of the source.
    last: u32,
    before: &'a Node,
}

impl Printer<'_> {
    /// The line of the source on which a node stands; `None` if it is new.
    fn line_of(&self, node: &Node) -> Option<u32> {
        node.pos().line().filter(|_| node.pos().origin() == self.before.pos().origin())
    }

    /// Writes the comments up to `line`, where a node starts in `column`. A blank line stays only
    /// after a comment, or before one that another blank line or the end follows.
    fn comments_above(&mut self, line: u32, column: usize, indent: usize) {
        let pending: Vec<_> =
            (self.next..line).filter_map(|at| self.comments.whole.get(&at).copied()).collect();
        self.next = self.next.max(line);
        let mut after_comment = false;
        for (at, &(own_column, text)) in pending.iter().enumerate() {
            let detached = || {
                let mut rest = pending[at + 1..].iter().skip_while(|line| line.1.is_empty());
                rest.next().is_some() && (line > self.last || rest.any(|line| line.1.is_empty()))
            };
            if !text.is_empty() {
                let deeper = own_column
                    .saturating_sub(column)
                    .min(self.last_indent().saturating_sub(indent));
                self.out.extend([" ".repeat(indent + deeper).as_str(), text, "\n"]);
            } else if after_comment
                || (detached() && !self.out.is_empty() && (at == 0 || !self.out.ends_with("\n\n")))
            {
                self.out.push('\n');
            }
            after_comment = !text.is_empty();
        }
    }

    /// A comment right under the last entry belongs to it, and so comes before a new one.
    fn foot_comment(&mut self) {
        let is_comment = |line: &u32| self.comments.whole.contains_key(line);
        let first = (self.next..=self.last).rev().take_while(is_comment).last();
        if first.is_some_and(|line| !self.comments.whole[&line].1.is_empty()) {
            self.comments_above(self.last + 1, 0, 0);
            self.out.push('\n');
        }
    }

    fn last_indent(&self) -> usize {
        let last = self.out.lines().next_back().unwrap_or_default();
        last.len() - last.trim_start_matches([' ', '-']).len()
    }

    /// Starts the line of a key or a dash, unless a dash has started it.
    fn start(&mut self, node: &Node, indent: usize) {
        if self.out.is_empty() || self.out.ends_with('\n') {
            if let Some(line) = self.line_of(node) {
                self.comments_above(line, node.pos().column().unwrap_or(1) as usize - 1, indent);
            } else if indent == 0 {
                self.foot_comment();
            }
            self.out.push_str(&" ".repeat(indent));
        }
    }

    fn end_line(&mut self, node: &Node) {
        if let Some(comment) =
            self.line_of(node).and_then(|line| self.comments.trailing.remove(&line))
        {
            self.out.extend([" ", comment]);
        }
        self.out.push('\n');
    }

    /// Writes the node's anchor, if it has one, between `before` and `after`.
    fn anchor(&mut self, before: &str, node: &Node, after: &str) {
        if let Some(name) = self.line_of(node).and_then(|_| self.marks.anchor(node)) {
            self.out.extend([before, "&", name, after]);
        }
    }

    fn block(&mut self, node: &Node, indent: usize) {
        if is_inline(node) {
            return self.inline(node, indent.max(2));
        }
        if self.out.is_empty() || self.out.ends_with("- ") {
            self.anchor("", node, "\n");
        }
        for item in node.items() {
            self.start(item, indent);
            self.out.push_str("- ");
            self.block(item, indent + 2);
        }
        for (key, value) in node.pairs() {
            self.start(key, indent);
            self.flow(key, false);
            self.out.push(':');
            if !is_inline(value) {
                self.anchor(" ", value, "");
                self.end_line(key);
                self.block(value, if value.is_seq() { indent } else { indent + 2 });
                continue;
            }
            self.out.push(' ');
            self.inline(value, indent + 2);
        }
    }

    fn inline(&mut self, node: &Node, indent: usize) {
        let is_block = |scalar: &&Scalar| match scalar.style() {
            Style::Literal | Style::Folded => true,
            Style::Plain => scalar.text().contains('\n'),
            _ => false,
        };
        let Some(scalar) =
            node.scalar().filter(is_block).filter(|scalar| refold::fits_a_block(scalar.text()))
        else {
            self.flow(node, false);
            self.out.truncate(self.out.trim_end_matches(' ').len());
            return self.end_line(node);
        };
        let (text, folded) = (scalar.text(), scalar.style() == Style::Folded);
        self.anchor("", node, " ");
        self.out.push(if folded { '>' } else { '|' });
        self.out.push_str(if text.starts_with([' ', '\n']) { "2" } else { "" });
        self.out.push_str(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        self.end_line(node);
        for line in text.split_inclusive('\n') {
            let margin = " ".repeat(if line == "\n" { 0 } else { indent });
            let parted = folded && line.ends_with('\n') && !line.starts_with([' ', '\t', '\n']);
            self.out.extend([
                margin.as_str(),
                line.trim_end_matches('\n'),
                if parted { "\n\n" } else { "\n" },
            ]);
        }
    }

    fn flow(&mut self, node: &Node, inside: bool) {
        self.anchor("", node, " ");
        if self.marks.is_alias(node) {
            return self.out.push_str(node.text().unwrap_or_default());
        }
        if let Some(scalar) = node.scalar() {
            return self.out.push_str(&one_line(scalar, inside));
        }
        self.out.push(if node.is_map() { '{' } else { '[' });
        let members = node.pairs().iter().map(|(key, value)| (Some(key), value));
        for (at, (key, value)) in
            members.chain(node.items().iter().map(|item| (None, item))).enumerate()
        {
            self.out.push_str(if at > 0 { ", " } else { "" });
            if let Some(key) = key {
                self.flow(key, true);
                self.out.push_str(": ");
            }
            self.flow(value, true);
        }
        self.out.push(if node.is_map() { '}' } else { ']' });
    }
}

fn is_inline(node: &Node) -> bool {
    node.is_flow() || (node.items().is_empty() && node.pairs().is_empty())
}

fn one_line(scalar: &Scalar, in_flow: bool) -> String {
    let text = scalar.text();
    let implied = implied_tag(text);
    let needs_escapes = text.contains(|c| c == '\n' || is_special(c));
    let style = match scalar.style() {
        Style::Plain if scalar.tag() == Tag::Str && implied != Tag::Str => Style::Double,
        Style::Plain | Style::Single if needs_escapes => Style::Double,
        Style::Plain
            if in_flow
                && (text.is_empty() || text.contains([',', '[', ']', '{', '}', ':', '?'])) =>
        {
            Style::Single
        }
        Style::Plain if style_for(text) == Style::Single => Style::Single,
        Style::Literal | Style::Folded => Style::Double,
        style => style,
    };
    let tag = match scalar.tag() {
        Tag::Int if implied != Tag::Int => "!!int ",
        Tag::Float if implied != Tag::Float => "!!float ",
        Tag::Bool if implied != Tag::Bool => "!!bool ",
        Tag::Str if text == "<<" && style == Style::Plain => "!!merge ",
        Tag::Null if implied != Tag::Null => "!!null ",
        _ => "",
    };
    let escape = |c: char| match ESCAPES.iter().find(|(escaped, _)| *escaped == c && c != '\u{a0}')
    {
        Some((_, letter)) => format!("\\{letter}"),
        None if !is_special(c) => c.into(),
        None if c <= '\u{ff}' => format!("\\x{:02X}", c as u32),
        None if c <= '\u{ffff}' => format!("\\u{:04X}", c as u32),
        None => format!("\\U{:08X}", c as u32),
    };
    match style {
        Style::Single => format!("{tag}'{}'", text.replace('\'', "''")),
        Style::Double => format!("{tag}\"{}\"", text.chars().map(escape).collect::<String>()),
        _ => format!("{tag}{text}"),
    }
}
