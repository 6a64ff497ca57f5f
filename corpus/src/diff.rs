//! Why two corpora have different roots.

use crate::{Corpus, Result};
use serde::Serialize;
use std::collections::BTreeSet;

/// The ids that differ between two corpora, in byte order.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct Diff {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// Written as ids, like the other two lists.
    pub changed: Vec<Change>,
}

/// A record that is in both corpora, with different contents.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    pub id: String,
    /// The names of the fields that differ.
    pub fields: Vec<String>,
    /// The content root sees every change; the V0 root does not.
    pub alters_v0_root: bool,
}

impl Serialize for Change {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.serialize_str(&self.id)
    }
}

impl Corpus {
    /// What turns this corpus into `other`.
    pub fn diff(&self, other: &Self) -> Result<Diff> {
        let absent = |from: &Self, to: &Self| {
            let ids = (0..from.count()).map(|number| from.in_place().id(number));
            ids.filter(|id| to.find(id).is_none()).map(str::to_owned).collect()
        };
        let mut changed = Vec::new();
        for (ours, id) in (0..self.count()).map(|number| (number, self.in_place().id(number))) {
            let Some(theirs) = other.find(id) else { continue };
            if self.canonical(ours) == other.canonical(theirs) {
                continue;
            }
            let before = self.row(ours)?;
            let after = other.row(theirs)?;
            let only_before = before.fields().filter(|field| !after.fields().any(|f| f == *field));
            let only_after = after.fields().filter(|field| !before.fields().any(|f| f == *field));
            let fields: BTreeSet<&str> = only_before.chain(only_after).map(|f| f.0).collect();
            let both_v0 = self.labels(ours).is_some() && other.labels(theirs).is_some();
            changed.push(Change {
                id: id.to_owned(),
                fields: fields.into_iter().map(str::to_owned).collect(),
                alters_v0_root: both_v0 && self.v0_payload(ours)? != other.v0_payload(theirs)?,
            });
        }
        Ok(Diff { added: absent(other, self), removed: absent(self, other), changed })
    }
}
