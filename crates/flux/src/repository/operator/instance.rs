//! The source and the Kustomization that the operator makes from a FluxInstance's `sync`.
//!
//! Flux's own controllers and CRDs come from the operator's image, and are not rendered.

use unitsmith_model::{Object, Result};
use unitsmith_yaml::Node;

use crate::apply::{blank_kustomization, build_over};
use crate::repository::reconciler::Reconciler;
use crate::spec::{KUSTOMIZE_GROUP, SOURCE_GROUP, text};

/// The source and then the Kustomization, with the instance's patches; or none without `sync`.
pub(in crate::repository) fn sync_objects(instance: &Reconciler) -> Result<Vec<Object>> {
    let Some(sync) = instance.spec.get("sync").filter(|sync| sync.is_map()) else {
        return Ok(Vec::new());
    };
    let field =
        |key, default| Some(text(sync, &[key])).filter(|set| !set.is_empty()).unwrap_or(default);
    let namespace = instance.name.namespace.as_str();
    let (kind, name) = (field("kind", "GitRepository"), field("name", namespace));
    let object = |group: &str, kind: &str, spec: Node| {
        let mut node = Node::map([
            ("apiVersion", format!("{group}/v1").into()),
            ("kind", kind.into()),
            ("metadata", Node::map([("name", name.into()), ("namespace", namespace.into())])),
            ("spec", spec),
        ]);
        node.relocate(&mut |_| sync.pos().clone());
        node
    };
    let (url, reference): (&[&str], &[&str]) = match kind {
        "Bucket" => (&["endpoint"], &["bucketName"]),
        "OCIRepository" => (&["url"], &["ref", "tag"]),
        _ => (&["url"], &["ref", "name"]),
    };
    let mut source = Node::map([("interval", field("interval", "1m").into())]);
    let secret: &[&str] = &["secretRef", "name"];
    for (path, key) in
        [(url, "url"), (reference, "ref"), (secret, "pullSecret"), (&["provider"], "provider")]
    {
        if !field(key, "").is_empty() {
            source.set_at(path, field(key, ""));
        }
    }
    let kustomization = Node::map([
        ("interval", "10m0s".into()),
        ("path", field("path", "./").into()),
        ("prune", true.into()),
        ("sourceRef", Node::map([("kind", kind.into()), ("name", name.into())])),
    ]);
    let mut nodes = vec![
        object(SOURCE_GROUP, kind, source),
        object(KUSTOMIZE_GROUP, "Kustomization", kustomization),
    ];
    for patch in instance.spec.items_at(&["kustomize", "patches"]) {
        let mut overlay = blank_kustomization();
        overlay.set("patches", Node::seq([patch.clone()]));
        // Most patches are for the controllers, and so find nothing here.
        if let Ok(build) = build_over(&overlay, nodes.clone()) {
            nodes = build.objects.iter().map(|object| object.node().clone()).collect();
        }
    }
    nodes.iter().map(Object::new).collect()
}
