//! The exit codes, and how findings decide among them.
//!
//! A pipeline can tell a change that is wrong (1) from a run that could not judge it (2).

use std::process::ExitCode;

use unitsmith_model::{Fault, Finding};

/// How a run ended. A later one outranks an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Fine = 0,
    /// An error finding, a broken file, a stale snapshot.
    InputAtFault = 1,
    /// Usage, a missing tool, the network. clap exits with the same code.
    CouldNotRun = 2,
}

impl Exit {
    /// The gravest exit among the findings that block. With `strict`, warnings block too.
    pub(crate) fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>, strict: bool) -> Self {
        match findings
            .into_iter()
            .filter(|finding| finding.blocks(strict))
            .map(|finding| finding.fault)
            .max()
        {
            None => Self::Fine,
            Some(Fault::Input) => Self::InputAtFault,
            Some(Fault::Environment) => Self::CouldNotRun,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
