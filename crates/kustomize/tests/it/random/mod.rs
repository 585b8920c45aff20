//! Generators of inputs. Each gives files, of which the folder `top` is built.

mod broken;
mod damaged;
mod embedded;
mod kustomizations;
mod labels;
mod merges;
mod scalars;

pub(crate) use broken::{broken, mistyped};
pub(crate) use damaged::damaged;
pub(crate) use embedded::embedded;
pub(crate) use kustomizations::kustomizations;
pub(crate) use labels::labels;
pub(crate) use merges::merges;
pub(crate) use scalars::scalars;
pub(crate) use unitsmith_testkit::Rng;

pub(crate) type Files = Vec<(String, String)>;

fn indented(text: &str, by: usize) -> String {
    let margin = |line: &str| " ".repeat(if line.is_empty() { 0 } else { by });
    text.lines().map(|line| format!("{}{line}\n", margin(line))).collect()
}
