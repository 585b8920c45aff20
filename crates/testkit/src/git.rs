//! Makes and changes repositories with the real git.
//!
//! git runs without the user's or the system's configuration, so that a test does the same on every
//! machine.

use std::path::Path;
use std::process::Command;

/// The real `git`, sealed from the user's configuration.
pub(crate) fn git_command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    git.env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    git.args(["-c", "init.defaultBranch=main", "-c", "protocol.file.allow=always"]);
    git
}

/// Runs git in `folder`, and returns what it printed. Arguments are split at spaces.
pub fn git(folder: &Path, arguments: &str) -> String {
    let output = git_command(folder).args(arguments.split(' ')).output().unwrap();
    assert!(
        output.status.success(),
        "git {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Commits all that is in `folder`, making a repository there if need be. Returns the commit id.
pub fn commit(folder: &Path) -> String {
    for arguments in ["init", "add --all", "commit --allow-empty --message change"] {
        git(folder, arguments);
    }
    git(folder, "rev-parse HEAD")
}
