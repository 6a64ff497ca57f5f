//! Text for terminals: tables, numbers, and users' text made harmless.

use console::{Alignment, measure_text_width, pad_str, style};
use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and those that reorder or break a line.
fn is_unsafe(c: char) -> bool {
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
pub(crate) fn safe(text: &str) -> Cow<'_, str> {
    match text.chars().any(is_unsafe) {
        true => escape(text, |out, c| out.extend(c.escape_default())).into(),
        false => text.into(),
    }
}

/// The same JSON value, with the characters escaped that JSON allows but a terminal would obey.
pub(crate) fn safe_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7F) {
        return json;
    }
    escape(&json, |out, c| match c {
        '\n' => out.push(c),
        _ => _ = write!(out, "\\u{:04x}", u32::from(c)),
    })
}

/// At most `limit` characters, for a table cell.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A hash cut to what the eye compares.
pub(crate) fn short(hash: impl ToString) -> String {
    let hex = hash.to_string();
    format!("{}…{}", &hex[..10], &hex[hex.len() - 4..])
}

/// With commas between thousands.
pub(crate) fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    let start = usize::from(text.starts_with('-'));
    for at in (start + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

pub(crate) fn signed(value: i64) -> String {
    if value > 0 { format!("+{}", number(value)) } else { number(value) }
}

/// A reader's score in BM25 points.
pub(crate) fn points(score: i64) -> f64 {
    score as f64 / slotwise_reader::POINT as f64
}

/// An id as one column of a TREC file, which is split at white space.
pub(crate) fn trec_id(id: &str) -> String {
    let encode = |c: char| c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    id.chars()
        .map(|c| if c.is_whitespace() || is_unsafe(c) { encode(c) } else { c.to_string() })
        .collect()
}

pub(crate) fn heading(title: &str) -> String {
    format!("\n{}\n", style(title).bold())
}

/// Aligned columns. A header that starts with `>` aligns its column to the right; if every header
/// is empty, none is printed. Cells are made [`safe`].
pub(crate) fn table<const N: usize>(
    headers: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let titles = headers.map(|header| header.trim_start_matches('>').to_owned());
    let titled = titles.iter().any(|title| !title.is_empty());
    let cells = rows.into_iter().map(|row| row.map(|cell| safe(&cell).into_owned()));
    let rows: Vec<[String; N]> = titled.then_some(titles).into_iter().chain(cells).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let mut out = String::new();
    for (place, row) in rows.iter().enumerate() {
        let cells = (0..N).map(|column| {
            let side =
                if headers[column].starts_with('>') { Alignment::Right } else { Alignment::Left };
            pad_str(&row[column], widths[column], side, None)
        });
        let line = cells.collect::<Vec<_>>().join("  ");
        let line = style(line.trim_end());
        _ = writeln!(out, "{}", if titled && place == 0 { line.dim() } else { line });
    }
    out
}

/// Names beside their values.
pub(crate) fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table(["", ""], rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

/// As [`facts`], leaving out the names that have no value.
pub(crate) fn known_facts<'a>(rows: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    facts(rows.into_iter().filter_map(|(name, value)| Some((name, value?))))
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
