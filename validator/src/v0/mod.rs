//! The `v0` rules: the reference implementation's score, which counts ids and occupancy.

mod tally;

pub(crate) use tally::{Scorer, Tally};

use crate::Draw;
use serde::ser::{Serialize, Serializer};
use slotwise_corpus::{Corpus, Family, Labels};
use slotwise_state::{Entry, Key, KeyId, MemoryId, MemorySlot, Relation, Words};
use std::collections::BTreeSet;

/// One term of the score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    NearCollision,
    Stale,
    Current,
    LongHorizon,
    Relations,
}

impl Part {
    /// Every part, in the order in which the reference sums them.
    pub const ALL: [Self; 5] =
        [Self::NearCollision, Self::Stale, Self::Current, Self::LongHorizon, Self::Relations];

    /// Its key in `hits` and `totals`.
    pub fn as_str(self) -> &'static str {
        ["near_collision", "stale", "current", "long_horizon", "relations"][self as usize]
    }

    /// Its weight in the score.
    pub fn weight(self) -> f64 {
        [0.30, 0.15, 0.15, 0.30, 0.05][self as usize]
    }

    /// The part that a record counts in. A near miss counts in none.
    pub fn of(labels: Labels) -> Option<Self> {
        match labels.family {
            Family::NearCollision => labels.relevant.then_some(Self::NearCollision),
            Family::Temporal => Some(if labels.stale { Self::Stale } else { Self::Current }),
            Family::LongHorizon => Some(Self::LongHorizon),
        }
    }
}

/// A number for each [`Part`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Counts([u32; 5]);

impl std::ops::Index<Part> for Counts {
    type Output = u32;

    fn index(&self, part: Part) -> &u32 {
        &self.0[part as usize]
    }
}

impl std::ops::IndexMut<Part> for Counts {
    fn index_mut(&mut self, part: Part) -> &mut u32 {
        &mut self.0[part as usize]
    }
}

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Part::ALL.map(|part| (part.as_str(), self[part])))
    }
}

/// The reference's sum, in its order of IEEE operations: exact ties occur when it is rounded.
fn fraction(hits: Counts, totals: Counts) -> f64 {
    Part::ALL.into_iter().fold(0.0, |sum, part| match totals[part] {
        0 => sum,
        total => sum + part.weight() * (f64::from(hits[part]) / f64::from(total)),
    })
}

/// As JavaScript's `Math.round`: halves go up.
fn round_ppm(fraction: f64) -> i64 {
    (fraction * 1e6 + 0.5).floor() as i64
}

/// A `v0` score and the counts behind it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Score {
    pub score_ppm: i64,
    pub hits: Counts,
    pub totals: Counts,
}

impl Score {
    /// The score of these counts.
    pub fn new(hits: Counts, totals: Counts) -> Self {
        Self { score_ppm: round_ppm(fraction(hits, totals)), hits, totals }
    }
}

/// The score as the format states it, in one pass over the corpus. It is the oracle of [`Tally`].
pub(crate) fn plain_score(corpus: &Corpus, words: &Words, draw: Option<&Draw>) -> Score {
    let slots = |stale: bool| -> BTreeSet<MemoryId> {
        let counted = |slot: &MemorySlot| slot.valid && slot.id != MemoryId::default();
        words.entries().filter(counted).filter(|slot| slot.stale == stale).map(|s| s.id).collect()
    };
    let active = slots(false);
    let rejecting = slots(true);
    let counted = |key: &Key| key.active && key.id != KeyId::default();
    let keys: BTreeSet<KeyId> = words.entries().filter(counted).map(|key| key.id).collect();

    let mut hits = Counts::default();
    let mut totals = Counts::default();
    for (number, labels) in corpus.all_labels() {
        let Some(part) = Part::of(labels) else { continue };
        if draw.is_none_or(|draw| draw.contains(number)) {
            totals[part] += 1;
            hits[part] += u32::from(match part {
                Part::NearCollision => keys.contains(&KeyId::of(corpus.in_place().id(number))),
                Part::Stale => rejecting.contains(&MemoryId::of(corpus.in_place().id(number))),
                _ => active.contains(&MemoryId::of(corpus.in_place().id(number))),
            });
        }
    }
    totals[Part::Relations] = Relation::COUNT as u32;
    hits[Part::Relations] = words.entries::<Relation>().filter(|r| r.weight != 0).count() as u32;
    Score::new(hits, totals)
}
