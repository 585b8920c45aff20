//! Why a chart could not be loaded or rendered, and the limits at which a render is given up.

use std::fmt;

use unitsmith_yaml::Pos;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The longest string that a template may build, and the most that one render may print.
pub(crate) const MAX_TEXT_BYTES: usize = 128 << 20;
/// The longest list that a template may build.
pub(crate) const MAX_ITEMS: usize = 2_000_000;
/// How many loop rounds and template calls one render may take.
pub(crate) const MAX_STEPS: u64 = 20_000_000;
/// How deeply `include`, `template` and `tpl` may nest.
pub(crate) const MAX_CALL_DEPTH: usize = 1000;
/// How deeply blocks, parentheses, subcharts and data may nest.
pub(crate) const MAX_NESTING: usize = 200;

/// The cases that a caller may want to tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The chart's own files are malformed or incomplete.
    Chart,
    /// The values, the release's name or another input is malformed.
    Input,
    /// The values break a `values.schema.json`.
    Schema,
    /// The chart's `kubeVersion` excludes the cluster.
    KubeVersion,
    /// A template does not parse, or does something invalid.
    Template,
    /// The chart refused its input, with `fail` or `required`.
    Refused,
    /// A template printed something that is no manifest.
    Output,
    /// Helm can do this and the engine cannot. The way out is a real helm.
    Unsupported,
    /// A loop, a recursion or a text ran past its limit.
    Limit,
}

/// A failure, with its place. Its message never holds a value that was marked secret.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    pos: Pos,
    callers: Vec<Pos>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (pos, callers) = Default::default();
        Self(Box::new(Details { kind, message: message.into(), pos, callers }))
    }

    pub(crate) fn template(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Template, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("the built-in Helm engine lacks {what}"))
    }

    pub(crate) fn yaml(kind: ErrorKind, error: unitsmith_yaml::Error) -> Self {
        Self::new(kind, error.message).at(error.pos)
    }

    /// Gives the error a place, unless it has one: the innermost place is the most exact.
    pub(crate) fn at(mut self, pos: Pos) -> Self {
        if self.0.pos.file().is_none() {
            self.0.pos = pos;
        }
        self
    }

    pub(crate) fn called_from(mut self, pos: Pos) -> Self {
        let last = self.0.callers.last().unwrap_or(&self.0.pos);
        if self.0.pos.file().is_some() && *last != pos {
            self.0.callers.push(pos);
            return self;
        }
        self.at(pos)
    }

    pub(crate) fn prefixed(mut self, prefix: impl fmt::Display) -> Self {
        self.0.message = format!("{prefix}: {}", self.0.message);
        self
    }

    pub(crate) fn reworded(mut self, message: &str) -> Self {
        self.0.message = message.into();
        self
    }

    /// Which case this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file and line at fault. It has no file if the fault is in none.
    pub fn pos(&self) -> &Pos {
        &self.0.pos
    }

    /// The `include`, `template` and `tpl` calls that led there, innermost first.
    pub fn callers(&self) -> &[Pos] {
        &self.0.callers
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.pos().file().is_some() {
            write!(f, "{}: ", self.pos())?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Refuses a text of this many bytes if it is past the limit.
pub(crate) fn check_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Error::limit(format!("a text grew past {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    Ok(())
}

/// Refuses a list of this many items if it is past the limit.
pub(crate) fn check_items(items: usize) -> Result<()> {
    if items > MAX_ITEMS {
        return Err(Error::limit(format!("a list grew past {MAX_ITEMS} items")));
    }
    Ok(())
}

/// Bounds a walk over data. A template can make a map hold itself, or double a list for free.
#[derive(Default)]
pub(crate) struct Walk {
    depth: usize,
    collections: usize,
}

impl Walk {
    /// Runs `inside` one level down.
    #[inline]
    pub(crate) fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.collections += 1;
        if self.depth > MAX_NESTING || self.collections > MAX_ITEMS {
            return Err(Error::limit(format!(
                "data holds itself, nests past {MAX_NESTING} levels or has over {MAX_ITEMS} parts"
            )));
        }
        let result = inside(self);
        self.depth -= 1;
        result
    }
}
