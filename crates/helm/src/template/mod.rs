//! Go's text/template: a parser into a tree that threads can share, and an interpreter for it.
//!
//! The parser does what it can ahead of time. Functions are resolved, variables become slots, and
//! trimmed spaces are already gone, so a chart that is parsed once renders without a name lookup
//! other than those of fields and templates.

mod ast;
mod cache;
mod calls;
mod eval;
mod exec;
mod expression;
mod literal;
mod parse;
mod scanner;
mod scope;

pub(crate) use ast::{Definition, Expr, Pipeline, Statement, Template};
pub(crate) use cache::Snippets;
pub(crate) use exec::{File, Interpreter};
pub(crate) use parse::{parse, parse_as};
pub(crate) use scanner::{Dialect, ParseError};
