//! A Flux repository, rendered through the crate's own interface.

use std::path::Path;
use std::sync::Arc;

use unitsmith_engines::Tools;
use unitsmith_flux::{FluxOptions, FluxRenderer, FluxRepository};
use unitsmith_model::{Code, MemoryFs, Release};
use unitsmith_source::{Fetcher, Settings, Sources};
use unitsmith_testkit::TempDir;

fn renderer(cache: &TempDir) -> FluxRenderer {
    let sources = Sources::unlocked(&Fetcher::new(Settings::new(cache.path())));
    FluxRenderer::new(sources, &Tools::new(None))
}

/// A repository with one Kustomization, `a`, whose `spec` also has `more`.
fn release(renderer: &FluxRenderer, more: &str, files: &[(&str, &str)]) -> Release {
    let options = FluxOptions { entry: "cluster".into(), ..FluxOptions::default() };
    let cluster = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: a}}\n\
         spec: {{path: a, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}"
    );
    let files = files.iter().copied().chain([("cluster/a.yaml", cluster.as_str())]);
    let repository = FluxRepository::new(Arc::new(MemoryFs::from_iter(files)), Path::new("/"));
    renderer.release(&repository, &options).unwrap()
}

#[test]
fn a_unit_is_rendered_again_only_if_what_it_read_has_changed() {
    let cache = TempDir::new().unwrap();
    let renderer = renderer(&cache);
    let render = |more| {
        let files = [("a/1.yaml", "{kind: A, metadata: {name: one}}"), more];
        release(&renderer, "", &files).unit("a").unwrap().objects.clone()
    };
    let first = render(("README.md", "first"));
    assert!(render(("README.md", "second"))[0].node().shares(first[0].node()));
    assert_eq!(render(("a/1.yaml", "{kind: A, metadata: {name: new}}"))[0].id().name, "new");
    assert_eq!(render(("a/2.yaml", "{kind: A, metadata: {name: two}}")).len(), 2);
}

#[test]
fn a_value_that_flux_cuts_at_a_comment_is_reported() {
    let cache = TempDir::new().unwrap();
    let render = |value: &str| {
        let files = [("a/1.yaml", "{kind: A, metadata: {name: one}, spec: {to: ['${TO}']}}")];
        let more = format!("postBuild: {{substitute: {{TO: {value:?}}}}}");
        let release = release(&renderer(&cache), &more, &files);
        let to = release.unit("a").unwrap().objects[0].node().items_at(&["spec", "to"])[0].clone();
        (to, release.findings.iter().any(|finding| finding.code == Code::SubstitutionRetyped))
    };
    assert_eq!(render("room #7"), ("room".into(), true));
    assert_eq!(render("'room #7'"), ("room #7".into(), false));
    assert_eq!(render("room#7"), ("room#7".into(), false));
}
