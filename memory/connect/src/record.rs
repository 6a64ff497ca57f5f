//! What a connection did to each file, so that it can be taken back. It is no copy of the file,
//! which may hold the user's keys.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Of one client, by the path of each file.
pub(crate) type Record = BTreeMap<String, Footprint>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// Our part, as it was written. Anything else in its place is someone else's.
    pub(crate) written: Value,
    pub(crate) splice: Splice,
    /// Whether the file was there before.
    pub(crate) existed: bool,
    /// The lists and objects around our part that were there before.
    pub(crate) containers: Vec<String>,
    /// The folders that were made for the file.
    pub(crate) folders: Vec<PathBuf>,
}

/// The stretch in which two texts differ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Splice {
    old: String,
    new: String,
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum()
}

impl Splice {
    pub(crate) fn between(old: &str, new: &str) -> Self {
        let start = shared_bytes(old.chars(), new.chars());
        let (old, new) = (&old[start..], &new[start..]);
        let end = shared_bytes(old.chars().rev(), new.chars().rev());
        Self { old: old[..old.len() - end].to_owned(), new: new[..new.len() - end].to_owned() }
    }

    /// The text with the old stretch in place of the new, if it still has that.
    pub(crate) fn reverse(&self, text: &str) -> Option<String> {
        let (before, after) = text.split_once(&self.new)?;
        Some([before, &self.old, after].concat())
    }
}
