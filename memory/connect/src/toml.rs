//! Edits to Codex's TOML settings, which keep their comments.

use crate::Launch;
use crate::error::Edited;
use crate::part::NAME;
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

pub(crate) const SERVERS: &str = "mcp_servers";

/// The parser's own message would show the line, which may hold a key.
fn parse(text: &str) -> Edited<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
        format!("it is not TOML: {} on line {line}", error.message())
    })
}

/// With the line ends of the text that it came from.
fn print(document: &DocumentMut, source: &str) -> String {
    let text = document.to_string();
    // With mixed ones, a change would reach into strings of several lines.
    let breaks = source.matches('\n').count();
    if breaks > 0 && source.matches("\r\n").count() == breaks {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    }
}

fn table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Edited<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        // It has no header until it has a value of its own.
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(name, Item::Table(new));
    }
    let found = parent.get_mut(name).and_then(Item::as_table_like_mut);
    found.ok_or(format!("its {name:?} is not a table"))
}

/// A comment beside the old value stays.
fn set(table: &mut dyn TableLike, name: &str, mut new: Item) {
    let Some(old) = table.get_mut(name) else {
        table.insert(name, new);
        return;
    };
    if let Some((old, new)) = old.as_value().zip(new.as_value_mut()) {
        *new.decor_mut() = old.decor().clone();
    }
    *old = new;
}

/// What Codex reads in it.
pub(crate) fn meaning(text: &str) -> Edited<Value> {
    toml_edit::de::from_document(parse(text)?).map_err(|error| error.message().to_owned())
}

/// A server that is there already keeps its other fields.
pub(crate) fn add_server(text: &str, launch: &Launch) -> Edited<String> {
    let mut document = parse(text)?;
    let server = table(table(document.as_table_mut(), SERVERS)?, NAME)?;
    set(server, "command", value(&launch.command));
    set(server, "args", value(Array::from_iter(&launch.args)));
    Ok(print(&document, text))
}

pub(crate) fn remove_server(text: &str) -> Edited<String> {
    let mut document = parse(text)?;
    let server = table(document.as_table_mut(), SERVERS)?.remove(NAME);
    // The comments above a header would go with its table, and they are the user's.
    let above = server.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = [comments, document.trailing().as_str().unwrap_or_default()].concat();
        document.set_trailing(trailing);
    }
    Ok(print(&document, text))
}
