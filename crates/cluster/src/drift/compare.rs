//! One object of a release, beside what the cluster has and what it would have.
//!
//! What it would have is the server's answer to a dry run of Flux's apply. Where there is no such
//! answer, the manifest is laid over the live object instead, and a finding or a [`Remark`] says
//! why.

use serde_json::Value;
use unitsmith_model::{Finding, Object, Release, Result, Unit};
use unitsmith_yaml::Node;

use super::takeover::{merge_patch, without_manual_edits};
use crate::Client;
use crate::apply::{Target, namespace_of, no_namespace, rejection, unfinished, unknown_kind};
use crate::client::{Answer, Failure, Refusal};
use crate::fields::Fields;
use crate::status::OWNER_LABELS;

const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

/// Set by the server, and no part of what is asked for.
pub(super) const BOOKKEEPING: [&str; 5] =
    ["resourceVersion", "generation", "uid", "creationTimestamp", "managedFields"];

/// With neither side, it could not be read.
#[derive(Default)]
pub(super) struct Compared {
    pub live: Option<Object>,
    pub wanted: Option<Object>,
    pub finding: Option<Finding>,
    pub remark: Option<Remark>,
}

/// Why the server's verdict is missing, or what Flux will do about it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Remark {
    Denied,
    Unfinished,
    LeftAlone,
    Unvalidated,
    Forced,
}

impl Remark {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Denied => "Not compared, for lack of a permission",
            Self::Unfinished => "Not compared, as Flux decrypts or substitutes them",
            Self::LeftAlone => "Not compared, as Flux leaves them alone",
            Self::Unvalidated => {
                "Not validated, as the release first has to bring their CRD or namespace"
            }
            Self::Forced => "To be deleted and created anew by `force`",
        }
    }
}

pub(super) fn compare(
    client: &Client,
    release: &Release,
    unit: &Unit,
    object: &Object,
) -> Answer<Compared> {
    let refused = |refusal: &Refusal| Some(rejection(unit, object, refusal));
    let Some(target) = Target::new(client, unit, object)? else {
        // It may be there in a version that the release's CRD replaces.
        let (id, namespace) = (object.id(), namespace_of(object).unwrap_or("default"));
        let other = client.kind(&id.group, &id.kind)?;
        let live = other
            .map(|resource| client.read(&resource, namespace, &id.name))
            .transpose()?
            .flatten();
        let wanted = Some(laid_over(live.as_ref(), object.node())?);
        return Ok(Compared {
            live,
            wanted,
            finding: refused(&unknown_kind(object)),
            remark: None,
        });
    };
    let live = target.live(client)?;
    let same =
        |remark| Compared { live: live.clone(), wanted: live.clone(), finding: None, remark };
    let owner = target.owner();
    let is_held = live.as_ref().and_then(|live| owner.leaves_alone(live)).is_some();
    if is_held || owner.skips(object, live.is_some(), true).is_some() {
        return Ok(same(Some(Remark::LeftAlone)));
    } else if unfinished(object).is_some() {
        return Ok(same(Some(Remark::Unfinished)));
    }
    let body = with_flux_marks(&target, live.as_ref());
    let answer = match &live {
        _ if target.lacks_namespace() && !release.plain => Err(Failure::Refused(no_namespace())),
        Some(live) => updated(client, &target, live, &body),
        // What the server would add to a new object is of no interest.
        None => target.apply(client, &body, true).and_then(|_| Ok(Object::new(&body)?)),
    };
    let refusal = match answer {
        Ok(wanted) => return Ok(Compared { wanted: Some(wanted), ..same(None) }),
        Err(Failure::Refused(refusal)) => refusal,
        Err(failure) => return Err(failure),
    };
    let is_forced = live.as_ref().is_some_and(|live| target.is_forced(live, &refusal));
    Ok(Compared {
        wanted: Some(laid_over(live.as_ref(), &body)?),
        finding: refused(&refusal).filter(|_| !is_forced),
        ..same(is_forced.then_some(Remark::Forced))
    })
}

/// The manifest with what Flux adds to it, which a dry run would otherwise take off.
fn with_flux_marks(target: &Target, live: Option<&Object>) -> Node {
    let (mut body, object) = (target.body(), target.object);
    for (key, value) in OWNER_LABELS.iter().filter_map(|key| Some((key, live?.label(key)?))) {
        body.set_at(&["metadata", "labels", key], value);
    }
    // An artifact has Flux put this on CRDs and Namespaces.
    if let Some(value) = live.and_then(|live| live.annotation(PRUNE))
        && (object.is_crd() || object.is("", "Namespace"))
        && object.annotation(PRUNE).is_none()
    {
        body.set_at(&["metadata", "annotations", PRUNE], value);
    }
    body
}

/// What `live` is once Flux has applied `body`.
fn updated(client: &Client, target: &Target, live: &Object, body: &Node) -> Answer<Object> {
    let applied = target.apply(client, body, true)?;
    let merges = [live, target.object].iter().any(|object| object.has_flux_setting("ssa", "Merge"));
    let cleaned = without_manual_edits(&applied);
    let Some(cleaned) = cleaned.filter(|_| !merges && !target.owner().is_helm()) else {
        return target.resource.object(applied);
    };
    // A second dry run gives back the defaults of the fields that have gone.
    let live = serde_json::to_value(live.node()).expect("an object is data that JSON can hold");
    let mut patch = merge_patch(&live, &cleaned);
    if let Some(metadata) = patch.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| !BOOKKEEPING.contains(&&**key));
    }
    target.resource.object(client.merge(&target.path(), &patch)?)
}

/// The nearest that there is to the server's answer when it gives none: the manifest, with the
/// live object's other fields.
fn laid_over(live: Option<&Object>, manifest: &Node) -> Result<Object> {
    fn lay(base: &mut Node, key: &str, top: &Node) {
        let is_parallel = top.is_seq() && base.items().len() == top.items().len();
        // A selector is replaced as a whole, and a CRD's versions have no defaults to keep.
        if matches!(key, "selector" | "versions")
            || !(is_parallel && base.is_seq() || top.is_map() && base.is_map())
        {
            return *base = top.clone();
        }
        top.entries().for_each(|(key, value)| lay(base.entry(key), key, value));
        base.items_mut().iter_mut().zip(top.items()).for_each(|(base, top)| lay(base, "", top));
    }
    let mut node = live.map(|live| live.node().clone()).unwrap_or_default();
    lay(&mut node, "", manifest);
    live.and_then(|live| live.field("status"))
        .into_iter()
        .for_each(|status| node.set("status", status.clone()));
    Object::new(&node)
}
