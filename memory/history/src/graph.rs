//! The file of the reference MCP memory server: entities, what is observed of each, and relations.

use crate::Note;
use crate::json::{self, items, word};
use serde_json::Value;
use slotwise_context::Secrets;

/// Each statement names its subject, so that it makes sense alone.
fn statements(row: &Value) -> Result<Vec<String>, String> {
    if row["entities"].is_array() {
        let rows = items(&row["entities"]).iter().chain(items(&row["relations"]));
        return Ok(rows.map(statements).collect::<Result<Vec<_>, _>>()?.concat());
    }
    if let [Some(from), Some(verb), Some(to)] =
        ["from", "relationType", "to"].map(|it| word(&row[it]))
    {
        return Ok(vec![format!("{from} {} {to}", verb.replace('_', " "))]);
    }
    let name = word(&row["name"]).ok_or("it is neither an entity nor a relation")?;
    let subject =
        word(&row["entityType"]).map_or(name.to_owned(), |kind| format!("{name} ({kind})"));
    let observations: Option<Vec<String>> = serde_json::from_value(row["observations"].clone())
        .map_err(|_| "its `observations` are not a list of texts")?;
    let observations = observations.into_iter().flatten().filter(|it| !it.trim().is_empty());
    let observed = Vec::from_iter(observations.map(|it| format!("{subject}: {it}")));
    Ok(if observed.is_empty() { vec![subject] } else { observed })
}

pub(crate) fn read(row: &str, line: usize) -> Result<Vec<Note>, String> {
    let note = |mut text| {
        Secrets::default().hide(&mut text);
        Note { text, context_bytes: 0, day: None, line }
    };
    Ok(statements(&json::parse(row)?)?.into_iter().map(note).collect())
}
