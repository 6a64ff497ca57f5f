//! The second pass of a reading: each candidate's features.

use super::features::{Candidates, Feature, ONE};
use super::index::NONE;
use super::likeness;
use super::seeds::{Seeds, Survey};
use slotwise_corpus::Authority;

/// The rank at which a rank's feature is a half.
const HALF_RANK: i64 = 3;
/// Places into a thread at which a memory is no longer early.
const EARLY: usize = 4;

/// `part / whole` in 1,024ths, rounded toward zero, or 0 if `whole` is.
#[inline]
pub(super) fn share(part: impl Into<i64>, whole: impl Into<i64>) -> i64 {
    (part.into() * i64::from(ONE)).checked_div(whole.into()).unwrap_or(0)
}

fn flag(holds: bool) -> i64 {
    i64::from(holds) * i64::from(ONE)
}

/// `(a - b) / (a + b)` in 1,024ths.
fn contrast(a: u64, b: u64) -> i64 {
    ((i128::from(a) - i128::from(b)) * i128::from(ONE))
        .checked_div(i128::from(a) + i128::from(b))
        .unwrap_or(0) as i64
}

/// What the query's terms add up to for one candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    cover: u32,
    window: u32,
    thread: u32,
    holds_weightiest: bool,
    /// How many terms it holds.
    count: u32,
    /// A bit for each of the first 64 terms that it holds, apart from those that tokens halve.
    pub(super) telling: u64,
}

impl Survey<'_> {
    pub(super) fn gather(&self, seeds: &Seeds) -> Candidates {
        let (docs, places) = (&self.scope.docs, &seeds.places);
        let numbers = places.iter().map(|&place| docs[place as usize].number).collect();
        let mut found = Candidates::new(numbers, !self.cosines.is_empty());
        let around = Vec::from_iter(places.iter().map(|&place| self.neighbours(place)));
        let held = self.held(places, &around);
        self.word_features(&mut found, seeds, &around, &held);
        if found.has_vector {
            self.vector_features(&mut found, seeds, &around);
        }
        self.own_features(&mut found, places);
        likeness::agreement(&mut found, self.scope, places);
        likeness::restatement(&mut found, self.scope, places, &held);
        found
    }

    /// The place of each memory's thread in a list that has an extra zero at the end.
    fn thread_slot(&self, place: u32) -> usize {
        (self.scope.thread_of[place as usize] as usize).min(self.scope.threads.len())
    }

    fn held(&self, places: &[u32], around: &[[u32; 4]]) -> Vec<Held> {
        let (threads, may_block) = (self.scope.threads.len(), self.reading.may_block());
        let mut held = vec![Held::default(); places.len()];
        let (mut by_place, mut by_thread) = (vec![0; self.matches.len()], vec![0; threads + 1]);
        let slots = Vec::from_iter(places.iter().map(|&place| self.thread_slot(place)));
        let weightiest = self.weights.iter().map(|weight| weight.1).max();
        let mut rest = &self.impacts[..];
        for (at, (term, &(_, worth))) in self.query.terms.iter().zip(&self.weights).enumerate() {
            let postings = self.scope.postings_of(term.sought);
            let impacts = rest.split_off(..postings.len()).unwrap_or_default();
            for (&(place, _), &impact) in postings.iter().zip(impacts) {
                by_place[place as usize] = impact;
                if threads > 0 && !(may_block && self.is_blocked(place)) {
                    let best = &mut by_thread[self.thread_slot(place)];
                    *best = impact.max(*best);
                }
            }
            let bit =
                u64::from(self.reading.bound.ranker.is_telling(term.hash)).unbounded_shl(at as u32);
            for (row, held) in held.iter_mut().enumerate() {
                let own = by_place[places[row] as usize];
                if own > 0 {
                    (held.cover, held.count) = (held.cover + worth, held.count + 1);
                    held.holds_weightiest |= Some(worth) == weightiest;
                    held.telling |= bit;
                }
                if slots[row] < threads {
                    held.window += around[row]
                        .iter()
                        .fold(own, |best, &place| best.max(by_place[place as usize]));
                    held.thread += by_thread[slots[row]];
                }
            }
            for &(place, _) in postings {
                by_place[place as usize] = 0;
                by_thread[self.thread_slot(place)] = 0;
            }
        }
        held
    }

    /// For each candidate, the greatest value in its thread, if it has one.
    fn thread_bests<T: Ord + Copy>(&self, places: &[u32], values: &[T]) -> Vec<Option<T>> {
        let (mut known, may_block) =
            (vec![None; self.scope.threads.len()], self.reading.may_block());
        let best = |&place: &u32| {
            let thread = self.scope.thread_of[place as usize] as usize;
            *known.get_mut(thread)?.get_or_insert_with(|| {
                let members = self.scope.threads[thread]
                    .iter()
                    .filter(|&&m| !(may_block && self.is_blocked(m)));
                members.map(|&member| values[member as usize]).max()
            })
        };
        places.iter().map(best).collect()
    }

    /// The place of the memory before, if that holds a question.
    fn asked_by(&self, around: [u32; 4]) -> Option<u32> {
        self.scope
            .docs
            .get(around[1] as usize)
            .filter(|before| before.holds_question)
            .map(|_| around[1])
    }

    fn word_features(
        &self,
        found: &mut Candidates,
        seeds: &Seeds,
        around: &[[u32; 4]],
        held: &[Held],
    ) {
        let (places, mass) =
            (&seeds.places, self.weights.iter().map(|weight| weight.0).sum::<u32>());
        let matched = |place: u32| self.matches[place as usize];
        let best = places.iter().map(|&place| matched(place)).max().unwrap_or(0);
        // Where only slight words match, even the best match is a weak one.
        let scale = self.weights.iter().fold(best, |scale, weight| scale.max(weight.0 / 2));
        let of_best = |value: u32| share(value, scale).min(ONE.into());
        found.fill(Feature::Match, |row| share(matched(places[row]), mass));
        found.fill(Feature::MatchOfBest, |row| of_best(matched(places[row])));
        found.fill(Feature::Cover, |row| share(held[row].cover, mass));
        found.fill(Feature::Rarest, |row| flag(held[row].holds_weightiest));
        found.fill(Feature::WordRank, |row| {
            rank(&seeds.by_words, places[row]) * of_best(best) / i64::from(ONE)
        });
        found.fill(Feature::BestMatch, |_| share(best, mass));
        let best_cover = share(held.iter().map(|held| held.cover).max().unwrap_or(0), mass);
        found.fill(Feature::BestCover, |_| best_cover);
        if !found.has_vector {
            found.fill(Feature::LoneMatch, |row| of_best(matched(places[row])));
        }
        found.fill(Feature::QueryLength, |_| 32 * self.weights.len() as i64);
        self.phrases(found, places, held);
        if self.scope.threads.is_empty() {
            return;
        }
        found.fill(Feature::Window, |row| share(held[row].window, mass));
        found.fill(Feature::ThreadCover, |row| share(held[row].thread, mass));
        let in_thread = self.thread_bests(places, &self.matches);
        found.fill(Feature::ThreadMatch, |row| in_thread[row].map_or(0, of_best));
        found.fill(Feature::ReplyMatch, |row| {
            self.asked_by(around[row]).map_or(0, |place| of_best(matched(place)))
        });
        for (side, (_, feature, _)) in Feature::NEIGHBOURS.into_iter().enumerate() {
            found.fill(feature, |row| of_best(matched(around[row][side])));
        }
    }

    fn phrases(&self, found: &mut Candidates, places: &[u32], held: &[Held]) {
        let (terms, weights) = (&self.query.terms, &self.weights);
        let weight = |&(a, b): &(u8, u8)| {
            i64::from(weights[usize::from(a)].0.min(weights[usize::from(b)].0))
        };
        let whole: i64 = self.query.pairs.iter().map(weight).sum();
        let sought = |pair: &(u8, u8)| {
            Some((
                [terms[usize::from(pair.0)].sought?, terms[usize::from(pair.1)].sought?],
                weight(pair),
            ))
        };
        let mut pairs = Vec::from_iter(self.query.pairs.iter().filter_map(sought));
        pairs.sort_unstable();
        // Most places of a text start no pair, which one bit shows.
        let starts = pairs.iter().fold(0u128, |bits, pair| bits | 1 << (pair.0[0] % 128));
        let mut seen = vec![usize::MAX; pairs.len()];
        found.fill(Feature::Phrase, |row| {
            let sequence = if held[row].count > 0 { self.scope.sequence(places[row]) } else { &[] };
            let mut sum = 0;
            for pair in
                sequence.array_windows::<2>().filter(|pair| starts >> (pair[0] % 128) & 1 == 1)
            {
                let first = pairs.partition_point(|known| known.0 < *pair);
                for at in (first..pairs.len()).take_while(|&at| pairs[at].0 == *pair) {
                    sum +=
                        if std::mem::replace(&mut seen[at], row) == row { 0 } else { pairs[at].1 };
                }
            }
            share(sum, whole)
        });
    }

    fn vector_features(&self, found: &mut Candidates, seeds: &Seeds, around: &[[u32; 4]]) {
        let (places, size) = (&seeds.places, self.scope.docs.len());
        let cosine = |place: u32| i64::from(self.cosines[place as usize]);
        let (sum, squares) = self.cosines.iter().fold((0, 0), |(sum, squares), &c| {
            (sum + i64::from(c), squares + i64::from(c) * i64::from(c))
        });
        let mean = sum / size as i64;
        let deviation = (squares / size as i64 - mean * mean).max(0).isqrt();
        let spread = |cosine: i64| share(cosine - mean, 5 * deviation);
        let spread_at = |place: u32| if place as usize == size { 0 } else { spread(cosine(place)) };
        let best = places.iter().map(|&place| cosine(place)).max().unwrap_or(0);
        found.fill(Feature::Cosine, |row| cosine(places[row]));
        found.fill(Feature::CosineSpread, |row| spread_at(places[row]));
        let best_cover =
            found.column(Feature::BestCover as usize).first().map_or(0, |&cover| cover.into());
        let uncovered = i64::from((ONE - best_cover).max(0));
        found.fill(Feature::LoneCosine, |row| spread_at(places[row]) * uncovered / i64::from(ONE));
        found.fill(Feature::CosineGap, |row| cosine(places[row]) - best);
        found.fill(Feature::VectorRank, |row| rank(&seeds.by_vector, places[row]));
        found.fill(Feature::BestCosine, |_| best);
        if self.scope.threads.is_empty() {
            return;
        }
        let in_thread = self.thread_bests(places, &self.cosines);
        found.fill(Feature::ThreadCosine, |row| {
            in_thread[row].map_or(0, |best| spread(best.into()))
        });
        found.fill(Feature::ReplyCosine, |row| self.asked_by(around[row]).map_or(0, spread_at));
        for (side, (.., feature)) in Feature::NEIGHBOURS.into_iter().enumerate() {
            found.fill(feature, |row| spread_at(around[row][side]));
        }
    }

    fn own_features(&self, found: &mut Candidates, places: &[u32]) {
        let scope = self.scope;
        let doc = |row: usize| &scope.docs[places[row] as usize];
        let in_thread = |row: usize| scope.thread_of[places[row] as usize] != NONE;
        found.fill(Feature::Speaker, |row| {
            flag(doc(row).speaker != 0 && self.query.has(doc(row).speaker))
        });
        found.fill(Feature::Period, |row| flag(self.is_in_period(places[row])));
        found.fill(Feature::IsQuestion, |row| flag(doc(row).is_question));
        found.fill(Feature::HoldsQuestion, |row| flag(doc(row).holds_question));
        found.fill(Feature::User, |row| flag(doc(row).authority == Authority::User));
        found.fill(Feature::Assistant, |row| flag(doc(row).authority == Authority::Assistant));
        found.fill(Feature::InThread, |row| flag(in_thread(row)));
        found.fill(Feature::Length, |row| {
            contrast(
                u64::from(scope.lengths[places[row] as usize]) * scope.docs.len() as u64,
                scope.total_length,
            )
        });
        found.fill(Feature::Early, |row| {
            let members = scope.threads.get(scope.thread_of[places[row] as usize] as usize);
            let before = members
                .and_then(|members| members.iter().take(EARLY).position(|&m| m == places[row]));
            before.map_or(0, |before| share((EARLY - before) as i64, EARLY as i64))
        });
        found.fill(Feature::Recency, |row| match (scope.epochs, scope.times.zip(doc(row).time)) {
            (Some((oldest, newest)), _) if oldest < newest => {
                contrast(doc(row).epoch - oldest, newest - doc(row).epoch)
            }
            (_, Some(((oldest, newest), time))) => {
                contrast(time.seconds.abs_diff(oldest), newest.abs_diff(time.seconds))
            }
            _ => 0,
        });
    }
}

/// One for the first of a list, and 0 for what is not in it.
fn rank(list: &[u32], place: u32) -> i64 {
    let rank = list.iter().position(|&found| found == place);
    rank.map_or(0, |rank| share(HALF_RANK, HALF_RANK + rank as i64))
}
