//! The two kinds of patch.
//!
//! A JSON patch is a list of operations on paths. A strategic merge patch is a partial object,
//! whose lists are merged by the keys that the schema gives. Both work on one object, and
//! `transform::patches` chooses which.

mod json;
mod keyed;
mod merge;

pub(crate) use json::JsonPatch;
pub(crate) use merge::{Loss, merge};
