//! A role's rules, as the single permissions that they grant.
//!
//! Comparing rules would report a role that is only regrouped. Expanded into grants, two roles
//! compare as sets, with the wildcards that Kubernetes' RBAC allows.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use unitsmith_yaml::Node;

use crate::kube::{RBAC, among, strings};

/// A rule is a product of four lists, so a short role can have billions of permissions.
fn most_grants(role: &Node) -> usize {
    20_000 + 100 * role.items_at(&["rules"]).len()
}

/// A URL has no group, and `name` is empty for every object of the resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Grant<'a> {
    group: Option<&'a str>,
    resource: &'a str,
    name: &'a str,
    pub verb: &'a str,
}

impl<'a> Grant<'a> {
    /// The right to do that to every object of a resource.
    pub(crate) fn on(group: &'a str, resource: &'a str, verb: &'a str) -> Self {
        Self { group: Some(group), resource, name: "", verb }
    }

    /// Such as `deployments.apps`, and then the object's name if it is for one.
    pub(crate) fn target(&self) -> String {
        let group = self.group.filter(|group| !group.is_empty()).map(|group| format!(".{group}"));
        format!("{}{} {}", self.resource, group.unwrap_or_default(), self.name).trim_end().into()
    }

    /// It is a way to take over the cluster. `cluster_wide` says that it holds in every namespace.
    pub(crate) fn is_grave(&self, cluster_wide: bool) -> bool {
        let is_core = matches!(self.group, Some("" | "*"));
        let reads_secrets =
            cluster_wide && self.resource == "secrets" && among("get list watch *", self.verb);
        let mints_tokens = cluster_wide && self.resource == "serviceaccounts/token";
        let reaches_in = among("* pods/exec */exec nodes/proxy */proxy", self.resource);
        // Every verb includes `escalate` and `bind`.
        let owns_roles = matches!(self.group, Some(RBAC | "*"))
            && self.verb == "*"
            && among("* clusterroles", self.resource);
        let takes_over = is_core && (reads_secrets || mints_tokens || reaches_in) || owns_roles;
        self.name.is_empty() && (takes_over || among("escalate bind impersonate", self.verb))
    }
}

/// Each combination of group, resource, name and verb in a role's rules, up to a limit.
pub(crate) fn grants(role: &Node) -> impl Iterator<Item = Grant<'_>> {
    let of_rule = |rule| {
        let resources = strings(rule, "apiGroups").flat_map(move |group| {
            strings(rule, "resources").map(move |resource| (Some(group), resource))
        });
        let names = strings(rule, "resourceNames")
            .chain(rule.items_at(&["resourceNames"]).is_empty().then_some(""));
        resources.chain(strings(rule, "nonResourceURLs").map(|url| (None, url))).flat_map(
            move |(group, resource)| {
                names.clone().flat_map(move |name| {
                    strings(rule, "verbs").map(move |verb| Grant { group, resource, name, verb })
                })
            },
        )
    };
    role.items_at(&["rules"]).iter().flat_map(of_rule).take(most_grants(role))
}

/// [`grants`] does not give all of them.
pub(crate) fn has_too_many(role: &Node) -> bool {
    grants(role).count() == most_grants(role)
}

/// All that some roles grant.
#[derive(Default)]
pub(crate) struct Granted<'a> {
    all: FxHashSet<Grant<'a>>,
    /// The starts of the URLs that end in `*`, with their verbs.
    starts: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Granted<'a> {
    pub(crate) fn add(&mut self, role: &'a Node) {
        for grant in grants(role) {
            let start = grant.resource.strip_suffix('*').filter(|_| grant.group.is_none());
            self.starts.extend(start.map(|start| (start, grant.verb)));
            self.all.insert(grant);
        }
    }

    /// One of the roles allows `wanted`, by name or through a `*`.
    pub(crate) fn covers(&self, wanted: &Grant) -> bool {
        let by_verb = |verb| {
            let by_url = |end| {
                wanted
                    .resource
                    .get(..end)
                    .is_some_and(|prefix| self.starts.contains(&(prefix, verb)))
            };
            let any = |own| if wanted.group.is_some() { "*" } else { own };
            let groups = [wanted.group, wanted.group.map(any)];
            let by_target = |group, resource| {
                [wanted.name, ""]
                    .into_iter()
                    .any(|name| self.all.contains(&Grant { group, resource, name, verb }))
            };
            groups.into_iter().any(|group| {
                [wanted.resource, any(wanted.resource)]
                    .into_iter()
                    .any(|resource| by_target(group, resource))
            }) || wanted.group.is_none() && (0..=wanted.resource.len()).any(by_url)
        };
        by_verb(wanted.verb) || by_verb("*")
    }
}

/// The verbs that `role` grants on each target, unless there are too many to look at.
pub(crate) fn verbs(role: &Node) -> Option<BTreeMap<String, BTreeSet<&str>>> {
    let mut verbs = BTreeMap::<_, BTreeSet<_>>::new();
    let count = grants(role)
        .map(|grant| verbs.entry(grant.target()).or_default().insert(grant.verb))
        .count();
    (count < most_grants(role)).then_some(verbs)
}
