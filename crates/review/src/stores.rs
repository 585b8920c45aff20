//! The databases whose data on a volume is tied to their version.
//!
//! Each numbers its formats in its own way, and a table maps image tags to them.
//! `data-version-jump` asks whether the new version opens the old data, and `reversal` asks the
//! opposite.

use unitsmith_model::Image;
use unitsmith_yaml::Node;

use crate::kube::{among, strings, text};
use crate::workloads::{Rollout, program};

/// A program, and the steps that its data can take.
struct Database {
    /// The last parts of the names of its images.
    images: &'static str,
    /// Numbers the formats of its data one after another, given a major and a minor version.
    format: fn(u64, Option<u64>) -> Option<u64>,
    /// The newest format that opens data of this one.
    reach: fn(u64) -> u64,
}

const DATABASES: [Database; 6] = [
    Database {
        images: "postgres postgresql postgresql-repmgr postgis pgvector pgvecto-rs timescaledb timescaledb-ha",
        // Up to 9.6, the second number made a major release.
        format: |major, minor| Some(major * 10 + if major < 10 { minor? } else { 0 }),
        reach: |format| format,
    },
    Database {
        images: "mongo mongodb",
        // The series is 3.6, 4.0, 4.2, 4.4, 5.0, 6.0 and so on.
        format: |major, minor| Some(if major > 4 { major + 2 } else { major / 4 * 4 + minor? / 2 }),
        reach: |format| format + 1,
    },
    Database {
        images: "elasticsearch opensearch cassandra",
        format: |major, _| Some(major),
        reach: |format| format + 1,
    },
    Database { images: "etcd", format: by_minor, reach: |format| format + 1 },
    // 3.13 ends its major version, and leads to any of 4.0 to 4.2.
    Database {
        images: "rabbitmq",
        format: by_minor,
        reach: |format| if format == 313 { 402 } else { format + 1 },
    },
    Database { images: "mysql mariadb mariadb-galera", format: by_minor, reach: |_| u64::MAX },
];

fn by_minor(major: u64, minor: Option<u64>) -> Option<u64> {
    Some(major * 100 + minor?)
}

impl Database {
    /// An extension's image has PostgreSQL's version after `pg`.
    fn format_of(&self, tag: &str) -> Option<u64> {
        let version = tag.split_once("pg").map_or(tag, |(_, rest)| rest).trim_start_matches('v');
        let mut numbers =
            version.split(['.', '-', '_']).map(|part| part.parse::<u32>().ok().map(u64::from));
        (self.format)(numbers.next()??, numbers.next().flatten())
    }

    fn opens(&self, was: u64, now: u64) -> bool {
        (was..=(self.reach)(was)).contains(&now)
    }
}

/// A database that gets new pods over the volume that it had.
pub(crate) struct DataChange<'a> {
    pub(crate) container: &'a Node,
    /// The old and the new tag of its image.
    pub(crate) was: &'a str,
    pub(crate) now: &'a str,
    pub(crate) claim: &'a str,
    /// The new version opens the data of the old.
    pub(crate) can_go_on: bool,
    /// The old version opens what the new one leaves.
    pub(crate) can_go_back: bool,
}

impl<'a> DataChange<'a> {
    pub(crate) fn of(rollout: &Rollout<'a, '_>) -> impl Iterator<Item = Self> {
        // A Job that has the image is most often a client, such as a backup.
        let servers = rollout
            .containers()
            .filter(|(_, new)| rollout.pair.new.key.group != "batch" && !is_backup(new));
        servers.filter_map(|(old, new)| {
            let database = DATABASES.iter().find(|database| {
                among(database.images, program(old)) && among(database.images, program(new))
            })?;
            let [was, now] = [old, new].map(|container| Image::parse(text(container, "image")).tag);
            let (was, now) = (was?, now?);
            let (first, second) = (database.format_of(was)?, database.format_of(now)?);
            let claim = *rollout.kept_claims((old, new)).first()?;
            Some(Self {
                container: new,
                was,
                now,
                claim,
                can_go_on: database.opens(first, second),
                can_go_back: database.opens(second, first),
            })
        })
    }
}

fn is_backup(container: &Node) -> bool {
    let mut words = strings(container, "command")
        .chain(strings(container, "args"))
        .flat_map(str::split_whitespace);
    words.any(|word| among("pg_dump pg_dumpall mysqldump mariadb-dump mongodump", word))
}
