//! Which object a name in a field stands for.

use std::rc::Rc;

use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Error, Result};

use crate::id::{Gvk, Id, NO_NAMESPACE};
use crate::ledger::Ledger;
use crate::resource::Resource;
use crate::set::ResourceSet;

/// An object as it was before any reference was followed.
pub(super) struct Referent {
    pub(super) id: Id,
    ledger: Ledger,
}

/// The namespaces in which a referrer sees objects.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Cluster,
    /// Its own, and for ServiceAccounts those that a RoleBinding's subjects spell out.
    Namespace {
        own: EcoString,
        of_subjects: Vec<EcoString>,
    },
}

/// All that decides which objects a name can mean, but for prefixes and suffixes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ReferenceQuery {
    pub(super) name: EcoString,
    pub(super) target: Gvk,
    /// The kind that a `roleRef` states.
    pub(super) role: Option<Gvk>,
    /// The namespace that the field states beside the name.
    pub(super) namespace: Option<EcoString>,
    pub(super) scope: Scope,
}

/// Objects with no history are never referred to, so a base that renames nothing costs nothing.
pub(super) struct Referents {
    all: Vec<Referent>,
    /// By each former name, and then by the current and the original namespace, and by `None`.
    by_name: FxHashMap<EcoString, FxHashMap<Option<EcoString>, Vec<usize>>>,
    /// Of every object: its original namespace, its current one, and whether it is a ServiceAccount.
    moves: FxHashSet<(EcoString, EcoString, bool)>,
    first_namespaces: FxHashSet<EcoString>,
    pools: FxHashMap<ReferenceQuery, Rc<Pool>>,
}

impl Referents {
    pub(super) fn new(set: &ResourceSet) -> Self {
        let (mut all, mut moves) = (Vec::new(), FxHashSet::default());
        let mut by_name: FxHashMap<_, FxHashMap<_, Vec<_>>> = FxHashMap::default();
        for (_, resource @ Resource { id, ledger, .. }) in set.iter() {
            let (first, now) = (resource.original().namespace, id.effective_namespace());
            moves.insert((first.into(), now.into(), id.gvk.kind == "ServiceAccount"));
            for former in &ledger.history {
                let namespaces = by_name.entry(former.name.clone()).or_default();
                for namespace in [None, Some(first), Some(now)] {
                    let known = namespaces.entry(namespace.map(EcoString::from)).or_default();
                    if known.last() != Some(&all.len()) {
                        known.push(all.len());
                    }
                }
            }
            if !ledger.history.is_empty() {
                all.push(Referent { id: id.clone(), ledger: ledger.clone() });
            }
        }
        let first_namespaces =
            moves.iter().map(|(first, ..): &(EcoString, _, _)| first.clone()).collect();
        Self { all, by_name, moves, first_namespaces, pools: FxHashMap::default() }
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// With `whole_id`, objects that differ only in namespace are told apart.
    pub(super) fn answer(
        &mut self,
        question: ReferenceQuery,
        referrer: &Ledger,
        whole_id: bool,
    ) -> Result<Option<&Referent>> {
        let pool = match self.pools.get(&question) {
            Some(pool) => pool.clone(),
            None => {
                let pool = Rc::new(Pool::new(self.candidates(&question), &self.all));
                self.pools.entry(question).or_insert(pool).clone()
            }
        };
        let mut left = pool.near(referrer);
        if pool.members.len() > 1 {
            left.retain(|&at| agree(&self.all[at].ledger, referrer, true));
        }
        if left.len() > 1 {
            left.retain(|&at| agree(&self.all[at].ledger, referrer, false));
        }
        let mut left = left.into_iter().map(|at| &self.all[at]);
        let Some(first) = left.next() else { return Ok(None) };
        let differs = |other: &&Referent| {
            other.id.name != first.id.name || (whole_id && other.id.namespace != first.id.namespace)
        };
        match left.find(differs) {
            Some(other) => {
                Err(Error::input(format!("the name could mean {} or {}", first.id, other.id)))
            }
            None => Ok(Some(first)),
        }
    }

    fn candidates(&self, question: &ReferenceQuery) -> Vec<usize> {
        let ReferenceQuery { name, target, role, namespace, scope } = question;
        let buckets = match (namespace, scope) {
            (Some(stated), _) => vec![Some(stated.clone())],
            (None, Scope::Cluster) => vec![None],
            (None, Scope::Namespace { own, of_subjects }) => [own.clone(), NO_NAMESPACE.into()]
                .into_iter()
                .chain(of_subjects.iter().cloned())
                .map(Some)
                .collect(),
        };
        // A stated namespace means the original one, if any object in sight started out there.
        let by_origin = namespace.as_ref().is_some_and(|stated| match scope {
            Scope::Cluster => self.first_namespaces.contains(stated),
            Scope::Namespace { own, of_subjects } => {
                let moved = |to: &EcoString, account| {
                    self.moves.contains(&(stated.clone(), to.clone(), account))
                };
                moved(own, false) || [own].into_iter().chain(of_subjects).any(|to| moved(to, true))
            }
        });
        let fits = |at: &usize| {
            let Referent { id, ledger } = &self.all[*at];
            let was = |gvk: &Gvk| {
                ledger.history.iter().any(|former| gvk.selects_as(&id.gvk, &former.kind))
            };
            let in_sight = match scope {
                Scope::Cluster => true,
                Scope::Namespace { own, of_subjects } => {
                    id.cluster_scoped
                        || id.effective_namespace() == own
                        || (id.gvk.kind == "ServiceAccount" && of_subjects.contains(&id.namespace))
                }
            };
            let home =
                if by_origin { &ledger.history[0].namespace } else { id.effective_namespace() };
            in_sight
                && was(target)
                && role.as_ref().is_none_or(was)
                && namespace.as_ref().is_none_or(|stated| stated == home)
        };
        let named = self.by_name.get(name).into_iter();
        let found =
            named.flat_map(|named| buckets.iter().filter_map(|bucket| named.get(bucket)).flatten());
        let mut found: Vec<_> = found.copied().filter(fits).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// In each list the shorter is a tail of the longer. An empty one fits any only if `loosely`.
fn agree(a: &Ledger, b: &Ledger, loosely: bool) -> bool {
    let tails = |a: &[EcoString], b: &[EcoString]| {
        (a.ends_with(b) || b.ends_with(a)) && (loosely || a.is_empty() == b.is_empty())
    };
    tails(&a.prefixes, &b.prefixes) && tails(&a.suffixes, &b.suffixes)
}

/// The candidates for one question. Thousands of overlays of one base differ only in their
/// prefixes or suffixes, so those are indexed.
struct Pool {
    members: Vec<usize>,
    by_prefixes: Tails,
    by_suffixes: Tails,
}

/// For each tail of a list: the members with just that list, and all whose list ends so.
#[derive(Default)]
struct Tails(FxHashMap<Vec<EcoString>, (Vec<usize>, Vec<usize>)>);

impl Tails {
    fn add(&mut self, list: &[EcoString], member: usize) {
        self.0.entry(list.to_vec()).or_default().0.push(member);
        for start in 0..=list.len() {
            self.0.entry(list[start..].to_vec()).or_default().1.push(member);
        }
    }

    fn agreeing(&self, list: &[EcoString]) -> Vec<&[usize]> {
        let shorter = (1..=list.len()).filter_map(|start| Some(&self.0.get(&list[start..])?.0[..]));
        shorter.chain(self.0.get(list).map(|(_, longer)| &longer[..])).collect()
    }
}

impl Pool {
    const SCANNED: usize = 8;

    fn new(members: Vec<usize>, all: &[Referent]) -> Self {
        let (mut by_prefixes, mut by_suffixes) = (Tails::default(), Tails::default());
        for &member in members.iter().filter(|_| members.len() > Self::SCANNED) {
            by_prefixes.add(&all[member].ledger.prefixes, member);
            by_suffixes.add(&all[member].ledger.suffixes, member);
        }
        Self { members, by_prefixes, by_suffixes }
    }

    /// At least all that agree with the referrer, in order.
    fn near(&self, referrer: &Ledger) -> Vec<usize> {
        if self.members.len() <= Self::SCANNED {
            return self.members.clone();
        }
        let both = [
            self.by_prefixes.agreeing(&referrer.prefixes),
            self.by_suffixes.agreeing(&referrer.suffixes),
        ];
        let fewer =
            both.into_iter().min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let mut near = fewer.unwrap_or_default().concat();
        near.sort_unstable();
        near
    }
}
