//! The catalog at every release in the history. Some sources here are stand-ins, so these locks
//! are thrown away.

use unitsmith_testkit::shared;

use crate::sandbox::Sandbox;

/// The tags of a repository in the outside data.
fn tags(repository: &str) -> Vec<String> {
    let folders = ["upstream", "history"]
        .map(|set| shared("data").unwrap().join(set).join("git/github.com").join(repository));
    let entries = folders.iter().flat_map(std::fs::read_dir).flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with('v')).collect()
}

#[test]
fn every_unit_builds_at_every_release() {
    let Some(sandbox) = Sandbox::catalog_with_history() else { return };
    std::fs::remove_dir_all(sandbox.path("overlays")).unwrap();
    // Each unit stands alone here, so that no rule between two of them is in the way.
    for (path, text) in
        sandbox.files("units").into_iter().filter(|(path, _)| path.ends_with("/unit.yaml"))
    {
        let mut unit =
            unitsmith_yaml::parse(&text, &unitsmith_yaml::Origin::local("")).unwrap().remove(0);
        for key in ["dependsOn", "requires", "allow"] {
            unit.remove(key);
        }
        sandbox.write(&format!("units/{path}"), unitsmith_yaml::emit_in_order(&unit).unwrap());
    }
    let listed = |versions: &str| versions.split(' ').map(String::from).collect();
    let mut count = 0;
    for (units, versions) in [
        (
            "cluster-api kubeadm-bootstrap-provider kubeadm-control-plane-provider",
            tags("kubernetes-sigs/cluster-api"),
        ),
        ("docker-provider", listed("v1.7.4 v1.8.3 v1.9.5 v1.10.10 v1.11.11")),
        ("rke2-provider rke2-bootstrap-provider", tags("rancher/cluster-api-provider-rke2")),
        ("metal3-provider", tags("metal3-io/cluster-api-provider-metal3")),
        ("metal3-ipam", tags("metal3-io/ip-address-manager")),
        ("openstack-provider", tags("kubernetes-sigs/cluster-api-provider-openstack")),
        ("metallb", tags("metallb/metallb")),
        ("cert-manager", listed("v1.16.1 v1.19.4")),
        ("rancher", listed("2.7.9 2.8.5 2.9.1")),
        ("harvester-cloud-provider", listed("0.2.3 0.2.7 0.2.8 0.2.9")),
    ] {
        for (unit, version) in
            units.split(' ').flat_map(|unit| versions.iter().map(move |version| (unit, version)))
        {
            let is_chart = !version.starts_with('v');
            let kubernetes = if is_chart { "kubernetes: v1.26.15\n" } else { "" };
            let overlay = format!("{kubernetes}units: {{{unit}: {{version: {version}}}}}");
            sandbox.write(&format!("overlays/{unit}-{version}/overlay.yaml"), overlay);
            count += 1;
        }
    }
    assert!(count > 110, "{count}");
    sandbox.run("lock").ok();
    sandbox.run("build --all").ok();
    for (path, text) in
        sandbox.files("dist").iter().filter(|(path, _)| path.ends_with("resources.yaml"))
    {
        let text = String::from_utf8_lossy(text);
        for flaw in ["caBundle: Cg==", ":main\n", ":dev\n", "\nrules: []"] {
            assert!(!text.contains(flaw), "{path} has {flaw:?}");
        }
    }
}

#[test]
fn the_additions_go_with_a_management_cluster() {
    let Some(sandbox) = Sandbox::catalog_with_history() else { return };
    let today = "extends: [management, with-metal3, with-openstack, with-harvester]\nupgradesFrom: []\n\
        kubernetes: v1.33.4+rke2r1\nunits: {cluster-api: {version: v1.13.5}, rke2-provider: {version: v0.25.0}}";
    let then = "extends: [management, with-metal3, with-rancher, with-harvester]\nupgradesFrom: []\n\
        units: {metal3-provider: {version: v1.8.6}}";
    sandbox.write("overlays/today/overlay.yaml", today);
    sandbox.write("overlays/then/overlay.yaml", then);
    sandbox.run("lock").ok();
    assert!(sandbox.read("unitsmith.lock").contains("release-v2.9/data.json"));
    sandbox.run("check today --strict").ok();
    sandbox.run("check then --strict").ok();
}

#[test]
fn the_committed_lock_has_no_stand_in() {
    let Some(data) = shared("data") else { return };
    let lock =
        std::fs::read_to_string(unitsmith_testkit::repository().join("unitsmith.lock")).unwrap();
    let addresses: Vec<_> =
        lock.lines().filter_map(|line| line.strip_prefix("- url: https://")).collect();
    assert!(addresses.len() > 20);
    for (address, set) in addresses.iter().flat_map(|url| [(url, "upstream"), (url, "history")]) {
        let place = data.join(set).join("stand-in").join(address);
        assert!(!place.is_file() && !place.join("index.yaml").exists(), "{address}");
    }
}

#[test]
fn a_plan_for_rancher_takes_the_kubernetes_that_its_metadata_offers() {
    let Some(sandbox) = Sandbox::catalog_with_history() else { return };
    let overlay =
        "extends: with-rancher\nkubernetes: v1.28.12+rke2r1\nunits: {rancher: {version: 2.8.5}}";
    sandbox.write("overlays/prod/overlay.yaml", overlay);
    sandbox.run("lock").ok();
    let plan = sandbox.run("plan prod kubernetes@v1.30 --format json").ok().json();
    let steps = plan["steps"].as_array().unwrap();
    assert_eq!(
        (steps.len(), &steps[0]["moves"]["rancher"]["to"]),
        (3, &"2.9.1".into()),
        "{plan:#}"
    );
    assert!(steps.iter().all(|step| step["verdict"] != "blocked"), "{plan:#}");
}
