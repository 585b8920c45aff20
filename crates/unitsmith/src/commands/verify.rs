//! `unitsmith verify`: checks a published artifact's signature and digests.
//!
//! It prints the reference with its digest, so that a later step can use exactly what was verified.

use unitsmith_artifact::{Pulled, Signer};
use unitsmith_model::{Error, Result};
use unitsmith_source::Reference;

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::output::{print, say};

/// Verify a published artifact's signature with cosign, and its units against their digests
#[derive(clap::Args)]
pub(crate) struct Args {
    /// oci://HOST/REPOSITORY:TAG
    reference: String,
    /// The public key, in any form that cosign takes [default: UNITSMITH_VERIFY_KEY]
    #[arg(long, conflicts_with = "identity")]
    key: Option<String>,
    /// For a keyless signature: the subject of its certificate
    #[arg(long, requires = "issuer")]
    identity: Option<String>,
    /// For a keyless signature: its OIDC issuer
    #[arg(long, requires = "identity", value_name = "URL")]
    issuer: Option<String>,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let reference: Reference = args.reference.parse().map_err(Error::of_usage)?;
    let keyless = args
        .identity
        .zip(args.issuer)
        .map(|(subject, issuer)| Signer::Identity { subject, issuer });
    let signer = keyless.or(args.key.or_else(environment::verify_key).map(Signer::Key));
    let signer = signer.ok_or_else(|| {
        Error::environment("no signer is named").hint("give --key, or --identity and --issuer")
    })?;
    let pulled = Pulled::new(&app.context()?.fetcher, &reference, Some((&app.cosign(), &signer)))?;
    let pinned = reference.at(pulled.digest);
    let release = pulled.into_artifact()?.release(&reference.to_string())?;
    let exit = app.report(&release.findings);
    if exit == Exit::Fine {
        say(format!("verified {}", release.name));
        print(format!("{pinned}\n"))?;
    }
    Ok(exit)
}
