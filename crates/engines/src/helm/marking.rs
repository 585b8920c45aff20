//! Carries what the engine knows of each span of its output over to the objects parsed from it.
//!
//! A position survives kustomize, so that is where a field's template line and values go. A taint
//! does not. So a second copy of the objects gets brackets around each volatile span, is built like
//! the first, and shows by its brackets where those spans have ended up.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use unitsmith_helm::{Encoding, Rendered, Role, Selection, Span, Taint};
use unitsmith_yaml::{Node, Pos, Style};

use crate::volatile::bracketed;

/// Under a branch that the clock chose, these stay as they are, so that patches find the object.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "name", "namespace"];

/// The spans of all that a chart has printed, with their ranges in that text.
#[derive(Default)]
pub(super) struct Marking {
    /// The offset of each line. Empty if there are no spans.
    lines: Vec<usize>,
    /// Each range with its text.
    volatile: Vec<(Range<usize>, String)>,
    encodings: Vec<Encoding>,
    /// Empty unless origins were traced.
    traced: Vec<Span>,
    /// Each file of `crds/` with its range, if origins were traced.
    files: Vec<(Range<usize>, Pos)>,
}

impl Marking {
    /// `text` is what `rendered` prints for `selection`.
    pub(super) fn new(
        text: &[u8],
        rendered: Rendered,
        selection: &Selection,
        traced: bool,
    ) -> Self {
        let (mut marking, mut done) =
            (Self { encodings: rendered.encodings, ..Self::default() }, 0);
        for manifest in rendered.manifests.into_iter().filter(|own| selection.admits(own)) {
            let head = format!("# Source: {}\n", manifest.template);
            let Some(found) = memmem::find(&text[done..], head.as_bytes()) else { break };
            let start = done + found + head.len();
            done = text.len().min(start + manifest.text.trim_ascii_end().len());
            if traced && manifest.role == Role::Crd {
                marking.files.push((start..done, Pos::new(&manifest.origin, 0, 0)));
            }
            for span in manifest.spans {
                let range = start + span.range.start..start + span.range.end;
                if span.taint.has(Taint::VOLATILE) {
                    let own = String::from_utf8_lossy(&manifest.text[span.range.clone()]);
                    match marking.volatile.last_mut().filter(|(last, _)| last.end == range.start) {
                        Some((last, earlier)) => {
                            last.end = range.end;
                            earlier.push_str(&own);
                        }
                        None => marking.volatile.push((range.clone(), own.into())),
                    }
                }
                marking.traced.extend(traced.then_some(Span { range, ..span }));
            }
        }
        if traced || marking.varies() {
            let later = memchr::memchr_iter(b'\n', text).map(|at| at + 1);
            marking.lines = [0].into_iter().chain(later).chain([text.len()]).collect();
        }
        marking
    }

    pub(super) fn varies(&self) -> bool {
        !self.volatile.is_empty()
    }

    pub(super) fn is_traced(&self) -> bool {
        !self.traced.is_empty() || !self.files.is_empty()
    }

    fn line(&self, index: usize) -> usize {
        self.lines.get(index).or(self.lines.last()).copied().unwrap_or(0)
    }

    fn offset(&self, pos: &Pos) -> usize {
        self.line(pos.line().unwrap_or(1) as usize - 1) + pos.column().unwrap_or(1) as usize - 1
    }

    /// Where each scalar of `root` starts, in order. One ends before the next starts.
    fn starts(&self, root: &Node) -> Vec<usize> {
        let (mut starts, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            starts.extend(node.scalar().map(|_| self.offset(node.pos())));
            pending.extend(node.pairs().iter().flat_map(|(key, value)| [key, value]));
            pending.extend(node.items());
        }
        starts.sort_unstable();
        starts
    }

    /// The text that a scalar was read from: as many lines as it can have, up to the next scalar.
    fn extent(&self, node: &Node, starts: &[usize]) -> Range<usize> {
        let start = self.offset(node.pos());
        let Some(scalar) = node.scalar() else { return start..start + 1 };
        let next = starts.get(starts.partition_point(|other| *other <= start));
        let line = node.pos().line().unwrap_or(1) as usize;
        let is_one_line = start + scalar.text().len() < self.line(line);
        let end = match scalar.style() {
            Style::Plain if is_one_line => start + scalar.text().len(),
            Style::Single | Style::Double if is_one_line => self.line(line),
            Style::Literal => self.line(line + scalar.text().lines().count()),
            _ => self.line(line + scalar.text().split_whitespace().count()),
        };
        start..next.map_or(end, |next| end.min(*next))
    }

    /// Moves each part of an object to the template line that printed it.
    pub(super) fn place(&self, object: &mut Node) {
        self.place_within(object, &self.starts(object));
    }

    fn place_within(&self, node: &mut Node, starts: &[usize]) {
        let extent = self.extent(node, starts);
        let from =
            &self.traced[self.traced.partition_point(|span| span.range.end <= extent.start)..];
        let spans = &from[..from.partition_point(|span| {
            span.range.start <= extent.start.max(extent.end.saturating_sub(1))
        })];
        let mut values = Vec::new();
        for value in spans.iter().filter_map(|span| span.value.as_deref()) {
            let value = (value.path.clone(), value.pos.clone());
            if node.scalar().is_some() && !values.contains(&value) {
                values.push(value);
            }
        }
        let file = self.files.iter().find(|(range, _)| range.contains(&extent.start));
        let template =
            spans.iter().find_map(|span| span.template.origin().zip(span.template.line()));
        let pos = match (file.and_then(|(range, pos)| Some((range, pos.origin()?))), template) {
            (Some((range, origin)), _) => {
                let above = self.lines.partition_point(|line| *line < range.start) as u32;
                Pos::new(origin, node.pos().line().unwrap_or(0).saturating_sub(above), 0)
            }
            (None, Some((origin, line))) if values.is_empty() => Pos::new(origin, line, 0),
            (None, Some((origin, line))) => Pos::new(&origin.showing(values), line, 0),
            (None, None) => node.pos().origin().map(|own| Pos::new(own, 0, 0)).unwrap_or_default(),
        };
        *node = std::mem::take(node).placed(&pos);
        node.items_mut().iter_mut().for_each(|item| self.place_within(item, starts));
        for (key, value) in node.pairs_mut() {
            self.place_within(key, starts);
            self.place_within(value, starts);
        }
    }

    /// Puts brackets around each volatile span of an object.
    pub(super) fn bracket(&self, object: &mut Node) {
        let (starts, is_secret) = (self.starts(object), object.str_at(&["kind"]) == Some("Secret"));
        self.bracket_within(object, &starts, is_secret);
    }

    /// Says whether `node` has any.
    fn bracket_within(&self, node: &mut Node, starts: &[usize], is_secret: bool) -> bool {
        if let Some(text) = self.with_brackets(node, starts, is_secret) {
            *node = Node::from(text).placed(node.pos());
            return true;
        }
        let mut found = false;
        for item in node.items_mut() {
            found |= self.bracket_within(item, starts, is_secret);
        }
        for (key, value) in node.pairs_mut() {
            let name = key.text().unwrap_or_default();
            let other_key = self.with_brackets(key, starts, false);
            let stays = other_key.is_some() && IDENTITY.contains(&name);
            if stays || self.bracket_within(value, starts, is_secret && name != "stringData") {
                found = true;
            } else if let Some(text) = other_key {
                (*key, found) = (Node::from(text).placed(key.pos()), true);
            }
        }
        found
    }

    fn with_brackets(&self, node: &Node, starts: &[usize], is_secret: bool) -> Option<String> {
        let (text, extent) = (node.text().filter(|_| !node.is_null())?, self.extent(node, starts));
        let from =
            &self.volatile[self.volatile.partition_point(|(own, _)| own.end <= extent.start)..];
        let spans = &from[..from.partition_point(|(own, _)| own.start < extent.end)];
        if spans.is_empty() {
            return None;
        }
        let encoding = self.encodings.iter().find(|own| is_secret && own.encoded == text);
        if let Some(Encoding { plain, volatile, .. }) = encoding {
            return Some(BASE64_STANDARD.encode(bracketed(plain, volatile)));
        }
        let ranges = find_spans(text, spans.iter().map(|(_, own)| own.as_str()));
        let all = 0..text.len();
        let ranges = ranges.unwrap_or_else(|| vec![all]);
        Some(String::from_utf8_lossy(&bracketed(text.as_bytes(), &ranges)).into())
    }
}

/// Where `spans` of a scalar's source are in its `text`. Indentation and quotes are gone from that.
/// `None` if one cannot be told for sure, as when it was escaped.
fn find_spans<'a>(text: &str, spans: impl Iterator<Item = &'a str>) -> Option<Vec<Range<usize>>> {
    let (mut ranges, mut done) = (Vec::new(), 0);
    for line in spans.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty()) {
        let start = done + text[done..].find(line)?;
        done = start + line.len();
        // A short one, such as a digit, may also be in the steady text.
        if line.len() < 6 && text[done..].contains(line) {
            return None;
        }
        ranges.push(start..done);
    }
    Some(ranges).filter(|ranges| !ranges.is_empty())
}
