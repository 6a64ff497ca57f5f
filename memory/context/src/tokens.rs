//! Estimates of tokens. Each provider has its own tokenizer, and not all are published.

use serde_json::Value;

/// What a provider adds to mark a message and its role.
pub(crate) const PER_MESSAGE: usize = 4;
/// Encoded media and sealed reasoning are not paid for by the character.
const OPAQUE_FIELDS: [&str; 6] =
    ["data", "url", "image_url", "file_data", "encrypted_content", "signature"];
const PER_OPAQUE_FIELD: usize = 1000;

pub(crate) fn of_text(text: &str) -> usize {
    let fifths = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
        b'0'..=b'9' => 3,
        0x80.. => 2,
        _ => 4,
    };
    text.bytes().map(fifths).sum::<usize>().div_ceil(5)
}

pub(crate) fn of_value(value: &Value) -> usize {
    let of_field = |(name, field): (&String, &Value)| match name.as_str() {
        "role" | "type" => 0,
        name if OPAQUE_FIELDS.contains(&name) && value["type"] != "text" => {
            of_value(field).min(PER_OPAQUE_FIELD)
        }
        _ => of_value(field),
    };
    match value {
        Value::Null => 0,
        Value::Bool(_) | Value::Number(_) => 1,
        Value::String(text) => of_text(text),
        Value::Array(items) => items.iter().map(of_value).sum(),
        Value::Object(fields) => fields.iter().map(of_field).sum(),
    }
}
