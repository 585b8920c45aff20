//! Layers that set the same few labels and annotations, each in its own way.

use super::{Files, Rng};

const OBJECTS: &str = "apiVersion: apps/v1\nkind: <Deployment|StatefulSet>\nmetadata:\n  name: a\n<|  labels: {v: own}\n>\
    spec:\n<|  selector: {matchLabels: {<v|app>: own}}\n><|  volumeClaimTemplates: [{spec: {}}]\n>  template:\n    spec: {}\n\
    ---\napiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {}\n";

const VALUE: &str = "<one|two|three|'1'>";

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "commonLabels: {v: VALUE}\n",
    "labels:\n- pairs: {v: VALUE}\n<|  includeSelectors: true\n|  includeTemplates: true\n>",
    "commonAnnotations: {v: VALUE}\n",
    "patches:\n- target: {group: apps}\n  patch: |\n    kind: X\n    metadata: {name: a<|, <labels|annotations>: {v: VALUE}>}\n    \
     spec: {<|selector: {matchLabels: {v: VALUE}}, ><|template: {metadata: {<labels|annotations>: {v: <VALUE|VALUE|null>}}}>}\n",
    "patches:\n- target: {name: a}\n  patch: '- {op: add, path: /x, value: 1}'\n",
    "replacements:\n- sourceValue: VALUE\n  targets:\n  - select: {group: apps}\n    options: {create: true}\n    \
     fieldPaths: [<metadata|spec.template.metadata>.<labels|annotations>.v]\n",
    "<namePrefix: p-|namespace: n>\n",
];

pub(crate) fn labels(rng: &mut Rng) -> Files {
    let mut files = vec![("base/objects.yaml".into(), rng.fill(OBJECTS))];
    for (folder, below) in [("base", "objects.yaml"), ("middle", "../base"), ("top", "../middle")] {
        let mut fields = rng.some(3, |rng| rng.pick(FIELDS).replace("VALUE", VALUE));
        fields.sort();
        fields.dedup_by_key(|field| field.split(':').next().map(String::from));
        let text = format!("resources: [{below}]\n{}", rng.fill(&fields.concat()));
        files.push((format!("{folder}/kustomization.yaml"), text));
    }
    files
}
