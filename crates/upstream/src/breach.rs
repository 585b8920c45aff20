//! The rules themselves: what one component needs of another, and how far it may move.
//!
//! A rule on a state relates two components in one cluster: a range of versions, Cluster API's
//! contract, or the Kubernetes versions that Rancher offers. A rule on a move relates two versions
//! of one component. A version without numbers, such as a branch, is held to no range.

use unitsmith_model::{Code, Finding, Severity, Version};

use crate::Installed;
use crate::component::{CORE, KUBERNETES, Requirement, VersionSpan, WORKLOAD};

/// A rule that a state or a move breaks.
#[derive(Debug, Clone)]
pub struct Breach {
    /// The rule alone, as a reason for a step of a plan.
    pub rule: String,
    /// The rule with what breaks it, for a review.
    pub finding: Finding,
    /// If a range is broken: the minor of the one component that is too new for the other. The
    /// breach gets worse when that rises, and better when the other does.
    pub ahead: Option<(u64, u64)>,
}

const PLAN: &str = "`unitsmith plan` finds the steps";

impl Installed {
    fn breach(&self, (code, severity): (Code, Severity), rule: String, fact: &str) -> Breach {
        let mut finding = Finding::new(code, severity, fact).in_unit(&self.unit).at(&self.pos);
        finding.object = self.object.clone();
        Breach { rule, finding, ahead: None }
    }

    fn with_source(&self, hint: &str) -> String {
        match &self.component.source {
            Some(source) => format!("{hint}; see {source}"),
            None => hint.into(),
        }
    }

    /// The rules of this component that `other` breaks.
    pub fn breaches(&self, other: &Self) -> Vec<Breach> {
        if !self.is_beside(other) || !other.version.is_ordered() {
            return Vec::new();
        }
        let is_named = |name: &String| *name == other.component.name || *name == other.unit;
        let mut needs = self.chart_needs.clone();
        if self.version.is_ordered() {
            needs.extend(self.component.needs_at(&self.version));
            needs.extend(self.same_minor());
        }
        needs.retain(|need| is_named(&need.of) && !other.is_chart());
        let mut found = Vec::from_iter(self.contract(other));
        found.extend(needs.iter().filter_map(|need| self.unmet(need, other)));
        found.extend(self.unoffered(other));
        // One cause is reported once, at its gravest.
        found.sort_by_key(|breach| std::cmp::Reverse(breach.finding.severity));
        found.truncate(1);
        for Breach { finding, .. } in &mut found {
            // A bump from one unsupported pair of minors to another is news.
            let (own, theirs) = (self.version.series(), other.version.series());
            finding.subject =
                Some(format!("{} {own:?} {} {theirs:?}", self.component.name, other.name()));
            let hint = format!("move one of the two: {PLAN}");
            finding.hint.get_or_insert_with(|| self.with_source(&hint));
        }
        found
    }

    fn same_minor(&self) -> Option<Requirement> {
        let (major, minor) = self.version.series();
        Some(Requirement {
            of: self.component.same_minor_as.clone()?,
            version: format!("{major}.{minor}.x").parse().ok()?,
            span: VersionSpan::default(),
            severity: Severity::Warning,
            because: Some("they are released together".into()),
        })
    }

    fn unmet(&self, need: &Requirement, other: &Self) -> Option<Breach> {
        if need.version.matches(&other.version.plain()) {
            return None;
        }
        let verb = if need.severity == Severity::Error { "needs" } else { "supports" };
        let (what, state) = match other.component.name.as_str() {
            WORKLOAD => ("workload clusters of Kubernetes".into(), other.name()),
            _ => (other.name(), "it".into()),
        };
        let because = need.because.iter().map(|why| format!(": {}", why.trim()));
        let because: String = because.collect();
        let rule = format!("{} {verb} {what} {}", self.label(), need.version);
        let fact = format!("{rule}, but {state} is at {}{because}", other.version);
        let code = if need.of == CORE { Code::ProviderContract } else { Code::VersionSkew };
        let (major, minor) = other.version.series();
        let mut earlier =
            (0..minor.min(1000)).filter_map(|minor| format!("{major}.{minor}.999").parse().ok());
        let ahead =
            if earlier.any(|version| need.version.matches(&version)) { other } else { self };
        Some(Breach {
            ahead: Some(ahead.version.series()),
            ..self.breach((code, need.severity), rule + &because, &fact)
        })
    }

    /// clusterctl goes by `metadata.yaml`, and the running core by the labels of each CRD.
    fn contract(&self, core: &Self) -> Option<Breach> {
        if core.component.name != CORE || self.component.name == CORE {
            return None;
        }
        let spans = core.component.accepts.iter().filter(|(span, _)| span.has(&core.version));
        let mut accepted: Vec<_> = spans.map(|(_, name)| name).chain(&core.declared).collect();
        accepted.sort();
        accepted.dedup();
        let listed = self.component.contracts.iter().find(|(span, _)| span.has(&self.version));
        let listed = listed.filter(|_| self.version.is_ordered()).map(|(_, name)| name);
        let declared = self.declared.as_ref().or(listed).filter(|name| !accepted.contains(name));
        let mut labelled = self.labelled.iter();
        let labelled =
            labelled.find(|(_, names)| names.iter().all(|contract| !accepted.contains(&contract)));
        let has = match (declared, labelled) {
            _ if accepted.is_empty() => return None,
            (Some(name), _) => format!("has the contract {name}"),
            (None, Some((crd, names))) => {
                format!("has only the contract {} in its CRD `{crd}`", names.join(" and "))
            }
            (None, None) => return None,
        };
        let accepted = Vec::from_iter(accepted.into_iter().map(String::as_str)).join(" and ");
        let rule = format!("{} {has}, and {} accepts only {accepted}", self.label(), core.label());
        Some(self.breach((Code::ProviderContract, Severity::Error), rule.clone(), &rule))
    }

    /// If it is Rancher: the releases of RKE2 and K3s whose bounds its own version is within.
    pub fn offered(&self) -> impl Iterator<Item = &Version> {
        let all = self.offers.iter().flat_map(|offers| &offers.releases);
        all.filter(|offer| offer.from <= self.version && self.version <= offer.to)
            .map(|offer| &offer.version)
    }

    /// The breach, if this is Rancher and its metadata does not offer the Kubernetes of `cluster`.
    fn unoffered(&self, cluster: &Self) -> Option<Breach> {
        let offers = self.offers.as_ref().filter(|_| self.version.is_ordered())?;
        let is_provisioned =
            cluster.object.as_ref().is_some_and(|id| id.group == "provisioning.cattle.io");
        if cluster.component.name != KUBERNETES && !is_provisioned {
            return None;
        }
        let offered: Vec<_> = self.offered().collect();
        let is_listed_kind =
            ["+rke2", "+k3s"].iter().any(|end| cluster.version.as_str().contains(end));
        let (label, url, version) = (self.label(), &offers.url, &cluster.version);
        let rule = if offered.is_empty() {
            format!("{label} is offered no Kubernetes version by {url}, not even {version}")
        } else if is_listed_kind && !offered.contains(&version) {
            format!("{label} is not offered Kubernetes {version} by {url}")
        } else {
            return None;
        };
        let mut breach = self.breach((Code::VersionSkew, Severity::Warning), rule.clone(), &rule);
        let (major, minor) = self.version.series();
        breach.finding.hint = Some(format!(
            "point the setting `rke-metadata-config` at the branch `release-v{major}.{minor}`, lock it again, or take a version that it offers"
        ));
        Some(breach)
    }

    /// The rule that one upgrade from this to `new` breaks. A warning is only upstream's advice.
    pub fn jump(&self, new: &Self) -> Option<Breach> {
        let (was, now, rules) = (&self.version, &new.version, &new.component);
        if !was.is_ordered() || !now.is_ordered() {
            return None;
        }
        let name = new.name();
        let passed = rules.stops.iter().find_map(|(span, because)| {
            let (since, until) = (span.since.as_ref()?, span.until.as_ref()?);
            (was.plain() < *since && now.plain() >= *until).then_some((since, until, because))
        });
        let too_far = rules.step.as_ref().filter(|step| minors_between(was, now) > step.minors);
        let (kind, rule) = if now.series() < was.series() && rules.never_goes_down {
            ((Code::VersionDowngrade, Severity::Error), "cannot go down a minor".into())
        } else if let Some((since, until, because)) = passed {
            let because: String = because.iter().map(|why| format!(": {}", why.trim())).collect();
            let rule = format!("has to stop at a version from {since} and below {until}{because}");
            ((Code::VersionSkipped, Severity::Error), rule)
        } else {
            let step = too_far?;
            let verb = if step.severity == Severity::Error { "may" } else { "should" };
            let most = match step.minors {
                1 => "only one minor".into(),
                minors => format!("at most {minors} minors"),
            };
            ((Code::VersionSkipped, step.severity), format!("{verb} go up {most} at a time"))
        };
        let fact = format!("{name} goes from {was} to {now}, but {rule}");
        let mut breach = new.breach(kind, format!("{name} {rule}"), &fact);
        let hint = match kind.0 {
            Code::VersionDowngrade => "restore the newer version",
            _ => PLAN,
        };
        breach.finding = breach.finding.about(&rules.name).hint(new.with_source(hint));
        Some(breach)
    }

    /// The rule that a move across a major version breaks, given the `minors` that upstream has
    /// released between the two. [`jump`](Self::jump) cannot know how many those are.
    pub fn skips(&self, new: &Self, minors: usize) -> Option<Breach> {
        let step = new.component.step.as_ref().filter(|step| {
            minors as u64 >= step.minors && new.version.major() > self.version.major()
        })?;
        let rule = format!(
            "{} may skip no more than {} minors",
            new.name(),
            step.minors.saturating_sub(1)
        );
        let fact = format!("{rule}, and {} to {} skips {minors}", self.version, new.version);
        let mut breach = new.breach((Code::VersionSkipped, step.severity), rule, &fact);
        breach.finding = breach.finding.about(&new.component.name).hint(PLAN);
        Some(breach)
    }

    /// Says that the rules were not written for its version, if they were not.
    pub fn unchecked(&self) -> Option<Finding> {
        let [first, last] = self.component.checked.each_ref().map(Option::as_ref);
        let (label, series) = (self.label(), self.version.series());
        let unknown = "so what it works with is unknown";
        let (severity, fact) = match (first, last) {
            (None, None) => return None,
            _ if !self.version.is_ordered() => {
                (Severity::Note, format!("{label} has no numbered version, {unknown}"))
            }
            (_, Some(last)) if series > last.series() => (
                Severity::Warning,
                format!("{label} is newer than the version rules, which end at {last}, {unknown}"),
            ),
            (Some(first), _) if series < first.series() => (
                Severity::Note,
                format!(
                    "{label} is older than the version rules, which start at {first}, {unknown}"
                ),
            ),
            _ => return None,
        };
        let hint =
            "state its rules under `upstream` in the unit, with `checkedFrom` or `checkedTo`";
        let Breach { finding, .. } =
            self.breach((Code::UnknownValue, severity), String::new(), &fact);
        let subject = format!("{} {}", self.component.name, self.version);
        Some(finding.about(subject).hint(self.with_source(hint)))
    }
}

/// Nobody says how many minors a major has, so the next major's first counts as one.
fn minors_between(was: &Version, now: &Version) -> u64 {
    match now.major().checked_sub(was.major()) {
        None => 0,
        Some(0) => now.minor().saturating_sub(was.minor()),
        Some(1) => now.minor().saturating_add(1),
        Some(_) => u64::MAX,
    }
}
