//! A case file, with the texts of the memories that it names.

use super::{Pair, Review};
use crate::change::Event;
use crate::error::not_found;
use crate::timeline::When;
use crate::view::{Category, Entry, View};
use crate::{CaseFile, Item, Result};
use serde::Serialize;
use std::collections::BTreeMap;

/// One memory, and what is around it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemoryDetails {
    /// Its `chain_holds` says only that the scope was whole when it was read. `explain` checks afresh.
    pub file: CaseFile,
    /// Its facts and the memories in its relations, by id.
    pub named: BTreeMap<String, Item>,
    /// Its open conflicts, and then its doubts.
    pub unsettled: Vec<Pair>,
    /// What confirming it would replace.
    pub rivals: Vec<Item>,
    /// The teams that have a copy.
    pub shared_with: Vec<String>,
}

impl View {
    fn teams_with(&self, memory: &Entry) -> Vec<String> {
        let is_copy = |share: &&Entry| {
            !share.is_erased
                && matches!(&share.change.event, Event::Shared { memory: of, .. } if of == memory.id())
        };
        let shares = self.in_category(Category::Share);
        shares.filter(is_copy).map(|share| share.text.clone()).collect()
    }
}

impl Review<'_> {
    /// Unlike `explain`, it does not read the scope's chain again.
    pub fn details(self, id: &str) -> Result<MemoryDetails> {
        let now = When::present();
        self.0.read(|view| {
            let memory = view.entry(id).ok_or_else(|| not_found("memory", id))?;
            let file = view.case_file(memory, true).ok_or_else(|| not_found("memory", id))?;
            let related = file.memory.relations.iter().map(|relation| &relation.id);
            let named = related
                .chain(&file.facts)
                .filter_map(|id| Some((id.clone(), view.in_brief(view.living(id)?, &now))))
                .collect();
            // A dispute of its turn or of its facts is among its relations alone.
            let conflicts = file.memory.relations.iter().filter_map(|it| it.conflict.as_ref());
            let mut unsettled =
                Vec::from_iter(conflicts.filter_map(|id| view.pair_of(view.entry(id)?, &now)));
            if view.holds(memory, &now) {
                unsettled.extend(view.doubts_around(memory, &now));
            }
            let rivals = view.rivals(memory).into_iter().map(|[.., other]| (other.id(), other));
            let rivals = BTreeMap::from_iter(rivals).into_values();
            let rivals = rivals.map(|other| view.in_brief(other, &now)).collect();
            Ok(MemoryDetails {
                named,
                unsettled,
                rivals,
                shared_with: view.teams_with(memory),
                file,
            })
        })
    }
}
