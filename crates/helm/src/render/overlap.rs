//! A second thread for a chart's first render. Templates must run in order, but parsing them and
//! compiling schemas need not wait, and for one render those are half of the work.

use std::thread;

use crate::chart::Placed;
use crate::error::Result;
use crate::values::{Layer, Validation};

/// Less text than this is parsed before a thread would have started.
const WORTHWHILE_BYTES: usize = 64 << 10;
/// A schema is checked by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Runs `validations` and `render`. As in Helm, a violation is reported before any other failure.
pub(super) fn run<T>(
    validations: &[Validation],
    layers: &[Layer],
    templates: &[Placed],
    render: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let validate = || validations.iter().try_for_each(|validation| validation.run(layers));
    let unparsed = || templates.iter().map(|(.., own)| own).filter(|own| !own.is_parsed());
    let is_worthwhile = validations.iter().any(|validation| !validation.schema.is_compiled())
        || unparsed().map(|own| own.file.content.len()).sum::<usize>() > WORTHWHILE_BYTES;
    let help = || {
        validate()?;
        // The render parses from the other end, and reports what fails.
        unparsed().rev().for_each(|own| drop(own.parsed()));
        Ok(())
    };
    thread::scope(|scope| {
        let spawn =
            || thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help).ok();
        let Some(helper) = is_worthwhile.then(spawn).flatten() else {
            return validate().and_then(|()| render());
        };
        let rendered = render();
        helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(rendered)
    })
}
