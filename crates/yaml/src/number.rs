//! Numbers as go-yaml reads and prints them.
//!
//! It takes more than YAML 1.2 does: `_` between digits, a `0b` prefix, and a leading zero for
//! octal, so that `0644` is 420.

use std::borrow::Cow;

const INTEGERS: std::ops::RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

/// The text less its `_` separators, if it is made of the characters that a number can have.
fn digits(text: &str) -> Option<Cow<'_, str>> {
    let possible = |byte: u8| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte);
    if text.starts_with('_') || !text.bytes().all(possible) {
        return None;
    }
    Some(if text.contains('_') { text.replace('_', "").into() } else { text.into() })
}

/// The integer that go-yaml sees in `text`. With a sign it must fit `i64`, and without one `u64`.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let text = digits(text)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let signed = unsigned.len() < text.len();
    let (radix, body) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // go-yaml also takes a sign after a lower-case binary or octal prefix.
    let late_sign = body.starts_with(['+', '-']);
    if late_sign && !(text.starts_with("0b") || text.starts_with("0o")) {
        return None;
    }
    let magnitude = i128::from_str_radix(body, radix).ok()?;
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    let fits =
        if signed || late_sign { i64::try_from(value).is_ok() } else { INTEGERS.contains(&value) };
    fits.then_some(value)
}

pub(crate) fn float(text: &str) -> Option<f64> {
    match text {
        ".nan" | ".NaN" | ".NAN" => return Some(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => return Some(f64::NEG_INFINITY),
        _ => {}
    }
    // After a leading dot, Go's own rule holds: a separator stands between two digits.
    let stray = |(at, _): (usize, &str)| {
        let digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        !digit(at - 1) || !digit(at + 1)
    };
    if text.starts_with('.') && text.match_indices('_').any(stray) {
        return None;
    }
    digits(text)?.parse().ok().filter(|value: &f64| value.is_finite())
}

/// The integer that a whole float becomes on its way through JSON: its shortest digits, padded.
pub(crate) fn whole(value: f64) -> Option<i128> {
    if value.fract() != 0.0 || value.abs() > 1e20 {
        return None;
    }
    value.to_string().parse().ok().filter(|value| INTEGERS.contains(value))
}

/// Go's `%g` with the shortest digits that read back the same.
pub(crate) fn format_float(value: f64) -> String {
    if value.is_nan() {
        return ".nan".into();
    }
    let scientific = format!("{value:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return if value < 0.0 { "-.inf" } else { ".inf" }.into();
    };
    match exponent.parse::<i32>().unwrap_or_default() {
        -4..=5 => value.to_string(),
        exponent => format!("{mantissa}e{exponent:+03}"),
    }
}

/// YAML 1.1's base 60, such as `1:30`. go-yaml reads it as text, but quotes it for other readers.
pub(crate) fn is_sexagesimal(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let loose = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    let sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    loose(first) && loose(fraction) && rest.split(':').all(sixtieth)
}
