//! `unitsmith cache`: prunes the cache, or moves it to and from a registry.
//!
//! The project decides which entries may be pushed, since a render may hold a secret.

use std::time::Duration;

use unitsmith_model::{Error, Result};
use unitsmith_source::{Amount, Reference};

use crate::app::App;
use crate::exit::Exit;
use crate::output::say;

/// Prune the cache, or share it through a registry
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove what has not been used lately. Other runs may use the cache meanwhile
    Prune {
        /// Remove what has not been used for this many days
        #[arg(long, default_value_t = 30)]
        days: u32,
        /// Then remove the least recently used, until this many MiB are left
        #[arg(long, value_name = "MIB")]
        max_size: Option<u32>,
    },
    /// Put this workspace's sources and renders under a tag, less all that holds a secret
    Push {
        /// oci://HOST/REPOSITORY:TAG
        reference: String,
    },
    /// Add a pushed cache to this one. Whoever can push there can decide what a build gives
    Pull {
        /// oci://HOST/REPOSITORY:TAG
        reference: String,
    },
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let fetcher = app.context()?.fetcher;
    let shown = |amount: Amount| {
        format!("{} entries, {:.1} MiB", amount.entries, amount.bytes as f64 / f64::from(1 << 20))
    };
    let parse = |text: String| text.parse::<Reference>().map_err(Error::of_usage);
    say(match args.action {
        Action::Prune { days, max_size } => {
            let max_bytes = max_size.map_or(u64::MAX, |size| u64::from(size) << 20);
            let [gone, left] =
                fetcher.cache().prune(Duration::from_secs(u64::from(days) * 86_400), max_bytes)?;
            format!("removed {}; kept {}", shown(gone), shown(left))
        }
        Action::Push { reference } => {
            let reference = parse(reference)?;
            let entries = app.project()?.shareable_entries()?;
            let pushed = fetcher
                .push_cache(&reference, &entries)
                .map_err(|error| error.context(format!("cannot push to {reference}")))?;
            format!("pushed {}", shown(pushed))
        }
        Action::Pull { reference } => {
            let reference = parse(reference)?;
            let added = fetcher
                .pull_cache(&reference)
                .map_err(|error| error.context(format!("cannot read {reference}")))?;
            added.map_or(format!("{reference} holds no cache yet"), |amount| {
                format!("added {}", shown(amount))
            })
        }
    });
    Ok(Exit::Fine)
}
