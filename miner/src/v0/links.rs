//! The relations to write: true links first, then fillers.

use super::bundle::Move;
use super::plan::Plan;
use slotwise_state::{Entry, MAX_PATCH_WORDS, MemoryId, MemorySlot, Relation, Words};
use slotwise_validator::v0::Part;

const FULL_WEIGHT: u16 = 256;
const FILLER_WEIGHT: u16 = 1;

#[derive(Default)]
pub(super) struct Links {
    offered_true_links: usize,
    fillers: usize,
}

impl Links {
    /// Enough relations for one patch, between slots that no pending move will change.
    pub(super) fn next(&mut self, plan: &Plan, words: &Words, pending: &[Move]) -> Vec<Relation> {
        let settled = |number: u16| {
            !pending.iter().any(|step| step.first_word() == MemorySlot::first_word(number.into()))
        };
        let slots: Vec<(u16, MemorySlot)> = (0..)
            .zip(words.entries::<MemorySlot>())
            .filter(|(number, slot)| slot.id != MemoryId::default() && settled(*number))
            .collect();
        let holding = |part| {
            let held =
                slots.iter().filter_map(|(number, slot)| Some((*number, plan.held_by(slot)?)));
            let held = held.filter(move |(_, record)| record.part == part);
            held.filter_map(|(number, record)| Some((number, record.memory.query()?)))
        };
        let present: Vec<Relation> = words.entries().collect();
        let stale: Vec<_> = holding(Part::Stale).collect();
        let mut links: Vec<Relation> = holding(Part::Current)
            .flat_map(|(source, query)| {
                stale.iter().filter(move |old| old.1 == query).map(move |&(target, _)| Relation {
                    source,
                    target,
                    relation_type: Relation::SUPERSEDES,
                    weight: FULL_WEIGHT,
                })
            })
            .filter(|link| !present.contains(link))
            .take(MAX_PATCH_WORDS)
            .collect();
        self.offered_true_links = links.len();

        // Walks the ordered pairs. With one slot it links to itself; with none, to nothing.
        let end =
            |place: usize| slots.get(place % slots.len().max(1)).map_or(Relation::UNSET, |s| s.0);
        let fillers = (self.fillers..).map(|n| {
            let stride = 1 + n / slots.len().max(1) % slots.len().saturating_sub(1).max(1);
            Relation {
                source: end(n),
                target: end(n + stride),
                relation_type: Relation::RELATES_TO,
                weight: FILLER_WEIGHT,
            }
        });
        links.extend(fillers.take(MAX_PATCH_WORDS - links.len()));
        links
    }

    /// Notes that the first `count` of the last offer were written.
    pub(super) fn written(&mut self, count: usize) {
        self.fillers += count.saturating_sub(self.offered_true_links);
    }

    pub(super) fn fillers(&self) -> usize {
        self.fillers
    }
}
