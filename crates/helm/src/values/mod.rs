//! From layers of values to what each chart's templates see: Helm's merging and coalescing, its
//! `--set` syntax, and the conditions, aliases and imports that settle which subcharts there are.

mod coalesce;
mod instance;
mod layer;
mod set;
mod sources;
mod subcharts;
mod validate;

pub(crate) use coalesce::{Nulls, coalesce};
pub(crate) use instance::Instance;
pub use layer::Layer;
pub(crate) use layer::merge_layers;
pub use set::SetKind;
pub(crate) use sources::Sources;
pub use sources::ValueOrigin;
pub(crate) use subcharts::{Subcharts, select};
pub(crate) use validate::Validation;
