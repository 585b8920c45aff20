//! Variables with no value, inside a file that an object carries.
//!
//! A dashboard or a script often has a `${NAME}` of its own, which Flux takes for a variable and
//! blanks. That spoils the file, and many a cluster has run with it for years.

use std::collections::HashMap;

use unitsmith_model::{Code, Finding, Object, Obstacle, Severity};
use unitsmith_yaml::Node;

/// A text of one line is a file from this length on, as minified JSON is.
const FILE_LENGTH: usize = 200;

/// Makes such a finding a warning. `raw` are `objects` before substitution.
pub(super) fn weigh(findings: &mut [Finding], raw: &[Object], objects: &[Object]) {
    let is_blank = |finding: &&mut Finding| {
        finding.code == Code::UnresolvedVariable && finding.severity == Severity::Error
    };
    let written = std::cell::LazyCell::new(|| {
        HashMap::<_, _>::from_iter(objects.iter().map(Object::id).zip(raw))
    });
    for finding in findings.iter_mut().filter(is_blank) {
        let object = finding.object.as_ref().and_then(|id| written.get(id));
        let Some((object, name)) = object.zip(finding.subject.as_ref()) else { continue };
        if !is_in_setting(object.node(), &format!("${{{name}")) {
            (finding.severity, finding.obstacle) = (Severity::Warning, Some(Obstacle::Tolerated));
        }
    }
}

/// A text at or below `node` holds `reference`, and is no file.
fn is_in_setting(node: &Node, reference: &str) -> bool {
    let is_setting = |text: &str| text.len() < FILE_LENGTH && !text.trim().contains('\n');
    let mut below =
        node.items().iter().chain(node.pairs().iter().flat_map(|(key, value)| [key, value]));
    node.text().is_some_and(|text| is_setting(text) && text.contains(reference))
        || below.any(|inner| is_in_setting(inner, reference))
}
