//! The reports, from whole reviews. The HTML page is tried in a real browser.

mod browser;
mod fields;
mod formats;

use unitsmith_model::{Object, Release, Unit};
use unitsmith_report::{Masked, Report};
use unitsmith_review::Review;
use unitsmith_yaml::{Origin, parse};

fn unit(name: &str, yaml: &str) -> Unit {
    let mut unit = Unit::new(name);
    let nodes = parse(yaml.as_bytes(), &Origin::local("test.yaml")).unwrap();
    unit.objects = nodes.iter().map(|node| Object::new(node).unwrap()).collect();
    unit
}

fn report(reviews: impl IntoIterator<Item = Review>) -> Report {
    Report::new(Masked::new(reviews), false)
}

fn release(units: impl IntoIterator<Item = Unit>) -> Release {
    let mut release = Release::new("test");
    release.units.extend(units);
    release
}
