//! A mem0 `get_all` export: a list of memories, or an object with `results`.

use super::{Builder, Imported, label, required};
use crate::error::{bail, quoted};
use crate::input::Row;
use crate::{Input, Result, Source};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde_json::{Map, Value, json};

/// A time with no offset is taken as UTC.
fn created(row: &Row) -> Result<Option<Timestamp>> {
    let Some(text) = label(row, &["created_at"])? else { return Ok(None) };
    let zoneless = |_| TimeZone::UTC.to_timestamp(text.trim().parse::<DateTime>()?);
    match text.trim().parse().or_else(zoneless) {
        Ok(time) => Ok(Some(time)),
        Err(_) => {
            bail!("`created_at` must be like 2024-11-27T16:53:43-08:00, but is {}", quoted(&text))
        }
    }
}

fn memory(row: &Row) -> Result<Value> {
    // Without a user, one agent's memories must still not mix with another's.
    let agent = label(row, &["agent_id"])?.map(|agent| format!("agent:{agent}"));
    let authority = label(row, &["role"])?.filter(|role| role == "user" || role == "assistant");
    let used =
        |name: &str| ["id", "memory", "user_id"].iter().any(|used| used.eq_ignore_ascii_case(name));
    let rest: Map<_, _> = row
        .fields()
        .filter(|f| !used(f.0))
        .map(|(name, f)| (name.to_owned(), f.to_value()))
        .collect();
    Ok(json!({
        "text": required(row, &["memory"])?, "scope": label(row, &["user_id"])?.or(agent),
        "authority": authority, "source": "mem0", "mem0": rest,
    }))
}

/// Imports a mem0 export. The user id becomes the scope, and the order of creation the epoch.
pub fn mem0(source: &Source, input: &Input) -> Result<Imported> {
    let mut rows = input.start().with_list_key("results").map_rows(source, |row| {
        Ok((created(row)?, row.line, required(row, &["id"])?, memory(row)?))
    })?;
    rows.sort_by_key(|row| row.0);
    let mut builder = Builder::default();
    for (_, line, id, mut memory) in rows {
        // A repeat, as overlapping pages give, keeps the first one's epoch.
        let first = builder.memories.get(&id).map(|first| first["epoch"].clone());
        memory["epoch"] = first.unwrap_or((builder.memories.len() + 1).into());
        builder
            .add_memory(id, memory)
            .map_err(|error| error.in_file(&source.name()).at_line(line))?;
    }
    builder.finish(source, input)
}
