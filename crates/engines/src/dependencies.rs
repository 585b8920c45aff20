//! A chart's folder, with the charts that it depends on.
//!
//! Helm renders only what is in a chart's `charts/` folder. A dependency that is not vendored there
//! is fetched, or read from its `file://` path, and added to a copy of the chart. Nothing is
//! written to the folder itself.

use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Fs, Result, normalize};
use unitsmith_yaml::Node;

use crate::helm::{ChartFiles, FETCHED, MAX_BYTES, MAX_FILES};
use crate::host::Host;

const MAX_DEPENDENCY_DEPTH: usize = 8;

/// Does what `helm dependency build` does, with each download under the lock.
pub fn with_dependencies(host: &Host, fs: &dyn Fs, path: &Path) -> Result<ChartFiles> {
    nested(host, fs, path, 0)
}

fn nested(host: &Host, fs: &dyn Fs, path: &Path, depth: usize) -> Result<ChartFiles> {
    let mut chart = ChartFiles::read(fs, path)?;
    let ChartFiles::Folder(files) = &mut chart else { return Ok(chart) };
    let listed = |file: &str| {
        let document =
            fs.read_yaml(&path.join(file)).ok().and_then(|mut documents| documents.pop());
        document.map(|document| document.items_at(&["dependencies"]).to_vec()).unwrap_or_default()
    };
    let (locked, mut added) = (listed("Chart.lock"), Vec::new());
    for (index, wanted) in listed("Chart.yaml").iter().enumerate() {
        let text =
            |node: &Node, key| node.get(key).and_then(Node::text).unwrap_or_default().to_string();
        let (name, repo) = (text(wanted, "name"), text(wanted, "repository"));
        let is_dependency = |entry: &str| {
            let version = entry.strip_prefix(&name).and_then(|rest| rest.strip_prefix('-'));
            entry == name
                || version.is_some_and(|version| {
                    version.trim_start_matches('v').starts_with(char::is_numeric)
                })
        };
        let pinned = locked.get(index).filter(|locked| text(locked, "name") == name);
        let version = text(pinned.unwrap_or(wanted), "version");
        let vendored = fs.list(&path.join("charts")).unwrap_or_default();
        // One chart may be listed under several aliases.
        if repo.is_empty()
            || vendored.iter().any(|entry| is_dependency(entry))
            || added.contains(&(name.clone(), version.clone()))
        {
            continue;
        } else if depth == MAX_DEPENDENCY_DEPTH {
            let message =
                format!("charts depend on each other more than {MAX_DEPENDENCY_DEPTH} deep");
            return Err(Error::input(message).at(wanted.pos()));
        }
        let found = match repo.strip_prefix("file://") {
            Some(local) => nested(host, fs, &normalize(&path.join(local)), depth + 1),
            None => host.chart_archive(&repo, &name, &version).map(ChartFiles::Archive),
        };
        let place = PathBuf::from(format!("{FETCHED}{index}"));
        match found.map_err(|error| error.at(wanted.pos()))? {
            ChartFiles::Archive(bytes) => files.push((place.with_extension("tgz"), bytes.to_vec())),
            ChartFiles::Folder(inner) => {
                files.extend(inner.into_iter().map(|(path, bytes)| (place.join(path), bytes)))
            }
        }
        if files.len() > MAX_FILES
            || files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > MAX_BYTES
        {
            return Err(
                Error::input("the chart is too large with its dependencies").at(wanted.pos())
            );
        }
        added.push((name, version));
    }
    Ok(chart)
}
