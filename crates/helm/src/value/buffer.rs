//! Text under construction, with the labels of its pieces. Everything that prints writes to one of
//! these, which is how a label survives `include`, `printf`, `quote` and `nindent`.

use std::ops::Range;
use std::rc::Rc;

use super::data::{Data, Value};
use super::mark::{Label, Mark, Piece};
use super::text::Text;
use crate::error::{Result, check_text};

/// Bytes, and labels for some of them.
#[derive(Default)]
pub(crate) struct Buffer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) pieces: Vec<Piece>,
}

impl Buffer {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), pieces: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, bytes: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(bytes.as_ref());
    }

    pub(crate) fn pad(&mut self, byte: u8, count: usize) {
        self.bytes.resize(self.len() + count, byte);
    }

    /// Labels what was written since `start`, none of which has a label yet.
    pub(crate) fn label_from(&mut self, start: usize, label: Label) {
        if label.is_blank() || start == self.len() {
            return;
        }
        let piece = Piece::new(start..self.len(), label);
        match self.pieces.last_mut() {
            Some(last) if last.end == piece.start && last.label == label => last.end = piece.end,
            _ => self.pieces.push(piece),
        }
    }

    /// Adds `outer` to all that was written since `start`, whether it has a label or not.
    pub(crate) fn overlay_from(&mut self, start: usize, outer: Label) {
        if outer.is_blank() {
            return;
        }
        let first = self.pieces.partition_point(|piece| piece.end as usize <= start);
        let mut done = start;
        for piece in self.pieces.split_off(first) {
            let range = piece.range();
            for (range, label) in [
                (range.start..start, piece.label),
                (done..range.start, outer),
                (range.start.max(start)..range.end, piece.label.or(outer)),
            ] {
                self.pieces.extend((!range.is_empty()).then(|| Piece::new(range, label)));
            }
            done = range.end;
        }
        self.label_from(done, outer);
    }

    /// Writes `range` of the string `value`, with its labels.
    #[inline]
    pub(crate) fn push_part(&mut self, value: &Value, range: Range<usize>) {
        self.push_mapped(value, range, |out, bytes| out.extend_from_slice(bytes));
    }

    /// Writes the string `value`, with its labels.
    pub(crate) fn push_string(&mut self, value: &Value) {
        self.push_part(value, 0..value.text().len());
    }

    /// Writes `range` of the string `value` through `write`, one labelled piece at a time.
    #[inline]
    pub(crate) fn push_mapped(
        &mut self,
        value: &Value,
        range: Range<usize>,
        write: impl Fn(&mut Vec<u8>, &[u8]),
    ) {
        let text = value.text();
        let Some(mark) = &value.mark else { return write(&mut self.bytes, &text[range]) };
        let mut emit = |range: Range<usize>, label| {
            let start = self.len();
            write(&mut self.bytes, &text[range]);
            self.label_from(start, label);
        };
        match &**mark {
            Mark::Whole(label) => emit(range, *label),
            Mark::Pieces(pieces) => {
                let mut done = range.start;
                for piece in Piece::within(pieces, range.clone()) {
                    // `write` must see a character whole, even one that two pieces share.
                    let mut end = piece.range().end;
                    while end < range.end && text[end] & 0xc0 == 0x80 {
                        end += 1;
                    }
                    let start = piece.range().start.max(done);
                    emit(done..start, Label::default());
                    done = end.max(start);
                    emit(start..done, piece.label);
                }
                emit(done..range.end, Label::default());
            }
        }
    }

    /// Removes what was written since `start`, and returns it as a string.
    pub(crate) fn take_from(&mut self, start: usize) -> Value {
        let data = Data::Str(Text::new(&self.bytes[start..]));
        let shifted = |piece: Piece| {
            Piece::new(piece.range().start - start..piece.range().end - start, piece.label)
        };
        let pieces: Vec<_> = Piece::within(&self.pieces, start..self.len()).map(shifted).collect();
        self.bytes.truncate(start);
        self.pieces.truncate(self.pieces.partition_point(|piece| (piece.start as usize) < start));
        if let Some(last) = self.pieces.last_mut() {
            last.end = last.end.min(start as u32);
        }
        Value { data, mark: (!pieces.is_empty()).then(|| Rc::new(Mark::Pieces(pieces))) }
    }

    pub(crate) fn finish(self) -> Value {
        let mark = (!self.pieces.is_empty()).then(|| Rc::new(Mark::Pieces(self.pieces)));
        Value { data: Data::Str(Text::new(&self.bytes)), mark }
    }
}

impl Value {
    /// Part of a string, with its labels.
    pub(crate) fn substring(&self, range: Range<usize>) -> Value {
        if range.len() == self.text().len() {
            return self.clone();
        }
        if !matches!(self.mark.as_deref(), Some(Mark::Pieces(_))) {
            return self.with_data(Data::Str(Text::new(&self.text()[range])));
        }
        let mut out = Buffer::with_capacity(range.len());
        out.push_part(self, range);
        out.finish()
    }

    /// Where `needle` is in a string. An empty one is around each character, as in Go.
    pub(crate) fn occurrences<'a>(
        &'a self,
        needle: &'a [u8],
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let (text, mut next) = (self.text(), 0);
        std::iter::from_fn(move || {
            let rest = text.get(next..)?;
            let start = next + memchr::memmem::find(rest, needle)?;
            let character = || {
                let chunk = rest[..rest.len().min(4)].utf8_chunks().next();
                chunk.and_then(|chunk| chunk.valid().chars().next()).map_or(1, char::len_utf8)
            };
            next = start + if needle.is_empty() { character() } else { needle.len() };
            Some(start..start + needle.len())
        })
    }

    /// A string with the string `new` in place of each `old`.
    pub(crate) fn replaced(&self, old: &[u8], new: &Value) -> Result<Value> {
        self.spliced(self.occurrences(old), |out, _| out.push_string(new))
    }

    /// A string with what `write` writes in place of each of the ordered `ranges`.
    pub(crate) fn spliced(
        &self,
        ranges: impl Iterator<Item = Range<usize>>,
        mut write: impl FnMut(&mut Buffer, Range<usize>),
    ) -> Result<Value> {
        let mut ranges = ranges.peekable();
        if ranges.peek().is_none() {
            return Ok(self.clone());
        }
        let (mut out, mut done) = (Buffer::with_capacity(self.text().len()), 0);
        for range in ranges {
            out.push_part(self, done..range.start);
            let start = out.len();
            write(&mut out, range.clone());
            if let Some(mark) = &self.mark {
                out.overlay_from(start, mark.summary(range.clone()));
            }
            check_text(out.len())?;
            done = range.end;
        }
        out.push_part(self, done..self.text().len());
        Ok(out.finish())
    }
}
