//! From the output of templates to manifests: cutting, checking, telling hooks, and sorting.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use unitsmith_yaml::{Node, Origin, Pos};

use super::given::Printed;
use super::manifest::{Manifest, Role, Span, Warning, WarningKind, repeated_keys};
use super::scope::Scope;
use crate::error::{Error, ErrorKind, Result};
use crate::go::{path, runes, yaml_parse};
use crate::template::File;
use crate::value::{Buffer, Piece, Taint, Text, Value};
use crate::values::Sources;

/// Helm installs these kinds first, in this order, and then the rest by name.
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange \
    PodSecurityPolicy PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass \
    PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleList \
    ClusterRoleBinding ClusterRoleBindingList Role RoleList RoleBinding RoleBindingList Service \
    DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet \
    Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

const EVENTS: &str = "pre-install post-install pre-delete post-delete pre-upgrade post-upgrade \
    pre-rollback post-rollback test";

/// Where the documents of `text` are. Helm cuts at each line that starts with `---`, whatever
/// follows, and drops the spaces around the cut. Those after it can swallow the line break that the
/// next cut needs, so of two such lines in a row the second stays.
pub(super) fn split(text: &[u8]) -> Vec<Range<usize>> {
    let skip_spaces = |at: usize| text.len() - text[at..].trim_ascii_start().len();
    let mut start = runes::trimmed(text, char::is_whitespace).start;
    if text[start..].starts_with(b"---") {
        start = skip_spaces(start + 3);
    }
    let mut ranges = Vec::new();
    while let Some(length) = memchr::memmem::find(&text[start..], b"\n---") {
        ranges.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = skip_spaces(start + length + 4);
    }
    ranges.push(start..text.len());
    let filled = |range: Range<usize>| {
        let content = runes::trimmed(&text[range.clone()], char::is_whitespace);
        (!content.is_empty()).then(|| range.start + content.start..range.end)
    };
    ranges.into_iter().filter_map(filled).collect()
}

/// Gathers a render's manifests.
pub(super) struct Collector<'a> {
    /// Of each file that a label can name.
    origins: Vec<Arc<Origin>>,
    /// `None` unless origins are traced.
    sources: Option<&'a mut Sources>,
    encodings: &'a FxHashMap<Text, Value>,
    printed: Printed,
    manifests: Vec<Manifest>,
    warnings: Vec<Warning>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(
        origins: Vec<Arc<Origin>>,
        sources: Option<&'a mut Sources>,
        encodings: &'a FxHashMap<Text, Value>,
    ) -> Self {
        let (printed, manifests, warnings) = Default::default();
        Self { origins, sources, encodings, printed, manifests, warnings }
    }

    pub(super) fn add_crds(&mut self, scope: &Scope) {
        for file in scope.package.files.iter().filter(|file| file.name.starts_with("crds/")) {
            if matches!(&*path::extension(&file.name).to_lowercase(), ".yaml" | ".yml" | ".json") {
                self.manifests.push(Manifest {
                    template: format!("{}/{}", scope.path, file.name),
                    origin: file.origin.clone(),
                    role: Role::Crd,
                    kind: String::new(),
                    text: file.content.to_vec(),
                    spans: Vec::new(),
                });
            }
        }
    }

    pub(super) fn add(&mut self, file: &File, output: &Value) -> Result<()> {
        for range in split(output.text()) {
            let mut part = Buffer::default();
            part.push_part(output, range);
            let is_traced = self.sources.is_some();
            let shown =
                part.pieces.iter().filter(|piece| is_traced || piece.label.taint != Taint::NONE);
            let spans = shown.map(|piece| Span {
                range: piece.range(),
                template: match piece.label.line {
                    0 => Pos::default(),
                    line => Pos::new(&self.origins[piece.label.file as usize], line, 0),
                },
                value: self.sources.as_mut().and_then(|sources| sources.origin(piece.label.source)),
                taint: piece.label.taint,
            });
            let (template, origin, spans) =
                (file.name.to_string(), file.origin.clone(), spans.collect());
            let (role, kind, text) = (Role::Object, String::new(), part.bytes);
            self.classify(Manifest { template, origin, role, kind, text, spans }, &part.pieces)?;
        }
        Ok(())
    }

    fn classify(&mut self, mut manifest: Manifest, pieces: &[Piece]) -> Result<()> {
        let refuse = |why: &str, pos: &Pos| {
            let line = pos.line().unwrap_or(1);
            let message =
                format!("a document that it prints is malformed at its line {line}: {why}");
            Error::new(ErrorKind::Output, message).at(manifest.template_pos()(pos))
        };
        let first =
            yaml_parse::documents(yaml_parse::first_document(&manifest.text), &manifest.origin);
        let root = first
            .map_err(|why| refuse(&why.message, &why.pos))?
            .into_iter()
            .next()
            .unwrap_or_default();
        let (kind, hook) = head(&root).map_err(|why| refuse(why.message(), why.pos()))?;
        self.inspect(&manifest, &root);
        manifest.kind = kind;
        self.printed.add((&manifest, &root), pieces, self.encodings);
        if let Some(hook) = hook {
            let event = |name: &str| name.trim().to_lowercase().replace("test-success", "test");
            let events: Vec<_> = hook.split(',').map(event).collect();
            if !events.iter().all(|event| EVENTS.split(' ').any(|known| known == event)) {
                let message = format!(
                    "Helm drops this {}, as `helm.sh/hook` names an unknown event",
                    manifest.kind
                );
                let pos = manifest.template_pos()(root.pos());
                self.warnings.push(Warning { kind: WarningKind::UnknownHook, message, pos });
                return Ok(());
            }
            manifest.role = Role::Hook(events);
        }
        self.manifests.push(manifest);
        Ok(())
    }

    fn inspect(&mut self, manifest: &Manifest, root: &Node) {
        let (mut pending, locate) =
            (vec![root], std::cell::LazyCell::new(|| manifest.template_pos()));
        while let Some(node) = pending.pop() {
            repeated_keys(node, |_, later| {
                let key = &node.pairs()[later].0;
                let hides = manifest
                    .spans_on_line(key.pos().line().unwrap_or(1))
                    .iter()
                    .any(|span| span.taint.has(Taint::SECRET));
                let name = if hides {
                    "a key".into()
                } else {
                    format!("the key `{}`", key.text().unwrap_or_default())
                };
                let message = format!("{name} is printed twice in one map, and the last one wins");
                self.warnings.push(Warning {
                    kind: WarningKind::DuplicateKey,
                    message,
                    pos: locate(key.pos()),
                });
            });
            let inside = node.items().iter().chain(node.pairs().iter().map(|(_, value)| value));
            pending.extend(inside.filter(|inner| inner.scalar().is_none()).rev());
        }
        if manifest.spans.iter().any(|span| span.taint.has(Taint::WORDING)) {
            let message = "the output holds the complaint of `fromYaml` or its like, in other words than helm's".into();
            self.warnings.push(Warning {
                kind: WarningKind::ParserComplaint,
                message,
                pos: locate(root.pos()),
            });
        }
    }

    pub(super) fn finish(mut self) -> (Vec<Manifest>, Vec<Warning>, Printed) {
        self.manifests.sort_by_cached_key(|manifest| {
            let rank = INSTALL_ORDER.split(' ').position(|kind| kind == manifest.kind);
            let group = (manifest.role != Role::Crd, matches!(manifest.role, Role::Hook(_)));
            (group, rank.unwrap_or(usize::MAX), manifest.kind.clone())
        });
        (self.manifests, self.warnings, self.printed)
    }
}

/// The kind and the hook annotation. Helm decodes these into a struct, and fails if that does.
fn head(root: &Node) -> Result<(String, Option<String>)> {
    fn field<'a>(map: &'a Node, key: &str) -> Result<&'a Node> {
        static NULL: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::null);
        if !map.is_map() && !map.is_null() {
            return Err(misfit(map, "a map"));
        }
        let found = map.entries().filter(|(own, _)| own.eq_ignore_ascii_case(key)).last();
        Ok(found.map_or(&NULL, |(_, value)| value))
    }
    fn misfit(node: &Node, wanted: &str) -> Error {
        let message = format!("{} stands where Helm wants {wanted}", node.type_name());
        Error::new(ErrorKind::Output, message).at(node.pos().clone())
    }
    let text = |node: &Node| match node.scalar() {
        Some(_) if node.is_null() => Ok(String::new()),
        Some(_) => Ok(yaml_parse::key(node)?.into_owned()),
        None => Err(misfit(node, "text")),
    };
    yaml_parse::check(root)?;
    let metadata = field(root, "metadata")?;
    let annotations = field(metadata, "annotations")?;
    field(annotations, "")?;
    text(field(root, "apiVersion")?).and(text(field(metadata, "name")?))?;
    let mut hook = None;
    for (index, (key, value)) in annotations.entries().enumerate() {
        let is_shadowed = || annotations.entries().skip(index + 1).any(|(later, _)| later == key);
        if key == "helm.sh/hook" || (value.scalar().is_none() && !is_shadowed()) {
            hook = Some(text(value)?);
        }
    }
    Ok((text(field(root, "kind")?)?, hook))
}
