//! A real OCI registry for one test, with or without TLS and a login.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Process, TempDir, tool, write};

/// A real OCI registry on loopback, which ends when it is dropped.
pub struct Registry {
    /// With its port.
    pub host: String,
    _process: Process,
    folder: TempDir,
}

impl Registry {
    /// The user that a [guarded](Self::guarded) registry lets in.
    pub const USER: &str = "me";
    /// The password of [`USER`](Self::USER).
    pub const PASSWORD: &str = "correct-horse";

    /// Plain HTTP, with no login. `None` if `docker-registry` is not on `PATH`.
    pub fn open() -> Option<Self> {
        Self::start(TempDir::new().unwrap(), "", "")
    }

    /// HTTPS from a [private authority](Self::authority), with a login.
    pub fn guarded() -> Option<Self> {
        let (htpasswd, openssl, folder) =
            (tool("htpasswd")?, tool("openssl")?, TempDir::new().unwrap());
        let run = |program: &PathBuf, arguments: &str| {
            let output = Command::new(program)
                .args(arguments.split_whitespace())
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        };
        run(&htpasswd, &format!("-Bbc users {} {}", Self::USER, Self::PASSWORD));
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        run(&openssl, &format!("{new} -subj /CN=authority -keyout ca.key -out ca.pem"));
        run(
            &openssl,
            &format!(
                "{new} -subj /CN=registry -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            ),
        );
        let auth = "auth: {htpasswd: {realm: test, path: users}}";
        Self::start(folder, ", tls: {certificate: tls.pem, key: tls.key}", auth)
    }

    fn start(folder: TempDir, http: &str, more: &str) -> Option<Self> {
        let program = tool("docker-registry")?;
        let process = Process::listening(|port| serve(&program, folder.path(), port, http, more));
        Some(Self { host: format!("127.0.0.1:{}", process.port), _process: process, folder })
    }

    /// The PEM file that a client must trust to reach a [guarded](Self::guarded) registry.
    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }
}

/// The command that serves from `folder`. `http` and `more` are added to its configuration.
fn serve(program: &Path, folder: &Path, port: u16, http: &str, more: &str) -> Command {
    let storage = "storage: {filesystem: {rootdirectory: data}}";
    write(
        folder.join("config.yaml"),
        format!("version: 0.1\n{storage}\nhttp: {{addr: '127.0.0.1:{port}'{http}}}\n{more}\n"),
    );
    let mut command = Command::new(program);
    command.args(["serve", "config.yaml"]).current_dir(folder).env_clear();
    command
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_listener_that_holds_the_port_is_not_taken_for_the_registry() {
        let Some(program) = tool("docker-registry") else { return };
        let (folder, mut holder) = (TempDir::new().unwrap(), None);
        let process = Process::listening(|port| {
            if holder.is_none() {
                holder = TcpListener::bind(("127.0.0.1", port)).ok();
            }
            serve(&program, folder.path(), port, "", "")
        });
        assert_ne!(process.port, holder.unwrap().local_addr().unwrap().port());
        TcpStream::connect(("127.0.0.1", process.port)).unwrap();
    }
}
