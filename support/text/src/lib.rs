//! Numbers for people, and users' text made harmless.

pub mod page;

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and those that reorder or break a line.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, write: impl Fn(&mut String, char)) -> String {
    text.chars().fold(String::new(), |mut out, c| {
        if is_unsafe(c) {
            write(&mut out, c)
        } else {
            out.push(c)
        }
        out
    })
}

/// Spells out anything that a terminal would obey.
pub fn safe(text: &str) -> Cow<'_, str> {
    if text.chars().any(is_unsafe) {
        escape(text, |out, c| out.extend(c.escape_default())).into()
    } else {
        text.into()
    }
}

/// The same JSON value, with the characters escaped that JSON allows but a terminal would obey.
pub fn safe_json(json: String) -> String {
    if json.bytes().fold(0, u8::max) < 0x7F {
        return json;
    }
    escape(&json, |out, c| match c {
        '\n' => out.push(c),
        _ => _ = write!(out, "\\u{:04x}", u32::from(c)),
    })
}

/// At most `limit` characters, for a table cell.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// With commas between thousands.
pub fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    let start = usize::from(text.starts_with('-'));
    for at in (start + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// As [`number`], with a plus sign before a gain.
pub fn signed(value: i64) -> String {
    if value > 0 { format!("+{}", number(value)) } else { number(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_commas() {
        let written = [0, 999, -999, 1000, -123_456, 1_234_567].map(number);
        assert_eq!(written, ["0", "999", "-999", "1,000", "-123,456", "1,234,567"]);
    }

    #[test]
    fn escaping_json_keeps_its_value() {
        let text = "a\u{1b}[2J\u{9b}\u{202e}é\u{7f}";
        let json = safe_json(serde_json::to_string(text).unwrap());
        assert!(!json.chars().any(is_unsafe) && !safe(text).chars().any(is_unsafe));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
