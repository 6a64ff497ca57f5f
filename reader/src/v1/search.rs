//! Finding the best scores of a scope. Three ways, with one result.

use super::ranking::Scoring;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Up to this size, sweeping a scope is as quick as deciding what to skip.
const SMALL_SCOPE: usize = 2048;
/// Scoring one memory alone costs about as much as sweeping this many.
const SWEPT_FOR_ONE: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Whichever is likely to be fastest.
    Fastest,
    /// Each memory by the definition.
    Plain,
    /// The whole scope at once, a step at a time.
    Sweep,
    /// Rare terms first, until the other terms cannot add up to a place in the result.
    Pruned,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ranking {
    /// Numbers and scores, best first. Empty means UNKNOWN.
    pub hits: Vec<(usize, u64)>,
    /// A memory that is not watched, and scores below this before and after a change, cannot
    /// alter the rank of a watched one.
    pub cutoff: u64,
}

/// The best `k` so far.
pub(crate) struct Best<'a> {
    scoring: &'a Scoring<'a>,
    k: usize,
    heap: BinaryHeap<Reverse<(u64, u32, usize)>>,
    /// The only scores whose ranks matter, ascending; `None` if all do.
    watched: Option<Vec<u64>>,
    /// No lower score can matter.
    pub(crate) threshold: u64,
    pub(crate) work: usize,
}

impl Best<'_> {
    fn last_score(&self) -> Option<u64> {
        self.heap.peek().filter(|_| self.heap.len() == self.k).map(|last| last.0.0)
    }

    fn raise_threshold(&mut self) {
        let last = self.last_score().unwrap_or(1);
        let undecided = |watched: &Vec<u64>| watched.iter().copied().find(|&score| score >= last);
        self.threshold = self.watched.as_ref().map_or(Some(last), undecided).unwrap_or(u64::MAX);
    }

    #[inline]
    pub(crate) fn offer(&mut self, place: usize, score: u64) {
        if score >= self.threshold {
            self.insert(place, score);
        }
    }

    fn insert(&mut self, place: usize, score: u64) {
        let entry = Reverse((score, self.scoring.view.index.places[place].precedence, place));
        if self.heap.len() < self.k {
            self.heap.push(entry);
        } else if let Some(mut last) = self.heap.peek_mut().filter(|last| entry < **last) {
            *last = entry;
        }
        self.raise_threshold();
    }
}

thread_local! {
    static SCORES: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

impl Scoring<'_> {
    /// The best `k` memories.
    pub fn top(&self, k: usize, strategy: Strategy) -> Vec<(usize, u64)> {
        self.search(k, None, strategy).hits
    }

    /// As [`Scoring::top`], but exact only in the ranks of the `watched` memories, which lets it
    /// stop sooner. With none watched, it is exact only in whether the answer is UNKNOWN.
    pub fn rank(&self, k: usize, watched: &[usize], strategy: Strategy) -> Ranking {
        self.search(if watched.is_empty() { 1 } else { k }, Some(watched), strategy)
    }

    fn search(&self, k: usize, watched: Option<&[usize]>, strategy: Strategy) -> Ranking {
        let index = &self.view.index;
        let floor = self.view.floor(self.query);
        let size = self.query.scope.map_or(0, |scope| index.scopes[scope].places().len());
        let start = |score_at: &dyn Fn(usize) -> u64| {
            let watched = watched.map(|numbers| {
                let places = numbers.iter().filter_map(|&number| self.place_of(number));
                let mut scores: Vec<u64> =
                    places.map(score_at).filter(|&score| score > 0).collect();
                scores.extend(numbers.is_empty().then_some(floor));
                scores.sort_unstable();
                scores
            });
            let heap = BinaryHeap::with_capacity(k.min(64));
            let mut best =
                Best { scoring: self, k, heap, watched, threshold: 0, work: size / SWEPT_FOR_ONE };
            best.raise_threshold();
            best
        };
        let Some(scope) = self.query.scope.map(|scope| &index.scopes[scope]) else {
            return Ranking { hits: Vec::new(), cutoff: u64::MAX };
        };
        let alone = || start(&|place| self.score_at(place));
        let found = match strategy {
            Strategy::Plain => {
                let mut best = alone();
                for place in scope.places() {
                    best.offer(place, self.score_at(place));
                }
                Some(best)
            }
            Strategy::Pruned => self.pruned(scope, alone(), usize::MAX),
            Strategy::Fastest if size > SMALL_SCOPE => {
                self.pruned(scope, alone(), size / SWEPT_FOR_ONE)
            }
            Strategy::Fastest | Strategy::Sweep => None,
        };
        let best = found.unwrap_or_else(|| {
            SCORES.with_borrow_mut(|scores| {
                self.sweep(scope, scores);
                let mut best = start(&|place| scores[place - scope.places().start]);
                for (place, &score) in scope.places().zip(&*scores) {
                    best.offer(place, score);
                }
                best
            })
        });

        let lowest = best.watched.as_ref().map_or(1, |w| w.first().copied().unwrap_or(u64::MAX));
        let cutoff = lowest.max(best.last_score().unwrap_or(0));
        let hits = best.heap.into_sorted_vec().into_iter();
        let mut hits: Vec<_> =
            hits.map(|Reverse((score, _, place))| (index.number_at(place), score)).collect();
        if hits.first().is_some_and(|first| first.1 < floor) {
            hits.clear();
        }
        Ranking { hits, cutoff }
    }
}
