//! Times this crate's parser beside `yaml-rust2` and `serde_yaml`, on the YAML files in a folder
//! that all three accept.
//!
//! ```sh
//! cargo run --release -p unitsmith-yaml --example parse_speed -- FOLDER
//! ```

use std::time::Instant;

use serde::Deserialize;
use unitsmith_yaml::{Origin, parse};
use walkdir::WalkDir;
use yaml_rust2::YamlLoader;
use yaml_rust2::parser::{Event, Parser};

const ROUNDS: usize = 7;

/// Says whether it accepts the text.
type Reader = fn(&str) -> bool;

const READERS: [(&str, Reader); 4] = [
    ("unitsmith-yaml, tree", |text| parse(text.as_bytes(), &Origin::local("a.yaml")).is_ok()),
    ("yaml-rust2, events only", |text| {
        let mut parser = Parser::new_from_str(text);
        let mut events = std::iter::from_fn(|| parser.next_token().ok());
        events.any(|(event, _)| event == Event::StreamEnd)
    }),
    ("yaml-rust2, tree", |text| YamlLoader::load_from_str(text).is_ok()),
    ("serde_yaml, tree", |text| {
        serde_yaml::Deserializer::from_str(text)
            .all(|document| serde_yaml::Value::deserialize(document).is_ok())
    }),
];

fn main() {
    let folder = std::env::args().nth(1).expect("name a folder of YAML files");
    let texts: Vec<_> = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "yaml"))
        .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
        .filter(|text| READERS.iter().all(|(_, accepts)| accepts(text)))
        .collect();
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    println!("{} files, {megabytes:.1} MB, the best of {ROUNDS} rounds", texts.len());
    for (name, accepts) in READERS {
        let round = |_| {
            let start = Instant::now();
            assert!(texts.iter().all(|text| accepts(text)));
            start.elapsed()
        };
        let best = (0..ROUNDS).map(round).min().unwrap_or_default();
        println!("{name:24} {:4.0} MB/s", megabytes / best.as_secs_f64());
    }
}
