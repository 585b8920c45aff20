//! The structural diff: which units, images and objects change, and in which fields.
//!
//! It is what a reviewer reads beside the findings. `summary` makes the tables, `objects` lists the
//! objects, and `fields` compares two trees, with `lists` to pair items and `noise` to fold what
//! says nothing.

mod blame;
mod fields;
mod lists;
mod noise;
mod objects;
mod summary;

pub use blame::{FieldOrigin, blame};
pub(crate) use fields::changed_paths;
pub use fields::{FieldChange, Values};
pub use noise::Noise;
pub(crate) use objects::objects;
pub use objects::{Action, ObjectChange, Outcome};
pub use summary::{CrdChange, ImageChange, UnitChange};
pub(crate) use summary::{crds, images, units};
