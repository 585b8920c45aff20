//! Where a value came from.
//!
//! Every node has a [`Pos`], and keeps it when it is copied into another tree. That is how a
//! finding about a built object points at the file and line that set the field. The positions of
//! one file share one [`Origin`].

use std::fmt;
use std::sync::Arc;

/// A file, and the build step through which its values reached an object.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    file: String,
    step: Option<&'static str>,
    upstream: bool,
    values: Vec<(String, Pos)>,
}

impl Origin {
    /// A file of the user's own, named as messages should show it.
    pub fn local(file: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { file: file.into(), step: None, upstream: false, values: Vec::new() })
    }

    /// A file that the user cannot edit: part of a remote base, a download or a chart.
    pub fn upstream(file: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { file: file.into(), step: None, upstream: true, values: Vec::new() })
    }

    /// The same file, as the input of a step such as `patches` or `namePrefix`.
    pub fn through(&self, step: &'static str) -> Arc<Self> {
        Arc::new(Self { step: Some(step), ..self.clone() })
    }

    /// The same template, where it prints these values of a chart: each with its path, and the
    /// place that set it.
    pub fn showing(&self, values: Vec<(String, Pos)>) -> Arc<Self> {
        Arc::new(Self { values, ..self.clone() })
    }
}

/// A place in a file. Lines and columns count from 1. A value that code made has no place.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Pos {
    origin: Option<Arc<Origin>>,
    line: u32,
    column: u32,
}

impl Pos {
    /// A `line` of 0 stands for the file as a whole.
    pub fn new(origin: &Arc<Origin>, line: u32, column: u32) -> Self {
        Self { origin: Some(origin.clone()), line, column }
    }

    /// The file and what is known of it. `None` for a value that was made in code.
    pub fn origin(&self) -> Option<&Arc<Origin>> {
        self.origin.as_ref()
    }

    /// The name by which messages call the file.
    pub fn file(&self) -> Option<&str> {
        self.origin.as_deref().map(|origin| origin.file.as_str())
    }

    /// Counted from 1. `None` if the position stands for a whole file, or for none.
    pub fn line(&self) -> Option<u32> {
        (self.line > 0).then_some(self.line)
    }

    /// Counted in bytes.
    pub fn column(&self) -> Option<u32> {
        (self.column > 0).then_some(self.column)
    }

    /// The patch or transformer that put the value where it is, if one did.
    pub fn step(&self) -> Option<&'static str> {
        self.origin.as_deref().and_then(|origin| origin.step)
    }

    /// See [`Origin::showing`].
    pub fn chart_values(&self) -> &[(String, Pos)] {
        self.origin.as_deref().map_or(&[], |origin| &origin.values)
    }

    /// Whether the file is upstream's, and so not the user's to edit.
    pub fn is_upstream(&self) -> bool {
        self.origin.as_deref().is_some_and(|origin| origin.upstream)
    }

    /// The same place, as the input of `step`.
    pub fn through(&self, step: &'static str) -> Self {
        Self { origin: self.origin.as_deref().map(|origin| origin.through(step)), ..*self }
    }
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file().unwrap_or("<generated>"))?;
        self.line().map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
