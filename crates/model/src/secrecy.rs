//! Which values are secret by their place or their name, such as all under a `password`.
//!
//! The diff marks such values, and the `report` crate hides them.

use std::sync::LazyLock;

use regex::Regex;
use unitsmith_yaml::Node;

use crate::kube::{among, text};

/// A pattern for the end of a name under which a secret is kept.
pub const SECRET_NAME: &str = "(?i-u:password|passwd|passphrase|token|secret|credentials?|authorization|[_.-]pass|[_.-]pwd|(?:api|access|private|secret)[_-]?key)";

/// A larger map is no Secret, and is not searched for a `kind` once for each of its keys.
const MOST_FIELDS: usize = 64;

fn regex(pattern: &str) -> Regex {
    Regex::new(&pattern.replace("NAME", SECRET_NAME)).expect("the patterns here are valid")
}

static NAME: LazyLock<Regex> = LazyLock::new(|| regex("NAME$"));
/// What stands under these is the name of a Secret.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| regex("(?i-u:(?:/[a-z0-9.-]*|existing[a-z_-]*|from|tls|pull)[_-]?secret)$"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i-u:host|server|endpoint|domain|registry|image|region|bucket|name|namespace|database|db|user|type|mode|version)$",
    )
});
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    // Such as `store`, `k8s`, `InfoInhibitor`, `v10` or `rc1`.
    let word = "(?:[a-z]{1,19}(?:[0-9]{1,2}[a-z]?)?|(?:[A-Z][a-z]{2,15}){1,3}|[0-9]{1,3})";
    regex(&format!(
        "^(?:[a-z]+://{word}(?:[.-]{word})*|{word}(?:[ _./:-]{word})*)(?::[0-9]{{1,5}})?/?$"
    ))
});
static FLAG: LazyLock<Regex> = LazyLock::new(|| regex("^--?[a-zA-Z.-]*NAME$"));
/// Under other names, such as `secrets`, a list or a map most often holds references.
static HOLDER: LazyLock<Regex> =
    LazyLock::new(|| regex("(?i-u:password|passphrase|token|credential|api[_-]?key)s?$"));
static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"kind["']?[ \t]*:[ \t]*["']?Secret(Generator)?(?-u:\b)|secretGenerator|stringData|PRIVATE KEY|client-key-data"#,
    )
});

/// The text has a Secret, a patch for one, a generator of one, or a private key.
pub fn holds_secret(text: &str) -> bool {
    DOCUMENT.is_match(text)
}

/// All that is under `key` in `map` is secret.
pub fn is_secret(map: &Node, key: &str, value: &Node) -> bool {
    let name = if key == "value" { text(map, "name") } else { key };
    // A misspelt `stringData` is as secret as the real one.
    let is_payload = map.pairs().len() <= MOST_FIELDS
        && text(map, "kind") == "Secret"
        && (key != "metadata" && value.scalar().is_none() || matches!(key, "data" | "stringData"));
    let is_value = |node: &Node| node.scalar().is_some() && node.as_bool().is_none();
    let is_reference = |key: &str| among("name namespace key kind", key) || key.ends_with("Name");
    let fields = value.entries().filter(|(key, _)| !is_reference(key)).map(|(_, field)| field);
    let wraps_value = value.items().iter().chain(fields).any(is_value);
    is_payload
        || is_value(value) && NAME.is_match(name) && !REFERENCE.is_match(name)
        || wraps_value && HOLDER.is_match(key)
}

/// The items that are the value of a flag such as `--token`.
pub fn flag_values(items: &[Node]) -> impl Iterator<Item = &Node> {
    let is_pair = |pair: &&[Node]| {
        pair[0].text().is_some_and(|flag| flag.starts_with('-') && FLAG.is_match(flag))
            && !pair[1].text().is_some_and(|next| next.starts_with("--"))
    };
    items.windows(2).filter(is_pair).map(|pair| &pair[1])
}

/// It is made of plain words and short numbers, as a name, a host, an image or a version is.
pub fn is_plain(value: &str) -> bool {
    PLAIN.is_match(value)
}

/// It is one word that mixes letters and digits, as a password or a token does.
pub fn looks_generated(value: &str) -> bool {
    let has = |test: fn(&char) -> bool| value.chars().any(|letter| test(&letter));
    value.len() >= 8
        && has(char::is_ascii_digit)
        && has(char::is_ascii_alphabetic)
        && !value.contains([' ', '\n'])
        && !value.contains("://")
        && !is_plain(value)
}

/// A Secret holds it for convenience: it is a plain value under a key such as `host` or `DB_NAME`.
pub(crate) fn is_setting(key: &str, value: &str) -> bool {
    SETTING.is_match(key) && is_plain(value)
}

/// The values in a tree that are secret by their names, or look generated.
pub fn named_secrets(node: &Node) -> Vec<String> {
    fn add(node: &Node, secret: bool, found: &mut Vec<String>) {
        found.extend(node.text().filter(|text| secret || looks_generated(text)).map(String::from));
        node.items().iter().for_each(|item| add(item, secret, found));
        for (key, value) in node.entries() {
            add(value, secret || is_secret(node, key, value), found);
        }
    }
    let mut found = Vec::new();
    add(node, false, &mut found);
    found
}

/// The field at the dotted `path` is secret, or is inside one that is.
pub fn is_secret_at(root: &Node, path: &str) -> bool {
    let mut map = root;
    for key in path.split('.') {
        let Some(value) = map.get(key) else { break };
        if is_secret(map, key, value) {
            return true;
        }
        map = value;
    }
    false
}
