//! The strings that a chart's renders have given to `tpl`, each parsed once.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::ast::Template;
use super::parse::parse;
use super::scanner::ParseError;
use crate::value::Text;

/// Past this much source text, the cache starts afresh.
const MOST_BYTES: usize = 8 << 20;

/// Parsed strings by their text, and the sum of their lengths.
#[derive(Default)]
pub(crate) struct Snippets(Mutex<(FxHashMap<Text, Arc<Template>>, usize)>);

impl Snippets {
    pub(crate) fn get(&self, source: &Text) -> Result<Arc<Template>, ParseError> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(source) {
            return Ok(known.clone());
        }
        let parsed = Arc::new(parse(source.clone())?);
        let mut cache = lock();
        if cache.1 > MOST_BYTES {
            *cache = Default::default();
        }
        cache.1 += source.len();
        cache.0.insert(source.clone(), parsed.clone());
        Ok(parsed)
    }
}
