//! What a commit's `.gitmodules` says of the submodules in its tree.

use std::collections::HashMap;

use git2::Config;

pub(super) const MAX_DEPTH: usize = 8;

pub(super) struct Declared {
    /// git keeps its repository under this name in `.git/modules`.
    pub(super) name: String,
    pub(super) url: Option<String>,
}

/// By their paths. A file that cannot be read declares none.
pub(super) fn declared(gitmodules: &[u8]) -> HashMap<String, Declared> {
    let mut all = HashMap::new();
    let Ok(config) = Config::create_from_str(&String::from_utf8_lossy(gitmodules)) else {
        return all;
    };
    let add = |entry: &git2::ConfigEntry<'_>| {
        let name =
            entry.name().ok().and_then(|key| key.strip_prefix("submodule.")?.strip_suffix(".path"));
        if let Some(name) = name.filter(|_| entry.has_value()) {
            let url = config.get_string(&format!("submodule.{name}.url")).ok();
            let path = String::from_utf8_lossy(entry.value_bytes());
            all.insert(path.trim_end_matches('/').into(), Declared { name: name.into(), url });
        }
    };
    config.entries(None).and_then(|entries| entries.for_each(add)).ok();
    all
}
