//! A real OCI registry for one test, with or without TLS and a login.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};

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
        let mut command = Command::new(tool("docker-registry")?);
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = "storage: {filesystem: {rootdirectory: data}}";
        write(
            folder.path().join("config.yaml"),
            format!("version: 0.1\n{storage}\nhttp: {{addr: '{host}'{http}}}\n{more}\n"),
        );
        command.args(["serve", "config.yaml"]).current_dir(&folder).env_clear();
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let _process = Process::until(&mut command, || TcpStream::connect(&host).is_ok());
        Some(Self { host, _process, folder })
    }

    /// The PEM file that a client must trust to reach a [guarded](Self::guarded) registry.
    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }
}
