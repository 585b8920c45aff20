//! Evaluating expressions: fields, and calls with Go's rules for the types of arguments.

use super::ast::{Expr, Pipeline};
use super::exec::{Frame, Interpreter};
use crate::error::{Error, ErrorKind, Result, check_text};
use crate::funcs::{self, Body, Function};
use crate::value::{Data, IntKind, ListKind, MapKind, Object, Text, Value};

/// Making this many bytes, or a sixteenth as many items, counts as one step.
const BYTES_PER_STEP: usize = 1024;

impl Interpreter<'_> {
    #[inline]
    pub(super) fn pipeline(
        &mut self,
        pipeline: &Pipeline,
        frame: &Frame,
        dot: &Value,
    ) -> Result<Value> {
        let mut result = Value::default();
        for (index, command) in pipeline.commands.iter().enumerate() {
            let piped = (index > 0).then_some(&mut result);
            let value = self.eval(command, piped, frame, dot);
            result = value.map_err(|why| why.at(self.pos(frame, pipeline.line)))?;
            result.untype_nil();
        }
        for target in &pipeline.targets {
            let fault = || Error::template("`=` sets a variable that `:=` has not declared");
            let slot = target.ok_or_else(|| fault().at(self.pos(frame, pipeline.line)))?;
            self.variables[frame.base + slot] = result.clone();
        }
        Ok(result)
    }

    fn eval(
        &mut self,
        expr: &Expr,
        piped: Option<&mut Value>,
        frame: &Frame,
        dot: &Value,
    ) -> Result<Value> {
        Ok(match expr {
            Expr::Dot => dot.clone(),
            Expr::Nil => Data::Missing.into(),
            Expr::Bool(truth) => (*truth).into(),
            Expr::Int(number) => Value::int(*number),
            Expr::Float(number) => (*number).into(),
            Expr::Str(text) => text.clone().into(),
            Expr::Variable(slot) => self.variables[frame.base + slot].clone(),
            Expr::Group(pipeline) => return self.pipeline(pipeline, frame, dot),
            Expr::Invalid(message) => return Err(Error::template(&**message)),
            Expr::Call { function, arguments, line } => {
                return self.call(
                    Call { function, receiver: None, arguments, piped, line: *line },
                    frame,
                    dot,
                );
            }
            Expr::Fields { base, names, arguments, line } => {
                let mut owned = match **base {
                    Expr::Dot => None,
                    _ => Some(self.eval(base, None, frame, dot)?),
                };
                let mut piped = piped;
                for (index, name) in names.iter().enumerate() {
                    let receiver = owned.as_ref().unwrap_or(dot);
                    let is_last = index + 1 == names.len();
                    let (arguments, piped) =
                        if is_last { (&**arguments, piped.take()) } else { (&[][..], None) };
                    owned = Some(match funcs::method(receiver, name) {
                        Some(function) => {
                            let receiver = Some(receiver);
                            self.call(
                                Call { function, receiver, arguments, piped, line: *line },
                                frame,
                                dot,
                            )?
                        }
                        None if self.env.inputs.is_some() && lacks(receiver, name) => {
                            let message = format!("there is no key `{}`", name.lossy());
                            return Err(Error::template(message).at(self.pos(frame, *line)));
                        }
                        None => field(receiver, name, !arguments.is_empty() || piped.is_some())
                            .ok_or_else(|| {
                                no_field(receiver, &names[..=index]).at(self.pos(frame, *line))
                            })?,
                    });
                }
                owned.unwrap_or_default()
            }
        })
    }

    fn call(&mut self, call: Call, frame: &Frame, dot: &Value) -> Result<Value> {
        let (function, line, start) = (call.function, call.line, self.arguments.len());
        let result = self.call_unplaced(call, frame, dot);
        self.arguments.truncate(start);
        if let Err(why) = result {
            return Err(self.blame(why, function, frame, line));
        }
        result
    }

    #[cold]
    fn blame(&self, why: Error, function: &Function, frame: &Frame, line: u32) -> Error {
        match why.pos().file() {
            Some(_) => why,
            None if why.kind() == ErrorKind::Refused => why.at(self.pos(frame, line)),
            None => why.prefixed(format_args!("`{}`", function.name())).at(self.pos(frame, line)),
        }
    }

    #[inline]
    fn call_unplaced(&mut self, call: Call, frame: &Frame, dot: &Value) -> Result<Value> {
        let Call { function, receiver, arguments, piped, line } = call;
        let letters = function.parameters.as_bytes();
        let (letters, repeats) =
            letters.strip_suffix(b"*").map_or((letters, false), |own| (own, true));
        let (count, least) =
            (arguments.len() + usize::from(piped.is_some()), letters.len() - usize::from(repeats));
        if count < least || (count > least && !repeats) {
            let more = if repeats { " or more" } else { "" };
            return Err(Error::template(format!(
                "it takes {least}{more} arguments, and got {count}"
            )));
        }
        if let Body::And | Body::Or = function.body {
            let mut last = Value::default();
            for argument in arguments {
                last = self.eval(argument, None, frame, dot)?;
                if last.is_true() == matches!(function.body, Body::Or) {
                    return Ok(last);
                }
            }
            return Ok(piped.map_or(last, std::mem::take));
        }
        let start = self.arguments.len();
        if let Some(receiver) = receiver {
            self.arguments.push(receiver.clone());
        }
        let letter = |index: usize| letters[index.min(letters.len() - 1)];
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(value) = constant(argument, letter(index)) {
                self.arguments.push(value);
                continue;
            }
            // Most arguments are one of these, and a call of `eval` would cost more than they do.
            match argument {
                Expr::Str(text) => self.arguments.push(text.clone().into()),
                Expr::Variable(slot) => {
                    self.arguments.push(self.variables[frame.base + slot].clone())
                }
                _ => {
                    let value = self.eval(argument, None, frame, dot)?;
                    self.arguments.push(value);
                }
            }
            check(&self.arguments[self.arguments.len() - 1], letter(index), index)?;
        }
        if let Some(value) = piped {
            check(value, letter(count - 1), count - 1)?;
            self.arguments.push(std::mem::take(value));
        }
        let result = match function.body {
            Body::Include | Body::Tpl => {
                let [first, data] =
                    [start, start + 1].map(|at| std::mem::take(&mut self.arguments[at]));
                let result = match function.body {
                    Body::Include => {
                        self.include(first.text(), &data, frame.file, frame.line(line))
                    }
                    _ => self.tpl(&first, &data, frame.file, frame.line(line)),
                };
                result.map_err(|why| why.called_from(self.pos(frame, line)))?
            }
            _ => function.apply(self.env, &self.arguments[start..])?,
        };
        match &result.data {
            Data::Str(Text::Shared(text)) => {
                check_text(text.len())?;
                self.spend(text.len() / BYTES_PER_STEP)?;
            }
            Data::List(items, _) => self.spend(items.len() * 16 / BYTES_PER_STEP)?,
            _ => {}
        }
        Ok(result)
    }
}

struct Call<'c> {
    function: &'static Function,
    receiver: Option<&'c Value>,
    arguments: &'c [Expr],
    piped: Option<&'c mut Value>,
    line: u32,
}

/// Under Go's `missingkey=error`, which the Flux Operator sets, to read this key fails.
fn lacks(receiver: &Value, name: &[u8]) -> bool {
    match &receiver.data {
        Data::Missing => true,
        Data::Map(map, _) => map.get(name).is_none(),
        _ => false,
    }
}

#[inline]
fn field(receiver: &Value, name: &[u8], has_arguments: bool) -> Option<Value> {
    match &receiver.data {
        Data::Missing => Some(Data::Missing.into()),
        _ if has_arguments => None,
        Data::Map(map, kind) => Some(map.get(name).map_or_else(|| kind.zero(), Value::stored)),
        _ => match receiver.as_object()? {
            Object::Record(record) if name.first()?.is_ascii_uppercase() => {
                Some(record.field(name)?.clone().tainted(receiver.label().taint))
            }
            _ => None,
        },
    }
}

#[cold]
fn no_field(receiver: &Value, names: &[Text]) -> Error {
    let path: String = names.iter().map(|name| format!(".{}", name.lossy())).collect();
    Error::template(match &receiver.data {
        Data::Nil => format!("`{path}` reads a field of nil"),
        Data::Map(..) => format!("`{path}` is no method, and takes no arguments"),
        Data::Object(object) if !matches!(**object, Object::Record(_)) => {
            return Error::unsupported(format!("`{path}` of a {}", receiver.type_name()));
        }
        _ => format!("`{path}` reads a field that {} does not have", receiver.type_name()),
    })
}

/// A number that is written in the template takes the type of its parameter, if it fits.
#[inline]
fn constant(expr: &Expr, letter: u8) -> Option<Value> {
    match (expr, letter) {
        (Expr::Int(number), b'f') => Some((*number as f64).into()),
        (Expr::Int(number @ 0..), b'u') | (Expr::Int(number), b'd') => Some(Value::int(*number)),
        (Expr::Float(number), b'i' | b'd') if number.fract() == 0.0 => {
            Some(Value::int(*number as i64))
        }
        _ => None,
    }
}

/// Go converts nothing else: an `int64` from `add` is no `int`.
#[inline]
fn check(value: &Value, letter: u8, index: usize) -> Result<()> {
    if letter == b'a' || matches!((letter, &value.data), (b's', Data::Str(_))) {
        return Ok(());
    }
    check_other(value, letter, index)
}

fn check_other(value: &Value, letter: u8, index: usize) -> Result<()> {
    let wanted = match (letter, &value.data) {
        (b'b', Data::Bool(_))
        | (b'i', Data::Int(_, IntKind::Int))
        | (b'd', Data::Int(_, IntKind::Duration))
        | (b'f', Data::Float(_))
        | (b'm', Data::Map(_, MapKind::Any | MapKind::NilAny | MapKind::Values) | Data::Missing)
        | (b'l', Data::List(_, ListKind::Any | ListKind::NilAny) | Data::Missing) => {
            return Ok(());
        }
        (b's', _) => "string",
        (b'b', _) => "bool",
        (b'i', _) => "int",
        (b'u', _) => "uint32",
        (b'f', _) => "float64",
        (b'm', _) => "map[string]interface {}",
        (b'l', _) => "[]interface {}",
        (b'd', _) => "time.Duration",
        (b't', _) => "time.Time",
        (b'v', _) => "*semver.Version",
        _ => "sprig.certificate",
    };
    if value.type_name() == wanted {
        return Ok(());
    }
    Err(Error::template(format!(
        "argument {} must be {wanted}, and is {}",
        index + 1,
        value.type_name()
    )))
}
