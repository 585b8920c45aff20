//! A process that cannot outlive this one.
//!
//! No destructor or signal handler runs after SIGKILL, but the kernel does close a dead process's
//! pipes. So a shell starts the program, and waits on a pipe from here.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

/// `$0` is the folder, which gets the program's process id. A line on stdin asks for an orderly
/// end, and the end of stdin means that the owner has died. The shell keeps the owner's stderr
/// open, so that whoever reads that to its end has also waited for the cleaning up.
const GUARD: &str = r#"
trap '' HUP INT TERM
"$@" </dev/null 2>&1 &
echo $! >"$NAME.pid"
exec 3>&2 >/dev/null 2>&1
read -r orderly
kill -9 $!
wait $!
[ -n "$orderly" ] || rm -rf -- "$0"
"#;

const KEPT_LINES: usize = 8;

pub(crate) struct ChildProcess {
    name: &'static str,
    shell: Child,
    last_lines: Arc<Mutex<VecDeque<String>>>,
    /// It ends when the program does.
    reader: JoinHandle<()>,
}

impl ChildProcess {
    /// Runs `program` in `folder`, which is deleted if this process dies.
    pub(crate) fn start<'a>(
        name: &'static str,
        program: &Path,
        arguments: impl Iterator<Item = &'a str>,
        folder: &Path,
    ) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", GUARD]).arg(folder).arg(program).args(arguments).current_dir(folder);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("ETCD_UNSAFE_NO_FSYNC", "true");
        command.env("NAME", name);
        // In a group of its own, the shell is spared what is sent to the owner's.
        let mut shell =
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(shell.stdout.take().expect("it is piped"));
        let last_lines = Arc::<Mutex<VecDeque<String>>>::default();
        let kept = last_lines.clone();
        let reader = thread::spawn(move || {
            for line in output.split(b'\n').map_while(Result::ok) {
                let mut kept = kept.lock().unwrap();
                kept.push_back(String::from_utf8_lossy(&line).into());
                if kept.len() > KEPT_LINES {
                    kept.pop_front();
                }
            }
        });
        Ok(Self { name, shell, last_lines, reader })
    }

    /// Fails if the program has ended.
    pub(crate) fn check(&self) -> io::Result<()> {
        if self.reader.is_finished() { Err(self.failure("ended")) } else { Ok(()) }
    }

    pub(crate) fn failure(&self, what: &str) -> io::Error {
        let lines = self.last_lines.lock().unwrap().make_contiguous().join("\n");
        io::Error::other(format!("{} {what}\n{lines}", self.name))
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        if let Some(mut stdin) = self.shell.stdin.take() {
            stdin.write_all(b"stop\n").ok();
        }
        self.shell.wait().ok();
    }
}
