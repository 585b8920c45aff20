//! `unitsmith kustomize` beside `kustomize build`. Neither keeps anything between runs.
//!
//! The two outputs must be equal byte for byte. A generated tree at two sizes also shows whether
//! the time grows linearly.

use std::path::Path;
use std::process::Command;

use unitsmith_testkit::{TempDir, folder, shared, tool};

use crate::measure::{Cost, Table, Target, median, once};

const ROUNDS: usize = 5;
/// unitsmith's runs are short, and so need more samples.
const RUNS_PER_ROUND: usize = 5;

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let kustomize = tool("kustomize")?;
    let ours = |folder: &Path| once(Command::new(unitsmith).arg("kustomize").arg(folder));
    let both = |folder: &Path| -> [Cost; 2] {
        let mut costs = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            let (cost, expected) = once(Command::new(&kustomize).arg("build").arg(folder));
            costs[0].push(cost);
            for (cost, printed) in (0..RUNS_PER_ROUND).map(|_| ours(folder)) {
                assert!(printed == expected, "the outputs for {} differ", folder.display());
                costs[1].push(cost);
            }
        }
        costs.map(median)
    };

    let capi = both(&shared(
        "data/upstream/git/github.com/kubernetes-sigs/cluster-api/v1.8.3/config/default",
    )?);
    let what = "Cluster API v1.8.3 `config/default`: kustomize / unitsmith";
    table.row(what, capi.map(|cost| cost.seconds), "s", Target::AtLeast(20.0));

    let kubeflow = both(&shared("data/trees/kubeflow/example")?);
    let what = "Kubeflow `example`: kustomize / unitsmith";
    table.row(what, kubeflow.map(|cost| cost.seconds), "s", Target::AtLeast(25.0));
    table.row(
        "Kubeflow `example`, peak memory: kustomize / unitsmith",
        kubeflow.map(|cost| cost.mebibytes),
        "MiB",
        Target::AtLeast(1.0),
    );

    let sample = generated(200);
    let expected = once(Command::new(&kustomize).arg("build").arg(sample.path())).1;
    assert!(ours(sample.path()).1 == expected, "the outputs for the generated tree differ");
    let trees = [20_000, 2_000].map(generated);
    let rounds: Vec<_> =
        (0..ROUNDS * 3).map(|_| trees.each_ref().map(|tree| ours(tree.path()).0)).collect();
    let seconds =
        [0, 1].map(|tree| median(rounds.iter().map(|round| round[tree]).collect()).seconds);
    table.row("Generated tree: 20,000 / 2,000 objects", seconds, "s", Target::AtMost(12.0));
    Some(())
}

/// One kustomization with all of it, which is the worst case: five objects for each application,
/// two of them generated, two kinds of patch, and names that the prefix and the hashes change.
fn generated(objects: usize) -> TempDir {
    let each = |text: &str| {
        (0..objects / 5).map(|number| text.replace('#', &number.to_string())).collect::<String>()
    };
    let kustomization = [
        "namespace: shop\nnamePrefix: eu-\nlabels: [{pairs: {tier: web}, includeSelectors: true}]\n",
        "images: [{name: example.com/app, newTag: v2}]\nresources:\n",
        &each("- app-#.yaml\n"),
        "configMapGenerator:\n",
        &each("- {name: config-#, literals: [id=#]}\n"),
        "secretGenerator:\n",
        &each("- {name: secret-#, literals: [key=#]}\n"),
        "patches:\n",
        &each(PATCHES),
    ];
    let applications = (0..objects / 5)
        .map(|number| (format!("app-{number}.yaml"), APP.replace('#', &number.to_string())));
    folder(applications.chain([("kustomization.yaml".into(), kustomization.concat())]))
}

const PATCHES: &str = "\
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app-#}
    spec: {template: {spec: {containers: [{name: app, env: [{name: ID, value: '#'}]}]}}}
- target: {kind: Service, name: app-#}
  patch: |
    - {op: add, path: /spec/type, value: NodePort}
";

pub(crate) const APP: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-#}
spec:
  selector: {matchLabels: {app: app-#}}
  template:
    metadata: {labels: {app: app-#}}
    spec:
      serviceAccountName: app-#
      containers:
      - name: app
        image: example.com/app:v1
        envFrom: [{configMapRef: {name: config-#}}, {secretRef: {name: secret-#}}]
---
apiVersion: v1
kind: Service
metadata: {name: app-#}
spec: {selector: {app: app-#}, ports: [{port: 80}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: app-#}
";
