//! How far a Flux rollout has come, and what holds it up.
//!
//! A unit here is a Kustomization or a HelmRelease, read from a cluster or from a dump. `units`
//! gives each its state, `blockers` picks those that hold up others, and `causes` looks among their
//! objects for the reason. The last two need many more reads, so they run only when their result is
//! asked for.

mod blockers;
mod causes;
mod dump;
mod follower;
mod health;
mod reader;
mod report;
mod revision;
mod sources;
mod units;
mod watch;

use unitsmith_model::{Error, Object, ObjectId, Result};
use unitsmith_yaml::Node;

use self::blockers::Blocker;
use self::reader::Reader;
use self::revision::Reach;
pub(crate) use self::units::{State, UnitStatus, short_names};
pub use self::watch::{Update, Watch};
use crate::Client;
use crate::client::{Answer, Failure};
use crate::fields::{Fields, or};

/// A group and a kind.
pub(crate) type Kind = (&'static str, &'static str);

pub(crate) const KUSTOMIZATION: Kind = ("kustomize.toolkit.fluxcd.io", "Kustomization");
const HELM_RELEASE: Kind = ("helm.toolkit.fluxcd.io", "HelmRelease");
const SOURCES: &str = "source.toolkit.fluxcd.io";

/// By these, Flux marks an object with the name and the namespace of its Kustomization.
pub(crate) const OWNER_LABELS: [&str; 2] =
    ["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"];

/// Which units are looked at, and what counts as done. What they wait for is always included.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Empty for all of them.
    pub namespace: String,
    /// Empty for every Kustomization and HelmRelease.
    pub names: Vec<String>,
    /// A commit, tag or digest that a source must have, and its units must have applied.
    pub revision: Option<String>,
    /// A suspended unit that is behind does not keep the rollout from being done.
    pub skip_suspended: bool,
}

/// A cluster's Kustomizations and HelmReleases at one moment.
pub struct Status {
    pub(crate) units: Vec<UnitStatus>,
    selection: Selection,
    reach: Reach,
    reader: Reader,
    blockers: std::sync::OnceLock<Vec<Blocker>>,
}

impl Status {
    /// Reads the selected units from a live cluster. Fails if it has no Flux, or if the selected
    /// revision is the name of a branch.
    pub fn of_cluster(client: &Client, selection: &Selection) -> Result<Self> {
        require_flux(client)?;
        Self::read(Reader::live(client), selection)?.validated()
    }

    /// `documents` are objects or lists of them, as `kubectl get -o yaml` prints them.
    pub fn of_dump(documents: &[Node], selection: &Selection) -> Result<Self> {
        let status = Self::read(Reader::of_dump(documents)?, selection)?.validated()?;
        if status.units.is_empty() && selection.names.is_empty() {
            return Err(Error::input("the dump has no Flux Kustomization or HelmRelease"));
        }
        Ok(status)
    }

    fn read(reader: Reader, selection: &Selection) -> Answer<Self> {
        let (units, reach) = units::read(&reader, selection)?;
        Ok(Self {
            units,
            selection: selection.clone(),
            reach,
            reader,
            blockers: Default::default(),
        })
    }

    /// A gate on a branch would be open at every commit.
    fn validated(self) -> Result<Self> {
        let Some((source, branch)) =
            self.reach.branch_of.as_ref().zip(self.selection.revision.as_ref())
        else {
            return Ok(self);
        };
        Err(Error::environment(format!("`{branch}` is the branch of {source}, and not a revision"))
            .hint("name the commit that was pushed"))
    }

    /// No source has the selected revision yet.
    pub(crate) fn awaits_revision(&self) -> bool {
        self.reach.is_awaited
    }

    /// There is a unit, and each is ready at its current generation and revision.
    pub fn is_done(&self) -> bool {
        !self.units.is_empty()
            && self.absent().is_empty()
            && self.units.iter().all(|unit| self.is_settled(unit))
    }

    /// Something needs a person, or at least another try: waiting alone will not do.
    pub fn is_failing(&self) -> bool {
        !self.absent().is_empty() || self.blockers().iter().any(Blocker::is_failing)
    }

    pub(crate) fn is_settled(&self, unit: &UnitStatus) -> bool {
        unit.state == State::Ready
            || unit.state == State::Suspended && self.selection.skip_suspended
    }

    /// The names that were asked for, and that no unit has.
    fn absent(&self) -> Vec<&String> {
        let names = self.selection.names.iter();
        names.filter(|name| !self.units.iter().any(|unit| unit.object.id().matches(name))).collect()
    }

    /// The cluster is read for these when they are first needed.
    fn blockers(&self) -> &[Blocker] {
        self.blockers.get_or_init(|| blockers::find(self))
    }

    /// What the diagnosis could not look at.
    fn gaps(&self) -> Vec<String> {
        self.blockers();
        self.reader.gaps()
    }

    /// All that this status was worked out from, as a YAML list without secret values. A URL
    /// may hold a password, and goes through `mask`.
    pub fn dump(
        &self,
        mask: &dyn Fn(&unitsmith_yaml::Node) -> unitsmith_yaml::Node,
    ) -> Result<String> {
        self.blockers();
        dump::of(&self.reader.objects(), mask)
    }
}

fn require_flux(client: &Client) -> Answer<()> {
    for (group, kind) in [KUSTOMIZATION, HELM_RELEASE] {
        if client.kind(group, kind)?.is_some() {
            return Ok(());
        }
    }
    Err(Failure::Denied(Error::environment(
        "the cluster has no Flux: it serves neither Kustomizations nor HelmReleases",
    )))
}

/// The objects that a Kustomization or a HelmRelease has applied.
pub(crate) fn inventory(unit: &Object) -> impl Iterator<Item = ObjectId> {
    unit.list("status.inventory.entries").iter().filter_map(|entry| {
        // NAMESPACE_NAME_GROUP_KIND, with each colon of the name written as two underscores.
        let (namespace, rest) = entry.string("id").split_once('_')?;
        let (rest, kind) = rest.rsplit_once('_')?;
        let (name, group) = rest.rsplit_once('_')?;
        Some(id((group, kind), namespace, &name.replace("__", ":")))
    })
}

fn id((group, kind): (&str, &str), namespace: &str, name: &str) -> ObjectId {
    ObjectId {
        kind: kind.into(),
        group: group.into(),
        namespace: namespace.into(),
        name: name.into(),
    }
}

/// What a reference in `from` points at. It has a `name`, and may leave out what `default` has.
fn referenced(from: &Object, reference: &Node, default: (&str, &str)) -> ObjectId {
    let group = match reference.string("apiVersion") {
        "" => or(reference.string("apiGroup"), default.0),
        version => version.split_once('/').unwrap_or_default().0,
    };
    let namespace = or(reference.string("namespace"), &from.id().namespace);
    id((group, or(reference.string("kind"), default.1)), namespace, reference.string("name"))
}
