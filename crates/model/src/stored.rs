//! Places and identities in a form that can be read back, for the render cache and for a shard's
//! part of a report. The JSON that users get cannot be, as it leaves out an object's group.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unitsmith_yaml::{Origin, Pos};

use crate::{Code, ObjectId};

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

/// For a [`Code`]. Reading fails on one that this version does not have.
pub(crate) mod code {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(code: &Code, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(code)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Code, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

/// For an `Option<ObjectId>`.
pub(crate) mod object {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(
        id: &Option<ObjectId>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        id.as_ref().map(Id::from).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<ObjectId>, D::Error> {
        Ok(Option::<Id>::deserialize(from)?.map(Into::into))
    }
}

/// For a [`Pos`], as its file, line and column.
pub(crate) mod place {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(pos: &Pos, to: S) -> Result<S::Ok, S::Error> {
        let (line, column) = (pos.line().unwrap_or(0), pos.column().unwrap_or(0));
        File::of(pos).map(|file| (file, line, column)).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Pos, D::Error> {
        let place = Option::<(File, u32, u32)>::deserialize(from)?;
        let pos = place.map(|(file, line, column)| Pos::new(&file.into_origin(), line, column));
        Ok(pos.unwrap_or_default())
    }
}
