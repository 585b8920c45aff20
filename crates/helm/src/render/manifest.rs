//! What a render returns.

use std::ops::Range;
use std::sync::Arc;

use unitsmith_yaml::{Node, Origin, Pos};

use crate::error::{Error, ErrorKind, Result};
use crate::funcs::{Query, UntrackedTaint};
use crate::go::yaml_parse::{self, Lines};
use crate::usage::UnusedValue;
use crate::value::Taint;
use crate::values::ValueOrigin;

/// The result of a render.
#[derive(Debug, Clone)]
pub struct Rendered {
    /// The files of `crds/`, then the objects, then the hooks, each in Helm's order.
    pub manifests: Vec<Manifest>,
    /// The top chart's `NOTES.txt`, with no secret hidden.
    pub notes: Option<String>,
    /// What Helm lets pass in silence.
    pub warnings: Vec<Warning>,
    /// Empty unless [`Trace::unused_values`](crate::Trace::unused_values) was set.
    pub unused: Vec<UnusedValue>,
    /// What the templates of manifests asked `lookup` for. If there is nothing, the manifests are
    /// the same in every cluster with these capabilities.
    pub lookups: Vec<Query>,
    /// The given values that are not [`unused`](Self::unused). It is traced along with those.
    pub read: Vec<ReadValue>,
    /// The given strings that went into the data of a Secret. Empty if nothing was traced.
    pub in_secrets: Vec<String>,
    /// What `b64enc` made of text that is partly random or the time, in no order.
    pub encodings: Vec<Encoding>,
    /// The random or secret data that the spans of the manifests do not account for.
    pub escapes: UntrackedTaint,
}

/// A given value that a template reads.
#[derive(Debug, Clone)]
pub struct ReadValue {
    /// As `--set` spells it.
    pub path: String,
    /// Its text, if it is a number or a boolean, and not secret.
    pub setting: Option<String>,
}

/// A span of base64 is tainted as a whole. This says which parts of the text inside are.
#[derive(Debug, Clone)]
pub struct Encoding {
    /// The base64.
    pub encoded: String,
    /// What it stands for.
    pub plain: Vec<u8>,
    /// The parts of `plain` that differ from one render to the next, in order.
    pub volatile: Vec<Range<usize>>,
}

/// One document that a template printed, or one whole file of `crds/`.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// As `# Source:` gives it, such as `app/charts/redis/templates/service.yaml`.
    pub template: String,
    /// The same file, as the chart's [`Namer`](crate::Namer) named it.
    pub origin: Arc<Origin>,
    /// How Helm installs it.
    pub role: Role,
    /// Empty for a file of `crds/`, and for a document that holds only comments.
    pub kind: String,
    /// The bytes that helm prints.
    pub text: Vec<u8>,
    /// In order, and without overlap. Unless origins were traced, only tainted text has one.
    pub spans: Vec<Span>,
}

/// How Helm installs a manifest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// From `crds/`: before all else, and not as a template.
    Crd,
    /// As part of the release.
    Object,
    /// At these events, such as `pre-install` or `test`.
    Hook(Vec<String>),
}

/// A run of a manifest's bytes that has one origin.
#[derive(Debug, Clone)]
pub struct Span {
    /// In [`Manifest::text`].
    pub range: Range<usize>,
    /// The innermost template line that printed it. It has no file unless origins were traced.
    pub template: Pos,
    /// The value that it shows or was computed from.
    pub value: Option<Arc<ValueOrigin>>,
    /// Whether it is random, secret or the like.
    pub taint: Taint,
}

/// Something doubtful in the output.
#[derive(Debug, Clone)]
pub struct Warning {
    /// Which case it is.
    pub kind: WarningKind,
    /// It quotes no value.
    pub message: String,
    /// The template, and with origins traced also its line.
    pub pos: Pos,
}

/// The cases of [`Warning`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WarningKind {
    /// A map has a key twice. The last one wins.
    DuplicateKey,
    /// `helm.sh/hook` names no event, so Helm drops the manifest.
    UnknownHook,
    /// The output holds a parser's complaint, which Helm words otherwise.
    ParserComplaint,
}

impl Manifest {
    /// The spans that touch a line of the text. Lines count from 1.
    pub fn spans_on_line(&self, line: u32) -> &[Span] {
        let lines = self.text.split_inclusive(|byte| *byte == b'\n');
        let offset = |count: u32| lines.clone().take(count as usize).map(<[u8]>::len).sum();
        self.spans_in(offset(line.saturating_sub(1))..offset(line))
    }

    /// The spans that touch a range of the text.
    pub fn spans_in(&self, range: Range<usize>) -> &[Span] {
        let from = &self.spans[self.spans.partition_point(|span| span.range.end <= range.start)..];
        &from[..from.partition_point(|span| span.range.start < range.end)]
    }

    /// The documents in the text, with the last of each repeated key, as Helm and Flux apply them.
    /// Their positions count in the text: see [`template_pos`](Self::template_pos).
    pub fn documents(&self) -> Result<Vec<Node>> {
        let documents = yaml_parse::documents(&self.text, &self.origin);
        let mut documents = documents.map_err(|why| Error::yaml(ErrorKind::Output, why))?;
        documents.iter_mut().for_each(keep_last_keys);
        Ok(documents)
    }

    /// Turns a position in the text into the template line that printed it, or into the template
    /// as a whole if origins were not traced. It fits [`Node::relocate`].
    pub fn template_pos(&self) -> impl Fn(&Pos) -> Pos {
        let lines = Lines::new(&self.text);
        move |pos| {
            let at = lines.offset(pos);
            match self.spans_in(at..at + 1).first().filter(|span| span.template.file().is_some()) {
                _ if self.role == Role::Crd => pos.clone(),
                Some(span) => span.template.clone(),
                None => Pos::new(&self.origin, 0, 0),
            }
        }
    }
}

fn keep_last_keys(node: &mut Node) {
    node.items_mut().iter_mut().for_each(keep_last_keys);
    node.pairs_mut().iter_mut().for_each(|(_, value)| keep_last_keys(value));
    let mut shadowed = Vec::new();
    repeated_keys(node, |earlier, _| shadowed.push(earlier));
    shadowed.sort_unstable();
    for index in shadowed.into_iter().rev() {
        node.edit_pairs(|pairs| pairs.remove(index));
    }
}

/// Calls `found` with the indexes of each key of a map and of its next repetition.
pub(super) fn repeated_keys(map: &Node, mut found: impl FnMut(usize, usize)) {
    let key = |index: usize| map.pairs()[index].0.text();
    let count = map.pairs().len();
    if count <= 16 {
        for later in 1..count {
            (0..later)
                .rfind(|earlier| key(*earlier) == key(later))
                .inspect(|earlier| found(*earlier, later));
        }
    } else {
        let mut seen = rustc_hash::FxHashMap::default();
        for later in 0..count {
            seen.insert(key(later), later).inspect(|earlier| found(*earlier, later));
        }
    }
}
