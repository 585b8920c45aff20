//! Times and durations. The clock is read once for a render, and zones come from a built-in table.

use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::env::Env;
use super::function::{Function, deriving};
use crate::error::{Error, Result};
use crate::go::duration::{self, SECOND};
use crate::go::{layout, time_parse};
use crate::value::{Data, IntKind, Object, Taint, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("now", "", |env, _| {
        Ok(Value::from(Object::Time(env.now.clone())).tainted(Taint::TIME))
    }),
    deriving("date", "sa", |env, args| format(env, &args[0].str(), &args[1], "Local")),
    deriving("dateInZone date_in_zone", "sas", |env, args| {
        format(env, &args[0].str(), &args[1], &args[2].str())
    }),
    deriving("htmlDate", "a", |env, args| format(env, "2006-01-02", &args[0], "Local")),
    deriving("htmlDateInZone", "as", |env, args| {
        format(env, "2006-01-02", &args[0], &args[1].str())
    }),
    deriving("dateModify date_modify", "st", |_, args| {
        add(&args[1], duration::parse(&args[0].str()).unwrap_or(0))
    }),
    deriving("mustDateModify must_date_modify", "st", |_, args| {
        let fault = || Error::template("the duration is malformed");
        add(&args[1], duration::parse(&args[0].str()).ok_or_else(fault)?)
    }),
    deriving("toDate", "ss", |env, args| {
        Ok(Object::Time(parse(env, args).unwrap_or_else(zero)).into())
    }),
    deriving("mustToDate", "ss", |env, args| {
        let time =
            parse(env, args).ok_or_else(|| Error::template("the text does not fit the layout"));
        Ok(Object::Time(time?).into())
    }),
    deriving("unixEpoch", "t", |_, args| Ok(unix(&args[0], SECOND).to_string().into())),
    deriving("ago", "a", |env, args| {
        let age = between(env.now.timestamp(), instant(env, &args[0])?.0);
        let rounded = age.saturating_add(age.signum() * SECOND / 2);
        let rounded = if rounded.unsigned_abs() >= i64::MAX as u64 {
            rounded
        } else {
            rounded / SECOND * SECOND
        };
        Ok(Value::from(duration::format(rounded)).tainted(Taint::TIME))
    }),
    // Sprig takes only a string or an `int64` here, and reads any other number as 0.
    deriving("duration", "a", |_, args| {
        let seconds = match args[0].data {
            Data::Int(seconds, IntKind::Int64) => seconds,
            _ => args[0].str().parse().unwrap_or(0),
        };
        Ok(duration::format(seconds.wrapping_mul(SECOND)).into())
    }),
    deriving("durationRound", "a", |env, args| Ok(round(env, &args[0]))),
];

/// Go's zero time.
fn zero() -> ZonedDateTime {
    Timestamp::constant(-62_135_596_800, 0).to_zoned_datetime(TimeZone::UTC)
}

/// The time that a value is, or the zero time.
pub(super) fn time(value: &Value) -> ZonedDateTime {
    if let Some(Object::Time(time)) = value.as_object() { time.clone() } else { zero() }
}

/// The units of `scale` nanoseconds since 1970.
pub(super) fn unix(value: &Value, scale: i64) -> i64 {
    time(value).timestamp().as_nanosecond().div_euclid(scale.into()) as i64
}

/// The nanoseconds from `earlier` to `later`, as far as a duration can hold them.
pub(super) fn between(later: Timestamp, earlier: Timestamp) -> i64 {
    (later.as_nanosecond() - earlier.as_nanosecond()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub(super) fn out_of_range(_: jiff::Error) -> Error {
    Error::unsupported("years beyond 9999")
}

pub(super) fn add(start: &Value, nanoseconds: i64) -> Result<Value> {
    let later = time(start).checked_add(SignedDuration::from_nanos(nanoseconds));
    Ok(Object::Time(later.map_err(out_of_range)?).into())
}

fn parse(env: &Env, args: &[Value]) -> Option<ZonedDateTime> {
    time_parse::parse(&args[0].str(), &args[1].str(), env.now.time_zone())
}

/// Sprig reads what is neither a time nor an integer, such as a number from a values file, as now.
fn instant(env: &Env, value: &Value) -> Result<(Timestamp, Taint)> {
    Ok(match (&value.data, value.as_object()) {
        (_, Some(Object::Time(time))) => (time.timestamp(), Taint::NONE),
        (Data::Int(seconds, IntKind::Int | IntKind::Int64), _) => {
            (Timestamp::from_second(*seconds).map_err(out_of_range)?, Taint::NONE)
        }
        _ => (env.now.timestamp(), Taint::TIME),
    })
}

fn format(env: &Env, layout: &str, value: &Value, zone: &str) -> Result<Value> {
    let zone = match zone {
        "Local" => env.now.time_zone().clone(),
        // Go minds the case of a zone's name, and takes one that it does not know for UTC.
        name => {
            let found = TimeZoneDatabase::bundled().get(name).ok();
            found.filter(|zone| zone.iana_name() == Some(name)).unwrap_or(TimeZone::UTC)
        }
    };
    let (instant, taint) = instant(env, value)?;
    Ok(Value::from(layout::format(&instant.to_zoned_datetime(zone), layout)).tainted(taint))
}

fn round(env: &Env, value: &Value) -> Value {
    const DAY: u64 = 24 * 3600;
    let (nanoseconds, taint) = match (&value.data, value.as_object()) {
        (_, Some(Object::Time(time))) => {
            (between(env.now.timestamp(), time.timestamp()), Taint::TIME)
        }
        (Data::Int(nanoseconds, IntKind::Int64), _) => (*nanoseconds, Taint::NONE),
        _ => (duration::parse(&value.str()).unwrap_or(0), Taint::NONE),
    };
    let units = [("y", 365 * DAY), ("mo", 30 * DAY), ("d", DAY), ("h", 3600), ("m", 60), ("s", 1)];
    let size = nanoseconds.unsigned_abs();
    let mut units = units.into_iter().map(|(name, seconds)| (name, seconds * SECOND as u64));
    let unit = units.find(|(_, scale)| size > *scale);
    Value::from(unit.map_or("0s".into(), |(name, scale)| format!("{}{name}", size / scale)))
        .tainted(taint)
}
