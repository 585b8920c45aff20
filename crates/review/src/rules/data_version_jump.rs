//! A database whose new image cannot open the data on its volume.
//!
//! `stores` knows the databases and the steps that each can take.

use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::text;
use crate::stores::DataChange;
use crate::upgrade::Upgrade;
use crate::workloads::Rollout;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DataVersionJump,
        summary: "A database gets a version that cannot open the data in its volume.",
        reason: "PostgreSQL refuses the data of another major version. MongoDB, Elasticsearch, OpenSearch and \
            Cassandra go up by one major version at a time, and etcd and RabbitMQ by one minor version. \
            None of them, nor MySQL or MariaDB, goes back. The program is known by the last part of the \
            name of its image, and must write to a claim that it had before.",
        fix: "Migrate the data first, or take the versions between, and then waive the finding.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let of_rollout = |rollout: Rollout| {
        let DataChange { container, was, now, claim, .. } =
            DataChange::of(&rollout).find(|change| !change.can_go_on)?;
        let (placed, name) = (rollout.pair.new, text(container, "name"));
        let message = format!(
            "`{name}` of {} goes from {was} to {now}, which cannot open the data in `{claim}`",
            placed.id()
        );
        let finding = placed.finding_on(
            container.get("image")?,
            Code::DataVersionJump,
            Severity::Warning,
            message,
        );
        Some(finding.caused_by(format!("{was} to {now}")))
    };
    Rollout::over_volumes(upgrade).filter_map(of_rollout).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn each_database_numbers_its_formats_in_its_own_way() {
        let side = |image: &str| pods(CLAIMED, MOUNTED).replace("app:1", image);
        for (name, was, now, is_reported) in [
            ("postgres", "9.5", "9.6", true),
            ("mongo", "4.2", "5.0", true),
            ("mongo", "4.4", "5.0", false),
            ("mongo", "4.0", "4.4", true),
            ("mongo", "8.0", "8.2", false),
            ("rabbitmq", "3.11", "4.0", true),
            ("rabbitmq", "3.13", "4.1", false),
        ] {
            let wanted: &[&str] = if is_reported { &["warning: cannot open"] } else { &[] };
            expect(
                RULE.between_yaml(&side(&format!("{name}:{was}")), &side(&format!("{name}:{now}"))),
                wanted,
            );
        }
    }

    #[test]
    fn a_new_name_hides_nothing_and_a_backup_is_no_database() {
        let side = |tag: &str| pods(CLAIMED, MOUNTED).replace("app:1", &format!("postgres:{tag}"));
        for name in ["name: main", "name: app"] {
            expect(
                RULE.between_yaml(&side("15"), &side("16").replace(name, "name: db")),
                &["warning: from 15 to 16"],
            );
        }
        let dump = |tag| side(tag).replace("name: main", "name: main, command: [pg_dump]");
        expect(RULE.between_yaml(&dump("15"), &dump("16")), &[]);
    }

    #[test]
    fn each_store_has_its_own_steps() {
        for (name, was, now, is_reported) in [
            ("bitnami/postgresql", "14.9.0-debian-11", "15.1.0-debian-11", true),
            ("postgres", "15.4", "15.6-alpine", false),
            ("timescale/timescaledb", "2.14.0-pg15", "2.14.0-pg16", true),
            ("mongo", "5.0", "6.0.1", false),
            ("mongo", "5.0", "7.0", true),
            ("etcd", "v3.4.1", "v3.6.0", true),
            ("mysql", "8.0.36", "8.4.0", false),
            ("mysql", "8.4.0", "8.0.36", true),
            ("postgres-exporter", "1.0", "2.0", false),
        ] {
            let side =
                |volumes, tag| pods(volumes, MOUNTED).replace("app:1", &format!("{name}:{tag}"));
            let wanted: &[&str] =
                if is_reported { &["warning: cannot open the data in `data`"] } else { &[] };
            expect(RULE.between_yaml(&side(CLAIMED, was), &side(CLAIMED, now)), wanted);
            expect(RULE.between_yaml(&side("", was), &side("", now)), &[]);
        }
    }
}
