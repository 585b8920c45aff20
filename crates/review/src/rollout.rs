//! Which edits make Cluster API replace machines, and how many.
//!
//! This holds while the feature gate `InPlaceUpdates` is off, as it is by default.

use unitsmith_yaml::Node;

use crate::diff::changed_paths;
use crate::index::{Key, Placed};
use crate::kube::{among, at, text};
use crate::machines::{
    MachineRole, TemplateSlot, class_of, class_templates, is_hosted, number, pools,
};
use crate::upgrade::{Pair, Upgrade};

/// A path with one of these steps changes without new machines, unless it is in [`CONFIGURATION`].
const IN_PLACE: &str = "replicas metadata rolloutStrategy strategy remediationStrategy remediation \
    rolloutBefore before nodeDrainTimeout nodeVolumeDetachTimeout nodeDeletionTimeout deletion taints \
    minReadySeconds readinessGates machineNamingStrategy machineNaming machineHealthCheck healthCheck \
    manifestsConfigMapReference registrationMethod registrationAddress controlPlaneEndpoint";

/// What is below these steps reaches a machine only when it is made.
const CONFIGURATION: &str = "kubeadmConfigSpec agentConfig serverConfig files variables";

/// The exceptions below `kubeadmConfigSpec`. Discovery and timeouts wait for the next join.
const UNCOMPARED: [&str; 5] = [
    "clusterConfiguration.dns",
    "clusterConfiguration.controlPlaneEndpoint",
    "joinConfiguration.discovery",
    "joinConfiguration.timeouts",
    "initConfiguration.timeouts",
];

/// Between API versions fields move. These keep their place, and after [`with_argument_maps`] their form.
const STABLE: &str = "files preKubeadmCommands postKubeadmCommands preRKE2Commands postRKE2Commands \
    serverConfig agentConfig users ntp failureDomain imageRepository variables extraArgs kubeletExtraArgs \
    certSANs extraVolumes extraEnvs diskSetup mounts";

/// Each reference to a template, with its spellings.
const REFERENCES: [&[&str]; 3] = [
    &[
        "spec.machineTemplate.spec.infrastructureRef",
        "spec.machineTemplate.infrastructureRef",
        "spec.infrastructureRef",
    ],
    &["spec.template.spec.infrastructureRef"],
    &["spec.template.spec.bootstrap.configRef"],
];

/// The machines that one object will replace.
pub(crate) struct MachineRollout {
    /// The fields whose change does it, apart from the version.
    pub(crate) fields: Vec<String>,
    /// The templates of its class that have another content, and its patches if they change.
    pub(crate) templates: Vec<String>,
    /// The path of the version, if that moves, with the old and the new.
    pub(crate) version: Option<(&'static str, String, String)>,
    /// None if a number of replicas is left to an autoscaler.
    pub(crate) machines: Option<i64>,
}

/// None if the object replaces no machine. A Cluster may, though only its class has changed.
pub(crate) fn of<'a>(upgrade: &Upgrade<'a>, pair: &Pair<'a>) -> Option<MachineRollout> {
    let part = MachineRole::of(pair.new.key)
        .filter(|part| *part != MachineRole::Class && !is_hosted(pair.new.key.kind))?;
    let [was, now] =
        [&pair.was_for_sure(), pair.new.node()].map(|side| settled(side, pair.new.key.namespace));
    let stated = |node| {
        part.version_paths()
            .iter()
            .map(|path| (*path, text(node, path)))
            .find(|(_, own)| !own.is_empty())
    };
    let version = stated(&was).zip(stated(&now)).filter(|(was, now)| was.1 != now.1);
    let version = version.map(|((old, _), (new, _))| {
        (new, text(&pair.was, old).into(), text(pair.new.node(), new).into())
    });
    let mut fields = fields(part, &was, &now);
    fields.retain(|path| {
        stated(&was).and(stated(&now)).is_none() || !part.version_paths().contains(&&**path)
    });
    let mut rollout = MachineRollout { fields, templates: Vec::new(), version, machines: None };
    if part == MachineRole::Cluster {
        in_topology(upgrade, pair, &mut rollout);
    } else {
        // The pool shrinks before it rolls, and a machine that is added is new already.
        let [was, now] = [&was, &now].map(|side| number(side, "spec.replicas"));
        rollout.machines = was.zip(now).map(|(was, now)| was.min(now)).or(was);
    }
    let has_cause = rollout.version.is_some() || rollout.fields.len() + rollout.templates.len() > 0;
    (has_cause && rollout.machines != Some(0)).then_some(rollout)
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '['])
}

/// The changed fields that only a new machine takes up.
fn fields(part: MachineRole, was: &Node, now: &Node) -> Vec<String> {
    let roots: &[&str] = match part {
        MachineRole::Workers => &["spec.template.spec.", "spec.rolloutAfter", "spec.rollout.after"],
        MachineRole::Cluster => &["spec.topology."],
        _ => &["spec."],
    };
    let is_converted = text(was, "apiVersion") != text(now, "apiVersion");
    let is_in_place = |path: &str| {
        let mut outer = steps(path).take_while(|step| !among(CONFIGURATION, step));
        let inner = path.strip_prefix("spec.kubeadmConfigSpec.").unwrap_or_default();
        outer.any(|step| among(IN_PLACE, step))
            || UNCOMPARED.iter().any(|own| inner.starts_with(own))
    };
    let rolls = |path: &String| {
        // A group of workers that is added or removed as a whole replaces nothing.
        let is_group = path.starts_with("spec.topology.workers") && !path.contains("].");
        let is_reference = REFERENCES.iter().copied().flatten().any(|own| path.starts_with(own));
        roots.iter().any(|root| path.starts_with(root))
            && (!is_converted || steps(path).any(|step| among(STABLE, step)))
            && !(is_group || is_reference || is_in_place(path) || path.ends_with(".apiVersion"))
    };
    // A map that is new as a whole is judged by its fields.
    let [was, now] =
        [was, now].map(|side| if is_converted { with_argument_maps(side) } else { side.clone() });
    let [was, now] = [filled(&was, &now), filled(&now, &was)];
    let mut found: Vec<_> = changed_paths(&was, &now).into_iter().filter(rolls).collect();
    for spellings in REFERENCES.iter().filter(|_| part != MachineRole::Cluster) {
        for field in ["name", "kind"] {
            let stated = |node| {
                let mut paths = spellings.iter().map(|path| format!("{path}.{field}"));
                paths
                    .find(|path| !text(node, path).is_empty())
                    .map(|path| (text(node, &path), path))
            };
            let changed = stated(&was).zip(stated(&now)).filter(|(was, now)| was.0 != now.0);
            found.extend(changed.map(|(_, (_, path))| path));
        }
    }
    found
}

/// v1beta2 lists a component's arguments as names and values, where v1beta1 has a map of them.
fn with_argument_maps(node: &Node) -> Node {
    let field = |(key, value): (&str, &Node)| {
        let arguments = value
            .items()
            .iter()
            .map(|argument| (text(argument, "name"), text(argument, "value").into()));
        let is_listed = value.is_seq() && among("extraArgs kubeletExtraArgs", key);
        (key.to_string(), if is_listed { Node::map(arguments) } else { with_argument_maps(value) })
    };
    if node.is_map() { Node::map(node.entries().map(field)) } else { node.clone() }
}

/// `node`, with an empty map wherever only `other` has a map.
fn filled(node: &Node, other: &Node) -> Node {
    let mut own = node.clone();
    for entry in own.items_mut() {
        let twin = other
            .items()
            .iter()
            .find(|theirs| theirs.get("name").is_some() && theirs.get("name") == entry.get("name"));
        twin.into_iter().for_each(|twin| *entry = filled(entry, twin));
    }
    let is_nested = |(key, theirs): &(&str, &Node)| {
        theirs.is_map() || theirs.is_seq() && node.get(key).is_some_and(Node::is_seq)
    };
    for (key, theirs) in other.entries().filter(|_| node.is_map()).filter(is_nested) {
        let inner = node.get(key).filter(|inner| !inner.is_null()).cloned();
        own.set(key, filled(&inner.unwrap_or_else(Node::empty_map), theirs));
    }
    own
}

/// Without what Cluster API fills in, and the empty lists that it drops.
fn settled(node: &Node, namespace: &str) -> Node {
    let field = |(key, value): (&str, &Node)| match (key, value.as_str()) {
        ("format", Some("cloud-config")) => None,
        ("namespace", Some(own)) if own == namespace => None,
        ("version", Some(own)) => Some((key.to_string(), own.trim_start_matches('v').into())),
        _ if value.is_seq() && value.items().is_empty() => None,
        _ => Some((key.to_string(), settled(value, namespace))),
    };
    if node.is_map() { Node::map(node.entries().filter_map(field)) } else { node.clone() }
}

/// Narrows a Cluster's rollout to what its classes show, and counts the machines.
fn in_topology<'a>(upgrade: &Upgrade<'a>, pair: &Pair<'a>, rollout: &mut MachineRollout) {
    let classes = class_of(&upgrade.before, &pair.old).zip(class_of(&upgrade.after, &pair.new));
    let (mut slots, mut is_patched) = (Vec::new(), false);
    if let Some((old, new)) = classes {
        rollout.fields.retain(|path| {
            !path.starts_with("spec.topology.class") && !is_idle_variable(path, new.node())
        });
        let olds = class_templates(&old);
        for (slot, now) in class_templates(&new) {
            let was = olds.iter().find(|(own, _)| *own == slot);
            let is_used = match slot {
                TemplateSlot::Infrastructure => false,
                TemplateSlot::ControlPlane | TemplateSlot::ControlPlaneMachines => true,
                _ => pools(&pair.was).any(|pool| uses(pool, slot)),
            };
            if is_used && was.is_some_and(|(_, was)| is_another(upgrade, slot, *was, now)) {
                slots.push(slot);
                rollout.templates.push(format!("{}/{}", now.kind, now.name));
            }
        }
        let patches = [old, new].map(|class| Vec::from_iter(machine_patches(class.node())));
        if patches[0] != patches[1] && old.object.api_version() == new.object.api_version() {
            is_patched = true;
            rollout.templates.push(format!("the patches of ClusterClass/{}", new.key.name));
        }
        rollout.templates.dedup();
    }
    let is_own = |path: &&String| {
        path.starts_with("spec.topology.workers") || path.starts_with("spec.topology.controlPlane")
    };
    let is_whole =
        is_patched || rollout.version.is_some() || !rollout.fields.iter().all(|path| is_own(&path));
    let touches =
        |start: &str| is_whole || rollout.fields.iter().any(|path| path.starts_with(start));
    let has_servers = touches("spec.topology.controlPlane")
        || slots.iter().any(|slot| {
            matches!(slot, TemplateSlot::ControlPlane | TemplateSlot::ControlPlaneMachines)
        });
    let servers = has_servers.then(|| number(&pair.was, "spec.topology.controlPlane.replicas"));
    let rolls = |pool: &(&'static str, &Node)| {
        touches(&format!("spec.topology.workers.{}[{}]", pool.0, text(pool.1, "name")))
            || slots.iter().any(|slot| uses(*pool, *slot))
    };
    let workers = pools(&pair.was).filter(rolls).map(|(_, pool)| number(pool, "replicas"));
    rollout.machines =
        workers.chain(servers).try_fold(0, |sum: i64, more| Some(sum.saturating_add(more?)));
}

fn uses((list, pool): (&'static str, &Node), slot: TemplateSlot) -> bool {
    let class = text(pool, "class");
    slot == TemplateSlot::WorkerMachines(list, class)
        || slot == TemplateSlot::WorkerBootstrap(list, class)
}

/// The topology's controller copies a template, so its content counts and not its name.
fn is_another<'a>(upgrade: &Upgrade<'a>, slot: TemplateSlot, was: Key<'a>, now: Key<'a>) -> bool {
    let content = |own: Option<&Placed<'a>>| {
        let spec = at(own?.node(), "spec.template.spec").cloned().unwrap_or_else(Node::empty_map);
        Some(settled(
            &Node::map([("apiVersion", own?.object.api_version().into()), ("spec", spec)]),
            now.namespace,
        ))
    };
    match content(upgrade.before.get(was).first()).zip(content(upgrade.after.get(now).first())) {
        Some((was, now)) if slot == TemplateSlot::ControlPlane => {
            !fields(MachineRole::ControlPlane, &was, &now).is_empty()
        }
        Some((was, now)) => was.get("spec") != now.get("spec"),
        None => (was.kind, was.name) != (now.kind, now.name),
    }
}

/// The path is that of a variable which the class's patches put into no machine's template.
fn is_idle_variable(path: &str, class: &Node) -> bool {
    let Some((name, _)) =
        path.strip_prefix("spec.topology.variables[").and_then(|rest| rest.split_once(']'))
    else {
        return false;
    };
    let reads = |patch: &Node| {
        patch.get("external").is_some() || patch.any_text(&|text| text.contains(name))
    };
    name.parse::<usize>().is_err() && !machine_patches(class).any(|patch| reads(&patch))
}

/// The patches of a class that may reach a machine, without the fields that only describe them.
fn machine_patches(class: &Node) -> impl Iterator<Item = Node> {
    let is_for_machines = |definition: &Node| {
        let mut targets =
            at(definition, "selector.matchResources").into_iter().flat_map(Node::entries);
        targets.any(|(target, _)| target != "infrastructureCluster")
    };
    let reaches = move |patch: &&Node| {
        patch.get("external").is_some()
            || patch.items_at(&["definitions"]).iter().any(is_for_machines)
    };
    let bare = |patch: &Node| {
        let fields = patch.entries().filter(|(key, _)| !among("name description", key));
        Node::map(fields.map(|(key, value)| (key, value.clone())))
    };
    class.items_at(&["spec", "patches"]).iter().filter(reaches).map(bare)
}
