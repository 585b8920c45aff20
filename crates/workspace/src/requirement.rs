//! A unit's `requires`: the versions that it needs of other units.
//!
//! A plan reports each requirement that is not met, and a bump moves other units until all are.

use unitsmith_model::{Code, Finding, Result, Severity, Version, VersionRange, typed};
use unitsmith_yaml::{Node, Pos};

use crate::Workspace;
use crate::files::{Level, RequirementEntry};

/// An entry of `requires`. It implies no order.
#[derive(Debug, Clone)]
pub(crate) struct Requirement {
    pub(crate) unit: String,
    pub(crate) version: VersionRange,
    /// It holds from this version of the unit that states it.
    pub(crate) since: Option<Version>,
    /// It holds below this version of the unit that states it.
    pub(crate) until: Option<Version>,
    /// Breaking it is only a warning.
    pub(crate) advice: bool,
    pub(crate) because: Option<String>,
    pub(crate) pos: Pos,
}

impl Requirement {
    pub(crate) fn read(node: &Node, workspace: &Workspace) -> Result<Self> {
        let entry: RequirementEntry = typed::read(node, "requires")?;
        if !workspace.has_unit(&entry.unit) {
            return Err(workspace.unknown_unit(&entry.unit).at(node.pos()));
        }
        Ok(Self {
            unit: entry.unit,
            version: entry.version.parse()?,
            since: entry.since.map(|since| since.0),
            until: entry.until.map(|until| until.0),
            advice: entry.level == Some(Level::Advice),
            because: entry.because,
            pos: node.pos().clone(),
        })
    }

    /// It holds while the unit that states it is at `own`. A branch, or no version at all, counts
    /// as newer than any release.
    pub(crate) fn applies_to(&self, own: Option<&Version>) -> bool {
        match own.filter(|own| own.is_ordered()) {
            Some(own) => {
                self.since.as_ref().is_none_or(|since| own >= since)
                    && self.until.as_ref().is_none_or(|until| own < until)
            }
            None => self.until.is_none(),
        }
    }

    /// What it asks of the other unit, in words, for the unit `owner` at `own`.
    pub(crate) fn rule(&self, owner: &str, own: Option<&Version>) -> String {
        self.demand(owner, own) + &self.reason()
    }

    fn demand(&self, owner: &str, own: Option<&Version>) -> String {
        let own = own.map(|version| format!(" {version}")).unwrap_or_default();
        let verb = if self.advice { "advises" } else { "requires" };
        format!("`{owner}`{own} {verb} `{}` {}", self.unit, self.version)
    }

    fn reason(&self) -> String {
        self.because.as_ref().map(|because| format!(": {}", because.trim())).unwrap_or_default()
    }

    /// Takes the name and the version of the unit that requires, and the version of the other with
    /// the place where that is set.
    pub(crate) fn check(
        &self,
        (owner, own): (&str, Option<&Version>),
        (found, set): (Option<&Version>, Option<&Pos>),
    ) -> Option<Finding> {
        if !self.applies_to(own) || found.is_some_and(|version| self.version.matches(version)) {
            return None;
        }
        let certain = found.is_some_and(Version::is_ordered);
        let state = match found {
            Some(found) if certain => format!("it is at {found}"),
            Some(found) => format!("`{found}` cannot be compared with that"),
            None => "it has no version".into(),
        };
        let message = format!("{}, but {state}{}", self.demand(owner, own), self.reason());
        let severity = if self.advice || !certain { Severity::Warning } else { Severity::Error };
        let set = set.map(|pos| format!(" (set in {pos})"));
        let hint = format!(
            "move `{}`{} into that range, or change `{}`",
            self.unit,
            set.unwrap_or_default(),
            owner
        );
        Some(
            Finding::new(Code::VersionRequirement, severity, message)
                .in_unit(owner)
                .about(&self.unit)
                .at(&self.pos)
                .hint(hint),
        )
    }
}
