//! `unitsmith explain`: prints a rule's own text, with an example of its waiver.

use unitsmith_model::{Code, Error, Result};
use unitsmith_review::{Explanation, explain};

use crate::app::App;
use crate::exit::Exit;
use crate::output::print;

const COLUMNS: usize = 88;

/// Say what a finding means, and how to fix or waive it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A finding's code, such as selector-gap [default: list them all]
    code: Option<String>,
}

pub(super) fn run(_: &App, args: Args) -> Result<Exit> {
    let Some(name) = args.code else {
        let line = |code: &Code| format!("{code:25}{}\n", explain(*code).summary);
        print(Code::ALL.iter().map(line).collect::<String>())?;
        return Ok(Exit::Fine);
    };
    let code: Code = name.parse().map_err(|error: Error| {
        let finding = error.into_finding();
        Error::environment(finding.message)
            .hint(finding.hint.unwrap_or("`unitsmith explain` lists them".into()))
    })?;
    let Explanation { summary, reason, fix, .. } = explain(code);
    let paragraphs = [&format!("{code}: {summary}"), *reason, &format!("Fix: {fix}")];
    print(paragraphs.map(wrapped).join("\n") + &waiver(code))?;
    Ok(Exit::Fine)
}

fn waiver(code: Code) -> String {
    if !code.invites_waiver() {
        return String::new();
    }
    let object = if code.is_upgrade() || code.needs_server() {
        "      object: KIND/NAMESPACE/NAME\n"
    } else {
        ""
    };
    format!(
        "\nTo accept one, add this to the unit, the overlay or .unitsmith-allow:\n\n  allow:\n    - finding: {code}\n\
         {object}      because: THE REASON\n"
    )
}

fn wrapped(text: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.is_empty() => *line += word,
            Some(line) if line.len() + word.len() < COLUMNS => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.join("\n") + "\n"
}
