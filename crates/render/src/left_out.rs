//! The manifests in a unit's folder that its render has not read.
//!
//! A file that no kustomization lists is silently missing from the cluster. The render records what
//! it reads, and this module walks the folder for the rest. It passes over charts, and over files
//! that a template in `unit.yaml` may choose for another version or overlay.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unitsmith_kustomize::KUSTOMIZATION_FILES;
use unitsmith_model::kube::among;
use unitsmith_model::{Code, EntryKind, Finding, Fs};
use unitsmith_workspace::Recipe;
use unitsmith_yaml::{Node, Pos};

const UNIT_FILES: [&str; 2] = ["unit.yaml", "unit.yml"];
const VALUES_FILES: [&str; 2] = ["values.yaml", "values.yml"];

/// The keys of `unit.yaml` whose values name files of the unit.
const NAMING_FILES: &str =
    "kustomize resources bases components patches patchesStrategicMerge path files valuesFiles";

/// One finding for each such file, or for its folder if nothing in that was read.
pub(crate) fn findings<'a>(
    fs: &dyn Fs,
    recipe: &Recipe,
    read: impl Iterator<Item = &'a Path>,
) -> Vec<Finding> {
    let reached = read.flat_map(Path::ancestors).collect();
    let mut search =
        Search { fs, has_chart: recipe.chart.is_some(), reached, visited: BTreeSet::new() };
    let mut names = search.unread(&recipe.folder, "");
    if !names.is_empty() {
        let starts = chosen_by_templates(fs, &recipe.folder);
        let may_be_chosen = |name: &str| {
            starts.iter().any(|start| name.starts_with(start) || start.starts_with(name))
        };
        names.retain(|name| !may_be_chosen(name));
    }
    let finding = |name: String| {
        let is_values = VALUES_FILES.contains(&&*name);
        let list = if is_values { "chart.valuesFiles" } else { "kustomize.resources" };
        let why = if is_values {
            "a chart takes only the values that it is given"
        } else if KUSTOMIZATION_FILES.contains(&&*name) {
            "unit.yaml has `kustomize` or `chart`"
        } else if recipe.chart.is_some() && recipe.kustomize.is_none() {
            "the unit is only its chart"
        } else if recipe.kustomize.is_some() || search.is_listed_in_file(&recipe.folder, &name) {
            "no kustomization lists it"
        } else {
            "only `.yaml` and `.yml` files are taken, and no hidden ones"
        };
        Finding::warning(Code::IgnoredFile, format!("`{name}` is left out: {why}"))
            .about(&name)
            .at(&Pos::new(&fs.origin(&recipe.folder.join(&name)), 0, 0))
            .hint(format!("list it under `{list}` in unit.yaml, or remove it"))
    };
    names.into_iter().map(finding).collect()
}

struct Search<'a> {
    fs: &'a dyn Fs,
    has_chart: bool,
    /// The files that were read, and their folders.
    reached: BTreeSet<&'a Path>,
    /// A link may lead back to a folder above it.
    visited: BTreeSet<PathBuf>,
}

impl Search<'_> {
    /// Names start with `prefix`, and that of a folder ends in a slash.
    fn unread(&mut self, folder: &Path, prefix: &str) -> Vec<String> {
        let mut found = Vec::new();
        for name in self.fs.list(folder).unwrap_or_default() {
            let path = folder.join(&name);
            let Ok(entry) = self.fs.resolve(&path) else { continue };
            let is_reached = [&path, &entry.path]
                .iter()
                .any(|spelling| self.reached.contains(spelling.as_path()));
            if entry.kind == EntryKind::File {
                let is_own = prefix.is_empty() && UNIT_FILES.contains(&&*name);
                let is_values =
                    prefix.is_empty() && self.has_chart && VALUES_FILES.contains(&&*name);
                let is_left =
                    !is_reached && !is_own && (is_values || self.is_manifest(&path, &name));
                found.extend(is_left.then(|| format!("{prefix}{name}")));
            } else if name != ".git"
                && !self.fs.exists(&path.join("Chart.yaml"))
                && self.visited.insert(entry.path)
            {
                let inner = format!("{prefix}{name}/");
                match self.unread(&path, &inner) {
                    unread if is_reached || unread.is_empty() => found.extend(unread),
                    _ => found.push(inner),
                }
            }
        }
        found
    }

    fn is_manifest(&self, path: &Path, name: &str) -> bool {
        let lower = name.to_lowercase();
        let has_object = |all: Vec<Node>| {
            all.iter()
                .any(|document| document.get("kind").and(document.get("apiVersion")).is_some())
        };
        KUSTOMIZATION_FILES.contains(&name)
            || [".yaml", ".yml", ".json"].iter().any(|end| lower.ends_with(end))
                && self.fs.read_yaml(path).is_ok_and(has_object)
    }

    /// A kustomization file above `name` decides what is taken there.
    fn is_listed_in_file(&self, folder: &Path, name: &str) -> bool {
        let mut above = Path::new(name).ancestors().skip(1).map(|inner| folder.join(inner));
        above.any(|ancestor| {
            KUSTOMIZATION_FILES.iter().any(|file| self.fs.exists(&ancestor.join(file)))
        })
    }
}

/// How the paths start that a template or a `when` of `unit.yaml` may give. Another version or another overlay
/// may take what this one does not.
fn chosen_by_templates(fs: &dyn Fs, folder: &Path) -> Vec<String> {
    fn add(node: &Node, names_files: bool, starts: &mut Vec<String>) {
        let start = node.as_str().filter(|_| names_files).and_then(|text| {
            let at = text.find("{{").into_iter().chain(text.find("{%")).min()?;
            Some(text[..at].trim_start_matches("./").into())
        });
        starts.extend(start);
        let conditional = node.get("when").filter(|_| names_files).and(node.str_at(&["path"]));
        starts.extend(
            conditional
                .filter(|path| !path.contains('{'))
                .map(|path| path.trim_start_matches("./").into()),
        );
        node.items().iter().for_each(|item| add(item, names_files, starts));
        for (key, value) in node.entries().filter(|(key, _)| *key != "values") {
            add(value, among(NAMING_FILES, key), starts);
        }
    }
    let mut starts = Vec::new();
    let documents = UNIT_FILES.iter().flat_map(|name| fs.read_yaml(&folder.join(name))).flatten();
    documents.for_each(|unit| add(&unit, false, &mut starts));
    starts
}
