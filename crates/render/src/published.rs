//! Reads what a unit's upstream publishes for machines: a provider's `metadata.yaml`, and the
//! Kubernetes metadata that Rancher is set to use.
//!
//! These files are locked like any source, but no object comes from them. So one that cannot be
//! read, or that an older lock lacks, fails no unit: the CRDs' labels and the built-in table stand
//! in for `metadata.yaml`, and Rancher's metadata is said to be unknown.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use unitsmith_model::{
    Code, Finding, Fs, Obstacle, Offers, Result, SourceKind, Unit, UnitSource, Version,
};
use unitsmith_source::{GitRequest, LockEntry, Memo, Sources, Url};
use unitsmith_upstream::{Wanted, read_contract, read_offers};

const METADATA: &str = "metadata.yaml";

/// Reads each file once, under one lock.
#[derive(Default)]
pub struct PublishedFiles {
    contracts: Memo<(String, String), Option<String>>,
    offers: Memo<String, Result<Arc<Offers>>>,
    entries: Mutex<BTreeSet<UnitSource>>,
}

impl PublishedFiles {
    /// Gives `unit` what its upstream publishes. Returns what a user should know of that.
    pub fn fill(&self, sources: &Sources, wanted: &Wanted, unit: &mut Unit) -> Option<Finding> {
        if wanted.metadata {
            let mut tags = unit.sources.iter().filter(|source| source.kind == SourceKind::Git);
            unit.published.contract = tags.find_map(|source| self.contract(sources, source));
        }
        let address = wanted.offers.as_ref()?;
        let error = match self.offers.get(address.clone(), || self.read_offers(sources, address)) {
            Ok(offers) => {
                unit.published.offers = Some(offers);
                return None;
            }
            // The default is the branch of Rancher's own minor, so it is not the one left behind.
            Err(_) if wanted.is_default => return None,
            Err(error) => error.into_finding(),
        };
        let message =
            format!("the Kubernetes versions that Rancher offers are unknown: {}", error.message);
        let hint = match error.obstacle {
            Some(Obstacle::NotLocked) => "run `unitsmith lock`",
            _ => "let it be read, also through a mirror, and lock it",
        };
        let finding = Finding::note(Code::UnknownValue, message).about("rke-metadata-config");
        Some(finding.in_unit(&unit.name).at(&unit.pos).hint(hint))
    }

    /// The entry is that of one of these files, and not of a source of objects.
    pub fn has(&self, entry: &LockEntry) -> bool {
        self.entries.lock().unwrap().contains(&entry.source)
    }

    fn contract(&self, sources: &Sources, source: &UnitSource) -> Option<String> {
        let tag = source.reference.as_ref()?;
        let version = tag.parse().ok().filter(Version::is_ordered)?;
        self.contracts.get((source.url.clone(), tag.clone()), || {
            let request = GitRequest::new(source.url.parse().ok()?, Some(tag.clone()), METADATA);
            let checkout = sources.checkout(request).ok()?;
            let documents = checkout.read_yaml(&Path::new("/").join(METADATA)).ok()?;
            self.entries.lock().unwrap().insert(checkout.finish().ok()?.source);
            read_contract(documents.first()?, &version)
        })
    }

    fn read_offers(&self, sources: &Sources, address: &str) -> Result<Arc<Offers>> {
        let url: Url = address.parse()?;
        let download = sources.file(&url).inspect_err(|_| sources.retain(&url))?;
        self.entries.lock().unwrap().insert(download.entry.source);
        read_offers(&url.to_string(), &download.bytes).map(Arc::new)
    }
}
