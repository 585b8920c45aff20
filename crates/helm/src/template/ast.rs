//! The parsed form of a template.

use std::ops::Range;

use crate::funcs::Function;
use crate::value::Text;

/// A file, or a string that was given to `tpl`.
pub(crate) struct Template {
    pub(crate) source: Text,
    pub(crate) main: Definition,
    /// From `define` and `block`.
    pub(crate) defines: Vec<(Text, Definition)>,
}

/// What runs under one name.
pub(crate) struct Definition {
    pub(crate) block: Block,
    /// How many variables it has. `$` is the first.
    pub(crate) slots: usize,
    /// It holds only spaces and comments, so it does not replace another of its name.
    pub(crate) is_blank: bool,
}

pub(crate) type Block = Box<[Statement]>;

pub(crate) enum Statement {
    /// A range of the source.
    Text {
        range: Range<usize>,
        line: u32,
    },
    /// Prints its value, unless it sets a variable.
    Action(Pipeline),
    /// An `if` or a `with`, and the `else if` or `else with` arms after it.
    Choice {
        arms: Box<[(Pipeline, Block)]>,
        sets_dot: bool,
        otherwise: Block,
    },
    Range {
        over: Pipeline,
        body: Block,
        otherwise: Block,
    },
    Template {
        name: Text,
        argument: Option<Pipeline>,
        line: u32,
    },
    Break,
    Continue,
}

/// Commands with `|` between. Each gets the value of the one before as its last argument.
pub(crate) struct Pipeline {
    /// The variables that take the result. `None` is one that was never declared.
    pub(crate) targets: Box<[Option<usize>]>,
    pub(crate) commands: Box<[Expr]>,
    pub(crate) line: u32,
}

pub(crate) enum Expr {
    Dot,
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Text),
    Variable(usize),
    /// `base.a.b`. The arguments are for the last name, which must then be a method.
    Fields {
        base: Box<Expr>,
        names: Box<[Text]>,
        arguments: Box<[Expr]>,
        line: u32,
    },
    Call {
        function: &'static Function,
        arguments: Box<[Expr]>,
        line: u32,
    },
    Group(Box<Pipeline>),
    /// A mistake that Go reports only if it is reached.
    Invalid(Box<str>),
}
