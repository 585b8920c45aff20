//! A Helm repository whose index links to a registry.

use std::fs;

use unitsmith_model::Digest;
use unitsmith_source::{Fetcher, LockMode, Manifest, Settings, Sources, archive};
use unitsmith_testkit::{Registry, TempDir, write};

use crate::{offline, run, settings, update};

#[test]
fn a_link_into_a_registry_is_locked_cached_mirrored_and_vendored() {
    let Some(registry) = Registry::open() else { return };
    let (home, host) = (TempDir::new().unwrap(), &registry.host);
    let with_mirrors = |more: &str| {
        let mut settings = settings(home.path());
        settings.mirrors = format!("https://={}/,{more}", home.path().display()).parse().unwrap();
        settings.plain_hosts.push(host.clone());
        settings
    };
    let online = || with_mirrors(&format!("oci://registry.example.com/=oci://{host}/"));
    let chart = archive::pack([("shop/Chart.yaml", &b"name: shop\nversion: 1.0.0+b"[..])]).unwrap();
    let place = format!("oci://{host}/charts/shop").parse().unwrap();
    let push = Fetcher::new(online()).registry_to_push(&place).unwrap();
    let config = push.push_blob("application/vnd.cncf.helm.config.v1+json", b"{}").unwrap();
    let layer = push.push_blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", &chart);
    let manifest = Manifest::new(config, vec![layer.unwrap()], serde_json::json!({}));
    push.push_manifest(&manifest, Some("1.0.0_b")).unwrap();

    let list = |link: &str, digest: Digest| {
        let entry = format!("{{version: 1.0.0+b, urls: ['{link}'], digest: {}}}", digest.hex());
        write(home.path().join("example.com/index.yaml"), format!("entries: {{shop: [{entry}]}}"));
    };
    let fetch = |sources: &Sources| {
        let download = sources.chart(&"https://example.com".parse().unwrap(), "shop", "1.x");
        download.map(|download| download.bytes.to_vec())
    };
    let link = "oci://registry.example.com/charts/shop";
    list(link, Digest::of("other"));
    assert!(
        fetch(&update(online())).unwrap_err().to_string().contains("digest that its index lists")
    );
    for (end, digest) in [
        (format!("@{}", manifest.digest()), manifest.digest()),
        (String::new(), Digest::of(&chart)),
        (":1.0.0+b".into(), Digest::of(&chart)),
        (":1.0.0_b".into(), Digest::of(&chart)),
    ] {
        list(&format!("{link}{end}"), digest);
        assert_eq!(fetch(&update(online())).unwrap(), chart, "{end}");
    }

    let first = update(online());
    fetch(&first).unwrap();
    let lock = first.used();
    assert_eq!(lock.entries().next().unwrap().manifest, Some(manifest.digest()));
    assert_eq!(fetch(&run(offline(home.path()), &lock, LockMode::Enforce)).unwrap(), chart);

    let vendored = home.path().join("vendored");
    let rules = first.vendor(&lock, &vendored).unwrap();
    let mut cold = Settings::new(home.path().join("cold"));
    (cold.offline, cold.mirrors) = (true, Vec::from_iter(rules).join(",").parse().unwrap());
    assert_eq!(fetch(&run(cold, &lock, LockMode::Enforce)).unwrap(), chart);

    fs::remove_dir_all(home.path().join("cache")).unwrap();
    let on_disk = format!("oci://registry.example.com/charts={}/example.com", vendored.display());
    assert_eq!(fetch(&update(with_mirrors(&on_disk))).unwrap(), chart);
}
