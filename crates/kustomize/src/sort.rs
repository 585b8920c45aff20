//! `sortOptions`.
//!
//! kustomize's `legacy` order goes by a list of kinds, then by group, version and kind, then by
//! namespace and name. `fifo` keeps the order of reading. Only the top kustomization's setting
//! counts.

use unitsmith_model::{Error, Result};

use crate::Reorder;
use crate::config::Fields;
use crate::id::{FIRST_KINDS, LAST_KINDS, rank};
use crate::resource::Resource;

#[derive(Clone)]
pub(crate) enum Order {
    AsRead,
    /// By kind, with these kinds before and after all others.
    Legacy {
        first: Vec<String>,
        last: Vec<String>,
    },
    /// Only the top kustomization's order counts, so only there is this an error.
    Invalid(Error),
}

impl From<Reorder> for Order {
    fn from(reorder: Reorder) -> Self {
        let owned = |kinds: &[&str]| kinds.iter().map(ToString::to_string).collect();
        match reorder {
            Reorder::None => Self::AsRead,
            Reorder::Legacy => {
                Self::Legacy { first: owned(&FIRST_KINDS), last: owned(&LAST_KINDS) }
            }
        }
    }
}

impl Order {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        let lists = f.nested("legacySortOptions", |f| {
            let mut list =
                |name| f.texts(name).map(|all| all.iter().map(ToString::to_string).collect());
            Ok(Self::Legacy { first: list("orderFirst")?, last: list("orderLast")? })
        })?;
        let order = f.word("order")?;
        let invalid = |message: &str| Self::Invalid(Error::input(message).at(&order.pos));
        Ok(match (&*order, lists) {
            ("legacy", lists) => lists.unwrap_or(Reorder::Legacy.into()),
            ("fifo", None) => Self::AsRead,
            ("fifo", Some(_)) => invalid("`legacySortOptions` needs `order: legacy`"),
            _ => invalid("`order` takes legacy or fifo"),
        })
    }

    pub(crate) fn sort(self, resources: &mut [Resource]) -> Result<()> {
        let (first, last) = match self {
            Self::AsRead => return Ok(()),
            Self::Invalid(error) => return Err(error),
            Self::Legacy { first, last } => (first, last),
        };
        let [first, last] =
            [&first, &last].map(|kinds| kinds.iter().map(String::as_str).collect::<Vec<_>>());
        let is_ranked = first.iter().chain(&last).any(|kind| *kind == "Namespace");
        resources.sort_by_cached_key(|Resource { id, .. }| {
            let mut kind = id.gvk.sort_key();
            // The core group comes last, but the real Namespace goes before its namesakes.
            if id.gvk.kind == "Namespace" && id.gvk.group.is_empty() && is_ranked {
                kind.insert(0, '\0');
            }
            let [namespace, name] = [(&id.namespace, "~X"), (&id.name, "~N")]
                .map(|(text, none)| if text.is_empty() { none } else { text.as_str() });
            (rank(&id.gvk.kind, &first, &last), kind, [namespace, "|", name].concat())
        });
        Ok(())
    }
}
