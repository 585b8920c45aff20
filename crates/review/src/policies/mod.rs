//! The release's own ValidatingAdmissionPolicies, held against its objects.
//!
//! This module works out which bindings match a request, as the API server does, and
//! [`expressions`] evaluates their CEL. What depends on the cluster, such as who asks or a
//! parameter that the release lacks, refuses nothing here.

mod expressions;

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use self::expressions::{Expressions, Inputs};
use crate::index::{Findings, Index, Key, Placed, resource};
use crate::kube::{at, is_placeholder, pod_template, strings, text};
use crate::selection::{namespace_of, selects, selects_namespace};
use crate::upgrade::Upgrade;

const GROUP: &str = "admissionregistration.k8s.io";

/// What the creation of each object, and of each workload's pods, would be refused for.
pub(crate) fn refused_creations(index: &Index) -> Vec<Finding> {
    let bindings = Binding::all(index);
    let objects = index.all.iter().filter(|_| !bindings.is_empty());
    let requests = objects.flat_map(|placed| {
        [Some(Request::new(index, "CREATE", placed, None)), Request::of_pods(placed)]
    });
    requests.flatten().flat_map(|request| refusals(index, &bindings, &request)).collect()
}

/// What only an update or a deletion would be refused for.
pub(crate) fn refused_changes(upgrade: &Upgrade) -> Vec<Finding> {
    let (index, bindings) = (&upgrade.after, Binding::all(&upgrade.after));
    if bindings.is_empty() {
        return Vec::new();
    }
    let updates = upgrade.updated().filter(|pair| {
        refusals(index, &bindings, &Request::new(index, "CREATE", &pair.new, None)).is_empty()
    });
    let updates = updates.map(|pair| Request::new(index, "UPDATE", &pair.new, Some(&pair.was)));
    let deletions = upgrade.pruned().map(|old| Request {
        object: Node::null(),
        ..Request::new(&upgrade.before, "DELETE", old, Some(old.node()))
    });
    updates.chain(deletions).flat_map(|request| refusals(index, &bindings, &request)).collect()
}

struct Request<'a> {
    placed: Placed<'a>,
    operation: &'static str,
    /// That of `placed`, or of one of its pods.
    key: Key<'a>,
    version: &'a str,
    resource: String,
    object: Node,
    old_object: Node,
}

impl<'a> Request<'a> {
    fn new(
        index: &Index<'a>,
        operation: &'static str,
        placed: &Placed<'a>,
        old: Option<&Node>,
    ) -> Self {
        Self {
            placed: *placed,
            operation,
            key: placed.key,
            version: placed.object.api_version().rsplit('/').next().unwrap_or_default(),
            resource: resource(index, placed.key),
            object: placed.node().clone(),
            old_object: old.cloned().unwrap_or_default(),
        }
    }

    /// A controller's request for one pod of a workload.
    fn of_pods(workload: &Placed<'a>) -> Option<Self> {
        let mut object =
            pod_template(workload.object).filter(|_| workload.key.kind != "Pod")?.clone();
        object.set("apiVersion", "v1");
        object.set("kind", "Pod");
        object.set_at(&["metadata", "namespace"], workload.key.namespace);
        let key = Key { group: "", kind: "Pod", ..workload.key };
        Some(Self {
            placed: *workload,
            operation: "CREATE",
            key,
            version: "v1",
            resource: "pods".into(),
            object,
            old_object: Node::null(),
        })
    }

    /// An entry of `resourceRules` or `excludeResourceRules` takes it.
    fn is_taken_by(&self, rule: &Node) -> bool {
        let has = |list, own: &str| {
            strings(rule, list).any(|entry| entry == own || entry == "*" || entry == "*/*")
        };
        let names = rule.items_at(&["resourceNames"]);
        let is_in_scope = match text(rule, "scope") {
            "Cluster" => self.key.namespace.is_empty(),
            "Namespaced" => !self.key.namespace.is_empty(),
            _ => true,
        };
        has("operations", self.operation)
            && has("apiGroups", self.key.group)
            && has("apiVersions", self.version)
            && has("resources", &self.resource)
            && (names.is_empty()
                || strings(rule, "resourceNames").any(|name| name == self.key.name))
            && is_in_scope
    }

    /// A policy's `matchConstraints`, or a binding's `matchResources`, surely take it.
    fn is_matched_by(&self, index: &Index<'a>, constraints: &Node) -> bool {
        let rules = constraints.items_at(&["resourceRules"]);
        let takes_namespace = |selector: &Node| selects_namespace(index, selector, self.key);
        let takes_object = |selector: &Node| {
            [&self.object, &self.old_object]
                .into_iter()
                .any(|object| object.is_map() && selects(selector, object))
        };
        (rules.is_empty() || rules.iter().any(|rule| self.is_taken_by(rule)))
            && !constraints
                .items_at(&["excludeResourceRules"])
                .iter()
                .any(|rule| self.is_taken_by(rule))
            && at(constraints, "namespaceSelector").is_none_or(takes_namespace)
            && at(constraints, "objectSelector").is_none_or(takes_object)
    }
}

/// A binding that denies, with its policy.
struct Binding<'a> {
    binding: Placed<'a>,
    policy: Placed<'a>,
    expressions: Expressions<'a>,
}

impl<'a> Binding<'a> {
    fn all(index: &Index<'a>) -> Vec<Self> {
        let bindings = index
            .all
            .iter()
            .filter(|placed| placed.object.is(GROUP, "ValidatingAdmissionPolicyBinding"));
        let with_policy = |binding: &Placed<'a>| {
            let spec = binding.node().get("spec")?;
            strings(spec, "validationActions").find(|action| *action == "Deny")?;
            let key = Key {
                kind: "ValidatingAdmissionPolicy",
                name: text(spec, "policyName"),
                ..binding.key
            };
            let policy = *index.get(key).first()?;
            Some(Self {
                binding: *binding,
                policy,
                expressions: Expressions::new(policy.node().get("spec")?),
            })
        };
        bindings.filter_map(with_policy).collect()
    }

    /// The objects that the policy gets as `params`, one evaluation each.
    fn parameters(&self, index: &Index<'a>, request: &Request<'a>) -> Vec<Node> {
        let (Some(kind), Some(reference)) =
            (at(self.policy.node(), "spec.paramKind"), at(self.binding.node(), "spec.paramRef"))
        else {
            return vec![Node::null()];
        };
        let group = text(kind, "apiVersion").split_once('/').unwrap_or_default().0;
        let namespace = reference.str_at(&["namespace"]).unwrap_or(request.key.namespace);
        let key = |namespace| Key {
            group,
            kind: text(kind, "kind"),
            namespace,
            name: text(reference, "name"),
            ..request.key
        };
        let found: Vec<_> = match at(reference, "selector") {
            None => [namespace, ""]
                .into_iter()
                .find_map(|namespace| index.get(key(namespace)).first())
                .into_iter()
                .collect(),
            Some(selector) => {
                let is_near = |placed: &&Placed<'a>| {
                    [namespace, ""].map(key).contains(&Key { name: "", ..placed.key })
                };
                index
                    .all
                    .iter()
                    .filter(is_near)
                    .filter(|placed| selects(selector, placed.node()))
                    .collect()
            }
        };
        found.into_iter().map(|placed| placed.node().clone()).collect()
    }
}

fn refusals<'a>(
    index: &Index<'a>,
    bindings: &[Binding<'a>],
    request: &Request<'a>,
) -> Vec<Finding> {
    let Request { placed, key, .. } = request;
    // No policy applies to policies, or one could never be removed.
    if key.group == GROUP && key.kind.contains("AdmissionPolicy")
        || is_placeholder(placed.object.yaml())
    {
        return Vec::new();
    }
    let namespace = namespace_of(index, *key);
    let mut findings = Vec::new();
    for bound in bindings.iter().filter(|bound| bound.binding.key.cluster == key.cluster) {
        let is_matched = at(bound.policy.node(), "spec.matchConstraints")
            .is_some_and(|all| request.is_matched_by(index, all))
            && at(bound.binding.node(), "spec.matchResources")
                .is_none_or(|all| request.is_matched_by(index, all));
        if !is_matched {
            continue;
        }
        let attributes = serde_json::json!({
            "operation": request.operation,
            "name": key.name,
            "namespace": key.namespace,
            "kind": {"group": key.group, "version": request.version, "kind": key.kind},
            "resource": {"group": key.group, "version": request.version, "resource": request.resource},
        });
        let refusal = bound.parameters(index, request).iter().find_map(|params| {
            bound.expressions.refusal(&Inputs {
                object: &request.object,
                old_object: &request.old_object,
                params,
                namespace: namespace.as_ref(),
                request: &attributes,
            })
        });
        let Some(refusal) = refusal else { continue };
        let (what, is_direct) = match request.operation {
            _ if *key != placed.key => ("the pods of ", false),
            "UPDATE" => ("this update of ", true),
            "DELETE" => ("the deletion of ", true),
            _ => ("", true),
        };
        // Admission plugins and webhooks change a pod in many ways before a policy sees it.
        let severity =
            if is_direct && refusal.is_sure { Severity::Error } else { Severity::Warning };
        let policy = bound.policy.key.name;
        let message = format!(
            "the admission policy `{policy}` refuses {what}{}: {}",
            placed.id(),
            refusal.message
        );
        let finding = placed.finding(Code::SchemaViolation, severity, message).about(policy);
        findings.push(finding.hint("change the object, or exempt it in the policy's binding"));
    }
    findings
}
