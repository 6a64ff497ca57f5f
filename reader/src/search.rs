//! Finding the best scores of a scope. Three ways, with one result.

use crate::index::Scope;
use crate::scoring::{Scoring, share, with_flows};
use crate::view::Sought;
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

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
    /// What the search cost, as a number of memories scored alone.
    pub work: usize,
}

/// The best `k` so far.
struct Best<'a> {
    scoring: &'a Scoring<'a>,
    k: usize,
    heap: BinaryHeap<Reverse<(u64, u32, usize)>>,
    /// The only scores whose ranks matter, ascending; `None` if all do.
    watched: Option<Vec<u64>>,
    /// No lower score can matter.
    threshold: u64,
    work: usize,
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
    fn offer(&mut self, place: usize, score: u64) {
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

fn within<'a, T>(sorted: &'a [T], places: &Range<usize>, place: fn(&T) -> usize) -> &'a [T] {
    let first_from = |start| sorted.partition_point(|item| place(item) < start);
    &sorted[first_from(places.start)..first_from(places.end)]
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
        let (index, floor) = (&self.view.index, self.view.floor(self.query));
        let size = index.scope_size(self.query);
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
            return Ranking { hits: Vec::new(), cutoff: u64::MAX, work: 0 };
        };
        let alone = || start(&|place| self.score_at(place));
        let found = match strategy {
            Strategy::Plain => {
                let mut best = alone();
                scope.places.clone().for_each(|place| best.offer(place, self.score_at(place)));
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
                let mut best = start(&|place| scores[place - scope.places.start]);
                scope
                    .places
                    .clone()
                    .zip(&*scores)
                    .for_each(|(place, &score)| best.offer(place, score));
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
        Ranking { hits, cutoff, work: best.work }
    }

    /// Fills `scores` with the score of every place of the scope.
    fn sweep(&self, scope: &Scope, scores: &mut Vec<u64>) {
        let (view, first) = (self.view, scope.places.start);
        scores.clear();
        scores.resize(scope.places.len(), 0);
        for term in &self.sought {
            for &(place, impact) in view.index.postings(&term.postings) {
                scores[place as usize - first] += term.scale * u64::from(impact);
            }
        }
        scores.iter_mut().for_each(|score| *score = (*score + 63) >> 6);
        let block = |scores: &mut [u64]| {
            let blocked =
                [&view.revoked[..], &view.forgotten].map(|all| within(all, &scope.places, |p| *p));
            blocked.into_iter().flatten().for_each(|place| scores[place - first] = 0);
        };
        block(scores);
        if view.carries().next().is_some() {
            let shares = view.effects().settings.carry.map(|share| share as u64);
            for thread in &scope.threads {
                carry(&mut scores[thread.start - first..thread.end - first], shares);
            }
        }
        if let Some(priors) = &view.priors {
            for (score, &prior) in scores.iter_mut().zip(&priors[scope.places.clone()]) {
                *score = (*score * u64::from(prior)) >> 16;
            }
        }
        let treatments = within(&view.treatments, &scope.places, |treatment| treatment.place);
        treatments
            .iter()
            .for_each(|t| scores[t.place - first] = share(scores[t.place - first], t.weight));
        if !self.pulls.is_empty() {
            for &place in within(&view.keyed, &scope.places, |place| *place) {
                scores[place - first] =
                    scores[place - first].saturating_add_signed(self.pull(place));
            }
        }
        block(scores);
        let flows =
            within(&view.flows, &scope.places, |flow| flow.to).chunk_by(|a, b| a.to == b.to);
        let before = |place: usize| scores[place - first];
        let fed: Vec<_> =
            flows.map(|f| (f[0].to, with_flows(before(f[0].to), f, before))).collect();
        fed.into_iter().for_each(|(place, score)| scores[place - first] = score);
        block(scores);
        treatments
            .iter()
            .filter(|t| t.left_out && !self.history)
            .for_each(|t| scores[t.place - first] = 0);
    }

    /// Gives up once it has scored `budget` memories.
    fn pruned<'a>(&self, scope: &Scope, mut best: Best<'a>, budget: usize) -> Option<Best<'a>> {
        let (view, mut seen) = (self.view, FxHashSet::default());
        best.work = 0;
        let mut visit = |best: &mut Best, place: usize| {
            if seen.insert(place) {
                best.offer(place, self.score_at(place));
            }
            best.work = seen.len();
            (best.work <= budget).then_some(())
        };
        // Keys and relations can lift a memory that has none of the terms.
        let lifted =
            self.pulls.iter().map(|pull| pull.0).chain(view.flows.iter().map(|flow| flow.to));
        lifted
            .filter(|place| scope.places.contains(place))
            .try_for_each(|place| visit(&mut best, place))?;

        let mut terms: Vec<&Sought> = self.sought.iter().collect();
        terms.sort_by_key(|term| term.postings.len());
        let most = |term: &Sought| term.scale * u64::from(view.index.max_impact[term.id as usize]);
        let mut unread: u64 = terms.iter().map(|term| most(term)).sum();
        let carries: Vec<_> = view.carries().filter(|_| !scope.threads.is_empty()).collect();
        let spread = 256 + carries.iter().map(|carry| carry.1).sum::<u64>();
        for term in terms {
            let bound =
                share((share(unread.div_ceil(64), spread) * view.max_prior) >> 16, view.max_weight);
            for &(place, _) in view.index.postings(&term.postings) {
                if bound < best.threshold {
                    return Some(best);
                }
                let receivers =
                    carries.iter().filter_map(|c| view.index.neighbour(place as usize, -c.0));
                receivers.chain([place as usize]).try_for_each(|place| visit(&mut best, place))?;
            }
            unread -= most(term);
        }
        Some(best)
    }
}

/// Adds to each match of a thread its shares of the two before and the two after.
fn carry(thread: &mut [u64], [far_before, before, after, far_after]: [u64; 4]) {
    let ahead = |thread: &[u64], at: usize| thread.get(at).copied().unwrap_or(0);
    let (mut a, mut b, mut own, mut c) = (0, 0, ahead(thread, 0), ahead(thread, 1));
    for at in 0..thread.len() {
        let d = ahead(thread, at + 2);
        thread[at] = own + ((far_before * a + before * b + after * c + far_after * d) >> 8);
        (a, b, own, c) = (b, own, c, d);
    }
}
