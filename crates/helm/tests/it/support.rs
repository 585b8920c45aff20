//! Loading charts from disk or from text, and running the real helm.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use unitsmith_helm::{Chart, Error, Ignore, Layer, Options, Rendered, Selection, SetKind, Trace};
use unitsmith_yaml::{Origin, Pos};
use walkdir::{DirEntry, WalkDir};

/// The chart in a folder.
pub(crate) fn load(folder: &Path) -> Result<Chart, Error> {
    let rules = fs::read(folder.join(".helmignore")).unwrap_or_default();
    let ignore = Ignore::parse(&rules, &Origin::local(".helmignore"))?;
    let name = |entry: &DirEntry| entry.path().strip_prefix(folder).unwrap().display().to_string();
    let files: Vec<_> = WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !ignore.ignores(&name(entry), entry.file_type().is_dir()))
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| (name(&entry), fs::read(entry.path()).unwrap()))
        .collect();
    Chart::load(files, &|name| Origin::local(name))
}

/// Renders what `helm template ARGUMENTS` names, when it is run in `folder`.
pub(crate) fn render(
    folder: &Path,
    arguments: &[String],
    trace: Trace,
) -> Result<(Rendered, Selection), Error> {
    let (mut options, mut selection) =
        (Options { trace, ..Options::default() }, Selection::default());
    options.release.name = arguments[0].clone();
    let (mut layers, mut rest) = (Vec::new(), arguments[2..].iter());
    while let Some(flag) = rest.next() {
        let mut value = || rest.next().unwrap().clone();
        let mut set = |kind| Layer::set(kind, &value(), &Pos::new(&Origin::local(flag), 0, 0));
        match &**flag {
            "--set-json" => layers.push((1, set(SetKind::Json)?)),
            "--set" => layers.push((2, set(SetKind::Typed)?)),
            "--set-string" => layers.push((3, set(SetKind::String)?)),
            "--set-literal" => layers.push((4, set(SetKind::Literal)?)),
            "-f" => {
                let file = value();
                layers.push((
                    0,
                    Layer::parse(&fs::read(folder.join(&file)).unwrap(), &Origin::local(file))?,
                ));
            }
            "-n" | "--namespace" => options.release.namespace = value(),
            "--kube-version" => options.capabilities.kube_version = value(),
            "--api-versions" => {
                options.capabilities.api_versions.extend(value().split(',').map(String::from))
            }
            "--is-upgrade" => options.release.is_upgrade = true,
            "--include-crds" => selection.include_crds = true,
            other => panic!("the tests do not know {other}"),
        }
    }
    layers.sort_by_key(|(rank, _)| *rank);
    let layers: Vec<_> = layers.into_iter().map(|(_, layer)| layer).collect();
    let rendered =
        load(&folder.join(&arguments[1]))?.render(&Options { values: &layers, ..options })?;
    Ok((rendered, selection))
}

/// What `helm template ARGUMENTS` prints in `folder`, or its complaint.
pub(crate) fn helm(program: &Path, folder: &Path, arguments: &[String]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", "/nonexistent").env("TZ", "UTC").current_dir(folder);
    let output = command.arg("template").args(arguments).output().unwrap();
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// Runs `check` on each case, two at a time, and fails with all the complaints.
pub(crate) fn check_all<T: Sync>(cases: &[T], check: impl Fn(&T) -> Result<(), String> + Sync) {
    let half = |first: usize| {
        cases.iter().skip(first).step_by(2).filter_map(|case| check(case).err()).collect()
    };
    let complaints: Vec<Vec<String>> = thread::scope(|scope| {
        let other = scope.spawn(|| half(1));
        vec![half(0), other.join().unwrap()]
    });
    let complaints = complaints.concat();
    assert!(
        complaints.is_empty(),
        "{} of {} cases fail:\n{}",
        complaints.len(),
        cases.len(),
        complaints.join("\n")
    );
}

/// The first line at which two outputs differ.
pub(crate) fn difference(ours: &[u8], theirs: &[u8]) -> String {
    let [ours, theirs] = [ours, theirs].map(String::from_utf8_lossy);
    let mut pairs =
        ours.split('\n').chain(["(end)"]).zip(theirs.split('\n').chain(["(end)"])).enumerate();
    let (index, (ours, theirs)) = pairs.find(|(_, (a, b))| a != b).unwrap_or_default();
    format!("line {}:\n  ours: {ours:.300}\n  helm: {theirs:.300}", index + 1)
}

/// A chart named `demo` of these files. It gets a `Chart.yaml` if they have none.
pub(crate) fn chart(files: &[(&str, &str)]) -> Chart {
    let standard = [("Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}")];
    let files =
        standard.iter().chain(files).map(|(name, text)| (name.to_string(), text.as_bytes().into()));
    Chart::load(files.collect(), &|name| Origin::local(name)).unwrap()
}

/// The values of a file named `mine.yaml`.
pub(crate) fn values(text: &str) -> Layer {
    Layer::parse(text.as_bytes(), &Origin::local("mine.yaml")).unwrap()
}

/// A chart of one template, `templates/a.yaml`, rendered with everything traced.
pub(crate) fn traced(template: &str, layers: &[Layer]) -> Result<Rendered, Error> {
    chart(&[("templates/a.yaml", template)]).render(&Options {
        values: layers,
        trace: Trace::ALL,
        ..Options::default()
    })
}
