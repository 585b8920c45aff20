//! Parsing a template's statements: text, actions, and the blocks that `end` closes.

use memchr::memmem;

use super::ast::{Block, Definition, Statement, Template};
use super::expression::Expressions;
use super::scanner::{Dialect, ParseError, Scanner, is_space};
use super::scope::Scope;
use crate::error::Error;
use crate::value::Text;

type Result<T> = std::result::Result<T, ParseError>;

/// Parses a file or a `tpl` string.
pub(crate) fn parse(source: Text) -> Result<Template> {
    parse_as(Dialect::Helm, source)
}

pub(crate) fn parse_as(dialect: Dialect, source: Text) -> Result<Template> {
    let scanner = Scanner::new(&source, dialect);
    let inner = Expressions { scanner, scope: Scope::new(), depth: 0 };
    let mut parser = Parser { inner, defines: Vec::new(), loops: 0 };
    let (block, ending) = stacker::maybe_grow(1 << 20, 4 << 20, || parser.block())?;
    if ending != Ending::Input {
        return Err(parser.inner.scanner.fault("this `end` or `else` has no block to belong to"));
    }
    let (main, defines) = (parser.definition(block), parser.defines);
    Ok(Template { source, main, defines })
}

#[derive(PartialEq)]
enum Ending {
    Input,
    End,
    /// The scanner stands just after the word.
    Else,
}

struct Parser<'a> {
    inner: Expressions<'a>,
    defines: Vec<(Text, Definition)>,
    /// How many `range` bodies are open.
    loops: usize,
}

impl Parser<'_> {
    fn definition(&self, block: Block) -> Definition {
        let is_blank = block.iter().all(|statement| match statement {
            Statement::Text { range, .. } => {
                self.inner.scanner.text[range.clone()].trim_ascii().is_empty()
            }
            _ => false,
        });
        Definition { block, slots: self.inner.scope.slots, is_blank }
    }

    /// Reads text up to and with the next `{{`, and says whether there is one.
    fn text(&mut self, statements: &mut Vec<Statement>) -> bool {
        let scanner = &mut self.inner.scanner;
        let (rest, start, line) = (scanner.rest(), scanner.at, scanner.line());
        let opener = scanner.dialect.delimiters().0;
        let open = memchr::memchr_iter(opener, rest).find(|at| rest.get(at + 1) == Some(&opener));
        let mut length = open.unwrap_or(rest.len());
        scanner.at += open.map_or(length, |open| open + 2);
        if matches!(scanner.rest(), [b'-', space, ..] if is_space(*space)) {
            scanner.at += 2;
            length -= rest[..length].iter().rev().take_while(|byte| is_space(**byte)).count();
        }
        if length > 0 {
            statements.push(Statement::Text { range: start..start + length, line });
        }
        open.is_some()
    }

    fn block(&mut self) -> Result<(Block, Ending)> {
        let mut statements = Vec::new();
        while self.text(&mut statements) {
            let scanner = &mut self.inner.scanner;
            if scanner.take(b"/*") {
                let length = memmem::find(scanner.rest(), b"*/");
                scanner.at += 2 + length.ok_or_else(|| scanner.fault("a comment is not closed"))?;
                if !scanner.at_close() {
                    return Err(scanner.fault("a comment must end right at the `}}`"));
                }
                scanner.close()?;
                continue;
            }
            scanner.skip_spaces();
            let (start, line) = (scanner.at, scanner.line());
            statements.push(match scanner.word() {
                b"end" => return scanner.close().map(|()| (statements.into(), Ending::End)),
                b"else" => return Ok((statements.into(), Ending::Else)),
                keyword @ (b"if" | b"with") => self.choice(keyword, line)?,
                b"range" => self.range(line)?,
                b"define" if self.inner.depth == 0 => {
                    let name = self.name()?;
                    self.inner.scanner.close()?;
                    self.define(name, line)?;
                    continue;
                }
                keyword @ (b"template" | b"block") => self.call(keyword == b"block", line)?,
                b"define" => return Err(scanner.fault("`define` cannot stand inside a block")),
                b"break" | b"continue" if self.loops == 0 => {
                    return Err(scanner.fault("`break` and `continue` belong inside a `range`"));
                }
                b"break" => scanner.close().map(|()| Statement::Break)?,
                b"continue" => scanner.close().map(|()| Statement::Continue)?,
                _ => {
                    scanner.at = start;
                    let pipeline = self.inner.pipeline(1)?;
                    self.inner.scanner.close()?;
                    Statement::Action(pipeline)
                }
            });
        }
        Ok((statements.into(), Ending::Input))
    }

    /// Reads the inside of a block that opened on `line`, and says whether an `else` ended it.
    fn body(&mut self, line: u32) -> Result<(Block, bool)> {
        let depth = self.inner.scope.depth();
        self.inner.descend()?;
        let (block, ending) = self.block()?;
        self.inner.depth -= 1;
        self.inner.scope.retire(depth);
        match ending {
            Ending::Input => Err((Error::template("this block has no `end`"), line)),
            _ => Ok((block, ending == Ending::Else)),
        }
    }

    /// Reads a body after which no `else` may come.
    fn last_body(&mut self, line: u32) -> Result<Block> {
        match self.body(line)? {
            (_, true) => Err(self.inner.scanner.fault("unexpected `else`")),
            (block, false) => Ok(block),
        }
    }

    fn otherwise(&mut self, has_else: bool, line: u32) -> Result<Block> {
        if !has_else {
            return Ok(Block::default());
        }
        self.inner.scanner.close()?;
        self.last_body(line)
    }

    fn choice(&mut self, keyword: &[u8], line: u32) -> Result<Statement> {
        let (depth, mut arms) = (self.inner.scope.depth(), Vec::with_capacity(1));
        let otherwise = loop {
            let condition = self.inner.pipeline(1)?;
            self.inner.scanner.close()?;
            let (block, has_else) = self.body(line)?;
            arms.push((condition, block));
            if !(has_else
                && self.inner.scanner.skip_spaces()
                && self.inner.scanner.keyword(keyword))
            {
                break self.otherwise(has_else, line)?;
            }
        };
        self.inner.scope.leave(depth);
        Ok(Statement::Choice { arms: arms.into(), sets_dot: keyword == b"with", otherwise })
    }

    fn range(&mut self, line: u32) -> Result<Statement> {
        let depth = self.inner.scope.depth();
        let over = self.inner.pipeline(2)?;
        self.inner.scanner.close()?;
        self.loops += 1;
        let (body, has_else) = self.body(line)?;
        self.loops -= 1;
        let otherwise = self.otherwise(has_else, line)?;
        self.inner.scope.leave(depth);
        Ok(Statement::Range { over, body, otherwise })
    }

    fn name(&mut self) -> Result<Text> {
        self.inner.scanner.skip_spaces();
        match self.inner.scanner.peek() {
            Some(b'"' | b'`') => self.inner.scanner.string(),
            _ => Err(self.inner.scanner.fault("a template's name must be a string in quotes")),
        }
    }

    fn call(&mut self, is_block: bool, line: u32) -> Result<Statement> {
        let name = self.name()?;
        self.inner.scanner.skip_spaces();
        let has_argument = is_block || !self.inner.scanner.at_close();
        let argument = has_argument.then(|| self.inner.pipeline(1)).transpose()?;
        self.inner.scanner.close()?;
        if is_block {
            self.define(name.clone(), line)?;
        }
        Ok(Statement::Template { name, argument, line })
    }

    fn define(&mut self, name: Text, line: u32) -> Result<()> {
        let outer = (
            std::mem::replace(&mut self.inner.scope, Scope::new()),
            std::mem::take(&mut self.loops),
        );
        let block = self.last_body(line)?;
        let definition = self.definition(block);
        (self.inner.scope, self.loops) = outer;
        match self.defines.iter_mut().find(|(own, _)| *own == name) {
            None => self.defines.push((name, definition)),
            Some((_, earlier)) if earlier.is_blank => *earlier = definition,
            Some(_) if definition.is_blank => {}
            Some(_) => {
                return Err((
                    Error::template(format!("`{}` is defined twice in this file", name.lossy())),
                    line,
                ));
            }
        }
        Ok(())
    }
}
