//! A container that is confined anew, though its image was not made for that.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::text;
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, security};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ContainerConfined,
        summary: "The same image must now run as non-root, or on a read-only file system.",
        reason: "With `runAsNonRoot` and no `runAsUser`, the kubelet refuses an image whose user is root or \
            is given by name. With a read-only root and no `emptyDir`, a program has nowhere for its \
            temporary files. If the image changes too, it is taken to be made for that.",
        fix: "Set a numeric `runAsUser`, or mount an `emptyDir` where the program writes.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    Rollout::all(upgrade)
        .filter_map(|rollout| rollout.containers().find_map(|both| confined(&rollout, both)))
        .collect()
}

fn confined<'a>(rollout: &Rollout<'a, '_>, (old, new): (&'a Node, &'a Node)) -> Option<Finding> {
    let is_on = |setting: &&Node| setting.as_bool() == Some(true);
    let switched_on = |key| {
        let was_on = security(rollout.old, old, key).filter(is_on).is_some();
        security(rollout.new, new, key)
            .filter(is_on)
            .filter(|_| !was_on && text(old, "image") == text(new, "image"))
    };
    let mut scratch = rollout
        .new
        .items_at(&["spec", "volumes"])
        .iter()
        .filter(|volume| volume.get("emptyDir").is_some());
    let has_scratch = scratch.any(|volume| {
        new.items_at(&["volumeMounts"]).iter().any(|mount| mount.get("name") == volume.get("name"))
    });
    let (setting, what) = match (switched_on("runAsNonRoot"), switched_on("readOnlyRootFilesystem"))
    {
        (Some(setting), _) if security(rollout.new, new, "runAsUser").is_none() => {
            (setting, "may no longer run as root, and has no `runAsUser`")
        }
        (_, Some(setting)) if !has_scratch => {
            (setting, "gets a read-only root, and no `emptyDir` to write to")
        }
        _ => return None,
    };
    let workload = &rollout.pair.new;
    let message = format!("`{}` of {} {what}", text(new, "name"), workload.id());
    Some(
        workload
            .finding_on(setting, Code::ContainerConfined, Severity::Warning, message)
            .hint("check that the image starts that way"),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_an_unchanged_image_without_a_way_out_is_reported() {
        let with = |spec, own: &str| {
            RULE.between_yaml(
                &pods("", ""),
                &pods(spec, &format!("{MOUNTED}, securityContext: {{{own}}}")),
            )
        };
        expect(with("", "runAsNonRoot: true"), &["warning: no `runAsUser`"]);
        expect(with("securityContext: {runAsUser: 1},", "runAsNonRoot: true"), &[]);
        expect(with("", "readOnlyRootFilesystem: true"), &["warning: read-only root"]);
        expect(with("volumes: [{name: v, emptyDir: {}}],", "readOnlyRootFilesystem: true"), &[]);
        let rebuilt = pods("", "securityContext: {runAsNonRoot: true}").replace("app:1", "app:2");
        expect(RULE.between_yaml(&pods("", ""), &rebuilt), &[]);
    }
}
