//! Random strings and numbers, from the system's secure generator.

use super::encodings::to_base64;
use super::function::{Function, deriving};
use crate::error::{Error, Result, check_items};
use crate::go::runes;
use crate::value::{Taint, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("randAlphaNum", "i", |_, args| text(args[0].integer(), u8::is_ascii_alphanumeric)),
    deriving("randAlpha", "i", |_, args| text(args[0].integer(), u8::is_ascii_alphabetic)),
    deriving("randNumeric", "i", |_, args| text(args[0].integer(), u8::is_ascii_digit)),
    deriving("randAscii", "i", |_, args| {
        text(args[0].integer(), |byte| matches!(byte, b' '..=b'~'))
    }),
    deriving("randBytes", "i", |_, args| {
        let count =
            args[0].integer().try_into().map_err(|_| Error::template("the count is negative"));
        Ok(random(to_base64(&bytes(count?)?)))
    }),
    deriving("randInt", "ii", |_, args| {
        let (least, end) = (args[0].integer(), args[1].integer());
        if end <= least {
            return Err(Error::template("the range is empty"));
        }
        Ok(random(Value::int(least.wrapping_add_unsigned(below(end.abs_diff(least))?))))
    }),
    deriving("shuffle", "s", |_, args| {
        let mut chars: Vec<_> = runes::chars(args[0].text()).collect();
        for last in 1..chars.len() {
            chars.swap(last, below(last as u64 + 1)? as usize);
        }
        Ok(random(chars.into_iter().collect::<String>()))
    }),
    deriving("uuidv4", "", |_, _| {
        let mut id = bytes(16)?;
        (id[6], id[8]) = (id[6] & 0x0f | 0x40, id[8] & 0x3f | 0x80);
        Ok(random([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&id[part])).join("-")))
    }),
];

pub(super) fn random(value: impl Into<Value>) -> Value {
    value.into().tainted(Taint::RANDOM)
}

pub(super) fn bytes(count: usize) -> Result<Vec<u8>> {
    check_items(count)?;
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes)
        .map_err(|why| Error::template(format!("no random bytes: {why}")))?;
    Ok(bytes)
}

/// 128 bits leave no bias that could be measured.
fn below(end: u64) -> Result<u64> {
    let wide = bytes(16)?.into_iter().fold(0, |wide, byte| wide << 8 | u128::from(byte));
    Ok((wide % u128::from(end)) as u64)
}

fn text(count: i64, is_allowed: fn(&u8) -> bool) -> Result<Value> {
    let count = count.max(0) as usize;
    check_items(count)?;
    let mut text = Vec::new();
    while text.len() < count {
        text.extend(bytes(256)?.into_iter().map(|byte| byte & 0x7f).filter(is_allowed));
    }
    text.truncate(count);
    Ok(random(text))
}
