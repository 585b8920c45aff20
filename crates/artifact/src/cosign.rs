//! Signatures, through the real `cosign`.
//!
//! A signature is made and checked on a digest, never on a tag, which could move in between. With a
//! key, the public transparency log is neither written nor asked.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use unitsmith_model::{Digest, Error, Result};
use unitsmith_source::Registry;

/// How to run the `cosign` program, in version 2 or 3.
#[derive(Debug, Clone)]
pub struct Cosign {
    /// None if this machine lacks it.
    pub program: Option<PathBuf>,
    /// A PEM file with the registry's certificate authority.
    pub ca_file: Option<PathBuf>,
}

/// Who must have signed an artifact.
#[derive(Debug, Clone)]
pub enum Signer {
    /// A public key, in any form that cosign takes.
    Key(String),
    /// The subject and the issuer of a keyless signature's certificate.
    Identity {
        /// Who signed, such as an email address or the URL of a CI workflow.
        subject: String,
        /// The URL of the OIDC provider that vouched for the subject.
        issuer: String,
    },
}

impl Cosign {
    /// Without a `key`, cosign signs keyless and records that in the public log.
    pub(crate) fn sign(
        &self,
        registry: &Registry,
        digest: Digest,
        key: Option<&str>,
    ) -> Result<()> {
        let mut command = self.command("sign", registry)?;
        // Every release of Flux reads this format. cosign 2 lacks the flags, and ignores the variables.
        command
            .arg("--yes")
            .envs([("COSIGN_NEW_BUNDLE_FORMAT", "false"), ("COSIGN_USE_SIGNING_CONFIG", "false")]);
        if let Some(key) = key {
            command.arg(format!("--key={key}")).arg("--tlog-upload=false");
        }
        Self::run(command, registry, digest)?
            .map_err(|said| Error::environment(format!("cosign could not sign: {said}")))
    }

    pub(crate) fn verify(
        &self,
        registry: &Registry,
        digest: Digest,
        signer: &Signer,
    ) -> Result<()> {
        let mut command = self.command("verify", registry)?;
        command.args(match signer {
            Signer::Key(key) => [format!("--key={key}"), "--insecure-ignore-tlog".into()],
            Signer::Identity { subject, issuer } => [
                format!("--certificate-identity={subject}"),
                format!("--certificate-oidc-issuer={issuer}"),
            ],
        });
        Self::run(command, registry, digest)?.map_err(|said| {
            match ["no matching", "no signatures"].iter().any(|verdict| said.contains(verdict)) {
                true => Error::input(format!("it has no signature by that signer: {said}")),
                false => Error::environment(format!("cosign could not verify it: {said}")),
            }
        })
    }

    fn command(&self, verb: &str, registry: &Registry) -> Result<Command> {
        let missing = || {
            Error::environment("signatures need cosign, which was not found")
                .hint("install cosign 2 or 3")
        };
        let mut command = Command::new(self.program.as_ref().ok_or_else(missing)?);
        command.arg(verb).args(registry.is_plain().then_some("--allow-http-registry"));
        command
            .args(self.ca_file.iter().map(|file| format!("--registry-cacert={}", file.display())));
        // Any user can read a process's arguments. cosign finds Docker's tokens by itself.
        if let Some((user, password)) = registry.login()?.filter(|(user, _)| user != "<token>") {
            command.env("COSIGN_REGISTRY_USERNAME", user).env("COSIGN_REGISTRY_PASSWORD", password);
        }
        Ok(command)
    }

    /// The inner error is cosign's complaint.
    fn run(
        mut command: Command,
        registry: &Registry,
        digest: Digest,
    ) -> Result<Result<(), String>> {
        let output =
            command.arg(format!("{}@{digest}", registry.name())).stdin(Stdio::null()).output();
        let output =
            output.map_err(|cause| Error::environment(format!("cannot run cosign: {cause}")))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let line =
            said.lines().find_map(|line| line.strip_prefix("Error: ")).or(said.lines().last());
        Ok(if output.status.success() { Ok(()) } else { Err(line.unwrap_or_default().into()) })
    }
}
