//! `unitsmith export`: writes a release as a tarball, a bill of materials or a list for an air gap.
//!
//! Nothing is written for a release that has a blocking finding.

use std::collections::BTreeSet;
use std::path::PathBuf;

use unitsmith_model::{Error, Result};
use unitsmith_ops::{Additions, Side};

use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::output::{print, say, write_file};

/// Write an artifact as one tarball, as a CycloneDX bill of materials, or as a list for an air gap
///
/// A FILE of `-` is stdout.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("outputs").required(true).multiple(true)))]
pub(crate) struct Args {
    /// An overlay, or an artifact: a folder, a tarball or oci://REFERENCE
    #[arg(value_name = "OVERLAY|ARTIFACT")]
    side: String,
    /// Write the artifact's files to this .tar.gz, which `publish` and `diff` can read
    #[arg(long, value_name = "FILE", group = "outputs")]
    tarball: Option<PathBuf>,
    /// Write its units, sources and images to this file, as CycloneDX JSON
    #[arg(long, value_name = "FILE", group = "outputs")]
    sbom: Option<PathBuf>,
    /// Write the images and charts that it needs to this file, as JSON. With --from, only the new ones
    #[arg(long, value_name = "FILE", group = "outputs")]
    carry: Option<PathBuf>,
    #[command(flatten)]
    upgrade: Upgrade,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let files = Vec::from_iter([&args.tarball, &args.sbom, &args.carry].into_iter().flatten());
    if files.len() != BTreeSet::from_iter(&files).len() {
        return Err(Error::environment("two of --tarball, --sbom and --carry name the same file"));
    }
    let loader = app.loader()?;
    let side = loader.side(&args.side)?;
    let overlay = if let Side::Overlay { name, .. } = &side { name.as_str() } else { "" };
    let from = args.upgrade.side(&loader, overlay)?;
    // An artifact cannot become an upgrade, but it can be compared with the one before it.
    let is_only_compared = overlay.is_empty() && files.len() == 1 && args.carry.is_some();
    let shipment = loader.shipment(&side, from.as_ref().filter(|_| !is_only_compared))?;
    let exit = app.warn(&shipment.findings);
    if exit != Exit::Fine {
        return Ok(exit);
    }
    let write = |file: &PathBuf, content: &[u8]| {
        if file == "-" {
            return print(content);
        }
        write_file(&app.destination(file)?, content)
            .map(|()| say(format!("wrote {}", file.display())))
    };
    if let Some(file) = &args.tarball {
        write(file, &shipment.artifact()?.to_tarball()?)?;
    }
    if let Some(file) = &args.sbom {
        write(file, format!("{:#}\n", unitsmith_artifact::sbom(&shipment.release)).as_bytes())?;
    }
    if let Some(file) = &args.carry {
        let before = from.map(|from| loader.load(&from, None)).transpose()?;
        write(
            file,
            format!("{:#}\n", Additions::new(before.as_ref(), &shipment.release).json()?)
                .as_bytes(),
        )?;
    }
    Ok(Exit::Fine)
}
