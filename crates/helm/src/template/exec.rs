//! Running statements. The interpreter's other methods are in `eval` and `calls`.
//!
//! All output goes to one buffer. `include` writes to its end and takes that part back as a string,
//! so a nested template costs no buffer of its own.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_yaml::{Origin, Pos};

use super::ast::{Definition, Pipeline, Statement, Template};
use super::cache::Snippets;
use crate::error::{Error, MAX_STEPS, Result, check_text};
use crate::funcs::Env;
use crate::go::format;
use crate::value::{Buffer, Data, Label, Object, Taint, Text, Value};

/// A template file of the chart or of a subchart.
pub(crate) struct File<'a> {
    /// The name that `include` and `# Source:` know it by.
    pub(crate) name: &'a str,
    pub(crate) origin: &'a Arc<Origin>,
    pub(crate) template: &'a Template,
}

/// The state of one render.
pub(crate) struct Interpreter<'a> {
    pub(super) env: &'a Env<'a>,
    pub(super) files: &'a [File<'a>],
    pub(super) names: FxHashMap<&'a [u8], (u32, &'a Definition)>,
    pub(super) snippets: &'a Snippets,
    /// The open `tpl` strings that define templates, which hide the chart's until they end.
    pub(super) overlays: Vec<(Arc<Template>, Value)>,
    pub(super) out: Buffer,
    pub(super) variables: Vec<Value>,
    pub(super) arguments: Vec<Value>,
    pub(super) depth: usize,
    steps: u64,
    /// Label the output with the lines that printed it.
    pub(crate) traces_lines: bool,
    /// If set, it collects the strings that `tpl` runs.
    pub(crate) seen_snippets: Option<FxHashSet<Text>>,
}

/// One running template.
pub(super) struct Frame<'f> {
    pub(super) source: &'f [u8],
    pub(super) file: u32,
    /// For a `tpl` string: the string, and the line of `file` that stands for all of its lines.
    pub(super) snippet: Option<(&'f Value, u32)>,
    /// Where its variables start.
    pub(super) base: usize,
}

impl Frame<'_> {
    pub(super) fn line(&self, own: u32) -> u32 {
        self.snippet.map_or(own, |(_, line)| line)
    }
}

#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Interpreter<'a> {
    /// Where `files` define a name twice, the later one wins.
    pub(crate) fn new(env: &'a Env<'a>, files: &'a [File<'a>], snippets: &'a Snippets) -> Self {
        let mut names = FxHashMap::default();
        for (file, index) in files.iter().zip(0..) {
            let defines = file.template.defines.iter().map(|(name, own)| (&**name, own));
            for (name, definition) in defines.chain([(file.name.as_bytes(), &file.template.main)]) {
                if !definition.is_blank || !names.contains_key(name) {
                    names.insert(name, (index, definition));
                }
            }
        }
        let (overlays, out, variables, arguments) = Default::default();
        Self {
            env,
            files,
            names,
            snippets,
            overlays,
            out,
            variables,
            arguments,
            depth: 0,
            steps: 0,
            traces_lines: false,
            seen_snippets: None,
        }
    }

    pub(super) fn pos(&self, frame: &Frame, line: u32) -> Pos {
        Pos::new(self.files[frame.file as usize].origin, frame.line(line), 0)
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        if self.steps > MAX_STEPS {
            return Err(Error::limit(format!("the render did not end within {MAX_STEPS} steps")));
        }
        Ok(())
    }

    pub(super) fn block(
        &mut self,
        block: &[Statement],
        frame: &Frame,
        dot: &Value,
    ) -> Result<Flow> {
        for statement in block {
            let flow = match statement {
                Statement::Text { range, line } => {
                    self.text(range.clone(), *line, frame);
                    continue;
                }
                Statement::Action(pipeline) => {
                    let value = self.pipeline(pipeline, frame, dot)?;
                    if pipeline.targets.is_empty() {
                        let printed = self.print(&value, frame, pipeline.line);
                        printed.map_err(|why| why.at(self.pos(frame, pipeline.line)))?;
                    }
                    continue;
                }
                Statement::Choice { arms, sets_dot, otherwise } => {
                    self.choice(arms, *sets_dot, otherwise, frame, dot)?
                }
                Statement::Range { over, body, otherwise } => {
                    let whole = self.pipeline(over, frame, dot)?;
                    let ran = self.range(&whole, over, body, frame);
                    if ran.map_err(|why| why.at(self.pos(frame, over.line)))? {
                        continue;
                    }
                    // Go lets the inner `range` swallow a `break` in its `else`.
                    match self.block(otherwise, frame, dot)? {
                        Flow::Break => continue,
                        flow => flow,
                    }
                }
                Statement::Template { name, argument, line } => {
                    let argument =
                        argument.as_ref().map(|own| self.pipeline(own, frame, dot)).transpose()?;
                    let ran = self.named(
                        name,
                        &argument.unwrap_or_default(),
                        frame.file,
                        frame.line(*line),
                    );
                    ran.map_err(|why| why.called_from(self.pos(frame, *line)))?;
                    continue;
                }
                Statement::Break => Flow::Break,
                Statement::Continue => Flow::Continue,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    #[inline]
    fn text(&mut self, range: std::ops::Range<usize>, first_line: u32, frame: &Frame) {
        if let Some((source, _)) = frame.snippet {
            self.out.push_part(source, range);
        } else if self.traces_lines {
            let lines = frame.source[range].split_inclusive(|byte| *byte == b'\n');
            for (text, line) in lines.zip(first_line..) {
                let start = self.out.len();
                self.out.push(text);
                self.out.label_from(start, Label { file: frame.file, line, ..Label::default() });
            }
        } else {
            self.out.push(&frame.source[range]);
        }
    }

    fn print(&mut self, value: &Value, frame: &Frame, line: u32) -> Result<()> {
        let start = self.out.len();
        match value.as_object() {
            _ if value.is_nil() => self.out.push("<no value>"),
            // Its `String` method takes a pointer, which only an action has.
            Some(Object::Record(record)) if record.type_name == "common.KubeVersion" => {
                self.out.push(record.field(b"normalizedVersion").map_or(&[][..], Value::text));
            }
            _ => format::display(&mut self.out, value)?,
        }
        if self.traces_lines && frame.snippet.is_none() {
            self.out.overlay_from(start, Label { file: frame.file, line, ..Label::default() });
        }
        check_text(self.out.len())
    }

    fn choice(
        &mut self,
        arms: &[(Pipeline, Box<[Statement]>)],
        sets_dot: bool,
        otherwise: &[Statement],
        frame: &Frame,
        dot: &Value,
    ) -> Result<Flow> {
        let (start, mut taint, mut chosen) = (self.out.len(), Taint::NONE, None);
        for (condition, block) in arms {
            let value = self.pipeline(condition, frame, dot)?;
            // What a coin or the clock chooses is as volatile as they are.
            if value.mark.is_some() && matches!(value.data, Data::Bool(_) | Data::Int(..)) {
                taint = taint | (value.label().taint & Taint::VOLATILE);
            }
            if value.is_true() {
                chosen = Some(self.block(block, frame, if sets_dot { &value } else { dot })?);
                break;
            }
        }
        let flow = chosen.map_or_else(|| self.block(otherwise, frame, dot), Ok)?;
        if taint != Taint::NONE {
            self.out.overlay_from(start, Label::tainted(taint));
        }
        Ok(flow)
    }

    /// Says whether there was anything to go over.
    fn range(
        &mut self,
        whole: &Value,
        over: &Pipeline,
        body: &[Statement],
        frame: &Frame,
    ) -> Result<bool> {
        let mut round = |key: Value, item: Value| {
            let item = item.stored();
            for (slot, value) in over.targets.iter().rev().flatten().zip([item.clone(), key]) {
                self.variables[frame.base + slot] = value;
            }
            self.spend(1)?;
            check_text(self.out.len())?;
            Ok::<_, Error>(self.block(body, frame, &item)? != Flow::Break)
        };
        match (&whole.data, whole.items()) {
            (Data::Missing | Data::Nil, _) => return Ok(false),
            (_, Some(items)) => {
                for (item, index) in items.iter().zip(0..) {
                    if !round(Value::int(index), item.clone())? {
                        break;
                    }
                }
            }
            (Data::Map(map, _), _) => {
                let entries = map.snapshot();
                let had_entries = !entries.is_empty();
                for (key, entry) in entries {
                    if !round(key.into(), entry)? {
                        break;
                    }
                }
                return Ok(had_entries);
            }
            (Data::Int(count, kind), _) if over.targets.len() < 2 => {
                for index in 0..*count {
                    if !round(Value::default(), Data::Int(index, *kind).into())? {
                        break;
                    }
                }
                return Ok(*count > 0);
            }
            _ => {
                return Err(Error::template(format!(
                    "`range` cannot go over {}",
                    whole.type_name()
                )));
            }
        }
        Ok(whole.is_true())
    }
}
