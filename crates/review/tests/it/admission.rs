//! Holds the rules that predict a refusal by admission, by size or by RBAC against the API server.

use unitsmith_model::{Code, Release};
use unitsmith_review::Review;
use unitsmith_testkit::ApiServer;
use unitsmith_yaml::{Origin, parse};

use crate::{release, unit};

const TRY: [&str; 3] = ["create", "--dry-run=server", "--filename=-"];

fn finds(code: Code, before: &Release, after: &Release) -> bool {
    Review::between(before, after).findings.iter().any(|finding| finding.code == code)
}

/// Each of `objects` gets `code` exactly if the server, which has `given`, refuses it.
fn assert_agree(server: &ApiServer, code: Code, given: &str, objects: &[String]) {
    server.apply(given).unwrap();
    server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").ok();
    let verdict = |object: &String| {
        let after = release([unit("app", &format!("{given}\n---\n{object}"))]);
        let (ours, real) =
            (finds(code, &release([unit("app", given)]), &after), server.kubectl(&TRY, object));
        assert_eq!(ours, real.is_err(), "{object:.400}: {real:?}");
        ours
    };
    let refused = objects.iter().map(verdict).filter(|refused| *refused).count();
    assert!(refused > 0 && refused < objects.len());
}

fn pods(server: &ApiServer, level: &str) {
    const OWN: &str = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}";
    const POD: &str = "runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}";
    let with = |base: &str, more: &str| format!("{base}, {more}");
    // The pod's fields, its security context, the container's fields, and its security context.
    let cases = [
        ["", POD, "", OWN],
        ["", "", "", ""],
        ["", "", "", &with(OWN, POD)],
        ["", "runAsNonRoot: true", "", OWN],
        ["", POD, "", &with(OWN, "runAsNonRoot: false")],
        ["", &with(POD, "runAsUser: 0"), "", OWN],
        ["", POD, "", "capabilities: {drop: [ALL]}"],
        ["", POD, "", "privileged: true"],
        ["", POD, "", &OWN.replace("drop: [ALL]", "drop: [ALL], add: [NET_BIND_SERVICE]")],
        ["", POD, "", &OWN.replace("drop: [ALL]", "drop: [ALL], add: [CHOWN]")],
        ["", POD, "", &OWN.replace("drop: [ALL]", "drop: [ALL], add: [NET_ADMIN]")],
        ["", POD, "", &with(OWN, "seccompProfile: {type: Unconfined}")],
        ["", POD, "", &with(OWN, "seLinuxOptions: {type: spc_t}")],
        ["", POD, "", &with(OWN, "seLinuxOptions: {level: 's0:c1'}")],
        ["", &with(POD, "sysctls: [{name: net.core.somaxconn, value: '9'}]"), "", OWN],
        ["", &with(POD, "sysctls: [{name: net.ipv4.tcp_syncookies, value: '1'}]"), "", OWN],
        ["", POD, "ports: [{containerPort: 80, hostPort: 80}]", OWN],
        ["hostPID: true", POD, "", OWN],
        ["volumes: [{name: v, hostPath: {path: /}}]", POD, "", OWN],
        ["volumes: [{name: v, nfs: {server: a, path: /}}]", POD, "", OWN],
        ["volumes: [{name: v, emptyDir: {}}]", POD, "", OWN],
        ["initContainers: [{name: first, image: a}]", POD, "", OWN],
    ]
    .map(|[spec, pod, container, own]| {
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: {level}}}, spec: {{securityContext: {{{pod}}}, \
             containers: [{{name: a, image: a, securityContext: {{{own}}}, {container}}}], {spec}}}}}"
        )
    });
    let namespace = format!(
        "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {level}, labels: {{pod-security.kubernetes.io/enforce: {level}}}}}}}"
    );
    assert_agree(server, Code::PodSecurity, &namespace, &cases.map(|pod| format!("---\n{pod}")));
}

fn sizes(server: &ApiServer) {
    let object =
        |kind: &str, fields: String| format!("---\n{{apiVersion: v1, kind: {kind}, {fields}}}");
    let named = "metadata: {name: a, namespace: default";
    let cases = [0, 1].map(|over| {
        let text = |size: usize| "a".repeat(size + over);
        [
            object("ConfigMap", format!("{named}}}, data: {{a: {}}}", text(1 << 20))),
            object("Secret", format!("{named}}}, stringData: {{a: {}}}", text(1 << 20))),
            object(
                "ConfigMap",
                format!("{named}, annotations: {{a: {}}}}}", text((256 << 10) - 1)),
            ),
        ]
    });
    let given = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}";
    assert_agree(server, Code::ObjectTooLarge, given, &cases.concat());
}

fn cel_rules(server: &ApiServer) {
    let crd = r#"---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pots.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: Pot, plural: pots}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
    x-kubernetes-validations: [{rule: "self.least <= self.most"}, {rule: "!has(self.wait) || duration(self.wait) < duration('1h')"}],
    properties: {least: {type: integer, default: 1}, most: {type: integer, default: 3}, wait: {type: string, maxLength: 9},
      tags: {type: object, maxProperties: 9, additionalProperties: {type: string, maxLength: 9},
        x-kubernetes-validations: [{rule: "self.all(key, key != 'own')", message: it is reserved}]},
      lid: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: "self == oldSelf"}]}}}}}}}]}}"#;
    let cases = [
        "",
        "least: 4",
        "least: 4, most: 5",
        "wait: 59m",
        "wait: 61m",
        "tags: {a: b}",
        "tags: {own: b}",
        "lid: a",
    ];
    let pot = |spec| {
        format!(
            "---\n{{apiVersion: example.com/v1, kind: Pot, metadata: {{name: a}}, spec: {{{spec}}}}}"
        )
    };
    assert_agree(server, Code::SchemaViolation, crd, &cases.map(pot));
}

fn tenants(server: &ApiServer) {
    let api = "apiVersion: rbac.authorization.k8s.io/v1";
    let bound = |account: &str, kind: &str, role: &str| {
        format!(
            "---\n{{{api}, kind: {kind}, metadata: {{name: {account}, namespace: default}}, \
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}}, \
             subjects: [{{kind: ServiceAccount, name: {account}, namespace: flux-system}}]}}\n"
        )
    };
    let given = bound("local", "RoleBinding", "cluster-admin")
        + &bound("narrow", "ClusterRoleBinding", "settings")
        + &format!(
            "---\n{{{api}, kind: ClusterRole, metadata: {{name: settings}}, rules: [{{apiGroups: [''], resources: [configmaps], verbs: ['*']}}, \
             {{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create, get]}}]}}\n"
        );
    server.apply(&given).unwrap();
    let role = |resource| {
        format!(
            "{api}, kind: Role, metadata: {{name: a, namespace: default}}, rules: [{{apiGroups: [''], resources: [{resource}], verbs: [get]}}]"
        )
    };
    let objects = [
        "apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}",
        "apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: kube-public}",
        "apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: default}",
        &format!("{api}, kind: ClusterRole, metadata: {{name: a}}"),
        &role("configmaps"),
        &role("secrets"),
    ];
    for (account, object) in
        ["local", "narrow"].iter().flat_map(|account| objects.map(|object| (account, object)))
    {
        let object = format!("---\n{{{object}}}");
        let [before, after] = ["", &object].map(|objects| {
            let mut side = release([unit("app", objects), unit("platform", &given)]);
            let fields =
                parse(format!("serviceAccountName: {account}").as_bytes(), &Origin::local(""))
                    .unwrap();
            let app = &mut side.units[0];
            app.definitions =
                vec![unitsmith_flux::unit_kustomization(&side.flux, app, &fields[0]).unwrap()];
            unitsmith_flux::describe(app, None);
            side
        });
        let user = format!("--as=system:serviceaccount:flux-system:{account}");
        let real = server.kubectl(&[&TRY[..], &[&user]].concat(), &object);
        assert_eq!(
            finds(Code::ApplierForbidden, &before, &after),
            real.is_err(),
            "{account}: {object}: {real:?}"
        );
    }
}

fn policies(server: &ApiServer) {
    let given = r#"---
{apiVersion: v1, kind: Namespace, metadata: {name: ruled, labels: {tier: prod}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: free}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: free}, data: {most: "3"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: small}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
    excludeResourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [big]}]
  matchConditions: [{name: ours, expression: "!request.name.startsWith('system')"}]
  variables:
    - {name: images, expression: "object.spec.template.spec.containers.map(container, container.image)"}
    - {name: pinned, expression: "variables.images.all(image, image.contains(':'))"}
  validations:
    - {expression: "object.spec.replicas <= int(params.data.most)", messageExpression: "'at most ' + params.data.most"}
    - {expression: variables.pinned}
    - {expression: "!has(object.metadata.annotations) || object.metadata.annotations.team != ''"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: small}
spec:
  policyName: small
  validationActions: [Deny]
  paramRef: {name: limits, namespace: free, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector: {matchLabels: {tier: prod}}
    objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
"#;
    let deployment = |(metadata, replicas, image): (&str, &str, &str)| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{{metadata}}}, spec: {{{replicas} selector: {{matchLabels: {{a: a}}}}, \
             template: {{metadata: {{labels: {{a: a}}}}, spec: {{containers: [{{name: a, image: '{image}'}}]}}}}}}}}"
        )
    };
    let cases = [
        ("name: a, namespace: ruled", "replicas: 4,", "a:1"),
        ("name: a, namespace: ruled", "replicas: 3,", "a:1"),
        ("name: a, namespace: ruled", "", "a:1"),
        ("name: a, namespace: ruled", "replicas: 1,", "a"),
        ("name: a, namespace: free", "replicas: 4,", "a:1"),
        ("name: a, namespace: ruled, annotations: {team: a}", "replicas: 1,", "a:1"),
        ("name: a, namespace: ruled, annotations: {other: a}", "replicas: 1,", "a:1"),
        ("name: big, namespace: ruled", "replicas: 4,", "a:1"),
        ("name: system-a, namespace: ruled", "replicas: 4,", "a:1"),
        ("name: a, namespace: ruled, labels: {exempt: a}", "replicas: 4,", "a:1"),
    ]
    .map(deployment);
    server.apply(given).unwrap();
    // The server takes a policy up a moment after it has stored it.
    let is_in_force =
        || server.kubectl(&TRY, &cases[0]).is_err_and(|said| said.contains("at most 3"));
    assert!((0..300).any(|_| is_in_force()));
    assert_agree(server, Code::SchemaViolation, given, &cases);
}

fn apis(server: &ApiServer) {
    let cases = [
        "scheduling.k8s.io/v1, kind: PriorityClass, value: 1",
        "scheduling.k8s.io/v1alpha1, kind: PriorityClass, value: 1",
        "node.k8s.io/v1alpha1, kind: RuntimeClass",
        "admissionregistration.k8s.io/v1alpha1, kind: MutatingAdmissionPolicy",
        "admissionregistration.k8s.io/v1beta1, kind: ValidatingAdmissionPolicy",
        "certificates.k8s.io/v1alpha1, kind: ClusterTrustBundle",
    ];
    let given = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}";
    assert_agree(
        server,
        Code::RemovedApi,
        given,
        &cases.map(|api| format!("---\n{{metadata: {{name: a}}, apiVersion: {api}}}")),
    );
}

#[test]
fn the_server_refuses_what_the_rules_say_and_no_more() {
    let Some(server) = ApiServer::start() else { return };
    pods(&server, "baseline");
    pods(&server, "restricted");
    sizes(&server);
    cel_rules(&server);
    tenants(&server);
    policies(&server);
    apis(&server);
}
