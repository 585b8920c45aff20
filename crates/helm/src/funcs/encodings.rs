//! YAML, JSON, TOML, base 64 and base 32. Most of these do not fail: Helm and Sprig return an empty
//! string, or put the complaint where the result would be.

use base64::alphabet;
use base64::engine::{Engine, GeneralPurpose, GeneralPurposeConfig};

use super::function::{Function, deriving, keeping};
use crate::error::{Error, ErrorKind, Result};
use crate::go::json::{self, Style};
use crate::go::{json_parse, toml, yaml, yaml_parse, yaml_pretty};
use crate::value::{Data, ListKind, Map, MapKind, Taint, Value};

/// Go does not mind stray bits in the last digit.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);
const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

pub(super) const FUNCTIONS: &[Function] = &[
    keeping("toYaml", "a", |_, args| or_empty(yaml::encode(&args[0]))),
    keeping("mustToYaml", "a", |_, args| yaml::encode(&args[0])),
    keeping("toYamlPretty", "a", |_, args| yaml_pretty::encode(&args[0])),
    keeping("toJson", "a", |_, args| or_empty(json::encode(&args[0], Style::Compact))),
    keeping("mustToJson", "a", |_, args| json::encode(&args[0], Style::Compact)),
    keeping("toPrettyJson", "a", |_, args| or_empty(json::encode(&args[0], Style::Pretty))),
    keeping("mustToPrettyJson", "a", |_, args| json::encode(&args[0], Style::Pretty)),
    keeping("toRawJson mustToRawJson", "a", |_, args| json::encode(&args[0], Style::Raw)),
    deriving("toToml", "a", |_, args| match toml::encode(&args[0]) {
        Err(why) if why.kind() == ErrorKind::Template && !args[0].is_nil() => {
            Ok(why.message().into())
        }
        other => other.map(Value::from),
    }),
    deriving("mustToToml", "a", |_, args| toml::encode(&args[0]).map(Value::from)),
    keeping("fromYaml", "s", |_, args| {
        Ok(shaped(from_yaml(&args[0], Map::default().into()), Shape::Map, THROUGH_JSON))
    }),
    keeping("fromYamlArray", "s", |_, args| {
        Ok(shaped(from_yaml(&args[0], Value::list([])), Shape::List, THROUGH_JSON))
    }),
    keeping("fromJson", "s", |_, args| Ok(shaped(from_json(&args[0]), Shape::Map, ""))),
    keeping("fromJsonArray", "s", |_, args| Ok(shaped(from_json(&args[0]), Shape::List, ""))),
    keeping("mustFromJson", "s", |_, args| {
        from_json(&args[0]).map_err(|complaint| Error::template(complaint.str()))
    }),
    deriving("fromToml", "s", |_, args| {
        let decoded = toml::decode(&args[0].str())?;
        Ok(shaped(
            decoded.ok_or_else(|| reworded("toml: the text is malformed".into())),
            Shape::Map,
            "",
        ))
    }),
    deriving("b64enc", "s", |env, args| {
        let encoded = to_base64(args[0].text());
        env.note_encoding(&encoded, &args[0]);
        Ok(encoded.into())
    }),
    deriving("b64dec", "s", |_, args| {
        let text = args[0].text();
        Ok(from_base64(text).map_or_else(|| illegal_base64(text), Value::from))
    }),
    deriving("b32enc", "s", |_, args| Ok(to_base32(args[0].text()).into())),
    deriving("b32dec", "s", |_, args| {
        let complaint = || reworded("illegal base32 data".into());
        Ok(from_base32(args[0].text()).map_or_else(complaint, Value::from))
    }),
];

const THROUGH_JSON: &str = "error unmarshaling JSON: while decoding JSON: ";

/// Data that the format cannot hold gives an empty string. Our own limits still count.
fn or_empty(text: Result<Value>) -> Result<Value> {
    text.or_else(|why| if why.kind() == ErrorKind::Template { Ok("".into()) } else { Err(why) })
}

/// A complaint that Go words otherwise. The render warns if it reaches the output.
fn reworded(complaint: String) -> Value {
    Value::from(complaint).tainted(Taint::WORDING)
}

/// Unlike JSON's null, YAML's leaves Helm with the `empty` collection that it started from.
fn from_yaml(text: &Value, empty: Value) -> Result<Value, Value> {
    yaml_parse::decode(text).map(|value| if value.is_nil() { empty } else { value }).map_err(
        |why| {
            let line = why.pos().line().unwrap_or(1);
            reworded(format!("error converting YAML to JSON: yaml: line {line}: {}", why.message()))
        },
    )
}

fn from_json(text: &Value) -> Result<Value, Value> {
    json_parse::decode(text).map_err(|at| match text.text().trim_ascii().is_empty() {
        true => "unexpected end of JSON input".into(),
        false => reworded(format!("invalid character at offset {at} of the JSON input")),
    })
}

#[derive(PartialEq)]
enum Shape {
    Map,
    List,
}

/// What Helm returns for a decoded value or a complaint, when it wants `shape`.
fn shaped(decoded: Result<Value, Value>, shape: Shape, prefix: &str) -> Value {
    let complaint = match decoded {
        Err(complaint) => complaint,
        Ok(value) => {
            let found = match (&value.data, &shape) {
                (Data::Map(..), Shape::Map) | (Data::List(..), Shape::List) => return value,
                (Data::Nil, Shape::Map) => return Value::map_of(MapKind::NilAny, Map::default()),
                (Data::Nil, Shape::List) => return Value::list_of(ListKind::NilAny, []),
                (Data::Map(..), _) => "object",
                (Data::List(..), _) => "array",
                (Data::Float(_), _) => "number",
                _ => value.kind_name(),
            };
            let wanted = if shape == Shape::Map { "map[string]" } else { "[]" };
            format!("{prefix}json: cannot unmarshal {found} into Go value of type {wanted}interface {{}}").into()
        }
    };
    if shape == Shape::Map {
        Map::of([("Error", complaint)]).into()
    } else {
        Value::list([complaint])
    }
}

pub(super) fn to_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

fn without_breaks(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect()
}

pub(super) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(without_breaks(text)).ok()
}

/// Go's complaint, which charts do print when they decode what was never encoded.
fn illegal_base64(text: &[u8]) -> Value {
    let is_break = |at: &usize| matches!(text[*at], b'\r' | b'\n');
    let places: Vec<_> = (0..text.len()).filter(|at| !is_break(at)).collect();
    let is_digit = |at: &&usize| text[**at].is_ascii_alphanumeric() || b"+/".contains(&text[**at]);
    let digits = places.iter().take_while(is_digit).count();
    let padding = places[digits..].iter().take_while(|at| text[**at] == b'=').count();
    let at = match (digits % 4, padding, &places[digits..]) {
        (partial, _, []) => text.len() - partial,
        (2, 1, [_]) => text.len(),
        (2, 1, [_, next, ..]) => next - 1,
        (2, 2.., [_, _, next, ..]) | (3, 1.., [_, next, ..]) | (.., [next, ..]) => *next,
    };
    format!("illegal base64 data at input byte {at}").into()
}

fn to_base32(bytes: &[u8]) -> Vec<u8> {
    let group = |chunk: &[u8]| {
        let bits = (0..5).fold(0, |bits, at| bits << 8 | u64::from(*chunk.get(at).unwrap_or(&0)));
        let digit = |at| BASE32[(bits >> (35 - 5 * at)) as usize & 31];
        std::array::from_fn::<_, 8, _>(|at| if at * 5 < chunk.len() * 8 { digit(at) } else { b'=' })
    };
    bytes.chunks(5).flat_map(group).collect()
}

fn from_base32(text: &[u8]) -> Option<Vec<u8>> {
    let text = without_breaks(text);
    let digits = text.iter().take_while(|byte| **byte != b'=').count();
    let is_padded =
        text.len() == digits.next_multiple_of(8) && text[digits..].iter().all(|byte| *byte == b'=');
    (is_padded && !matches!(digits % 8, 1 | 3 | 6)).then_some(())?;
    let (mut out, mut bits, mut count) = (Vec::new(), 0, 0);
    for digit in &text[..digits] {
        bits = (bits << 5 | BASE32.iter().position(|own| own == digit)?) & 0xffff;
        count += 5;
        if count >= 8 {
            count -= 8;
            out.push((bits >> count) as u8);
        }
    }
    Some(out)
}
