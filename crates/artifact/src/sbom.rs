//! A release as a CycloneDX 1.5 bill of materials. It has no time or serial number, so equal
//! releases give equal bytes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use unitsmith_model::{Image, Release, SourceKind, Unit, UnitSource};

/// The CycloneDX document of `release`. Each unit is a component that depends on its sources, its
/// images and the units that it waits for.
pub fn sbom(release: &Release) -> Json {
    let unit_id = |name: &String| format!("unit:{name}");
    let units: Vec<_> = release.units.iter().map(|unit| unit_id(&unit.name)).collect();
    let (mut components, mut dependencies) =
        (BTreeMap::new(), vec![json!({"ref": "release", "dependsOn": units})]);
    for unit in &release.units {
        let parts =
            unit.sources.iter().map(source).chain(unit.images().map(|name| image(unit, name)));
        let mut needs: BTreeSet<_> = unit.depends_on.iter().map(unit_id).collect();
        for (id, component) in parts {
            needs.insert(id.clone());
            components.insert(id, component);
        }
        components.insert(
            unit_id(&unit.name),
            json!({"type": "application", "name": unit.name, "version": unit.version}),
        );
        dependencies.push(json!({"ref": unit_id(&unit.name), "dependsOn": needs}));
    }
    let finish = |(id, mut component): (String, Json)| {
        component["bom-ref"] = id.into();
        if let Some(fields) = component.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        component
    };
    let tool =
        json!({"type": "application", "name": "unitsmith", "version": env!("CARGO_PKG_VERSION")});
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "component": {"type": "platform", "name": release.name, "bom-ref": "release"},
            "tools": {"components": [tool]},
        },
        "components": components.into_iter().map(finish).collect::<Vec<_>>(),
        "dependencies": dependencies,
    })
}

fn hashes(hex: &str) -> Json {
    json!([{"alg": "SHA-256", "content": hex}])
}

fn source(source: &UnitSource) -> (String, Json) {
    let name = match (&source.path, source.kind) {
        (Some(chart), SourceKind::Chart) => chart.clone(),
        (Some(path), _) => format!("{}//{path}", source.url),
        (None, _) => source.url.clone(),
    };
    let link = if source.kind == SourceKind::Git { "vcs" } else { "distribution" };
    let component = json!({
        "type": if source.kind == SourceKind::Http { "file" } else { "library" },
        "name": name,
        "version": source.reference,
        "hashes": hashes(&source.digest.hex()),
        "externalReferences": [{"type": link, "url": source.url}],
    });
    (format!("source:{name}@{}", source.digest), component)
}

fn image(unit: &Unit, reference: &str) -> (String, Json) {
    let Image { name, tag, digest } = Image::parse(reference);
    let last = name.rsplit('/').next().unwrap_or(name);
    let version =
        digest.map(|digest| format!("@{}", digest.replace(':', "%3A"))).unwrap_or_default();
    let qualifier = tag.map(|tag| format!("&tag={tag}")).unwrap_or_default();
    let origin = unit.image_origins.get(reference);
    let component = json!({
        "type": "container",
        "name": name,
        "version": tag.or(digest),
        "purl": format!("pkg:oci/{last}{version}?repository_url={name}{qualifier}"),
        "hashes": digest.and_then(|digest| digest.strip_prefix("sha256:")).map(hashes),
        "properties": origin.map(|origin| json!([{"name": "unitsmith:origin", "value": origin}])),
    });
    (format!("image:{reference}"), component)
}
