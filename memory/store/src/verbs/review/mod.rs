//! What a person needs to look through a scope, and no verb gives.

mod details;
mod forgetting;
mod pairs;
mod pin;
mod reasons;
mod timeline;

pub use details::MemoryDetails;
pub use forgetting::{ForgetPreview, Sample};
pub use pairs::Pair;
pub use reasons::Reasoned;

use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Access, Item, Passage, Result, Scope};
use serde::Serialize;

/// A list has this much of a long memory.
const OPENING_CHARS: usize = 1500;

/// A scope, as a person looks through it. Its readings leave no trace.
#[derive(Clone, Copy)]
pub struct Review<'a>(&'a Scope);

/// Which scope this is, and what is beside it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overview {
    pub scope: String,
    pub agent: Option<String>,
    /// How many it has, with those that no longer hold.
    pub memories: usize,
    /// The teams with which the caller may share.
    pub teams: Vec<String>,
    /// The file's other scopes. Only the owner of the file is told of them.
    pub others: Vec<String>,
}

/// A part of a long list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Paged<T> {
    pub results: Vec<T>,
    /// The cursor of the next part, if there is one.
    pub next: Option<String>,
}

impl Scope {
    /// The same scope, for a person to look through.
    pub fn review(&self) -> Review<'_> {
        Review(self)
    }
}

impl Review<'_> {
    /// Whether the caller has the whole file, and so may open its other scopes.
    pub fn owns_the_file(self) -> bool {
        self.0.caller.is_owner() && self.0.caller.access == Access::Owner
    }

    /// It reads no other scope.
    pub fn overview(self) -> Result<Overview> {
        let Scope { store, name, caller, .. } = self.0;
        let memories = self.0.read(|view| Ok(view.count()))?;
        let mut others = if self.owns_the_file() { store.scopes()? } else { Vec::new() };
        others.retain(|other| other != name);
        let teams = store.own_scope().read(|view| {
            Ok(view.teams_of(name).map(|(team, _)| team).filter(|_| caller.is_owner()).collect())
        })?;
        Ok(Overview { scope: name.clone(), agent: caller.agent.clone(), memories, teams, others })
    }
}

impl View {
    /// A memory for a list: if it is long, only its opening.
    fn in_brief(&self, memory: &Entry, when: &When) -> Item {
        let mut item = self.describe(memory, when);
        if let Some((cut, _)) = item.text.char_indices().nth(OPENING_CHARS) {
            let of = item.text.chars().count();
            item.passage = Some(Passage { start: 0, end: OPENING_CHARS, of });
            item.text.truncate(cut);
        }
        item
    }
}
