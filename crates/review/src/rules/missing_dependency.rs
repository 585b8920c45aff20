//! A unit that needs an object of another unit, and does not wait for that one.
//!
//! There are two kinds of need. Without a CRD, a namespace or a webhook, an apply fails until a
//! retry. A pod or a Flux object just waits for what it names, so that is a fault only if the unit
//! which has it waits in turn.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_delivery::Owner;
use unitsmith_model::{
    ClusterId, Code, Finding, ObjectId, Obstacle, Release, Severity, Unit, Wait,
};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{among, at, is_webhook_configuration, strings, text};
use crate::references;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MissingDependency,
        summary: "A unit needs something from another unit that it does not wait for.",
        reason: "An object needs its CRD, its namespace, the admission webhooks of its custom kind \
            and, if it is a cert-manager Certificate, its issuer. Without a chain of `dependsOn` to \
            the unit that has them, a fresh install fails until a retry happens to come late enough. \
            It is an error if that unit waits for this one, since no retry can then succeed. \
            In a Flux repository that is a warning too, as only a new cluster meets it, unless the change \
            that is reviewed brings it. That holds too for what its pods mount and for a Flux object's source and values. \
            In a diff, it is also a warning when an overlay names another root or source, which the \
            artifact does not hold.",
        fix: "Add the `dependsOn` line that the finding names. If that would make a cycle, move the \
            object to a unit of its own that depends on both.",
    },
    run: Run::Both(run, lost_root),
};

fn run(index: &Index) -> Vec<Finding> {
    let webhooks = webhooks(index);
    let makers: Makers = index
        .all
        .iter()
        .filter_map(|maker| Some((references::made_secret(maker)?, *maker)))
        .collect();
    let mut findings = Vec::new();
    for objects in index.all.chunk_by(|a, b| a.unit.name == b.unit.name) {
        let unit = objects[0].unit;
        // One finding for each edge is enough, so a reported unit joins those that are waited for.
        let mut ready = index.ancestors(unit);
        // What it needs may be among the unknown objects of one that it does wait for.
        if ready.iter().any(|name| index.is_unknown(name)) {
            continue;
        }
        ready.insert(&unit.name);
        for placed in objects {
            let mut needs = needs(index, &webhooks, placed);
            needs.extend(deadlocks(index, &makers, &ready, placed));
            for (what, providers) in needs {
                let is_met =
                    providers.iter().any(|provider| ready.contains(provider.unit.name.as_str()));
                let Some(provider) = providers.first().filter(|_| !is_met) else { continue };
                let (name, other) = (&unit.name, &provider.unit.name);
                ready.insert(other);
                let need = format!("{} needs {what} `{}`", placed.id(), provider.key.name);
                let is_deadlock = index.ancestors(provider.unit).contains(name.as_str());
                let mut finding = if is_deadlock {
                    let message =
                        format!("`{name}` needs `{other}`, which waits for `{name}`: {need}");
                    placed
                        .finding(Code::MissingDependency, Severity::Error, message)
                        .about(other)
                        .hint(format!("move {} to a unit with `dependsOn: [{other}]`", placed.id()))
                } else {
                    let message =
                        format!("`{name}` does not depend on `{other}`, but {need} from it");
                    placed
                        .finding(Code::MissingDependency, Severity::Warning, message)
                        .about(other)
                        .hint(remedy(unit, provider.unit))
                };
                // A Flux repository has a cluster, which has long had what the unit needs.
                if unit.parent.is_some() || provider.unit.parent.is_some() {
                    let effect = if is_deadlock {
                        "would never get past this"
                    } else {
                        "fails until a retry"
                    };
                    finding.message += &format!("; a new cluster {effect}");
                    finding.severity = Severity::Warning;
                    finding.obstacle = is_deadlock.then_some(Obstacle::Tolerated);
                }
                findings.push(finding);
            }
        }
    }
    findings
}

/// The root and the source come from `bootstrap`, so a running cluster has only the old ones.
fn lost_root(upgrade: &Upgrade) -> Vec<Finding> {
    let named = |release: &Release| {
        let flux = &release.flux;
        let root = flux.root.as_ref().map(|name| {
            ObjectId::new("kustomize.toolkit.fluxcd.io", "Kustomization", &flux.namespace, name)
        });
        let source = ObjectId::new(
            "source.toolkit.fluxcd.io",
            &flux.source_kind,
            &flux.namespace,
            &flux.source_name,
        );
        [("waits for", root), ("reads", Some(source))]
    };
    let sides = [&upgrade.before, &upgrade.after];
    if sides.iter().any(|side| side.definitions.is_empty()) {
        return Vec::new();
    }
    let [olds, news] = sides.map(|side| named(side.release));
    let finding = |((_, old), (verb, new)): ((_, Option<ObjectId>), (&str, Option<ObjectId>))| {
        let new = new.filter(|new| Some(new) != old.as_ref())?;
        let message = format!(
            "every unit now {verb} {new}, which the artifact does not hold; none is applied until the cluster has it"
        );
        let hint = "apply what `unitsmith bootstrap` prints first. Delete an old root only once it is suspended, or it deletes every unit";
        Some(Finding::warning(Code::MissingDependency, message).on(&new).hint(hint))
    };
    olds.into_iter().zip(news).filter_map(finding).collect()
}

/// In a Flux repository, a Kustomization and a HelmRelease cannot name each other.
fn remedy(unit: &Unit, provider: &Unit) -> String {
    let (Some(own), Some(other)) = (&unit.parent, &provider.parent) else {
        return format!("add `dependsOn: [{}]` to `{}`", provider.name, unit.name);
    };
    let line = |name: &str, to: &str| {
        let entry = name.rsplit_once('/').map_or(format!("name: {name}"), |(space, name)| {
            format!("name: {name}, namespace: {}", space.trim_start_matches("HelmRelease/"))
        });
        format!("add `dependsOn: [{{{entry}}}]` to `{to}`")
    };
    match (unit.applier.helm_release().is_some(), provider.applier.helm_release().is_some()) {
        (true, false) => line(&provider.name, &own.unit),
        (false, true) => {
            format!("{}, and give `{}` `wait: true`", line(&other.unit, &unit.name), other.unit)
        }
        _ => line(&provider.name, &unit.name),
    }
}

/// The Services that must answer before a resource can be created, by its group and plural.
type Webhooks<'a> = FxHashMap<(&'a ClusterId, &'a str, &'a str), Vec<Key<'a>>>;

fn webhooks<'a>(index: &Index<'a>) -> Webhooks<'a> {
    let mut found = Webhooks::default();
    let configurations = index.all.iter().filter(|placed| is_webhook_configuration(placed.id()));
    for (cluster, hook) in configurations
        .flat_map(|placed| {
            placed.node().items_at(&["webhooks"]).iter().map(|hook| (placed.key.cluster, hook))
        })
        .filter(|(_, hook)| always_blocks(hook))
    {
        let Some(service) =
            hook.get("clientConfig").map(|config| references::called_service(cluster, config))
        else {
            continue;
        };
        let rules = hook.items_at(&["rules"]).iter();
        for rule in rules.filter(|rule| {
            strings(rule, "operations").any(|operation| among("CREATE *", operation))
        }) {
            for group in strings(rule, "apiGroups").collect::<FxHashSet<_>>() {
                for resource in strings(rule, "resources") {
                    found
                        .entry((cluster, group, resource.trim_end_matches("/*")))
                        .or_default()
                        .push(service);
                }
            }
        }
    }
    found
}

/// The webhook fails closed, and no selector or condition lets an object past it.
fn always_blocks(hook: &Node) -> bool {
    let selects = |key| {
        at(hook, key)
            .is_some_and(|selector| !selector.pairs().is_empty() || !selector.items().is_empty())
    };
    text(hook, "failurePolicy") != "Ignore"
        && !["namespaceSelector", "objectSelector", "matchConditions"].into_iter().any(selects)
}

/// What `placed` needs, each with the copies of it that the release has.
fn needs<'a, 'i>(
    index: &'i Index<'a>,
    webhooks: &Webhooks<'a>,
    placed: &Placed<'a>,
) -> Vec<(&'a str, &'i [Placed<'a>])> {
    let key = placed.key;
    let mut needs = vec![("the CRD", index.crd(key))];
    if !among("default kube-system kube-public kube-node-lease", key.namespace)
        && key.namespace != index.release.flux.namespace
        && placed.unit.parent.as_ref().is_none_or(|parent| parent.object.namespace != key.namespace)
    {
        needs.push((
            "the namespace",
            index.get(Key {
                group: "",
                kind: "Namespace",
                namespace: "",
                name: key.namespace,
                ..key
            }),
        ));
    }
    if let Some(crd) = index.crd(key).first() {
        let services = [text(crd.node(), "spec.names.plural"), "*"]
            .into_iter()
            .filter_map(|plural| webhooks.get(&(key.cluster, key.group, plural)));
        needs
            .extend(services.flatten().map(|service| ("the webhook Service", index.get(*service))));
    }
    needs.extend(references::issuer(placed).map(|issuer| ("the issuer", index.get(issuer))));
    needs
}

/// The objects for which a controller makes a Secret, by that Secret.
type Makers<'a> = FxHashMap<Key<'a>, Placed<'a>>;

/// What `placed` waits for without failing, where only units that wait for its own have it.
fn deadlocks<'a, 'i>(
    index: &'i Index<'a>,
    makers: &'i Makers<'a>,
    ready: &FxHashSet<&str>,
    placed: &Placed<'a>,
) -> Vec<(&'a str, &'i [Placed<'a>])> {
    if !is_awaited(placed) {
        return Vec::new();
    }
    let unit = placed.unit;
    let is_later = |provider: &Placed<'a>| {
        !ready.contains(provider.unit.name.as_str())
            && index.ancestors(provider.unit).contains(unit.name.as_str())
            // What a Kustomization applies does not wait for it to be ready.
            && provider.unit.parent.as_ref().is_none_or(|parent| parent.unit != unit.name)
    };
    let providers = |key| makers.get(&key).map_or(index.get(key), std::slice::from_ref);
    let named = references::of_pods(placed).into_iter().chain(references::of_flux(placed));
    let late = named.map(providers).filter(|copies| copies.iter().all(is_later));
    late.filter_map(|copies| Some((copies.first()?.key.kind, copies))).collect()
}

/// Its unit is not ready before it runs.
fn is_awaited(placed: &Placed) -> bool {
    let (key, node) = (placed.key, placed.node());
    let is_idle = key.kind == "CronJob"
        || text(node, "spec.replicas") == "0"
        || text(node, "spec.suspend") == "true";
    let is_named = |check: &ObjectId| check.kind == key.kind && check.name == key.name;
    !is_idle
        && match placed.unit.applier.kustomization().map(|settings| &settings.wait) {
            Some(Wait::Everything) => true,
            Some(Wait::Only(checks)) => checks.iter().any(is_named),
            None => matches!(placed.owner, Owner::Unstated),
        }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_chain_of_dependencies_is_enough() {
        let (crd, oven) = (crd(""), oven(""));
        let findings = RULE.on(&units(&[("crds", &crd), ("kitchen", &oven.repeat(2))]));
        assert_eq!(findings[0].hint.as_deref(), Some("add `dependsOn: [crds]` to `kitchen`"));
        expect(findings, &["warning: the CRD `ovens.bakery.example.com`"]);
        expect(RULE.on(&units(&[("crds", &crd), ("base crds", ""), ("kitchen base", &oven)])), &[]);
        expect(
            RULE.on(&units(&[("kitchen", &oven), ("crds kitchen", &crd)])),
            &["error: which waits for"],
        );
    }

    #[test]
    fn a_unit_cannot_wait_for_pods_that_need_what_comes_after_it() {
        let pod = object("v1", "Pod", "x/a", "spec: {volumes: [{configMap: {name: c}}]}");
        let config = object("v1", "ConfigMap", "x/c", "");
        expect(RULE.on(&units(&[("app", &pod), ("config", &config)])), &[]);
        let mut stuck = units(&[("app", &pod), ("config app", &config)]);
        expect(RULE.on(&stuck), &["error: `app` needs `config`, which waits for `app`"]);
        set_flux(&mut stuck, "wait: false");
        expect(RULE.on(&stuck), &[]);
        set_flux(&mut stuck, "healthChecks: [{kind: Pod, name: a}]");
        expect(RULE.on(&stuck), &["error: Pod/x/a needs ConfigMap `c`"]);
        let idle = pod.replace("spec: {", "spec: {replicas: 0, ");
        expect(RULE.on(&units(&[("app", &idle), ("config app", &config)])), &[]);
        let maker = object("cert-manager.io/v1", "Certificate", "x/tls", "spec: {secretName: c}");
        let user = pod.replace("configMap: {name", "secret: {secretName");
        expect(
            RULE.on(&units(&[("app", &user), ("tls app", &maker)])),
            &["error: Certificate `tls`"],
        );
    }

    #[test]
    fn infers_namespaces_issuers_and_webhooks() {
        let namespace = object("v1", "Namespace", "shop", "");
        expect(
            RULE.on(&units(&[("a", &namespace), ("b", &oven(""))])),
            &["warning: the namespace `shop`"],
        );

        let issuer = object("cert-manager.io/v1", "ClusterIssuer", "ca", "");
        let certificate = object(
            "cert-manager.io/v1",
            "Certificate",
            "x/c",
            "spec: {issuerRef: {kind: ClusterIssuer, name: ca}}",
        );
        expect(
            RULE.on(&units(&[("a", &issuer), ("b", &certificate)])),
            &["warning: the issuer `ca`"],
        );

        let hooks = "webhooks: [{failurePolicy: Fail, clientConfig: {service: {namespace: x, name: hook}}, \
            rules: [{apiGroups: [bakery.example.com], resources: [ovens], operations: [CREATE]}]}]";
        let operator =
            object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w", hooks)
                + &object("v1", "Service", "x/hook", "");
        let with = |operator: &str| {
            RULE.on(&units(&[("crds", &crd("")), ("operator", operator), ("b crds", &oven(""))]))
        };
        expect(with(&operator), &["warning: the webhook Service `hook`"]);
        expect(with(&operator.replace("Fail", "Ignore")), &[]);
    }
}
