//! When a memory from mem0 stops being current, as its own fields say.

use crate::error::{bail, quoted};
use crate::input::{Field, Name, Row};
use crate::{Result, WrittenTime};
use jiff::{Timestamp, tz::TimeZone};

/// mem0 keeps a memory through the whole of its last day, in UTC.
fn expiry(field: &Field) -> Option<Timestamp> {
    let written = WrittenTime::parse(field.as_text()?)?;
    if written.clock.is_some() {
        return written.instant();
    }
    let next_day = written.date.tomorrow();
    Some(next_day.and_then(|day| TimeZone::UTC.to_timestamp(day.into())).unwrap_or(Timestamp::MAX))
}

/// The JSON under `metadata`, where the self-hosted TypeScript SDK files what others put beside it.
pub(crate) fn metadata_of(row: &Row) -> String {
    row.other("metadata").map(|field| field.to_value().to_string()).unwrap_or_default()
}

/// A field that says something, in either place and any spelling.
pub(crate) fn set_in<'r, 'a>(rows: [&'r Row<'a>; 2], name: &str) -> Option<&'r Field<'a>> {
    rows.into_iter().filter_map(|row| Some(row.any_spelling(name)?.1)).find(|field| field.is_set())
}

/// Each end that a memory's fields and its metadata give. One that was replaced has the least time
/// there is.
fn ends(rows: [&Row; 2]) -> Vec<Result<Timestamp>> {
    if set_in(rows, "replaced_by").is_some() {
        return vec![Ok(Timestamp::MIN)];
    }
    let fields = rows.into_iter().flat_map(|row| {
        ["expiration_date", "expires_at"].into_iter().filter_map(|name| row.any_spelling(name))
    });
    let read = |(_, field): (&str, &Field)| {
        let Some(end) = expiry(field) else {
            let written = field.as_text().map_or_else(|| field.to_value().to_string(), Into::into);
            bail!("the expiry must be null or a date like 2030-01-31, but is {}", quoted(&written))
        };
        Ok(end)
    };
    fields.filter(|(_, field)| field.is_set()).map(read).collect()
}

fn ends_of(row: &Row) -> Vec<Result<Timestamp>> {
    ends([row, &Row::parse(&metadata_of(row)).unwrap_or_default()])
}

/// Refuses an expiry that is no date, which a reader would take for never.
pub(crate) fn check_ends(row: &Row) -> Result<()> {
    ends_of(row).into_iter().try_for_each(|end| end.map(drop))
}

/// From a record that the importer wrote, which keeps those fields under `mem0`.
pub(crate) fn end_of_record(record: &Row) -> Option<Timestamp> {
    if record.get(Name::Source)?.as_text() != Some("mem0") {
        return None;
    }
    let kept = record.other("mem0")?.to_value().to_string();
    // A committed corpus must load, whatever its expiries say.
    ends_of(&Row::parse(&kept).ok()?).into_iter().flatten().min()
}

/// Each end that a JSON object gives in mem0's words, at its top or as the importer keeps them.
pub fn mem0_ends(json: &str) -> Vec<Result<Timestamp>> {
    let row = Row::parse(json).unwrap_or_default();
    ends_of(&row).into_iter().chain(end_of_record(&row).map(Ok)).collect()
}
