//! The `v0` score kept up to date word by word.

use super::{Counts, Part, fraction, round_ppm};
use crate::verdict::Assessment;
use crate::{Draw, SetupError};
use slotwise_corpus::Corpus;
use slotwise_reader::Library;
use slotwise_state::{Code, Entry, Key, MemorySlot, Region, Relation, WORD_COUNT, Word, Words};

/// The corpus, indexed by the ids that a state holds.
#[derive(Debug)]
pub(crate) struct Scorer {
    /// For each record, its part and whether it is protected.
    records: Vec<(Option<Part>, bool)>,
    library: std::sync::Arc<Library>,
    totals: [u32; 4],
}

/// What one word adds to the score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Hit {
    Nothing,
    Relation,
    Record(u32, Part),
}

impl Scorer {
    pub(crate) fn new(corpus: &Corpus) -> Result<Self, SetupError> {
        let records = (0..corpus.count()).map(|number| match corpus.labels(number) {
            Some(labels) => Ok((Part::of(labels), labels.protected)),
            None => Err(SetupError::NotV0(corpus.in_place().id(number).to_owned())),
        });
        let records: Vec<_> = records.collect::<Result<_, _>>()?;
        let mut totals = [0; 4];
        for part in records.iter().filter_map(|record| record.0) {
            totals[part as usize] += 1;
        }
        Ok(Self { records, library: Library::of(corpus), totals })
    }

    pub(crate) fn part(&self, number: usize) -> Option<Part> {
        self.records[number].0
    }

    fn hit(&self, index: usize, word: Word) -> Hit {
        let mut entry = [Word::ZERO; 8];
        entry[0] = word;
        let is_keyed = |number| self.part(number) == Some(Part::NearCollision);
        let number = match Region::locate(index) {
            (Region::Relations, ..) if Relation::read(&entry).weight != 0 => return Hit::Relation,
            (Region::Keys, _, 0) => {
                let key = Key::read(&entry);
                key.active
                    .then(|| self.library.by_key_id(key.id))
                    .flatten()
                    .filter(|&n| is_keyed(n))
            }
            (Region::Slots, _, 0) => {
                let slot = MemorySlot::read(&entry);
                let is_stale = |number| self.part(number) == Some(Part::Stale);
                let named = slot.valid.then(|| self.library.by_memory_id(slot.id)).flatten();
                named.filter(|&n| !is_keyed(n) && slot.stale == is_stale(n))
            }
            _ => None,
        };
        let record = number.and_then(|n| Some(Hit::Record(n as u32, self.part(n)?)));
        record.unwrap_or(Hit::Nothing)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Tally {
    scorer: std::sync::Arc<Scorer>,
    by_word: Vec<Hit>,
    /// Each record that is a hit, and how many words make it one. At most 80.
    holders: Vec<(u32, Part, i32)>,
    relations: u32,
}

impl Tally {
    pub(crate) fn new(scorer: std::sync::Arc<Scorer>, words: &Words) -> Self {
        let by_word = vec![Hit::Nothing; WORD_COUNT];
        let mut tally = Self { scorer, by_word, holders: Vec::new(), relations: 0 };
        tally.apply(&words.as_slice().iter().copied().enumerate().collect::<Vec<_>>());
        tally
    }

    pub(crate) fn apply(&mut self, writes: &[(usize, Word)]) {
        for &(index, word) in writes {
            let new = self.scorer.hit(index, word);
            let old = std::mem::replace(&mut self.by_word[index], new);
            count(&mut self.holders, &mut self.relations, old, new);
        }
        self.holders.retain(|&(.., words)| words != 0);
    }

    fn counts(&self, draw: Option<&Draw>) -> (Counts, Counts) {
        let [near, stale, current, long] = draw.map_or(self.scorer.totals, |draw| draw.totals);
        let mut hits = Counts([0, 0, 0, 0, self.relations]);
        for &(number, part, _) in &self.holders {
            hits[part] += u32::from(draw.is_none_or(|draw| draw.contains(number as usize)));
        }
        (hits, Counts([near, stale, current, long, Relation::COUNT as u32]))
    }

    pub(crate) fn score_ppm(&self, draw: Option<&Draw>) -> i64 {
        let (hits, totals) = self.counts(draw);
        round_ppm(fraction(hits, totals))
    }

    pub(crate) fn assess(&self, writes: &[(usize, Word)], draw: Option<&Draw>) -> Assessment {
        let mut changes = Vec::new();
        let mut relations = self.relations;
        for &(index, word) in writes {
            count(&mut changes, &mut relations, self.by_word[index], self.scorer.hit(index, word));
        }
        // From a change in words to a change in being a hit.
        for (number, _, change) in &mut changes {
            let held = self.holders.iter().find(|held| held.0 == *number).map_or(0, |held| held.2);
            *change = i32::from(held + *change > 0) - i32::from(held > 0);
        }
        let fractions = |draw: Option<&Draw>| {
            let (before, totals) = self.counts(draw);
            let mut after = before;
            after[Part::Relations] = relations;
            for &(number, part, change) in &changes {
                if draw.is_none_or(|draw| draw.contains(number as usize)) {
                    after[part] = after[part].saturating_add_signed(change);
                }
            }
            (fraction(before, totals), fraction(after, totals))
        };
        let delta = |(before, after): (f64, f64)| round_ppm(after - before);
        let (before, after) = fractions(draw);
        let is_protected = |number: u32| self.scorer.records[number as usize].1;
        let lost = changes.iter().any(|&(number, _, change)| change < 0 && is_protected(number));
        Assessment {
            objection: None,
            baseline_ppm: round_ppm(before),
            candidate_ppm: round_ppm(after),
            delta_ppm: delta((before, after)),
            whole_delta_ppm: draw.map(|_| delta(fractions(None))),
            harm: lost.then_some(Code::ProtectedLoss),
        }
    }
}

/// Counts one word's change from `old` to `new`.
fn count(records: &mut Vec<(u32, Part, i32)>, relations: &mut u32, old: Hit, new: Hit) {
    for (hit, step) in [(new, 1), (old, -1)] {
        match hit {
            Hit::Nothing => {}
            Hit::Relation => *relations = relations.saturating_add_signed(step),
            Hit::Record(number, part) => match records.iter_mut().find(|r| r.0 == number) {
                Some(record) => record.2 += step,
                None => records.push((number, part, step)),
            },
        }
    }
}
