//! What a release lets each service account do.
//!
//! A release has only some of a cluster's roles, so an answer may be unknown. Rules ask
//! `surely_may` or `perhaps_may`, whichever keeps them quiet when in doubt.

use rustc_hash::FxHashMap;
use unitsmith_model::ClusterId;
use unitsmith_yaml::Node;

use crate::grants::{Grant, Granted};
use crate::index::{Index, Key, Placed};
use crate::kube::{RBAC, text};
use crate::references;

/// A cluster, a namespace and a name.
pub(crate) type Account<'a> = (&'a ClusterId, &'a str, &'a str);

/// The account that the pods of `workload` run as.
pub(crate) fn account_of<'a>(workload: &Placed<'a>, template: &'a Node) -> Account<'a> {
    // Kubernetes still reads `serviceAccount`, the deprecated name of the field.
    let names = ["spec.serviceAccountName", "spec.serviceAccount"].map(|path| text(template, path));
    let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or("default");
    (workload.key.cluster, workload.key.namespace, name)
}

/// One role of an account.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub(crate) role: Key<'a>,
    /// Where it holds. None is everywhere.
    pub(crate) namespace: Option<&'a str>,
}

pub(crate) struct Accounts<'a> {
    /// A group of accounts has an empty name, and the group of them all an empty namespace too.
    bindings: FxHashMap<Account<'a>, Vec<Binding<'a>>>,
    /// The roles whose rules the release has in full.
    roles: FxHashMap<Key<'a>, Granted<'a>>,
}

impl<'a> Accounts<'a> {
    pub(crate) fn new(index: &Index<'a>) -> Self {
        let (mut bindings, mut roles) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for placed in index.all.iter().filter(|placed| placed.key.group == RBAC) {
            let Key { cluster, kind, namespace, .. } = placed.key;
            if kind.ends_with("Role") && placed.node().get("aggregationRule").is_none() {
                roles.entry(placed.key).or_insert_with(Granted::default).add(placed.node());
            }
            let binding = Binding {
                role: references::role(placed),
                namespace: (kind == "RoleBinding").then_some(namespace),
            };
            for subject in placed.node().items_at(&["subjects"]) {
                let account =
                    subject_of(subject, namespace).map(|(space, name)| (cluster, space, name));
                account
                    .into_iter()
                    .for_each(|account| bindings.entry(account).or_default().push(binding));
            }
        }
        Self { bindings, roles }
    }

    pub(crate) fn bindings(&self, account: Account<'a>) -> impl Iterator<Item = &Binding<'a>> {
        let (cluster, namespace, _) = account;
        let keys = [account, (cluster, namespace, ""), (cluster, "", "")];
        keys.into_iter().filter_map(|key| self.bindings.get(&key)).flatten()
    }

    /// None if the release does not say what the role grants.
    pub(crate) fn grants(&self, binding: &Binding<'a>, wanted: &Grant) -> Option<bool> {
        self.roles.get(&binding.role).map(|role| role.covers(wanted))
    }

    /// A role of the release lets the account do that, in some namespace.
    pub(crate) fn surely_may(&self, account: Account<'a>, wanted: &Grant) -> bool {
        self.bindings(account).any(|binding| self.grants(binding, wanted) == Some(true))
    }

    /// Or a role from elsewhere may, unless that is one that Kubernetes has for a narrow purpose.
    pub(crate) fn perhaps_may(&self, account: Account<'a>, wanted: &Grant) -> bool {
        let is_narrow =
            |name: &str| name.starts_with("system:") || name.starts_with("extension-apiserver-");
        self.bindings(account)
            .any(|binding| self.grants(binding, wanted).unwrap_or(!is_narrow(binding.role.name)))
    }
}

/// The namespace and the name of the accounts that a binding's subject stands for.
fn subject_of<'a>(subject: &'a Node, own_namespace: &'a str) -> Option<(&'a str, &'a str)> {
    let (name, namespace) = (text(subject, "name"), text(subject, "namespace"));
    match text(subject, "kind") {
        "ServiceAccount" => {
            Some((if namespace.is_empty() { own_namespace } else { namespace }, name))
        }
        "User" => name.strip_prefix("system:serviceaccount:")?.split_once(':'),
        _ if matches!(name, "system:serviceaccounts" | "system:authenticated") => Some(("", "")),
        _ => Some((name.strip_prefix("system:serviceaccounts:")?, "")),
    }
}
