//! A Kubernetes object, with what its render found out about it.
//!
//! The tree never changes once it is made, so clones share it, with its YAML text and its images.
//! The marks are kept beside the tree, and a copy can change them without copying that.

use std::sync::{Arc, OnceLock};

use unitsmith_yaml::{Node, Pos};

use crate::{Error, Marks, ObjectId, Result, Role, Varying, field_at_mut};

/// A finished Kubernetes object. Its tree is [canonical](Node::canonical), and cheap to clone.
#[derive(Debug, Clone)]
pub struct Object(Arc<Inner>, Option<Arc<Marks>>);

#[derive(Debug)]
struct Inner {
    id: ObjectId,
    node: Node,
    yaml: OnceLock<String>,
    images: OnceLock<Vec<String>>,
}

impl Object {
    /// Fails if the tree has no `kind`, or is not data that JSON can hold.
    pub fn new(node: &Node) -> Result<Self> {
        Self::from_canonical(node.canonical()?)
    }

    /// For a tree that was an object's own.
    pub fn from_canonical(node: Node) -> Result<Self> {
        let text = |path: &[&str]| {
            let value = node.at(path).filter(|value| !value.is_null());
            value.and_then(Node::text).unwrap_or_default().to_string()
        };
        let id = ObjectId {
            kind: text(&["kind"]),
            group: text(&["apiVersion"]).split_once('/').unwrap_or_default().0.to_string(),
            namespace: text(&["metadata", "namespace"]),
            name: text(&["metadata", "name"]),
        };
        if id.kind.is_empty() {
            return Err(
                Error::input("this is no Kubernetes object: it has no `kind`").at(node.pos())
            );
        }
        Ok(Self(Arc::new(Inner { id, node, yaml: OnceLock::new(), images: OnceLock::new() }), None))
    }

    /// The same object with another tree. Its marks stay.
    pub fn with_node(&self, node: &Node) -> Result<Self> {
        Ok(Self(Self::new(node)?.0, self.1.clone()))
    }

    /// What its render found out about it, beyond its YAML.
    pub fn marks(&self) -> &Marks {
        self.1.as_deref().unwrap_or(Marks::NONE)
    }

    /// Changes the marks of this copy alone.
    pub fn marks_mut(&mut self) -> &mut Marks {
        Arc::make_mut(self.1.get_or_insert_default())
    }

    /// What the object is to a Helm release that has it.
    pub fn role(&self) -> Role {
        let policy = self.annotation("helm.sh/resource-policy").unwrap_or_default();
        match self.marks().recorded_role {
            Role::Plain if self.annotation("helm.sh/hook").is_some() => Role::Hook,
            // Helm's uninstall trims this annotation and ignores its case.
            Role::Plain if policy.trim().eq_ignore_ascii_case("keep") => Role::Kept,
            role => role,
        }
    }

    /// It is a Helm hook that runs before or after `action`, such as `upgrade`.
    pub fn runs_on(&self, action: &str) -> bool {
        let events = self.annotation("helm.sh/hook").unwrap_or_default().split(',');
        events
            .filter_map(|event| event.trim().split_once('-'))
            .any(|(_, own)| own.eq_ignore_ascii_case(action))
    }

    /// Marks each of the variables `names` as unknown, if the object still holds it as `${NAME}`.
    pub fn mark_unknown<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        for name in names {
            if self.yaml().contains(&format!("${{{name}")) {
                self.marks_mut().unknown.insert(name.clone());
            }
        }
    }

    /// Its group, kind, namespace and name, as its YAML states them.
    pub fn id(&self) -> &ObjectId {
        &self.0.id
    }

    /// Its whole tree, in which each value knows its file and line.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// Where its document starts.
    pub fn pos(&self) -> &Pos {
        self.node().pos()
    }

    /// Its `apiVersion`, such as `apps/v1`, or empty if it states none.
    pub fn api_version(&self) -> &str {
        self.node().str_at(&["apiVersion"]).unwrap_or_default()
    }

    /// It has this group and kind, in any API version. The core group is `""`.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.id().kind == kind && self.id().group == group
    }

    /// It is a CustomResourceDefinition, in any API version.
    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// The string under `key` in its own `metadata.labels`, not in those of a pod template.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.node().str_at(&["metadata", "labels", key])
    }

    /// The string under `key` in its own `metadata.annotations`.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.node().str_at(&["metadata", "annotations", key])
    }

    /// The object has `kustomize.toolkit.fluxcd.io/SETTING: VALUE`, as a label or an annotation.
    pub fn has_flux_setting(&self, setting: &str, value: &str) -> bool {
        self.is_marked(&format!("kustomize.toolkit.fluxcd.io/{setting}"), value)
    }

    /// The object has `fluxcd.controlplane.io/SETTING: VALUE`, as a label or an annotation.
    pub fn tells_operator(&self, setting: &str, value: &str) -> bool {
        self.is_marked(&format!("fluxcd.controlplane.io/{setting}"), value)
    }

    fn is_marked(&self, key: &str, value: &str) -> bool {
        [self.label(key), self.annotation(key)]
            .into_iter()
            .flatten()
            .any(|set| set.eq_ignore_ascii_case(value))
    }

    /// The object as kustomize prints it. It is written once, and shared by clones.
    pub fn yaml(&self) -> &str {
        self.0.yaml.get_or_init(|| {
            unitsmith_yaml::emit(self.node()).expect("a canonical tree can always be written")
        })
    }

    /// The object with a fixed `word` in the place of all that varies in each of `fields`.
    pub fn with_fixed_words(
        &self,
        fields: &[Varying],
        word: fn(&[String]) -> &'static str,
    ) -> Result<Self> {
        if fields.is_empty() {
            return Ok(self.clone());
        }
        let mut steady = self.node().clone();
        for field in fields.iter().filter(|field| !field.path.is_empty()) {
            if let Some(value) = field_at_mut(&mut steady, &field.path) {
                *value = field.fixed(value, word(&field.path));
            }
        }
        self.with_node(&steady)
    }

    /// The objects as one YAML stream.
    pub fn stream<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
        objects.into_iter().map(Object::yaml).collect::<Vec<_>>().join("---\n")
    }

    /// The images that it names: in containers, custom resources, arguments and variables.
    pub fn all_images(&self) -> &[String] {
        self.0.images.get_or_init(|| {
            let mut found = Vec::new();
            self.replace_images(&mut |image| {
                found.push(image.into());
                None
            });
            found
        })
    }

    /// The `image` of every container, at any depth, so also in custom resources that embed pods.
    pub fn images(&self) -> Vec<&Node> {
        let mut found = Vec::new();
        if !self.is_crd() {
            container_images(self.node(), &mut found);
        }
        found
    }
}

fn container_images<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    for (key, value) in node.entries() {
        if matches!(key, "containers" | "initContainers" | "ephemeralContainers") {
            let images = value.items().iter().filter_map(|container| container.get("image"));
            found.extend(images.filter(|image| image.as_str().is_some()));
        }
        container_images(value, found);
    }
    node.items().iter().for_each(|item| container_images(item, found));
}
