//! Replacements whose path goes on into a string that holds YAML or JSON.

use super::{Files, Rng, indented};

const YAML: &str = "<|# head\n|# head\n\n|---\n>server:<| # about>\n<|    # the port\n>    port: <80|'80'|\"80\"><|   # usual>\n\
    <|\n>    host: <a|'a # b'|\"it's\">\n<|    tls: {on: true, ca: x}\n><|\n|\n# between\n|# between\n>\
    items:\n<|  # first\n>  - name: one<| # 1>\n    value: <x|1|~|>\n<|\n>  - name: two\n    value: [a,b]\n\
    <|script: BLOCK\n   # no comment\n   run\n><|# foot\n|\n# foot\n>";

const JSON: &str = "<{\"server\": {\"port\": <80|\"80\">, \"host\": \"a&b\"}, \"items\": [{\"name\": \"one\", \"value\": 1.50}], \"e\": {}}\
    |{\n  \"server\": {\"port\": 80, \"host\": null},\n  \"items\": [], \"big\": 1e21\n}>\n";

pub(crate) fn embedded(rng: &mut Rng) -> Files {
    let text = rng.fill_one(&[YAML, YAML, JSON]).replace("BLOCK", rng.pick(&["|", "|-", ">"]));
    let replacement = rng.fill(
        "resources: [object.yaml]\nreplacements:\n- sourceValue: <'8080'|new|'true'|'a: b'|''>\n  targets:\n  - select: {name: a}\n    \
         fieldPaths: ['data.file\\.txt.<server.port|server.host|server.new|items.0.value|items.[name=one].value|more.deep>']\n\
         <    options: {create: true}\n|    options: {create: true}\n|>",
    );
    let object = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  file.txt: |\n{}",
        indented(&text, 4)
    );
    vec![("top/kustomization.yaml".into(), replacement), ("top/object.yaml".into(), object)]
}
