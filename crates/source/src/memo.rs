//! Computes each answer once, however many threads ask for it at the same time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

/// Computes the value of each key once, while other threads that want it wait.
///
/// The computation must not use rayon: a worker that waits for a subtask takes on other work,
/// which may ask for the same key.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The value of `key`. Only the first caller runs `compute`, and others with that key wait for
    /// it.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().unwrap().entry(key).or_default().clone();
        cell.get_or_init(compute).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
