//! A folder to run the binary in, sealed from the user's home, cache, git configuration and tools.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;
use std::{fmt, fs};

use unitsmith_testkit::{TempDir, repository, shared, tool, write};
use walkdir::{DirEntry, WalkDir};

/// Commands run in `ROOT/work`. Beside it are `home`, `cache`, and `bin`, which is all of `PATH`.
pub(crate) struct Sandbox {
    root: PathBuf,
    variables: BTreeMap<String, OsString>,
    _folder: TempDir,
}

impl Sandbox {
    /// Until a mirror is set, `https://HOST/PATH` is the file or repository `../upstream/HOST/PATH`.
    pub(crate) fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        ["work", "home", "bin"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        let sandbox = Self { root: root.clone(), variables: BTreeMap::new(), _folder: folder }
            .env("HOME", root.join("home"))
            .env("PATH", root.join("bin"))
            .env("UNITSMITH_CACHE", root.join("cache"))
            .env("UNITSMITH_MIRROR", format!("https://=file://{}/upstream/", root.display()));
        files.into_iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// The workspace that `init` writes.
    pub(crate) fn starter() -> Self {
        let sandbox = Self::new([]);
        sandbox.run("init").ok();
        sandbox
    }

    /// An empty one, with the mirror of the catalog's upstreams.
    pub(crate) fn mirrored() -> Option<Self> {
        Some(Self::new([]).env("UNITSMITH_MIRROR", mirror(false)?))
    }

    /// [`mirrored`](Self::mirrored), with a copy of this repository's workspace.
    pub(crate) fn catalog() -> Option<Self> {
        let sandbox = Self::mirrored()?;
        for part in ["unitsmith.yaml", "unitsmith.lock", "units", "overlays", "snapshots"] {
            sandbox.copy(&repository().join(part), part);
        }
        Some(sandbox)
    }

    /// [`catalog`](Self::catalog), with every release in the history to move to.
    pub(crate) fn catalog_with_history() -> Option<Self> {
        Some(Self::catalog()?.env("UNITSMITH_MIRROR", history_mirror()?))
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    /// Puts an outside program on the sandbox's `PATH`. `None` if the machine lacks it.
    pub(crate) fn with_tool(self, name: &str) -> Option<Self> {
        std::os::unix::fs::symlink(tool(name)?, self.root.join("bin").join(name)).unwrap();
        Some(self)
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        unitsmith_model::normalize(&self.root.join("work").join(path))
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(self.path(path), content);
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces text that the file must have.
    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.write(path, text.replace(old, new));
    }

    /// Copies a file or a folder in.
    pub(crate) fn copy(&self, from: &Path, to: &str) {
        match from.is_dir() {
            true => files(from)
                .iter()
                .for_each(|(path, bytes)| self.write(&format!("{to}/{path}"), bytes)),
            false => self.write(to, fs::read(from).unwrap()),
        }
    }

    /// Every file below `folder`, by its path from there.
    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files(&self.path(folder))
    }

    /// Any program, in the sandbox's folder and environment.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(".")).env_clear().envs(&self.variables).stdin(Stdio::null());
        command
    }

    /// unitsmith, with `arguments` split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_unitsmith"));
        command.args(arguments.split_whitespace());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.finish(&mut self.command(arguments))
    }

    /// A line of bash, which sees the sandbox's tools and unitsmith.
    pub(crate) fn shell(&self, line: &str) -> Run {
        std::os::unix::fs::symlink(
            env!("CARGO_BIN_EXE_unitsmith"),
            self.root.join("bin/unitsmith"),
        )
        .ok();
        self.finish(self.program(tool("bash").unwrap()).args(["--norc", "-ec", line]))
    }

    /// Runs a command to its end. In what it prints, the sandbox's own path becomes `[ROOT]`.
    pub(crate) fn finish(&self, command: &mut Command) -> Run {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let root = self.root.to_str().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(root, "[ROOT]");
        Run { code: status.code().unwrap_or(-1), stdout: text(&stdout), stderr: text(&stderr) }
    }
}

/// A finished command. It displays as a whole, for `insta::assert_snapshot!`.
pub(crate) struct Run {
    /// -1 if a signal ended it.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    /// stdout or stderr has `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}:\n{self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                write!(f, "--- {name}\n{text}")?;
            }
        }
        Ok(())
    }
}

fn files(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let read = |entry: DirEntry| {
        let bytes = fs::read(entry.path()).ok()?;
        Some((entry.path().strip_prefix(root).unwrap().to_str().unwrap().into(), bytes))
    };
    WalkDir::new(root).follow_links(true).into_iter().flatten().filter_map(read).collect()
}

/// A value for `UNITSMITH_MIRROR` that serves the outside test data under its real URLs. The
/// stand-ins are release assets that were rebuilt, and so are not the published bytes.
pub(crate) fn mirror(stand_ins: bool) -> Option<String> {
    made_mirror(&MIRROR_FLAGS[..usize::from(stand_ins)])
}

/// The same with the stand-ins, and with two years of releases.
pub(crate) fn history_mirror() -> Option<String> {
    made_mirror(&MIRROR_FLAGS)
}

const MIRROR_FLAGS: [&str; 2] = ["--stand-ins", "--history"];

fn made_mirror(flags: &[&str]) -> Option<String> {
    static MADE: [OnceLock<String>; 3] = [const { OnceLock::new() }; 3];
    let script = shared("data/make-mirror")?;
    let make = || {
        let sets = &["upstream", "history"][..flags.len().max(1)];
        let all: Vec<_> = sets.iter().flat_map(|set| files(&script.with_file_name(set))).collect();
        let parts = all.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        let digest = unitsmith_model::Digest::of_parts(parts).hex();
        let name = format!("mirror-{}-{digest}", flags.len());
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if !folder.exists() {
            let staging = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            let mut command = Command::new("bash");
            command.arg(&script).arg(staging.path().join("made"));
            command.args(flags).env("HOME", staging.path());
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            // Another run of the tests may have been quicker.
            assert!(fs::rename(staging.path().join("made"), &folder).is_ok() || folder.exists());
        }
        format!("https://=file://{}/", folder.display())
    };
    Some(MADE[flags.len()].get_or_init(make).clone())
}
