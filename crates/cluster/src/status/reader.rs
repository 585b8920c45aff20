//! Objects from a cluster or from a dump, each read at most once.
//!
//! The diagnosis reads only through a [`Reader`], so it is the same for both. The reader also keeps
//! all that it has read, and that is what a dump is written from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use unitsmith_model::{Error, Object, ObjectId, Result};
use unitsmith_yaml::Node;

use crate::Client;
use crate::client::Answer;
use crate::paths::Resource;

#[derive(Default)]
pub(super) struct Reader {
    /// None for a dump.
    client: Option<Client>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    objects: BTreeMap<ObjectId, Object>,
    /// The group, kind and namespace of each list that `objects` has in full.
    lists: BTreeSet<[String; 3]>,
    kinds: BTreeMap<[String; 2], Option<Resource>>,
    /// Why something could not be looked at.
    gaps: BTreeSet<String>,
}

impl Reader {
    pub(super) fn live(client: &Client) -> Self {
        Self { client: Some(client.clone()), ..Self::default() }
    }

    pub(super) fn of_dump(documents: &[Node]) -> Result<Self> {
        let mut known = Known::default();
        for document in documents.iter().filter(|document| !document.is_null()) {
            let items = document.get("items").map_or(std::slice::from_ref(document), Node::items);
            for item in items {
                let object = Object::new(item)?;
                known.objects.insert(object.id().clone(), object);
            }
        }
        Ok(Self { client: None, known: known.into() })
    }

    /// An object that is not found does not exist. A dump may just lack it.
    pub(super) fn is_live(&self) -> bool {
        self.client.is_some()
    }

    /// Takes `objects` as all that there are of their kind in `namespace`.
    pub(super) fn learn(
        &self,
        (group, kind): (&str, &str),
        namespace: &str,
        objects: impl IntoIterator<Item = Object>,
    ) {
        let mut known = self.known.lock().unwrap();
        known.objects.extend(objects.into_iter().map(|object| (object.id().clone(), object)));
        known.lists.insert([group, kind, namespace].map(String::from));
    }

    /// The client and the resource with which to ask, unless the answer is known.
    fn source(
        &self,
        (group, kind): (&str, &str),
        namespace: &str,
    ) -> Answer<Option<(&Client, Resource)>> {
        let (key, known) = ([group, kind].map(String::from), self.known.lock().unwrap());
        let is_listed = ["", namespace]
            .iter()
            .any(|scope| known.lists.contains(&[group, kind, scope].map(String::from)));
        let Some(client) = self.client.as_ref().filter(|_| !is_listed) else { return Ok(None) };
        let remembered = known.kinds.get(&key).cloned();
        drop(known);
        let resource = remembered.map_or_else(|| client.kind(group, kind), Ok)?;
        self.known.lock().unwrap().kinds.insert(key, resource.clone());
        Ok(resource.map(|resource| (client, resource)))
    }

    /// An empty `namespace` means all of them.
    pub(super) fn list(&self, kind: (&str, &str), namespace: &str) -> Answer<Vec<Object>> {
        if let Some((client, resource)) = self.source(kind, namespace)? {
            self.learn(kind, namespace, client.list(&resource, namespace)?.0);
        }
        let known = self.known.lock().unwrap();
        let from = known.objects.range(super::id(kind, namespace, "")..);
        let is_wanted = |id: &ObjectId| {
            (&*id.group, &*id.kind) == kind && (namespace.is_empty() || id.namespace == namespace)
        };
        Ok(from.take_while(|(id, _)| is_wanted(id)).map(|(_, object)| object.clone()).collect())
    }

    pub(super) fn find(&self, id: &ObjectId) -> Answer<Option<Object>> {
        let known = {
            let objects = &self.known.lock().unwrap().objects;
            let global = || ObjectId { namespace: String::new(), ..id.clone() };
            objects.get(id).or_else(|| objects.get(&global())).cloned()
        };
        if known.is_some() || id.name.is_empty() {
            return Ok(known);
        }
        let Some((client, resource)) = self.source((&id.group, &id.kind), &id.namespace)? else {
            return Ok(None);
        };
        let object = client.read(&resource, &id.namespace, &id.name)?;
        self.known
            .lock()
            .unwrap()
            .objects
            .extend(object.iter().map(|object| (object.id().clone(), object.clone())));
        Ok(object)
    }

    /// The group and name of each kind in the groups that are `wanted`.
    pub(super) fn kinds(&self, wanted: impl Fn(&str) -> bool) -> Answer<Vec<(String, String)>> {
        let Some(client) = &self.client else {
            let known = self.known.lock().unwrap();
            let ids = known.objects.keys().filter(|id| wanted(&id.group));
            return Ok(BTreeSet::from_iter(ids.map(|id| (id.group.clone(), id.kind.clone())))
                .into_iter()
                .collect());
        };
        client.kinds(wanted)
    }

    /// For what a diagnosis can do without: the failure is noted, and the search goes on.
    pub(super) fn tolerate<T>(&self, answer: Answer<T>) -> Option<T> {
        answer.map_err(|failure| self.note(Error::from(failure).to_string())).ok()
    }

    pub(super) fn note(&self, gap: String) {
        self.known.lock().unwrap().gaps.insert(gap);
    }

    pub(super) fn gaps(&self) -> Vec<String> {
        self.known.lock().unwrap().gaps.iter().cloned().collect()
    }

    /// All that has been read.
    pub(super) fn objects(&self) -> Vec<Object> {
        self.known.lock().unwrap().objects.values().cloned().collect()
    }
}
