//! Finds the other moves that a bump needs. Each trial edits a draft and plans it again, so that
//! derived versions, pins and `since` mean here just what they mean in a build.

use unitsmith_model::{Code, Error, Finding, Result, Severity, Version};

use super::draft::Draft;
use super::{Bump, Bumper, Move};
use crate::{Plan, PlannedUnit};

/// A requirement that is broken in one overlay.
pub(super) struct Conflict<'p> {
    plan: &'p Plan,
    pub(super) owner: &'p PlannedUnit,
    pub(super) required: &'p PlannedUnit,
    pub(super) finding: Finding,
}

pub(super) fn conflicts(plan: &Plan) -> impl Iterator<Item = Conflict<'_>> {
    plan.units.iter().flat_map(move |owner| {
        owner.requires.iter().filter_map(move |requirement| {
            let required =
                plan.unit(&requirement.unit).filter(|required| required.recipe.is_some())?;
            let finding = owner
                .unmet(requirement, required)
                .filter(|finding| finding.severity == Severity::Error)?;
            let is_waived =
                plan.waivers.iter().any(|waiver| waiver.covers(&finding, owner.version.as_ref()));
            (!is_waived).then_some(Conflict { plan, owner, required, finding })
        })
    })
}

impl Bumper<'_> {
    /// A request without a version is for the newest. A unit that is not asked for moves only if it
    /// must, to the newest patch of the nearest minor that will do, and back only if a request does.
    pub fn bump(&self, requests: &[(String, Option<Version>)]) -> Result<Bump> {
        let (mut draft, mut moves) = (Draft::new(self.workspace), Vec::<Move>::new());
        for (unit, wanted) in requests {
            if moves.iter().any(|earlier| &earlier.unit == unit) {
                return Err(Error::environment(format!("`{unit}` is named twice")));
            }
            let (from, to) = (self.current(unit)?, self.target(unit, wanted.as_ref())?);
            if from.as_str() != to.as_str() {
                draft = draft.with(unit, &to, self.overlay)?;
            }
            moves.push(Move { unit: unit.clone(), from, to, because: None });
        }
        // This ends, as a unit keeps to one direction and has only so many versions.
        loop {
            let workspace = draft.workspace()?;
            let plans: Vec<_> = self
                .plans
                .iter()
                .map(|old| workspace.plan(&old.overlay, None))
                .collect::<Result<_>>()?;
            let touched = |conflict: &Conflict| {
                [conflict.owner, conflict.required]
                    .iter()
                    .any(|unit| self.is_moved(conflict.plan, unit, &moves))
            };
            let Some(conflict) = plans.iter().flat_map(conflicts).find(touched) else {
                let differs = |(old, new): &(&Plan, &Plan)| {
                    old.kubernetes != new.kubernetes
                        || new.units.iter().any(|unit| {
                            old.unit(&unit.name).map(|before| &before.version)
                                != Some(&unit.version)
                        })
                };
                let overlays = self
                    .plans
                    .iter()
                    .zip(&plans)
                    .filter(differs)
                    .map(|(_, new)| new.overlay.clone())
                    .collect();
                moves.retain(|moved| moved.from.as_str() != moved.to.as_str());
                return Ok(Bump { moves, files: draft.files, workspace, overlays });
            };
            let next = self.resolve(&conflict, &draft, &moves)?;
            draft = draft.with(&next.unit, &next.to, self.overlay)?;
            match moves.iter_mut().find(|earlier| earlier.unit == next.unit) {
                Some(earlier) => earlier.to = next.to,
                None => moves.push(next),
            }
        }
    }

    /// A request counts even if the file has its version already, as after a bot's edit.
    fn is_moved(&self, plan: &Plan, unit: &PlannedUnit, moves: &[Move]) -> bool {
        let leader = self.leader(plan, unit);
        moves.iter().any(|moved| {
            moved.unit == *self.edited(leader) && leader.version.as_ref() == Some(&moved.to)
        })
    }

    fn resolve(&self, conflict: &Conflict, draft: &Draft, moves: &[Move]) -> Result<Move> {
        let Conflict { plan, owner, required, finding } = conflict;
        let mut reasons = Vec::new();
        for unit in [required, owner].map(|unit| self.leader(plan, unit)) {
            let earlier = moves.iter().find(|moved| moved.unit == *self.edited(unit));
            if earlier.is_some_and(|moved| moved.because.is_none())
                && self.is_moved(plan, unit, moves)
            {
                continue;
            }
            match self.candidate(conflict, unit, draft, moves) {
                Ok(to) => {
                    return Ok(Move {
                        unit: self.edited(unit).clone(),
                        from: self.current(self.edited(unit))?,
                        to,
                        because: Some(finding.message.clone()),
                    });
                }
                Err(error) if error.finding().fault == unitsmith_model::Fault::Environment => {
                    return Err(error);
                }
                Err(error) => reasons.push(error.finding().message.clone()),
            }
        }
        reasons.dedup();
        let why = if reasons.is_empty() {
            "ask for versions that go together".into()
        } else {
            reasons.join("; ")
        };
        let message = format!("in the overlay `{}`, {}", plan.overlay, finding.message);
        Err(Error::input(message).code(Code::VersionRequirement).at(&finding.pos).hint(why))
    }

    /// The version of `unit` that ends the conflict.
    fn candidate(
        &self,
        conflict: &Conflict,
        unit: &PlannedUnit,
        draft: &Draft,
        moves: &[Move],
    ) -> Result<Version> {
        let name = self.edited(unit);
        let pin = unit.version_origin.as_ref().filter(|origin| origin.overlay.is_some());
        let pinned = || {
            Error::input(format!(
                "`{name}` is pinned at {}, and other pins never move",
                pin.map(|pin| pin.pos.to_string()).unwrap_or_default()
            ))
        };
        if pin.is_some() && self.overlay.is_none() {
            return Err(pinned());
        }
        let earlier = moves.iter().find(|moved| &moved.unit == name);
        let now = earlier.map_or_else(|| self.current(name), |moved| Ok(moved.to.clone()))?;
        let may_rise = earlier.is_none_or(|moved| moved.to > moved.from);
        let may_fall = earlier
            .map_or(moves.iter().any(|moved| moved.to < moved.from), |moved| moved.to < moved.from);
        let available = self.available(name)?;
        let (older, rest) = available.split_at(available.partition_point(|version| *version < now));
        let minors = rest.chunk_by(|a, b| (a.major(), a.minor()) == (b.major(), b.minor()));
        let newer = minors
            .flat_map(|minor| minor.iter().rev())
            .filter(|version| may_rise && **version > now);
        // Within the first minor that will do, a patch that upsets no third unit is the better one.
        let mut first: Option<&Version> = None;
        for version in newer.chain(older.iter().rev().filter(|_| may_fall)) {
            if first.is_some_and(|first| {
                (first.major(), first.minor()) != (version.major(), version.minor())
            }) {
                break;
            }
            let plan = draft
                .with(name, version, self.overlay)?
                .workspace()?
                .plan(&conflict.plan.overlay, None)?;
            if plan.unit(&unit.name).is_some_and(|planned| planned.version == unit.version) {
                return Err(pinned());
            }
            let pair = [&conflict.owner.name, &conflict.required.name];
            if !conflicts(&plan)
                .any(|left| pair.contains(&&left.owner.name) && pair.contains(&&left.required.name))
            {
                if conflicts(&plan)
                    .all(|left| self.edited(self.leader(&plan, left.required)) != name)
                {
                    return Ok(version.clone());
                }
                first.get_or_insert(version);
            }
        }
        let which = if may_fall { "other" } else { "newer" };
        first
            .cloned()
            .ok_or_else(|| Error::input(format!("no {which} version of `{name}` would meet it")))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use unitsmith_model::MemoryFs;

    use super::*;
    use crate::{Track, Workspace};

    const PROVIDER: &str =
        "version: v0.6.0\ntrack: {git: 'https://example.com/provider'}\nrequires:
- {unit: core, version: '<1.8', until: v0.7.0}
- {unit: core, version: '>=1.8, <1.10', since: v0.7.0}
- {unit: tool, version: '>=9', level: advice}\n";

    fn list(track: &Track) -> Result<Vec<Version>> {
        let tags = match track {
            Track::Git(url) if url.ends_with("core") => {
                "v1.10.0 v1.7.4 v1.7.9 v1.8.0 v1.8.3 v1.8.4-rc.1 v1.9.5 20240101 chart-2.0"
            }
            _ => "v0.5.0 v0.6.0 v0.7.0 v0.7.1 v0.8.0 v0.9.0-rc.1",
        };
        tags.split(' ').map(str::parse).collect()
    }

    fn workspace(edge: &str) -> Workspace {
        workspace_with(edge, "version: \"{{ units['core'].version }}\"")
    }

    fn workspace_with(edge: &str, tool: &str) -> Workspace {
        let files = MemoryFs::from_iter([
            ("unitsmith.yaml", "format: 1"),
            (
                "units/core/unit.yaml",
                "version: v1.7.4 # keep\ntrack: {git: 'https://example.com/core'}\n",
            ),
            ("units/provider/unit.yaml", PROVIDER),
            ("units/tool/unit.yaml", tool),
            ("overlays/main/overlay.yaml", "units: {core: {}, provider: {}, tool: {}}"),
            ("overlays/edge/overlay.yaml", &*format!("extends: main\nunits: {{{edge}}}\n")),
        ]);
        Workspace::load(Arc::new(files), "/".as_ref()).unwrap()
    }

    fn bump(workspace: &Workspace, overlay: Option<&str>, requests: &str) -> Result<Bump> {
        let request = |written: &str| {
            written.split_once('@').map_or((written.into(), None), |(unit, version)| {
                (unit.into(), version.parse().ok())
            })
        };
        Bumper::new(workspace, overlay, false, &list)?
            .bump(&requests.split(' ').map(request).collect::<Vec<_>>())
    }

    fn outcome(bump: Result<Bump>) -> String {
        match bump {
            Ok(bump) => bump
                .moves
                .iter()
                .map(|moved| format!("{}@{}", moved.unit, moved.to))
                .collect::<Vec<_>>()
                .join(" "),
            Err(error) => format!(
                "{}; {}",
                error.finding().message,
                error.finding().hint.as_deref().unwrap_or_default()
            ),
        }
    }

    #[test]
    fn a_coupled_unit_moves_as_little_as_it_must() {
        let workspace = workspace("");
        for (requests, wanted) in [
            ("provider@0.7.1", "provider@v0.7.1 core@v1.8.3"),
            ("provider", "provider@v0.8.0 core@v1.8.3"),
            ("core@v1.9.5", "core@v1.9.5 provider@v0.7.1"),
            ("core@v1.7.9", "core@v1.7.9"),
            ("core@v1.7.4", ""),
        ] {
            assert_eq!(outcome(bump(&workspace, None, requests)), wanted);
        }
        let newer = bump(&workspace, None, "provider").unwrap();
        assert!(newer.files.values().any(|text| text.starts_with("version: v1.8.3 # keep\n")));
        assert_eq!(
            outcome(bump(&newer.workspace, None, "core@v1.7.4")),
            "core@v1.7.4 provider@v0.6.0"
        );
    }

    #[test]
    fn a_coupled_unit_stops_short_of_a_third_units_limit() {
        let limit = "version: v1\nrequires: [{unit: core, version: '<1.8.3'}]";
        let workspace = workspace_with("", limit);
        assert_eq!(
            outcome(bump(&workspace, None, "provider@v0.7.1")),
            "provider@v0.7.1 core@v1.8.0"
        );
    }

    #[test]
    fn says_why_it_cannot() {
        for (edge, requests, why) in [
            ("", "core", "no newer version of `provider`"),
            ("", "core@v1.7.9 provider@v0.7.1", "versions that go together"),
            ("", "core@v1.8.9", "the newest are: v1.10.0, v1.9.5"),
            ("", "tool@v1.8.3", "bump `core`"),
            ("", "core@{{1}}", "characters"),
            ("core: {version: v1.7.4}", "provider", "pinned at overlays/edge/overlay.yaml:2"),
        ] {
            let text = outcome(bump(&workspace(edge), None, requests));
            assert!(text.contains(why), "{requests}: {text}");
        }
    }

    #[test]
    fn pins_move_only_in_the_overlay_that_is_named() {
        let workspace = workspace("core: {version: v1.7.4}, provider: {version: v0.6.0}");
        assert_eq!(bump(&workspace, None, "provider").unwrap().overlays, ["main"]);
        let bump = bump(&workspace, Some("edge"), "provider@v0.7.0").unwrap();
        assert_eq!(
            Vec::from_iter(bump.files.values()),
            ["extends: main\nunits: {core: {version: v1.8.3}, provider: {version: v0.7.0}}\n"]
        );
        assert_eq!(bump.overlays, ["edge"]);
    }
}
