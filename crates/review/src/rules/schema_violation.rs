//! An object that the API server, or one of the release's admission policies, will refuse.
//!
//! `schema` finds the violations and `policies` evaluates the policies. This rule picks the schema
//! for each object, and weighs each violation by how the object is applied.

use rustc_hash::FxHashSet;
use unitsmith_delivery::Owner;
use unitsmith_model::{Code, Finding, Locator, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed, placed_at};
use crate::kube::{at, is_true, strings, text};
use crate::policies;
use crate::schema::{Fault, Validator, correction, crd_schema, crd_version, crd_versions};
use crate::text::quoted;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::SchemaViolation,
        summary: "An object does not fit the schema of its kind.",
        reason: "Flux applies on the server, which refuses an unknown field or a wrong type, and \
            then nothing of the unit is applied. Built-in kinds are checked for fields and types \
            against Kubernetes 1.37's schemas. The usual ones are also checked for their main required fields \
            and enums, ports, repeated keys, mounts without a volume and requests above their limit. \
            Custom resources are checked against the release's own CRDs, also for required fields, \
            enums, patterns, bounds and CEL rules, but not for `oneOf` or `anyOf`. The release's \
            ValidatingAdmissionPolicies are evaluated for each creation, update and deletion; where they refuse \
            a workload's pods, or read a field that the server may fill in, that is a warning. Names, labels and \
            annotations are checked for their length and characters. A missing field or a broken rule that a \
            mutating webhook may see to is a warning. So are a name with a `$(VAR)` left in it, and \
            a repeated key in a list that Helm or kubectl may apply, an object that Flux is given without \
            a namespace, and an encrypted Secret under a Kustomization that has no `decryption`.",
        fix: "Correct the field. Quote a number or a boolean that is meant as a string.",
    },
    run: Run::Both(run, policies::refused_changes),
};

fn run(index: &Index) -> Vec<Finding> {
    let mutating =
        index.all.iter().filter(|placed| placed.id().kind == "MutatingWebhookConfiguration");
    let rules = mutating
        .flat_map(|placed| placed.node().items_at(&["webhooks"]))
        .flat_map(|hook| hook.items_at(&["rules"]));
    let mutated: FxHashSet<_> = rules.flat_map(|rule| strings(rule, "apiGroups")).collect();
    let mut validator = Validator::default();
    let mut findings = Vec::new();
    for placed in &index.all {
        validate(index, placed, &mut validator);
        let mut locator = Locator::new(placed.node());
        for violation in validator.violations.drain(..) {
            let severity = match violation.fault {
                Fault::Dropped | Fault::Unexpanded => Severity::Warning,
                Fault::Missing if mutated.contains(placed.key.group) => Severity::Warning,
                Fault::Incomplete if placed.object.has_flux_setting("ssa", "Merge") => continue,
                Fault::Repeated if index.release.plain || placed.owner.is_helm() => {
                    Severity::Warning
                }
                Fault::Missing | Fault::Incomplete | Fault::Repeated | Fault::Refused => {
                    Severity::Error
                }
            };
            let field = locator.path(&violation.path);
            let message = format!("`{field}` of {} {}", placed.id(), violation.problem);
            let finding = placed.finding(Code::SchemaViolation, severity, message).field(field);
            let finding = placed_at(finding, Some(violation.node));
            findings.push(finding.hint(violation.hint));
        }
    }
    findings
        .extend(index.all.chunk_by(|a, b| a.unit.name == b.unit.name).flat_map(refused_by_flux));
    findings.extend(policies::refused_creations(index));
    findings
}

/// The first object of a unit that its Kustomization cannot apply, for each reason.
fn refused_by_flux(objects: &[Placed]) -> Vec<Finding> {
    // Every kind in these groups is either known to have no namespace, or needs one.
    const BUILT_IN: [&str; 4] = ["", "apps", "batch", "policy"];
    let is_undecrypted = |placed: &&Placed| {
        matches!(placed.owner, Owner::Kustomization(settings) if !settings.decrypts)
            && placed.object.is("", "Secret")
            && placed.node().get("sops").is_some()
    };
    let lacks_namespace = |placed: &&Placed| {
        matches!(placed.owner, Owner::Kustomization(_))
            && placed.node().at(&["metadata", "namespace"]).is_none()
            && BUILT_IN.contains(&placed.key.group)
            && !placed.id().is_cluster_scoped()
    };
    let faults = [
        (
            objects.iter().find(is_undecrypted),
            "is encrypted, and its Kustomization has no `decryption`, so Flux refuses it",
            "add `decryption: {provider: sops}`, with its key",
        ),
        (
            objects.iter().find(lacks_namespace),
            "has no namespace, and Flux has no default one",
            "give it one, or the Kustomization a `targetNamespace`",
        ),
    ];
    let finding = |(placed, what, hint): (Option<&Placed>, &str, &str)| {
        let message = format!("{} {what}", placed?.id());
        Some(
            placed?
                .finding(Code::SchemaViolation, Severity::Warning, message)
                .about(what)
                .hint(hint),
        )
    };
    faults.into_iter().filter_map(finding).collect()
}

fn validate<'a>(index: &Index<'a>, placed: &Placed<'a>, validator: &mut Validator<'a>) {
    let (node, api) = (placed.node(), placed.object.api_version());
    let api_node = node.get("apiVersion").unwrap_or(node);
    if placed.key.name.is_empty() {
        validator.refuse(
            "metadata.name",
            node,
            "is missing",
            "Flux applies objects by name; give it one",
        );
    }
    validator.names(placed.object, !index.crd(placed.key).is_empty());
    if api.is_empty() {
        validator.refuse("apiVersion", node, "is missing", "add it");
    } else if let Some(crd) = index.crd(placed.key).first() {
        match crd_version(crd.node(), api).filter(|version| is_true(version, "served")) {
            Some(version) => {
                if let Some(schema) = crd_schema(version) {
                    validator.custom(node, schema);
                    validator.cel_rules(placed.object, schema);
                }
            }
            None => {
                let served =
                    crd_versions(crd.node()).iter().filter(|version| is_true(version, "served"));
                let hint = format!(
                    "the CRD serves {}",
                    quoted(served.map(|version| text(version, "name")), 5)
                );
                validator.refuse(
                    "apiVersion",
                    api_node,
                    format!("is `{api}`, which its CRD does not serve"),
                    hint,
                );
            }
        }
    } else if let Some(hint) = correction(api, placed.key.kind) {
        validator.refuse(
            "apiVersion",
            api_node,
            format!("is `{api}`, which has no such kind"),
            hint,
        );
    } else {
        validator.builtin(node, api, placed.key.kind);
        validator.mounts(placed.object);
    }
    if placed.key.group == "apps"
        && let Some(selector) = at(node, "spec.selector.matchLabels")
    {
        let labels = at(node, "spec.template.metadata.labels");
        if let Some((key, value)) = selector
            .entries()
            .find(|(key, value)| labels.and_then(|labels| labels.get(key)) != Some(value))
        {
            let problem = format!("asks for a label `{key}` that its own pods do not match");
            validator.refuse(
                "spec.selector",
                value,
                problem,
                "give the pod template the same label",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn checks_fields_and_types_of_built_in_kinds() {
        let good = deployment("a", "", "a:1");
        let with = |extra: &str| {
            RULE.on_yaml(&good.replace("name: main", &format!("name: main, {extra}")))
        };
        expect(
            with(
                "resources: {limits: {cpu: 1, memory: 1Gi}}, args: null, ports: [{containerPort: '${PORT}'}]",
            ),
            &[],
        );
        expect(
            with("env: [{name: A, value: 80}]"),
            &[
                "error: containers[main].env[A].value` of Deployment/shop/a is a number, not a string",
            ],
        );
        expect(with("resources: {limits: {memory: 1GB}}"), &["error: is not a quantity"]);
        let findings = with("imagePullPolcy: Always");
        assert_eq!(findings[0].hint.as_deref(), Some("did you mean `imagePullPolicy`?"));
        expect(RULE.on_yaml(&good.replace("apps/v1", "v1")), &["error: has no such kind"]);
        expect(RULE.on_yaml(&good.replace("apps/v1", "apps/v2")), &["error: has no such kind"]);
        expect(
            RULE.on_yaml(&good.replace("Deployment", "Deploymnet")),
            &["error: has no such kind"],
        );
        let bare = good.replace("selector: {matchLabels: {app: a}},", "");
        expect(RULE.on_yaml(&bare), &["error: `spec.selector` of Deployment/shop/a is required"]);
        expect(RULE.on_yaml(&good.replacen("app: a", "app: b", 1)), &["error: its own pods"]);
        expect(
            RULE.on_yaml(&object(
                "v1",
                "Secret",
                "s",
                "data: {a: 'ENC[x]', b: hunter2!}, sops: {}",
            )),
            &["error: `data.b` of Secret/s is not base64"],
        );
    }

    #[test]
    fn how_an_object_is_applied_decides_what_is_asked_of_it() {
        let good = deployment("a", "", "a:1");
        let mount =
            good.replace("name: main", "name: main, volumeMounts: [{name: v, mountPath: /v}]");
        expect(
            RULE.on_yaml(&mount),
            &["error: volumeMounts[v]` of Deployment/shop/a names no volume"],
        );
        expect(RULE.on_yaml(&with_flux_setting(&mount, "ssa: Merge")), &[]);
        expect(RULE.on_yaml(&mount.replace("name: v,", "name: '${V}',")), &[]);
        let mut twice =
            release(&good.replace("name: main", "name: main, env: [{name: A}, {name: A}]"));
        expect(RULE.on(&twice), &["error: env[1]` of Deployment/shop/a has the same key"]);
        twice.plain = true;
        expect(RULE.on(&twice), &["warning: has the same key"]);
    }

    #[test]
    fn a_name_is_judged_unless_a_variable_may_still_change_it() {
        let named = |name| RULE.on_yaml(&object("v1", "ConfigMap", name, ""));
        expect(named("a_b"), &["error: cannot have the character '_'"]);
        expect(named("$(NAME)"), &["warning: nothing expanded"]);
        expect(named("'${NAME}'"), &[]);
    }

    #[test]
    fn checks_custom_resources_against_the_crd() {
        let crd = crd("required: [size, fuel], properties: {size: {type: integer, maximum: 9}, \
            fuel: {type: string, default: gas, enum: [gas, wood]}, id: {type: string, pattern: '^[a-z]+$'}, \
            port: {x-kubernetes-int-or-string: true}, bare: {type: object}, \
            free: {type: object, x-kubernetes-preserve-unknown-fields: true}, \
            racks: {type: array, maxItems: 1, items: {type: object, additionalProperties: {type: number}}}}");
        let with = |spec| RULE.on_yaml(&(crd.clone() + &oven(spec)));
        expect(with("size: 2, port: http, id: ab, free: {a: [1]}, racks: [{a: 1}]"), &[]);
        expect(with(""), &["error: `spec.size` of Oven/shop/deck is required"]);
        expect(
            with("size: 10, fuel: coal, id: A"),
            &["error: none of", "error: pattern", "error: maximum"],
        );
        expect(with("size: 1, sise: 1"), &["error: unknown field"]);
        expect(with("size: 1, bare: {a: b}"), &["warning: dropped"]);
        expect(with("size: 1, racks: [{a: b}, {}]"), &["error: maxItems", "error: not a number"]);
        expect(
            RULE.on_yaml(&(crd.clone() + &oven("").replace("/v1", "/v2"))),
            &["error: does not serve"],
        );
        expect(RULE.on_yaml(&oven("anything: goes")), &[]);
    }
}
