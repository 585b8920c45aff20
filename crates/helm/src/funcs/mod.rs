//! The functions that a template can call: Go's own, all of Sprig 3.3, and Helm's.
//!
//! Each file holds one family as a table. A row gives the Go signature, which the interpreter checks
//! before the call, and says how the labels of the arguments reach the result.

mod arithmetic;
mod casing;
mod certificates;
mod crypto;
mod dates;
mod dicts;
mod encodings;
mod env;
mod function;
mod keys;
mod lists;
mod logic;
mod methods;
pub(crate) mod operator;
mod patterns;
mod random;
mod strings;
mod urls;
mod words;

use std::sync::LazyLock;

pub(crate) use env::{Env, Patterns};
pub use env::{Lookup, Query, UntrackedTaint};
pub(crate) use function::{Body, Function};
pub(crate) use methods::method;
use rustc_hash::FxHashMap;

const FAMILIES: [&[Function]; 14] = [
    arithmetic::FUNCTIONS,
    casing::FUNCTIONS,
    certificates::FUNCTIONS,
    crypto::FUNCTIONS,
    dates::FUNCTIONS,
    dicts::FUNCTIONS,
    encodings::FUNCTIONS,
    lists::FUNCTIONS,
    logic::FUNCTIONS,
    patterns::FUNCTIONS,
    random::FUNCTIONS,
    strings::FUNCTIONS,
    urls::FUNCTIONS,
    words::FUNCTIONS,
];

/// Every function under each of its names.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, &'static Function)> {
    let functions = FAMILIES.into_iter().flatten();
    functions.flat_map(|function| function.names.split(' ').map(move |name| (name, function)))
}

pub(crate) fn find(name: &[u8]) -> Option<&'static Function> {
    static BY_NAME: LazyLock<FxHashMap<&[u8], &Function>> =
        LazyLock::new(|| all().map(|(name, function)| (name.as_bytes(), function)).collect());
    BY_NAME.get(name).copied()
}
