//! `unitsmith publish`: pushes releases to a registry or a git branch.
//!
//! It goes in stages, and each covers every overlay before the next begins: build and check, review
//! against what the target holds, a dry run if there are several targets, and the push. So a
//! refusal comes before anything is published.

use std::collections::HashSet;

use unitsmith_artifact::{Publication, Target};
use unitsmith_model::{Error, Result};
use unitsmith_ops::{Loader, Replaces, Side, Succession};
use unitsmith_source::Provenance;

use crate::app::{App, Sharding, Upgrade};
use crate::exit::Exit;
use crate::output::{print, say};

/// Push an artifact to a registry or a git branch, for Flux to pull
///
/// The release is built and reviewed as an upgrade from the one that it replaces: what the tag or the
/// branch holds, or else the overlay's newest earlier release in the repository.
///
/// Prints the reference with its digest, or the commit. Publishing the same content again changes
/// nothing.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An overlay, `@.` for every overlay, or an artifact: a folder, a tarball or oci://REFERENCE
    #[arg(value_name = "OVERLAY|ARTIFACT")]
    side: String,
    /// oci://HOST/REPOSITORY:TAG, or REPOSITORY#BRANCH with a git URL, remote or path. `{overlay}`
    /// stands for the overlay's name
    target: String,
    #[command(flatten)]
    upgrade: Upgrade,
    /// Publish it as an install, whatever it replaces: with no review of the upgrade, and no migration
    #[arg(long, conflicts_with = "from")]
    reinstall: bool,
    /// The tag may be moved from other content, as `latest` is
    #[arg(long)]
    moving: bool,
    /// Sign with cosign before the tag is set: keyless, unless there is a --key
    #[arg(long)]
    sign: bool,
    /// The private key, in any form that cosign takes. Its password is in COSIGN_PASSWORD
    #[arg(long, requires = "sign")]
    key: Option<String>,
    /// The source to record [default: the URL of the git remote `origin`]
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The revision to record [default: sha1:COMMIT]
    #[arg(long)]
    revision: Option<String>,
    #[command(flatten)]
    sharding: Sharding,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.sharding.apply(app);
    let loader = app.loader()?;
    let named = loader.side(&args.side)?;
    let sides = loader.each(&named)?;
    // What is wrong with a release by itself is found before the target is asked anything.
    let shipments = sides.iter().map(|side| loader.shipment(side, None));
    let shipments = shipments.collect::<Result<Vec<_>>>()?;
    let findings = || shipments.iter().flat_map(|shipment| &shipment.findings);
    if !args.upgrade.is_named() && app.exit(findings()) != Exit::Fine {
        return Ok(refused(app.warn(findings())));
    }
    let mut targets = Vec::new();
    for release in shipments.iter().map(|shipment| &shipment.release) {
        let target = target(app, &args.target, &release.name)?;
        target.check_fits(&release.flux).map_err(|error| error.context(&release.name))?;
        targets.push(target);
        if release.flux.root.is_none()
            && release.units.iter().any(|unit| !unit.depends_on.is_empty())
        {
            say(format!(
                "note: `{}` has no `flux.root`, so an upgrade may start in the previous release's order",
                release.name
            ));
        }
    }
    if targets.iter().collect::<HashSet<_>>().len() < targets.len() {
        return Err(
            Error::environment("several overlays have one target").hint("put {overlay} in it")
        );
    }

    let (mut successions, mut failures) = (Vec::new(), Vec::new());
    for ((side, alone), target) in sides.iter().zip(shipments).zip(&targets) {
        let replaces = match args.upgrade.side(&loader, &alone.release.name)? {
            Some(from) => Replaces::Side(from),
            None if args.reinstall => Replaces::Nothing,
            None => Replaces::Published,
        };
        match loader.succession((side, alone), target, &replaces, args.moving) {
            Ok(succession) => successions.push(succession),
            Err(error) => {
                failures.push(error.context(format!("cannot publish to {target}")).into_finding())
            }
        }
    }
    let findings = successions.iter().flat_map(|succession| &succession.shipment.findings);
    let exit = app.warn(failures.iter().chain(findings));
    if exit != Exit::Fine {
        for Succession { shipment, replaced, .. } in &successions {
            if !replaced.is_empty() && app.exit(&shipment.findings) != Exit::Fine {
                say(format!("{} cannot replace {}", shipment.release.name, replaced.join(" and ")));
            }
        }
        return Ok(refused(exit));
    }

    let provenance = provenance(app, &loader, &args, &named)?;
    let mut how = Publication::new(&app.context()?.fetcher, provenance);
    how.moving = args.moving;
    how.signing = args.sign.then(|| (app.cosign(), args.key.clone()));
    let mut publish = |succession: &Succession, target, dry_run| {
        (how.dry_run, how.reviewed) = (dry_run, succession.found.clone());
        how.original = succession.shipment.original.clone();
        succession.shipment.artifact()?.publish(target, &how)
    };
    // One refusal must not leave half of a fleet on the new release.
    for (succession, target) in successions.iter().zip(&targets).filter(|_| targets.len() > 1) {
        failures.extend(publish(succession, target, true).err().map(Error::into_finding));
    }
    if !failures.is_empty() {
        return Ok(refused(app.report(&failures)));
    }
    for (succession, target) in successions.iter().zip(&targets) {
        match publish(succession, target, false) {
            Ok(published) => {
                print_outcome(succession, published.changed);
                print(format!("{target}@{}\n", published.id))?;
            }
            Err(error) => failures.push(error.into_finding()),
        }
    }
    Ok(app.report(&failures))
}

fn refused(exit: Exit) -> Exit {
    say("nothing was published");
    exit
}

fn print_outcome(Succession { shipment, replaced, retired, .. }: &Succession, changed: bool) {
    let name = &shipment.release.name;
    if !changed {
        return say(format!("{name} is published already"));
    }
    retired.iter().for_each(|unit| say(format!("retired the migration `{unit}`")));
    say(match replaced.is_empty() {
        true => format!("published {name} as an install"),
        false => format!("published {name} as an upgrade from {}", replaced.join(" and ")),
    });
}

/// The target for `overlay`. A repository's path starts in the current folder if it exists there,
/// and else in the workspace.
pub(super) fn target(app: &App, pattern: &str, overlay: &str) -> Result<Target> {
    let text = pattern.replace("{overlay}", overlay);
    let path = text.rsplit_once('#').map(|(path, _)| app.current_folder.join(path));
    let is_here = path.is_some_and(|path| path.exists());
    Target::parse(&text, &if is_here { app.current_folder.clone() } else { app.folder() })
}

/// The source and the revision to record. This repository's are taken only for a side that is from
/// it.
fn provenance(app: &App, loader: &Loader, args: &Args, side: &Side) -> Result<Provenance> {
    let mut provenance = Provenance::of(&app.folder());
    let is_from_here = match side {
        Side::Overlay { .. } | Side::Every { .. } => true,
        Side::Path { path, .. } => path.is_dir() && path.starts_with(app.folder()),
        _ => false,
    };
    if !is_from_here {
        (provenance.source, provenance.revision, provenance.modified) = (None, None, false);
    }
    if let Side::Overlay { revision: Some(name), .. } | Side::Every { revision: Some(name) } = side
    {
        let commit = unitsmith_source::Revision::open(&app.folder(), name)?;
        (provenance.revision, provenance.modified) =
            (Some(format!("sha1:{}", commit.commit())), false);
    }
    if provenance.revision.is_some() && args.revision.is_none() {
        if provenance.modified {
            say("note: the working tree differs from the revision that is recorded");
        } else if let Some(overlay) = loader.uncommitted(side)?.first() {
            say(format!(
                "note: `{overlay}` is built with files that git ignores or does not track"
            ));
        }
    }
    // A URL is recorded without its credentials.
    let shown = |text: &String| {
        text.parse::<unitsmith_source::Url>().map_or(text.clone(), |url| url.to_string())
    };
    provenance.source = args.source.as_ref().map(shown).or(provenance.source);
    provenance.revision = args.revision.clone().or(provenance.revision);
    Ok(provenance)
}
