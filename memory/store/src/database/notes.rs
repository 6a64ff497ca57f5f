//! Traces and receipts. They change no memory, so they are outside the chain, and the oldest go.

use super::Database;
use crate::Result;
use crate::change::{Hash, hash};
use crate::error::damaged;

/// Of each kind, in each scope.
pub(super) const KEPT: i64 = 10_000;

#[derive(Debug, Clone, Copy)]
pub(crate) enum SideKind {
    Trace,
    Receipt,
}

impl SideKind {
    pub(super) fn name(self) -> &'static str {
        ["trace", "receipt"][self as usize]
    }
}

pub(crate) struct SideRecord {
    pub(crate) scope: String,
    pub(crate) kind: SideKind,
    /// The memories whose erasure takes it too.
    pub(crate) about: Vec<String>,
    pub(crate) bytes: Vec<u8>,
}

pub(super) fn checksum(scope: &str, kind: &str, place: i64, about: &str, note: &[u8]) -> Hash {
    hash(&[scope.as_bytes(), kind.as_bytes(), &place.to_be_bytes(), about.as_bytes(), note])
}

/// The rows of the notes.
pub(crate) trait Notes {
    fn note(&self, scope: &str, kind: SideKind, place: i64) -> Result<Option<Vec<u8>>>;

    /// The newest first.
    fn notes(&self, scope: &str, kind: SideKind) -> Result<Vec<Vec<u8>>>;

    /// Deletes the traces that returned any of these memories, or with `None` all.
    fn delete_traces(&self, scope: &str, about: Option<&[String]>) -> Result<()>;

    /// The scope of the first note that does not have its checksum.
    fn scope_of_altered_note(&self) -> Result<Option<String>>;
}

impl Database {
    pub(crate) fn check_notes(&self) -> Result<()> {
        let Some(scope) = self.scope_of_altered_note()? else { return Ok(()) };
        Err(damaged(format!("a trace or receipt of the scope {scope:?} was altered")))
    }
}
