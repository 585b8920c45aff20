//! The variables that are visible at a point of a template, and their slots.
//!
//! Go's parser knows more names than its interpreter: one that an `if` declared is accepted in the
//! `else`, and so is one that was only ever assigned to. Using such a name fails when it is reached.

/// The names in scope, innermost last. One without a slot is known only to the parser.
pub(super) struct Scope<'a> {
    names: Vec<(&'a [u8], Option<usize>)>,
    pub(super) slots: usize,
}

impl<'a> Scope<'a> {
    /// With `$` alone, whose name is empty.
    pub(super) fn new() -> Self {
        Self { names: vec![(b"", Some(0))], slots: 1 }
    }

    pub(super) fn depth(&self) -> usize {
        self.names.len()
    }

    pub(super) fn leave(&mut self, depth: usize) {
        self.names.truncate(depth);
    }

    /// Keeps the names since `depth` for the parser only.
    pub(super) fn retire(&mut self, depth: usize) {
        self.names[depth..].iter_mut().for_each(|(_, slot)| *slot = None);
    }

    pub(super) fn mention(&mut self, name: &'a [u8]) {
        self.names.push((name, None));
    }

    pub(super) fn declare(&mut self, name: &'a [u8]) -> usize {
        self.names.push((name, Some(self.slots)));
        self.slots += 1;
        self.slots - 1
    }

    pub(super) fn slot(&self, name: &[u8]) -> Option<usize> {
        self.names.iter().rev().find_map(|(own, slot)| slot.filter(|_| *own == name))
    }

    pub(super) fn knows(&self, name: &[u8]) -> bool {
        self.names.iter().any(|(own, _)| *own == name)
    }
}
