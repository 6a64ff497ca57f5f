//! JSON whose numbers stay as they were written, since they can exceed 64 bits.

use num_bigint::BigUint;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// Reading a number takes time by the square of its length.
const MAX_DIGITS: usize = 4300;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Json {
    Null,
    Flag(bool),
    Number(String),
    Text(String),
    List(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

/// An object's members, with any repeated key.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn write_text(f: &mut fmt::Formatter, text: &str) -> fmt::Result {
    for c in serde_json::Value::from(text).to_string().chars() {
        match c {
            ' '..='~' => f.write_char(c)?,
            _ => c
                .encode_utf16(&mut [0; 2])
                .iter()
                .try_for_each(|unit| write!(f, "\\u{unit:04x}"))?,
        }
    }
    Ok(())
}

/// The canonical form.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comma = |at: usize| if at > 0 { "," } else { "" };
        match self {
            Self::Null => f.write_str("null"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => write_text(f, text),
            Self::List(items) => {
                f.write_char('[')?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_char(']')
            }
            Self::Object(members) => {
                f.write_char('{')?;
                for (at, (key, value)) in members.iter().enumerate() {
                    f.write_str(comma(at)).and_then(|()| write_text(f, key))?;
                    write!(f, ":{value}")?;
                }
                f.write_char('}')
            }
        }
    }
}

impl Json {
    /// Reads an object that is nested at most `depth` deep, and repeats no key.
    pub(super) fn parse(bytes: &[u8], depth: usize) -> Result<Self, String> {
        let raw =
            serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        Some(Self::read(raw, depth)?)
            .filter(|json| matches!(json, Self::Object(_)))
            .ok_or("it is not a JSON object".into())
    }

    fn read(raw: &RawValue, depth: usize) -> Result<Self, String> {
        let text = raw.get();
        let bad = |error: serde_json::Error| error.to_string();
        let deeper = || depth.checked_sub(1).ok_or("it is nested too deeply");
        Ok(match text.as_bytes().first() {
            Some(b'{') => {
                let depth = deeper()?;
                let mut object = BTreeMap::new();
                for (key, value) in serde_json::Deserializer::from_str(text)
                    .deserialize_map(Members)
                    .map_err(bad)?
                {
                    if object.insert(key, Self::read(value, depth)?).is_some() {
                        return Err("it repeats a key".into());
                    }
                }
                Self::Object(object)
            }
            Some(b'[') => {
                let depth = deeper()?;
                let items = serde_json::from_str::<Vec<&RawValue>>(text).map_err(bad)?;
                Self::List(
                    items
                        .into_iter()
                        .map(|item| Self::read(item, depth))
                        .collect::<Result<_, _>>()?,
                )
            }
            Some(b'"') => Self::Text(serde_json::from_str(text).map_err(bad)?),
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Flag(text == "true"),
            _ => Self::Number(text.to_owned()),
        })
    }

    /// Whether it holds no null, and no number but plain integers.
    pub(super) fn is_plain(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Flag(_) | Self::Text(_) => true,
            Self::Number(digits) => digits != "-0" && !digits.contains(['.', 'e', 'E']),
            Self::List(items) => items.iter().all(Self::is_plain),
            Self::Object(members) => members.values().all(Self::is_plain),
        }
    }

    pub(super) fn named(&self, path: &str) -> Field<'_> {
        Field { path: path.to_owned(), value: Some(self) }
    }
}

/// A place in a document, which may be empty. Its errors say where it is.
#[derive(Clone)]
pub(super) struct Field<'a> {
    path: String,
    pub(super) value: Option<&'a Json>,
}

impl<'a> Field<'a> {
    pub(super) fn at(&self, key: &str) -> Self {
        let value = self.object().ok().and_then(|members| members.get(key));
        Self { path: format!("{}.{key:.80}", self.path), value }
    }

    pub(super) fn require(&self, holds: bool, what: impl fmt::Display) -> Result<(), String> {
        self.typed(what, |_| holds.then_some(()))
    }

    fn typed<T>(
        &self,
        what: impl fmt::Display,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<T, String> {
        let value = self.value.ok_or_else(|| format!("{} is missing", self.path))?;
        read(value).ok_or_else(|| format!("{} must be {what}", self.path))
    }

    pub(super) fn object(&self) -> Result<&'a BTreeMap<String, Json>, String> {
        self.typed(
            "an object",
            |json| if let Json::Object(members) = json { Some(members) } else { None },
        )
    }

    pub(super) fn has_exactly(&self, keys: &[&str]) -> Result<(), String> {
        let members = self.object()?;
        let holds =
            members.len() == keys.len() && keys.iter().all(|&key| members.contains_key(key));
        self.require(holds, format!("an object of exactly {}", keys.join(", ")))
    }

    pub(super) fn text(&self) -> Result<&'a str, String> {
        self.typed("a string", text_of)
    }

    pub(super) fn texts(&self) -> Result<Vec<&'a str>, String> {
        self.typed("a list of strings", |json| {
            if let Json::List(items) = json { items.iter().map(text_of).collect() } else { None }
        })
    }

    pub(super) fn is_text(&self, text: &str) -> Result<(), String> {
        self.require(self.text() == Ok(text), text)
    }

    pub(super) fn root(&self) -> Result<&'a str, String> {
        let is_root = |text: &&str| {
            text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        self.typed("64 lower-case hex digits", |json| text_of(json).filter(is_root))
    }

    pub(super) fn whole(&self) -> Result<BigUint, String> {
        self.typed("an unsigned integer", |json| match json {
            Json::Number(digits) if digits.len() <= MAX_DIGITS => digits.parse().ok(),
            _ => None,
        })
    }

    pub(super) fn is_whole(&self, number: u64) -> Result<(), String> {
        self.require(self.whole() == Ok(number.into()), number)
    }
}

fn text_of(json: &Json) -> Option<&str> {
    if let Json::Text(text) = json { Some(text) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_canonical_form_sorts_escapes_and_keeps_numbers() {
        let typed = "{ \"😀\": [1.50, null, 340282366920938463463374607431768211457], \"\\uffff\": \"\\/é\u{7f}\\b\\u0001\" }";
        let json = Json::parse(typed.as_bytes(), 2).unwrap();
        assert_eq!(
            json.to_string(),
            r#"{"\uffff":"/\u00e9\u007f\b\u0001","\ud83d\ude00":[1.50,null,340282366920938463463374607431768211457]}"#
        );
        assert!(!json.is_plain());
    }

    #[test]
    fn depth_repeats_and_other_values_are_refused() {
        for text in [r#"{"a":[[]]}"#, r#"{"a":1,"\u0061":1}"#, "[]", "{}x"] {
            assert!(Json::parse(text.as_bytes(), 2).is_err(), "{text}");
        }
    }
}
