//! The kinds that a server has, and reading their objects.
//!
//! A manifest names a kind, and a URL needs its plural and its scope, which only the server's
//! discovery API knows. Its answers are shared by all clones of a [`Client`].

use serde_json::Value;
use unitsmith_model::Object;
use unitsmith_yaml::Node;

use crate::Client;
use crate::client::{Answer, found};
use crate::paths::{Resource, encoded, root};

const PAGE: usize = 250;

impl Resource {
    /// The items of a list of a built-in kind do not name their kind.
    pub(crate) fn object(&self, mut json: Value) -> Answer<Object> {
        json["metadata"].as_object_mut().and_then(|metadata| metadata.remove("managedFields"));
        let mut node = Node::from(&json);
        node.set("apiVersion", &*self.api_version);
        node.set("kind", &*self.kind);
        Ok(Object::new(&node)?)
    }
}

fn items(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}

impl Client {
    /// What is found is remembered. What is not may be there the next time.
    pub(crate) fn resource(&self, api_version: &str, kind: &str) -> Answer<Option<Resource>> {
        let find = |all: &[Resource]| all.iter().find(|resource| resource.kind == kind).cloned();
        let known = self.resources.lock().unwrap().get(api_version).and_then(|all| find(all));
        Ok(if known.is_some() { known } else { find(&self.discover(api_version)?) })
    }

    fn discover(&self, api_version: &str) -> Answer<Vec<Resource>> {
        let list = found(self.get(&root(api_version)))?.unwrap_or_default();
        let resource = |listed: &Value| {
            Some(Resource {
                api_version: api_version.into(),
                kind: listed["kind"].as_str()?.into(),
                // A name with a slash is a subresource, such as `pods/status`.
                plural: listed["name"].as_str().filter(|name| !name.contains('/'))?.into(),
                namespaced: listed["namespaced"] == true,
            })
        };
        let all: Vec<_> = items(&list["resources"]).filter_map(resource).collect();
        self.resources.lock().unwrap().insert(api_version.into(), all.clone());
        Ok(all)
    }

    /// The `apiVersion`s of a group, the preferred one first.
    pub(crate) fn versions(&self, group: &str) -> Answer<Vec<String>> {
        if group.is_empty() {
            return Ok(vec!["v1".into()]);
        }
        let group = found(self.get(&format!("/apis/{}", encoded(group))))?.unwrap_or_default();
        let versions = [&group["preferredVersion"]].into_iter().chain(items(&group["versions"]));
        Ok(versions
            .filter_map(|version| version["groupVersion"].as_str().map(String::from))
            .collect())
    }

    /// A kind, in whichever version the server has it.
    pub(crate) fn kind(&self, group: &str, kind: &str) -> Answer<Option<Resource>> {
        for version in self.versions(group)? {
            if let Some(resource) = self.resource(&version, kind)? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// The group and name of each namespaced kind in the groups that are `wanted`.
    pub(crate) fn kinds(&self, wanted: impl Fn(&str) -> bool) -> Answer<Vec<(String, String)>> {
        let (mut kinds, list) = (Vec::new(), self.get("/apis")?);
        for group in items(&list["groups"])
            .filter_map(|group| group["name"].as_str())
            .filter(|name| wanted(name))
        {
            for version in self.versions(group)? {
                let all =
                    self.discover(&version)?.into_iter().filter(|resource| resource.namespaced);
                kinds.extend(all.map(|resource| (group.to_string(), resource.kind)));
            }
        }
        kinds.sort();
        kinds.dedup();
        Ok(kinds)
    }

    pub(crate) fn read(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Answer<Option<Object>> {
        found(self.get(&resource.path(namespace, name)))?
            .map(|json| resource.object(json))
            .transpose()
    }

    /// Every object, and the `resourceVersion` from which a watch goes on.
    pub(crate) fn list(
        &self,
        resource: &Resource,
        namespace: &str,
    ) -> Answer<(Vec<Object>, String)> {
        let (mut objects, mut next) = (Vec::new(), String::new());
        loop {
            let query = format!("limit={PAGE}&continue={}", encoded(&next));
            let mut page = self.get(&format!("{}?{query}", resource.collection(namespace)))?;
            for item in page["items"].as_array_mut().into_iter().flatten() {
                objects.push(resource.object(item.take())?);
            }
            let metadata =
                |key: &str| page["metadata"][key].as_str().unwrap_or_default().to_string();
            next = metadata("continue");
            if next.is_empty() {
                return Ok((objects, metadata("resourceVersion")));
            }
        }
    }
}
