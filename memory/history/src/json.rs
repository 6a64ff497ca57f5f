//! The rows of a JSON file, one at a time.

use jiff::Timestamp;
use regex::{Captures, Regex};
use serde::de::{DeserializeOwned, Deserializer, Error, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use slotwise_corpus::WrittenTime;
use std::io::{self, BufRead};
use std::ops::ControlFlow;
use std::sync::LazyLock;

/// An escaped backslash, a whole pair of surrogates, or half of one.
static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").ok()
});

/// JavaScript writes half of an emoji where it cut a text short. That becomes U+FFFD.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let mend = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    let parsed = serde_json::from_str(json).or_else(|error| match &*ESCAPES {
        Some(escapes) => serde_json::from_str(&escapes.replace_all(json, mend)),
        None => Err(error),
    });
    parsed.map_err(|error| error.to_string())
}

struct Rows<F>(F);

impl<'de, F: FnMut(&str) -> ControlFlow<()>> Visitor<'de> for Rows<F> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<Box<RawValue>>()? {
            if self.0(row.get()).is_break() {
                return Err(A::Error::custom("the reading was stopped"));
            }
        }
        Ok(())
    }
}

/// The next byte that is no space, which stays to be read.
fn next_byte(text: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        match text.fill_buf()?.first() {
            Some(byte) if byte.is_ascii_whitespace() => text.consume(1),
            other => return Ok(other.copied()),
        }
    }
}

/// Each item of a list, or each object that stands alone.
pub(crate) fn for_each_row(
    mut text: impl BufRead,
    mut each: impl FnMut(&str) -> ControlFlow<()>,
) -> Result<(), String> {
    let fault = |error: serde_json::Error| match error.classify() {
        serde_json::error::Category::Eof => "it is cut off; copy it again".to_owned(),
        serde_json::error::Category::Io => io::Error::from(error).to_string(),
        _ => format!("it is not JSON: {error}"),
    };
    while let Some(first) = next_byte(&mut text).map_err(|error| error.to_string())? {
        let mut json = serde_json::Deserializer::from_reader(&mut text);
        if first == b'[' {
            json.deserialize_seq(Rows(&mut each)).map_err(fault)?;
        } else {
            let row: Box<RawValue> = serde::Deserialize::deserialize(&mut json).map_err(fault)?;
            if each(row.get()).is_break() {
                break;
            }
        }
    }
    Ok(())
}

/// Seconds or milliseconds since 1970, or RFC 3339.
pub(crate) fn time_of(given: &Value) -> Result<Option<Timestamp>, String> {
    let time = match given {
        Value::Null => return Ok(None),
        Value::String(text) if text.is_empty() => return Ok(None),
        Value::String(text) => WrittenTime::parse(text).and_then(|time| time.instant()),
        _ => match given.as_f64() {
            Some(0.0) => return Ok(None),
            Some(number) => {
                let microseconds = if number < 1e11 { number * 1e6 } else { number * 1e3 };
                Timestamp::from_microsecond(microseconds.round() as i64).ok()
            }
            None => None,
        },
    };
    time.map(Some).ok_or_else(|| format!("{:.60} is not a time", given.to_string()))
}

/// A value that is a text and not empty.
pub(crate) fn word(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
