//! A throwaway kube-apiserver on loopback, with its etcd, for rehearsals and for tests. No controller
//! runs, so no pod starts and no webhook answers. The processes and their files go when the
//! [`Server`] is dropped, and also when this process is killed.
//!
//! ```
//! use unitsmith_apiserver::{Server, Settings};
//!
//! let missing = Server::start(Settings::new("/no/etcd".into(), "/no/kube-apiserver".into()));
//! assert!(missing.err().unwrap().to_string().starts_with("etcd ended"));
//! ```

mod guarded;

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::TcpListener;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::guarded::ChildProcess;

/// etcd asks nobody for a login, so it listens only on sockets in the server's private folder. It
/// wants their names to look like a host and a port.
const STORE: &str = "unix://store:0";
const PEER: &str = "unix://peer:0";

const STARTUP: Duration = Duration::from_secs(180);

/// Which programs a [`Server`] runs, and how.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The absolute path of the `etcd` program.
    pub etcd: PathBuf,
    /// The absolute path of the `kube-apiserver` program.
    pub kube_apiserver: PathBuf,
    /// One CIDR, or two of different families with a comma between them.
    pub service_range: String,
    /// Further arguments for kube-apiserver.
    pub arguments: Vec<String>,
}

impl Settings {
    /// Both paths are absolute.
    pub fn new(etcd: PathBuf, kube_apiserver: PathBuf) -> Self {
        Self { etcd, kube_apiserver, service_range: "10.43.0.0/16".into(), arguments: Vec::new() }
    }
}

/// A running kube-apiserver and its etcd. Dropping it kills both, and deletes their data.
pub struct Server {
    // Fields drop in this order: the server before its store, and both before their files.
    server: Option<ChildProcess>,
    etcd: ChildProcess,
    folder: TempDir,
    settings: Settings,
    port: u16,
    token: String,
}

impl Server {
    /// Returns once the server is ready.
    pub fn start(settings: Settings) -> io::Result<Self> {
        // Another program may take a port between its choice and its use.
        let is_port_taken =
            |cause: &io::Error| cause.to_string().contains("address already in use");
        let mut tries = (0..3).map(|_| Self::start_once(settings.clone()));
        let outcome = tries.find(|outcome| !outcome.as_ref().is_err_and(is_port_taken));
        outcome.unwrap_or_else(|| Err(io::ErrorKind::AddrInUse.into()))
    }

    fn start_once(settings: Settings) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("unitsmith-server-").tempdir()?;
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let (port, mut random) = (TcpListener::bind("127.0.0.1:0")?.local_addr()?.port(), [0; 16]);
        File::open("/dev/urandom")?.read_exact(&mut random)?;
        let token = hex::encode(random);
        fs::write(
            folder.path().join("tokens.csv"),
            format!("{token},admin,admin,system:masters\n"),
        )?;
        fs::write(folder.path().join("kubeconfig"), kubeconfig(port, &token))?;
        let arguments = format!(
            "--data-dir=etcd --listen-client-urls={STORE} --advertise-client-urls={STORE} \
             --listen-peer-urls={PEER} --initial-advertise-peer-urls={PEER} --initial-cluster=default={PEER}"
        );
        let etcd =
            ChildProcess::start("etcd", &settings.etcd, arguments.split(' '), folder.path())?;
        let mut started = Self { server: None, etcd, folder, settings, port, token };
        started.restart()?;
        Ok(started)
    }

    /// Kills kube-apiserver, and starts it again with the same address and data.
    pub fn restart(&mut self) -> io::Result<()> {
        self.server = None;
        // The server makes its own serving key first, and that will do for signing tokens too.
        // The two admission plugins wait for controllers.
        let arguments = format!(
            "--etcd-servers={STORE} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={} \
             --cert-dir=. --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged \
             --service-account-issuer=https://localhost --service-account-key-file=apiserver.key \
             --service-account-signing-key-file=apiserver.key --service-cluster-ip-range={} \
             --service-node-port-range=1-65535 --endpoint-reconciler-type=none \
             --disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
            self.port, self.settings.service_range
        );
        let arguments =
            arguments.split(' ').chain(self.settings.arguments.iter().map(String::as_str));
        let program = &self.settings.kube_apiserver;
        let server = ChildProcess::start("kube-apiserver", program, arguments, self.folder.path())?;
        let deadline = Instant::now() + STARTUP;
        while !self.is_ready() {
            sleep(Duration::from_millis(100));
            self.etcd.check()?;
            server.check()?;
            if Instant::now() > deadline {
                return Err(server.failure(&format!("is not ready after {STARTUP:?}")));
            }
        }
        self.server = Some(server);
        Ok(())
    }

    fn is_ready(&self) -> bool {
        let pem = fs::read(self.folder.path().join("apiserver.crt")).unwrap_or_default();
        let roots = parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let tls = TlsConfig::builder().root_certs(RootCerts::from(roots)).build();
        let config = ureq::Agent::config_builder().proxy(None).tls_config(tls);
        let agent = config.timeout_global(Some(Duration::from_secs(5))).build().new_agent();
        ["readyz", "api/v1/namespaces/default"].iter().all(|path| {
            let request = agent.get(format!("https://127.0.0.1:{}/{path}", self.port));
            request.header("authorization", format!("Bearer {}", self.token)).call().is_ok()
        })
    }

    /// That of kube-apiserver.
    pub fn process_id(&self) -> io::Result<u32> {
        let text = fs::read_to_string(self.folder.path().join("kube-apiserver.pid"))?;
        text.trim().parse().map_err(io::Error::other)
    }

    /// For an administrator.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }
}

fn kubeconfig(port: u16, token: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: local\n\
         clusters: [{{name: local, cluster: {{server: 'https://127.0.0.1:{port}', certificate-authority: apiserver.crt}}}}]\n\
         users: [{{name: local, user: {{token: '{token}'}}}}]\n\
         contexts: [{{name: local, context: {{cluster: local, user: local}}}}]\n"
    )
}
