//! Waits for the controllers that the server has, and stands in for some that it lacks.
//!
//! kube-apiserver establishes CRDs by itself, though not at once. Binding a claim and taking a
//! finalizer off are the work of other programs, so here they are done with a patch.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use unitsmith_model::{Code, Error, Finding};
use ureq::http::Method;

use crate::Client;
use crate::apply::Target;
use crate::client::{Answer, found};
use crate::fields::Fields;

const TIMEOUT: Duration = Duration::from_secs(30);

/// The server takes a moment to serve a CRD's new schema, and does not say when it has.
pub(super) const SETTLING: Duration = Duration::from_millis(500);

/// Waits for the CRD, and says why if it does not become established.
pub(super) fn establish(client: &Client, target: &Target) -> Answer<Option<Finding>> {
    let verdict = || {
        let Some(crd) = target.live(client)? else { return Ok(None) };
        let waiting = crd
            .condition_if("Established", "False")
            .filter(|condition| condition.string("reason") != "Installing");
        Ok(match crd.condition_if("NamesAccepted", "False").or(waiting) {
            Some(condition) => Some(Some(format!(
                "{}: {}",
                condition.string("reason"),
                condition.string("message")
            ))),
            None => crd.condition_if("Established", "True").map(|_| None),
        })
    };
    let why = poll(verdict)?.unwrap_or(Some(format!("it is still waiting after {TIMEOUT:?}")));
    let (unit, crd) = (target.unit, target.object);
    Ok(why.map(|why| {
        let message = format!("{} does not become established: {why}", crd.id());
        Finding::error(Code::CrdNotEstablished, message)
            .in_unit(&unit.name)
            .on(crd.id())
            .at(crd.pos())
    }))
}

/// Only a claim that is bound may grow.
pub(super) fn bind(client: &Client, claim: &Target) -> Answer<()> {
    let capacity = claim.object.field("spec.resources.requests");
    let status = json!({"status": {"phase": "Bound", "capacity": capacity}});
    client.merge(&format!("{}/status", claim.path()), &status).map(drop)
}

/// Returns once the object is gone. A namespace stays, as terminating.
pub(super) fn delete(client: &Client, target: &Target) -> Answer<()> {
    let path = target.path();
    found(client.json(Method::DELETE, &format!("{path}?propagationPolicy=Background"), "", &[]))?;
    if target.object.is("", "Namespace") {
        return Ok(());
    } else if !target.object.is_crd() {
        // No controller will take its finalizers off.
        found(client.merge(&path, &json!({"metadata": {"finalizers": null}})))?;
    }
    let gone = poll(|| Ok(target.live(client)?.is_none().then_some(())))?;
    gone.ok_or_else(|| {
        Error::environment(format!("{} is still there after it was deleted", target.object.id()))
            .into()
    })
}

/// The first answer, or `None` if there is none within [`TIMEOUT`].
pub(super) fn poll<T>(mut ask: impl FnMut() -> Answer<Option<T>>) -> Answer<Option<T>> {
    let (deadline, mut pause) = (Instant::now() + TIMEOUT, Duration::from_millis(20));
    loop {
        match ask()? {
            None if Instant::now() < deadline => sleep(pause),
            answer => return Ok(answer),
        }
        pause = (pause * 2).min(SETTLING);
    }
}
