//! What the rules know of running pods: how many there are, what they mount, and who they run as.
//!
//! A [`Rollout`] pairs the old and the new pod template of a workload, and their containers. Most
//! rules on pods start from one, and so stay quiet about a workload that does not change.

use unitsmith_delivery::Fate;
use unitsmith_model::Image;
use unitsmith_yaml::Node;

use crate::index::{Index, Key, Placed};
use crate::kube::{among, at, containers, is_true, pod_template, text};
use crate::upgrade::{Pair, Upgrade};

/// Each object that runs pods, with their template.
pub(crate) fn workloads<'a, 'i>(
    index: &'i Index<'a>,
) -> impl Iterator<Item = (&'i Placed<'a>, &'a Node)> {
    index.all.iter().filter_map(|placed| Some((placed, pod_template(placed.object)?)))
}

/// A workload whose pods an upgrade replaces.
pub(crate) struct Rollout<'a, 'u> {
    pub(crate) pair: &'u Pair<'a>,
    pub(crate) old: &'a Node,
    pub(crate) new: &'a Node,
}

impl<'a, 'u> Rollout<'a, 'u> {
    pub(crate) fn all(upgrade: &'u Upgrade<'a>) -> impl Iterator<Item = Self> {
        upgrade.updated().filter(|pair| !matches!(pair.fate, Fate::Prune(_))).filter_map(Self::of)
    }

    /// Those, and each new workload that takes over the claim of one that goes.
    pub(crate) fn over_volumes(upgrade: &'u Upgrade<'a>) -> impl Iterator<Item = Self> {
        Self::all(upgrade).chain(upgrade.successors.iter().filter_map(Self::of))
    }

    fn of(pair: &'u Pair<'a>) -> Option<Self> {
        let (old, new) = pod_template(pair.old.object).zip(pod_template(pair.new.object))?;
        (old != new).then_some(Self { pair, old, new })
    }

    /// Each container that both templates have, old and new. A renamed one is known by its program.
    pub(crate) fn containers(&self) -> impl Iterator<Item = (&'a Node, &'a Node)> + use<'a> {
        let (olds, news) = (self.old, self.new);
        let named = |template, other: &Node| {
            containers(template).find(|own| text(own, "name") == text(other, "name"))
        };
        containers(news).filter_map(move |new| {
            let renamed = || {
                containers(olds)
                    .find(|old| program(old) == program(new) && named(news, old).is_none())
            };
            Some((named(olds, new).or_else(renamed)?, new))
        })
    }

    /// The claims that the container writes to, before and after.
    pub(crate) fn kept_claims(&self, (old, new): (&'a Node, &'a Node)) -> Vec<&'a str> {
        let olds: Vec<_> = written_claims(&self.pair.old, old).collect();
        written_claims(&self.pair.new, new).filter(|claim| olds.contains(claim)).collect()
    }
}

/// The last part of the name of a container's image.
pub(crate) fn program(container: &Node) -> &str {
    Image::parse(text(container, "image")).name.rsplit('/').next().unwrap_or_default()
}

/// The upgrade replaces the workload's running pods.
pub(crate) fn restarts(pair: &Pair) -> bool {
    let [old, new] = [pair.old, pair.new].map(|side| pod_template(side.object));
    let rolls = old != new && text(pair.new.node(), "spec.updateStrategy.type") != "OnDelete";
    among("Deployment DaemonSet StatefulSet Rollout", pair.new.key.kind)
        && new.is_some()
        && text(pair.new.node(), "spec.replicas") != "0"
        && (pair.fate.deletes() || pair.fate == Fate::Update && rolls)
}

/// The claims and claim templates that a container of the workload mounts for writing.
pub(crate) fn written_claims<'a>(
    workload: &Placed<'a>,
    container: &'a Node,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let (workload, mounts) = (*workload, container.items_at(&["volumeMounts"]).iter());
    mounts
        .filter(|mount| !is_true(mount, "readOnly"))
        .filter_map(move |mount| claim_of(&workload, mount))
}

/// The claim or the claim template that an entry of `volumeMounts` mounts.
pub(crate) fn claim_of<'a>(workload: &Placed<'a>, mount: &'a Node) -> Option<&'a str> {
    let name = text(mount, "name");
    let templates = workload.node().items_at(&["spec", "volumeClaimTemplates"]);
    if templates.iter().any(|template| text(template, "metadata.name") == name) {
        return Some(name);
    }
    let volumes = pod_template(workload.object)?.items_at(&["spec", "volumes"]);
    volumes
        .iter()
        .find(|volume| text(volume, "name") == name)?
        .str_at(&["persistentVolumeClaim", "claimName"])
}

/// A setting of a container's `securityContext`, or else of its pod's.
pub(crate) fn security<'a>(
    template: &'a Node,
    container: &'a Node,
    path: &str,
) -> Option<&'a Node> {
    let of = |holder: &'a Node| at(at(holder, "securityContext")?, path);
    of(container).or_else(|| of(template.get("spec")?))
}

/// An entry of a container's `ports` takes a port of the node.
pub(crate) fn is_host_port(port: &Node) -> bool {
    !["", "0"].contains(&text(port, "hostPort"))
}

/// The fewest pods that a Deployment or a StatefulSet has. None if that is not known.
pub(crate) fn replicas(workload: &Placed, scalers: &[&Placed]) -> Option<i64> {
    let scales = |scaler: &&&Placed| {
        let target = |field| text(scaler.node(), &format!("spec.scaleTargetRef.{field}"));
        Key { kind: target("kind"), name: target("name"), group: "apps", ..scaler.key }
            == workload.key
    };
    let count = match scalers.iter().find(scales) {
        Some(scaler) => at(scaler.node(), "spec.minReplicas"),
        None => at(workload.node(), "spec.replicas"),
    };
    count.map_or(Some(1), Node::as_i64)
}

/// The HorizontalPodAutoscalers, for [`replicas`].
pub(crate) fn scalers<'a, 'i>(index: &'i Index<'a>) -> Vec<&'i Placed<'a>> {
    index
        .all
        .iter()
        .filter(|placed| placed.object.is("autoscaling", "HorizontalPodAutoscaler"))
        .collect()
}

/// A number of pods, or a percentage of `total`, which `round` makes whole.
pub(crate) fn share(value: &Node, total: i64, round: fn(f64) -> f64) -> Option<i64> {
    value.as_i64().or_else(|| {
        let percent: f64 = value.as_str()?.strip_suffix('%')?.parse().ok()?;
        Some(round(percent * total as f64 / 100.0) as i64)
    })
}
