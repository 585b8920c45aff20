//! A reference whose object is deleted, or that moves to an object which the release lacks.
//!
//! `references` lists what each object names. A reference that never led into the release is not
//! judged, as the cluster may have that object from elsewhere.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Key, Placed};
use crate::kube::{is_placeholder, text};
use crate::references;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::StillReferenced,
        summary: "Flux will delete an object that another one still names.",
        reason: "It looks at what a pod needs to start (ConfigMaps, Secrets, claims, its account \
            and its classes), the class of an Ingress or a claim template, the Service of a webhook, an APIService, an Ingress, a route or a StatefulSet, \
            an autoscaler's target, an Ingress's certificate, a \
            binding's role, a Certificate's issuer, the source and the values of a Flux object, and \
            Cluster API's templates. Running pods go on, so the fault often shows only at their next \
            restart. It is a warning, as something else may make the object again. It is not reported \
            for a Secret that a Certificate, ExternalSecret or SealedSecret makes. It is reported too when pods, an Ingress or a webhook give up \
            an object of the release for one that the release does not have.",
        fix: "Point the reference at the new name, or keep the object.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    [deleted(upgrade), never_made(upgrade)].concat()
}

/// What used an object of the release now names another of that kind, which the release lacks.
fn never_made(upgrade: &Upgrade) -> Vec<Finding> {
    if upgrade.after.release.has_failed_unit() {
        return Vec::new();
    }
    let made: FxHashSet<_> = upgrade.after.all.iter().filter_map(references::made_secret).collect();
    let mut findings = Vec::new();
    for pair in upgrade.updated() {
        let named = |user| Vec::from_iter(references::all(user).filter(|key| !key.name.is_empty()));
        let [olds, news] = [&pair.old, &pair.new].map(named);
        let is_known = |key: &Key| {
            olds.contains(key)
                || made.contains(key)
                || [&upgrade.before, &upgrade.after].iter().any(|side| !side.get(*key).is_empty())
        };
        for new in news
            .iter()
            .filter(|new| new.group.is_empty() && !is_placeholder(new.name) && !is_known(new))
        {
            let is_replaced = |old: &&Key| {
                old.kind == new.kind && !news.contains(old) && !upgrade.before.get(**old).is_empty()
            };
            let Some(old) = olds.iter().find(is_replaced) else { continue };
            let message = format!(
                "{} now names the {} `{}` in place of `{}`, and the release does not have it",
                pair.new.id(),
                new.kind,
                new.name,
                old.name
            );
            findings.push(
                pair.new
                    .finding(Code::StillReferenced, Severity::Warning, message)
                    .about(new.name)
                    .hint("add it to the release, or check that the cluster has it"),
            );
        }
    }
    findings
}

fn deleted(upgrade: &Upgrade) -> Vec<Finding> {
    let mut gone: FxHashMap<_, _> = upgrade.pruned().map(|old| (old.key, old)).collect();
    // These own the Secret that they make, which is deleted with them. A Certificate does not.
    let owns = |maker: &&Placed| {
        maker.key.kind != "Certificate"
            && ["", "Owner"].contains(&text(maker.node(), "spec.target.creationPolicy"))
    };
    // The External Secrets Operator also deletes the Secret that a new target leaves behind.
    let retargeted = upgrade.updated().filter(|pair| {
        pair.old.key.kind == "ExternalSecret"
            && references::made_secret(&pair.old) != references::made_secret(&pair.new)
    });
    let makers = upgrade.pruned().chain(retargeted.map(|pair| &pair.old));
    let owned =
        makers.filter(owns).filter_map(|maker| Some((references::made_secret(maker)?, maker)));
    gone.extend(owned.filter(|(secret, _)| upgrade.after.get(*secret).is_empty()));
    if gone.is_empty() {
        return Vec::new();
    }
    for secret in upgrade.after.all.iter().filter_map(references::made_secret) {
        gone.remove(&secret);
    }
    let mut findings = Vec::new();
    // A Flux object that is rendered as a unit says itself what it lacks.
    let units = upgrade.after.release.units.iter();
    let rendered: FxHashSet<_> =
        units.filter_map(|unit| Some(&unit.parent.as_ref()?.object)).collect();
    for user in upgrade.after.all.iter().filter(|placed| !rendered.contains(placed.id())) {
        // One finding for each object that goes is enough.
        for (key, old) in references::all(user).filter_map(|key| gone.remove_entry(&key)) {
            let what = match key == old.key {
                true => format!("{}, which Flux will delete", old.id()),
                false => format!("the Secret `{}`, which {} no longer makes", key.name, old.id()),
            };
            let message = format!("{} still names {what}", user.id());
            let finding = user.finding(Code::StillReferenced, Severity::Warning, message);
            findings.push(finding.hint("point it at the new name, or keep the object"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn pods_may_not_move_to_an_account_that_nothing_makes() {
        let side = |own: &str, used: &str| {
            object("v1", "ServiceAccount", &format!("shop/{own}"), "")
                + &pods(&format!("serviceAccountName: {used},"), "")
        };
        expect(
            RULE.between_yaml(&side("a", "a"), &side("a", "b")),
            &["warning: `b` in place of `a`"],
        );
        expect(RULE.between_yaml(&side("a", "a"), &side("b", "b")), &[]);
        expect(RULE.between_yaml(&side("a", "outside"), &side("a", "b")), &[]);
        expect(RULE.between_yaml(&side("a", "a"), &side("a", "''")), &[]);
    }

    #[test]
    fn a_secret_goes_with_the_external_secret_that_owns_it() {
        let user = pods("", "envFrom: [{secretRef: {name: db}}]");
        let maker = object("external-secrets.io/v1", "ExternalSecret", "shop/db", "");
        expect(RULE.between_yaml(&(maker + &user), &user), &["warning: ExternalSecret/shop/db"]);
    }

    #[test]
    fn an_external_secret_with_a_new_target_deletes_the_old_one() {
        let side = |target: &str, used: &str| {
            let spec = format!("spec: {{target: {{{target}}}}}");
            object("external-secrets.io/v1", "ExternalSecret", "shop/db", &spec)
                + &pods("", &format!("envFrom: [{{secretRef: {{name: {used}}}}}]"))
        };
        let to = |target, used| RULE.between_yaml(&side("", "db"), &side(target, used));
        expect(to("name: new", "db"), &["warning: `db`, which ExternalSecret/shop/db no longer"]);
        expect(to("name: new", "new"), &[]);
        expect(to("name: db", "db"), &[]);
    }

    #[test]
    fn an_autoscaler_needs_its_target() {
        let scaler = object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "shop/a",
            "spec: {scaleTargetRef: {kind: Deployment, name: app}}",
        );
        expect(
            RULE.between_yaml(&(pods("", "") + &scaler), &scaler),
            &["warning: still names Deployment/shop/app"],
        );
    }

    #[test]
    fn a_class_is_needed_too() {
        let claims = "spec: {volumeClaimTemplates: [{spec: {storageClassName: a}}]}";
        for (api, class, user) in [
            ("node.k8s.io/v1", "RuntimeClass", pods("runtimeClassName: a,", "")),
            (
                "storage.k8s.io/v1",
                "StorageClass",
                object("apps/v1", "StatefulSet", "shop/a", claims),
            ),
            (
                "networking.k8s.io/v1",
                "IngressClass",
                object("networking.k8s.io/v1", "Ingress", "shop/a", "spec: {ingressClassName: a}"),
            ),
        ] {
            let before = object(api, class, "a", "") + &user;
            expect(
                RULE.between_yaml(&before, &user),
                &[&format!("warning: still names {class}/a")],
            );
        }
    }

    #[test]
    fn a_pod_may_not_outlive_what_it_mounts() {
        let secret = object("v1", "Secret", "shop/keys", "");
        let pod = |volume: &str| {
            object("v1", "Pod", "shop/till", &format!("spec: {{volumes: [{{{volume}}}]}}"))
        };
        let without = |volume| RULE.between_yaml(&(pod(volume) + &secret), &pod(volume));
        let wanted = ["warning: Pod/shop/till still names Secret/shop/keys"];
        expect(without("secret: {secretName: keys}"), &wanted);
        expect(without("projected: {sources: [{secret: {name: keys}}]}"), &wanted);
        expect(without("secret: {secretName: keys, optional: true}"), &[]);
        expect(without("configMap: {name: keys}"), &[]);

        let user = pod("secret: {secretName: keys}");
        expect(RULE.between_yaml(&with_flux_setting(&secret, "prune: disabled"), &user), &[]);
        let maker =
            object("cert-manager.io/v1", "Certificate", "shop/c", "spec: {secretName: keys}");
        expect(RULE.between_yaml(&secret, &(user + &maker)), &[]);
    }

    #[test]
    fn follows_references_across_units_and_namespaces() {
        for (api, kind, name, user_api, user_kind, body) in [
            (
                "source.toolkit.fluxcd.io/v1",
                "HelmRepository",
                "charts/main",
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: main, namespace: charts}}}}",
            ),
            (
                "v1",
                "Service",
                "x/hook",
                "apiregistration.k8s.io/v1",
                "APIService",
                "spec: {service: {namespace: x, name: hook}}",
            ),
            (
                "v1",
                "Service",
                "shop/front",
                "networking.k8s.io/v1",
                "Ingress",
                "spec: {rules: [{http: {paths: [{backend: {service: {name: front}}}]}}]}",
            ),
            (
                "rbac.authorization.k8s.io/v1",
                "ClusterRole",
                "reader",
                "rbac.authorization.k8s.io/v1",
                "RoleBinding",
                "roleRef: {kind: ClusterRole, name: reader}",
            ),
            (
                "infrastructure.cluster.x-k8s.io/v1beta1",
                "DockerMachineTemplate",
                "shop/small",
                "cluster.x-k8s.io/v1beta2",
                "MachineDeployment",
                "spec: {template: {spec: {infrastructureRef: \
                    {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: small}}}}",
            ),
        ] {
            let (used, user) =
                (object(api, kind, name, ""), object(user_api, user_kind, "shop/user", body));
            let before = units(&[("base", &used), ("app", &user)]);
            let wanted = format!("warning: still names {kind}/{name}");
            expect(RULE.between(&before, &units(&[("base", ""), ("app", &user)])), &[&wanted]);
            expect(RULE.between(&before, &units(&[("app", &(used + &user))])), &[]);
        }
    }
}
