//! A finding: one thing that a user should know about a release or an upgrade.
//!
//! Renders and rules make findings, waivers mark them, and reports show them. A finding's identity
//! is apart from its wording and its line, so that a baseline survives edits to either.

use std::fmt;

use unitsmith_yaml::Pos;

use crate::{Code, FieldPath, ObjectId, Secrets};

/// Ordered by weight: a note is the least.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// For the reviewer.
    Note,
    /// Very likely a mistake.
    Warning,
    /// Will break a cluster or lose data.
    Error,
}

impl Severity {
    /// The word that reports and JSON use, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Whose fault an error is, which decides the exit code. The environment outranks the input.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    /// The files are wrong, and will be on every machine.
    Input,
    /// The work could not be done here: usage, a missing tool, the network, the disk.
    Environment,
}

/// Why work stopped, for the cases that a caller tells apart. No logic reads a message.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Obstacle {
    /// A server does not speak TLS.
    NoTls,
    /// A server's certificate is from an authority that is not trusted.
    UnknownAuthority,
    /// The tag to publish under holds other content.
    TagTaken,
    /// A file is of a format that only a newer unitsmith reads.
    NewerFormat,
    /// The lock lacks a source, or pins other content for it.
    NotLocked,
    /// Several published releases could be the one that a new one replaces.
    UnknownPredecessor,
    /// A source is on this machine's disk, outside the repository.
    OutsideRepository,
    /// A running cluster lives with this fault. It is a warning, and an error in the change that
    /// brings it.
    Tolerated,
    /// A chart's `kubeVersion` excludes the cluster, so Helm does not render it.
    KubeVersion,
    /// A kustomization has a Helm chart, and the caller has not allowed those.
    HelmDisabled,
    /// The folder to write into has files already.
    NotEmpty,
    /// A Flux repository has no cluster that can be found, or several where one is needed.
    NoOneCluster,
}

/// One thing that a user should know. It is data; reports are views of it.
///
/// Its serialization is for the cache, and leaves out its secrets. Reports write their own JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Finding {
    /// Which kind of finding it is. Waivers and explanations go by this.
    #[serde(with = "crate::stored::code")]
    pub code: Code,
    /// How grave it is here. One code may come with several severities.
    pub severity: Severity,
    /// Whether the files or the environment are to blame.
    pub fault: Fault,
    /// The name of the unit that it is about, unless it is about the whole release.
    pub unit: Option<String>,
    /// The object that it is about, if there is a single one.
    #[serde(with = "crate::stored::object")]
    pub object: Option<ObjectId>,
    /// The field that it is about, in that object or in the unit's values.
    pub field: Option<FieldPath>,
    /// What tells it from other findings with its code, unit, object and field, such as the name
    /// of a variable. These five are its identity, which no wording and no line is part of.
    pub subject: Option<String>,
    /// Findings of one code and unit that share this have one cause, and a report shows them as
    /// one. A rule sets it where their fields and subjects do not show that.
    pub cause: Option<String>,
    /// Findings of other units may have its `cause` too.
    #[serde(default)]
    pub spans_units: bool,
    /// The file and line to show. It has no file if no place is known.
    #[serde(rename = "place", with = "crate::stored::place")]
    pub pos: Pos,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The reason given by the waiver that covers it.
    pub waived: Option<String>,
    /// Set for the cases that a caller treats apart from others of its code.
    pub obstacle: Option<Obstacle>,
    /// The values that its message or its line may hold, and that a report must hide.
    #[serde(skip)]
    pub secrets: Secrets,
}

impl Finding {
    /// A finding that blames the input, and has no unit, object or place yet.
    pub fn new(code: Code, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            fault: Fault::Input,
            unit: None,
            object: None,
            field: None,
            subject: None,
            cause: None,
            spans_units: false,
            pos: Pos::default(),
            message: message.into(),
            hint: None,
            waived: None,
            obstacle: None,
            secrets: Secrets::default(),
        }
    }

    /// A finding that fails the run unless it is waived.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, Severity::Error, message)
    }

    /// A finding that a person must decide on, and that fails only a strict run.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, Severity::Warning, message)
    }

    /// A finding that informs the reviewer, and never fails a run.
    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, Severity::Note, message)
    }

    /// Attributes it to the unit with this name.
    pub fn in_unit(self, unit: impl Into<String>) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }

    /// Attributes it to `object`, which a waiver can then name.
    pub fn on(self, object: &ObjectId) -> Self {
        Self { object: Some(object.clone()), ..self }
    }

    /// Narrows it to one field, which a waiver can then name.
    pub fn field(self, field: impl Into<FieldPath>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Sets its [`subject`](Self::subject).
    pub fn about(self, subject: impl ToString) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    /// Sets its [`cause`](Self::cause).
    pub fn caused_by(self, cause: impl ToString) -> Self {
        Self { cause: Some(cause.to_string()), ..self }
    }

    /// Places it at `pos`. Unlike `Error::at`, this replaces an earlier place.
    pub fn at(self, pos: &Pos) -> Self {
        Self { pos: pos.clone(), ..self }
    }

    /// Says what the user can do about it, in place of any earlier hint.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// What a waiver's `about` names, to tell it from a later finding at the same place.
    pub fn topic(&self) -> Option<&str> {
        self.subject.as_deref().or(self.cause.as_deref()).filter(|topic| !topic.is_empty())
    }

    /// It fails the run. With `strict`, a warning does too.
    pub fn blocks(&self, strict: bool) -> bool {
        let least = if strict { Severity::Warning } else { Severity::Error };
        self.waived.is_none() && self.severity >= least
    }
}
