use std::path::PathBuf;

use unitsmith_model::{Error, Result};
use unitsmith_ops::Side;

use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::output::{print, say, write_file};

/// Write an artifact as one tarball, or as a CycloneDX bill of materials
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
    #[command(flatten)]
    upgrade: Upgrade,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    if args.tarball == args.sbom {
        return Err(Error::environment("--tarball and --sbom name the same file"));
    }
    let loader = app.loader()?;
    let side = loader.side(&args.side)?;
    let overlay = if let Side::Overlay { name, .. } = &side { name.as_str() } else { "" };
    let shipment = loader.shipment(&side, args.upgrade.side(&loader, overlay)?.as_ref())?;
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
    Ok(Exit::Fine)
}
