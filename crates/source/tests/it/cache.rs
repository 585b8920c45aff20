//! Who can read the cache.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use unitsmith_testkit::write;
use walkdir::WalkDir;

use crate::git::upstream;
use crate::{read, settings, update};

fn all_in(path: &Path) -> Vec<PathBuf> {
    WalkDir::new(path).into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_cache_is_private_also_if_it_was_made_open() {
    let (home, _) = upstream();
    let cache = home.path().join("cache");
    let fetch = || {
        read(&update(settings(home.path())), "https://example.com/repo", "v1", "base/a").unwrap()
    };
    let assert_private = || {
        for path in all_in(&cache) {
            assert_eq!(
                mode(&path),
                if path.is_dir() { 0o700 } else { 0o600 },
                "{}",
                path.display()
            );
        }
    };
    let open = || {
        for path in all_in(&cache) {
            let mode = if path.is_dir() { 0o755 } else { 0o644 };
            fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        }
    };
    fetch();
    assert_private();
    open();
    fetch();
    assert_private();

    write(cache.join("not-ours"), "");
    open();
    fetch();
    assert_eq!([mode(&cache), mode(&cache.join("v1"))], [0o755, 0o700]);
}
