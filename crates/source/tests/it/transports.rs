//! Fetches from the real `git upload-pack`, behind HTTP.

use std::path::PathBuf;

use unitsmith_model::Fault;
use unitsmith_source::{Fetcher, GitRequest, Sources};
use unitsmith_testkit::{Server, git};

use crate::git::{change, upstream};
use crate::{offline, read, settings, update};

pub(crate) fn serve(repo: PathBuf) -> Server {
    Server::start(move |request| request.serve_git(&repo))
}

#[test]
fn fetches_a_tag_a_branch_and_a_commit_with_credentials() {
    let (home, repo) = upstream();
    let old = git(&repo, "rev-parse HEAD");
    change(&repo, "base/a");
    let host = serve(repo).host;
    let mut trusted = settings(home.path());
    trusted.credentials = format!("http://{host}=me:pw").parse().unwrap();
    let sources = update(trusted);
    let url = format!("http://{host}/repo");
    for (at, content) in
        [("v1", "one"), ("main", "two"), ("HEAD", "two"), (&old, "one"), (&old[..8], "one")]
    {
        assert_eq!(read(&sources, &url, at, "base/a").unwrap().0, content, "{at}");
    }
    assert_eq!(sources.fetcher().tags(&url.parse().unwrap()).unwrap(), ["v1"]);
    assert_eq!(read(&sources, &url, "v9", "base/a").unwrap_err().finding().fault, Fault::Input);
}

#[test]
fn a_wrong_password_fails_and_is_not_shown() {
    let (home, repo) = upstream();
    let host = serve(repo).host;
    let url = format!("http://me:hunter2@{host}/repo");
    let error = read(&update(settings(home.path())), &url, "v1", "base/a").unwrap_err();
    assert_eq!(
        error.to_string(),
        format!(
            "cannot fetch http://{host}/repo at v1: \
             the server accepted none of the credentials, or has no such repository"
        )
    );
}

#[test]
fn an_unlocked_tag_is_fetched_again_only_if_it_has_moved() {
    let (home, repo) = upstream();
    let server = serve(repo.clone());
    let unlocked = |settings, url: &str| {
        read(&Sources::unlocked(&Fetcher::new(settings)), url, "v1", "base/a").unwrap().0
    };
    let fetches = || server.heads().iter().filter(|head| head.starts_with("POST")).count();
    let served = format!("http://me:pw@{}/repo", server.host);
    let urls = [served.as_str(), "https://example.com/repo"];
    assert_eq!(urls.map(|url| unlocked(settings(home.path()), url)), ["one"; 2]);
    let first = fetches();
    assert_eq!((unlocked(settings(home.path()), &served).as_str(), fetches()), ("one", first));

    change(&repo, "base/a");
    git(&repo, "tag --force v1");
    let requests = server.heads().len();
    assert_eq!(urls.map(|url| unlocked(offline(home.path()), url)), ["one"; 2]);
    assert_eq!(server.heads().len(), requests);
    assert_eq!(urls.map(|url| unlocked(settings(home.path()), url)), ["two"; 2]);

    std::fs::remove_dir_all(&repo).unwrap();
    assert_eq!(unlocked(settings(home.path()), urls[1]), "two");
}

#[test]
fn the_start_of_a_commit_id_can_be_refused() {
    let (home, repo) = upstream();
    let id = git(&repo, "rev-parse HEAD");
    git(&repo, &format!("tag {}", &id[..9]));
    let checkout = |at: &str| {
        let mut request =
            GitRequest::new("https://example.com/repo".parse().unwrap(), Some(at.into()), "");
        request.abbreviations = false;
        update(settings(home.path())).checkout(request).err()
    };
    assert!(checkout(&id[..8]).unwrap().finding().hint.as_ref().unwrap().contains(&id));
    assert!(checkout(&id).is_none() && checkout(&id[..9]).is_none());
}
