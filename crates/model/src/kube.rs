//! Reads the trees of Kubernetes objects as the API server does.
//!
//! These are small helpers over dotted paths, which `delivery` and `review` share. None fails: a
//! field that is absent or has another type reads as nothing, and schema validation reports it.

use unitsmith_yaml::Node;

/// The API group of roles and their bindings.
pub const RBAC: &str = "rbac.authorization.k8s.io";

/// `word` is one of the words in `list`.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// A group of Flux's own controllers. The Flux Operator's is not one.
pub fn is_flux_toolkit(group: &str) -> bool {
    group.ends_with(".toolkit.fluxcd.io")
}

/// A group of Cluster API or of a provider, some of which have a domain of their own.
pub fn is_cluster_api(group: &str) -> bool {
    let role = group.split('.').next().unwrap_or_default();
    group.ends_with("cluster.x-k8s.io") || among("bootstrap controlplane infrastructure", role)
}

/// The API server refuses to delete this namespace.
pub fn is_permanent_namespace(name: &str) -> bool {
    among("default kube-system kube-public", name)
}

/// The value at a dotted path. Null is no value, as it is to the API server.
pub fn at<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(node, |node, key| node.get(key)).filter(|node| !node.is_null())
}

/// The text at a dotted path, or nothing.
pub fn text<'a>(node: &'a Node, path: &str) -> &'a str {
    at(node, path).and_then(Node::text).unwrap_or_default()
}

/// The flag under `key` is set.
pub fn is_true(node: &Node, key: &str) -> bool {
    node.get(key).and_then(Node::as_bool) == Some(true)
}

/// The strings in the list under `key`.
pub fn strings<'a>(node: &'a Node, key: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    node.items_at(&[key]).iter().filter_map(Node::as_str)
}

/// The dotted path of `key` in the map at `path`.
pub fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

/// Flux or SOPS replaces this text before the API server sees it, so its real value is unknown.
pub fn is_placeholder(text: &str) -> bool {
    text.contains("${") || text.starts_with("ENC[")
}

/// A quantity such as `500m` or `1.5Gi`, as a number.
pub fn quantity(node: &Node) -> Option<f64> {
    let text = node.text()?;
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let number_of = |units: &[&str]| units.iter().position(|unit| *unit == &text[number.len()..]);
    let binary =
        number_of(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|at| 1024_f64.powi(at as i32 + 1));
    let decimal = number_of(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])
        .map(|at| 1000_f64.powi(at as i32 - 3));
    // Rounded to the nano, as the API server does, so that `100m` equals `0.1`.
    Some((number.parse::<f64>().ok()? * binary.or(decimal)? * 1e9).round() / 1e9)
}

/// The entries of a CRD's `spec.versions`.
pub fn crd_versions(crd: &Node) -> &[Node] {
    crd.items_at(&["spec", "versions"])
}

/// `name` may have the group in front, as an `apiVersion` does.
pub fn crd_version<'a>(crd: &'a Node, name: &str) -> Option<&'a Node> {
    crd_versions(crd).iter().find(|version| name.rsplit('/').next() == Some(text(version, "name")))
}

/// The schema in one of those entries.
pub fn crd_schema(version: &Node) -> Option<&Node> {
    at(version, "schema.openAPIV3Schema")
}

/// The fields that a schema names, each with its own schema.
pub fn properties(schema: &Node) -> impl Iterator<Item = (&str, &Node)> {
    schema.get("properties").into_iter().flat_map(Node::entries)
}

/// The schema of the value under `key`, be that a field or an entry of a map.
pub fn property<'a>(schema: &'a Node, key: &str) -> Option<&'a Node> {
    schema
        .at(&["properties", key])
        .or_else(|| schema.get("additionalProperties").filter(|additional| additional.is_map()))
}

/// The name of a ConfigMap or a Secret without the hash that kustomize appends, if it has one.
pub fn without_hash<'a>(group: &str, kind: &str, name: &'a str) -> Option<&'a str> {
    let (name, hash) = name.rsplit_once('-')?;
    // kustomize takes ten hex digits, and swaps `0`, `1`, `3`, `a` and `e` for consonants so that
    // no hash spells a word.
    let is_hash =
        hash.len() == 10 && hash.chars().all(|letter| "2456789bcdfghkmt".contains(letter));
    (is_hash && group.is_empty() && matches!(kind, "ConfigMap" | "Secret")).then_some(name)
}

/// It has the form of a checksum: hex of MD5's length or more, or shorter with letters and digits
/// mixed; base64 of a SHA-256; or an Adler-32 of nine digits or ten.
pub fn is_digest(text: &str) -> bool {
    let bare = text
        .split_once(':')
        .filter(|(name, _)| name.starts_with("sha"))
        .map_or(text, |(_, hex)| hex);
    let has = |test: fn(&u8) -> bool| bare.bytes().any(|byte| test(&byte));
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    match bare.len() {
        length if bare.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            length >= 32 || length >= 7 && is_mixed || matches!(length, 9 | 10)
        }
        44 => is_mixed && bare.ends_with('=') && !bare.contains([' ', '.', ',']),
        _ => false,
    }
}

/// Each flag in the `command` and `args` of a container, by its name without dashes or value.
pub fn flags(container: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let words = ["command", "args"].into_iter().flat_map(|list| container.items_at(&[list]));
    words.filter_map(|word| {
        let flag = word.as_str()?.strip_prefix('-')?.trim_start_matches('-');
        let name = flag.split(['=', ' ']).next()?;
        name.starts_with(char::is_alphabetic).then_some((name, word))
    })
}
