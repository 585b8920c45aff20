//! A chart in its place in one render. One package can be there twice, under two aliases.

use crate::chart::{Dependency, Package};
use crate::value::Value;

/// A chart or subchart, under the name that its parent gives it.
#[derive(Clone)]
pub(crate) struct Instance<'a> {
    pub(crate) package: &'a Package,
    pub(crate) name: &'a str,
    /// Its `values.yaml`, and later its imports. Nothing writes to this map: users take copies.
    pub(crate) defaults: Value,
    /// Those that are switched on.
    pub(crate) dependencies: Vec<&'a Dependency>,
    pub(crate) children: Vec<Instance<'a>>,
}
