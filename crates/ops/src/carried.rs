//! What has to be carried into an air gap for a release, less what an earlier one has brought.
//!
//! The list names each image and each source, and for a source also its files in a vendored mirror,
//! so that a script can copy only those.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use unitsmith_model::{Release, Result, SourceKind, Unit, UnitSource};
use unitsmith_source::Url;

/// The images and sources of a release that the one before it does not need.
pub struct Additions<'a> {
    /// Each as the cluster names it, with the name that it has outside.
    images: BTreeMap<&'a str, &'a str>,
    /// Each with whether Flux itself pulls it.
    sources: BTreeMap<&'a UnitSource, bool>,
}

impl<'a> Additions<'a> {
    /// Without `before`, everything is new.
    pub fn new(before: Option<&Release>, release: &'a Release) -> Self {
        let old_units = || before.into_iter().flat_map(|before| &before.units);
        let old_images: BTreeSet<_> = old_units().flat_map(Unit::images).collect();
        let old_sources: BTreeSet<_> = old_units().flat_map(|unit| &unit.sources).collect();
        let (mut images, mut sources) = (BTreeMap::new(), BTreeMap::new());
        for unit in &release.units {
            let new = unit.images().filter(|image| !old_images.contains(image));
            images.extend(
                new.map(|image| {
                    (image, unit.image_origins.get(image).map_or(image, String::as_str))
                }),
            );
            for source in unit.sources.iter().filter(|source| !old_sources.contains(source)) {
                *sources.entry(source).or_default() |=
                    unit.applier.helm_release().is_some() && source.kind != SourceKind::Http;
            }
        }
        Self { images, sources }
    }

    /// `images`, the `charts` that Flux pulls, and the other `sources`, which only a build reads.
    pub fn json(&self) -> Result<Json> {
        let images =
            self.images.iter().map(|(image, origin)| json!({"image": image, "origin": origin}));
        let (mut charts, mut others) = (Vec::new(), Vec::new());
        for (source, is_pulled) in &self.sources {
            let place = source.url.parse::<Url>()?.in_mirror(source.kind)?;
            let files = match source.kind {
                SourceKind::Chart => vec![
                    format!("{place}/index.yaml"),
                    format!("{place}/{}.tgz", source.digest.hex()),
                ],
                _ => vec![place],
            };
            let mut entry = json!(source);
            entry["files"] = files.into();
            if *is_pulled { &mut charts } else { &mut others }.push(entry);
        }
        Ok(
            json!({"format": 1, "images": Json::from_iter(images), "charts": charts, "sources": others}),
        )
    }
}
