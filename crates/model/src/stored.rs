//! Findings and identities for `#[serde(with = …)]`, in a form that can be read back. The JSON
//! of the contract cannot. A finding's secrets are not stored.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unitsmith_yaml::{Origin, Pos};

use crate::{Fault, FieldPath, Finding, ObjectId, Obstacle, Secrets, Severity};

/// A file's name, the step that its values went through, and whether it is upstream's.
#[derive(Serialize, Deserialize)]
pub struct File(String, Option<String>, bool);

impl File {
    /// The file of `pos`, or `None` if it has none.
    pub fn of(pos: &Pos) -> Option<Self> {
        Some(Self(pos.file()?.into(), pos.step().map(String::from), pos.is_upstream()))
    }

    /// Rebuilds the origin, to which positions can then refer.
    pub fn into_origin(self) -> Arc<Origin> {
        // A step is one of a few names, which an origin holds for the life of the program.
        static STEPS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let origin = if self.2 { Origin::upstream(self.0) } else { Origin::local(self.0) };
        let Some(name) = self.1 else { return origin };
        let mut steps = STEPS.lock().unwrap();
        let step = steps.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
        steps.insert(step);
        origin.through(step)
    }
}

/// An [`ObjectId`] as kind, group, namespace and name. Its own serialization loses the group.
#[derive(Serialize, Deserialize)]
pub struct Id(String, String, String, String);

impl From<&ObjectId> for Id {
    fn from(id: &ObjectId) -> Self {
        let ObjectId { kind, group, namespace, name } = id.clone();
        Self(kind, group, namespace, name)
    }
}

impl From<Id> for ObjectId {
    fn from(Id(kind, group, namespace, name): Id) -> Self {
        Self { kind, group, namespace, name }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredFinding {
    code: String,
    severity: Severity,
    fault: Fault,
    unit: Option<String>,
    object: Option<Id>,
    field: Option<FieldPath>,
    subject: Option<String>,
    cause: Option<String>,
    #[serde(default)]
    spans_units: bool,
    obstacle: Option<Obstacle>,
    place: Option<(File, u32, u32)>,
    message: String,
    hint: Option<String>,
    waived: Option<String>,
}

/// For a `Vec<Finding>`.
pub mod findings {
    use super::*;

    /// Writes every field of each finding but its secrets.
    pub fn serialize<S: Serializer>(
        findings: &[Finding],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(findings.iter().cloned().map(|finding| {
            let Finding {
                code,
                severity,
                fault,
                unit,
                object,
                field,
                subject,
                cause,
                spans_units,
                obstacle,
                pos,
                message,
                hint,
                waived,
                ..
            } = finding;
            let place = File::of(&pos)
                .map(|file| (file, pos.line().unwrap_or(0), pos.column().unwrap_or(0)));
            let (code, object) = (code.to_string(), object.as_ref().map(Id::from));
            StoredFinding {
                code,
                severity,
                fault,
                unit,
                object,
                field,
                subject,
                cause,
                spans_units,
                obstacle,
                place,
                message,
                hint,
                waived,
            }
        }))
    }

    /// Reads what [`serialize`] wrote. Fails on a code that this version does not have.
    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Finding>, D::Error> {
        let finding = |whole| {
            let StoredFinding {
                code,
                severity,
                fault,
                unit,
                object,
                field,
                subject,
                cause,
                spans_units,
                obstacle,
                place,
                message,
                hint,
                waived,
            } = whole;
            let pos = place.map(|(file, line, column)| Pos::new(&file.into_origin(), line, column));
            let (code, pos) =
                (code.parse().map_err(serde::de::Error::custom)?, pos.unwrap_or_default());
            Ok(Finding {
                code,
                severity,
                fault,
                unit,
                object: object.map(Into::into),
                field,
                subject,
                cause,
                spans_units,
                obstacle,
                secrets: Secrets::default(),
                pos,
                message,
                hint,
                waived,
            })
        };
        Vec::deserialize(deserializer)?.into_iter().map(finding).collect()
    }
}
