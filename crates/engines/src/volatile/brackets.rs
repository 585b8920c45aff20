//! Brackets around the volatile parts of a text.
//!
//! A chart's output may pass through kustomize before it becomes objects. Brackets travel with the
//! text, so the random parts can still be found afterwards.

use std::ops::Range;

use unitsmith_model::ObjectId;

/// They are words, so that a name or an image's tag is still one to kustomize.
const OPEN: &str = "x0varies0x";
const CLOSE: &str = "x1varies1x";

/// `ranges` are in order.
pub(crate) fn bracketed(text: &[u8], ranges: &[Range<usize>]) -> Vec<u8> {
    let (mut out, mut done) = (Vec::new(), 0);
    for range in ranges {
        let parts =
            [&text[done..range.start], OPEN.as_bytes(), &text[range.clone()], CLOSE.as_bytes()];
        out.extend(parts.concat());
        done = range.end;
    }
    [&out, &text[done..]].concat()
}

/// The identity that the object has without brackets.
pub(super) fn plain_id(id: &ObjectId) -> ObjectId {
    let plain = |text: &str| text.replace(OPEN, "").replace(CLOSE, "");
    ObjectId { name: plain(&id.name), namespace: plain(&id.namespace), ..id.clone() }
}

/// The text before, between and after the brackets. Empty if that is only spaces, and `None` if
/// there are no brackets.
pub(super) fn steady(text: &str) -> Option<Vec<String>> {
    let (first, rest) = text.split_once(OPEN)?;
    let later = rest.split(OPEN).map(|part| part.split_once(CLOSE).map_or("", |(_, after)| after));
    let mut later: Vec<_> = later.collect();
    let last = later.pop()?;
    // The lines of a certificate are one value, of which no two have the same length.
    later.retain(|between| !between.trim().is_empty());
    let parts: Vec<String> =
        [first].into_iter().chain(later).chain([last]).map(String::from).collect();
    Some(if parts.iter().all(|part| part.trim().is_empty()) { Vec::new() } else { parts })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steady_parts_are_those_outside_the_brackets() {
        let parts = |text: &str, ranges: &[Range<usize>]| {
            steady(str::from_utf8(&bracketed(text.as_bytes(), ranges)).unwrap())
                .map(|all| all.join("|"))
        };
        assert_eq!(parts("idAB:7@db", &[2..4, 5..6]).unwrap(), "id|:|@db");
        assert_eq!(parts("key: AB\nCD\n", &[5..7, 8..10]).unwrap(), "key: |\n");
        assert_eq!(parts("AB\nCD\n", &[0..2, 3..5]).unwrap(), "");
        assert_eq!(parts("plain", &[]), None);
    }
}
