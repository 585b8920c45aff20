//! Asks registries whether they have the images that a release newly needs.
//!
//! A registry that cannot be asked is no error of the change. It is reported as unknown, once, which
//! keeps the change from being routine.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
use unitsmith_model::kube::is_placeholder;
use unitsmith_model::{Code, Finding, Object, Release, Result, Severity, Unit};
use unitsmith_review::text::quoted;
use unitsmith_source::{Fetcher, Memo, Reference};

/// Asks for each image once, however many overlays need it.
pub(crate) struct ImageVerifier {
    fetcher: Fetcher,
    answers: Memo<Reference, Result<bool>>,
}

impl ImageVerifier {
    pub(crate) fn new(fetcher: &Fetcher) -> Self {
        Self { fetcher: fetcher.clone(), answers: Memo::default() }
    }

    /// Adds to `release` a finding for each image that `before` did not need, and that is not there.
    pub(crate) fn verify(&self, before: Option<&Release>, release: &mut Release) {
        let known: HashSet<_> =
            before.iter().flat_map(|before| &before.units).flat_map(Unit::images).collect();
        let images = release.units.iter().flat_map(Unit::images);
        let new: BTreeSet<_> =
            images.filter(|image| !known.contains(image) && !is_placeholder(image)).collect();
        let answers: Vec<_> = new.into_par_iter().map(|image| (image, self.ask(image))).collect();
        let (mut missing, mut unasked) = (BTreeSet::new(), BTreeMap::<_, (Vec<_>, _)>::new());
        for (image, answer) in answers {
            match answer {
                Answer::Present => {}
                Answer::Missing => drop(missing.insert(image)),
                Answer::Unknown { host, why } => {
                    unasked.entry(host).or_insert((Vec::new(), why)).0.push(image)
                }
            }
        }
        let mut findings: Vec<_> =
            release.units.iter().flat_map(|unit| not_found(unit, &missing)).collect();
        findings.extend(unasked.into_iter().map(|(host, (images, why))| {
            let message = format!("{host} could not be asked for {}: {why}", quoted(images, 2));
            Finding::note(Code::UnknownValue, message).about(host)
        }));
        release.findings.extend(findings);
    }

    fn ask(&self, image: &str) -> Answer {
        // No registry can have an image under a name that is not valid.
        let Ok(reference) = Reference::of_image(image) else { return Answer::Missing };
        let ask = || self.fetcher.registry(&reference)?.has(&reference);
        match self.answers.get(reference.clone(), ask) {
            Ok(true) => Answer::Present,
            Ok(false) => Answer::Missing,
            Err(error) => {
                Answer::Unknown { host: reference.host().into(), why: error.into_finding().message }
            }
        }
    }
}

enum Answer {
    Present,
    Missing,
    Unknown { host: String, why: String },
}

fn not_found(unit: &Unit, missing: &BTreeSet<&str>) -> Vec<Finding> {
    let finding = |image: &str, severity, user: &str| {
        Finding::new(
            Code::ImageNotFound,
            severity,
            format!("{user} needs `{image}`, which its registry does not have"),
        )
        .in_unit(&unit.name)
        .about(image)
        .hint("correct the tag, or wait until the image is pushed")
    };
    let of_object = |object: &Object, image: &String| {
        let container = object.images().into_iter().find(|node| node.as_str() == Some(image));
        // What only looks like an image may be something else.
        let severity = if container.is_some() { Severity::Error } else { Severity::Warning };
        let pos = container.map_or(object.pos(), |node| node.pos());
        finding(image, severity, &object.id().to_string()).on(object.id()).at(pos)
    };
    let is_missing = |image: &&String| missing.contains(image.as_str());
    let named = unit.objects.iter().flat_map(|object| {
        object.all_images().iter().filter(is_missing).map(|image| of_object(object, image))
    });
    let extra = unit.extra_images.iter().filter(is_missing);
    named
        .chain(extra.map(|image| {
            finding(image, Severity::Error, &format!("`{}`", unit.name)).at(&unit.pos)
        }))
        .collect()
}
