//! Writes docs/commands.md from the commands' own definitions.
//!
//! It is compiled only for tests, and its one test fails when the page is stale. It lives in the
//! binary because the integration tests cannot reach clap's definitions.

use clap::{Arg, Command, CommandFactory};

use crate::{Cli, environment, sides};

#[test]
fn the_generated_command_reference_is_current() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut text = "# Commands\n\n<!-- Generated from crates/unitsmith/src. -->\n\n| Command | Does |\n|---|---|\n".to_string();
    for command in root.get_subcommands() {
        text +=
            &format!("| [`{0}`](#{0}) | {1} |\n", command.get_name(), prose(command.get_about()));
    }
    text += &format!(
        "\nData goes to stdout, and all else to stderr.\n\n```\n{}\n\n{}\n```\n",
        sides::HELP,
        environment::HELP
    );
    text += &format!(
        "\n## Global options\n{}",
        table(root.get_arguments().filter(|argument| argument.is_global_set()))
    );
    root.get_subcommands().for_each(|command| text += &section(command, ""));
    unitsmith_testkit::assert_generated("docs/commands.md", &text);
}

fn section(command: &Command, parents: &str) -> String {
    let name = format!("{parents}{}", command.get_name());
    let usage = command
        .clone()
        .render_usage()
        .to_string()
        .replace("Usage: ", "")
        .replace("\n       ", "\n");
    let about =
        prose(command.get_long_about().or(command.get_about())).replacen("\n\n", ".\n\n", 1);
    let options = command
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && argument.get_id() != "help");
    let level = if parents.is_empty() { "##" } else { "###" };
    let mut text = format!(
        "\n{level} {name}\n\n{}.\n\n```\n{usage}\n```\n{}",
        about.trim_end_matches('.'),
        table(options)
    );
    command.get_subcommands().for_each(|inner| text += &section(inner, &format!("{name} ")));
    text
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = arguments.filter(|argument| !argument.is_hide_set()).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn row(argument: &Arg) -> String {
    let short = argument
        .get_short()
        .filter(|_| argument.get_long().is_some())
        .map(|letter| format!("-{letter}, "));
    let mut meaning = prose(argument.get_help());
    assert!(!meaning.is_empty(), "{argument} has no help");
    if argument.get_action().takes_values() {
        let values: Vec<_> = argument
            .get_possible_values()
            .iter()
            .filter(|choice| !choice.is_hide_set())
            .map(|choice| format!("`{}`", choice.get_name()))
            .collect();
        meaning.extend((!values.is_empty()).then(|| format!(". One of {}", values.join(", "))));
        meaning.extend(
            argument
                .get_default_values()
                .iter()
                .map(|default| format!(" [default: {}]", default.display())),
        );
    }
    let cells = [format!("`{}{argument}`", short.unwrap_or_default()), meaning];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn prose(text: Option<&clap::builder::StyledStr>) -> String {
    text.map(ToString::to_string).unwrap_or_default()
}
