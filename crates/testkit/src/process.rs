//! A server process that lives as long as its test.

use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const STARTUP: Duration = Duration::from_secs(60);

/// A server that a test has started. It ends when it is dropped.
pub struct Process {
    /// Its port on 127.0.0.1.
    pub port: u16,
    child: Child,
}

impl Process {
    /// Starts the server that `command` makes for a free port, and waits until it writes
    /// `listening on` to stderr, as docker-registry and `sshd -e` do.
    ///
    /// A connection that succeeds would not prove that it is up. If another test forks while the
    /// port is being chosen, its child keeps that listener open until it calls `exec`.
    pub fn listening(mut command: impl FnMut(u16) -> Command) -> Self {
        // Another program may take a port between its choice and its use.
        let started = (0..5).find_map(|_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            Self::start(command(port), port)
        });
        started.expect("each port was taken before the server could use it")
    }

    /// `None` if the port is taken.
    fn start(mut command: Command, port: u16) -> Option<Self> {
        let log = NamedTempFile::new().unwrap();
        command.stdout(Stdio::null()).stderr(log.reopen().unwrap());
        let mut process = Self { port, child: command.spawn().unwrap() };
        let deadline = Instant::now() + STARTUP;
        loop {
            // Asked before the log is read, so that the log holds its last words.
            let is_running = process.child.try_wait().unwrap().is_none();
            let said = fs::read_to_string(&log).unwrap().to_lowercase();
            if said.contains("listening on") {
                return Some(process);
            }
            if said.contains("address already in use") {
                return None;
            }
            assert!(is_running && Instant::now() < deadline, "{command:?} did not start:\n{said}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
