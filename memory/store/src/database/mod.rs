//! Where the chains are kept.

mod sqlite;

pub(crate) use sqlite::{Database, FORMAT, Head, Link, Note, NoteKind, Pool, Upkeep, Waiting};
