//! The formats for programs and for merge requests.

use unitsmith_model::Release;
use unitsmith_report::MARKDOWN_LIMIT;
use unitsmith_review::Review;

const CRD: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ovens.example.com}, \
    spec: {group: example.com, scope: Namespaced, names: {kind: Oven, plural: ovens}, versions: []}}";

fn release(yaml: &str) -> Release {
    crate::release([crate::unit("app", yaml)])
}

fn deployment(name: &str, image: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: shop}}, \
         spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, \
         spec: {{containers: [{{name: main, image: '{image}'}}]}}}}}}}}\n"
    )
}

#[test]
fn places_each_finding_in_a_file_once() {
    let floating = deployment("a", "a:main");
    let review = |title| Review::between(&release(CRD), &release(&floating)).titled(title);
    let report = crate::report([review("east"), review("west"), Review::of(&release(&floating))]);
    assert_eq!(report.json()["reviews"][0]["titles"], serde_json::json!(["east", "west"]));

    let sarif = report.sarif(&|_, file| file.unwrap_or("my units/app.yaml").into());
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let place = |at: usize| &results[at]["locations"][0]["physicalLocation"];
    assert_eq!((results.len(), &results[0]["ruleId"]), (3, &"destructive-prune".into()));
    assert_eq!(place(0)["artifactLocation"]["uri"], "my%20units/app.yaml");
    assert_eq!(place(1)["region"]["startLine"], 2);

    let quality = report.code_quality(&|_, file| file.unwrap_or("unit.yaml").into());
    assert_eq!(
        (&quality[0]["severity"], &quality[1]["location"]["path"]),
        (&"critical".into(), &"test.yaml".into())
    );
    assert_ne!(quality[0]["fingerprint"], quality[1]["fingerprint"]);
}

#[test]
fn cuts_detail_and_never_findings() {
    let side = |tag: &str| {
        release(
            &(0..100)
                .map(|n| deployment(&format!("d{n}x"), &format!("i{n}:{tag}")))
                .collect::<String>(),
        )
    };
    let report = crate::report([Review::between(&side("1"), &side("main"))]);
    assert!(!report.markdown(MARKDOWN_LIMIT).contains("did not fit"));
    assert!(report.markdown(22_000).contains("did not fit"));
    for limit in [22_000, 12_000, 1_500] {
        let text = report.markdown(limit);
        let summary = text.split("<details>").next().unwrap();
        assert!(
            text.len() <= limit && (0..100).all(|n| summary.contains(&format!("d{n}x"))),
            "{limit}: {text}"
        );
    }
}
