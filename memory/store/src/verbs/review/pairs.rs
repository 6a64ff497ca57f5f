//! Two memories that may not both be true: finding them, and settling them.

use super::{Paged, Review};
use crate::change::Event;
use crate::error::{invalid, not_found};
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Item, RelationKind, Resolve, Resolved, Result};
use serde::Serialize;
use std::collections::HashSet;

const CONFLICTS_ON_A_PAGE: usize = 10;
/// One call looks for doubts around this many memories. Each takes a search.
const WEIGHED: usize = 50;
/// A memory is taken to replace only the first few that its words find.
const NEAREST: usize = 5;

/// A conflict, or a doubt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The id to `resolve`. A doubt has none.
    pub conflict: Option<String>,
    /// False if it is only a guess.
    pub disputed: bool,
    pub older: Item,
    pub newer: Item,
}

impl View {
    /// `None` unless this change is an open conflict.
    pub(super) fn pair_of(&self, conflict: &Entry, when: &When) -> Option<Pair> {
        let (both, disputed) = self.open_conflict(conflict, when)?;
        let [older, newer] = both.map(|memory| self.in_brief(memory, when));
        Some(Pair { conflict: Some(conflict.id().to_owned()), disputed, older, newer })
    }

    pub(super) fn dispute_of(&self, item: &Item, when: &When) -> Option<Pair> {
        let dispute = item.relations.iter().find(|it| it.kind == RelationKind::ConflictsWith)?;
        self.pair_of(self.entry(dispute.conflict.as_ref()?)?, when)
    }

    /// A search's result, and the newer memory that makes it doubtful.
    fn doubted(&self, item: &Item) -> Option<[&Entry; 2]> {
        let doubt = item.relations.iter().find(|it| it.kind == RelationKind::DoubtedBy)?;
        Some([self.living(&item.id)?, self.living(&doubt.id)?])
    }

    fn as_doubt(&self, both: [&Entry; 2], when: &When) -> Pair {
        let [older, newer] = both.map(|memory| self.in_brief(memory, when));
        Pair { conflict: None, disputed: false, older, newer }
    }

    pub(super) fn doubt_on(&self, item: &Item, when: &When) -> Option<Pair> {
        self.doubted(item).map(|both| self.as_doubt(both, when))
    }

    /// The conflicts of two memories with each other, whether open or not.
    fn conflicts_between<'a>(&'a self, [a, b]: [&'a Entry; 2]) -> impl Iterator<Item = &'a Entry> {
        self.mentions(a).filter(move |entry| {
            matches!(&entry.change.event, Event::Conflict { older, newer, .. }
                if older == b.id() || newer == b.id())
        })
    }

    /// Whether a conflict has been opened between these two, their turns or their facts.
    fn were_compared(&self, both: [&Entry; 2]) -> bool {
        let [olds, news] = both.map(|memory| {
            let facts = self.facts_of(memory).map(|fact| fact.0);
            Vec::from_iter([memory].into_iter().chain(self.turn_of(memory)).chain(facts))
        });
        let has_conflict = |both| self.conflicts_between(both).next().is_some();
        olds.iter().any(|&old| news.iter().any(|&new| has_conflict([old, new])))
    }

    /// The doubts that a memory casts or bears, apart from those that a conflict covers.
    pub(super) fn doubts_around(&self, memory: &Entry, when: &When) -> Vec<Pair> {
        let found = self.search_for(memory, when);
        let others = found.memories().into_iter().filter(|other| other.id() != memory.id());
        [memory]
            .into_iter()
            .chain(others.take(NEAREST))
            .filter_map(|near| self.doubted(&found.describe(near)))
            .filter(|both| both.iter().any(|side| side.id() == memory.id()))
            .filter(|&both| !self.were_compared(both))
            .map(|both| self.as_doubt(both, when))
            .collect()
    }

    /// The changes before a cursor, the newest first.
    fn before(&self, cursor: Option<&str>) -> Result<impl Iterator<Item = &Entry>> {
        let place = |id| self.place(id).ok_or_else(|| not_found("cursor", id));
        Ok(self.entries.within(0..cursor.map_or(Ok(self.entries.len()), place)?).rev())
    }
}

impl Review<'_> {
    /// A page of the open conflicts, the newest first: the disputes, or else the guesses.
    pub fn conflicts(self, disputed: bool, cursor: Option<&str>) -> Result<Paged<Pair>> {
        let now = When::present();
        self.0.read(|view| {
            let mut open = view.before(cursor)?.filter(|entry| {
                view.open_conflict(entry, &now).is_some_and(|(_, own)| own == disputed)
            });
            let page = Vec::from_iter(open.by_ref().take(CONFLICTS_ON_A_PAGE));
            Ok(Paged {
                results: page.iter().filter_map(|entry| view.pair_of(entry, &now)).collect(),
                next: open.next().and(page.last()).map(|last| last.id().to_owned()),
            })
        })
    }

    /// The doubts around the next few memories, the last written first. A page may be empty and yet
    /// not the last, and a doubt may be on the pages of both its memories.
    pub fn doubts(self, cursor: Option<&str>) -> Result<Paged<Pair>> {
        let now = When::present();
        self.0.read(|view| {
            // Its facts stand for a turn.
            let mut memories = view
                .before(cursor)?
                .filter(|entry| view.holds(entry, &now) && view.facts_of(entry).next().is_none());
            let weighed = Vec::from_iter(memories.by_ref().take(WEIGHED));
            let mut seen = HashSet::new();
            let doubts = weighed.iter().flat_map(|memory| view.doubts_around(memory, &now));
            Ok(Paged {
                results: doubts.filter(|pair| seen.insert(pair.older.id.clone())).collect(),
                next: memories.next().and(weighed.last()).map(|last| last.id().to_owned()),
            })
        })
    }

    /// Ends a doubt, by making it a conflict and resolving that. `keep` is one of the ids, or `both`.
    pub fn settle(self, older: &str, newer: &str, keep: &str) -> Result<Resolved> {
        if older == newer {
            return Err(invalid("`older` and `newer` are the same memory"));
        }
        let now = When::present();
        self.0.write(|writer| {
            let view = &*writer.view;
            let both = [view.memory(older)?, view.memory(newer)?];
            if let Some(ended) = both.iter().find(|memory| !view.holds(memory, &now)) {
                return Err(invalid(format!("{:?} no longer holds", ended.id())));
            }
            let open =
                view.conflicts_between(both).find(|it| view.open_conflict(it, &now).is_some());
            let conflict = match open.map(|conflict| conflict.id().to_owned()) {
                Some(id) => id,
                None => writer.open_conflict(self.0.caller.max_role, older, newer, false)?.id,
            };
            writer.resolve(&Resolve::new(conflict, keep))
        })
    }
}
