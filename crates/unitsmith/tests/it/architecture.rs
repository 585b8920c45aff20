//! The shape of the code: which crate may use which, and that no modules form a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use unitsmith_testkit::repository;
use walkdir::WalkDir;

/// The crates that must stay low in the stack, each with all that it may use.
const LAYERS: [(&str, &str); 8] = [
    ("helm", "yaml"),
    ("model", "yaml"),
    ("upstream", "yaml model"),
    ("workspace", "yaml model upstream"),
    ("delivery", "yaml model"),
    ("review", "yaml model delivery upstream"),
    ("report", "yaml model review"),
    ("flux", "yaml model source kustomize engines"),
];

#[test]
fn each_crate_uses_only_those_below_it() {
    for (name, allowed) in LAYERS {
        let manifest =
            fs::read_to_string(repository().join(format!("crates/{name}/Cargo.toml"))).unwrap();
        let needed = manifest.split("[dev-dependencies]").next().unwrap().lines();
        for used in needed.filter_map(|line| line.strip_prefix("unitsmith-")?.split('.').next()) {
            assert!(allowed.split(' ').any(|layer| layer == used), "`{name}` uses `{used}`");
        }
    }
}

/// The code of a file, or of all files in a folder, without tests and comments.
fn code(path: &Path) -> String {
    let paths = WalkDir::new(path).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    sources.map(|path| without_tests_and_comments(&fs::read_to_string(path).unwrap())).collect()
}

fn without_tests_and_comments(text: &str) -> String {
    let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// For each top-level module of a crate, those that it names, be it through the crate's root.
fn uses(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let (word, path) =
        (Regex::new(r"\w+").unwrap(), Regex::new(r"\bcrate::(\{[^;]*|\w+)").unwrap());
    let entries = fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path());
    let mut modules: BTreeMap<_, _> = entries
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_string(), code(&path)))
        .collect();
    let root = modules.remove("lib").or_else(|| modules.remove("main")).unwrap();
    let mut homes: BTreeMap<_, _> =
        modules.keys().map(|name| (name.as_str(), name.as_str())).collect();
    for export in Regex::new(r"use (?:crate::|self::)?(\w+)::([^;]*)").unwrap().captures_iter(&root)
    {
        let (_, [module, names]) = export.extract();
        if modules.contains_key(module) {
            for name in word.find_iter(names) {
                homes.entry(name.as_str()).or_insert(module);
            }
        }
    }
    let named = |(own, code): (&String, &String)| {
        let paths = path.captures_iter(code).map(|found| found.extract::<1>().1[0]);
        let used = paths
            .flat_map(|names| word.find_iter(names))
            .filter_map(|name| homes.get(name.as_str()));
        (own.clone(), used.filter(|home| *home != own).map(ToString::to_string).collect())
    };
    modules.iter().map(named).collect()
}

#[test]
fn no_modules_of_a_crate_form_a_circle() {
    let mut circles = Vec::new();
    for folder in
        fs::read_dir(repository().join("crates")).unwrap().map(|entry| entry.unwrap().path())
    {
        let mut left = uses(&folder.join("src"));
        // What uses nothing that is left, or is used by nothing, is in no circle.
        loop {
            let before = left.clone();
            left.retain(|name, used| {
                used.iter().any(|other| before.contains_key(other))
                    && before.values().any(|others| others.contains(name))
            });
            if left.len() == before.len() {
                break;
            }
        }
        let edges = left.iter().flat_map(|(name, used)| {
            used.iter()
                .filter(|other| left.contains_key(*other))
                .map(move |other| format!("{name}>{other}"))
        });
        let edges = Vec::from_iter(edges).join(" ");
        circles.extend((!left.is_empty()).then(|| format!("{}: {edges}", folder.display())));
    }
    assert!(circles.is_empty(), "{circles:#?}");
}
