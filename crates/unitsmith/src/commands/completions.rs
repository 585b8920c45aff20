//! `unitsmith completions`: a shell's completion script, generated from clap's definitions.

use clap::CommandFactory;
use clap_complete::Shell;
use unitsmith_model::Result;

use crate::Cli;
use crate::app::App;
use crate::exit::Exit;
use crate::output::print;

/// Print a shell's completion script
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(_: &App, args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "unitsmith", &mut script);
    print(script)?;
    Ok(Exit::Fine)
}
