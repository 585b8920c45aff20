//! A server process that lives as long as its test.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// A server that a test has started. It ends when it is dropped.
pub struct Process(Child);

impl Process {
    /// Starts `command`, and waits until it `is_ready`.
    pub fn until(command: &mut Command, is_ready: impl Fn() -> bool) -> Self {
        let mut process = Self(command.spawn().unwrap());
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_ready() {
            let running = process.0.try_wait().unwrap().is_none();
            assert!(running && Instant::now() < deadline, "{command:?} did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
