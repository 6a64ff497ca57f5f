//! The limits, which are set above real use.

use crate::error::invalid;
use crate::{Error, Result};

/// The most bytes in one call's arguments, as JSON.
pub const MAX_REQUEST_BYTES: usize = 8 << 20;
/// The most bytes in a memory.
pub const TEXT_BYTES: usize = 1 << 20;
/// For a query, a reason, and a fact or its quote.
pub(crate) const SHORT_TEXT_BYTES: usize = 64 << 10;
/// For a scope, a thread, a speaker, a key and an id.
pub(crate) const NAME_BYTES: usize = 512;
/// For facts, and for lists of ids and of results.
pub(crate) const ITEMS: usize = 1000;
pub(crate) const MEMORIES: usize = 2_000_000;
/// Only this much of a text is embedded, so that no write takes minutes.
pub(crate) const EMBEDDED_BYTES: usize = 32 << 10;

pub(crate) fn size(name: &str, text: &str, most: usize) -> Result<()> {
    if text.len() > most {
        return Err(Error::TooLarge(
            format!("`{name}`, of {} bytes,", text.len()),
            format!("{most} bytes"),
        ));
    }
    Ok(())
}

pub(crate) fn text(name: &str, text: &str, most: usize) -> Result<()> {
    size(name, text, most)?;
    if text.trim().is_empty() { Err(invalid(format!("`{name}` is empty"))) } else { Ok(()) }
}

pub(crate) fn optional(name: &str, given: &Option<String>, most: usize) -> Result<()> {
    given.iter().try_for_each(|given| text(name, given, most))
}

pub(crate) fn items(name: &str, count: usize) -> Result<()> {
    if count > ITEMS {
        Err(Error::TooLarge(format!("`{name}`, at {count},"), ITEMS.to_string()))
    } else {
        Ok(())
    }
}

/// Of the memories in one scope.
pub(crate) fn memories(count: usize) -> Result<()> {
    if count > MEMORIES {
        let limit = format!("{MEMORIES} memories; forget some, or use another scope");
        return Err(Error::TooLarge("the scope".into(), limit));
    }
    Ok(())
}

/// A number of results.
pub(crate) fn count(name: &str, given: Option<usize>, default: usize) -> Result<usize> {
    Some(given.unwrap_or(default))
        .filter(|count| (1..=ITEMS).contains(count))
        .ok_or_else(|| invalid(format!("`{name}` must be from 1 to {ITEMS}")))
}

/// Of a scope, an agent, a resource or a team.
pub(crate) fn name(what: &str, name: &str) -> Result<()> {
    text(what, name, NAME_BYTES)?;
    if name.trim() != name || name.contains(char::is_control) {
        return Err(invalid(format!(
            "the {what} {name:?} has a control character, or a space at one end"
        )));
    }
    Ok(())
}
