//! A unit or a configuration that loses half of its content.
//!
//! It catches what fails without an error, such as a chart value that upstream has renamed. It
//! measures sizes, and never quotes the content, which may be secret.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::is_placeholder;
use crate::text::count;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::OutputShrunk,
        summary: "A unit or a configuration has lost half of its content or more.",
        reason: "A chart value that was renamed, or a path that moved, renders less and gives no \
            error. It is reported when a unit loses half of its objects and at least two, not counting \
            those that move to another unit; and when a ConfigMap or Secret, or one value in it, had \
            100 bytes or more and loses half.",
        fix: "Compare your values and paths with those of the new version. If the loss is meant, \
            waive the finding, with the unit's name as `object` if it is about a whole unit.",
    },
    run: Run::Upgrade(run),
};

const LEAST_BYTES: usize = 100;
const HINT: &str = "check that the new version still reads your values and paths";

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut lost = FxHashMap::<&str, usize>::default();
    upgrade.removed.iter().for_each(|old| *lost.entry(&old.placed.unit.name).or_default() += 1);
    let units = upgrade.units().filter_map(|(old, new)| {
        let (was, now) = (old.objects.len(), new.objects.len());
        let lost = was.saturating_sub(now).min(*lost.get(old.name.as_str())?);
        let message = format!("`{}` shrinks from {} to {now}", new.name, count(was, "object"));
        let finding = Finding::warning(Code::OutputShrunk, message)
            .in_unit(&new.name)
            .at(&new.pos)
            .hint(HINT);
        (lost * 2 >= was && (lost >= 2 || now == 0)).then_some(finding)
    });
    let is_config = |pair: &&Pair| {
        pair.differs
            && pair.new.key.group.is_empty()
            && matches!(pair.new.key.kind, "ConfigMap" | "Secret")
    };
    units.chain(upgrade.kept.iter().filter(is_config).filter_map(config)).collect()
}

fn config(pair: &Pair) -> Option<Finding> {
    let (was, now) = (values(&pair.was), values(pair.new.node()));
    // A value that moves to SOPS or to a variable has no size that can be compared.
    if now.iter().any(|(_, value)| !value.contains(char::is_whitespace) && is_placeholder(value)) {
        return None;
    }
    let [was, now]: [Vec<_>; 2] = [was, now]
        .map(|entries| entries.into_iter().map(|(key, value)| (key, size(value))).collect());
    let sizes: FxHashMap<_, _> = now.iter().copied().collect();
    let total = |sizes: &[(&str, usize)]| sizes.iter().map(|(key, size)| key.len() + size).sum();
    let each = was
        .iter()
        .filter_map(|(key, size)| Some((format!("`{key}` in "), *size, *sizes.get(key)?)));
    let (part, was, now) = each
        .chain([(String::new(), total(&was), total(&now))])
        .find(|(_, was, now)| *was >= LEAST_BYTES && now * 2 <= *was)?;
    let message =
        format!("{part}{} loses {}% of its content", pair.new.id(), (was - now) * 100 / was);
    Some(pair.new.finding_at("data", Code::OutputShrunk, Severity::Warning, message).hint(HINT))
}

/// Without white space, so that text which is only indented less has not shrunk.
fn size(value: &str) -> usize {
    value.bytes().filter(|byte| !byte.is_ascii_whitespace()).count()
}

fn values(object: &Node) -> Vec<(&str, &str)> {
    let maps =
        ["data", "stringData", "binaryData"].into_iter().filter_map(|field| object.get(field));
    maps.flat_map(Node::entries)
        .map(|(key, value)| (key, value.as_str().unwrap_or_default()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_unit_that_loses_half_is_reported_unless_they_moved() {
        let some = |range: std::ops::Range<u8>| {
            range.map(|n| object("v1", "Service", &format!("s{n}"), "")).collect::<String>()
        };
        expect(RULE.between_yaml(&some(0..4), &some(0..2)), &["warning: from 4 objects to 2"]);
        expect(RULE.between_yaml(&some(0..4), &some(0..3)), &[]);
        expect(RULE.between_yaml(&some(0..4), &some(4..8)), &[]);
        expect(
            RULE.between(
                &release(&some(0..4)),
                &units(&[("app", &some(0..1)), ("b", &some(1..4))]),
            ),
            &[],
        );
    }

    #[test]
    fn follows_a_generated_config_through_its_hash() {
        let config = |hash: &str, size| {
            object(
                "v1",
                "ConfigMap",
                &format!("rules-{hash}"),
                &format!("data: {{a: {}}}", "x".repeat(size)),
            )
        };
        expect(
            RULE.between_yaml(&config("bbbbbbbbbb", 400), &config("cccccccccc", 100)),
            &["warning: loses 75%"],
        );
        expect(RULE.between_yaml(&config("bbbbbbbbbb", 400), &config("cccccccccc", 300)), &[]);
        let spaced = config("bbbbbbbbbb", 200).replace("xx", "x    x");
        expect(RULE.between_yaml(&spaced, &config("cccccccccc", 200)), &[]);
        expect(RULE.between_yaml(&config("bbbbbbbbbb", 40), &config("cccccccccc", 1)), &[]);
    }
}
