//! Routine changes of real projects stay quiet, and fit on one screen.

use std::fs;
use std::path::Path;

use unitsmith_model::Version;
use unitsmith_testkit::shared;

use crate::sandbox::Sandbox;

const PROJECTS: [(&str, &str); 5] = [
    ("kubernetes-sigs/cluster-api", "config/default"),
    ("kubernetes-sigs/cluster-api-provider-openstack", "config/default"),
    ("metal3-io/ip-address-manager", "config/default"),
    ("metallb/metallb", "config/native"),
    ("rancher/cluster-api-provider-rke2", "controlplane/config/default"),
];

fn releases(project: &Path, folder: &str) -> Vec<Version> {
    let tags = fs::read_dir(project)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let tags = tags.filter(|tag| tag.starts_with('v') && project.join(tag).join(folder).exists());
    let mut versions: Vec<Version> = tags.map(|tag| tag.parse().unwrap()).collect();
    versions.sort_by_key(|version| (version.major(), version.minor()));
    versions
}

#[test]
fn each_bump_of_one_minor_fits_on_a_screen() {
    let Some(history) = shared("data/history/git/github.com") else { return };
    let (sandbox, mut bumps) = (Sandbox::new([]), 0);
    for (project, folder) in PROJECTS.map(|(name, folder)| (history.join(name), folder)) {
        for pair in releases(&project, folder).windows(2) {
            let sides = pair.iter().map(|version| project.join(version.as_str()).join(folder));
            let run =
                sandbox.finish(sandbox.command("diff --report json=review.json").args(sides)).ok();
            let json: serde_json::Value =
                serde_json::from_str(&sandbox.read("review.json")).unwrap();
            let loud = json["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|finding| finding["severity"] != "note");
            assert!(loud.count() <= 10 && run.stdout.lines().count() <= 60, "{run}");
            bumps += 1;
        }
    }
    assert!(bumps > 30, "{bumps}");
}
