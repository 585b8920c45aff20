//! The command line: arguments, the environment, progress, hints and exit codes. The work is done
//! by the library crates.

mod app;
mod cluster;
mod commands;
mod environment;
mod exit;
mod flux_options;
mod formats;
mod output;
mod progress;
#[cfg(test)]
mod reference;
mod reports;
mod sides;
mod writing;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use unitsmith_model::Error;

use crate::app::{App, Global};
use crate::commands::Command;

/// Builds versioned components into flat, locked, ordered artifacts for Flux, and tells a reviewer
/// what a bump will do to a running cluster.
#[derive(Parser)]
#[command(name = "unitsmith", version, after_long_help = environment::HELP)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

/// Trees are walked recursively, to a depth that the parser limits.
const STACK_BYTES: usize = 16 << 20;

/// A program that asks for JSON gets it even for a mistake in its other arguments.
fn parse(arguments: &[OsString]) -> Cli {
    Cli::try_parse_from(arguments).unwrap_or_else(|mistake| {
        let wants_json = arguments.windows(2).any(|pair| pair == ["--format", "json"])
            || arguments.iter().any(|argument| argument == "--format=json");
        if wants_json && mistake.use_stderr() {
            let text = mistake.to_string();
            let message = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            let findings = [Error::environment(message).into_finding()];
            output::print_json(&serde_json::json!({"format": 1, "findings": unitsmith_report::findings_json(&findings)})).ok();
        }
        mistake.exit()
    })
}

fn main() -> ExitCode {
    let Cli { global, command } = parse(&commands::through_link(std::env::args_os()));
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global().ok();
    let app = App::new(global);
    command.run(&app).unwrap_or_else(|error| app.report(&[error.into_finding()])).into()
}
