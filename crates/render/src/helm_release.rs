//! `delivery: helmRelease`: the objects with which Flux installs a chart itself.
//!
//! Whatever the unit and its overlays do to the chart's objects becomes the HelmRelease's
//! post-render patches, so that the cluster gets what was reviewed.

use unitsmith_engines::ChartFiles;
use unitsmith_flux::ChartRelease;
use unitsmith_kustomize::ValuesFile;
use unitsmith_model::fields::merge;
use unitsmith_model::{
    Code, Digest, Error, Finding, FluxSettings, Object, Result, Role, SourceKind,
};
use unitsmith_source::{LockEntry, archive};
use unitsmith_workspace::{Chart, ChartLocation, HelmRelease};
use unitsmith_yaml::{Node, Origin, emit, parse};

use crate::chart::InstalledChart;
use crate::mirrored;
use crate::rendered::Rendered;

/// Ships the source and the HelmRelease, and then the objects that are no part of the chart, and
/// gives each object its role. `plain` is the chart's objects before any change.
pub(crate) fn deliver(
    (chart, given): (&Chart, &HelmRelease),
    (settings, unit): (&FluxSettings, &str),
    installed: &InstalledChart,
    plain: &[Object],
    rendered: &mut Rendered,
) -> Result<()> {
    let added =
        rendered.objects.iter().filter(|object| plain.iter().all(|old| old.id() != object.id()));
    let added: Vec<_> = added.cloned().collect();
    let patches = post_render_patches(chart, installed, plain, &added, rendered)?;
    let mut release = pin(chart, installed, &rendered.entries)?;
    for (key, value) in [
        ("releaseName", chart.release_name.as_str().into()),
        ("targetNamespace", installed.namespace.as_str().into()),
        ("storageNamespace", installed.namespace.as_str().into()),
        ("values", values(&installed.request.values)?),
    ] {
        release.release.set(key, value);
    }
    (release.patches, release.given) = (patches, [given.source.clone(), given.release.clone()]);
    if let Some(mirror) = &given.mirror {
        mirrored::apply(mirror, &chart.location, &rendered.entries, &mut release)?;
    }
    rendered.delivered = release.objects(settings, unit, &rendered.objects)?.into();
    for object in &mut rendered.objects {
        if added.iter().any(|new| new.id() == object.id()) {
            object.marks_mut().recorded_role = Role::Beside;
        } else if installed.from_crds.contains(object.id()) {
            object.marks_mut().recorded_role = Role::CrdFolder;
        }
    }
    rendered.delivered.extend(added);
    rendered.chart = installed.request.chart.files().name();
    Ok(())
}

/// The values files as one map. Helm reads YAML 1.1, in which `yes` is true and a date is text.
fn values(files: &[ValuesFile]) -> Result<Node> {
    let mut values = Node::empty_map();
    for file in files {
        let documents = parse(&file.text, &Origin::local(""))?.into_iter().filter(Node::is_map);
        documents.for_each(|document| merge(&mut values, &document.as_yaml_1_1()));
    }
    Ok(values)
}

/// The patches that turn `plain` into the chart's part of the rendered objects.
fn post_render_patches(
    chart: &Chart,
    installed: &InstalledChart,
    plain: &[Object],
    added: &[Object],
    rendered: &mut Rendered,
) -> Result<Vec<Node>> {
    let mut patches = Vec::new();
    for old in plain {
        let id = old.id();
        let patch = match rendered.objects.iter().find(|new| new.id() == id) {
            Some(new) if new.node() == old.node() => continue,
            Some(new) => Node::seq(operations("", old.node(), new.node())),
            None if added.iter().any(|new| new.pos().file() == old.pos().file()) => {
                return Err(Error::input(format!(
                    "{id} is renamed or moved, which Helm would not follow"
                ))
                .hint("use the chart's values, `releaseName` or `namespace`"));
            }
            None => {
                let mut deletion = stub(
                    old.api_version(),
                    &id.kind,
                    Node::map([("name", id.name.as_str().into())]),
                );
                deletion.set("$patch", "delete");
                deletion
            }
        };
        if old.role() == Role::Hook || installed.from_crds.contains(id) {
            let message = format!(
                "{id} is changed after rendering, which Flux may not do to a hook or to a file of `crds/`"
            );
            let finding = Finding::warning(Code::ChartHook, message).on(id).at(&chart.pos);
            rendered.findings.push(finding.hint("make the change through the chart's values"));
        }
        let mut target =
            Node::map([("kind", id.kind.as_str().into()), ("name", id.name.as_str().into())]);
        // Helm prints no namespace where the chart has none, so it is named only if it must be.
        if id.namespace != installed.namespace && !id.namespace.is_empty() {
            target.set("namespace", id.namespace.as_str());
        } else if plain
            .iter()
            .map(Object::id)
            .any(|other| other != id && (&other.kind, &other.name) == (&id.kind, &id.name))
        {
            return Err(Error::input(format!(
                "{id} cannot be patched apart from its twin in another namespace"
            ))
            .hint("make the change through the chart's values"));
        }
        if !id.group.is_empty() {
            target.set("group", id.group.as_str());
        }
        patches.push(Node::map([("target", target), ("patch", emit(&patch)?.into())]));
    }
    Ok(patches)
}

fn stub(api_version: &str, kind: &str, metadata: Node) -> Node {
    Node::map([("apiVersion", api_version.into()), ("kind", kind.into()), ("metadata", metadata)])
}

/// The source, and the part of the HelmRelease that names the chart.
fn pin(chart: &Chart, installed: &InstalledChart, entries: &[LockEntry]) -> Result<ChartRelease> {
    let finish = |source_kind, source, release, pin| ChartRelease {
        source_kind,
        source,
        pin,
        release,
        patches: Vec::new(),
        given: Default::default(),
    };
    // A tag that was moved and locked again is another chart too.
    let pin_of = |source: &Node, entry: Option<&LockEntry>| -> Result<_> {
        let content = entry.map(|entry| entry.source.digest.hex()).unwrap_or_default();
        Ok(Some(Digest::of_parts([emit(source)?, content])))
    };
    let (mut source, mut release) = (Node::empty_map(), Node::empty_map());
    let locked = |kind, url: &str, reference: &str| -> Result<_> {
        let url =
            url.parse::<unitsmith_source::Url>()?.to_string().trim_end_matches('/').to_string();
        let is_match = |entry: &&LockEntry| {
            let source = &entry.source;
            (source.kind, source.url.trim_end_matches('/'), source.reference.as_deref())
                == (kind, &*url, Some(reference))
        };
        Ok((entries.iter().find(is_match), url))
    };
    let (kind, pin) = match (&chart.location, installed.request.chart.files()) {
        (ChartLocation::Repository { repo, name, version }, ChartFiles::Archive(bytes)) => {
            let (entry, url) = locked(SourceKind::Chart, repo, version)?;
            let version = archive::chart_version(bytes).unwrap_or_else(|| version.clone());
            if url.starts_with("oci://") {
                source.set("url", format!("{url}/{name}"));
                // An OCI tag cannot hold `+`, so Helm pushes such a version with `_`.
                source.set_at(&["ref", "tag"], version.replace('+', "_"));
                if let Some(digest) = entry.and_then(|entry| entry.manifest) {
                    source.set_at(&["ref", "digest"], digest.to_string());
                }
                let layer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
                source.set(
                    "layerSelector",
                    Node::map([("mediaType", layer.into()), ("operation", "copy".into())]),
                );
                release.set_at(&["chartRef", "kind"], "OCIRepository");
                let pin = pin_of(&source, entry)?;
                return Ok(finish("OCIRepository", source, release, pin));
            }
            source.set("url", url);
            release.set_at(
                &["chart", "spec"],
                Node::map([("chart", name.as_str().into()), ("version", version.into())]),
            );
            ("HelmRepository", None)
        }
        (ChartLocation::Git { url, reference, path }, _) => {
            let (entry, _) = locked(SourceKind::Git, url, reference)?;
            source.set("url", url.parse::<unitsmith_source::Url>()?.for_flux());
            let is_commit =
                reference.len() == 40 && reference.bytes().all(|byte| byte.is_ascii_hexdigit());
            source.set(
                "ref",
                match entry.and_then(|entry| entry.commit.clone()) {
                    Some(commit) => Node::map([
                        ("branch", reference.as_str().into()),
                        ("commit", commit.into()),
                    ]),
                    None => Node::map([(
                        if is_commit { "commit" } else { "tag" },
                        reference.as_str().into(),
                    )]),
                },
            );
            // A chart in git can change and keep its version.
            let fields =
                [("chart", format!("./{path}").into()), ("reconcileStrategy", "Revision".into())];
            release.set_at(&["chart", "spec"], Node::map(fields));
            ("GitRepository", pin_of(&source, entry)?)
        }
        _ => return Err(Error::input("Flux cannot reach this chart")),
    };
    release.set_at(&["chart", "spec", "sourceRef", "kind"], kind);
    Ok(finish(kind, source, release, pin))
}

/// The JSON patch that turns `old` into `new`.
fn operations(path: &str, old: &Node, new: &Node) -> Vec<Node> {
    let operation = |op: &str, path: &str, value: Option<&Node>| {
        let fields = [("op", op.into()), ("path", path.into())];
        Node::map(fields.into_iter().chain(value.map(|value| ("value", value.clone()))))
    };
    // The escapes of a JSON Pointer (RFC 6901).
    let below = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
    if old == new {
        Vec::new()
    } else if old.is_map() && new.is_map() {
        let gone = old.entries().filter(|(key, value)| new.get(key).is_none() && !value.is_null());
        let mut all: Vec<_> = gone.map(|(key, _)| operation("remove", &below(key), None)).collect();
        for (key, value) in new.entries() {
            match old.get(key) {
                Some(was) if was == value => {}
                Some(was) if was.scalar().is_none() => {
                    all.extend(operations(&below(key), was, value))
                }
                _ => all.push(operation("add", &below(key), Some(value))),
            }
        }
        all
    } else if old.is_seq() && new.is_seq() && old.items().len() == new.items().len() {
        let pairs = old.items().iter().zip(new.items()).enumerate();
        pairs.flat_map(|(at, (old, new))| operations(&below(&at.to_string()), old, new)).collect()
    } else {
        vec![operation("replace", path, Some(new))]
    }
}
