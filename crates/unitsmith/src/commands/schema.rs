//! `unitsmith schema`: prints the JSON Schema of one kind of workspace file.

use clap::builder::PossibleValuesParser;
use unitsmith_model::Result;
use unitsmith_workspace::json_schemas;

use crate::app::App;
use crate::exit::Exit;
use crate::output::print_json;

/// Print the JSON Schema of a workspace file, for an editor
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file's name, without .yaml
    #[arg(value_parser = PossibleValuesParser::new(["unitsmith", "unit", "overlay"]))]
    file: String,
}

pub(super) fn run(_: &App, args: Args) -> Result<Exit> {
    let mut wanted = json_schemas(&unitsmith_flux::kustomization_fields())
        .into_iter()
        .filter(|(name, _)| *name == args.file);
    wanted.try_for_each(|(_, schema)| print_json(&schema))?;
    Ok(Exit::Fine)
}
