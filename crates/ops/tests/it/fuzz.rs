//! Damaged input, through everything that reads it. It may be refused, but nothing may panic.
//! `UNITSMITH_SEEDS=FIRST..END` makes the run longer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use unitsmith_flux::{FluxOptions, FluxRenderer, FluxRepository, Unset, expand};
use unitsmith_kustomize::{Engine, GitUrl, Remote};
use unitsmith_model::{Code, Image, MemoryFs, Release, Result, Version, VersionRange};
use unitsmith_render::{Renderer, Tools};
use unitsmith_report::{Masked, Report, Terminal};
use unitsmith_review::Review;
use unitsmith_source::{Fetcher, Lock, Reference, Settings, Sources, Url};
use unitsmith_testkit::{Rng, TempDir, seeds};
use unitsmith_workspace::Workspace;

type Files = &'static [(&'static str, &'static str)];

const OBJECTS: &str = include_str!("fuzz/objects.yaml");
const KUSTOMIZATION: Files = &[
    ("kustomization.yaml", include_str!("fuzz/kustomization.yaml")),
    ("objects.yaml", OBJECTS),
    ("vars.env", "A=1\n# note\nB='two'\n"),
];
const WORKSPACE: Files = &[
    (
        "unitsmith.yaml",
        "format: 1\nname: a\ndefault: edge\nallowedSources: ['https://example.com/']",
    ),
    ("overlays/edge/overlay.yaml", include_str!("fuzz/overlay.yaml")),
    ("units/app/unit.yaml", include_str!("fuzz/unit.yaml")),
    ("units/app/objects.yaml", OBJECTS),
    ("units/base/unit.yaml", "version: v1.8.3+rke2r1"),
    ("units/base/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
];
const FLUX: Files = &[
    ("cluster/all.yaml", include_str!("fuzz/flux.yaml")),
    ("app/objects.yaml", OBJECTS),
    (".sourceignore", "*.md\n!/app/**\n"),
    (".unitsmith-allow", "format: 1\nallow: [{finding: floating-image, because: a test}]"),
];

fn survives(usual: u64, attempt: impl Fn(&mut Rng) + Sync) {
    let panics =
        |seed: &u64| catch_unwind(AssertUnwindSafe(|| attempt(&mut Rng::new(*seed)))).is_err();
    assert_eq!(seeds(usual).into_par_iter().filter(panics).collect::<Vec<_>>(), [0; 0]);
}

/// Loads the files with one of them damaged, and reviews the change in both directions.
fn reviewed(files: Files, load: impl Fn(Arc<MemoryFs>, &Sources) -> Result<Release> + Sync) {
    let cache = TempDir::new().unwrap();
    let mut settings = Settings::new(cache.path());
    settings.offline = true;
    let sources = Sources::unlocked(&Fetcher::new(settings));
    let whole = load(Arc::new(files.iter().copied().collect()), &sources).unwrap();
    let failure = whole.findings.iter().find(|finding| finding.code == Code::BuildFailed);
    assert!(whole.objects().count() > 5 && failure.is_none(), "{failure:?}");
    survives(150, |rng| {
        let chosen = rng.pick(&files.iter().map(|file| file.0).collect::<Vec<_>>());
        let each = |&(path, text): &(_, &str)| {
            (path, if path == chosen { rng.mutate(text) } else { text.into() })
        };
        let fs = Arc::new(files.iter().map(each).collect::<MemoryFs>());
        let reviews = match load(fs, &sources) {
            Ok(damaged) => {
                vec![Review::between(&whole, &damaged), Review::between(&damaged, &whole)]
            }
            Err(error) => vec![Review::failed("damaged", error)],
        };
        let report = Report::new(Masked::new(reviews), false);
        assert!(
            !Terminal::plain().report(&report, "").is_empty() && !report.markdown(2000).is_empty()
        );
    });
}

#[test]
fn a_kustomization() {
    reviewed(KUSTOMIZATION, |fs, sources| {
        Engine::new(fs.clone()).flatten(Path::new("/"), Path::new("")).ok();
        Ok(Renderer::new(fs, sources.clone(), &Tools::new(None)).path(Path::new("/"), "a", false))
    });
}

#[test]
fn a_workspace() {
    reviewed(WORKSPACE, |fs, sources| {
        let plan = Workspace::load(fs.clone(), Path::new("/"))?.plan("edge", None)?;
        Ok(Renderer::new(fs, sources.clone(), &Tools::new(None)).release(&plan))
    });
}

#[test]
fn a_flux_repository() {
    reviewed(FLUX, |fs, sources| {
        let (repository, mut options) =
            (FluxRepository::new(fs, Path::new("/")), FluxOptions::default());
        options.entry = "cluster".into();
        let renderer = FluxRenderer::new(sources.clone(), &Tools::new(None).engines);
        let context = unitsmith_ops::Context::new(sources.fetcher().settings().clone(), None);
        renderer.import(&repository, &options, &context).ok();
        renderer.release(&repository, &options)
    });
}

#[test]
fn addresses_versions_and_expressions() {
    let samples = [
        "git::https://me:pw@example.com:8443/a/b.git//c/d?ref=v1&timeout=1m30s&submodules=false",
        "git@example.com:a/_git/b/c?version=x%2Fy",
        "oci://example.com:5000/a/b:1.0_x@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
        "v1.29.8-rc.1+rke2r10",
        ">=1.8, <1.9 || ~2.x || ^0.3.1-0 || 1.2 - 1.4",
        "${A:=${B:-x}} ${A:1:2} ${#A} ${A//a/b} ${A%%*.[a-c]} ${A^^} $${A}",
        "format: 1\nsources:\n- {url: 'https://example.com/a', ref: v1, kind: git, digest: 'sha256:00'}",
    ];
    survives(5_000, |rng| {
        let sample = rng.pick(&samples);
        let text = rng.mutate(sample);
        let _ = (
            GitUrl::parse(&text),
            Remote::of(&text),
            Image::parse(&text),
            text.parse::<Reference>(),
        );
        let _ = text.parse::<Url>().map(|url| url.to_string());
        let _ =
            text.parse::<Version>().map(|version| version.partial_cmp(&"v1.2".parse().unwrap()));
        let _ = text.parse::<VersionRange>().map(|range| range.matches(&"1.8.3".parse().unwrap()));
        let _ = expand(&text, &|name| (name == "A").then_some("é.ab/c"), Unset::Blank);
        let _ = Lock::read(&MemoryFs::from_iter([("unitsmith.lock", text)]), Path::new("/"));
    });
}
