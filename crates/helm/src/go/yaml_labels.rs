//! Carrying the labels of a string's pieces into YAML text and back out of it. That is exact for
//! every form that `toYaml` writes. A string in another form gets one label for all of it.

use std::ops::Range;

use super::runes;
use crate::value::{Buffer, Piece, Value};

/// A part of a string, and the range of the YAML text that stands for it.
type Place = (Range<usize>, Range<usize>);

/// Where the parts of `string` are in `text`, whose scalar fills `range` or the start of it.
fn places(text: &[u8], range: Range<usize>, string: &[u8]) -> Option<Vec<Place>> {
    match text.get(range.start)? {
        b'|' => block_places(text, range, string),
        _ => line_places(&text[..range.end], range.start, string),
    }
}

fn block_places(text: &[u8], range: Range<usize>, string: &[u8]) -> Option<Vec<Place>> {
    let mut lines = text[range.clone()].split(|byte| *byte == b'\n');
    let (mut at, mut offset, mut found) = (0, range.start + lines.next()?.len() + 1, Vec::new());
    for own in string.split_inclusive(|byte| *byte == b'\n') {
        let (content, line) = (own.strip_suffix(b"\n").unwrap_or(own), lines.next()?);
        let start = offset + line.strip_suffix(content)?.len();
        found.push((at..at + own.len(), start..range.end.min(start + own.len())));
        (at, offset) = (at + own.len(), offset + line.len() + 1);
    }
    Some(found)
}

/// For a scalar that is plain or in quotes, and may be folded.
fn line_places(text: &[u8], start: usize, string: &[u8]) -> Option<Vec<Place>> {
    let quote = text.get(start).filter(|byte| matches!(byte, b'"' | b'\''));
    let (mut at, mut offset, mut found) = (0, start + usize::from(quote.is_some()), Vec::new());
    while let Some((c, own)) = runes::first(&string[at..]) {
        let (own, written) = match (text.get(offset..)?, quote) {
            ([b'\n', rest @ ..], _) if c == ' ' => {
                (1, 1 + rest.iter().take_while(|byte| **byte == b' ').count())
            }
            ([b'\\', b'x', ..], Some(b'"')) => (own, 4),
            ([b'\\', b'u', ..], Some(b'"')) => (own, 6),
            ([b'\\', b'U', ..], Some(b'"')) => (own, 10),
            ([b'\\', ..], Some(b'"')) | ([b'\'', ..], Some(b'\'')) => (own, 2),
            (rest, _) => {
                let is_same = |(index, (a, b)): &(usize, (&u8, &u8))| {
                    a == b && (*index == 0 || !b"\\'".contains(a))
                };
                let run = rest.iter().zip(&string[at..]).enumerate().take_while(is_same).count();
                (run > 0).then_some((run, run))?
            }
        };
        found.push((at..at + own, offset..offset + written));
        (at, offset) = (at + own, offset + written);
    }
    (offset <= text.len()).then_some(found)
}

/// The labels of `string`, which was written at `range` of `text`. `None` if they cannot be placed.
pub(super) fn written(string: &Value, text: &[u8], range: Range<usize>) -> Option<Vec<Piece>> {
    let (mark, mut pieces) = (string.mark.as_ref()?, Vec::new());
    for (part, place) in places(text, range, string.as_text()?)? {
        if !string.text()[part.clone()].starts_with(&text[place.clone()]) {
            pieces.push(Piece::new(place, mark.summary(part)));
            continue;
        }
        let mut own = Buffer::default();
        own.push_part(string, part.start..part.start + place.len());
        let moved = |at: u32| place.start + at as usize;
        pieces.extend(
            own.pieces.iter().map(|one| Piece::new(moved(one.start)..moved(one.end), one.label)),
        );
    }
    pieces.retain(|piece| piece.start < piece.end && !piece.label.is_blank());
    Some(pieces)
}

/// `string`, which was read at `range` of `text`, with the labels that it had there.
pub(super) fn read(string: &Value, text: &Value, range: Range<usize>) -> Option<Value> {
    let (mark, mut out) = (text.mark.as_ref()?, Buffer::default());
    for (part, place) in places(text.text(), range, string.as_text()?)? {
        if string.text()[part.clone()] == text.text()[place.clone()] {
            out.push_part(text, place);
        } else {
            out.push(&string.text()[part.clone()]);
            out.label_from(part.start, mark.summary(place));
        }
    }
    Some(out.finish())
}
