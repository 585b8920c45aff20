//! The rules of one component, from the built-in table and from a unit's `upstream`.
//!
//! Both are written as [`Rules`]. A unit's are read from its tree, so that a user's mistake has a
//! file and a line.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use unitsmith_model::typed::{self, Numbered, Spanned};
use unitsmith_model::{Error, Result, Severity, Version, VersionRange};
use unitsmith_yaml::Node;

use crate::rules::{ContractEntry, NeedEntry, Rules, StepSection, StopEntry, TABLE_ONLY};

/// The name of the cluster's own Kubernetes, in rules and as a target.
pub const KUBERNETES: &str = "kubernetes";
/// The name of the Kubernetes of a cluster that Cluster API manages.
pub const WORKLOAD: &str = "workload-cluster";
/// The name of Cluster API's core in the table.
pub(crate) const CORE: &str = "cluster-api";
pub(crate) const RANCHER: &str = "rancher";

/// In the order of the file, since the first component that a sign fits is taken.
static TABLE: LazyLock<Vec<Arc<Component>>> = LazyLock::new(|| {
    let table: IndexMap<&str, Rules> =
        serde_yaml::from_str(include_str!("rules.yaml")).expect("a test reads the table");
    let entry = |(name, rules)| Component::named(name).with(rules).map(Arc::new);
    table.into_iter().map(entry).collect::<Result<_>>().expect("a test reads the table")
});

/// A piece of software that has rules on its versions.
#[derive(Debug, Clone, Default)]
pub struct Component {
    /// Its key in the built-in table. One that the table lacks is named after its unit or its
    /// chart.
    pub name: String,
    /// The git repository in which it is released.
    pub repository: Option<String>,
    /// The folder of that repository's default branch that has a `TAG.md` for each release.
    pub notes: Option<String>,
    /// Where upstream states these rules, for hints.
    pub(crate) source: Option<String>,
    /// The first and the last minor that its rules were written for.
    pub(crate) checked: [Option<Version>; 2],
    pub(crate) step: Option<StepLimit>,
    pub(crate) never_goes_down: bool,
    /// An upgrade cannot pass over one of these spans. Each has its reason.
    pub(crate) stops: Vec<(VersionSpan, Option<String>)>,
    /// The table's, and then the unit's.
    needs: Vec<Vec<Requirement>>,
    pub(crate) same_minor_as: Option<String>,
    /// The Cluster API contract that it implements, by its version.
    pub(crate) contracts: Vec<(VersionSpan, String)>,
    /// The contracts that it accepts of providers, if it is Cluster API's core.
    pub(crate) accepts: Vec<(VersionSpan, String)>,
    pub(crate) images: Vec<String>,
    pub(crate) charts: Vec<String>,
    pub(crate) providers: Vec<String>,
}

/// How far one upgrade may go.
#[derive(Debug, Clone)]
pub(crate) struct StepLimit {
    pub(crate) minors: u64,
    pub(crate) from_newest_patch: bool,
    pub(crate) severity: Severity,
}

/// The versions of another component that this one works with.
#[derive(Debug, Clone)]
pub(crate) struct Requirement {
    pub(crate) of: String,
    pub(crate) version: VersionRange,
    pub(crate) span: VersionSpan,
    pub(crate) severity: Severity,
    pub(crate) because: Option<String>,
}

/// From `since`, and below `until`.
#[derive(Debug, Clone, Default)]
pub(crate) struct VersionSpan {
    pub(crate) since: Option<Version>,
    pub(crate) until: Option<Version>,
}

impl VersionSpan {
    fn new(since: Option<Numbered>, until: Option<Numbered>) -> Self {
        Self { since: since.map(|since| since.0), until: until.map(|until| until.0) }
    }

    /// A pre-release has the rules of the release that it leads to.
    pub(crate) fn has(&self, version: &Version) -> bool {
        let version = version.plain();
        self.since.as_ref().is_none_or(|since| version >= *since)
            && self.until.as_ref().is_none_or(|until| version < *until)
    }
}

impl Component {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn table() -> &'static [Arc<Self>] {
        &TABLE
    }

    pub(crate) fn known(name: &str) -> Option<&'static Arc<Self>> {
        TABLE.iter().find(|component| component.name == name)
    }

    /// Fails if `rules` is not what a unit's `upstream` must be. `is_unit` knows the names that a
    /// rule may use besides those of the table.
    pub fn validate(rules: &Node, is_unit: &dyn Fn(&str) -> bool) -> Result<()> {
        let mut written = read_rules(rules)?;
        let component = written.component.take();
        let own = Self::default().with(written)?;
        let unknown = |name: &str, node: &Node| {
            let names = || TABLE.iter().map(|component| component.name.as_str());
            let listed = format!("the components are: {}", Vec::from_iter(names()).join(", "));
            let error = Error::input(format!("there is no component `{name}`")).at(node.pos());
            Err(error.hint(listed).suggest(name, names()))
        };
        if let Some(name) = component.filter(|name| Self::known(&name.value).is_none()) {
            return unknown(&name.value, &name.node);
        }
        let mut others = own.needs.iter().flatten().map(|need| &need.of).chain(&own.same_minor_as);
        match others.find(|name| Self::known(name).is_none() && !is_unit(name)) {
            Some(name) => unknown(name, rules),
            None => Ok(()),
        }
    }

    /// These rules under a unit's `upstream`.
    pub(crate) fn under(&self, rules: &Node) -> Result<Self> {
        self.clone().with(read_rules(rules)?)
    }

    fn with(mut self, rules: Rules) -> Result<Self> {
        self.source = rules.source.or(self.source);
        self.repository = rules.repository.or(self.repository);
        self.notes = rules.notes.or(self.notes);
        self.same_minor_as = rules.same_minor_as.or(self.same_minor_as);
        for (bound, given) in self.checked.iter_mut().zip([rules.checked_from, rules.checked_to]) {
            *bound = given.map(|version| version.0).or(bound.take());
        }
        self.step = rules.step.map(read_step).transpose()?.or(self.step);
        self.never_goes_down = rules.downgrades.map_or(self.never_goes_down, |allowed| !allowed);
        if let Some(stops) = rules.stops {
            self.stops = stops.into_iter().map(read_stop).collect::<Result<_>>()?;
        }
        let needs = rules.needs.into_iter().map(read_needs).collect::<Result<Vec<_>>>()?;
        self.needs.push(needs.concat());
        // The first entry that has a version decides its contract, so the unit's go in front.
        self.contracts.splice(..0, rules.contracts.into_iter().map(read_contract));
        self.accepts.splice(..0, rules.accepts.into_iter().map(read_contract));
        self.images.extend(rules.images);
        self.charts.extend(rules.charts);
        self.providers.extend(rules.providers);
        Ok(self)
    }

    /// What `version` needs. Where a unit says what it needs of another, the table has no say.
    pub(crate) fn needs_at(&self, version: &Version) -> Vec<Requirement> {
        let mut found: Vec<Requirement> = Vec::new();
        for layer in &self.needs {
            let own: Vec<_> = layer.iter().filter(|need| need.span.has(version)).cloned().collect();
            found.retain(|earlier| own.iter().all(|need| need.of != earlier.of));
            found.extend(own);
        }
        found
    }

    /// An upgrade to another minor has to start from the newest patch of its own.
    pub fn leaves_from_newest_patch(&self) -> bool {
        self.step.as_ref().is_some_and(|step| step.from_newest_patch)
    }
}

fn read_rules(upstream: &Node) -> Result<Rules> {
    typed::read_without(upstream, "upstream", &TABLE_ONLY)
}

fn read_step(StepSection { minors, from_newest_patch, level }: StepSection) -> Result<StepLimit> {
    if minors.value < 1 {
        return Err(Error::input("`minors` must be a number from 1").at(minors.pos()));
    }
    Ok(StepLimit { minors: minors.value.unsigned_abs(), from_newest_patch, severity: level.into() })
}

fn read_stop(stop: Spanned<StopEntry>) -> Result<(VersionSpan, Option<String>)> {
    let span = VersionSpan::new(stop.value.since, stop.value.until);
    if !span.since.as_ref().zip(span.until.as_ref()).is_some_and(|(since, until)| since < until) {
        return Err(Error::input("a stop needs `since`, and a later `until`").at(stop.node.pos()));
    }
    Ok((span, stop.value.because))
}

/// One requirement for each component that the entry names.
fn read_needs(entry: NeedEntry) -> Result<Vec<Requirement>> {
    let version: VersionRange = entry.version.parse()?;
    let span = VersionSpan::new(entry.since, entry.until);
    let requirement = |of| Requirement {
        of,
        version: version.clone(),
        span: span.clone(),
        severity: entry.level.into(),
        because: entry.because.clone(),
    };
    Ok(entry.of.0.into_iter().map(requirement).collect())
}

fn read_contract(entry: ContractEntry) -> (VersionSpan, String) {
    (VersionSpan::new(entry.since, entry.until), entry.contract)
}

#[cfg(test)]
mod tests {
    use unitsmith_yaml::{Origin, parse};

    use super::*;

    fn rules(yaml: &str) -> Node {
        parse(yaml.as_bytes(), &Origin::local("unit.yaml")).unwrap().remove(0)
    }

    #[test]
    fn each_rule_of_the_table_has_a_source_and_names_a_component() {
        for component in Component::table() {
            let needs = component.needs.concat();
            let has_rules = component.step.is_some() || !needs.is_empty();
            assert!(component.source.is_some() || !has_rules, "{}", component.name);
            assert!(needs.iter().all(|need| Component::known(&need.of).is_some()));
        }
    }

    #[test]
    fn a_units_needs_replace_those_of_the_table_only_where_they_apply() {
        let own = rules("needs: [{of: kubernetes, version: '>=1.20', since: v1.12.0}]");
        let core = Component::known(CORE).unwrap().under(&own).unwrap();
        let ranges = |version: &str, of| {
            let needs = core.needs_at(&version.parse().unwrap());
            let needs = needs.iter().filter(|need| need.of == of);
            needs.map(|need| need.version.to_string()).collect::<Vec<_>>()
        };
        assert_eq!(ranges("v1.12.3", KUBERNETES), [">=1.20"]);
        assert_eq!(ranges("v1.12.3", WORKLOAD), [">=1.29", "<=1.35"]);
        assert_eq!(ranges("v1.11.0", KUBERNETES), [">=1.30", "<=1.33"]);
    }

    #[test]
    fn a_mistake_has_its_line() {
        for (yaml, wanted) in [
            ("notes: a\nstep: {minors: 0}", "from 1"),
            ("notes: a\ncomponent: cluster-apy", "no component"),
            ("notes: a\nstops: [{since: v2, until: v1}]", "a later `until`"),
            ("notes: a\ncheckedTo: main", "numbered"),
            ("notes: a\nimages: []", "unknown key"),
        ] {
            let error = Component::validate(&rules(yaml), &|_| false).unwrap_err().to_string();
            assert!(error.starts_with("unit.yaml:2") && error.contains(wanted), "{error}");
        }
    }
}
