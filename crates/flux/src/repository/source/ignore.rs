//! `.sourceignore` files and a source's `ignore`.
//!
//! They are written as in git, with one difference: each file is judged by the last pattern that
//! matches it or a folder above it, so `!/a/b` brings `b` back although `/*` took `a` away.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unitsmith_model::{EntryKind, Fs};
use unitsmith_source::Memo;
use unitsmith_yaml::Node;

use crate::spec::text;

const ALWAYS: [&str; 4] = [".git", ".gitignore", ".gitmodules", ".gitattributes"];

/// Any pattern of the source's own cancels these.
const UNLESS_CANCELLED: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ \
    .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

static DEFAULTS: LazyLock<Gitignore> = LazyLock::new(|| compile(UNLESS_CANCELLED.split(' ')));

fn compile<'a>(lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    // As in git, a pattern that is malformed matches nothing.
    lines.into_iter().for_each(|line| drop(builder.add_line(None, line)));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// One matcher for each line.
type Patterns = Arc<[Gitignore]>;

fn patterns(text: &str) -> Patterns {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.map(|line| compile([line])).filter(|pattern| !pattern.is_empty()).collect()
}

pub(super) struct IgnoreRules {
    fs: Arc<dyn Fs>,
    top: PathBuf,
    of_spec: Patterns,
    /// A GitRepository's `sparseCheckout`. Empty for all.
    only: Vec<PathBuf>,
    of_folders: Memo<PathBuf, Patterns>,
}

impl IgnoreRules {
    pub(super) fn new(fs: Arc<dyn Fs>, top: &Path, spec: &Node) -> Self {
        let only = spec.items_at(&["sparseCheckout"]).iter();
        let only = only.map(|folder| crate::spec::relative(text(folder, &[])).into()).collect();
        let of_spec = patterns(text(spec, &["ignore"]));
        Self { fs, top: top.into(), of_spec, only, of_folders: Memo::default() }
    }

    /// `path` is from the top of the source.
    pub(super) fn cover(&self, path: &Path, kind: EntryKind) -> bool {
        let is_folder = kind == EntryKind::Folder;
        let is_checked_out = |only: &PathBuf| path.starts_with(only) || only.starts_with(path);
        if path.iter().any(|name| ALWAYS.iter().any(|always| name == *always))
            || !self.only.is_empty() && !self.only.iter().any(is_checked_out)
        {
            return true;
        }
        let read = |folder: &Path| {
            let bytes = self.fs.read(&self.top.join(folder).join(".sourceignore"));
            patterns(&String::from_utf8_lossy(&bytes.unwrap_or_default()))
        };
        let files = path
            .ancestors()
            .skip(1)
            .map(|folder| (folder, self.of_folders.get(folder.into(), || read(folder))));
        let mut lists: Vec<_> =
            [(Path::new(""), self.of_spec.clone())].into_iter().chain(files).collect();
        lists.retain(|(_, list)| !list.is_empty());
        if lists.is_empty() {
            return DEFAULTS.matched_path_or_any_parents(path, is_folder).is_ignore();
        }
        for (folder, list) in lists.iter().filter(|_| path != Path::new("")) {
            let below = path.strip_prefix(folder).unwrap_or(path);
            for pattern in list.iter().rev() {
                match pattern.matched_path_or_any_parents(below, is_folder) {
                    Match::None if is_folder && pattern.num_whitelists() > 0 => return false,
                    Match::None => {}
                    found => return found.is_ignore(),
                }
            }
        }
        false
    }
}
