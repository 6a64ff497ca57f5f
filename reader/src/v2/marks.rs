//! What a state's slots and temporal entries say about memories. Each member's mark holds or
//! falls by itself.

use super::{RankIndex, RankerSpec};
use rustc_hash::FxHashMap;
use slotwise_state::{Entry, MemorySlot, TemporalEntry, Word, Words};

/// All that is said about one memory.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Standing {
    pub revoked: bool,
    pub stale: bool,
    /// In 256ths of a point.
    pub raise: u32,
    /// The last epoch in which it is in force, for each slot that gives one.
    pub expiries: Vec<u64>,
    /// From and until, where an until of 0 is open.
    pub spans: Vec<(u64, u64)>,
}

impl Standing {
    pub fn is_in_force(&self, epoch: u64) -> bool {
        let holds = |&(from, until): &(u64, u64)| from <= epoch && (until == 0 || epoch <= until);
        self.expiries.iter().all(|&last| epoch <= last)
            && (self.spans.is_empty() || self.spans.iter().any(holds))
    }

    pub fn is_current(&self, now: u64) -> bool {
        !self.stale && self.is_in_force(now)
    }
}

/// By number. A memory of which nothing is said is absent.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Marks(pub FxHashMap<u32, Standing>);

impl Marks {
    /// A slot's own memory, if it has one, and its members.
    pub fn named<'a>(
        index: &'a RankIndex,
        slot: &'a MemorySlot,
    ) -> impl Iterator<Item = usize> + 'a {
        let members =
            slot.payload.iter().flat_map(Word::cells).filter_map(|cell| index.by_cell(cell));
        index.by_memory_id(slot.id).into_iter().chain(members)
    }

    pub fn new(spec: &RankerSpec, index: &RankIndex, words: &Words) -> Self {
        let mut marks = FxHashMap::<u32, Standing>::default();
        for slot in
            words.entries::<MemorySlot>().filter(|slot| slot.valid || slot.stale || slot.revokes())
        {
            for number in Self::named(index, &slot) {
                let standing = marks.entry(number as u32).or_default();
                standing.revoked |= slot.revokes();
                standing.stale |= slot.stale;
                standing.raise = standing.raise.max(if slot.stale {
                    0
                } else {
                    slot.domain.min(spec.bounds.max_raise)
                });
                standing.expiries.extend((slot.expiry_epoch != 0).then_some(slot.expiry_epoch));
            }
        }
        let entries =
            words.entries::<TemporalEntry>().filter(|entry| *entry != TemporalEntry::default());
        for entry in entries.filter(|entry| usize::from(entry.slot) < MemorySlot::COUNT) {
            let Some(number) = index.by_memory_id(words.entry::<MemorySlot>(entry.slot.into()).id)
            else {
                continue;
            };
            let standing = marks.entry(number as u32).or_default();
            let span = (entry.valid_from, entry.valid_until);
            standing.revoked |= entry.revoked;
            standing.spans.extend((span.1 == 0 || span.0 <= span.1).then_some(span));
        }
        for standing in marks.values_mut() {
            standing.expiries.sort_unstable();
            standing.spans.sort_unstable();
        }
        marks.retain(|_, standing| *standing != Standing::default());
        Self(marks)
    }

    pub fn of(&self, number: usize) -> &Standing {
        static UNMARKED: Standing = Standing {
            revoked: false,
            stale: false,
            raise: 0,
            expiries: Vec::new(),
            spans: Vec::new(),
        };
        self.0.get(&(number as u32)).unwrap_or(&UNMARKED)
    }
}
