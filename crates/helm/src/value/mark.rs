//! Where a value came from: the template line that printed it, the chart value that it copies, and
//! whether it is random, secret or the like. A string can have another answer for each piece.

use std::ops::{BitAnd, BitOr, Range};

/// The special sources that went into a piece of output. Combine them with `|`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Taint(u8);

impl Taint {
    /// Nothing special.
    pub const NONE: Self = Self(0);
    /// A random function, such as `randAlphaNum`, `genCA` or `bcrypt`.
    pub const RANDOM: Self = Self(1);
    /// The clock.
    pub const TIME: Self = Self(2);
    /// A values layer that is marked secret, or the data of a Secret that `lookup` found.
    pub const SECRET: Self = Self(4);
    /// An object that `lookup` found.
    pub const LOOKUP: Self = Self(8);
    /// A parser's complaint, which `fromYaml` and its like return as data, in other words than Go's.
    pub(crate) const WORDING: Self = Self(16);
    /// What differs from one render to the next.
    pub const VOLATILE: Self = Self(Self::RANDOM.0 | Self::TIME.0);

    /// It has at least one of `other`'s sources.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Taint {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Taint {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// What is known of one value or piece. The numbers index a render's tables, and 0 is "none".
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Label {
    pub(crate) taint: Taint,
    pub(crate) source: u32,
    pub(crate) file: u32,
    /// 0 where `file` is not known.
    pub(crate) line: u32,
}

impl Label {
    pub(crate) fn tainted(taint: Taint) -> Self {
        Self { taint, ..Self::default() }
    }

    pub(crate) fn is_blank(self) -> bool {
        self == Self::default()
    }

    /// This label, with its gaps filled from `outer` and the taints of both.
    pub(crate) fn or(self, outer: Self) -> Self {
        let place = if self.line == 0 { outer } else { self };
        let source = if self.source == 0 { outer.source } else { self.source };
        Self { taint: self.taint | outer.taint, source, ..place }
    }
}

/// A labelled range of a string's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) label: Label,
}

impl Piece {
    pub(crate) fn new(range: Range<usize>, label: Label) -> Self {
        Self { start: range.start as u32, end: range.end as u32, label }
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The parts of the ordered `pieces` that lie in `range`.
    pub(crate) fn within(pieces: &[Self], range: Range<usize>) -> impl Iterator<Item = Self> {
        let (start, end) = (range.start as u32, range.end as u32);
        let first = pieces.partition_point(|piece| piece.end <= start);
        let touching = pieces[first..].iter().take_while(move |piece| piece.start < end);
        touching.map(move |piece| Self {
            start: piece.start.max(start),
            end: piece.end.min(end),
            label: piece.label,
        })
    }
}

/// The labels of a value.
pub(crate) enum Mark {
    Whole(Label),
    /// Of a string: in order, and without overlap.
    Pieces(Vec<Piece>),
}

impl Mark {
    /// One label for the bytes in `range`.
    pub(crate) fn summary(&self, range: Range<usize>) -> Label {
        match self {
            Self::Whole(label) => *label,
            Self::Pieces(pieces) => {
                Piece::within(pieces, range).fold(Label::default(), |all, one| all.or(one.label))
            }
        }
    }
}
