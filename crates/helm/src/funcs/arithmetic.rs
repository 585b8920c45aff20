//! Numbers. Sprig converts whatever it is given, and takes what does not convert for 0.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use super::function::{Function, deriving};
use crate::error::{Error, Result, check_items};
use crate::go::format;
use crate::go::number::{to_float, to_integer};
use crate::value::{ListKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("int", "a", |_, args| Ok(Value::int(to_integer(&args[0])))),
    deriving("int64", "a", |_, args| Ok(Value::int64(to_integer(&args[0])))),
    deriving("float64", "a", |_, args| Ok(to_float(&args[0]).into())),
    deriving("atoi", "s", |_, args| {
        use std::num::IntErrorKind::{NegOverflow, PosOverflow};
        Ok(Value::int(args[0].str().parse::<i64>().unwrap_or_else(|why| match why.kind() {
            PosOverflow => i64::MAX,
            NegOverflow => i64::MIN,
            _ => 0,
        })))
    }),
    deriving("toDecimal", "a", |_, args| {
        Ok(Value::int64(i64::from_str_radix(&format::to_string(&args[0])?.str(), 8).unwrap_or(0)))
    }),
    deriving("add1", "a", |_, args| Ok(Value::int64(to_integer(&args[0]).wrapping_add(1)))),
    deriving("add", "a*", |_, args| fold(args, i64::wrapping_add)),
    deriving("sub", "aa", |_, args| fold(args, i64::wrapping_sub)),
    deriving("mul", "aa*", |_, args| fold(args, i64::wrapping_mul)),
    deriving("div", "aa", |_, args| divide(args, i64::wrapping_div)),
    deriving("mod", "aa", |_, args| divide(args, i64::wrapping_rem)),
    deriving("max biggest", "aa*", |_, args| fold(args, i64::max)),
    deriving("min", "aa*", |_, args| fold(args, i64::min)),
    deriving("maxf", "aa*", |_, args| extreme(args, |a, b| a > b)),
    deriving("minf", "aa*", |_, args| extreme(args, |a, b| a < b)),
    deriving("add1f", "a", |_, args| decimal(&[args[0].clone(), 1.0.into()], |a, b| Some(a + b))),
    deriving("addf", "a*", |_, args| decimal(args, |a, b| Some(a + b))),
    deriving("subf", "aa*", |_, args| decimal(args, |a, b| Some(a - b))),
    deriving("mulf", "aa*", |_, args| decimal(args, |a, b| Some(a * b))),
    deriving("divf", "aa*", |_, args| {
        decimal(args, |a, b| {
            (!b.is_zero()).then(|| (a / b).with_scale_round(16, RoundingMode::HalfUp))
        })
    }),
    deriving("floor", "a", |_, args| Ok(to_float(&args[0]).floor().into())),
    deriving("ceil", "a", |_, args| Ok(to_float(&args[0]).ceil().into())),
    // Sprig compares the signed fraction, so a negative number always rounds down.
    deriving("round", "aif*", |_, args| {
        let threshold = args.get(2).map_or(0.5, to_float);
        let scale = 10f64.powi(args[1].integer().clamp(-999, 999) as i32);
        let scaled = to_float(&args[0]) * scale;
        Ok((if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale)
            .into())
    }),
    deriving("until", "i", |_, args| steps(0, args[0].integer(), args[0].integer().signum())),
    deriving("untilStep", "iii", |_, args| {
        steps(args[0].integer(), args[1].integer(), args[2].integer())
    }),
    deriving("seq", "i*", |_, args| sequence(args)),
];

fn fold(args: &[Value], combine: fn(i64, i64) -> i64) -> Result<Value> {
    Ok(Value::int64(args.iter().map(to_integer).reduce(combine).unwrap_or(0)))
}

fn divide(args: &[Value], combine: fn(i64, i64) -> i64) -> Result<Value> {
    if to_integer(&args[1]) == 0 { Err(by_zero()) } else { fold(args, combine) }
}

fn by_zero() -> Error {
    Error::template("it divides by zero")
}

fn extreme(args: &[Value], beats: fn(f64, f64) -> bool) -> Result<Value> {
    let pick = |best: f64, next: f64| if next.is_nan() || beats(next, best) { next } else { best };
    Ok(args.iter().map(to_float).reduce(pick).unwrap_or_default().into())
}

/// Sprig computes these in decimal, so that 0.1 and 0.2 make 0.3.
fn decimal(
    args: &[Value],
    combine: fn(BigDecimal, BigDecimal) -> Option<BigDecimal>,
) -> Result<Value> {
    let mut total: Option<BigDecimal> = None;
    for argument in args {
        let next = format!("{:e}", to_float(argument)).parse();
        let next = next.map_err(|_| Error::template("it takes no infinity or NaN"))?;
        total = Some(match total {
            Some(total) => combine(total, next).ok_or_else(by_zero)?,
            None => next,
        });
    }
    let (digits, scale) = total.unwrap_or_default().into_bigint_and_exponent();
    Ok(format!("{digits}e{}", -scale).parse::<f64>().unwrap_or_default().into())
}

fn steps(start: i64, stop: i64, step: i64) -> Result<Value> {
    let is_toward = step != 0 && (stop < start) == (step < 0);
    let count = if is_toward { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    check_items(count as usize)?;
    let numbers = (0..count as i64).map(|at| Value::int(start.wrapping_add(at.wrapping_mul(step))));
    Ok(Value::list_of(ListKind::Ints, numbers))
}

fn sequence(args: &[Value]) -> Result<Value> {
    let (start, step, end) = match args.iter().map(Value::integer).collect::<Vec<_>>()[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.saturating_add(direction), step.unwrap_or(direction))?;
    let numbers = numbers.items().unwrap_or_default();
    Ok(numbers
        .iter()
        .map(|number| number.integer().to_string())
        .collect::<Vec<_>>()
        .join(" ")
        .into())
}
