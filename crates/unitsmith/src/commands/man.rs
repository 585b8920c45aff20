//! `unitsmith man`: the man pages, generated from clap's definitions.

use std::path::PathBuf;

use clap::CommandFactory;
use unitsmith_model::{Error, Result};

use crate::Cli;
use crate::app::App;
use crate::exit::Exit;
use crate::output::print;

/// Print the man page, or write one for each command
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write unitsmith.1, unitsmith-build.1 and so on into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(_: &App, args: Args) -> Result<Exit> {
    let mut page = Vec::new();
    let written = match &args.out {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder)),
        None => clap_mangen::Man::new(Cli::command()).render(&mut page),
    };
    written.map_err(|cause| Error::environment(format!("cannot write the man pages: {cause}")))?;
    print(page)?;
    Ok(Exit::Fine)
}
