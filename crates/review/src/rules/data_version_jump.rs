use unitsmith_model::{Code, Finding, Image, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::{among, text};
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

/// A program, and the steps that its data can take.
struct Store {
    /// The last parts of the names of its images.
    images: &'static str,
    /// Each minor version has a format of its own.
    by_minor: bool,
    /// How many formats it can go up at once.
    longest_step: u64,
}

const STORES: [Store; 4] = [
    Store {
        images: "postgres postgresql postgresql-repmgr postgis pgvector pgvecto-rs timescaledb timescaledb-ha",
        by_minor: false,
        longest_step: 0,
    },
    Store {
        images: "mongo mongodb elasticsearch opensearch cassandra",
        by_minor: false,
        longest_step: 1,
    },
    Store { images: "etcd rabbitmq", by_minor: true, longest_step: 1 },
    Store { images: "mysql mariadb mariadb-galera", by_minor: true, longest_step: u64::MAX },
];

impl Store {
    /// The major and the minor version in a tag. An extension's image has PostgreSQL's after `pg`.
    fn format(&self, tag: &str) -> Option<(u64, u64)> {
        let version = tag.split_once("pg").map_or(tag, |(_, rest)| rest).trim_start_matches('v');
        let mut numbers = version.split(['.', '-', '_']).map(|part| part.parse().ok());
        let major = numbers.next()??;
        Some((major, if self.by_minor { numbers.next()?? } else { 0 }))
    }

    fn opens(&self, was: (u64, u64), now: (u64, u64)) -> bool {
        // Which minor version ends a major one is not known here.
        let step = if was.0 == now.0 { now.1.checked_sub(was.1) } else { now.0.checked_sub(was.0) };
        step.is_some_and(|step| step <= self.longest_step)
    }
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let of_rollout = |rollout: Rollout| {
        rollout.containers().find_map(|(old, new)| {
            let [was, now] = [old, new].map(|container| Image::parse(text(container, "image")));
            let is_of = |store: &Store, image: &Image| {
                among(store.images, image.name.rsplit('/').next().unwrap_or_default())
            };
            let store = STORES.iter().find(|store| is_of(store, &was) && is_of(store, &now))?;
            let (was, now, placed) = (was.tag?, now.tag?, rollout.pair.new);
            let claim = *rollout.kept_claims((old, new)).first()?;
            let message = format!(
                "`{}` of {} goes from {was} to {now}, which cannot open the data in `{claim}`",
                text(new, "name"),
                placed.id()
            );
            let finding = placed.finding_on(
                new.get("image")?,
                Code::DataVersionJump,
                Severity::Warning,
                message,
            );
            (!store.opens(store.format(was)?, store.format(now)?)).then_some(finding)
        })
    };
    // A Job that has the image is most often a client, such as a backup.
    Rollout::all(upgrade)
        .filter(|it| it.pair.new.key.group != "batch")
        .filter_map(of_rollout)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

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
