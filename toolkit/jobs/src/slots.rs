//! A state's slots with their memories, as a report shows them.

use crate::state::resolve;
use serde::{Deserialize, Serialize};
use slotwise_reader::Library;
use slotwise_reader::v1::{BoundState, ONE};
use slotwise_reader::v2::{BoundRanker, Marks};
use slotwise_state::{MemorySlot, Words};
use slotwise_text::excerpt;

const EXCERPT: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(crate) id: String,
    /// `None` if it is forgotten or revoked.
    pub(crate) text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub(crate) slot: usize,
    pub(crate) mark: String,
    /// Its own memory, then its members.
    pub(crate) memories: Vec<Excerpt>,
}

pub(crate) fn excerpt_of(memory: &slotwise_corpus::Memory, withheld: bool) -> Excerpt {
    Excerpt {
        id: memory.id().to_owned(),
        text: (!withheld).then(|| excerpt(memory.text(), EXCERPT)),
    }
}

/// The slots that are not empty, as a reader takes them.
pub(crate) fn slots(view: &BoundState, words: &Words) -> Vec<Slot> {
    let (library, effects): (&Library, _) = (view.library(), view.effects());
    let filled = words
        .entries::<MemorySlot>()
        .enumerate()
        .filter(|(_, entry)| *entry != MemorySlot::default());
    let describe = |(slot, _): (usize, _)| {
        let mut marks = Vec::from_iter(effects.marks.iter().filter(|mark| mark.slot == slot));
        marks.sort_by_key(|mark| mark.cell);
        let mark = match marks.first() {
            None => "no effect".to_owned(),
            Some(mark) if mark.revoked => "revoked".to_owned(),
            Some(mark) if mark.stale => "stale".to_owned(),
            Some(mark) if mark.weight != ONE => {
                format!("weight {:.2}", f64::from(mark.weight) / f64::from(ONE))
            }
            Some(_) => "current".to_owned(),
        };
        let memories = marks
            .iter()
            .map(|mark| excerpt_of(library.memory(mark.number), view.withholds(mark.number)));
        Slot { slot, mark, memories: memories.collect() }
    };
    filled.map(describe).collect()
}

/// The same under a ranker's rules.
pub(crate) fn ranker_slots(library: &Library, bound: &BoundRanker) -> Vec<Slot> {
    let describe = |(slot, entry): (usize, MemorySlot)| {
        let shown = |n: usize| excerpt_of(library.memory(n), bound.status(n).is_none());
        let memories = Vec::from_iter(Marks::named(&bound.index, &entry).map(shown));
        (!memories.is_empty()).then(|| Slot {
            slot,
            mark: crate::ranker::mark_of(bound.spec(), &entry),
            memories,
        })
    };
    bound.words.entries().enumerate().filter_map(describe).collect()
}

/// The slots of a state mined under `v0`, whose payloads mean nothing. It needs no search index.
pub(crate) fn v0_slots(corpus: &slotwise_corpus::Corpus, words: &Words) -> Vec<Slot> {
    let ids = words.entries::<MemorySlot>().map(|slot| slot.id);
    let library = Library::of(corpus);
    let found = resolve(ids, Some(corpus), |id| library.by_memory_id(id));
    let named = words.entries::<MemorySlot>().zip(found).enumerate();
    let describe = |(slot, (entry, memory)): (usize, (MemorySlot, Option<_>))| {
        let revoked = entry.revokes();
        let mark = if revoked {
            "revoked"
        } else if entry.stale {
            "stale"
        } else {
            "current"
        };
        Some(Slot { slot, mark: mark.to_owned(), memories: vec![excerpt_of(memory?, revoked)] })
    };
    named.filter_map(describe).collect()
}
