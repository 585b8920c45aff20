//! Files and charts, from a mirror on disk and over HTTP.

use std::time::Duration;

use unitsmith_model::{Digest, Fault, Fs, MemoryFs};
use unitsmith_source::{DiskFs, Lock, LockMode};
use unitsmith_testkit::{Server, TempDir, folder, reply, write};

use crate::{offline, run, settings, update};

#[test]
fn a_locked_file_comes_from_the_cache_and_other_content_is_refused() {
    let home = folder([("example.com/a.yaml", "one")]);
    let url = "https://example.com/a.yaml".parse().unwrap();
    let first = update(settings(home.path()));
    first.file(&url).unwrap();
    let lock = MemoryFs::from_iter([("unitsmith.lock", first.used().to_yaml())]);
    let lock = Lock::read(&lock, "/".as_ref()).unwrap();
    assert_eq!(lock, first.used());

    write(home.path().join("example.com/a.yaml"), "two");
    let warm = run(offline(home.path()), &lock, LockMode::Enforce);
    assert_eq!(&*warm.file(&url).unwrap().bytes, b"one");
    let moved = run(settings(home.path()), &lock, LockMode::Verify).file(&url).unwrap_err();
    assert!(moved.to_string().contains("differs from unitsmith.lock"), "{moved}");
    let unlocked = warm.file(&"https://example.com/b.yaml".parse().unwrap()).unwrap_err();
    assert_eq!(unlocked.to_string(), "https://example.com/b.yaml is not in unitsmith.lock");
    assert_eq!(unlocked.finding().fault, Fault::Input);
}

#[test]
fn a_newer_lock_is_refused() {
    let fs = MemoryFs::from_iter([("unitsmith.lock", "format: 2")]);
    let error = Lock::read(&fs, "/".as_ref()).unwrap_err();
    assert!(error.to_string().starts_with("unitsmith.lock:1: the lock has format 2"), "{error}");
}

#[test]
fn an_entry_of_the_lock_may_have_new_keys_but_must_have_the_old() {
    let read = |entry: &str| {
        let text = format!("format: 1\nsources:\n- {{url: u, ref: 1.10, novelty: [1], {entry}}}");
        Lock::read(&MemoryFs::from_iter([("unitsmith.lock", text)]), "/".as_ref())
    };
    let lock = read(&format!("kind: git, digest: '{}'", Digest::of("a"))).unwrap();
    assert_eq!(lock.entries().next().unwrap().to_string(), "u at 1.10");
    for (entry, wanted) in [
        ("kind: git", "unitsmith.lock:3: this entry of the lock needs `digest`"),
        ("kind: svn", "unitsmith.lock:3: `kind` must be `"),
    ] {
        let error = read(entry).unwrap_err().to_string();
        assert!(error.starts_with(wanted), "{error}");
    }
}

#[test]
fn a_chart_is_found_by_version_or_range_and_checked_against_its_index() {
    let index = format!(
        "entries:\n  shop:\n  - {{version: 1.2.0, urls: [a.tgz], digest: {}}}\n  \
         - {{version: 1.10.0, urls: ['https://example.com/b.tgz']}}\n  \
         - {{version: 1.11.0-rc.1, urls: [c.tgz], digest: {0}}}\n",
        Digest::of("a").hex()
    );
    let home = folder([
        ("example.com/charts/index.yaml", index.as_str()),
        ("example.com/charts/a.tgz", "a"),
        ("example.com/b.tgz", "b"),
        ("example.com/charts/c.tgz", "c"),
    ]);
    let sources = update(settings(home.path()));
    let chart = |name, version| {
        sources.chart(&"https://example.com/charts".parse().unwrap(), name, version)
    };
    assert_eq!(&*chart("shop", "1.2.0").unwrap().bytes, b"a");
    assert_eq!(&*chart("shop", "1.x").unwrap().bytes, b"b");
    assert!(
        chart("shop", "1.11.0-rc.1")
            .unwrap_err()
            .to_string()
            .contains("digest that its index lists")
    );
    assert_eq!(
        chart("shpo", "1").unwrap_err().finding().hint.as_deref(),
        Some("did you mean `shop`?")
    );
}

#[test]
fn passing_failures_are_retried_a_bounded_number_of_times() {
    let home = TempDir::new().unwrap();
    let server = Server::start(|request| match request.index {
        0 => reply("429 Slow Down\r\nretry-after: 0", ""),
        1 => b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\ncut".to_vec(),
        2 => reply("200 OK", "whole"),
        _ => reply("503 Unavailable", ""),
    });
    let get = |path| {
        update(settings(home.path()))
            .file(&format!("http://{}/{path}", server.host).parse().unwrap())
    };
    assert_eq!(&*get("a").unwrap().bytes, b"whole");
    assert_eq!(get("b").unwrap_err().finding().fault, Fault::Environment);
    assert_eq!(server.heads().len(), 6);
}

#[test]
fn a_silent_server_times_out() {
    let home = TempDir::new().unwrap();
    let url = format!("http://{}/a", Server::start(|_| Vec::new()).host);
    let mut impatient = settings(home.path());
    impatient.timeout = Duration::from_millis(50);
    let sources = update(impatient);
    assert!(sources.file(&url.parse().unwrap()).unwrap_err().to_string().contains("timeout"));
    assert!(crate::read(&sources, &url, "v1", "a").unwrap_err().to_string().contains("silent"));
}

#[test]
fn credentials_reach_only_their_host_and_no_lock() {
    let home = TempDir::new().unwrap();
    let other = Server::start(|_| reply("200 OK", "content"));
    let location = format!("302 Found\r\nlocation: http://{}/b", other.host);
    let own = Server::start(move |_| reply(&location, ""));
    let sources = update(settings(home.path()));
    sources.file(&format!("http://me:pw@{}/a?token=abc", own.host).parse().unwrap()).unwrap();
    assert!(own.heads()[0].contains("Basic bWU6cHc=") && own.heads()[0].contains("token=abc"));
    assert!(!other.heads()[0].to_lowercase().contains("authorization"));
    assert!(sources.used().to_yaml().contains(&format!("url: http://{}/a?token=***\n", own.host)));
}

#[test]
fn sources_outside_the_allow_list_are_refused() {
    let home = folder([("example.com/team/a", ""), ("example.com/team2/a", "")]);
    let mut strict = settings(home.path());
    strict.allowed = Some(vec!["https://example.com/team".into()]);
    let sources = update(strict);
    let get = |path| sources.file(&format!("https://example.com/{path}").parse().unwrap());
    assert!(get("team/a").is_ok());
    assert!(
        get("team2/a").is_err()
            && get("team/../team2/a").is_err()
            && get("team/%2e%2e/team2/a").is_err()
    );
}

#[test]
fn a_confined_disk_follows_no_link_out() {
    let home = folder([("secret", ""), ("repo/ws/a.yaml", ""), ("repo/b.yaml", "")]);
    let ws = home.path().canonicalize().unwrap().join("repo/ws");
    std::os::unix::fs::symlink("../../secret", ws.join("link")).unwrap();
    let fs = DiskFs::new(&ws).confined_to(&ws.join(".."));
    assert!(fs.read(&ws.join("../b.yaml")).is_ok());
    assert!(fs.read(&ws.join("link")).is_err() && fs.read(&ws.join("../../secret")).is_err());
    assert_eq!(fs.origin(&ws.join("../b.yaml")), unitsmith_yaml::Origin::local("../b.yaml"));
}
