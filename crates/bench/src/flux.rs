//! `unitsmith flux build` on a generated repository, beside `flux build kustomization` for each of
//! its Kustomizations.
//!
//! Flux builds one Kustomization for each process, so its side runs two at a time. The number of
//! objects is checked, so that neither side wins by doing less.

use std::path::Path;
use std::process::Command;

use unitsmith_testkit::{TempDir, folder, tool};

use crate::kustomize::APP;
use crate::measure::{Table, Target, median, once, two_at_a_time};

const KUSTOMIZATIONS: usize = 200;

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let (flux, repository) = (tool("flux")?, generated());
    let command = |program: &Path, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(repository.path()).args(arguments.split(' '));
        command
    };
    let theirs = |number: usize| {
        let file = format!("--kustomization-file cluster/{number}.yaml --path apps/{number}/prod");
        command(&flux, &format!("build kustomization app-{number} --dry-run {file}"))
    };
    let objects = |printed: &[u8]| String::from_utf8_lossy(printed).matches("\nkind: ").count();
    let each = objects(&once(&mut theirs(0)).1);
    let (mut ours, mut peers) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        peers.push(two_at_a_time(KUSTOMIZATIONS, theirs));
        for (cost, printed) in
            (0..5).map(|_| once(&mut command(unitsmith, "flux build . --flux cluster")))
        {
            // The entry point's own objects are the Kustomizations.
            assert_eq!(objects(&printed), KUSTOMIZATIONS * (each + 1));
            ours.push(cost);
        }
    }
    let what = "200 Flux Kustomizations: flux / unitsmith";
    table.row(what, [peers, ours].map(|costs| median(costs).seconds), "s", Target::AtLeast(20.0));
    Some(())
}

/// Each application is a base and an overlay, with a generator, a patch, an image and a variable.
fn generated() -> TempDir {
    let files = [
        ("cluster/#.yaml", KUSTOMIZATION),
        ("apps/#/base/all.yaml", APP),
        ("apps/#/base/kustomization.yaml", "resources: [all.yaml]"),
        ("apps/#/prod/kustomization.yaml", OVERLAY),
    ];
    let numbered = |number: usize| {
        files.map(|file| {
            <[_; 2]>::from(file).map(|text| text.replace('#', &number.to_string())).into()
        })
    };
    let files: Vec<(String, String)> = (0..KUSTOMIZATIONS).flat_map(numbered).collect();
    folder(files)
}

const OVERLAY: &str = "\
resources: [../base]
labels: [{pairs: {tier: web}}]
configMapGenerator: [{name: config-#, literals: ['zone=${ZONE}']}]
";

const KUSTOMIZATION: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-#, namespace: flux-system}
spec:
  interval: 10m
  path: ./apps/#/prod
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  targetNamespace: shop-#
  images: [{name: example.com/app, newTag: v2}]
  postBuild: {substitute: {ZONE: eu}}
  patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/replicas, value: 2}
";
