//! JSON Schemas of the workspace's files, for editors. A test holds their keys against the readers'.

use serde_json::{Map, Value, json};
use unitsmith_model::Code;

/// The schema of each file, by the file's name without its extension. `flux_keys` are the fields
/// of a Flux Kustomization's `spec`.
pub fn json_schemas(flux_keys: &[&str]) -> [(&'static str, Value); 3] {
    [("unitsmith", workspace()), ("unit", unit(flux_keys)), ("overlay", overlay(flux_keys))].map(
        |(name, mut schema)| {
            schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
            schema["title"] = format!("unitsmith's {name}.yaml").into();
            (name, schema)
        },
    )
}

/// Any value may be a template, which is a string, and null stands for a key that is left out.
fn typed(types: &[&str]) -> Value {
    json!({"type": types.iter().chain(&["string", "null"]).collect::<Vec<_>>()})
}

fn text() -> Value {
    typed(&["number"])
}

fn flag() -> Value {
    typed(&["boolean"])
}

fn map() -> Value {
    typed(&["object"])
}

fn list(item: Value) -> Value {
    with(typed(&["array"]), "items", item)
}

fn one_of(words: &[&str]) -> Value {
    json!({"anyOf": [{"enum": words}, {"type": ["string", "null"], "pattern": "\\{[{%]"}]})
}

fn with(mut schema: Value, key: &str, value: impl Into<Value>) -> Value {
    schema[key] = value.into();
    schema
}

/// A map with these keys and no others. A key that ends in `!` is required.
fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Value, &'a str)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (key, schema, description) in fields {
        required.extend(key.strip_suffix('!'));
        properties
            .insert(key.trim_end_matches('!').into(), with(schema, "description", description));
    }
    let schema = with(with(map(), "properties", properties), "additionalProperties", false);
    if required.is_empty() { schema } else { with(schema, "required", required) }
}

fn workspace() -> Value {
    fields([
        ("format!", json!({"const": 1}), "The version of the workspace's format"),
        ("name", text(), "The default name of the Flux source"),
        ("default", text(), "The overlay that is used when none is named"),
        ("allowedSources", list(text()), "URL prefixes. Any other source is refused"),
    ])
}

fn unit(flux_keys: &[&str]) -> Value {
    let track = fields([
        ("git", text(), "A repository, whose tags are the versions"),
        ("helm", text(), "A Helm repository"),
        ("oci", text(), "A repository in a registry, whose tags are the versions"),
        ("chart", text(), "With `helm`: the chart, if it is not the unit's own"),
    ]);
    let dependency = fields([
        ("unit!", text(), "The unit to wait for"),
        ("when", flag(), "Only if this is true, such as \"{{ upgrade }}\""),
    ]);
    let requirement = fields([
        ("unit!", text(), "The other unit"),
        ("version!", text(), "A range, such as \">=1.8, <1.9\""),
        ("since", text(), "Only from this version of this unit on"),
        ("until", text(), "Only below this version of this unit"),
        ("level", one_of(&["error", "advice"]), "`advice` makes it a warning"),
        ("because", text(), "Shown in the finding"),
    ]);
    let migration = fields([
        ("unit!", text(), "The unit whose upgrade calls for this one"),
        ("crossing!", text(), "This unit exists only if previous < crossing ≤ new"),
    ]);
    fields([
        ("description", text(), "Free text"),
        ("version", text(), "A tag, a branch or a chart's version"),
        ("track", track, "Where `outdated` and `bump` look for versions"),
        ("dependsOn", list(dependency), "Units that must be ready first"),
        ("requires", list(requirement), "Versions that other units must have"),
        ("upstream", upstream(), "Extends the built-in rules on the unit's versions"),
        (
            "migration",
            migration,
            "Makes the unit run once on each cluster on which another unit crosses a version",
        ),
        ("kustomize", map(), "Any kustomization. Paths start in the unit's folder"),
        ("chart", chart(), "A Helm chart"),
        ("substitute", map(), "Values for ${VARIABLES}, which are then expanded at build time"),
        ("hashTemplates", flag(), "Names Cluster API's templates by a hash of their content"),
        ("extraImages", list(text()), "Images that cannot be found in the unit's objects"),
        ("values", map(), "Defaults for the unit's templates"),
        ("flux", kustomization(flux_keys), "Fields for the spec of the unit's Flux Kustomization"),
        ("allow", waivers(false), "Findings that are accepted"),
    ])
}

fn upstream() -> Value {
    let span = || {
        [
            ("since", text(), "From this version of the unit on"),
            ("until", text(), "Below this version of the unit"),
        ]
    };
    let level = || ("level", one_of(&["error", "warning"]), "Default: error");
    let because = || ("because", text(), "Shown in the finding");
    let need = [
        ("of!", list(text()), "A component, a unit or `kubernetes`, or a list of them"),
        ("version!", text(), "A range, such as \">=1.31, <=1.35\""),
        level(),
        because(),
    ];
    let step = fields([
        ("minors!", text(), "How many minors one upgrade may go up"),
        ("fromNewestPatch", flag(), "A plan leaves a minor only from its newest patch"),
        level(),
    ]);
    let contract =
        || list(fields(span().into_iter().chain([("contract!", text(), "Such as v1beta2")])));
    fields([
        ("component", text(), "The built-in component that it is, if its images do not tell"),
        ("source", text(), "Where the rules are stated. Findings link to it"),
        ("repository", text(), "The git repository in which it is released"),
        ("notes", text(), "The folder there that has a TAG.md for each release"),
        ("checkedFrom", text(), "The first minor that the rules were written for"),
        ("checkedTo", text(), "The last minor that the rules were written for"),
        ("step", step, "How far one upgrade may go"),
        ("downgrades", flag(), "False if it cannot go down a minor"),
        (
            "stops",
            list(fields(span().into_iter().chain([because()]))),
            "Spans that no upgrade may pass over",
        ),
        ("needs", list(fields(need.into_iter().chain(span()))), "Versions that others must have"),
        ("sameMinorAs", text(), "A component that is released with it"),
        ("contracts", contract(), "Its Cluster API contract, where it has no metadata.yaml"),
        ("accepts", contract(), "For Cluster API itself: the contracts that it accepts"),
    ])
}

fn chart() -> Value {
    fields([
        ("repo", text(), "A Helm repository, or oci://HOST/PATH"),
        ("name", text(), "The chart in the repository"),
        ("git", text(), "In place of `repo`: a git repository"),
        ("ref", text(), "With `git`: the ref, if it is not the unit's version"),
        ("path", text(), "The chart's folder or archive, in `git` or from the unit's folder"),
        ("version", text(), "If it is not the unit's"),
        ("releaseName", text(), "Default: the unit's name"),
        ("namespace", text(), "Default: kustomize.namespace, else `default`"),
        ("valuesFiles", list(text()), "Helm values, applied in order"),
        ("values", map(), "Helm values, applied last"),
        ("apiVersions", list(text()), "For .Capabilities.APIVersions"),
        ("delivery", one_of(&["objects", "helmRelease"]), "What Flux is given"),
        ("helmRelease", map(), "Fields for the HelmRelease's spec"),
        ("helmSource", map(), "Fields for the spec of the HelmRelease's source"),
    ])
}

fn kustomization(keys: &[&str]) -> Value {
    fields(keys.iter().map(|key| (*key, json!({}), "As in a Flux Kustomization")))
}

fn waivers(with_unit: bool) -> Value {
    let codes = Code::ALL.iter().filter(|code| **code != Code::BuildFailed);
    let keys = [
        (
            "finding!",
            one_of(&codes.map(|code| code.as_str()).collect::<Vec<_>>()),
            "The finding's code",
        ),
        ("because!", text(), "Why it is accepted"),
        (
            "object",
            json!({"anyOf": [text(), list(text())]}),
            "Kind/name or Kind/namespace/name, or a list of them. An upgrade finding needs it",
        ),
        ("field", text(), "Only this field, or one below it"),
        (
            "about",
            text(),
            "Only the finding about this, as the waiver that a report offers spells it",
        ),
        ("toVersion", text(), "Only while the unit is at this version"),
    ];
    list(fields(keys.into_iter().chain(with_unit.then(|| ("unit", text(), "Only this unit")))))
}

fn overlay(flux_keys: &[&str]) -> Value {
    let kinds = ["OCIRepository", "GitRepository", "Bucket", "ExternalArtifact"];
    let source = fields([
        ("kind", one_of(&kinds), "Default: OCIRepository"),
        ("name", text(), "Default: the workspace's name"),
        ("url", text(), "Where the artifact is published"),
    ]);
    let flux = fields([
        ("namespace", text(), "Of the Flux objects. Default: flux-system"),
        ("root", text(), "The Kustomization that applies the artifact's flux/ folder"),
        ("source", source, "The Flux source that holds the artifact"),
        ("prefix", text(), "Goes in front of each Kustomization's name"),
        ("defaults", map(), "Fields for the spec of every unit's Kustomization"),
        ("protect", flag(), "Keeps Flux from pruning CRDs and namespaces. Default: true"),
        ("sopsSecret", text(), "The Secret with the keys for encrypted objects"),
    ]);
    let choice = fields([
        ("from", text(), "The unit whose definition this one uses, under its own name"),
        ("enabled", flag(), "A unit that is named is enabled, unless this is false"),
        ("version", text(), "Pins the unit's version"),
        ("values", map(), "For the unit's templates"),
        ("patches", list(map()), "As in a kustomization. Files start in the overlay's folder"),
        ("images", list(map()), "As in a kustomization"),
        ("flux", kustomization(flux_keys), "Fields for the spec of the unit's Flux Kustomization"),
        ("allow", waivers(false), "Findings in the unit that are accepted"),
    ]);
    fields([
        ("description", text(), "Free text"),
        ("extends", list(text()), "An overlay, or a list of them"),
        ("abstract", flag(), "It exists only to be extended"),
        ("kubernetes", text(), "The cluster's version, for charts and rules"),
        ("upgradesFrom", list(text()), "Sides that the overlay promises an upgrade from"),
        ("flux", flux, "How the Flux objects are named, and where they read from"),
        ("values", map(), "For every unit's templates"),
        (
            "chartMirror",
            fields([
                ("url", text(), "Where the folder that `vendor` has filled is served"),
                ("secret", text(), "The Secret with the login for it"),
                ("certSecret", text(), "The Secret with its certificate authority"),
            ]),
            "Where Flux pulls the charts that it installs",
        ),
        ("registries", map(), "Moves images from each registry or prefix to another"),
        ("units", with(map(), "additionalProperties", choice), "The units, by name"),
        ("allow", waivers(true), "Findings that are accepted"),
    ])
}
