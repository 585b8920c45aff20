//! Repositories that are not the plain kind: with submodules, with SHA-256 ids, or partly fetched.

use unitsmith_model::Fs;
use unitsmith_source::{GitRequest, Provenance, Revision, WorkingTree, commits_between};
use unitsmith_testkit::{commit, folder, git, write};

use crate::git::{change, upstream};
use crate::transports::serve;
use crate::{read, settings, update};

#[test]
fn a_revision_reads_its_submodules_or_names_them() {
    let (home, repo) = upstream();
    let inner = home.path().join("example.com/inner");
    write(inner.join("b"), "one");
    commit(&inner);
    git(&repo, "submodule add --name kept ../inner vendor");
    commit(&repo);
    change(&repo.join("vendor"), "b");
    commit(&repo);
    let content = |at| Revision::open(&repo, at).unwrap().read("/vendor/b".as_ref()).unwrap();
    assert_eq!([content("HEAD~1"), content("HEAD")], [b"one", b"two"]);

    git(home.path(), "clone example.com/repo plain");
    let plain = Revision::open(&home.path().join("plain"), "HEAD").unwrap();
    assert_eq!(plain.read("/base/a".as_ref()).unwrap(), b"one");
    for error in [plain.list("/vendor".as_ref()).err(), plain.read("/vendor/b".as_ref()).err()] {
        assert!(error.unwrap().to_string().contains("the submodule `vendor` cannot be read"));
    }

    git(&repo, "rm vendor");
    commit(&repo);
    assert_eq!(content("HEAD~1"), b"two");
}

#[test]
fn a_remote_submodule_that_is_not_read_is_named() {
    let (home, repo) = upstream();
    write(repo.join("vendor/b"), "inner");
    commit(&repo.join("vendor"));
    commit(&repo);
    let checkout = |submodules| {
        let mut request = GitRequest::new("https://example.com/repo".parse().unwrap(), None, "");
        request.submodules = submodules;
        update(settings(home.path())).checkout(request)
    };
    let undeclared = checkout(true).unwrap().list("/vendor".as_ref()).unwrap_err();
    assert_eq!(undeclared.to_string(), "the submodule `vendor` has no URL in .gitmodules");
    let skipped = checkout(false).unwrap().read("/vendor/b".as_ref()).unwrap_err();
    assert!(skipped.to_string().starts_with("`vendor` is a submodule"));

    write(repo.join(".gitmodules"), "[submodule \"v\"]\npath = vendor\nurl = ../gone\n");
    commit(&repo);
    assert!(checkout(true).err().unwrap().to_string().contains("in the submodule `vendor`"));
}

#[test]
fn a_sha256_repository_is_fetched_read_and_committed_to() {
    let home = folder([("example.com/repo/base/a", "one")]);
    let repo = home.path().join("example.com/repo").canonicalize().unwrap();
    git(&repo, "init --object-format=sha256");
    let old = commit(&repo);
    git(&repo, "tag v1");
    let new = change(&repo, "base/a");
    let served = format!("http://me:pw@{}/repo", serve(repo.clone()).host);
    let sources = update(settings(home.path()));
    for url in [&served, "https://example.com/repo"] {
        for (at, content) in [("v1", "one"), ("main", "two"), (&old, "one")] {
            assert_eq!(read(&sources, url, at, "base/a").unwrap().0, content, "{url} {at}");
        }
        assert_eq!(sources.fetcher().tags(&url.parse().unwrap()).unwrap(), ["v1"]);
    }
    let branch = sources.fetcher().branch(&served.parse().unwrap(), "main").unwrap();
    assert_eq!(branch.tip().as_ref(), Some(&new));

    assert_eq!(Revision::open(&repo, "HEAD~1").unwrap().read("/base/a".as_ref()).unwrap(), b"one");
    assert_eq!(commits_between(&repo, &old, &new).unwrap()[0].id, new);
    assert_eq!(Provenance::of(&repo).revision, Some(format!("sha256:{new}")));
    git(&repo, "config user.name test");
    git(&repo, "config user.email test@example.com");
    write(repo.join("b"), "three");
    WorkingTree::open(&repo).unwrap().commit(&[repo.join("b")], "Add b").unwrap();
    assert_eq!(git(&repo, "show HEAD:b"), "three");
}

#[test]
fn a_partial_clone_is_read_as_far_as_it_goes_and_says_how_to_get_the_rest() {
    let (home, repo) = upstream();
    change(&repo, "base/a");
    git(&repo, "config uploadpack.allowFilter true");
    for (name, filter) in [("blobless", "blob:none"), ("treeless", "tree:0")] {
        git(home.path(), &format!("clone --filter={filter} file://{} {name}", repo.display()));
        let clone = home.path().join(name);
        let content = |at| {
            let revision = Revision::open(&clone, at).map_err(|error| error.to_string())?;
            revision.read("/base/a".as_ref()).map_err(|error| error.to_string())
        };
        assert_eq!(content("HEAD").unwrap(), b"two");
        let as_source =
            read(&update(settings(home.path())), &format!("https://{name}"), "v1", "base/a");
        assert!(as_source.unwrap_err().to_string().contains("partial clone"));
        let error = content("HEAD~1").unwrap_err();
        git(&clone, error.split("`git ").nth(1).unwrap().split('`').next().unwrap());
        assert_eq!(content("HEAD~1").unwrap(), b"one");
    }
}
