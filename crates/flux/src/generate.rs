//! The Flux objects that a workspace makes: a Kustomization for each unit, the root that applies
//! those, and a HelmRelease with its source for a chart that Flux installs.

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::fields::merge;
use unitsmith_model::{Digest, FluxSettings, Migration, Object, Result, Unit};
use unitsmith_yaml::Node;

use crate::protection::Pruner;
use crate::{once, schema};

/// An object of one of Flux's kinds, or a Secret, with `body` beside its `metadata`.
pub fn flux_object(namespace: &str, kind: &str, name: &str, body: (&str, Node)) -> Node {
    let api_version = match kind {
        "Secret" => "v1",
        "Kustomization" => "kustomize.toolkit.fluxcd.io/v1",
        "HelmRelease" => "helm.toolkit.fluxcd.io/v2",
        _ => "source.toolkit.fluxcd.io/v1",
    };
    let metadata = Node::map([("name", name.into()), ("namespace", namespace.into())]);
    Node::map([
        ("apiVersion", api_version.into()),
        ("kind", kind.into()),
        ("metadata", metadata),
        body,
    ])
}

/// The spec that every Kustomization of a release starts from.
fn base_spec(settings: &FluxSettings, path: &str) -> Node {
    let source = [
        ("kind", settings.source_kind.as_str().into()),
        ("name", settings.source_name.as_str().into()),
    ];
    Node::map([
        ("interval", "10m".into()),
        ("retryInterval", "1m".into()),
        ("timeout", "5m".into()),
        ("prune", true.into()),
        ("path", path.into()),
        ("sourceRef", Node::map(source)),
    ])
}

/// The migrations that a new cluster has no need of, as it starts on their far side.
#[derive(Debug, Clone, Default)]
pub struct Start {
    /// Those whose guarded versions are known.
    pub passed: Vec<Migration>,
    /// Those of an artifact that does not say what they guard.
    pub unmarked: Vec<String>,
}

/// The Kustomization `name`, which applies the artifact's `flux/` folder on a new cluster.
pub fn root_kustomization(settings: &FluxSettings, name: &str, start: &Start) -> Result<Node> {
    let mut spec = base_spec(settings, "./flux");
    // Every unit waits for the root, so the root must not wait for them.
    spec.set("wait", false);
    let passed = start.passed.iter().map(|migration| (&migration.name, Some(migration)));
    let patches = passed
        .chain(start.unmarked.iter().map(|unit| (unit, None)))
        .map(|(unit, migration)| once::waiving(&format!("{}{unit}", settings.prefix), migration))
        .collect::<Result<Vec<_>>>()?;
    let mut root = flux_object(&settings.namespace, "Kustomization", name, ("spec", spec));
    if !patches.is_empty() {
        root.set_at(&["spec", "patches"], Node::seq(patches));
        // On a running cluster, this record would skip migrations that are due. An apply ignores
        // the version when it creates an object, and is refused for it when the object exists.
        root.set_at(&["metadata", "resourceVersion"], "1");
    }
    Ok(root)
}

/// The Kustomization of `unit`, with the fields in `given` over the defaults.
pub fn unit_kustomization(settings: &FluxSettings, unit: &Unit, given: &Node) -> Result<Object> {
    let name = |unit: &str| format!("{}{unit}", settings.prefix);
    let shipped = if unit.delivered.is_empty() { &unit.objects } else { &unit.delivered };
    let mut spec = base_spec(settings, &format!("./units/{}", unit.name));
    // A dependent must wait for health, not just for the apply. With `wait`, Flux ignores
    // `healthChecks`.
    spec.set("wait", given.items_at(&["healthChecks"]).is_empty());
    if shipped.iter().any(is_encrypted) {
        spec.set_at(&["decryption", "provider"], "sops");
        if let Some(secret) = &settings.sops_secret {
            spec.set_at(&["decryption", "secretRef", "name"], secret.as_str());
        }
    }
    for (key, value) in given.entries().filter(|(_, value)| !value.is_null()) {
        spec.set(key, value.clone());
    }

    // In an upgrade, the root has to update every unit's `dependsOn` before any of them starts.
    let names = settings.root.iter().cloned().chain(unit.depends_on.iter().map(|unit| name(unit)));
    let entries = given.items_at(&["dependsOn"]);
    let is_given = |name: &String| {
        let is_here = |entry: &&Node| {
            entry.str_at(&["namespace"]).is_none_or(|own| own == settings.namespace)
        };
        entries.iter().filter(is_here).any(|entry| entry.str_at(&["name"]) == Some(name))
    };
    let own = names.filter(|name| !is_given(name)).map(|name| Node::map([("name", name.into())]));
    let depends_on: Vec<_> = own.chain(entries.iter().cloned()).collect();
    if !depends_on.is_empty() {
        spec.set("dependsOn", Node::seq(depends_on));
    }
    let mut patches = given.items_at(&["patches"]).to_vec();
    if settings.protect {
        patches.extend(Pruner::Flux.patches(shipped)?);
    }
    if !patches.is_empty() {
        spec.set("patches", Node::seq(patches));
    }
    let node = flux_object(&settings.namespace, "Kustomization", &name(&unit.name), ("spec", spec));
    Object::new(&node.placed(&unit.pos))
}

/// SOPS has encrypted the object, or a file that a Secret holds.
fn is_encrypted(object: &Object) -> bool {
    let is_file = |(_, value): (&str, &Node)| {
        let bytes = BASE64_STANDARD.decode(value.text().unwrap_or_default().replace('\n', ""));
        bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("ENC[AES256_GCM,"))
    };
    let data = object.node().get("data").filter(|_| object.is("", "Secret"));
    object.node().at(&["sops", "mac"]).is_some()
        || data.is_some_and(|data| data.entries().any(is_file))
}

/// A chart that Flux is to install, before it has its place in a release.
pub struct ChartRelease {
    /// The kind of the Flux source that serves the chart.
    pub source_kind: &'static str,
    /// The fields of the source's spec that say where the chart is.
    pub source: Node,
    /// What a new chart changes, if that shows in the source alone.
    pub pin: Option<Digest>,
    /// The fields of the HelmRelease's spec that name the chart, the release and its values.
    pub release: Node,
    /// What the post-renderer does to the chart's objects.
    pub patches: Vec<Node>,
    /// The user's fields for the source, and for the HelmRelease; or null.
    pub given: [Node; 2],
}

impl ChartRelease {
    /// The source and the HelmRelease of `unit`, whose chart gives `objects`.
    pub fn objects(
        self,
        settings: &FluxSettings,
        unit: &str,
        objects: &[Object],
    ) -> Result<[Object; 2]> {
        let Self { source_kind, mut source, pin, mut release, mut patches, given } = self;
        let name = format!("{}{unit}", settings.prefix);
        // The artifact's own source may have the unit's name. With the pin in this one, a bump
        // changes the HelmRelease, which is then not ready before Helm has upgraded.
        let suffix = pin.map(|pin| format!("-{}", &pin.hex()[..8])).unwrap_or_default();
        let source_name = format!("{name}-chart{suffix}");
        match release.get("chartRef").is_some() {
            true => release.set_at(&["chartRef", "name"], source_name.as_str()),
            false => release.set_at(&["chart", "spec", "sourceRef", "name"], source_name.as_str()),
        }
        source.set("interval", "1h");
        release.set("interval", "10m");
        for action in ["install", "upgrade"] {
            release.set_at(&[action, "crds"], "CreateReplace");
            // Without a strategy, one failure stalls the release. Remediation would uninstall
            // between two tries, claims included, and a retry turns off one that the user wants.
            if given[1].at(&[action, "remediation"]).is_none_or(Node::is_null) {
                release.set_at(&[action, "strategy", "name"], "RetryOnFailure");
            }
        }
        if settings.protect {
            patches.extend(Pruner::Helm.patches(objects)?);
        }
        if !patches.is_empty() {
            let kustomize = Node::map([("patches", Node::seq(patches))]);
            release.set("postRenderers", Node::seq([Node::map([("kustomize", kustomize)])]));
        }
        let object = |kind, name: &str, mut spec: Node, key, given: &Node| {
            if given.is_map() {
                merge(&mut spec, given);
            }
            schema::check(kind, key, &spec)?;
            Object::new(&flux_object(&settings.namespace, kind, name, ("spec", spec)))
        };
        Ok([
            object(source_kind, &source_name, source, "helmSource", &given[0])?,
            object("HelmRelease", &name, release, "helmRelease", &given[1])?,
        ])
    }
}
