//! A value that a chart read before a change, and does not after it. That a value is unused is
//! found by the render; this says what the change has lost by it.

use unitsmith_model::{Code, Finding, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::text::list;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::UnusedValue,
        summary: "A value, a version pin or a variable has no effect.",
        reason: "No template of a chart reads a value that it is given, no template of the unit reads \
            the value or the version that an overlay gives it, or no manifest has the variable. So \
            the default ships. A diff says which settings were read before and are lost, as when a \
            new version of a chart renames a key. A variable for an upstream's manifests is reported \
            only if they have a similar one, as each version has its own.",
        fix: "Correct the name, or move the value to the chart's new key. An overlay's values reach \
            a chart only through the unit's `chart.values`.",
    },
    run: Run::Both(|_| Vec::new(), run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let unused = upgrade.after.release.findings.iter().filter(|own| own.code == Code::UnusedValue);
    let loss = |finding: &Finding| {
        let name = finding.unit.as_deref()?;
        lost(finding, upgrade.before.unit(name)?, upgrade.after.unit(name)?)
    };
    unused.filter_map(loss).collect()
}

fn lost(unused: &Finding, old: &Unit, new: &Unit) -> Option<Finding> {
    let path = unused.subject.as_deref()?;
    let is_below = |own: &str| {
        own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let settings = old.chart.as_ref()?.read_values.iter().filter(|(own, _)| is_below(own));
    let settings = settings.map(|(path, text)| match text {
        Some(text) => format!("`{path}: {text}`"),
        None => format!("`{path}`"),
    });
    let settings: Vec<_> = settings.collect();
    let reader = match old.version.as_ref().filter(|_| old.version != new.version) {
        Some(version) => format!("version {version}"),
        None => "the chart".into(),
    };
    let mut finding = unused.clone();
    finding.message = format!(
        "no template reads `{path}` any more, as {reader} did: the release loses {}",
        list(&settings, 6)
    );
    (!settings.is_empty()).then_some(finding)
}

#[cfg(test)]
mod tests {
    use unitsmith_model::{ChartFacts, Code, Digest, Finding};

    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_a_value_that_was_read_is_lost() {
        let mut before = versioned("1.0.0", "");
        let read_values = [("web.size".into(), Some("3".into())), ("web.host".into(), None)].into();
        let facts = ChartFacts {
            inputs: Digest::of(""),
            read_values,
            app_version: String::new(),
            tells_upgrades: false,
            metadata: Default::default(),
        };
        before.units[0].chart = Some(facts.into());
        let ignoring = |path: &str| {
            let mut after = versioned("2.0.0", "");
            after.findings.push(Finding::warning(Code::UnusedValue, "").about(path).in_unit("app"));
            RULE.between(&before, &after)
        };
        expect(
            ignoring("web.size"),
            &["warning: as version 1.0.0 did: the release loses `web.size: 3`"],
        );
        expect(ignoring("web"), &["warning: `web.host`"]);
        expect(ignoring("we"), &[]);
        expect(ignoring("web.sise"), &[]);
    }
}
