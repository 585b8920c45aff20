//! Opens a page in a real browser.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::{folder, tool};

/// The document that Chromium has once it has loaded `page` and run its scripts.
pub fn browse(page: &str) -> Option<String> {
    let mut chromium = Command::new(tool("chromium")?);
    let folder = folder([("page.html", page)]);
    // Chromium refuses to start its sandbox as root.
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    chromium.args(["--headless", "--disable-background-networking", "--dump-dom"]);
    chromium.args(is_root.then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}/profile", folder.path().display()));
    let output = chromium.arg(folder.path().join("page.html")).output().unwrap();
    Some(String::from_utf8_lossy(&output.stdout).into())
}
