//! Numbers to text and back, as Go's `strconv` does it, and the lenient casts that Sprig uses.

use crate::value::{Data, Value};

/// `%e`, with the shortest digits if there is no precision.
pub(crate) fn scientific(number: f64, precision: Option<usize>) -> String {
    let text = precision.map_or_else(|| format!("{number:e}"), |n| format!("{number:.n$e}"));
    let (mantissa, exponent) = split_exponent(&text);
    format!("{mantissa}e{exponent:+03}")
}

fn split_exponent(text: &str) -> (&str, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    (mantissa, exponent.parse().unwrap_or_default())
}

/// `%g` of a finite number, which is also `%v`: a million is `1e+06`.
pub(crate) fn general(number: f64, precision: Option<usize>) -> String {
    let Some(precision) = precision.map(|digits| digits.max(1)) else {
        let is_plain = number == 0.0 || (1e-4..1e6).contains(&number.abs());
        return if is_plain { number.to_string() } else { scientific(number, None) };
    };
    let rounded = format!("{number:.*e}", precision - 1);
    let (mantissa, exponent) = split_exponent(&rounded);
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_string(),
        false => text.to_string(),
    };
    if exponent < -4 || exponent >= precision as i32 {
        return format!("{}e{exponent:+03}", trim(mantissa));
    }
    trim(&format!("{number:.*}", (precision as i32 - 1 - exponent) as usize))
}

/// An integer in Go's syntax: with a sign, a base prefix and `_` between digits.
pub(crate) fn parse_integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let stray = unsigned.starts_with('_') || digits.ends_with('_') || digits.contains("__");
    if stray || digits.contains(['+', '-']) {
        return None;
    }
    let magnitude = i128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    (if text.starts_with('-') { -magnitude } else { magnitude }).try_into().ok()
}

/// A float in Go's syntax. `None` also for one that is too large.
pub(crate) fn parse_float(text: &str) -> Option<f64> {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    if text.match_indices('_').any(|(at, _)| at == 0 || !is_digit(at - 1) || !is_digit(at + 1)) {
        return None;
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    if let Some((mantissa, exponent)) = unsigned.strip_prefix("0x").and_then(|n| n.split_once('p'))
    {
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
        let power = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
        return Some(digits * power.exp2() * if text.starts_with('-') { -1.0 } else { 1.0 });
    }
    text.parse().ok().filter(|number: &f64| !number.is_infinite() || text.contains("inf"))
}

/// Sprig's `int64`: whatever does not convert is 0.
pub(crate) fn to_integer(value: &Value) -> i64 {
    match &value.data {
        Data::Int(number, _) => *number,
        // Out of range, Go gives what an x86 processor does.
        Data::Float(number) if number.abs() < 2f64.powi(63) => *number as i64,
        Data::Float(_) => i64::MIN,
        Data::Bool(truth) => (*truth).into(),
        Data::Str(text) => {
            let text = text.lossy();
            let is_zeros = |digits: &str| !digits.is_empty() && digits.bytes().all(|d| d == b'0');
            let whole = text.rsplit_once('.').filter(|(_, fraction)| is_zeros(fraction));
            parse_integer(whole.map_or(&text, |(whole, _)| whole)).unwrap_or_default()
        }
        _ => 0,
    }
}

/// Sprig's `float64`: whatever does not convert is 0.
pub(crate) fn to_float(value: &Value) -> f64 {
    match &value.data {
        Data::Float(number) => *number,
        Data::Str(text) => parse_float(&text.lossy()).unwrap_or_default(),
        _ => value.wide_integer().unwrap_or_else(|| to_integer(value).into()) as f64,
    }
}
