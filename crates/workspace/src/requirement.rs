use unitsmith_model::{Code, Error, Finding, Result, Severity, Version, VersionRange};
use unitsmith_yaml::{Node, Pos};

use crate::Workspace;
use unitsmith_model::fields::{Fields, parsed};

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
        let keys = ["unit", "version", "since", "until", "level", "because"];
        let fields = Fields::new(node, "a requirement", &keys)?;
        let unit = fields.required_text("unit")?;
        if !workspace.has_unit(&unit) {
            return Err(workspace.unknown_unit(&unit).at(node.pos()));
        }
        let advice = match fields.text("level")?.as_deref() {
            None | Some("error") => false,
            Some("advice") => true,
            Some(_) => {
                return Err(Error::input("`level` must be `error` or `advice`").at(node.pos()));
            }
        };
        let bound = |key| match fields.parsed::<Version>(key)? {
            Some(version) if !version.is_ordered() => {
                Err(Error::input(format!("`{key}` must be a numbered version")).at(node.pos()))
            }
            version => Ok(version),
        };
        Ok(Self {
            unit,
            version: parsed(fields.required("version")?, "version")?,
            since: bound("since")?,
            until: bound("until")?,
            advice,
            because: fields.text("because")?,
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
        if !self.applies_to(own) || found.is_some_and(|it| self.version.matches(it)) {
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
