//! Moves units to other versions, and with them the units that `requires` couples to them:
//! in one bump, or along a route of several.
//!
//! [`Bumper`] and [`Router`] write nothing. They try each version on a draft of the files and plan
//! that, and hand back the edited text.

mod adopt;
mod axis;
mod draft;
mod edit;
mod kubernetes;
mod pins;
mod route;
mod search;
mod solve;

use std::collections::BTreeMap;
use std::path::PathBuf;

use unitsmith_model::{Error, Result, Version};

pub use self::axis::ListCharts;
pub use self::pins::Pin;
pub use self::route::{Router, Step};
use crate::template::is_template;
use crate::{Plan, PlannedUnit, Track, Workspace};

/// Lists the versions that an upstream has, in any order.
pub type ListVersions<'a> = &'a (dyn Fn(&Track) -> Result<Vec<Version>> + Sync);

/// Works out bumps. It writes nothing.
pub struct Bumper<'a> {
    workspace: &'a Workspace,
    overlay: Option<&'a str>,
    prereleases: bool,
    list: ListVersions<'a>,
    /// Each overlay as it is now; with `overlay`, that one first.
    plans: Vec<Plan>,
}

/// A bump that leaves every requirement that it touches satisfied.
pub struct Bump {
    /// Those that were asked for, then those that had to follow.
    pub moves: Vec<Move>,
    /// The new text of each edited file.
    pub files: BTreeMap<PathBuf, String>,
    /// The workspace as it reads with those files.
    pub workspace: Workspace,
    /// The overlays in which a version changes.
    pub overlays: Vec<String>,
}

/// One change of version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    /// The unit whose `version` is edited, or `kubernetes`.
    pub unit: String,
    /// Its version before the edit.
    pub from: Version,
    /// Its version afterwards, which may be lower.
    pub to: Version,
    /// The requirement that forced it, unless it was asked for.
    pub because: Option<String>,
}

impl<'a> Bumper<'a> {
    /// With `overlay`, versions are pinned there; without, they are set in each `unit.yaml`.
    /// A pre-release is picked only with `prereleases`.
    pub fn new(
        workspace: &'a Workspace,
        overlay: Option<&'a str>,
        prereleases: bool,
        list: ListVersions<'a>,
    ) -> Result<Self> {
        let others = workspace.overlays().into_iter().filter(|name| Some(*name) != overlay);
        let plans = overlay
            .into_iter()
            .chain(others)
            .map(|name| workspace.plan(name, None))
            .collect::<Result<_>>()?;
        Ok(Self { workspace, overlay, prereleases, list, plans })
    }

    /// The units that an overlay uses, that say where their versions appear, and that follow no other.
    pub fn tracked(&self) -> Vec<&str> {
        let in_overlay =
            self.plans.iter().take(self.overlay.iter().len()).flat_map(|plan| &plan.units);
        let instances =
            in_overlay.filter(|unit| unit.name != unit.definition).map(|unit| &*unit.name);
        let all = self.workspace.units().chain(instances);
        all.filter(|unit| self.track(unit).is_some() && self.current(unit).is_ok()).collect()
    }

    /// The version that a bump of `unit` would replace.
    pub fn current(&self, unit: &str) -> Result<Version> {
        if self.is_kubernetes(unit) {
            return self.current_kubernetes();
        }
        let planned = self.overlay.and_then(|_| self.plans[0].unit(unit));
        let document = self.workspace.unit_document(planned.map_or(unit, |own| &own.definition))?;
        let none = || Error::input(format!("`{unit}` has no version")).at(document.pos());
        if let Some(overlay) = self.overlay {
            let planned = planned.ok_or_else(|| {
                Error::input(format!("the overlay `{overlay}` does not enable `{unit}`"))
            })?;
            return planned.version.clone().ok_or_else(none);
        }
        let node = document.get("version").filter(|node| !node.is_null()).ok_or_else(none)?;
        let text = node.text().ok_or_else(none)?;
        if is_template(node) {
            let hint = self
                .named_in(text)
                .map_or("change what it is made from".into(), |leader| format!("bump `{leader}`"));
            return Err(Error::input(format!("the version of `{unit}` is an expression"))
                .at(node.pos())
                .hint(hint));
        }
        text.parse().map_err(|error: Error| error.at(node.pos()))
    }

    /// The versions that could be picked for `unit`, oldest first.
    pub fn available(&self, unit: &str) -> Result<Vec<Version>> {
        if self.is_kubernetes(unit) {
            return self.available_kubernetes();
        }
        let current = self.current(unit)?;
        let mut versions = self.listed(unit)?;
        versions.retain(|version| {
            version.is_ordered() && (self.prereleases || !version.is_prerelease())
        });
        // A repository may tag other things too, such as dates or its chart, in another style.
        let style =
            |version: &Version| (version.as_str().starts_with('v'), version.as_str().contains('.'));
        if current.is_ordered()
            && versions
                .iter()
                .any(|version| style(version) == style(&current) && *version >= current)
        {
            versions.retain(|version| style(version) == style(&current));
        }
        versions.sort_by(|a, b| a.partial_cmp(b).expect("numbered versions have an order"));
        Ok(versions)
    }

    fn track(&self, unit: &str) -> Option<&Track> {
        let mut all = self.plans.iter().flat_map(|plan| &plan.units);
        all.find_map(|own| own.track.as_ref().filter(|_| self.edited(own) == unit))
    }

    /// The name under which the version of `unit` is written: in the overlay, or in its definition.
    fn edited<'p>(&self, unit: &'p PlannedUnit) -> &'p String {
        if self.overlay.is_some() { &unit.name } else { &unit.definition }
    }

    fn listed(&self, unit: &str) -> Result<Vec<Version>> {
        let unknown = || {
            let hint = format!(
                "give it a `track` and enable it in an overlay, or run `bump {unit}@VERSION`"
            );
            Error::input(format!("the versions of `{unit}` are unknown")).hint(hint)
        };
        (self.list)(self.track(unit).ok_or_else(unknown)?)
    }

    /// The version that a request means, spelt as upstream spells it. `v1.12` means that minor's
    /// newest patch, unless upstream has a version of just that name.
    fn target(&self, unit: &str, wanted: Option<&Version>) -> Result<Version> {
        if self.is_kubernetes(unit) {
            return self.target_kubernetes(wanted);
        }
        let Some(wanted) = wanted else {
            let current = self.current(unit)?;
            let newest = self.available(unit)?.pop();
            return Ok(newest
                .filter(|newest| *newest > current || !current.is_ordered())
                .unwrap_or(current));
        };
        // A branch is in no list, and with no list the fetch will tell whether a version exists.
        let Some(listed) = wanted.is_ordered().then(|| self.listed(unit).ok()).flatten() else {
            return Ok(wanted.clone());
        };
        let exact = listed.iter().find(|version| version.as_str() == wanted.as_str());
        let available = self.available(unit).unwrap_or_default();
        let newest_patch = || available.iter().rfind(|version| wanted.stands_for(version));
        let equal = || listed.iter().find(|version| *version == wanted);
        exact.or_else(newest_patch).or_else(equal).cloned().ok_or_else(|| {
            let newest: Vec<_> = available.iter().rev().take(5).map(Version::as_str).collect();
            Error::input(format!("`{unit}` has no version {wanted}"))
                .hint(format!("the newest are: {}", newest.join(", ")))
        })
    }

    /// The unit to edit so that `unit` moves: itself, or the one that its version is made from.
    fn leader<'p>(&self, plan: &'p Plan, unit: &'p PlannedUnit) -> &'p PlannedUnit {
        let followed = |unit: &&'p PlannedUnit| {
            unit.version_origin
                .as_ref()
                .filter(|origin| origin.derived && origin.overlay.is_none())?;
            let document = self.workspace.unit_document(&unit.definition).ok()?;
            plan.unit(self.named_in(document.get("version")?.text()?)?)
        };
        std::iter::successors(Some(unit), followed).take(plan.units.len()).last().unwrap_or(unit)
    }

    /// The unit whose version a template reads.
    fn named_in(&self, template: &str) -> Option<&'a str> {
        let template = template.replace(['\'', '"', ']'], "").replace('[', ".");
        self.workspace.units().find(|name| template.contains(&format!("units.{name}.version")))
    }
}
