//! Puts into words why a step is made, and why there is no route.

use std::collections::BTreeSet;

use unitsmith_model::{Finding, Version};

use super::{CLUSTER, Router};
use crate::bump::axis::Broken;
use crate::bump::search::{Banned, State};

impl Router<'_> {
    /// A rule that is among those which leave no way, with the versions that it could choose from.
    pub(super) fn conflict(&self, (what, (rule, finding)): &(Banned, Broken)) -> Finding {
        let axes = match *what {
            Banned::Pair([(one, _), (other, _)]) => BTreeSet::from([one, other]),
            Banned::Move { variable, .. } => [variable].into(),
        };
        let limit = |at: usize| {
            let axis = &self.axes[at];
            let versions =
                axis.candidates.iter().filter_map(|candidate| candidate.version.as_ref());
            let versions: Vec<_> = versions.map(Version::as_str).collect();
            axis.stuck.clone().or_else(|| match &versions[..] {
                [only] => Some(format!("`{}` is to stay at {only}", axis.name)),
                [first, .., last] if versions.len() > 6 => {
                    Some(format!("`{}` can take {first} to {last}", axis.name))
                }
                _ => Some(format!("`{}` can take {}", axis.name, versions.join(", "))),
            })
        };
        let limits: Vec<_> = axes.into_iter().filter_map(limit).collect();
        let mut conflict = Finding::error(finding.code, rule).about(rule).at(&finding.pos);
        conflict.unit = finding.unit.clone();
        conflict.hint(limits.join("; "))
    }

    /// Why an axis moves between the first two of `states`, and why no further.
    pub(super) fn reasons(
        &self,
        variable: usize,
        states: &[State],
        bans: &[(Banned, Broken)],
    ) -> Vec<String> {
        let (axis, from, to) = (&self.axes[variable], states[0][variable], states[1][variable]);
        let rule = |is_it: &dyn Fn(&Banned) -> bool| {
            bans.iter().find(|(what, _)| is_it(what)).map(|(_, (rule, _))| rule.clone())
        };
        let forbids = |state: &State, value: usize| {
            let holds = |(own, set): &(usize, usize)| {
                *set == if *own == variable { value } else { state[*own] }
            };
            rule(
                &|what| matches!(what, Banned::Pair(pair) if pair.iter().all(holds) && pair.contains(&(variable, value))),
            )
        };
        let end = states[states.len() - 1][variable];
        let need = states[1..].iter().find_map(|state| forbids(state, from));
        let mut reasons = Vec::from_iter(need);
        if to < end {
            let is_too_far = |what: &Banned| *what == Banned::Move { variable, from, to: to + 1 };
            reasons.extend(rule(&is_too_far).or_else(|| forbids(&states[1], to + 1)));
        }
        if reasons.is_empty() || axis.is_target && to == end {
            let place = if to == end && axis.is_target { "is the target" } else { "is on the way" };
            reasons.push(format!("`{}` {} {place}", axis.name, axis.version(to)));
        }
        let is_guess = variable == CLUSTER
            && axis.version(to).patch() == 0
            && axis.wanted.as_ref().is_none_or(|own| own.as_str() != axis.version(to).as_str());
        if is_guess && self.bumper.listed_kubernetes().is_ok_and(|tags| tags.is_empty()) {
            reasons.push("the patches of Kubernetes cannot be listed, so its first release stands for the minor".into());
        }
        reasons
    }
}
