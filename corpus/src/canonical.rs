//! The one serialiser for anything hashed: RFC 8785, whose strings and numbers
//! are also those of JavaScript's `JSON.stringify`.

use crate::input::{Field, Row};
use serde_json::Value;
use std::cmp::Ordering;
use std::fmt::Write;

/// UTF-8 sorts as UTF-16 does, except that U+E000 to U+FFFF come after the astral planes.
#[inline]
pub(crate) fn utf16_rank(byte: u8) -> u8 {
    if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte }
}

pub(crate) fn utf16_order(a: &str, b: &str) -> Ordering {
    a.bytes().map(utf16_rank).cmp(b.bytes().map(utf16_rank))
}

fn write_string(out: &mut String, text: &str) {
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, ..0x20 | b'"' | b'\\')) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            0x08 => out.push_str("\\b"),
            b'\t' => out.push_str("\\t"),
            b'\n' => out.push_str("\\n"),
            0x0C => out.push_str("\\f"),
            b'\r' => out.push_str("\\r"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

fn write_object<T>(out: &mut String, mut fields: Vec<(&str, T)>, write: fn(&mut String, T)) {
    fields.sort_unstable_by(|a, b| utf16_order(a.0, b.0));
    out.push('{');
    for (place, (name, value)) in fields.into_iter().enumerate() {
        out.push_str(if place == 0 { "" } else { "," });
        write_string(out, name);
        out.push(':');
        write(out, value);
    }
    out.push('}');
}

fn write_value(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => write_field(out, &Field::Flag(*flag)),
        Value::Number(number) => {
            out.push_str(ryu_js::Buffer::new().format(number.as_f64().unwrap_or_default()));
        }
        Value::String(text) => write_string(out, text),
        Value::Array(items) => {
            out.push('[');
            for (place, item) in items.iter().enumerate() {
                out.push_str(if place == 0 { "" } else { "," });
                write_value(out, item);
            }
            out.push(']');
        }
        Value::Object(fields) => {
            write_object(out, fields.iter().map(|(k, v)| (k.as_str(), v)).collect(), write_value);
        }
    }
}

#[inline(always)]
fn write_field(out: &mut String, field: &Field) {
    match field {
        Field::Null => out.push_str("null"),
        Field::Flag(true) => out.push_str("true"),
        Field::Flag(false) => out.push_str("false"),
        Field::Whole(number) => out.push_str(itoa::Buffer::new().format(*number)),
        Field::Plain(text) => {
            out.push('"');
            out.push_str(text);
            out.push('"');
        }
        Field::Json(value) => write_value(out, value),
    }
}

/// As [`write_field`], among bytes that need not be text.
#[inline(always)]
pub(crate) fn write_field_bytes(out: &mut Vec<u8>, field: &Field) {
    match field {
        Field::Null => out.extend_from_slice(b"null"),
        Field::Flag(true) => out.extend_from_slice(b"true"),
        Field::Flag(false) => out.extend_from_slice(b"false"),
        Field::Whole(number) => out.extend(itoa::Buffer::new().format(*number).as_bytes()),
        Field::Plain(text) => {
            out.push(b'"');
            out.extend_from_slice(text.as_bytes());
            out.push(b'"');
        }
        Field::Json(value) => out.extend(canonical_json(value).as_bytes()),
    }
}

/// A value as RFC 8785 writes it.
pub fn canonical_json(value: &Value) -> String {
    let mut json = String::new();
    write_value(&mut json, value);
    json
}

pub(crate) fn write_row(out: &mut String, row: &Row) {
    write_object(out, row.fields().collect(), write_field);
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn numbers_and_key_order_follow_rfc_8785() {
        let text = r#"{"～":1.0,"🧠":[1e21,1e-7,-0.0,0.10,12345678901234567890],"b":{"y":null,"x":"\u001f/"},"n":null}"#;
        let mut out = String::new();
        write_row(&mut out, &Row::parse(text).unwrap());
        let expected =
            r#"{"b":{"x":"\u001f/","y":null},"🧠":[1e+21,1e-7,0,0.1,12345678901234567000],"～":1}"#;
        assert_eq!(out, expected);
    }

    proptest! {
        #[test]
        fn a_field_is_the_same_as_text_and_as_bytes(flag: bool, whole: u64, text in "[a-zé\"]*") {
            let plain = text.replace('"', "");
            let scalars = [Field::Null, Field::Flag(flag), Field::Whole(whole)];
            for field in scalars.into_iter().chain([Field::Plain(&plain), Field::Json(text.into())]) {
                let (mut text, mut bytes) = (String::new(), Vec::new());
                write_field(&mut text, &field);
                write_field_bytes(&mut bytes, &field);
                prop_assert_eq!(text.into_bytes(), bytes);
            }
        }

        #[test]
        fn the_byte_order_equals_comparing_code_units(a in "[a\u{E000}-\u{10010}]{0,3}", b: String) {
            prop_assert_eq!(utf16_order(&a, &b), a.encode_utf16().cmp(b.encode_utf16()));
        }

        #[test]
        fn strings_are_written_as_serde_json_writes_them(chars: Vec<char>) {
            let (text, mut out) = (String::from_iter(chars), String::new());
            write_string(&mut out, &text);
            prop_assert_eq!(out, serde_json::to_string(&text)?);
        }
    }
}
