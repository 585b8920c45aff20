//! minijinja over one string of a parsed file. The result is a node, so no value becomes YAML.

mod convert;
mod embedded;
mod versions;

use std::io;
use std::sync::{Arc, LazyLock, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Scalar, Style, Tag};

pub(crate) use convert::to_value;
pub(crate) use versions::orders_as_text;

/// Instructions that one template may run.
const FUEL: u64 = 100_000;
const MAX_OUTPUT: usize = 1 << 20;
const MAX_SOURCE: usize = 256 << 10;

/// minijinja compiles a chain such as `1+1+…` by recursion, which can go a level deeper each byte.
const STACK_PER_BYTE: usize = if cfg!(debug_assertions) { 8 << 10 } else { 1 << 10 };

static BASE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(true);
    environment.add_filter("string", |value: &Value| match value.is_undefined() {
        true => Err(minijinja::Error::from(ErrorKind::UndefinedError)),
        false => Ok(spell(value)),
    });
    versions::register(&mut environment);
    let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment
});

/// What one template gave.
pub(crate) struct Rendered {
    pub(crate) node: Node,
    /// An expression gave null, or the expressions left nothing at all.
    pub(crate) blank: bool,
}

pub(crate) fn is_template(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains("{{") || text.contains("{%"))
}

/// With `holds_yaml`, the string will be parsed as YAML later, as an inline patch is.
pub(crate) fn render(node: &Node, context: Value, holds_yaml: bool) -> Result<Rendered> {
    let source = node.as_str().unwrap_or_default();
    if source.len() > MAX_SOURCE {
        let message = format!("the template is longer than {} KiB", MAX_SOURCE >> 10);
        return Err(Error::input(message).at(node.pos()).hint("move the text to a file"));
    }
    let stack = (source.len() + 128) * STACK_PER_BYTE;
    let rendered = stacker::maybe_grow(stack, stack * 2, || match single_expression(source) {
        Some(expression) => evaluate(expression, context, node),
        None => interpolate(source, context, node, holds_yaml),
    });
    rendered.map_err(|error| error.at(node.pos()))
}

fn single_expression(source: &str) -> Option<&str> {
    let inner = source.strip_prefix("{{")?.strip_suffix("}}")?;
    let inner = inner.trim_start_matches(['-', '+']).trim_end_matches(['-', '+']);
    BASE.compile_expression(inner).is_ok().then_some(inner).filter(|inner| !inner.contains("{{"))
}

fn evaluate(expression: &str, context: Value, node: &Node) -> Result<Rendered> {
    let value = BASE.compile_expression(expression).and_then(|compiled| compiled.eval(context));
    let value = value.map_err(|cause| explain(&cause, expression))?;
    if value.is_undefined() {
        return Err(Error::input(format!("`{}` is not defined", expression.trim())));
    }
    let node = convert::to_node(&value, node.pos())?;
    Ok(Rendered { blank: node.is_null() || node.as_str() == Some(""), node })
}

fn interpolate(source: &str, context: Value, node: &Node, holds_yaml: bool) -> Result<Rendered> {
    let printed = Arc::new(Mutex::new(Vec::new()));
    let mut environment = BASE.clone();
    let record = printed.clone();
    environment.set_formatter(move |out, _, value| {
        let mut printed = record.lock().unwrap();
        printed.push(value.clone());
        let text = match holds_yaml && embedded::needs_shelter(value) {
            true => embedded::token(printed.len() - 1),
            false => spell(value),
        };
        Ok(out.write_str(&text)?)
    });
    let mut output = BoundedOutput(Vec::new());
    let template =
        environment.template_from_str(source).map_err(|cause| explain(&cause, source))?;
    template.render_captured_to(context, &mut output).map_err(|cause| explain(&cause, source))?;
    let mut text = String::from_utf8_lossy(&output.0).into_owned();

    let printed = printed.lock().unwrap();
    let blank = printed.iter().any(Value::is_none) || (text.is_empty() && !printed.is_empty());
    if holds_yaml && printed.iter().any(embedded::needs_shelter) {
        text = embedded::fill(&text, &printed, node.pos())?;
    }
    let style = node.scalar().map_or(Style::Double, Scalar::style);
    Ok(Rendered { node: Node::from(Scalar::new(&text, style, Tag::Str)).placed(node.pos()), blank })
}

/// Jinja would print `True` and `None`, which mean nothing in a manifest.
fn spell(value: &Value) -> String {
    match value.kind() {
        ValueKind::None => String::new(),
        ValueKind::Bool => value.is_true().to_string(),
        _ => value.to_string(),
    }
}

/// Collects what a template prints, and fails past [`MAX_OUTPUT`].
struct BoundedOutput(Vec<u8>);

impl io::Write for BoundedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn too_large() -> Error {
    Error::input(format!("the template gives more than {} MiB", MAX_OUTPUT >> 20))
}

fn explain(cause: &minijinja::Error, source: &str) -> Error {
    // The range of a lookup starts at its last step but one; a message needs the whole name.
    let whole = |range: std::ops::Range<usize>| {
        let is_name = |letter: char| letter.is_alphanumeric() || "_.-'\"[]".contains(letter);
        let before = source.get(..range.start)?.trim_end_matches(is_name);
        // A filter is blamed for what it was given.
        match before.trim_end().strip_suffix('|').map(str::trim_end) {
            Some(given) => given.get(given.trim_end_matches(is_name).len()..),
            None => source.get(before.len()..range.end),
        }
    };
    let part = cause.range().and_then(whole).unwrap_or(source).trim();
    let detail = cause.detail().map_or_else(|| cause.kind().to_string(), String::from);
    match cause.kind() {
        ErrorKind::UndefinedError => Error::input(format!("`{part}` is not defined")),
        ErrorKind::OutOfFuel => Error::input(format!("the template runs more than {FUEL} steps")),
        ErrorKind::WriteFailure => too_large(),
        ErrorKind::SyntaxError => Error::input(format!("the template is malformed: {detail}"))
            .hint(
                "put braces that are meant for another tool between `{% raw %}` and `{% endraw %}`",
            ),
        _ => Error::input(format!("the template fails: {detail}")),
    }
}
