//! Go's durations, such as `1h30m`, as a count of nanoseconds.

pub(crate) const SECOND: i64 = 1_000_000_000;

const UNITS: [(&str, i64); 8] = [
    ("ns", 1),
    ("µs", 1_000),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("μs", 1_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
];

/// `time.ParseDuration`.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total: i64 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        number.parse::<f64>().ok()?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let part = format!("0.{fraction}").parse::<f64>().ok()? * *scale as f64;
        let whole = format!("0{whole}").parse::<i64>().ok()?.checked_mul(*scale)?;
        total = total.checked_add(whole)?.checked_add((part + 1e-4) as i64)?;
        rest = after;
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
    }
}

/// `Duration.String`.
pub(crate) fn format(nanoseconds: i64) -> String {
    let size = nanoseconds.unsigned_abs();
    let decimal = |amount: u64, scale: u64| {
        let fraction = format!(".{:01$}", amount % scale, scale.ilog10() as usize);
        format!("{}{}", amount / scale, fraction.trim_end_matches('0').trim_end_matches('.'))
    };
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let small = UNITS[..3].iter().find(|(_, scale)| (1..*scale as u64 * 1000).contains(&size));
    if let Some((unit, scale)) = small {
        return format!("{sign}{}{unit}", decimal(size, *scale as u64));
    }
    let minute = 60 * SECOND as u64;
    let seconds = decimal(size % minute, SECOND as u64);
    match size / minute {
        0 => format!("{sign}{seconds}s"),
        minutes @ ..60 => format!("{sign}{minutes}m{seconds}s"),
        minutes => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
