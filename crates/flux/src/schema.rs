//! Holds the spec of a Flux object against Flux's schema, which is in `schemas.yaml`.
//!
//! The root Kustomization applies all of a release's Flux objects or none, so one field that the
//! API server refuses would stop every unit. A test holds this against a real server.

use std::sync::LazyLock;

use regex::Regex;
use unitsmith_model::fields::check_keys;
use unitsmith_model::{Code, Error, Finding, Object, Result, nearest};
use unitsmith_yaml::{Node, Origin, parse};

use crate::spec::{is_flux_group, text};

static TYPES: LazyLock<Node> = LazyLock::new(|| {
    let parsed = parse(include_bytes!("schemas.yaml"), &Origin::local("schemas.yaml"));
    parsed.expect("the file is valid").remove(0)
});

/// The types of text that have a pattern: the name, the pattern, and what it is in words.
const PATTERNS: [(&str, &str, &str); 7] = [
    ("duration", r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$", "a duration, such as 90s or 1h30m"),
    (
        "shortDuration",
        r"^([0-9]+(\.[0-9]+)?(ms|s|m))+$",
        "a duration without hours, such as 90s or 5m",
    ),
    ("dataKey", r"^[-._a-zA-Z0-9]{1,253}$", "a key of a ConfigMap or a Secret"),
    (
        "valuePath",
        r"^([-a-zA-Z0-9_.\\/]|\[[0-9]{1,5}\]){1,250}$",
        "a path of values, such as a.b[0].c",
    ),
    ("gitUrl", "^(https?|ssh)://", "a URL with http, https or ssh"),
    ("helmUrl", "^(https?|oci)://", "a URL with http, https or oci"),
    ("ociUrl", "^oci://", "a URL with oci"),
];

/// The fields of a Kustomization's `spec` that a unit may give. The artifact decides where its
/// objects are.
pub fn kustomization_fields() -> Vec<&'static str> {
    let mut names = field_names(TYPES.get("Kustomization").expect("the file has it"));
    names.retain(|name| !matches!(*name, "path" | "sourceRef"));
    names
}

fn field_names(shape: &Node) -> Vec<&str> {
    shape.entries().map(|(key, _)| key.trim_end_matches('!')).collect()
}

/// Checks the fields that a unit's `flux` gives its Kustomization. The defaults are the rest.
pub fn check_unit_fields(given: &Node) -> Result<()> {
    if given.is_null() {
        return Ok(());
    }
    let shape = TYPES.get("Kustomization").expect("the file has it");
    check_keys(given, "`flux`", &kustomization_fields())?;
    known_fields("flux", given, shape)?;
    let unreachable =
        |key: &str, why: &str| match given.get(key).filter(|list| !list.items().is_empty()) {
            Some(list) => Err(Error::input(format!("`flux.{key}` cannot be set: {why}"))
                .at(list.pos())
                .hint(format!("use `kustomize.{key}`"))),
            None => Ok(()),
        };
    unreachable("components", "the artifact holds no component")?;
    unreachable("buildMetadata", "every object would seem to come from the artifact's one file")
}

/// Checks the fields that the `spec` of an object of `kind` has, and not for those that it lacks.
pub(crate) fn check_given(kind: &str, spec: &Node) -> Result<()> {
    let shape = TYPES.get(kind).filter(|_| spec.is_map());
    shape.map_or(Ok(()), |shape| known_fields("spec", spec, shape))
}

/// Keys that earlier versions of Flux's kinds had, and that look like today's.
const FORMER_KEYS: [&str; 4] =
    ["valuesFile", "patchesStrategicMerge", "patchesJson6902", "validation"];

/// A warning for each key in the spec of a Flux object that its kind lacks, and nearly has. It
/// holds for every version of the kind, and whether or not the values are known.
pub(crate) fn misspelt_keys(object: &Object) -> Vec<Finding> {
    let mut found = Vec::new();
    let shape = || TYPES.get(&object.id().kind);
    if is_flux_group(&object.id().group)
        && let Some((spec, shape)) = object.node().get("spec").zip(shape())
    {
        near_misses("spec", spec, shape, &mut found);
    }
    let finding = |(path, key, meant): (String, &Node, &str)| {
        let name = text(key, &[]);
        let message = format!("{} has the unknown key `{name}` in `{path}`", object.id());
        let finding = Finding::warning(Code::SchemaViolation, message).on(object.id());
        finding
            .about(format!("{path}.{name}"))
            .at(key.pos())
            .hint(format!("did you mean `{meant}`?"))
    };
    found.into_iter().map(finding).collect()
}

/// Adds the path of a map, its key, and the key that was meant.
fn near_misses<'a>(
    path: &str,
    node: &'a Node,
    shape: &'static Node,
    found: &mut Vec<(String, &'a Node, &'static str)>,
) {
    let shape = shape.as_str().and_then(|name| TYPES.get(name)).unwrap_or(shape);
    if let [each] = shape.items() {
        for (index, item) in node.items().iter().enumerate() {
            near_misses(&format!("{path}[{index}]"), item, each, found);
        }
    }
    for (key, value) in node.pairs().iter().filter(|_| shape.is_map()) {
        let name = text(key, &[]);
        match shape.entries().find(|(known, _)| known.trim_end_matches('!') == name) {
            Some((_, inner)) if value.is_map() || value.is_seq() => {
                near_misses(&format!("{path}.{name}"), value, inner, found);
            }
            None if !FORMER_KEYS.contains(&name) => {
                let meant = nearest(name, field_names(shape));
                found.extend(meant.map(|meant| (path.into(), key, meant)));
            }
            _ => {}
        }
    }
}

/// Checks the whole `spec` of an object of `kind`. Messages call it `key`.
pub(crate) fn check(kind: &str, key: &str, spec: &Node) -> Result<()> {
    value(key, spec, &kind.into())
}

fn value(path: &str, node: &Node, shape: &Node) -> Result<()> {
    let must_be = |fits: bool, what: &str| match fits {
        true => Ok(()),
        false => Err(Error::input(format!("`{path}` must be {what}")).at(node.pos())),
    };
    if shape.is_map() {
        known_fields(path, node, shape)?;
        let mut required = shape.entries().filter_map(|(key, _)| key.strip_suffix('!'));
        return match required.find(|key| node.get(key).is_none_or(Node::is_null)) {
            Some(key) => Err(Error::input(format!("`{path}` needs `{key}`")).at(node.pos())),
            None => Ok(()),
        };
    } else if let [each] = shape.items() {
        must_be(node.is_seq(), "a list")?;
        let mut items = node.items().iter().enumerate();
        return items.try_for_each(|(index, item)| value(&format!("{path}[{index}]"), item, each));
    }
    let (name, given) = (text(shape, &[]), node.as_str());
    match name {
        "any" => Ok(()),
        "flag" => must_be(node.as_bool().is_some(), "true or false"),
        "integer" => must_be(node.as_i64().is_some(), "a whole number"),
        "text" => must_be(given.is_some(), "text").map_err(|error| error.hint("put it in quotes")),
        "texts" => {
            must_be(node.is_map(), "a map")?;
            let mut entries = node.entries().filter(|(_, inner)| !inner.is_null());
            entries
                .try_for_each(|(key, inner)| value(&format!("{path}.{key}"), inner, &"text".into()))
        }
        _ if let Some(most) = name.strip_prefix("text ") => {
            let length = given.map_or(0, |text| text.chars().count());
            must_be(
                most.parse().is_ok_and(|most| (1..=most).contains(&length)),
                &format!("a text of 1 to {most} characters"),
            )
        }
        _ if name.contains('|') => {
            let words = Vec::from_iter(name.split_terminator('|'));
            must_be(
                given.is_some_and(|word| words.contains(&word)),
                &format!("one of {}", words.join(", ")),
            )
            .map_err(|error| error.suggest(given.unwrap_or_default(), words.iter().copied()))
        }
        _ if let Some(at) = PATTERNS.iter().position(|(own, ..)| *own == name) => {
            static COMPILED: [std::sync::OnceLock<Regex>; PATTERNS.len()] =
                [const { std::sync::OnceLock::new() }; PATTERNS.len()];
            let (_, pattern, what) = PATTERNS[at];
            let regex =
                COMPILED[at].get_or_init(|| Regex::new(pattern).expect("the patterns are valid"));
            must_be(given.is_some_and(|text| regex.is_match(text)), what)
        }
        _ => {
            value(path, node, TYPES.get(name).expect("the file defines each type that it names"))?;
            contradiction(name, node)
                .map_or(Ok(()), |why| Err(Error::input(format!("`{path}` {why}")).at(node.pos())))
        }
    }
}

/// Checks the fields that the map `node` has. The API server drops a null.
fn known_fields(path: &str, node: &Node, shape: &Node) -> Result<()> {
    check_keys(node, &format!("`{path}`"), &field_names(shape))?;
    for (key, inner) in shape.entries() {
        let key = key.trim_end_matches('!');
        if let Some(field) = node.get(key).filter(|field| !field.is_null()) {
            value(&format!("{path}.{key}"), field, inner)?;
        }
    }
    Ok(())
}

/// What Flux's CRDs forbid between the fields of one map.
fn contradiction(type_name: &str, node: &Node) -> Option<&'static str> {
    let has = |key| node.get(key).is_some_and(|field| !field.is_null());
    match type_name {
        "KubeConfig" if has("secretRef") == has("configMapRef") => {
            Some("needs either `secretRef` or `configMapRef`")
        }
        "Strategy" if has("retryInterval") && text(node, &["name"]) != "RetryOnFailure" => {
            Some("takes `retryInterval` only with `RetryOnFailure`")
        }
        "GitRepository"
            if has("serviceAccountName")
                && !matches!(text(node, &["provider"]), "azure" | "aws") =>
        {
            Some("takes `serviceAccountName` only with the provider `azure` or `aws`")
        }
        _ => None,
    }
}
