//! The rules of one component, from the built-in table and from a unit's `upstream`.
//!
//! Both are read by one strict reader, so a user's mistake has a file and a line.

use std::sync::{Arc, LazyLock};

use unitsmith_model::fields::{Fields, flag, parsed, text};
use unitsmith_model::{Error, Result, Severity, Version, VersionRange};
use unitsmith_yaml::{Node, Origin, parse};

/// The name of the cluster's own Kubernetes, in rules and as a target.
pub const KUBERNETES: &str = "kubernetes";
/// The name of the Kubernetes of a cluster that Cluster API manages.
pub const WORKLOAD: &str = "workload-cluster";
/// The name of Cluster API's core in the table.
pub(crate) const CORE: &str = "cluster-api";
pub(crate) const RANCHER: &str = "rancher";

/// A unit may set all but the last three, by which the table recognises a component.
const KEYS: [&str; 16] = [
    "component",
    "source",
    "repository",
    "notes",
    "checkedFrom",
    "checkedTo",
    "step",
    "downgrades",
    "stops",
    "needs",
    "sameMinorAs",
    "contracts",
    "accepts",
    "images",
    "charts",
    "providers",
];

static TABLE: LazyLock<Vec<Arc<Component>>> = LazyLock::new(|| {
    let read = || -> Result<_> {
        let table = parse(include_bytes!("rules.yaml"), &Origin::upstream("rules.yaml"))?.remove(0);
        let entry = |(name, node)| {
            let fields = Fields::new(node, "a component", &KEYS[1..])?;
            Component::named(name).with(&fields).map(Arc::new)
        };
        table.entries().map(entry).collect()
    };
    read().expect("a test reads the table")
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
    fn read(fields: &Fields) -> Result<Self> {
        Ok(Self { since: numbered(fields, "since")?, until: numbered(fields, "until")? })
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
        let own = Self::default().under(rules)?;
        let unknown = |name: &str, node: &Node| {
            let names = || TABLE.iter().map(|component| component.name.as_str());
            let listed = format!("the components are: {}", Vec::from_iter(names()).join(", "));
            let error = Error::input(format!("there is no component `{name}`")).at(node.pos());
            Err(error.hint(listed).suggest(name, names()))
        };
        if let Some(node) = rules.get("component").filter(|node| !node.is_null())
            && Self::known(&text(node, "component")?).is_none()
        {
            return unknown(&text(node, "component")?, node);
        }
        let mut others = own.needs.iter().flatten().map(|need| &need.of).chain(&own.same_minor_as);
        match others.find(|name| Self::known(name).is_none() && !is_unit(name)) {
            Some(name) => unknown(name, rules),
            None => Ok(()),
        }
    }

    /// These rules under a unit's `upstream`.
    pub(crate) fn under(&self, rules: &Node) -> Result<Self> {
        self.clone().with(&Fields::new(rules, "`upstream`", &KEYS[..KEYS.len() - 3])?)
    }

    fn with(mut self, fields: &Fields) -> Result<Self> {
        self.source = fields.text("source")?.or(self.source);
        self.repository = fields.text("repository")?.or(self.repository);
        self.notes = fields.text("notes")?.or(self.notes);
        self.same_minor_as = fields.text("sameMinorAs")?.or(self.same_minor_as);
        for (bound, key) in self.checked.iter_mut().zip(["checkedFrom", "checkedTo"]) {
            *bound = numbered(fields, key)?.or(bound.take());
        }
        self.step = fields.get("step").map(read_step).transpose()?.or(self.step);
        if let Some(node) = fields.get("downgrades") {
            self.never_goes_down = !flag(node, "downgrades")?;
        }
        if fields.get("stops").is_some() {
            self.stops = fields.list("stops")?.iter().map(read_stop).collect::<Result<_>>()?;
        }
        let needs = fields.list("needs")?.iter().map(read_needs).collect::<Result<Vec<_>>>()?;
        self.needs.push(needs.concat());
        // The first entry that has a version decides its contract, so the unit's go in front.
        for (list, key) in [(&mut self.contracts, "contracts"), (&mut self.accepts, "accepts")] {
            let own = fields.list(key)?.iter().map(read_contract).collect::<Result<Vec<_>>>()?;
            list.splice(..0, own);
        }
        self.images.extend(fields.texts("images")?);
        self.charts.extend(fields.texts("charts")?);
        self.providers.extend(fields.texts("providers")?);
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

fn numbered(fields: &Fields, key: &str) -> Result<Option<Version>> {
    let Some(node) = fields.get(key) else { return Ok(None) };
    let version = Some(parsed(node, key)?).filter(Version::is_ordered);
    let wrong = || Error::input(format!("`{key}` must be a numbered version")).at(node.pos());
    version.map(Some).ok_or_else(wrong)
}

fn level(fields: &Fields) -> Result<Severity> {
    let Some(node) = fields.get("level") else { return Ok(Severity::Error) };
    match text(node, "level")?.as_str() {
        "error" => Ok(Severity::Error),
        "warning" => Ok(Severity::Warning),
        _ => Err(Error::input("`level` must be `error` or `warning`").at(node.pos())),
    }
}

fn read_step(node: &Node) -> Result<StepLimit> {
    let fields = Fields::new(node, "`step`", &["minors", "fromNewestPatch", "level"])?;
    let minors = fields.required("minors")?;
    let wrong = || Error::input("`minors` must be a number from 1").at(minors.pos());
    let from_newest_patch = fields.get("fromNewestPatch").map(|node| flag(node, "fromNewestPatch"));
    Ok(StepLimit {
        minors: minors.as_i64().filter(|number| *number > 0).ok_or_else(wrong)?.unsigned_abs(),
        from_newest_patch: from_newest_patch.unwrap_or(Ok(false))?,
        severity: level(&fields)?,
    })
}

fn read_stop(node: &Node) -> Result<(VersionSpan, Option<String>)> {
    let fields = Fields::new(node, "a stop", &["since", "until", "because"])?;
    let span = VersionSpan::read(&fields)?;
    if !span.since.as_ref().zip(span.until.as_ref()).is_some_and(|(since, until)| since < until) {
        return Err(Error::input("a stop needs `since`, and a later `until`").at(node.pos()));
    }
    Ok((span, fields.text("because")?))
}

fn read_needs(node: &Node) -> Result<Vec<Requirement>> {
    let keys = ["of", "version", "since", "until", "level", "because"];
    let fields = Fields::new(node, "an entry of `needs`", &keys)?;
    let others = match fields.required("of")?.is_seq() {
        true => fields.texts("of")?,
        false => vec![fields.required_text("of")?],
    };
    let need = |of| {
        Ok(Requirement {
            of,
            version: parsed(fields.required("version")?, "version")?,
            span: VersionSpan::read(&fields)?,
            severity: level(&fields)?,
            because: fields.text("because")?,
        })
    };
    others.into_iter().map(need).collect()
}

fn read_contract(node: &Node) -> Result<(VersionSpan, String)> {
    let fields = Fields::new(node, "a contract", &["contract", "since", "until"])?;
    Ok((VersionSpan::read(&fields)?, fields.required_text("contract")?))
}

#[cfg(test)]
mod tests {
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
