//! Holds the rules that predict a refused object or update against a real API server.

use unitsmith_model::{Code, Severity};
use unitsmith_review::Review;
use unitsmith_testkit::ApiServer;
use unitsmith_yaml::{Node, Origin, emit, parse};

use crate::{release, unit};

/// `NAME` stands for a name that no other case has.
const UPDATES: &str = include_str!("updates.yaml");

/// Sets or, for null, removes the field at each dotted path.
fn edited(mut object: Node, edits: &Node) -> Node {
    for (path, value) in edits.entries() {
        let mut steps: Vec<_> = path.split('.').collect();
        let last = steps.pop().unwrap();
        let parent = steps.iter().fold(&mut object, |node, step| match step.parse::<usize>() {
            Ok(index) => &mut node.items_mut()[index],
            Err(_) => node.entry(step),
        });
        if value.is_null() { drop(parent.remove(last)) } else { parent.set(last, value.clone()) }
    }
    object
}

/// Installs the CRD of [`UPDATES`], and returns it with the list of objects.
fn prepare(server: &ApiServer) -> (String, Node) {
    let documents = parse(UPDATES.as_bytes(), &Origin::local("updates.yaml")).unwrap();
    let crd = emit(&documents[0]).unwrap();
    server.apply(&crd).unwrap();
    server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").unwrap();
    (crd, documents[1].clone())
}

#[test]
fn the_rules_predict_which_updates_a_server_refuses() {
    let Some(server) = ApiServer::start() else { return };
    let (crd, groups) = prepare(&server);
    let mut cases = Vec::new();
    for group in groups.items() {
        for edits in group.items_at(&["updates"]) {
            let name = format!("case{}x", cases.len());
            let base = edited(
                group.get("object").unwrap().clone(),
                edits.get("from").unwrap_or(&Node::null()),
            );
            let mut edits = edits.clone();
            edits.remove("from");
            let [old, new] = [base.clone(), edited(base, &edits)].map(|mut object| {
                if object.str_at(&["metadata", "name"]).is_none() {
                    object.set_at(&["metadata", "name"], "NAME");
                }
                format!("---\n{}", emit(&object).unwrap().replace("NAME", &name))
            });
            cases.push((name, edits, old, new));
        }
    }
    server.apply(&cases.iter().map(|case| case.2.as_str()).collect::<String>()).unwrap();
    server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").unwrap();
    let mut refused = 0;
    let mut wrong = Vec::new();
    let all_new: String = cases.iter().map(|case| case.3.as_str()).collect();
    // kubectl goes on after a refusal, but does not name the object in every complaint.
    let accepted = server.apply_each(&all_new);
    for (name, edits, old, new) in &cases {
        let side = |object: &str| release([unit("app", &format!("{crd}{object}"))]);
        let findings = Review::between(&side(old), &side(new)).findings;
        let refusals = [Code::ImmutableField, Code::SchemaViolation, Code::CrdVersionRemoved];
        let predicted = findings
            .iter()
            .any(|finding| refusals.contains(&finding.code) && finding.severity == Severity::Error);
        let is_refused = !accepted.contains(name);
        refused += usize::from(is_refused);
        if predicted != is_refused {
            wrong.push(format!(
                "{edits:?}: predicted {predicted}, but the server says {:?}",
                server.apply(new)
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(
        refused > 60 && cases.len() - refused > 30,
        "{refused} of {} were refused",
        cases.len()
    );
}

#[test]
fn the_rules_predict_which_names_and_labels_a_server_refuses() {
    let Some(server) = ApiServer::start() else { return };
    let (crd, groups) = prepare(&server);
    let long = |length| "a".repeat(length);
    let texts = ["a.b", "a..b", "a_b", "A", "a:b", "a+b", "a-", "é"].map(String::from);
    let texts = [&texts[..], &[long(48), long(49), long(59), long(60), long(250)]].concat();
    let kinds = "Oven ConfigMap Service Deployment StatefulSet Job CronJob RoleBinding";
    let mut cases = Vec::new();
    for kind in kinds.split(' ') {
        let objects = groups.items().iter().filter_map(|group| group.get("object"));
        let mut objects = objects.filter(|object| object.str_at(&["kind"]) == Some(kind));
        let object = objects.next().expect(kind);
        let mut add = |path: &[&str], value: &str| {
            let (mut object, mark) = (object.clone(), format!("n{:03}", cases.len()));
            object.set_at(&["metadata", "name"], mark.as_str());
            object.set_at(path, value.replace("MARK", &mark));
            cases.push((mark, format!("---\n{}", emit(&object).unwrap())));
        };
        for text in &texts {
            add(&["metadata", "name"], &format!("MARK{text}"));
            if kind == "Deployment" {
                add(&["metadata", "labels", "a"], &format!("four{text}"));
                add(&["spec", "template", "metadata", "labels", "b"], text);
                add(&["metadata", "labels", &format!("{text}/a")], "");
                add(&["metadata", "annotations", &format!("four{text}")], "any text");
                add(&["metadata", "annotations", &format!("{text}/a")], "any text");
            }
        }
        add(&["metadata", "annotations", "a"], &long(256 << 10));
    }
    let accepted = server.apply_each(&cases.iter().map(|case| case.1.as_str()).collect::<String>());
    let mut refused = 0;
    for (mark, object) in &cases {
        let findings = unitsmith_review::check(&release([unit("app", &format!("{crd}{object}"))]));
        let predicted = findings.iter().any(|finding| finding.code == Code::SchemaViolation);
        assert_eq!(predicted, !accepted.contains(mark), "{object:.600}{:?}", server.apply(object));
        refused += usize::from(predicted);
    }
    assert!(refused > 50 && cases.len() - refused > 50, "{refused} of {}", cases.len());
}
