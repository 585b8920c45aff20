//! Parsing what stands inside an action: pipelines, commands and operands.

use super::ast::{Expr, Pipeline};
use super::scanner::{Dialect, ParseError, Scanner};
use super::scope::Scope;
use crate::error::{Error, MAX_NESTING};
use crate::funcs;
use crate::value::Text;

type Result<T> = std::result::Result<T, ParseError>;

/// Reads expressions, for the parser of statements.
pub(super) struct Expressions<'a> {
    pub(super) scanner: Scanner<'a>,
    pub(super) scope: Scope<'a>,
    /// How many blocks and parentheses are open.
    pub(super) depth: usize,
}

impl<'a> Expressions<'a> {
    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("the template nests deeper than {MAX_NESTING} levels");
            return Err((Error::limit(message), self.scanner.line()));
        }
        Ok(())
    }

    /// Reads up to the `}}` or `)`. A `range` may set two variables, and others one.
    pub(super) fn pipeline(&mut self, most_targets: usize) -> Result<Pipeline> {
        self.scanner.skip_spaces();
        let line = self.scanner.line();
        let (names, declares) = self.targets(most_targets)?;
        names.iter().for_each(|name| self.scope.mention(name));
        let mut commands = Vec::with_capacity(1);
        while !self.at_end() {
            commands.push(self.command(!commands.is_empty())?);
            self.scanner.take(b"|");
        }
        if commands.is_empty() {
            return Err(self.scanner.fault("a value is missing"));
        }
        let slot =
            |name| if declares { Some(self.scope.declare(name)) } else { self.scope.slot(name) };
        Ok(Pipeline {
            targets: names.into_iter().map(slot).collect(),
            commands: commands.into(),
            line,
        })
    }

    fn at_end(&mut self) -> bool {
        self.scanner.skip_spaces();
        self.scanner.at_close() || self.scanner.peek() == Some(b')')
    }

    /// The variables before a `:=` or `=`, and whether it is the first of those.
    fn targets(&mut self, most: usize) -> Result<(Vec<&'a [u8]>, bool)> {
        let (start, mut names) = (self.scanner.at, Vec::new());
        while names.len() < most && self.scanner.take(b"$") {
            let name = self.scanner.name()?;
            self.scanner.skip_spaces();
            if !matches!(self.scanner.peek(), Some(b':' | b'=' | b',')) {
                break;
            }
            names.push(name);
            let declares = self.scanner.take(b":=");
            if declares || self.scanner.take(b"=") {
                return Ok((names, declares));
            }
            self.scanner.take(b",");
            self.scanner.skip_spaces();
        }
        self.scanner.at = start;
        Ok((Vec::new(), false))
    }

    fn command(&mut self, is_piped: bool) -> Result<Expr> {
        let mut head = self.operand()?;
        let mut given = Vec::new();
        loop {
            let is_apart = self.scanner.skip_spaces();
            if self.at_end() || self.scanner.peek() == Some(b'|') {
                break;
            } else if !is_apart {
                return Err(self.scanner.unexpected());
            }
            given.push(self.operand()?);
        }
        let no_function = "only a function takes arguments";
        match &mut head {
            Expr::Call { arguments, .. } | Expr::Fields { arguments, .. } => {
                *arguments = given.into()
            }
            Expr::Variable(_) | Expr::Group(_) if is_piped => {
                head = Expr::Invalid(no_function.into())
            }
            Expr::Invalid(_) => {}
            _ if is_piped => return Err(self.scanner.fault(no_function)),
            Expr::Nil => head = Expr::Invalid("nil is no command".into()),
            _ if !given.is_empty() => head = Expr::Invalid(no_function.into()),
            _ => {}
        }
        Ok(head)
    }

    fn at_field(&self) -> bool {
        let starts_name = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_' || *byte > 127;
        matches!(self.scanner.rest(), [b'.', next, ..] if starts_name(next))
    }

    fn operand(&mut self) -> Result<Expr> {
        let base = if self.at_field() { Expr::Dot } else { self.term()? };
        let is_literal = matches!(
            base,
            Expr::Nil | Expr::Bool(_) | Expr::Int(_) | Expr::Float(_) | Expr::Str(_)
        );
        if is_literal || !self.at_field() {
            return Ok(base);
        }
        let (line, mut names) = (self.scanner.line(), Vec::with_capacity(3));
        while self.at_field() {
            self.scanner.at += 1;
            names.push(Text::new(self.scanner.name()?));
        }
        Ok(Expr::Fields { base: base.into(), names: names.into(), arguments: Box::default(), line })
    }

    fn term(&mut self) -> Result<Expr> {
        let scanner = &mut self.scanner;
        let find = match scanner.dialect {
            Dialect::Helm => funcs::find,
            Dialect::ResourceSet => funcs::operator::find,
        };
        match scanner.rest() {
            [b'"' | b'`', ..] => scanner.string().map(Expr::Str),
            [b'\'', ..] => scanner.character(),
            [b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..] => scanner.number(),
            [b'.', rest @ ..] if !rest.starts_with(b".") => {
                scanner.at += 1;
                Ok(Expr::Dot)
            }
            [b'$', ..] => {
                scanner.at += 1;
                let name = scanner.name()?;
                let undefined =
                    || format!("the variable `${}` is not defined", String::from_utf8_lossy(name));
                match self.scope.slot(name) {
                    Some(slot) => Ok(Expr::Variable(slot)),
                    None if self.scope.knows(name) => Ok(Expr::Invalid(undefined().into())),
                    None => Err(scanner.fault(undefined())),
                }
            }
            [b'(', ..] => {
                scanner.at += 1;
                self.descend()?;
                let inner = self.pipeline(1)?;
                self.depth -= 1;
                match self.scanner.take(b")") {
                    true => Ok(Expr::Group(inner.into())),
                    false => Err(self.scanner.fault("a `(` is not closed")),
                }
            }
            _ => match scanner.name()? {
                b"" => Err(scanner.unexpected()),
                b"nil" => Ok(Expr::Nil),
                name @ (b"true" | b"false") => Ok(Expr::Bool(name == b"true")),
                name => match find(name) {
                    Some(function) => {
                        Ok(Expr::Call { function, arguments: Box::default(), line: scanner.line() })
                    }
                    None => Err(scanner.fault(format!(
                        "the function `{}` is not defined",
                        String::from_utf8_lossy(name)
                    ))),
                },
            },
        }
    }
}
