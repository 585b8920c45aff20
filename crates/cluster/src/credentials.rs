//! What proves who we are. It is asked for again when the server stops accepting it.
//!
//! A kubeconfig gives a token, a client certificate, or an `exec` plugin that speaks Kubernetes'
//! `ExecCredential` protocol. The plugin runs only if there is neither of the others.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use crate::fields::Fields;

/// A certificate and its key, as PEM.
pub(crate) type Certificate = (Vec<u8>, Vec<u8>);

#[derive(Clone, Default)]
pub(crate) struct User {
    pub token: Option<String>,
    pub token_file: Option<PathBuf>,
    pub certificate: Option<Certificate>,
    pub plugin: Option<Plugin>,
    /// Headers.
    pub impersonation: Vec<(&'static str, String)>,
}

/// A kubeconfig's `exec`, the folder of that file, and the cluster that it is for.
#[derive(Clone)]
pub(crate) struct Plugin {
    pub exec: Exec,
    pub folder: PathBuf,
    pub cluster: Node,
}

/// How to run a credential plugin.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "`exec`")]
pub(crate) struct Exec {
    api_version: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: Vec<Variable>,
    install_hint: Option<String>,
    interactive_mode: Option<String>,
    provide_cluster_info: bool,
}

#[derive(Clone, Deserialize)]
#[serde(expecting = "an entry of `env`")]
struct Variable {
    name: String,
    value: Option<String>,
}

pub(crate) struct Credentials {
    pub token: Option<String>,
    pub certificate: Option<Certificate>,
}

impl User {
    pub(crate) fn credentials(&self) -> Result<Credentials> {
        let from_file = self.token_file.as_deref().map(read).transpose()?;
        let token = from_file
            .map(|bytes| String::from_utf8_lossy(&bytes).trim().into())
            .or(self.token.clone());
        match &self.plugin {
            Some(plugin) if token.is_none() && self.certificate.is_none() => plugin.run(),
            _ => Ok(Credentials { token, certificate: self.certificate.clone() }),
        }
    }
}

impl Plugin {
    fn run(&self) -> Result<Credentials> {
        let (exec, name) = (&self.exec, self.exec.command.as_deref().unwrap_or_default());
        let failed =
            |why: &str| Error::environment(format!("the credential plugin `{name}` {why}"));
        let interactive =
            exec.interactive_mode.as_deref() != Some("Never") && io::stdin().is_terminal();
        let mut spec = json!({"interactive": interactive});
        if exec.provide_cluster_info {
            spec["cluster"] = json!(self.cluster);
            let mut extensions = self.cluster.list("extensions").iter();
            let own = extensions
                .find(|extension| extension.string("name") == "client.authentication.k8s.io/exec");
            spec["cluster"]["config"] = json!(own.and_then(|extension| extension.get("extension")));
        }
        let version = exec.api_version.as_deref().unwrap_or_default();
        let request = json!({"apiVersion": version, "kind": "ExecCredential", "spec": spec});
        let output =
            Command::new(if name.contains('/') { self.folder.join(name) } else { name.into() })
                .args(&exec.args)
                .envs(
                    exec.env.iter().map(|Variable { name, value }| {
                        (name, value.as_deref().unwrap_or_default())
                    }),
                )
                .env("KUBERNETES_EXEC_INFO", request.to_string())
                .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
                // A plugin may ask its user to open a page.
                .stderr(Stdio::inherit())
                .output()
                .map_err(|cause| {
                    let hint = exec.install_hint.as_deref();
                    hint.into_iter().fold(failed(&format!("cannot be run: {cause}")), Error::hint)
                })?;
        if !output.status.success() {
            return Err(failed(&format!("failed: {}", output.status)));
        }
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let text = |key: &str| {
            answer["status"][key].as_str().filter(|text| !text.is_empty()).map(String::from)
        };
        let certificate = text("clientCertificateData").zip(text("clientKeyData"));
        match (text("token"), certificate) {
            (None, None) => Err(failed("gave neither a token nor a certificate")),
            (token, pair) => Ok(Credentials {
                token,
                certificate: pair.map(|(pem, key)| (pem.into(), key.into())),
            }),
        }
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path)
        .map_err(|cause| Error::environment(format!("cannot read {}: {cause}", path.display())))
}
