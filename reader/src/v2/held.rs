//! Which of a query's terms each candidate holds, alone, in pairs and with its thread.

use super::features::share;
use super::nearby::{NOT_NEARBY, Nearby};
use super::seeds::Survey;
use slotwise_columns::Pair;

/// Terms that are added up side by side.
const LANES: usize = 8;
/// The size of the sieve for pairs of terms.
const SIEVE: u32 = 1024;

/// Searching postings for one place costs about as much as going through this many.
const SEARCH_STEPS: usize = 64;

type Lanes = [i32; LANES];

/// What the query's terms add up to for one candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    pub(super) cover: i32,
    pub(super) window: i32,
    pub(super) thread: i32,
    pub(super) holds_weightiest: bool,
    /// A bit for each of the first 64 terms that it holds, apart from those that tokens halve.
    pub(super) telling: u64,
}

fn lanes(value: impl Fn(usize) -> Option<i32>) -> Lanes {
    std::array::from_fn(|lane| value(lane).unwrap_or(0))
}

/// Postings are in the order of their places.
fn impact_at(postings: &[Pair], impacts: &[i32], place: u32) -> i32 {
    postings.binary_search_by_key(&place, |posting| posting.0).map_or(0, |at| impacts[at])
}

impl Survey<'_> {
    pub(super) fn held(&self, places: &[u32], nearby: &Nearby) -> Vec<Held> {
        let threads = if self.scope.has_threads() { self.scope.threads.len() } else { 0 };
        let may_block = self.reading.may_block();
        let thread_numbers = if threads > 0 { self.scope.thread_of.all() } else { &[] };
        let thread_of = |place: u32| (thread_numbers[place as usize] as usize).min(threads);
        let weightiest = self.weights.iter().map(|weight| weight.1).max();
        let mut held = vec![Held::default(); places.len()];
        let mut rest = &self.impacts[..];
        let groups = self.query.terms.chunks(LANES).zip(self.weights.chunks(LANES));
        for (first, (terms, weights)) in (0..).step_by(LANES).zip(groups) {
            let mut by_index = vec![[0; LANES]; nearby.count()];
            let mut by_thread = vec![[0; LANES]; threads + 1];
            for (lane, term) in (0..LANES).zip(terms) {
                let postings = self.scope.postings_of(term.sought);
                let impacts = rest.split_off(..postings.len()).unwrap_or_default();
                if threads == 0 && postings.len() > SEARCH_STEPS * nearby.count() {
                    for (index, &place) in (1..).zip(nearby.places()) {
                        by_index[index][lane] = impact_at(postings, impacts, place);
                    }
                    continue;
                }
                for (&Pair(place, _), &impact) in postings.iter().zip(impacts) {
                    by_index[nearby.index_of(place)][lane] = impact;
                    if threads > 0 && !(may_block && self.is_blocked(place)) {
                        let best = &mut by_thread[thread_of(place)][lane];
                        *best = impact.max(*best);
                    }
                }
            }
            by_index[NOT_NEARBY] = [0; LANES];
            let worths = lanes(|lane| Some(weights.get(lane)?.1 as i32));
            let bits_where = |holds: &dyn Fn(usize) -> bool| {
                (0..terms.len()).fold(0, |bits, lane| bits | i32::from(holds(lane)) << lane)
            };
            let weightiest = bits_where(&|lane| Some(weights[lane].1) == weightiest);
            let telling =
                bits_where(&|lane| self.reading.bound.ranker.is_telling(terms[lane].hash));
            for (row, held) in held.iter_mut().enumerate() {
                let own = by_index[row + 1];
                let sum_held = |values: Lanes| -> i32 {
                    (0..LANES).map(|lane| values[lane] & -i32::from(own[lane] > 0)).sum()
                };
                let bits = sum_held(std::array::from_fn(|lane| 1 << lane));
                held.cover += sum_held(worths);
                held.holds_weightiest |= bits & weightiest != 0;
                held.telling |= ((bits & telling) as u64).unbounded_shl(first);
                if threads > 0
                    && let Some(thread) = by_thread[..threads].get(thread_of(places[row]))
                {
                    let window = nearby.around[row].iter().fold(own, |best, &index| {
                        std::array::from_fn(|lane| best[lane].max(by_index[index][lane]))
                    });
                    held.window += window.iter().sum::<i32>();
                    held.thread += thread.iter().sum::<i32>();
                }
            }
        }
        held
    }

    /// Gives a place's share of the query's pairs.
    pub(super) fn phrases(&self) -> impl FnMut(u32) -> i64 {
        let terms = &self.query.terms;
        let weights = &self.weights;
        let weight = |&(a, b): &(u8, u8)| {
            i64::from(weights[usize::from(a)].0.min(weights[usize::from(b)].0))
        };
        let whole: i64 = self.query.pairs.iter().map(weight).sum();
        let sought = |pair: &(u8, u8)| {
            let [a, b] = [pair.0, pair.1].map(|at| terms[usize::from(at)].sought);
            Some(([a?, b?], weight(pair)))
        };
        let mut pairs = Vec::from_iter(self.query.pairs.iter().filter_map(sought));
        pairs.sort_unstable();
        let hole = |[a, b]: [u32; 2]| (a.wrapping_mul(33).wrapping_add(b) % SIEVE) as usize;
        let mut sieve = [false; SIEVE as usize];
        for pair in pairs.iter() {
            sieve[hole(pair.0)] = true;
        }
        let mut seen_in = vec![u32::MAX; pairs.len()];
        move |place| {
            let mut sum = 0;
            let sequence = self.scope.sequence(place);
            for pair in sequence.array_windows::<2>().filter(|&&pair| sieve[hole(pair)]) {
                let first = pairs.partition_point(|known| known.0 < *pair);
                for at in (first..pairs.len()).take_while(|&at| pairs[at].0 == *pair) {
                    let is_new = std::mem::replace(&mut seen_in[at], place) != place;
                    sum += i64::from(is_new) * pairs[at].1;
                }
            }
            share(sum, whole)
        }
    }
}
