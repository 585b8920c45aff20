//! What templates compute with: Go's values, with as much of their types as a template can see.
//!
//! A value can carry a [`Mark`], which says where it came from. Marks ride along through variables,
//! lists and maps for free, so a render that traces nothing pays only for a null pointer.

mod buffer;
mod compare;
mod data;
mod map;
mod mark;
mod text;
mod types;

pub(crate) use buffer::Buffer;
pub(crate) use compare::{deep_copy, deep_equal};
pub(crate) use data::{Data, Field, IntKind, ListKind, Map, MapKind, Object, Value};
pub use mark::Taint;
pub(crate) use mark::{Label, Mark, Piece};
pub(crate) use text::Text;
