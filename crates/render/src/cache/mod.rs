//! Renders that are kept between runs.
//!
//! A job and this program's own bytes name a short list of earlier renders. One of them stands if
//! the file system still gives the answers that it got, the lock still pins the sources that it
//! read, and its charts go through the same renderer. Its objects are a separate entry, which a
//! snapshot does not need.

mod codec;
mod probes;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use unitsmith_engines::Inputs;
use unitsmith_model::Digest;
use unitsmith_source::{Cache, Memo};

use self::probes::{Answer, Probe, Recorder};
use crate::job::Job;
use crate::rendered::{ObjectLists, Rendered};

/// Enough for a base branch and the few revisions that are compared with it.
const KEPT: usize = 4;

/// What the renderers of one run share.
pub(crate) struct Store {
    pub(crate) program: PathBuf,
    identity: OnceLock<Option<Digest>>,
    /// Two revisions with the same render get the same trees, which then compare at once.
    objects: Memo<Digest, Option<ObjectLists>>,
}

/// One renderer's way to the store.
pub(crate) struct RenderCache {
    /// `None` if nothing is kept between runs.
    pub(crate) store: Option<Arc<Store>>,
    /// Renders are kept by their paths from here.
    pub(crate) root: PathBuf,
    /// What the renderer's file system has answered.
    answers: Memo<Probe, Answer>,
}

/// One earlier render, with what must still hold for it to be used.
#[derive(Serialize, Deserialize)]
struct Record {
    probes: Vec<(Probe, Answer)>,
    helm: Option<String>,
    rendered: Rendered,
    objects: Digest,
}

impl Store {
    pub(crate) fn new(program: PathBuf) -> Self {
        Self { program, identity: OnceLock::new(), objects: Memo::default() }
    }

    /// The cache's key for `of`, which only this build of the program uses. `None` if the program
    /// cannot be identified.
    pub(crate) fn key(&self, cache: &Cache, of: &Digest) -> Option<Digest> {
        let identity = self.identity.get_or_init(|| identity(cache, &self.program)).as_ref()?;
        Some(Digest::of_parts(["render".into(), identity.hex(), of.hex()]))
    }
}

/// Hashing the program takes longer than a small build, so that is done once for each file.
fn identity(cache: &Cache, program: &Path) -> Option<Digest> {
    let metadata = program.metadata().ok()?;
    let key = Digest::of(format!(
        "program {program:?} {} {:?}",
        metadata.len(),
        metadata.modified().ok()?
    ));
    cache.recall(&key).or_else(|| {
        let digest = Digest::of(std::fs::read(program).ok()?);
        cache.remember(&key, &digest).ok().map(|()| digest)
    })
}

impl RenderCache {
    pub(crate) fn new(store: Option<Arc<Store>>) -> Self {
        Self { store, root: "/".into(), answers: Memo::default() }
    }

    /// An earlier render of `job` that still stands, or else a new one, which is kept unless it has
    /// failed. A cache that cannot be written only makes the next run slower.
    pub(crate) fn render(&self, inputs: &Inputs, job: &Job, with_objects: bool) -> Rendered {
        let cache = inputs.sources.fetcher().cache();
        let store = self.store.as_deref();
        let Some((store, key)) =
            store.and_then(|store| Some((store, store.key(cache, &job.digest)?)))
        else {
            return job.render(inputs);
        };
        let mut kept: Vec<Digest> = cache.recall(&key).unwrap_or_default();
        if let Some(rendered) =
            kept.iter().find_map(|record| self.recall(inputs, store, record, with_objects))
        {
            return rendered;
        }
        let recorder = Arc::new(Recorder::new(inputs.fs.clone(), &self.root));
        recorder.look_for_root(job.written().as_bytes());
        let rendered = job.render(&Inputs { fs: recorder.clone(), ..inputs.clone() });
        let mut keep = || {
            let probes = recorder.finish().filter(|_| !rendered.failed)?;
            let helm =
                rendered.ran_helm.then(|| inputs.tools.helm.version(cache)).transpose().ok()?;
            let objects = cache.put(&codec::encode(&rendered.lists())).ok()?;
            store.objects.get(objects, || Some(rendered.lists()));
            let record = Record { probes, helm, rendered: rendered.clone(), objects };
            let record = cache.put(&serde_json::to_vec(&record).ok()?).ok()?;
            kept.retain(|other| *other != record);
            kept.insert(0, record);
            kept.truncate(KEPT);
            cache.remember(&key, &kept).ok()
        };
        keep();
        rendered
    }

    fn recall(
        &self,
        inputs: &Inputs,
        store: &Store,
        record: &Digest,
        with_objects: bool,
    ) -> Option<Rendered> {
        let cache = inputs.sources.fetcher().cache();
        let Record { probes, helm, mut rendered, objects } =
            serde_json::from_slice(&cache.get(record)?).ok()?;
        let answer =
            |probe: &Probe| self.answers.get(probe.clone(), || probe.ask(&*inputs.fs, &self.root));
        let stands = probes.iter().all(|(probe, then)| answer(probe) == *then)
            && helm.is_none_or(|then| inputs.tools.helm.version(cache) == Ok(then))
            && inputs.sources.vouches_for(&rendered.entries);
        if stands && with_objects {
            rendered
                .set_lists(store.objects.get(objects, || codec::decode(&cache.get(&objects)?))?);
        }
        stands.then_some(rendered)
    }
}
