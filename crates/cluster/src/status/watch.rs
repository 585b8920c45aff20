//! A series of statuses, one for each change of Flux's objects.
//!
//! Threads keep a copy of Flux's objects up to date, and each status is worked out from that copy.
//! One that says that the rollout is done is confirmed by a fresh read. A server that goes away is
//! reported, and the watch goes on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread::sleep;
use std::time::{Duration, Instant};

use unitsmith_model::{Error, Object, ObjectId, Result};

use super::follower::{Follower, Message, RETRY};
use super::reader::Reader;
use super::{HELM_RELEASE, KUSTOMIZATION, Kind, SOURCES, Selection, Status, require_flux};
use crate::Client;
use crate::client::{Answer, Failure};

const KINDS: [Kind; 7] = [
    KUSTOMIZATION,
    HELM_RELEASE,
    (SOURCES, "GitRepository"),
    (SOURCES, "OCIRepository"),
    (SOURCES, "Bucket"),
    (SOURCES, "HelmChart"),
    (SOURCES, "ExternalArtifact"),
];

/// Changes that come within this time are taken together.
const BURST: Duration = Duration::from_millis(100);

/// Only Flux's objects are watched, so pods and events are looked at again this often.
const REFRESH: Duration = Duration::from_secs(10);

/// Follows a rollout. Call [`update`](Self::update) in a loop, until a status is done or the watch
/// [is over](Self::is_over).
pub struct Watch {
    client: Client,
    selection: Selection,
    deadline: Option<Instant>,
    diagnoses: bool,
    /// None until the cluster has answered.
    mirror: Option<Mirror>,
    /// A server that has just started may refuse what it allows a moment later.
    was_away: bool,
}

/// What a [`Watch`] has seen since it was last asked.
pub enum Update {
    /// How the rollout stands now. It may be the same as before.
    Status(Box<Status>),
    /// The cluster cannot be read just now. The watch goes on trying.
    Interrupted(Error),
}

impl Watch {
    /// Nothing is sent yet. A server that hangs holds it for only a few seconds past `timeout`.
    pub fn new(client: &Client, selection: &Selection, timeout: Option<Duration>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (client, selection) = (client.with_deadline(deadline), selection.clone());
        Self { client, selection, deadline, diagnoses: false, mirror: None, was_away: false }
    }

    /// Each status then has its blockers, which take further reads to find.
    pub fn diagnosing(self) -> Self {
        Self { diagnoses: true, ..self }
    }

    /// Whether the timeout has passed. Without a timeout it never does.
    pub fn is_over(&self) -> bool {
        self.left().is_zero()
    }

    fn left(&self) -> Duration {
        self.deadline
            .map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// How things stand at first, and then after each change or some seconds without one. Fails if
    /// the server answers at the start, but has no Flux or denies a permission.
    pub fn update(&mut self) -> Result<Update> {
        let (is_first, left) = (self.mirror.is_none() && !self.was_away, self.left());
        match &mut self.mirror {
            Some(mirror) => mirror.wait(left.min(REFRESH)),
            None if self.was_away => sleep(left.min(RETRY)),
            None => {}
        }
        match self.status() {
            Ok(status) => Ok(Update::Status(status.validated()?.into())),
            Err(Failure::Denied(error)) if is_first => Err(error),
            Err(failure) => {
                self.was_away = true;
                Ok(Update::Interrupted(failure.into()))
            }
        }
    }

    fn status(&mut self) -> Answer<Status> {
        let (client, selection) = (&self.client, &self.selection);
        let mirror = match &mut self.mirror {
            Some(mirror) => mirror,
            empty => empty.insert(Mirror::start(client, &selection.namespace)?),
        };
        mirror.broken.values().next().cloned().map_or(Ok(()), Err)?;
        let reader = Reader::live(client);
        for (kind, objects) in &mirror.objects {
            reader.learn(*kind, &selection.namespace, objects.values().cloned());
        }
        let mut status = Status::read(reader, selection)?;
        // The kinds' streams are not in step, so a source may have moved on without our knowing.
        if status.is_done() {
            status = Status::read(Reader::live(client), selection)?;
        }
        if self.diagnoses {
            status.blockers();
        }
        // A server that hangs looks like one with no news, and a diagnosis passes over failures.
        client.get(&mirror.probe)?;
        Ok(status)
    }
}

/// Flux's objects, kept up to date by one thread for each kind.
struct Mirror {
    messages: Receiver<Message>,
    objects: BTreeMap<Kind, BTreeMap<ObjectId, Object>>,
    /// Why a kind is not being followed just now.
    broken: BTreeMap<Kind, Error>,
    /// A small read that we are allowed.
    probe: String,
    /// The threads end once this is gone.
    _alive: Arc<()>,
}

impl Mirror {
    fn start(client: &Client, namespace: &str) -> Answer<Self> {
        require_flux(client)?;
        let ((sender, messages), alive) = (channel(), Arc::new(()));
        let (mut objects, mut probe) = (BTreeMap::new(), None);
        for kind in KINDS {
            // A kind that is left out here is read when a unit needs it.
            let Some(resource) = client.kind(kind.0, kind.1)? else { continue };
            let (all, version) = match client.list(&resource, namespace) {
                Err(Failure::Denied(_)) if kind.0 == SOURCES => continue,
                listed => listed?,
            };
            probe.get_or_insert_with(|| format!("{}?limit=1", resource.collection(namespace)));
            let follower = Follower {
                client: client.with_deadline(None),
                kind,
                resource,
                namespace: namespace.into(),
                sender: sender.clone(),
                alive: Arc::downgrade(&alive),
            };
            follower.start(version)?;
            objects.insert(kind, by_id(all));
        }
        let probe =
            probe.ok_or_else(|| client.unreachable("it has ceased to serve Flux's kinds"))?;
        Ok(Self { messages, objects, broken: BTreeMap::new(), probe, _alive: alive })
    }

    /// Returns after the next change, or after `timeout` if nothing changes.
    fn wait(&mut self, timeout: Duration) {
        let Ok(first) = self.messages.recv_timeout(timeout) else { return };
        sleep(BURST);
        let all: Vec<_> = [first].into_iter().chain(self.messages.try_iter()).collect();
        all.into_iter().for_each(|message| self.take(message));
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::All(kind, all) => drop(self.objects.insert(kind, by_id(all))),
            Message::Changed(kind, object) => {
                drop(self.objects.entry(kind).or_default().insert(object.id().clone(), object))
            }
            Message::Deleted(kind, id) => drop(self.objects.entry(kind).or_default().remove(&id)),
            Message::Following(kind) => drop(self.broken.remove(&kind)),
            Message::Broken(kind, error) => drop(self.broken.insert(kind, error)),
        }
    }
}

fn by_id(objects: Vec<Object>) -> BTreeMap<ObjectId, Object> {
    objects.into_iter().map(|object| (object.id().clone(), object)).collect()
}
