//! Comparisons, defaults, reflection, and the functions through which a chart gives up or looks out.

use std::cmp::Ordering;

use super::env::{Env, Query};
use super::function::{Body, Function, deriving, keeping, spread, testing};
use crate::error::{Error, ErrorKind, Result};
use crate::go::yaml_parse;
use crate::semver::Version;
use crate::value::{Buffer, Data, Label, Map, Mark, Object, Taint, Value, deep_equal};

pub(super) const FUNCTIONS: &[Function] =
    &[
        Function { names: "and", parameters: "aa*", body: Body::And },
        Function { names: "or", parameters: "aa*", body: Body::Or },
        Function { names: "include", parameters: "sa", body: Body::Include },
        Function { names: "tpl", parameters: "sa", body: Body::Tpl },
        testing("not empty", "a", |_, args| Ok((!args[0].is_true()).into())),
        testing("eq", "aaa*", |_, args| {
            let mut answers = args[1..].iter().map(|other| equal(&args[0], other));
            answers.find(|same| !matches!(same, Ok(false))).unwrap_or(Ok(false)).map(Value::from)
        }),
        testing("ne", "aa", |_, args| Ok((!equal(&args[0], &args[1])?).into())),
        testing("lt", "aa", |_, args| Ok(order(args)?.is_some_and(Ordering::is_lt).into())),
        testing("le", "aa", |_, args| Ok(order(args)?.is_some_and(Ordering::is_le).into())),
        // Go defines these two as the opposites of the two above, which makes NaN greater than anything.
        testing("gt", "aa", |_, args| Ok(order(args)?.is_none_or(Ordering::is_gt).into())),
        testing("ge", "aa", |_, args| Ok(order(args)?.is_none_or(Ordering::is_ge).into())),
        keeping("len", "a", |_, args| match args[0].length() {
            Some(length) => Ok(Value::int(length as i64)),
            None => Err(Error::template(format!("{} has no length", args[0].type_name()))),
        }),
        keeping("index", "aa*", |env, args| {
            if args[0].is_nil() {
                return Err(Error::template("nil cannot be indexed"));
            }
            let found = args[1..].iter().try_fold(args[0].clone(), index)?;
            if let Some(Mark::Whole(label)) = found.mark.as_deref() {
                env.indexed.borrow_mut().insert(label.source);
            }
            Ok(found)
        }),
        keeping("call", "aa*", |_, args| {
            Err(Error::template(format!("{} is no function", args[0].type_name())))
        }),
        keeping("default", "aa*", |_, args| {
            Ok(args.get(1).filter(|given| given.is_true()).unwrap_or(&args[0]).clone())
        }),
        keeping("coalesce", "a*", |_, args| {
            Ok(args.iter().find(|value| value.is_true()).cloned().unwrap_or_default())
        }),
        testing("all", "a*", |_, args| Ok(args.iter().all(Value::is_true).into())),
        testing("any", "a*", |_, args| Ok(args.iter().any(Value::is_true).into())),
        keeping("ternary", "aab", |_, args| {
            let chosen = args[usize::from(!args[2].is_true())].clone();
            Ok(chosen.tainted(args[2].label().taint & Taint::VOLATILE))
        }),
        keeping("typeOf", "a", |_, args| Ok(args[0].type_name().into())),
        keeping("kindOf", "a", |_, args| Ok(args[0].kind_name().into())),
        keeping("typeIs", "sa", |_, args| {
            Ok((args[0].text() == args[1].type_name().as_bytes()).into())
        }),
        keeping("kindIs", "sa", |_, args| {
            Ok((args[0].text() == args[1].kind_name().as_bytes()).into())
        }),
        keeping("typeIsLike", "sa", |_, args| {
            let name = args[1].type_name();
            Ok([name, name.trim_start_matches('*')].contains(&&*args[0].str()).into())
        }),
        testing("deepEqual", "aa", |_, args| deep_equal(&args[0], &args[1]).map(Value::from)),
        deriving("semver", "s", |_, args| Ok(Object::Version(version(&args[0])?).into())),
        testing("semverCompare", "ss", |_, args| {
            let met = version(&args[1])?.satisfies(&args[0].str());
            let fault =
                || Error::template(format!("`{}` is no version constraint", shown(&args[0])));
            met.map(Value::from).ok_or_else(fault)
        }),
        keeping("fail", "s", |_, args| Err(refusal(&args[0]))),
        keeping("required", "sa", |_, args| {
            let is_absent =
                args[1].is_nil() || args[1].as_text().is_some_and(|text| text.is_empty());
            if is_absent { Err(refusal(&args[0])) } else { Ok(args[1].clone()) }
        }),
        keeping("lookup", "ssss", lookup),
        // Helm asks no name server unless it is told to.
        keeping("getHostByName", "s", |_, _| Ok("".into())),
    ];

/// A string for a message, without what is secret in it.
pub(super) fn shown(text: &Value) -> String {
    let mut whole = Buffer::default();
    whole.push_string(text);
    for piece in whole.pieces.iter().rev().filter(|piece| piece.label.taint.has(Taint::SECRET)) {
        whole.bytes.splice(piece.range(), *b"(hidden)");
    }
    String::from_utf8_lossy(&whole.bytes).into_owned()
}

fn refusal(message: &Value) -> Error {
    Error::new(ErrorKind::Refused, shown(message).trim())
}

fn version(text: &Value) -> Result<Version> {
    let fault = || Error::template(format!("`{}` is no semantic version", shown(text)));
    Version::parse(&text.str()).ok_or_else(fault)
}

fn incomparable(left: &Value, right: &Value) -> Error {
    Error::template(format!("{} cannot be compared with {}", left.type_name(), right.type_name()))
}

fn equal(left: &Value, right: &Value) -> Result<bool> {
    let is_nil = |value: &Value| value.is_nil() || value.is_nil_collection();
    Ok(match (&left.data, &right.data) {
        (Data::Str(a), Data::Str(b)) => a == b,
        (Data::Bool(a), Data::Bool(b)) => a == b,
        (Data::Float(a), Data::Float(b)) => a == b,
        (Data::Int(..), Data::Int(..)) => left.wide_integer() == right.wide_integer(),
        _ if left.is_nil() || right.is_nil() => is_nil(left) == is_nil(right),
        _ if left.kind_name() != right.kind_name() => return Err(incomparable(left, right)),
        _ if is_nil(left) || is_nil(right) => is_nil(left) == is_nil(right),
        (Data::Object(a), Data::Object(b)) if left.kind_name() == "ptr" => {
            std::rc::Rc::ptr_eq(a, b)
        }
        (Data::Object(_), _) => deep_equal(left, right)?,
        _ => return Err(incomparable(left, right)),
    })
}

fn order(args: &[Value]) -> Result<Option<Ordering>> {
    match (&args[0].data, &args[1].data) {
        (Data::Str(a), Data::Str(b)) => Ok(Some(a[..].cmp(b))),
        (Data::Float(a), Data::Float(b)) => Ok(a.partial_cmp(b)),
        (Data::Int(..), Data::Int(..)) => {
            Ok(Some(args[0].wide_integer().cmp(&args[1].wide_integer())))
        }
        _ => Err(incomparable(&args[0], &args[1])),
    }
}

fn index(whole: Value, key: &Value) -> Result<Value> {
    let chosen = || key.label().taint & Taint::VOLATILE;
    match (&whole.data, &key.data) {
        (Data::Map(map, kind), Data::Str(name)) => {
            Ok(map.get(name).unwrap_or_else(|| kind.zero()).tainted(chosen()))
        }
        (Data::Str(_) | Data::Bytes(_) | Data::List(..), Data::Int(at, _)) => {
            let bytes = whole.as_text().map(|text| Value::from(Data::Bytes(text.clone())));
            let items = bytes.as_ref().unwrap_or(&whole).items().unwrap_or_default();
            let item = usize::try_from(*at).ok().and_then(|at| items.get(at));
            let fault =
                || Error::template(format!("the index is outside the {} items", items.len()));
            Ok(item.ok_or_else(fault)?.clone().tainted(chosen() | whole.label().taint))
        }
        _ => Err(Error::template(format!(
            "{} cannot be indexed with {}",
            whole.type_name(),
            key.type_name()
        ))),
    }
}

fn lookup(env: &Env, args: &[Value]) -> Result<Value> {
    let [api_version, kind, namespace, name] = [0, 1, 2, 3].map(|at| args[at].str().into_owned());
    let query = Query { api_version, kind, namespace, name };
    let found = env.lookup.and_then(|lookup| lookup(&query));
    let is_secret = query.kind == "Secret";
    if !env.queries.borrow().contains(&query) {
        env.queries.borrow_mut().push(query);
    }
    let Some(node) = found.filter(|node| node.is_map()) else { return Ok(Map::default().into()) };
    // Unlike a values file, an object from the API has integers.
    let object =
        yaml_parse::convert(&node, &|node, value| node.as_i64().map_or(value, Value::int64))?;
    let object = spread(object, Label::tainted(Taint::LOOKUP));
    if is_secret {
        let listed = object.as_map().and_then(|map| map.get(b"items")).unwrap_or_default();
        let listed = listed.items().unwrap_or_default();
        for secret in listed.iter().chain([&object]).filter_map(Value::as_map) {
            for key in ["data", "stringData"] {
                if let Some(data) = secret.get(key.as_bytes()) {
                    secret.insert(key.into(), spread(data, Label::tainted(Taint::SECRET)));
                }
            }
        }
    }
    Ok(object)
}
