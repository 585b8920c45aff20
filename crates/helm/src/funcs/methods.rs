//! The methods of the Go types that a template meets: `.Files`, `.Values`, `.Capabilities`,
//! versions, times and durations.

use jiff::tz::TimeZone;

use super::dates::{self, time};
use super::encodings::to_base64;
use super::function::{Function, deriving, keeping, testing};
use super::strings::split;
use crate::error::{Error, Result};
use crate::go::duration::SECOND;
use crate::go::glob::Glob;
use crate::go::{format, layout, path, yaml};
use crate::semver::Version;
use crate::value::{Data, IntKind, ListKind, Map, MapKind, Object, Text, Value};

/// The method `name` of `receiver`. Go prefers a method to a key of the same name.
#[inline]
pub(crate) fn method(receiver: &Value, name: &[u8]) -> Option<&'static Function> {
    let methods = match &receiver.data {
        Data::Map(_, MapKind::Values) if name.first().is_some_and(u8::is_ascii_uppercase) => VALUES,
        Data::Map(_, MapKind::Files) => FILES,
        Data::List(_, ListKind::ApiVersions) => API_VERSIONS,
        Data::Int(_, IntKind::Duration) => DURATION,
        Data::Int(_, IntKind::Month | IntKind::Weekday) => &DURATION[..1],
        Data::Object(object) => match &**object {
            Object::Record(record) if record.type_name == "common.KubeVersion" => KUBE_VERSION,
            Object::Record(_) => return None,
            Object::Version(_) => VERSION,
            Object::Time(_) => TIME,
        },
        _ => return None,
    };
    methods.iter().find(|method| method.names.as_bytes() == name)
}

const STRING: Function = deriving("String", "", |_, args| format::to_string(&args[0]));

const VALUES: &[Function] = &[
    keeping("AsMap", "", |_, args| match args[0].as_map().filter(|map| map.len() > 0) {
        Some(map) => Ok(Data::Map(map.clone(), MapKind::Any).into()),
        None => Ok(Map::default().into()),
    }),
    deriving("YAML", "", |_, args| Ok([yaml::encode(&args[0])?.text(), b"\n"].concat().into())),
    keeping("Table", "s", |_, args| {
        match args[0].at_path(&args[1].str()).map(|found| found.data) {
            Some(Data::Map(map, _)) => Ok(Data::Map(map, MapKind::Values).into()),
            _ => Err(Error::template("there is no map at that path")),
        }
    }),
    keeping("PathValue", "s", |_, args| {
        let found = args[0].at_path(&args[1].str()).filter(|found| found.as_map().is_none());
        found.ok_or_else(|| Error::template("there is no value at that path"))
    }),
];

const FILES: &[Function] = &[
    keeping("Get", "s", |_, args| format::to_string(&file(args))),
    keeping("GetBytes", "s", |_, args| Ok(file(args))),
    keeping("Glob", "s", |_, args| {
        // Helm lets a malformed pattern match everything.
        let glob = Glob::extended(&args[1].str());
        let mut kept = files(&args[0]);
        kept.retain(|(name, _)| glob.as_ref().is_none_or(|glob| glob.matches(&name.lossy())));
        Ok(Value::map_of(MapKind::Files, Map::sorted(kept)))
    }),
    keeping("Lines", "s", |_, args| {
        let text = format::to_string(&file(args))?;
        let length = text.text().strip_suffix(b"\n").unwrap_or(text.text()).len();
        let lines = split(&text.substring(0..length), b"\n", if text.is_true() { -1 } else { 0 })?;
        Ok(Value::list_of(ListKind::Strings, lines))
    }),
    keeping("AsConfig", "", |_, args| by_base_name(&args[0], |text| text)),
    keeping("AsSecrets", "", |_, args| {
        by_base_name(&args[0], |text| to_base64(text.text()).into())
    }),
];

fn file(args: &[Value]) -> Value {
    args[0].as_map().and_then(|files| files.get(args[1].text())).unwrap_or(MapKind::Files.zero())
}

fn files(files: &Value) -> Vec<(Text, Value)> {
    files.as_map().map(|files| files.snapshot()).unwrap_or_default()
}

fn by_base_name(all: &Value, encode: fn(Value) -> Value) -> Result<Value> {
    let mut entries = Vec::new();
    for (name, content) in files(all) {
        entries.push((path::base(&name.lossy()).into(), encode(format::to_string(&content)?)));
    }
    Ok(yaml::encode(&Map::new(entries).into()).unwrap_or("".into()))
}

const API_VERSIONS: &[Function] = &[keeping("Has", "s", |_, args| {
    Ok(args[0].items().unwrap_or_default().iter().any(|own| own.text() == args[1].text()).into())
})];

const KUBE_VERSION: &[Function] = &[
    keeping("GitVersion", "", |_, args| Ok(field(&args[0], b"Version"))),
    keeping("String", "", |_, args| Ok(field(&args[0], b"normalizedVersion"))),
];

fn field(record: &Value, name: &[u8]) -> Value {
    let Some(Object::Record(record)) = record.as_object() else { return Value::default() };
    record.field(name).cloned().unwrap_or_default()
}

const VERSION: &[Function] = &[
    STRING,
    deriving("Major", "", |_, args| Ok(number(&args[0], 0))),
    deriving("Minor", "", |_, args| Ok(number(&args[0], 1))),
    deriving("Patch", "", |_, args| Ok(number(&args[0], 2))),
    deriving("Prerelease", "", |_, args| Ok(version(&args[0]).prerelease.into())),
    deriving("Metadata", "", |_, args| Ok(version(&args[0]).metadata.into())),
    deriving("Original", "", |_, args| Ok(version(&args[0]).original.into())),
    deriving("IncMajor", "", |_, args| Ok(next(&args[0], 0))),
    deriving("IncMinor", "", |_, args| Ok(next(&args[0], 1))),
    deriving("IncPatch", "", |_, args| Ok(next(&args[0], 2))),
    deriving("Compare", "v", |_, args| Ok(Value::int(order(args) as i64))),
    testing("Equal", "v", |_, args| Ok(order(args).is_eq().into())),
    testing("LessThan", "v", |_, args| Ok(order(args).is_lt().into())),
    testing("LessThanEqual", "v", |_, args| Ok(order(args).is_le().into())),
    testing("GreaterThan", "v", |_, args| Ok(order(args).is_gt().into())),
    testing("GreaterThanEqual", "v", |_, args| Ok(order(args).is_ge().into())),
];

fn version(value: &Value) -> Version {
    if let Some(Object::Version(own)) = value.as_object() {
        own.clone()
    } else {
        Version::default()
    }
}

fn number(value: &Value, place: usize) -> Value {
    Data::Int(version(value).numbers[place] as i64, IntKind::Uint64).into()
}

fn order(args: &[Value]) -> std::cmp::Ordering {
    version(&args[0]).compare(&version(&args[1]))
}

/// The next patch after a pre-release is its own release.
fn next(value: &Value, place: usize) -> Value {
    let old = version(value);
    let mut new = Version { numbers: old.numbers, ..Version::default() };
    new.numbers[place] =
        old.numbers[place].wrapping_add((place < 2 || old.prerelease.is_empty()).into());
    new.numbers[place + 1..].fill(0);
    new.original = format!("{}{new}", if old.original.starts_with('v') { "v" } else { "" });
    Object::Version(new).into()
}

const TIME: &[Function] = &[
    STRING,
    deriving("Format", "s", |_, args| Ok(layout::format(&time(&args[0]), &args[1].str()).into())),
    deriving("Unix", "", |_, args| Ok(Value::int64(dates::unix(&args[0], SECOND)))),
    deriving("UnixMilli", "", |_, args| Ok(Value::int64(dates::unix(&args[0], 1_000_000)))),
    deriving("UnixMicro", "", |_, args| Ok(Value::int64(dates::unix(&args[0], 1_000)))),
    deriving("UnixNano", "", |_, args| Ok(Value::int64(dates::unix(&args[0], 1)))),
    deriving("Year", "", |_, args| Ok(Value::int(time(&args[0]).year().into()))),
    deriving("YearDay", "", |_, args| Ok(Value::int(time(&args[0]).day_of_year().into()))),
    deriving("Month", "", |_, args| {
        Ok(Data::Int(time(&args[0]).month().into(), IntKind::Month).into())
    }),
    deriving("Day", "", |_, args| Ok(Value::int(time(&args[0]).day().into()))),
    deriving("Hour", "", |_, args| Ok(Value::int(time(&args[0]).hour().into()))),
    deriving("Minute", "", |_, args| Ok(Value::int(time(&args[0]).minute().into()))),
    deriving("Second", "", |_, args| Ok(Value::int(time(&args[0]).second().into()))),
    deriving("Nanosecond", "", |_, args| Ok(Value::int(time(&args[0]).subsec_nanosecond().into()))),
    deriving("Weekday", "", |_, args| {
        Ok(Data::Int(time(&args[0]).weekday().to_sunday_zero_offset().into(), IntKind::Weekday)
            .into())
    }),
    deriving("UTC", "", |_, args| {
        Ok(Object::Time(time(&args[0]).with_time_zone(TimeZone::UTC)).into())
    }),
    deriving("Local", "", |env, args| {
        Ok(Object::Time(time(&args[0]).with_time_zone(env.now.time_zone().clone())).into())
    }),
    deriving("Add", "d", |_, args| dates::add(&args[0], args[1].integer())),
    deriving("AddDate", "iii", |_, args| add_date(args).map_err(dates::out_of_range)),
    deriving("Sub", "t", |_, args| Ok(Data::Int(elapsed(args), IntKind::Duration).into())),
    testing("After", "t", |_, args| Ok((elapsed(args) > 0).into())),
    testing("Before", "t", |_, args| Ok((elapsed(args) < 0).into())),
    testing("Equal", "t", |_, args| Ok((elapsed(args) == 0).into())),
    testing("IsZero", "", |_, args| Ok((time(&args[0]) == time(&Value::default())).into())),
];

fn elapsed(args: &[Value]) -> i64 {
    dates::between(time(&args[0]).timestamp(), time(&args[1]).timestamp())
}

/// Go lets a day that the month lacks run over into the next month.
fn add_date(args: &[Value]) -> Result<Value, jiff::Error> {
    let start = time(&args[0]);
    let months = jiff::Span::new()
        .try_months(args[1].integer().saturating_mul(12).saturating_add(args[2].integer()))?;
    let days =
        jiff::Span::new().try_days(args[3].integer().saturating_add(i64::from(start.day()) - 1))?;
    Ok(Object::Time(start.first_of_month()?.checked_add(months)?.checked_add(days)?).into())
}

const DURATION: &[Function] = &[
    STRING,
    deriving("Hours", "", |_, args| Ok(in_units(&args[0], 3600 * SECOND))),
    deriving("Minutes", "", |_, args| Ok(in_units(&args[0], 60 * SECOND))),
    deriving("Seconds", "", |_, args| Ok(in_units(&args[0], SECOND))),
    deriving("Milliseconds", "", |_, args| Ok(Value::int64(args[0].integer() / 1_000_000))),
    deriving("Microseconds", "", |_, args| Ok(Value::int64(args[0].integer() / 1_000))),
    deriving("Nanoseconds", "", |_, args| Ok(Value::int64(args[0].integer()))),
];

fn in_units(duration: &Value, scale: i64) -> Value {
    ((duration.integer() / scale) as f64 + (duration.integer() % scale) as f64 / scale as f64)
        .into()
}
