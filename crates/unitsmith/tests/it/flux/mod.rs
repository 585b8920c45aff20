//! Flux repositories. The controllers cannot run in a test, so `flux build kustomization` and
//! `helm template` are the oracles.

mod automatic;
mod change;
mod charts;
mod engine;
mod import;
mod kustomizations;
mod merge_request;
mod operator;
mod oracle;
mod quiet;
mod review;
mod sources;

use unitsmith_yaml::{Node, Origin, parse};

use crate::sandbox::{Run, Sandbox};

const BUILD: &str = "flux build . --flux cluster";

/// `spec` is more of a flow map. The path is `./NAME` unless it has one.
fn kustomization(name: &str, spec: &str) -> String {
    let default = |key: &str, text: String| if spec.contains(key) { String::new() } else { text };
    let path = default("path: .", format!("path: ./{name}, "));
    let source =
        default("sourceRef", "sourceRef: {kind: GitRepository, name: flux-system}, ".into());
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1m, {}{path}{source}{spec}}}\n",
        default("prune", "prune: true, ".into()),
    )
}

/// An object in `flux-system`, and the rest of its YAML.
fn object(kind: &str, name: &str, rest: &str) -> String {
    let version = match kind {
        "HelmRelease" => "helm.toolkit.fluxcd.io/v2",
        "ArtifactGenerator" => "source.extensions.fluxcd.io/v1beta1",
        "ResourceSet" | "ResourceSetInputProvider" | "FluxInstance" => "fluxcd.controlplane.io/v1",
        "Deployment" => "apps/v1",
        _ if kind.ends_with("Repository") || kind == "HelmChart" => "source.toolkit.fluxcd.io/v1",
        _ => "v1",
    };
    format!(
        "---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\n{rest}\n"
    )
}

fn config(name: &str, data: &str) -> String {
    object("ConfigMap", name, &format!("data: {{{data}}}"))
}

/// A HelmRelease of the chart in the folder `charts/CHART`. `spec` is more of a flow map.
fn release(name: &str, chart: &str, spec: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    object(
        "HelmRelease",
        name,
        &format!("spec: {{chart: {{spec: {{chart: ./charts/{chart}, {source}}}}}, {spec}}}"),
    )
}

fn claim(name: &str) -> String {
    let spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    object("PersistentVolumeClaim", name, spec)
}

fn repository<const N: usize>(files: [(&str, String); N]) -> Sandbox {
    Sandbox::new(files.iter().map(|(path, text)| (*path, text.as_str())))
}

/// A chart whose ConfigMap holds its values as JSON.
fn chart(sandbox: &Sandbox, folder: &str, version: &str) {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  \
                    values: {{ toJson .Values | quote }}\n  version: {{ .Chart.Version }}\n";
    sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("{{apiVersion: v2, name: app, version: {version}}}"),
    );
    sandbox.write(&format!("{folder}/values.yaml"), "own: 1");
    sandbox.write(&format!("{folder}/templates/all.yaml"), template);
}

/// A chart in `charts/NAME` with one template.
fn chart_of(sandbox: &Sandbox, name: &str, template: &str) {
    sandbox.write(
        &format!("charts/{name}/Chart.yaml"),
        format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
    );
    sandbox.write(&format!("charts/{name}/templates/all.yaml"), template);
}

/// Commits the files, makes the `edits`, and runs a bare diff with `flags`.
#[track_caller]
fn diff_after(sandbox: &Sandbox, edits: &[(&str, &str, &str)], flags: &str) -> Run {
    unitsmith_testkit::commit(&sandbox.path("."));
    edits.iter().for_each(|(path, old, new)| sandbox.replace(path, old, new));
    sandbox.run(format!("diff --format json {flags}").trim_end())
}

fn documents(text: &str) -> Vec<Node> {
    parse(text.as_bytes(), &Origin::local("")).unwrap()
}

impl Run {
    /// The ConfigMap with this name among those that were printed.
    #[track_caller]
    fn config(&self, name: &str) -> Node {
        let is_wanted = |document: &Node| {
            document.str_at(&["kind"]) == Some("ConfigMap")
                && document.str_at(&["metadata", "name"]) == Some(name)
        };
        documents(&self.stdout)
            .into_iter()
            .find(is_wanted)
            .unwrap_or_else(|| panic!("no {name} in {self}"))
    }

    #[track_caller]
    fn data(&self, name: &str, key: &str) -> String {
        self.config(name).at(&["data", key]).and_then(Node::text).unwrap_or("(none)").into()
    }

    /// The [findings](Self::findings) that are no notes.
    fn alarms(&self) -> Vec<String> {
        self.findings().into_iter().filter(|finding| !finding.starts_with("note")).collect()
    }

    /// The fate of the changed object whose name is `name`.
    #[track_caller]
    fn fate_of(&self, name: &str) -> String {
        let json = self.json();
        let changes = json["reviews"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|review| review["changes"]["objects"].as_array());
        let mut changes = changes.flatten();
        let change =
            changes.find(|change| change["object"].to_string().contains(&format!("{name}\"")));
        change.unwrap_or_else(|| panic!("no {name} in {self}"))["fate"].as_str().unwrap().into()
    }

    /// Each finding of a JSON report, as `severity code unit`.
    fn findings(&self) -> Vec<String> {
        let json = self.json();
        let line = |finding: &serde_json::Value| {
            let waived = finding.get("waived").map(|_| "waived");
            let severity = waived.or(finding["severity"].as_str());
            [severity, finding["code"].as_str(), finding["unit"].as_str()]
                .map(Option::unwrap_or_default)
                .join(" ")
        };
        json["findings"].as_array().unwrap().iter().map(line).collect()
    }
}
