//! Server-side apply as Flux does it, and the finding for an object that is refused.
//!
//! A rehearsal and a drift check both send objects through [`Target`], so they agree on namespaces,
//! on `force` and on the wording of a refusal. The server's message may quote the object, so long
//! values are cut from it, and a Secret's are kept out.

use serde_json::Value;
use unitsmith_delivery::Owner;
use unitsmith_model::{Code, FieldPath, Finding, Object, Unit};
use unitsmith_review::text::{list, shorten};
use unitsmith_yaml::Node;
use ureq::http::Method;

use crate::Client;
use crate::client::{Answer, Refusal};
use crate::fields::Fields;
use crate::paths::Resource;

/// Under Flux's own name, a dry run also removes the fields that Flux would remove.
pub(crate) const MANAGER: &str = "kustomize-controller";

/// The most of a refused value that is quoted. The server quotes a whole pod template.
const LONGEST_VALUE: usize = 200;

/// An object of a release, and where it goes on a server.
pub(crate) struct Target<'a> {
    pub unit: &'a Unit,
    pub object: &'a Object,
    pub resource: Resource,
    /// Empty if the kind has none.
    pub namespace: &'a str,
}

/// The namespace that the release names for the object.
pub(crate) fn namespace_of(object: &Object) -> Option<&str> {
    Some(object.id().namespace.as_str()).filter(|name| !name.is_empty())
}

impl<'a> Target<'a> {
    /// `None` if the server lacks its kind, in its version.
    pub(crate) fn new(client: &Client, unit: &'a Unit, object: &'a Object) -> Answer<Option<Self>> {
        let resource = client.resource(object.api_version(), &object.id().kind)?;
        Ok(resource.map(|resource| {
            let namespace =
                if resource.namespaced { namespace_of(object).unwrap_or("default") } else { "" };
            Self { unit, object, resource, namespace }
        }))
    }

    /// It needs a namespace, and is taken to be in `default`. Helm would fill one in.
    pub(crate) fn lacks_namespace(&self) -> bool {
        self.resource.namespaced && namespace_of(self.object).is_none() && !self.owner().is_helm()
    }

    pub(crate) fn owner(&self) -> Owner<'a> {
        Owner::of(self.unit, self.object).0
    }

    pub(crate) fn path(&self) -> String {
        self.resource.path(self.namespace, &self.object.id().name)
    }

    pub(crate) fn live(&self, client: &Client) -> Answer<Option<Object>> {
        client.read(&self.resource, self.namespace, &self.object.id().name)
    }

    /// The object as Flux sends it.
    pub(crate) fn body(&self) -> Node {
        let mut body = self.object.node().clone();
        match self.namespace {
            "" => drop(body.entry("metadata").remove("namespace")),
            namespace => body.set_at(&["metadata", "namespace"], namespace),
        }
        body
    }

    /// What the object then is, with its managed fields. On a user's cluster this is always a dry run.
    pub(crate) fn apply(&self, client: &Client, body: &Node, dry_run: bool) -> Answer<Value> {
        let dry_run = if dry_run { "&dryRun=All" } else { "" };
        let path = format!("{}?fieldManager={MANAGER}&force=true{dry_run}", self.path());
        let body = serde_json::to_vec(body).expect("an object is data that JSON can hold");
        client.json(Method::PATCH, &path, "application/apply-patch+yaml", &body)
    }

    /// After this refusal its applier deletes the `live` object, and creates it anew.
    pub(crate) fn is_forced(&self, live: &Object, refusal: &Refusal) -> bool {
        let owner = self.owner();
        (owner.forces(live, self.object) || owner.replaces(self.object))
            && matches!(refusal.code, 409 | 422)
    }
}

/// Why the server cannot be asked about the object as it stands in the release, if it cannot.
pub(crate) fn unfinished(object: &Object) -> Option<&'static str> {
    if object.field("sops").is_some() {
        Some("encrypted with SOPS")
    } else if !object.is_crd() && !object.marks().unknown.is_empty() {
        Some("with variables that Flux fills in")
    } else {
        None
    }
}

/// What stands for the server's answer when it has no path for the object.
pub(crate) fn unknown_kind(object: &Object) -> Refusal {
    let message = format!("it serves no kind {} in {}", object.id().kind, object.api_version());
    Refusal { code: 404, message, causes: Vec::new() }
}

/// Flux, unlike kubectl, sends an object without a namespace as it is, and no path takes that.
pub(crate) fn no_namespace() -> Refusal {
    let message = "it has no namespace, and Flux fills in none without `targetNamespace`".into();
    Refusal { code: 404, message, causes: Vec::new() }
}

pub(crate) fn rejection(unit: &Unit, object: &Object, refusal: &Refusal) -> Finding {
    let cause = |(field, why): &(String, String)| match field.as_str() {
        "" | "<nil>" => abridged(why),
        field => format!("{field}: {}", abridged(why)),
    };
    let mut words = match &refusal.causes[..] {
        [] => cut_between_words(&refusal.message),
        causes => list(causes.iter().map(cause), 5),
    };
    if object.is("", "Secret") {
        words = without_values(words, refusal);
    }
    let message = format!("the API server rejects {}: {}", object.id(), words);
    let mut finding =
        Finding::error(Code::ServerRejected, message).in_unit(&unit.name).on(object.id());
    let field = refusal.causes.first().map(|(field, _)| field).filter(|field| !field.is_empty());
    let places = [field.and_then(|field| object.field(field)).map(Node::pos), Some(object.pos())];
    let pos = places.into_iter().flatten().find(|pos| pos.file().is_some()).unwrap_or(&unit.pos);
    (finding.field, finding.pos) =
        (field.map(|field| FieldPath::within(object.node(), field)), pos.clone());
    finding
}

/// `Invalid value: VALUE: REASON` without the value, if that is long, and `Forbidden: REASON`
/// without the diff that may follow it.
fn abridged(why: &str) -> String {
    let (kind, rest) = why.split_once(": ").unwrap_or_default();
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
    // Before 1.34, the server prints a value in Go's syntax.
    let end = match values.next() {
        Some(Ok(_)) => Some(values.byte_offset()),
        _ => rest.rfind("}: ").map(|at| at + 1),
    };
    let short = match end {
        _ if kind == "Forbidden" => why.lines().next().unwrap_or_default().into(),
        Some(end) if kind.ends_with(" value") && end > LONGEST_VALUE => {
            format!("{kind}: …{}", &rest[end..])
        }
        _ => why.into(),
    };
    cut_between_words(&short)
}

/// A report knows a secret only as a whole, so none may be cut in two.
fn cut_between_words(text: &str) -> String {
    match shorten(text, 5 * LONGEST_VALUE) {
        short if short == text => short,
        short => format!("{} …", short.rsplit_once(' ').unwrap_or_default().0),
    }
}

/// Validation never quotes a Secret's values, but an error of decoding may quote any of them.
fn without_values(words: String, refusal: &Refusal) -> String {
    if refusal.code == 403
        || refusal.code == 404
        || refusal.code == 422 && refusal.causes.iter().all(|cause| cause.0 != "patch")
    {
        return words;
    }
    "it cannot be decoded; each value must be a string, and in `data` base64".into()
}

#[cfg(test)]
mod tests {
    use super::abridged;

    #[test]
    fn a_long_value_is_cut_and_the_reason_is_not() {
        let long = "x".repeat(300);
        for value in [
            format!("{{\"a\":\"{long}\"}}"),
            format!("\"{long}\""),
            format!("core.Spec{{A:\"{long}\"}}"),
        ] {
            let why = format!("Invalid value: {value}: key \"a\": is immutable");
            assert_eq!(abridged(&why), "Invalid value: …: key \"a\": is immutable");
        }
        let why = format!("Forbidden: spec is immutable\n@@ -1 +1 @@\n {long}\n \"Name\": \"\",");
        assert_eq!(abridged(&why), "Forbidden: spec is immutable");
    }
}
