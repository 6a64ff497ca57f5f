//! Seeing what a forgetting would take, and then taking no more than that.

use super::Review;
use crate::change::hex;
use crate::error::invalid;
use crate::timeline::When;
use crate::view::View;
use crate::{Forget, Forgotten, Item, Result};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The most memories in a sample.
const SHOWN: usize = 50;

/// The first of some memories.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    pub first: Vec<Item>,
    /// How many there are in all.
    pub count: usize,
}

/// What would go with a memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ForgetPreview {
    /// The memory, its facts, and the assistant's plain repeats.
    pub erased: Sample,
    /// What `with_echoes` erases besides.
    pub echoes: Sample,
    /// A hash of the ids in both, for [`Review::forget`].
    pub seen: String,
}

fn forgetting(id: &str, with_echoes: bool) -> Forget {
    Forget { ids: vec![id.to_owned()], with_echoes, ..Forget::default() }
}

impl View {
    fn preview(&self, id: &str) -> Result<ForgetPreview> {
        self.memory(id)?;
        let alone = self.reach(&forgetting(id, false))?.gone;
        let besides = &self.reach(&forgetting(id, true))?.gone - &alone;
        let mut hasher = Sha256::new();
        let now = When::present();
        let [erased, echoes] = [alone, besides].map(|places| {
            let entries = places.into_iter().map(|place| &self.entries[place]);
            let memories = Vec::from_iter(entries.filter(|entry| entry.memory().is_some()));
            let ids = Vec::from_iter(memories.iter().map(|memory| memory.id()));
            hasher.update(serde_json::json!(ids).to_string());
            let first = memories.iter().take(SHOWN).map(|memory| self.in_brief(memory, &now));
            Sample { first: first.collect(), count: memories.len() }
        });
        Ok(ForgetPreview { erased, echoes, seen: hex(&hasher.finalize()) })
    }
}

impl Review<'_> {
    /// It erases nothing.
    pub fn preview_forget(self, id: &str) -> Result<ForgetPreview> {
        self.0.read(|view| view.preview(id))
    }

    /// Erases what a preview showed. It is refused if other memories would go by now.
    pub fn forget(self, id: &str, with_echoes: bool, seen: &str) -> Result<Forgotten> {
        self.0.forget_if(&forgetting(id, with_echoes), |view| {
            if view.preview(id)?.seen == seen {
                Ok(())
            } else {
                Err(invalid("nothing was erased, as the memories have changed; see a new preview"))
            }
        })
    }
}
