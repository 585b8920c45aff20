//! One template running another: a file, `template`, `include` and `tpl`.

use super::ast::Definition;
use super::exec::{Frame, Interpreter};
use crate::error::{Error, MAX_CALL_DEPTH, Result};
use crate::value::{Mark, Taint, Value};

/// The stack that one template may need, with its blocks and its data nested to their limits.
const STACK_RESERVE: usize = 3 << 19;

/// Helm takes this out of the output, also where a chart has written it as text.
fn without_no_value(text: Value) -> Result<Value> {
    text.replaced(b"<no value>", &"".into())
}

impl Interpreter<'_> {
    /// The output of the file at `index`.
    pub(crate) fn render(&mut self, index: usize, dot: &Value) -> Result<Value> {
        let files = self.files;
        without_no_value(self.include(files[index].name.as_bytes(), dot, index as u32, 0)?)
    }

    /// The same as Go prints it, without what Helm does to it then.
    pub(crate) fn render_plain(&mut self, index: usize) -> Result<Value> {
        let files = self.files;
        self.include(files[index].name.as_bytes(), &Value::default(), index as u32, 0)
    }

    fn run(&mut self, definition: &Definition, frame: &Frame, dot: &Value) -> Result<()> {
        if self.depth >= MAX_CALL_DEPTH {
            return Err(Error::limit(format!(
                "templates call each other deeper than {MAX_CALL_DEPTH} levels"
            )));
        }
        self.spend(1)?;
        let mut dot = dot.clone();
        dot.untype_nil();
        self.variables.resize_with(frame.base + definition.slots, Value::default);
        self.variables[frame.base] = dot.clone();
        self.depth += 1;
        let result = stacker::maybe_grow(STACK_RESERVE, 8 * STACK_RESERVE, || {
            self.block(&definition.block, frame, &dot)
        });
        self.depth -= 1;
        self.variables.truncate(frame.base);
        result.map(drop)
    }

    /// Runs the template `name`, which is called from `line` of `file`.
    pub(super) fn named(&mut self, name: &[u8], dot: &Value, file: u32, line: u32) -> Result<()> {
        let base = self.variables.len();
        let known = self.names.get(name).copied();
        let hiding = self.overlays.iter().rev().find_map(|(template, source)| {
            let mut defines = template.defines.iter();
            let index = defines
                .position(|(own, body)| **own == *name && !(body.is_blank && known.is_some()))?;
            Some((template.clone(), source.clone(), index))
        });
        if let Some((template, source, index)) = hiding {
            let frame =
                Frame { source: &template.source, file, snippet: Some((&source, line)), base };
            return self.run(&template.defines[index].1, &frame, dot);
        }
        let fault =
            || Error::template(format!("there is no template `{}`", String::from_utf8_lossy(name)));
        let (file, definition) = known.ok_or_else(fault)?;
        let source = &self.files[file as usize].template.source;
        self.run(definition, &Frame { source, file, snippet: None, base }, dot)
    }

    pub(super) fn include(
        &mut self,
        name: &[u8],
        dot: &Value,
        file: u32,
        line: u32,
    ) -> Result<Value> {
        let start = self.out.len();
        self.named(name, dot, file, line)?;
        Ok(self.out.take_from(start))
    }

    pub(super) fn tpl(&mut self, text: &Value, dot: &Value, file: u32, line: u32) -> Result<Value> {
        let Some(source) = text.as_text().filter(|own| memchr::memmem::find(own, b"{{").is_some())
        else {
            return without_no_value(text.clone());
        };
        // A message can quote a word of the template, which here is the secret.
        let hide = |why: Error| match text.label().taint.has(Taint::SECRET) {
            true => why.reworded("a secret value fails as a template"),
            false => why,
        };
        let template = self.snippets.get(source).map_err(|(why, line)| {
            hide(why.prefixed(format_args!("line {line} of the text for `tpl`")))
        })?;
        if let Some(seen) = &mut self.seen_snippets {
            seen.insert(source.clone());
        }
        let (start, overlays) = (self.out.len(), self.overlays.len());
        if !template.defines.is_empty() {
            self.overlays.push((template.clone(), text.clone()));
        }
        let frame = Frame { source, file, snippet: Some((text, line)), base: self.variables.len() };
        let result = self.run(&template.main, &frame, dot);
        self.overlays.truncate(overlays);
        result.map_err(hide)?;
        if let Some(Mark::Whole(label)) = text.mark.as_deref() {
            self.out.overlay_from(start, *label);
        }
        without_no_value(self.out.take_from(start))
    }
}
