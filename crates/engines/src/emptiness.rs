//! The findings for a build, or a part of one, that gives no objects.
//!
//! kustomize accepts both without a word. Flux would then prune what the unit owned, so they are
//! errors here, and a caller that knows better lowers them.

use unitsmith_model::{Code, Finding};
use unitsmith_source::Url;
use unitsmith_yaml::Pos;

/// `entries` are those of the kustomization that gave nothing, and `is_empty` says that all did.
pub fn emptiness(is_empty: bool, entries: &[(String, Pos)]) -> Vec<Finding> {
    let shown =
        |entry: &str| entry.parse::<Url>().map_or_else(|_| entry.into(), |url| url.to_string());
    if !is_empty {
        let finding = |(entry, pos): &(String, Pos)| {
            let finding = Finding::error(
                Code::EmptyOutput,
                format!("`{}` contributes no objects", shown(entry)),
            );
            finding
                .about(shown(entry))
                .at(pos)
                .hint("remove it, or waive this with `allow` if it is meant to be empty")
        };
        return entries.iter().map(finding).collect();
    }
    let names: Vec<_> = entries.iter().map(|(entry, _)| format!("`{}`", shown(entry))).collect();
    let cause = if names.is_empty() {
        String::new()
    } else {
        format!(": there are none in {}", names.join(", "))
    };
    let finding = Finding::error(Code::EmptyOutput, format!("the unit renders no objects{cause}"))
        .at(&entries.first().map(|(_, pos)| pos.clone()).unwrap_or_default())
        .hint("Flux would delete all that the unit owned; if that is meant, disable the unit or waive this with `allow`");
    vec![finding]
}
