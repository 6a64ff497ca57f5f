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

/// When a memory ends, from its fields and its metadata. One that was replaced has the least time
/// there is.
pub(crate) fn end_of(rows: [&Row; 2]) -> Result<Option<Timestamp>> {
    if set_in(rows, "replaced_by").is_some() {
        return Ok(Some(Timestamp::MIN));
    }
    let mut ends = Vec::new();
    for row in rows {
        for name in ["expiration_date", "expires_at"] {
            let Some((_, field)) = row.any_spelling(name).filter(|(_, field)| field.is_set())
            else {
                continue;
            };
            let Some(end) = expiry(field) else {
                let written =
                    field.as_text().map_or_else(|| field.to_value().to_string(), Into::into);
                bail!(
                    "the expiry must be null or a date like 2030-01-31, but is {}",
                    quoted(&written)
                )
            };
            ends.push(end);
        }
    }
    Ok(ends.into_iter().min())
}

/// From a record that the importer wrote, which keeps those fields under `mem0`.
pub(crate) fn end_of_record(record: &Row) -> Option<Timestamp> {
    if record.get(Name::Source)?.as_text() != Some("mem0") {
        return None;
    }
    let kept = record.other("mem0")?.to_value().to_string();
    let row = Row::parse(&kept).ok()?;
    let metadata = metadata_of(&row);
    // The importer refuses an expiry that is no date, but a committed corpus must still load.
    end_of([&row, &Row::parse(&metadata).unwrap_or_default()]).ok().flatten()
}
