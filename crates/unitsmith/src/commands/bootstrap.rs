//! `unitsmith bootstrap`: prints the Flux objects that point a cluster at a published release.
//!
//! It applies nothing. A key or a certificate goes into the output, so a file that holds a private
//! key is refused.

use std::path::PathBuf;

use unitsmith_artifact::{Access, bootstrap};
use unitsmith_model::{Error, Result};

use crate::app::App;
use crate::exit::Exit;
use crate::output::print;

/// Print the Flux source and the root Kustomization that make a cluster pull a release
///
/// Apply them once, to a cluster that runs Flux: `unitsmith bootstrap … | kubectl apply -f -`.
/// The root records the migrations that the cluster starts beyond, so that it never runs them.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An overlay, or an artifact
    #[arg(value_name = "OVERLAY|ARTIFACT")]
    side: String,
    /// Where it is published, as for `publish`
    target: String,
    /// Print only the source, to point a running cluster at another release
    #[arg(long)]
    running: bool,
    /// Follow the newest tag in this range, such as `1.x`
    #[arg(long, value_name = "RANGE")]
    semver: Option<String>,
    /// The Secret, in Flux's namespace, with the credentials for the target
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,
    /// Have Flux accept only what this cosign public key has signed
    #[arg(long, value_name = "FILE")]
    verify_key: Option<PathBuf>,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let loader = app.loader()?;
    let range = args.semver.as_deref().map(str::parse).transpose().map_err(Error::of_usage)?;
    let side = loader.side(&args.side)?;
    let own = loader.outline(&side)?;
    let target = super::publish::target(app, &args.target, &own.name)?;
    let start = (!args.running).then(|| loader.start(&own, &target, range.as_ref())).transpose()?;
    let public = |file: &PathBuf| {
        let unusable =
            |why: String| Error::environment(format!("cannot use {}: {why}", file.display()));
        let text = std::fs::read_to_string(file).map_err(|cause| unusable(cause.to_string()))?;
        match text.contains("PRIVATE KEY") || !text.contains("-----BEGIN") {
            true => Err(unusable("it must hold PEM, and no private key".into())),
            false => Ok(text),
        }
    };
    let hosts = app.context()?.fetcher.settings().plain_hosts.clone();
    let is_plain = hosts.iter().any(|host| args.target.starts_with(&format!("oci://{host}/")));
    let mut access = Access::default();
    (access.secret, access.semver, access.plain_http) =
        (args.secret, args.semver, app.global.plain_http || is_plain);
    access.public_key = args.verify_key.as_ref().map(public).transpose()?;
    access.authority = app.global.ca_file.as_ref().map(public).transpose()?;
    print(bootstrap(&own.flux, &target, &access, start.as_ref())?)?;
    Ok(Exit::Fine)
}
