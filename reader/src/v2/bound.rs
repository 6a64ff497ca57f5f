//! A state bound to an index, and a reading through it from query to results.

use super::doc::Doc;
use super::layout::{KEY_TERMS, KeyWord};

use super::{Candidates, Day, Edition, Marks, Query, RankIndex, Ranker, RankerSpec};
use crate::{POINT, Status};
use rustc_hash::FxHashMap;
use slotwise_state::{Region, Words};
use std::cmp::Reverse;
use std::sync::Arc;

/// Added to a score when it is shown, since a sum of weighted features may be negative.
pub const BASE: i64 = 16 * POINT as i64;

/// A bit for each memory. Those past the end are clear, so the index may grow under it.
#[derive(Debug, Clone, Default)]
struct Numbers(Vec<u64>);

impl Numbers {
    fn of(numbers: impl Iterator<Item = usize>) -> Self {
        let mut bits = Vec::new();
        for number in numbers {
            bits.resize(bits.len().max(number / 64 + 1), 0);
            bits[number / 64] |= 1 << (number % 64);
        }
        Self(bits)
    }

    #[inline]
    fn has(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|bits| bits >> (number % 64) & 1 == 1)
    }
}

/// The marks, made quick to look up.
#[derive(Debug, Default)]
struct Marked {
    marks: Marks,
    blocked: Numbers,
    stale: Numbers,
    raised: Numbers,
}

impl Marked {
    fn new(spec: &RankerSpec, index: &RankIndex, words: &Words, forgotten: &[usize]) -> Self {
        let marks = Marks::new(spec, index, words);
        let now = index.newest_epoch();
        let those = |test: &dyn Fn(&super::Standing) -> bool| {
            Vec::from_iter(marks.0.iter().filter(|mark| test(mark.1)).map(|mark| *mark.0 as usize))
                .into_iter()
        };
        Self {
            blocked: Numbers::of(those(&|mark| mark.revoked).chain(forgotten.iter().copied())),
            stale: Numbers::of(those(&|mark| !mark.is_current(now))),
            raised: Numbers::of(those(&|mark| mark.raise > 0)),
            marks,
        }
    }
}

#[derive(Debug, Clone)]
pub struct BoundRanker {
    pub index: Arc<RankIndex>,
    pub words: Words,
    pub ranker: Ranker,
    forgotten: Arc<[usize]>,
    marked: Arc<Marked>,
    /// The keys that have each term.
    keys_by_term: FxHashMap<u32, Vec<usize>>,
}

/// A memory's number, the pull on it, and the key that draws it.
type Drawn<'a> = (usize, i32, &'a KeyWord);

/// The candidates of one reading, and their whole scores.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ranked {
    pub found: Candidates,
    pub scores: Vec<i32>,
    pub is_unknown: bool,
}

impl Ranked {
    /// The rows of the best `k`, best first. None means UNKNOWN.
    pub fn top(&self, k: usize) -> Vec<usize> {
        let mut rows = Vec::from_iter(
            (0..self.scores.len())
                .filter(|_| !self.is_unknown)
                .map(|row| (Reverse(self.scores[row]), row)),
        );
        if rows.len() > k {
            rows.select_nth_unstable(k);
            rows.truncate(k);
        }
        rows.sort_unstable();
        rows.into_iter().map(|row| row.1).collect()
    }
}

impl BoundRanker {
    /// The memories numbered in `forgotten` are never returned.
    pub fn new(
        spec: &'static RankerSpec,
        index: Arc<RankIndex>,
        words: &Words,
        forgotten: &[usize],
    ) -> Self {
        let marked = Marked::new(spec, &index, words, forgotten).into();
        Self::bind(spec, index, words, forgotten.into(), marked)
    }

    /// The same memories through other words.
    pub fn through(&self, words: &Words) -> Self {
        let same = |region: Region| {
            self.words.as_slice()[region.words()] == words.as_slice()[region.words()]
        };
        let marked = if same(Region::Slots) && same(Region::Temporal) {
            self.marked.clone()
        } else {
            Marked::new(self.spec(), &self.index, words, &self.forgotten).into()
        };
        Self::bind(self.spec(), self.index.clone(), words, self.forgotten.clone(), marked)
    }

    fn bind(
        spec: &'static RankerSpec,
        index: Arc<RankIndex>,
        words: &Words,
        forgotten: Arc<[usize]>,
        marked: Arc<Marked>,
    ) -> Self {
        let ranker = Ranker::new(spec, words);
        let mut keys_by_term = FxHashMap::<_, Vec<_>>::default();
        for (place, key) in ranker.keys.iter().enumerate() {
            key.iter()
                .flat_map(|key| &key.terms)
                .for_each(|&term| keys_by_term.entry(term).or_default().push(place));
        }
        Self { index, words: words.clone(), ranker, forgotten, marked, keys_by_term }
    }

    /// The version that it reads by.
    pub fn spec(&self) -> &'static RankerSpec {
        self.ranker.spec
    }

    pub fn marks(&self) -> &Marks {
        &self.marked.marks
    }

    /// Whether the two have the same marks because neither was changed.
    pub fn shares_marks_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.marked, &other.marked)
    }

    /// `None` if it is revoked or forgotten.
    pub fn status(&self, number: usize) -> Option<Status> {
        let status = if self.marked.stale.has(number) { Status::Stale } else { Status::Current };
        let is_there = number < self.index.len() && !self.index.is_removed(number);
        (is_there && !self.marked.blocked.has(number)).then_some(status)
    }

    /// Whether an ordinary query can return this memory.
    pub fn returns(&self, number: usize) -> bool {
        self.status(number) == Some(Status::Current)
    }

    /// An ordinary reading: of today, without history.
    pub fn reading(&self) -> Reading<'_> {
        Reading { bound: self, history: false, as_of: None, only: None, owner: None }
    }

    /// What a key adds for a query: nothing unless the query has over half of its terms. Then its
    /// weight counts by the share of its terms that the query has, and by their share of the mass.
    pub fn pull(&self, key: &KeyWord, query: &Query) -> Option<i32> {
        let present = key.draws(query).then(|| key.terms_in(query))?;
        let (covered, mass) = self.coverage(key, query);
        // Otherwise one common word could be given to one memory.
        let has_most =
            self.spec().edition < Edition::V3 || 2 * covered > mass || present == KEY_TERMS;
        let pull = 4096 * u64::from(key.weight) * present as u64 * covered
            / (key.terms.len() as u64 * mass);
        has_most.then_some(pull as i32)
    }

    /// The mass of the query's terms that a key has, and that of them all.
    pub fn coverage(&self, key: &KeyWord, query: &Query) -> (u64, u64) {
        self.ranker.coverage(query, |hash| key.terms.contains(&hash))
    }

    /// The memories of the query's scope that keys draw, in the order of the keys.
    pub(super) fn drawn(&self, query: &Query) -> Vec<Drawn<'_>> {
        let mut keys = Vec::from_iter(
            query.terms.iter().filter_map(|term| self.keys_by_term.get(&term.hash)).flatten(),
        );
        keys.sort_unstable();
        keys.dedup();
        let drawn = keys.into_iter().filter_map(|&place| {
            let key = self.ranker.keys[place].as_ref()?;
            let number = self
                .index
                .by_cell(key.cell)
                .filter(|&n| Some(self.index.scope_of(n)) == query.scope())?;
            Some((number, self.pull(key, query)?, key))
        });
        drawn.collect()
    }

    pub(super) fn note_lifts(&self, drawn: &[Drawn], query: &Query, found: &mut Candidates) {
        let mut pulls = Vec::from_iter(
            drawn.iter().filter_map(|&(number, pull, _)| Some((found.row_of(number)?, pull))),
        );
        // Of several keys to one memory, the strongest counts.
        pulls.sort_unstable_by_key(|&(row, pull)| (row, Reverse(pull)));
        pulls.dedup_by_key(|pull| pull.0);
        found.pulls = pulls;
        found.bridged = self.ranker.bridged(&self.index, query, found);
        found.is_taught = drawn.iter().any(|&(number, _, key)| {
            let (covered, mass) = self.coverage(key, query);
            found.row_of(number).is_some()
                && (2 * covered >= mass || key.terms_in(query) == key.terms.len())
        });
    }

    /// Candidates that were gathered through other keys and bridges, with what these give. `None`
    /// if these keys might bring other candidates.
    pub fn redrawn(&self, old: &Self, query: &Query, found: &Candidates) -> Option<Candidates> {
        let drawn = self.drawn(query);
        let is_still_drawn = |old: &Drawn| drawn.iter().any(|new| new.0 == old.0);
        let was_there =
            |new: &Drawn| found.row_of(new.0).is_some() && !self.index.has_copies(new.0);
        (drawn.iter().all(was_there) && old.drawn(query).iter().all(is_still_drawn)).then(|| {
            let mut found = found.clone();
            self.note_lifts(&drawn, query, &mut found);
            found
        })
    }

    /// Adds to [`Ranker::scores`] what slots, keys and bridges give.
    pub fn add_lifts(&self, found: &Candidates, scores: &mut [i32]) {
        for (score, &number) in scores.iter_mut().zip(&found.numbers) {
            if self.marked.raised.has(number as usize) {
                *score += 256 * self.marks().of(number as usize).raise as i32;
            }
        }
        found.pulls.iter().chain(&found.bridged).for_each(|&(row, lift)| scores[row] += lift);
    }

    /// Scores candidates that were gathered through these words.
    pub fn rank(&self, found: Candidates) -> Ranked {
        let mut scores = self.ranker.scores(&self.index, &found);
        self.add_lifts(&found, &mut scores);
        Ranked { is_unknown: self.ranker.floor.is_unknown(&found), found, scores }
    }
}

/// How to read: which memories exist, and which may be returned.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub(super) bound: &'a BoundRanker,
    pub history: bool,
    pub as_of: Option<u64>,
    /// A memory whose number fails this test is left out as a stale one is.
    pub only: Option<&'a dyn Fn(usize) -> bool>,
    pub owner: Option<&'a dyn Owner>,
}

/// What the keeper of some memories knows about them, and a corpus cannot say. No score has one.
pub trait Owner {
    /// Whether the memory with this number was said, or said again, on a day that passes the test.
    fn was_said_on(&self, number: usize, test: &dyn Fn(Day) -> bool) -> bool;

    /// Whether the second of these memories could be taken to replace the first.
    fn may_replace(&self, numbers: [usize; 2]) -> bool;
}

impl Reading<'_> {
    /// As of the newest epoch, a reading is the ordinary one.
    fn earlier_epoch(&self) -> Option<u64> {
        self.as_of.filter(|&epoch| epoch < self.bound.index.newest_epoch())
    }

    pub(super) fn may_block(&self) -> bool {
        self.earlier_epoch().is_some() || !self.bound.marked.blocked.0.is_empty()
    }

    /// Revoked, forgotten or not yet admitted: it is not returned, and passes nothing on.
    #[inline]
    pub(super) fn blocks(&self, doc: &Doc) -> bool {
        self.bound.marked.blocked.has(doc.number as usize)
            || self.as_of.is_some_and(|epoch| doc.epoch > epoch)
    }

    #[inline]
    pub(super) fn returns(&self, doc: &Doc) -> bool {
        let number = doc.number as usize;
        // A stale mark describes today, so it leaves nothing out of an earlier epoch.
        let holds = || match self.earlier_epoch() {
            None => !self.bound.marked.stale.has(number),
            Some(epoch) => self.bound.marks().of(number).is_in_force(epoch),
        };
        !doc.is_removed()
            && !self.blocks(doc)
            && (self.history || holds())
            && self.only.is_none_or(|test| test(number))
    }
}
