//! The rules. One rule is one file, with its text and its tests, and one line in [`RULES`].
//!
//! A rule is a pure function from one release, or from an upgrade, to findings. It reports every
//! place by itself, and knows nothing of waivers or of grouping, which come later. Its
//! `Explanation` is what users read, so a module's own doc says only how the rule works.

mod applier_forbidden;
mod container_confined;
mod crd_breaking_change;
mod crd_default_added;
mod crd_not_upgraded;
mod crd_version_removed;
mod data_unmounted;
mod data_version_jump;
mod destructive_prune;
mod drain_blocked;
mod duplicate_object;
mod empty_value;
mod floating_image;
mod hook_too_early;
mod immutable_field;
mod invalid_ca_bundle;
mod known_breaking_change;
mod limit_lowered;
mod machines_removed;
mod migration_undone;
mod missing_dependency;
mod missing_key;
mod missing_port;
mod new_workload;
mod node_label_removed;
mod node_rollout;
mod object_too_large;
mod orphaned_objects;
mod output_shrunk;
mod ownership_moved;
mod plaintext_secret;
mod pod_security;
mod port_conflict;
mod provider_contract;
mod rbac_narrowed;
mod rbac_widened;
mod release_notes;
mod removed_api;
mod removed_flag;
mod rendering;
mod rollout_deadlock;
mod rule;
mod schema_violation;
mod secret_regenerated;
mod selector_gap;
mod stale_override;
mod stateful_set_claims;
mod still_referenced;
mod traffic_cut;
mod unknown_value;
mod unresolved_variable;
mod unused_value;
mod upgrade_render_failed;
mod version_downgrade;
mod version_skew;
mod version_skipped;
mod volume_owner_changed;
mod webhook_deadlock;
mod webhook_refusal;
mod workload_removed;

use unitsmith_model::{Code, Finding};
pub(crate) use unknown_value::{expanded, soften_chart_errors};

pub use self::rule::Explanation;
use self::rule::{Rule, Run};
use crate::index::Index;
use crate::upgrade::Upgrade;

const RULES: &[Rule] = &[
    applier_forbidden::RULE,
    container_confined::RULE,
    crd_breaking_change::RULE,
    crd_default_added::RULE,
    crd_not_upgraded::RULE,
    crd_version_removed::RULE,
    data_unmounted::RULE,
    data_version_jump::RULE,
    destructive_prune::RULE,
    drain_blocked::RULE,
    duplicate_object::RULE,
    empty_value::RULE,
    floating_image::RULE,
    hook_too_early::RULE,
    immutable_field::RULE,
    invalid_ca_bundle::RULE,
    known_breaking_change::RULE,
    limit_lowered::RULE,
    machines_removed::RULE,
    migration_undone::RULE,
    missing_dependency::RULE,
    missing_key::RULE,
    missing_port::RULE,
    new_workload::RULE,
    node_label_removed::RULE,
    node_rollout::RULE,
    object_too_large::RULE,
    orphaned_objects::RULE,
    output_shrunk::RULE,
    ownership_moved::RULE,
    plaintext_secret::RULE,
    pod_security::RULE,
    port_conflict::RULE,
    provider_contract::RULE,
    rbac_narrowed::RULE,
    rbac_widened::RULE,
    release_notes::RULE,
    removed_api::RULE,
    removed_flag::RULE,
    rollout_deadlock::RULE,
    schema_violation::RULE,
    secret_regenerated::RULE,
    selector_gap::RULE,
    stale_override::RULE,
    still_referenced::RULE,
    traffic_cut::RULE,
    unknown_value::RULE,
    unresolved_variable::RULE,
    unused_value::RULE,
    upgrade_render_failed::RULE,
    version_downgrade::RULE,
    version_skew::RULE,
    version_skipped::RULE,
    volume_owner_changed::RULE,
    webhook_deadlock::RULE,
    webhook_refusal::RULE,
    workload_removed::RULE,
];

/// The text for `code`. Every code has one, whether or not a rule of this crate reports it.
pub fn explain(code: Code) -> &'static Explanation {
    let mut texts = RULES.iter().map(|rule| &rule.text).chain(rendering::TEXTS);
    texts.find(|text| text.code == code).expect("a test keeps a text for every code")
}

/// The findings of every rule over one release, before waivers.
pub(crate) fn of_release(index: &Index) -> Vec<Finding> {
    let run = |rule: &Rule| match rule.run {
        Run::Release(run) | Run::Both(run, _) => run(index),
        Run::Upgrade(_) => Vec::new(),
    };
    RULES.iter().flat_map(run).collect()
}

/// The findings of every rule over an upgrade, before waivers.
pub(crate) fn of_upgrade(upgrade: &Upgrade) -> Vec<Finding> {
    let run = |rule: &Rule| match rule.run {
        Run::Release(_) => Vec::new(),
        Run::Upgrade(run) | Run::Both(_, run) => run(upgrade),
    };
    RULES.iter().flat_map(run).collect()
}

#[cfg(test)]
mod tests {
    use unitsmith_model::Release;

    use super::*;
    use crate::testing::release;

    impl Rule {
        pub(super) fn on(&self, release: &Release) -> Vec<Finding> {
            let (Run::Release(run) | Run::Both(run, _)) = self.run else {
                panic!("this rule needs two releases")
            };
            run(&Index::new(release))
        }

        pub(super) fn on_yaml(&self, yaml: &str) -> Vec<Finding> {
            self.on(&release(yaml))
        }

        pub(super) fn between(&self, before: &Release, after: &Release) -> Vec<Finding> {
            let (Run::Upgrade(run) | Run::Both(_, run)) = self.run else {
                panic!("this rule needs one release")
            };
            run(&Upgrade::new(before, after))
        }

        pub(super) fn between_yaml(&self, before: &str, after: &str) -> Vec<Finding> {
            self.between(&release(before), &release(after))
        }
    }

    #[test]
    fn every_code_is_explained_and_every_upgrade_code_has_a_rule() {
        for &code in Code::ALL {
            assert!(explain(code).summary.ends_with('.'), "{code}");
            let compares = RULES
                .iter()
                .any(|rule| rule.text.code == code && matches!(rule.run, Run::Upgrade(_)));
            assert_eq!(compares, code.is_upgrade(), "{code}");
        }
    }
}
