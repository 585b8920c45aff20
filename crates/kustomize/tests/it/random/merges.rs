//! Strategic merge patches, with the lists and directives that go wrong.

use super::{Files, Rng};

const VALUE: &str = "<1|2|'1'|\"x\"|x|true|yes|null|~|1.50|''>";

fn list(rng: &mut Rng, key: &str, element: &str, is_patch: bool) -> String {
    let directive = if is_patch { "<|||||||, $patch: <delete|delete|replace|merge>>" } else { "" };
    let item = |rng: &mut Rng| match rng.below(40) {
        0 if is_patch => rng.fill("{$patch: <replace|replace|delete|merge>}"),
        1 => rng.fill("<{other: 1}|{other: 2}|{}|null>"),
        _ => rng.fill(&format!("{{{element}{directive}}}")),
    };
    match rng.below(20) {
        0..=5 => String::new(),
        6 => rng.fill(&format!("        {key}:< null| []|>\n")),
        _ => format!(
            "        {key}:\n{}",
            rng.some(4, |rng| format!("        - {}\n", item(rng))).concat()
        ),
    }
}

fn deployment(rng: &mut Rng, version: &str, is_patch: bool) -> String {
    let directive = if is_patch { "<|||||    $patch: <replace|delete|merge>\n>" } else { "" };
    let maybe = |line: &str| format!("<|{line}\n>");
    let head = rng.fill(&[
        format!("apiVersion: {version}\nkind: Deployment\nmetadata:\n  name: app\n"),
        maybe(&format!("  labels: <null|{{}}|{{<a|b>: {VALUE}}}|{{a: {VALUE}, c: d}}>")),
        maybe(&format!("  annotations: <null|{{}}|{{<a|b>: {VALUE}}}|\n    a:|\n    c: {VALUE}>")),
        maybe("  finalizers: [<|a|b, a|c, b|a, a, c>]"),
        "spec:\n".into(),
        maybe(&format!("  replicas: <|{VALUE}>")),
        maybe(&format!("  strategy:\n{directive}    <type|mode>: {VALUE}\n    rollingUpdate: <|null|{{}}|{{maxSurge: {VALUE}}}>")),
        "  template:\n    spec:\n".into(),
        maybe("      tolerations: <[]|null|[{key: <a|b>, value: null}]>"),
        "      containers:\n".into(),
    ].concat());
    let container = |rng: &mut Rng, name: &str| {
        let port = "containerPort: <80|80|53|'80'><|, protocol: <TCP|UDP>><|, name: <p|q>>";
        let directive = if is_patch { "<||||||||        $patch: <delete|replace>\n>" } else { "" };
        rng.fill(&format!("      - name: {name}\n<|        image: <a|b>\n>{directive}"))
            + &list(rng, "env", &format!("name: <A|B|C|D><|, value: {VALUE}>"), is_patch)
            + &list(rng, "ports", port, is_patch)
    };
    let (first, other) = (container(rng, "main"), rng.pick(&["side", "more", "main"]));
    head + &rng.some(1, |rng| container(rng, other)).concat() + &first
}

pub(crate) fn merges(rng: &mut Rng) -> Files {
    let version = rng.pick(&["apps/v1", "apps/v1", "apps/v1", "apps/v1", "example.com/v1"]);
    let how = rng.fill(
        "<|namePrefix: p-\n><patches:\n- path: patch.yaml|patches:\n- path: patch.yaml\n  target: {kind: Deployment}\
         |patchesStrategicMerge: [patch.yaml]>\n",
    );
    vec![
        (
            "base/kustomization.yaml".into(),
            rng.fill("resources: [object.yaml]\n<|nameSuffix: -s\n>"),
        ),
        ("base/object.yaml".into(), deployment(rng, version, false)),
        ("top/kustomization.yaml".into(), format!("resources: [../base]\n{how}")),
        ("top/patch.yaml".into(), deployment(rng, version, true)),
    ]
}
