//! The suffix that makes a generated name change with its content.
//!
//! It is kustomize's: ten digits of the SHA-256 of a few fields, as Go writes them in JSON. It is
//! added at the end of the build, so that it covers what overlays have patched.

use unitsmith_model::{Digest, Error, Result};
use unitsmith_yaml::Node;

use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::{edit, go_json};

pub(crate) fn add_hashes(run: &Run, set: &mut ResourceSet) -> Result<()> {
    let add = |resource: &mut Resource| {
        if !resource.ledger.needs_hash {
            return Ok(());
        }
        let name = format!("{}-{}", resource.id.name, hash(&resource.node, &resource.id.gvk.kind)?);
        resource.remember();
        let field = resource.node.entry("metadata").entry("name");
        edit::overwrite(field, edit::untyped(&name, field.pos()))
    };
    set.edit_all(&run.schema, add).map(drop)
}

fn hash(object: &Node, kind: &str) -> Result<String> {
    let (always, if_map): (&[_], _) = match kind {
        "ConfigMap" => (&["data"], "binaryData"),
        "Secret" => (&["data", "type"], "stringData"),
        _ => return Err(Error::input("only a ConfigMap or a Secret can get a name hash")),
    };
    // kustomize means to hash the name, but looks it up by a path that finds nothing.
    let mut hashed = Node::map([("kind", kind.into()), ("name", "".into())]);
    for field in always {
        match object.get(field).filter(|value| value.scalar().is_none()) {
            Some(map) => hashed.set(field, map.canonical()?),
            None => hashed.set(field, object.get(field).and_then(Node::text).unwrap_or_default()),
        }
    }
    if let Some(map) = object.get(if_map).filter(|value| value.is_map()) {
        hashed.set(if_map, map.canonical()?);
    }
    // Some digits and vowels are swapped out, so that the suffix spells no number and no word.
    let swap = |digit| "013ae".find(digit).map_or(digit, |at| b"ghkmt"[at] as char);
    Ok(Digest::of(go_json::write(&hashed, false)).hex().chars().take(10).map(swap).collect())
}
