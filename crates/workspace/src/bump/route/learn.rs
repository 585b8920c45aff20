//! What the renders and the reviews of a route's states add to what the router had assumed.

use unitsmith_model::{Code, Finding, Obstacle, Release, Result};
use unitsmith_upstream::{KUBERNETES, installed};

use super::{CLUSTER, Router, Step};
use crate::PlannedUnit;
use crate::bump::kubernetes::newest_offered;
use crate::bump::search::Banned;

impl Router<'_> {
    /// Takes what the render of a step's state declares in the place of what was assumed of it.
    /// Returns whether that was news, after which the route may be another.
    pub fn learn(&mut self, step: &Step, release: &Release) -> bool {
        let (state, mut is_news) = (&step.states[1], self.take_offers(release));
        self.has_new_offers |= is_news;
        for (at, installed) in self.sorted(release).into_iter().enumerate() {
            let candidate = &mut self.axes[at].candidates[state[at]];
            let is_known =
                |unit: &PlannedUnit| release.unit(&unit.name).is_none_or(|own| !own.failed);
            if !candidate.units.iter().all(is_known) {
                self.broken.insert((at, state[at]));
            } else if !candidate.is_rendered {
                (candidate.installed, candidate.is_rendered, is_news) = (installed, true, true);
            }
        }
        let is_refusal = |finding: &&Finding| finding.obstacle == Some(Obstacle::KubeVersion);
        for finding in release.findings.iter().filter(is_refusal) {
            let Some((unit, &home)) =
                finding.unit.as_ref().and_then(|unit| self.axis_of.get_key_value(unit))
            else {
                continue;
            };
            let pair = Banned::Pair([(home, state[home]), (CLUSTER, state[CLUSTER])]);
            let rule = format!("in `{unit}`, {}", finding.message);
            is_news |= self.ban(pair, rule, finding);
        }
        is_news
    }

    /// Rules out what the review of a step has shown to be a bad place to stop, or too far to go.
    /// Returns whether it did.
    pub fn learn_from_review(&mut self, step: &Step, findings: &[Finding]) -> bool {
        let mut is_news = false;
        for finding in findings.iter().filter(|finding| finding.blocks(false)) {
            let Some(&variable) = finding.unit.as_ref().and_then(|unit| self.axis_of.get(unit))
            else {
                continue;
            };
            let ([from, to], axis) =
                (step.states.each_ref().map(|state| state[variable]), &self.axes[variable]);
            let is_end = axis.is_target && to == axis.candidates.len() - 1;
            let what = match finding.code {
                // The objects can be rewritten at a version in between.
                Code::CrdVersionRemoved if to > from + 1 => Banned::Move { variable, from, to },
                _ if from < to && !is_end && self.broken.contains(&(variable, to)) => {
                    Banned::Pair([(variable, to); 2])
                }
                _ => continue,
            };
            let rule = format!(
                "on the way to {} of `{}`, {}",
                axis.version(to),
                axis.name,
                finding.message
            );
            is_news |= self.ban(what, rule, finding);
        }
        is_news
    }

    fn ban(&mut self, what: Banned, rule: String, finding: &Finding) -> bool {
        let is_new = self.learned.iter().all(|(known, _)| *known != what);
        self.learned.extend(is_new.then(|| (what, (rule, finding.clone()))));
        is_new
    }

    /// Notes the releases of Kubernetes that a Rancher in `release` offers. Returns whether any is new.
    pub(super) fn take_offers(&mut self, release: &Release) -> bool {
        let (axis, all) = (&mut self.axes[CLUSTER], installed(release));
        let Some(current) = axis.candidates[0].version.clone() else { return false };
        let known = axis.offered.len();
        axis.offered.extend(all.iter().flat_map(|own| newest_offered(&current, own.offered())));
        axis.offered.sort_by(|a, b| a.partial_cmp(b).expect("numbered versions have an order"));
        axis.offered.dedup();
        axis.offered.len() > known
    }

    /// Lists the candidates of Kubernetes anew, and forgets what was learned of the old ones.
    pub(super) fn reopen_cluster(&mut self) -> Result<()> {
        let is_of_cluster = |what: &Banned| match what {
            Banned::Pair(pair) => pair.iter().any(|(axis, at)| *axis == CLUSTER && *at > 0),
            Banned::Move { variable, .. } => *variable == CLUSTER,
        };
        self.learned.retain(|(what, _)| !is_of_cluster(what));
        let axis = &mut self.axes[CLUSTER];
        axis.candidates.truncate(1);
        axis.is_open = false;
        match (std::mem::take(&mut axis.is_target), axis.wanted.clone()) {
            (true, wanted) => self.aim(KUBERNETES, wanted.as_ref()),
            (false, _) => Ok(()),
        }
    }
}
