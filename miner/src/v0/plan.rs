//! Which record belongs in which slot and key.

use super::bundle::{Gain, Move};
use rayon::prelude::*;
use slotwise_corpus::{Corpus, Labels, Memory};
use slotwise_state::{Checksum, Entry, Key, KeyId, MemoryId, MemorySlot, Relation, Words};
use slotwise_validator::v0::{Counts, Part, Score};
use slotwise_validator::{Draw, Validator};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

const SLOT_PARTS: [Part; 3] = [Part::Stale, Part::Current, Part::LongHorizon];

/// A record that can be a hit.
#[derive(Clone, Copy)]
pub(super) struct Scored<'a> {
    pub(super) memory: &'a Memory,
    pub(super) part: Part,
    labels: Labels,
    drawn: bool,
    /// The memory id, or the key id of a near-collision record.
    id: [u8; 16],
}

pub(super) struct Plan<'a> {
    records: Vec<Scored<'a>>,
    by_id: HashMap<[u8; 16], usize>,
    /// The record that each slot and key makes a hit at the start. A second holder has none.
    slots: Vec<Option<usize>>,
    keys: Vec<Option<usize>>,
    totals: Counts,
    whole_totals: Counts,
}

fn scored<'a>(corpus: &'a Corpus, draw: Option<&Draw>) -> Vec<Scored<'a>> {
    let records = corpus.memories().par_iter().enumerate().filter_map(|(number, memory)| {
        let labels = corpus.labels(number)?;
        let part = Part::of(labels)?;
        let id = match part {
            Part::NearCollision => *KeyId::of(memory.id()).as_bytes(),
            _ => *MemoryId::of(memory.id()).as_bytes(),
        };
        Some(Scored { memory, part, labels, drawn: draw.is_none_or(|d| d.contains(number)), id })
    });
    records.collect()
}

/// In units of 10^-15, so that gains add and compare as integers.
fn value(part: Part, totals: Counts) -> i64 {
    (part.weight() * 1e15 / f64::from(totals[part].max(1))) as i64
}

impl<'a> Plan<'a> {
    pub(super) fn new(validator: &'a Validator, words: &Words, draw: Option<&Draw>) -> Self {
        let records = scored(validator.corpus(), draw);
        let by_id = records.iter().enumerate().map(|(place, record)| (record.id, place)).collect();
        let mut totals = Counts::default();
        totals[Part::Relations] = Relation::COUNT as u32;
        let mut whole_totals = totals;
        for record in &records {
            totals[record.part] += u32::from(record.drawn);
            whole_totals[record.part] += 1;
        }
        let mut plan = Self { records, by_id, slots: vec![], keys: vec![], totals, whole_totals };
        let mut seen = HashSet::new();
        let mut first = |held: Option<usize>| held.filter(|&record| seen.insert(record));
        plan.slots = words.entries().map(|slot| first(plan.slot_hit(&slot))).collect();
        plan.keys = words.entries().map(|key| first(plan.key_hit(&key))).collect();
        plan
    }

    fn slot_hit(&self, slot: &MemorySlot) -> Option<usize> {
        let place = *self.by_id.get(slot.id.as_bytes())?;
        let part = self.records[place].part;
        let right_mark = SLOT_PARTS.contains(&part) && slot.stale == (part == Part::Stale);
        (slot.valid && right_mark).then_some(place)
    }

    fn key_hit(&self, key: &Key) -> Option<usize> {
        let place = *self.by_id.get(key.id.as_bytes())?;
        (key.active && self.records[place].part == Part::NearCollision).then_some(place)
    }

    /// The record that this slot makes a hit.
    pub(super) fn held_by(&self, slot: &MemorySlot) -> Option<Scored<'a>> {
        self.slot_hit(slot).map(|place| self.records[place])
    }

    pub(super) fn value(&self, part: Part) -> i64 {
        value(part, self.totals)
    }

    fn worth(&self, held: Option<usize>) -> Gain {
        held.map(|place| self.records[place]).map_or_else(Gain::default, |record| Gain {
            shard: if record.drawn { self.value(record.part) } else { 0 },
            whole: value(record.part, self.whole_totals),
        })
    }

    fn locked(&self, held: Option<usize>) -> bool {
        held.is_some_and(|place| self.records[place].labels.protected)
    }

    /// Tries every division of the free slots, with the validator's own rounding.
    pub(super) fn upper_bound_ppm(&self) -> i64 {
        let mut kept = Counts::default();
        for &place in self.slots.iter().chain(&self.keys).filter(|&&h| self.locked(h)).flatten() {
            kept[self.records[place].part] += u32::from(self.records[place].drawn);
        }
        let free =
            |places: &[Option<usize>]| places.iter().filter(|&&h| !self.locked(h)).count() as u32;
        let slots = free(&self.slots);
        let keys = free(&self.keys);
        let relations = Relation::COUNT as u32;
        let divisions = (0..=slots).flat_map(|a| (0..=slots - a).map(move |b| (a, b)));
        let scores = divisions.map(|(stale, current)| {
            let added = [keys, stale, current, slots - stale - current, relations];
            let mut hits = kept;
            for (part, added) in Part::ALL.into_iter().zip(added) {
                hits[part] = (kept[part] + added).min(self.totals[part]);
            }
            Score::new(hits, self.totals).score_ppm
        });
        scores.max().unwrap_or_default()
    }

    /// The writes that lead to the best slots and keys. Each stands alone.
    pub(super) fn moves(&self) -> Vec<Move> {
        let slots = self.exchanges(&self.slots, &SLOT_PARTS).map(|(number, record, gain)| {
            let slot = MemorySlot {
                id: MemoryId::new(record.id),
                domain: record.labels.family.domain(),
                object_type: MemorySlot::MEMORY_EVENT,
                valid: true,
                stale: record.part == Part::Stale,
                checksum: Checksum::of(record.memory.text()),
                corpus_epoch: record.memory.epoch(),
                ..MemorySlot::default()
            };
            Move::new(number, &slot, gain)
        });
        let keys =
            self.exchanges(&self.keys, &[Part::NearCollision]).map(|(number, record, gain)| {
                let id = KeyId::new(record.id);
                let key = Key { id, key_type: Key::BINARY, active: true, ..Key::default() };
                Move::new(number, &key, gain)
            });
        slots.chain(keys).collect()
    }

    /// Pairs the least valuable places with the most valuable absent records, while that gains.
    fn exchanges(
        &self,
        places: &[Option<usize>],
        parts: &[Part],
    ) -> impl Iterator<Item = (usize, Scored<'a>, Gain)> {
        let mut free: Vec<usize> = (0..places.len()).filter(|&n| !self.locked(places[n])).collect();
        free.sort_by_key(|&number| self.worth(places[number]));

        // Among equals, both versions of a fact come first and together, so that they can be linked.
        let asked = |part| -> HashSet<Option<&str>> {
            let drawn =
                self.records.iter().filter(|r| r.drawn && r.part == part && parts.contains(&part));
            drawn.map(|record| record.memory.query()).collect()
        };
        let paired = &asked(Part::Stale) & &asked(Part::Current);
        let mut wanted: Vec<_> = (self.records.iter().enumerate())
            .filter(|&(n, r)| r.drawn && parts.contains(&r.part) && !places.contains(&Some(n)))
            .map(|(n, r)| {
                let query = Some(r.memory.query()).filter(|query| paired.contains(query));
                (Reverse(self.worth(Some(n))), query.is_none(), query, n)
            })
            .collect();
        if wanted.len() > places.len() {
            wanted.select_nth_unstable(places.len());
            wanted.truncate(places.len());
        }
        wanted.sort_unstable();

        let exchanges =
            free.into_iter().zip(wanted).map(move |(number, (Reverse(new), .., place))| {
                let old = self.worth(places[number]);
                let gain = Gain { shard: new.shard - old.shard, whole: new.whole - old.whole };
                (number, self.records[place], gain)
            });
        exchanges.take_while(|(.., gain)| gain.shard > 0)
    }
}
