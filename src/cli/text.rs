//! Text for terminals.

use console::{Alignment, measure_text_width, pad_str, style};
pub(crate) use slotwise_text::{excerpt, number, safe, safe_json, signed};
use std::fmt::Write;

/// A hash cut to what the eye compares.
pub(crate) fn short(hash: impl ToString) -> String {
    let hex = hash.to_string();
    format!("{}…{}", &hex[..10], &hex[hex.len() - 4..])
}

/// A reader's score in BM25 points.
pub(crate) fn points(score: i64) -> f64 {
    score as f64 / slotwise::POINT as f64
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
