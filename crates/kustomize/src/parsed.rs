//! From bytes to the objects in them. This knows nothing of a build, so builds can share the result.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, Pos};

use crate::schema::in_comments;

/// A file's bytes, and its name for messages.
pub(crate) struct File {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) origin: Arc<Origin>,
}

/// Files that have been parsed, so that none is parsed twice. Their trees are shared, not copied.
///
/// A file is still read each time, and its bytes compared, so one cache can serve several file
/// systems and revisions.
#[derive(Default)]
pub struct ParsedFiles(Mutex<FxHashMap<NameAndLength, Vec<Arc<Parsed>>>>);

type NameAndLength = (Arc<Origin>, usize);

struct Parsed {
    bytes: Arc<[u8]>,
    documents: OnceLock<Result<Documents>>,
}

#[derive(Clone)]
pub(crate) struct Documents {
    pub(crate) objects: Vec<Node>,
    /// Where text follows a document and is never read.
    pub(crate) ignored: Vec<Pos>,
    pub(crate) schemas: Vec<(Pos, Node)>,
}

impl ParsedFiles {
    pub(crate) fn get(&self, file: &File) -> Result<Documents> {
        let parsed = {
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let versions = all.entry((file.origin.clone(), file.bytes.len())).or_default();
            let known = versions.iter().position(|parsed| parsed.bytes == file.bytes);
            let index = known.unwrap_or_else(|| {
                let bytes = file.bytes.clone();
                versions.push(Arc::new(Parsed { bytes, documents: OnceLock::new() }));
                versions.len() - 1
            });
            versions[index].clone()
        };
        // Parsing must not use the thread pool: a stolen job could wait for this very file.
        parsed.documents.get_or_init(|| read(&file.bytes, &file.origin)).clone()
    }
}

pub(crate) fn read(bytes: &[u8], origin: &Arc<Origin>) -> Result<Documents> {
    let pieces = unitsmith_yaml::parse_objects(bytes, origin)?;
    let (mut documents, mut ignored) = (Vec::new(), Vec::new());
    for piece in pieces {
        documents.push(piece.node);
        ignored.extend(piece.ignored);
    }
    // kustomize unwraps a list that is alone in its file before it checks it.
    if let [list] = &documents[..]
        && matches!(kind(list), "List" | "ResourceList")
        && let Some(items) = list.get("items").or(list.get("functionConfig").map(|_| list))
    {
        let members = items.pairs().iter().flat_map(|(key, value)| [key, value]);
        let members = members.filter(|_| list.get("items").is_some());
        documents = items.items().iter().chain(members).cloned().collect();
    }
    if ["\"<<\"", "'<<'"].iter().any(|key| memchr::memmem::find(bytes, key.as_bytes()).is_some()) {
        documents.iter_mut().for_each(drop_quoted_merge_keys);
    }
    let schemas = in_comments(bytes, |line| Pos::new(origin, line, 0));
    Ok(Documents { objects: expand_lists(documents)?, ignored, schemas })
}

/// kustomize takes `"<<"` for a merge key that has done its work.
fn drop_quoted_merge_keys(node: &mut Node) {
    node.remove("<<");
    node.items_mut().iter_mut().for_each(drop_quoted_merge_keys);
    node.pairs_mut().iter_mut().for_each(|(_, value)| drop_quoted_merge_keys(value));
}

fn kind(node: &Node) -> &str {
    crate::edit::text_at(node, &["kind"])
}

/// Checks each document, and puts the items of lists behind all others.
pub(crate) fn expand_lists(documents: Vec<Node>) -> Result<Vec<Node>> {
    let mut pending = std::collections::VecDeque::from(documents);
    let mut objects = Vec::with_capacity(pending.len());
    while let Some(document) = pending.pop_front() {
        if document.is_null() || (document.scalar().is_none() && is_empty(&document)) {
            continue;
        }
        check(&document)?;
        // kustomize decodes a list as a whole, before any patch could mend it.
        if kind(&document).ends_with("List")
            && let Some(repeated) = document.duplicate_keys().pop()
        {
            return Err(repeated.into());
        }
        match document.get("items").filter(|_| kind(&document).ends_with("List")) {
            None => objects.push(document),
            Some(items) if items.is_seq() || items.is_null() => {
                for item in items.items() {
                    pending.push_back(item.through_json()?);
                }
            }
            Some(items) => {
                return Err(Error::input("the `items` of a list must be a list").at(items.pos()));
            }
        }
    }
    Ok(objects)
}

fn is_empty(node: &Node) -> bool {
    node.items().is_empty() && node.pairs().is_empty()
}

/// What kustomize asks of an object when it reads it, and again before it prints it.
pub(crate) fn check(object: &Node) -> Result<()> {
    let fault = |what: &str| {
        Err(Error::input(format!("this is no Kubernetes object: {what}")).at(object.pos()))
    };
    if !object.is_map() {
        return fault(&format!("it is {}, not a map", object.type_name()));
    }
    if kind(object).is_empty() {
        return fault("it has no `kind`");
    }
    let name = crate::edit::text_at(object, &["metadata", "name"]);
    if name.is_empty() && !kind(object).ends_with("List") {
        return fault("it has no `metadata.name`");
    }
    Ok(())
}
