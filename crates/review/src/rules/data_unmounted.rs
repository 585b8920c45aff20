//! A volume that stays in the cluster, while its pods stop seeing what is in it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{is_true, pod_template, text};
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, claim_of, program, workloads};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DataUnmounted,
        summary: "A workload stops mounting the volume, or the folder of it, that holds its data.",
        reason: "Nothing is deleted, but the program starts with an empty folder, and a database then \
            makes itself anew. What it writes without a volume is lost at the next restart. It is also reported when `PGDATA` or a `…DATA_DIR` leads elsewhere on \
            the volume, or off it. It is not reported if another workload takes the claim over.",
        fix: "Keep the claim and its `subPath`, or copy the data first.",
    },
    run: Run::Upgrade(run),
};

/// Storage that outlives a pod, as messages name it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage<'a> {
    Claim(Key<'a>),
    /// The path of an NFS share, or of a folder on the node.
    Folder(&'a str),
}

impl<'a> Storage<'a> {
    fn of(workload: &Placed<'a>, mount: &'a Node) -> Option<Self> {
        let claim = |name| {
            Self::Claim(Key { group: "", kind: "PersistentVolumeClaim", name, ..workload.key })
        };
        claim_of(workload, mount).map(claim).or_else(|| {
            let volume = volume_of(workload, mount)?;
            volume
                .str_at(&["nfs", "path"])
                .or(volume.str_at(&["hostPath", "path"]))
                .map(Self::Folder)
        })
    }

    fn name(self) -> String {
        match self {
            Self::Claim(key) => format!("the claim `{}`", key.name),
            Self::Folder(path) => format!("the folder `{path}`"),
        }
    }
}

fn volume_of<'a>(workload: &Placed<'a>, mount: &Node) -> Option<&'a Node> {
    let mut volumes = pod_template(workload.object)?.items_at(&["spec", "volumes"]).iter();
    volumes.find(|volume| volume.get("name") == mount.get("name"))
}

fn mounts<'a>(workload: &Placed<'a>, container: &'a Node) -> Vec<(Storage<'a>, &'a Node)> {
    let all = container.items_at(&["volumeMounts"]).iter();
    all.filter_map(|mount| Some((Storage::of(workload, mount)?, mount))).collect()
}

/// Each storage with each workload and program that mounts it.
fn users<'a>(index: &Index<'a>) -> FxHashSet<(Storage<'a>, Key<'a>, &'a str)> {
    let mut users = FxHashSet::default();
    for (workload, template) in workloads(index) {
        for container in template.items_at(&["spec", "containers"]) {
            users.extend(
                mounts(workload, container)
                    .into_iter()
                    .map(|(storage, _)| (storage, workload.key, program(container))),
            );
        }
    }
    users
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    // The deletion of a claim is reported as that.
    let mut settled: FxHashSet<_> = upgrade.pruned().map(|old| Storage::Claim(old.key)).collect();
    settled.extend(
        users(&upgrade.after).difference(&users(&upgrade.before)).map(|(storage, ..)| *storage),
    );
    let mut findings = Vec::new();
    for rollout in
        Rollout::over_volumes(upgrade).filter(|rollout| rollout.pair.fate != Fate::Refuse)
    {
        let (pair, running) = (rollout.pair, rollout.new.items_at(&["spec", "containers"]));
        for (old, new) in rollout.containers().filter(|(_, new)| running.contains(new)) {
            for (storage, mount) in
                mounts(&pair.old, old).into_iter().filter(|(_, mount)| !is_true(mount, "readOnly"))
            {
                let Some(what) =
                    lost(&pair.new, [old, new], storage, mount, settled.contains(&storage))
                else {
                    continue;
                };
                let finding = pair.new.finding(
                    Code::DataUnmounted,
                    Severity::Warning,
                    format!("{} {what}", pair.new.id()),
                );
                findings.push(
                    finding
                        .about(storage.name())
                        .hint("keep the mount as it was, or copy the data first"),
                );
            }
        }
    }
    findings
}

/// How the `new` container loses sight of what the `old` one had at `mount`.
fn lost<'a>(
    workload: &Placed<'a>,
    [old, new]: [&'a Node; 2],
    storage: Storage<'a>,
    mount: &Node,
    is_settled: bool,
) -> Option<String> {
    let (name, path) = (storage.name(), text(mount, "mountPath"));
    let kept: Vec<_> = mounts(workload, new)
        .into_iter()
        .filter(|(own, _)| *own == storage)
        .map(|(_, mount)| mount)
        .collect();
    let Some(first) = kept.first() else {
        // Agents drop folders of the node all the time. It is their data only if they go on writing there.
        let mut all =
            new.items_at(&["volumeMounts"]).iter().filter(|own| text(own, "mountPath") == path);
        let is_scratch = all.any(|own| {
            volume_of(workload, own).is_some_and(|volume| volume.get("emptyDir").is_some())
        });
        let is_data = matches!(storage, Storage::Claim(_)) || is_scratch;
        return (is_data && !is_settled)
            .then(|| format!("no longer mounts {name}, which holds its `{path}`"));
    };
    let was = data_folder(old).and_then(|folder| on_volume(mount, folder));
    if let Some((was, folder)) = was.zip(data_folder(new)) {
        let is_found = kept.iter().any(|own| on_volume(own, folder).as_ref() == Some(&was));
        return (!is_found).then(|| {
            format!("looks for its data in `{folder}`, which is not where {name} has it")
        });
    }
    let is_same_part = |own: &&Node| sub_path(own) == sub_path(mount);
    match kept.iter().find(|own| text(own, "mountPath") == path) {
        Some(own) if !kept.iter().any(is_same_part) => Some(format!(
            "mounts `/{}` of {name} at `{path}`, and its data is in `/{}`",
            sub_path(own),
            sub_path(mount)
        )),
        // The same program, told nothing new, goes on using the old path.
        None if ["image", "command", "args", "env", "envFrom"]
            .iter()
            .all(|key| old.get(key) == new.get(key)) =>
        {
            Some(format!(
                "mounts {name} at `{}`, and nothing tells it to leave `{path}`",
                text(first, "mountPath")
            ))
        }
        _ => None,
    }
}

fn sub_path(mount: &Node) -> &str {
    mount.str_at(&["subPath"]).filter(|path| !path.is_empty()).unwrap_or(text(mount, "subPathExpr"))
}

/// Where a variable such as `PGDATA` tells the program to keep its data.
fn data_folder(container: &Node) -> Option<&str> {
    let is_for_data =
        |name: &str| name == "PGDATA" || name.ends_with("DATA_DIR") || name.ends_with("DATADIR");
    container
        .items_at(&["env"])
        .iter()
        .find(|variable| is_for_data(text(variable, "name")))?
        .str_at(&["value"])
}

/// The path on the volume of a container's `folder`, if that is below the mount.
fn on_volume(mount: &Node, folder: &str) -> Option<PathBuf> {
    Some(
        Path::new(sub_path(mount))
            .join(Path::new(folder).strip_prefix(text(mount, "mountPath")).ok()?),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn the_data_folder_must_stay_where_it_is_on_the_volume() {
        let side = |mount: &str, folder: &str| {
            pods(
                CLAIMED,
                &format!(
                    "{}, env: [{{name: PGDATA, value: {folder}}}]",
                    MOUNTED.replace("/data", mount)
                ),
            )
        };
        let old = side("/data", "/data/pg");
        expect(RULE.between_yaml(&old, &side("/data", "/data/new")), &["warning: in `/data/new`"]);
        expect(RULE.between_yaml(&old, &side("/mnt", "/data/pg")), &["warning: in `/data/pg`"]);
        expect(RULE.between_yaml(&old, &side("/mnt", "/mnt/pg")), &[]);
        let shared = pods("volumes: [{name: v, nfs: {path: /a}}],", MOUNTED);
        expect(
            RULE.between_yaml(&shared, &shared.replace("nfs: {path: /a}", "emptyDir: {}")),
            &["warning: the folder `/a`"],
        );
    }

    #[test]
    fn the_data_must_stay_in_sight_of_some_workload() {
        let old = pods(CLAIMED, MOUNTED);
        let bare = pods("volumes: [{name: v, emptyDir: {}}],", MOUNTED);
        expect(RULE.between_yaml(&old, &bare), &["warning: no longer mounts the claim `data`"]);
        expect(
            RULE.between_yaml(&old, &old.replace("/data", "/data, subPath: db")),
            &["warning: mounts `/db`"],
        );
        expect(RULE.between_yaml(&old, &old.replace("name: v,", "name: other,")), &[]);
        expect(RULE.between_yaml(&old, &(bare + &old.replace("name: app", "name: heir"))), &[]);
    }
}
