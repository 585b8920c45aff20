//! Git sources on disk, under the lock and the cache.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use unitsmith_model::{Digest, Fault, Fs};
use unitsmith_source::{GitRequest, LockMode, Revision};
use unitsmith_testkit::{TempDir, commit, folder, git, write};

use crate::{offline, read, run, settings, update};

const URL: &str = "https://example.com/repo";

/// A home with a repository whose tag `v1` has `base/a` and `other`.
pub(crate) fn upstream() -> (TempDir, PathBuf) {
    let home = folder([("example.com/repo/base/a", "one"), ("example.com/repo/other", "x")]);
    let repo = home.path().join("example.com/repo");
    commit(&repo);
    git(&repo, "tag --annotate --message v1 v1");
    (home, repo)
}

pub(crate) fn change(repo: &Path, file: &str) -> String {
    write(repo.join(file), "two");
    commit(repo)
}

#[test]
fn the_digest_covers_what_was_read_so_only_that_may_not_move() {
    let (home, repo) = upstream();
    let first = update(settings(home.path()));
    let (_, source) = read(&first, URL, "v1", "base/a").unwrap();
    assert_eq!(source.digest, Digest::of(format!("{}  base/a\n", Digest::of("one").hex())));
    let again =
        || read(&run(settings(home.path()), &first.used(), LockMode::Verify), URL, "v1", "base/a");

    change(&repo, "other");
    git(&repo, "tag --force v1");
    assert_eq!(again().unwrap().1, source);
    change(&repo, "base/a");
    git(&repo, "tag --force v1");
    assert!(again().unwrap_err().to_string().contains("differs from unitsmith.lock"));

    let warm = run(offline(home.path()), &first.used(), LockMode::Enforce);
    assert_eq!(read(&warm, URL, "v1", "base/a").unwrap().0, "one");
}

#[test]
fn only_a_branch_pins_its_commit() {
    let (home, repo) = upstream();
    let first = update(settings(home.path()));
    for at in ["main", "v1"] {
        read(&first, URL, at, "base/a").unwrap();
    }
    let pins: Vec<_> = first.used().entries().map(|entry| entry.commit.clone()).collect();
    assert_eq!(pins, [Some(git(&repo, "rev-parse main")), None]);

    change(&repo, "base/a");
    fs::remove_dir_all(home.path().join("cache")).unwrap();
    let cold = run(settings(home.path()), &first.used(), LockMode::Enforce);
    assert_eq!(read(&cold, URL, "main", "base/a").unwrap().0, "one");
    assert_eq!(read(&update(settings(home.path())), URL, "main", "base/a").unwrap().0, "two");
}

#[test]
fn a_damaged_cache_is_mended_by_any_number_of_runs_at_once() {
    let (home, _) = upstream();
    let first = update(settings(home.path()));
    read(&first, URL, "v1", "base/a").unwrap();
    let hex = Digest::of("one").hex();
    write(home.path().join("cache/v1/blobs").join(&hex[..2]).join(&hex[2..]), "damaged");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let sources = run(settings(home.path()), &first.used(), LockMode::Enforce);
                assert_eq!(read(&sources, URL, "v1", "base/a").unwrap().0, "one");
            });
        }
    });
}

#[test]
fn a_wrong_ref_is_the_inputs_fault_and_a_cold_offline_cache_is_not() {
    let (home, _) = upstream();
    let wrong =
        read(&update(settings(home.path())), URL, "v2", "base/a").unwrap_err().into_finding();
    assert_eq!((wrong.fault, wrong.hint.as_deref()), (Fault::Input, Some("did you mean `v1`?")));
    let cold = read(&update(offline(home.path())), URL, "v1", "base/a").unwrap_err();
    assert_eq!(cold.finding().fault, Fault::Environment);
}

#[test]
fn links_and_submodules_are_followed_inside_the_tree_only() {
    let (home, repo) = upstream();
    write(home.path().join("example.com/inner/b"), "inner");
    commit(&home.path().join("example.com/inner"));
    git(&repo, "submodule add ../inner vendor");
    for (link, target) in [("base/in", "../vendor"), ("out", "../inner/b"), ("loop", "loop")] {
        symlink(target, repo.join(link)).unwrap();
    }
    commit(&repo);
    let request = GitRequest::new(URL.parse().unwrap(), None, "");
    let tree = update(settings(home.path())).checkout(request).unwrap();
    assert_eq!(tree.read("/base/in/b".as_ref()).unwrap(), b"inner");
    assert_eq!(tree.list("/base".as_ref()).unwrap(), ["a", "in"]);
    for path in ["/out", "/loop", "/../other"] {
        assert!(tree.read(path.as_ref()).is_err(), "{path}");
    }
}

#[test]
fn a_revision_is_read_without_a_checkout() {
    let (home, repo) = upstream();
    change(&repo, "base/a");
    let old = Revision::open(&repo.join("base"), "HEAD~1").unwrap();
    assert_eq!(old.read(&old.folder().join("a")).unwrap(), b"one");

    git(home.path(), &format!("clone --depth=1 file://{} shallow", repo.display()));
    let error = Revision::open(&home.path().join("shallow"), "HEAD~1").err().unwrap();
    assert!(error.finding().hint.as_ref().unwrap().contains("git fetch --unshallow"));
}
