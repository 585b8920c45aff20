//! Follows the objects of one kind, through lost connections and restarts of the server.
//!
//! This is Kubernetes' list-and-watch protocol. A watch that ends is resumed from the last
//! `resourceVersion`. If the server refuses that, as it does with 410 Gone once it has forgotten
//! the version, the kind is listed anew.

use std::io::BufRead;
use std::sync::Weak;
use std::sync::mpsc::Sender;
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::Value;
use unitsmith_model::{Error, Object, ObjectId};
use ureq::http::Method;

use super::Kind;
use crate::Client;
use crate::client::{Answer, Failure, Refusal};
use crate::paths::{Resource, encoded};

/// The server ends a watch after this many seconds, so a silent connection is known to be dead.
const WATCH_SECONDS: u32 = 60;
pub(super) const RETRY: Duration = Duration::from_secs(1);

pub(super) enum Message {
    All(Kind, Vec<Object>),
    Changed(Kind, Object),
    Deleted(Kind, ObjectId),
    Following(Kind),
    Broken(Kind, Error),
}

type Stream = Box<dyn BufRead + Send>;

pub(super) struct Follower {
    pub client: Client,
    pub kind: Kind,
    pub resource: Resource,
    pub namespace: String,
    pub sender: Sender<Message>,
    /// It ends once this is gone.
    pub alive: Weak<()>,
}

impl Follower {
    /// Goes on from the `resourceVersion` of a list, in a thread of its own.
    pub(super) fn start(self, version: String) -> Answer<()> {
        let stream = self.open(&version)?;
        thread::spawn(move || self.run(version, stream));
        Ok(())
    }

    fn open(&self, version: &str) -> Answer<Stream> {
        let query = format!(
            "watch=true&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={}",
            encoded(version)
        );
        Ok(Box::new(self.client.send(
            Method::GET,
            &format!("{}?{query}", self.resource.collection(&self.namespace)),
            "",
            &[],
        )?))
    }

    fn run(self, mut version: String, first: Stream) {
        let mut stream = Ok(first);
        while self.alive.strong_count() > 0 {
            let failure = stream.and_then(|stream| self.read(stream, &mut version)).err();
            // The server has forgotten our version, or may have lost what followed it.
            let is_lost = matches!(failure, Some(Failure::Refused(_)));
            match failure {
                None | Some(Failure::Refused(Refusal { code: 410, .. })) => {}
                Some(failure) => drop(self.sender.send(Message::Broken(self.kind, failure.into()))),
            }
            sleep(RETRY);
            version = if is_lost { String::new() } else { version };
            stream = self.resume(&mut version);
        }
    }

    /// Goes on from `version`, or lists anew if there is none.
    fn resume(&self, version: &mut String) -> Answer<Stream> {
        if version.is_empty() {
            let (all, listed) = self.client.list(&self.resource, &self.namespace)?;
            self.sender.send(Message::All(self.kind, all)).ok();
            *version = listed;
        }
        self.open(version).inspect(|_| drop(self.sender.send(Message::Following(self.kind))))
    }

    fn read(&self, stream: Stream, version: &mut String) -> Answer<()> {
        for line in stream.lines() {
            let line = line.map_err(|cause| self.client.unreachable(cause))?;
            let mut event: Value =
                serde_json::from_str(&line).map_err(|cause| self.client.unreachable(cause))?;
            let json = event["object"].take();
            if event["type"] == "ERROR" {
                return Err(Failure::Refused(Refusal::new(
                    json["code"].as_u64().unwrap_or(500) as u16,
                    &json,
                )));
            }
            *version = json["metadata"]["resourceVersion"].as_str().unwrap_or_default().into();
            let message = match event["type"].as_str() {
                Some("BOOKMARK") => continue,
                Some("DELETED") => {
                    Message::Deleted(self.kind, self.resource.object(json)?.id().clone())
                }
                _ => Message::Changed(self.kind, self.resource.object(json)?),
            };
            if self.sender.send(message).is_err() {
                break;
            }
        }
        Ok(())
    }
}
