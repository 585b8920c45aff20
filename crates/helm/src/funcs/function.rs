//! One row of the tables of functions, and how a call passes labels on.

use super::env::Env;
use crate::error::Result;
use crate::go::yaml::deep_label;
use crate::value::{Data, Label, Map, Taint, Value};

type Run = fn(&Env, &[Value]) -> Result<Value>;

/// A function or a method. A method takes its receiver first, which `parameters` leave out.
pub(crate) struct Function {
    /// The name and its aliases, with spaces between.
    pub(crate) names: &'static str,
    /// A letter for each Go type: `a`ny, `s`tring, `i`nt, `u`int32, `f`loat64, `b`ool, `m`ap,
    /// `l`ist, `t`ime, `d`uration, `v`ersion, `c`ertificate. After a `*`, the last may repeat.
    pub(crate) parameters: &'static str,
    pub(crate) body: Body,
}

/// What a function does. Those that need the interpreter are only named.
#[derive(Clone, Copy)]
pub(crate) enum Body {
    /// It passes values on, or labels its result itself.
    Keeping(Run),
    /// All of its result is made from all of its arguments.
    Deriving(Run),
    /// It answers yes or no.
    Testing(Run),
    And,
    Or,
    Include,
    Tpl,
}

pub(super) const fn keeping(names: &'static str, parameters: &'static str, run: Run) -> Function {
    Function { names, parameters, body: Body::Keeping(run) }
}

pub(super) const fn deriving(names: &'static str, parameters: &'static str, run: Run) -> Function {
    Function { names, parameters, body: Body::Deriving(run) }
}

pub(super) const fn testing(names: &'static str, parameters: &'static str, run: Run) -> Function {
    Function { names, parameters, body: Body::Testing(run) }
}

impl Function {
    pub(crate) fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    /// A map's key carries no taint, and a number may steer loops and assignments unseen.
    fn note_escapes(&self, env: &Env, arguments: &[Value]) {
        let keys = match self.names {
            "randInt" => return env.escapes.borrow_mut().volatile = true,
            "len" | "dict" => arguments,
            "set" => arguments.get(1..2).unwrap_or_default(),
            _ => return,
        };
        for key in
            keys.iter().step_by(2).filter(|key| key.mark.is_some() && key.as_text().is_some())
        {
            let (taint, mut escapes) = (deep_label(key).taint, env.escapes.borrow_mut());
            escapes.volatile |= taint.has(Taint::VOLATILE);
            let is_secret = taint.has(Taint::SECRET) && self.names != "len";
            escapes.secrets.extend(is_secret.then(|| key.str().into_owned()));
        }
    }

    /// Calls a function that does not need the interpreter.
    #[inline]
    pub(crate) fn apply(&self, env: &Env, arguments: &[Value]) -> Result<Value> {
        self.note_escapes(env, arguments);
        match self.body {
            Body::Keeping(run) => run(env, arguments),
            Body::Deriving(run) => {
                let labels = arguments.iter().rev().map(deep_label);
                Ok(spread(run(env, arguments)?, labels.fold(Label::default(), Label::or)))
            }
            Body::Testing(run) => {
                let taint = arguments.iter().fold(Taint::NONE, |all, one| all | deciding(one));
                Ok(run(env, arguments)?.tainted(taint))
            }
            Body::And | Body::Or | Body::Include | Body::Tpl => Ok(Value::default()),
        }
    }
}

/// The taint that can change the outcome of a test. Charts ask whether a random password is empty
/// or holds `{{`, and always get the same answer. A random number or the time can go either way.
fn deciding(value: &Value) -> Taint {
    let kept = if value.as_text().is_some() { Taint::TIME } else { Taint::VOLATILE };
    value.mark.as_ref().map_or(Taint::NONE, |_| value.label().taint & kept)
}

/// Adds `label` to each scalar of a value that was just made.
pub(super) fn spread(value: Value, label: Label) -> Value {
    match &value.data {
        _ if label.is_blank() => value,
        Data::List(items, kind) => {
            Value::list_of(*kind, items.iter().map(|item| spread(item.clone(), label)))
        }
        Data::Map(map, kind) => {
            let entries = map.snapshot().into_iter().map(|(key, own)| (key, spread(own, label)));
            Value::map_of(*kind, Map::sorted(entries.collect()))
        }
        _ => {
            let label = value.label().or(label);
            value.labelled(label)
        }
    }
}
