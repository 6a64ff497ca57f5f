//! Which of a query's terms each candidate holds, alone, in pairs and with its thread.

use super::features::share;
use super::impacts::{Impacts, LANES, Lanes, Way};
use super::nearby::Nearby;
use super::seeds::Survey;

/// The size of the sieve for pairs of terms.
const SIEVE: u32 = 1024;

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

impl Survey<'_> {
    pub(super) fn held(&self, places: &[u32], nearby: &Nearby) -> Vec<Held> {
        let way = Way::quicker(self, places, nearby);
        let weightiest = self.weights.iter().map(|weight| weight.1).max();
        let mut held = vec![Held::default(); places.len()];
        let mut rest = &self.impacts[..];
        let groups = self.query.terms.chunks(LANES).zip(self.weights.chunks(LANES));
        for (first, (terms, weights)) in (0..).step_by(LANES).zip(groups) {
            let Impacts { by_index, by_thread } = way.impacts(self, nearby, terms, &mut rest);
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
                if let Some(thread) = way.thread_of_row(row).map(|thread| by_thread[thread]) {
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
