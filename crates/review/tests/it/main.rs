//! Holds the rules against a real API server.

mod admission;
mod server;

use unitsmith_model::{Object, Release, Unit};
use unitsmith_yaml::{Origin, parse};

fn unit(name: &str, yaml: &str) -> Unit {
    let mut unit = Unit::new(name);
    let nodes = parse(yaml.as_bytes(), &Origin::local("test.yaml")).unwrap();
    unit.objects = nodes.iter().map(|node| Object::new(node).unwrap()).collect();
    unit
}

fn release(units: impl IntoIterator<Item = Unit>) -> Release {
    let mut release = Release::new("test");
    release.units.extend(units);
    release
}
