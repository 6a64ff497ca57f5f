//! A long memory is matched by its best passage. BM25 would take its length for dilution, and could
//! not tell words that stand together from words that are pages apart.

use super::features::share;
use super::matching::impact;
use super::scope::Scope;
use super::seeds::Survey;
use slotwise_columns::Pair;
use std::cmp::Reverse;

/// A memory is long if it has more terms than this, and over twice the scope's mean.
const LONG: u64 = 256;
/// With more than this it is long whatever the others are.
const ALWAYS_LONG: u64 = 1024;
const PASSAGE: usize = 64;
/// How many long memories are read through: those that hold most of the query.
const MOST_READ: usize = 8;
/// That of a memory of the mean length.
const DAMPING: u32 = 307 + 922;

/// How often each term stands in the first run of `width` places where the distinct ones are worth
/// most, and where that run starts. `uses` are places in order, each with its term.
pub(super) fn best_run(uses: &[(usize, usize)], worths: &[u32], width: usize) -> (Vec<u32>, usize) {
    let mut counts = vec![0; worths.len()];
    let (mut best, mut most) = ((counts.clone(), 0), 0);
    let (mut worth, mut end) = (0, 0);
    for &(start, first) in uses {
        while let Some(&(_, term)) = uses.get(end).filter(|next| next.0 < start + width) {
            worth += if counts[term] == 0 { worths[term] } else { 0 };
            (counts[term], end) = (counts[term] + 1, end + 1);
        }
        if worth > most {
            best.0.clone_from(&counts);
            (best.1, most) = (start, worth);
        }
        counts[first] -= 1;
        worth -= if counts[first] == 0 { worths[first] } else { 0 };
    }
    best
}

impl Scope {
    /// The most terms of a memory that is not long.
    pub(super) fn longest_short(&self) -> u64 {
        (2 * self.total_length / self.count() as u64).clamp(LONG, ALWAYS_LONG)
    }
}

impl Survey<'_> {
    /// The long memories that hold the greatest worth.
    fn long_ones(&self) -> Vec<u32> {
        let scope = self.scope;
        let least = scope.longest_short();
        if scope.longest <= least {
            return Vec::new();
        }
        let lengths = scope.lengths.all();
        let mut held = Vec::new();
        for (term, &(_, worth)) in self.query.terms.iter().zip(&self.weights) {
            let places = scope.postings_of(term.sought).iter().map(|posting| posting.0);
            held.extend(
                places
                    .filter(|&place| u64::from(lengths[place as usize]) > least)
                    .map(|place| (place, worth)),
            );
        }
        held.sort_unstable();
        let each =
            held.chunk_by(|a, b| a.0 == b.0).filter(|terms| self.stands_for_its_text(terms[0].0));
        let mut long = Vec::from_iter(
            each.map(|terms| (Reverse(terms.iter().map(|term| term.1).sum::<u32>()), terms[0].0)),
        );
        long.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| scope.seniority(a.1, b.1)));
        long.into_iter().take(MOST_READ).map(|long| long.1).collect()
    }

    /// Gives each of them the impacts of its best passage. Its one vector is the mean of all its passages,
    /// so the passage's words stand in for that too.
    pub(super) fn match_passages(&mut self) {
        let mass = self.weights.iter().map(|weight| i64::from(weight.0)).sum::<i64>();
        let long = self.long_ones();
        let (scope, terms) = (self.scope, &self.query.terms);
        let worths = Vec::from_iter(self.weights.iter().map(|weight| weight.1));
        let mut sought = Vec::from_iter(
            terms.iter().enumerate().filter_map(|(at, term)| Some((term.sought?, at))),
        );
        sought.sort_unstable();
        let sieve = sought.iter().fold(0u128, |bits, term| bits | 1 << (term.0 % 128));
        let ranker = &self.reading.bound.ranker;
        let telling = terms.iter().filter(|term| ranker.is_telling(term.hash)).count() as i64;
        for place in long {
            let mut uses = Vec::new();
            let sequence = scope.sequence(place).iter().enumerate();
            for (at, &term) in sequence.filter(|(_, term)| sieve >> (*term % 128) & 1 == 1) {
                let seeking = &sought[sought.partition_point(|other| other.0 < term)..];
                uses.extend(
                    seeking.iter().take_while(|other| other.0 == term).map(|other| (at, other.1)),
                );
            }
            let (counts, _) = best_run(&uses, &worths, PASSAGE);
            let (mut first, mut covered, mut told) = (0, 0, 0);
            self.matches[place as usize] = 0;
            for (number, term) in terms.iter().enumerate() {
                let postings = scope.postings_of(term.sought);
                if let Ok(at) = postings.binary_search_by_key(&place, |&Pair(place, _)| place) {
                    // A compound has no place in the sequence, so every passage has it.
                    let count =
                        if uses.iter().any(|used| used.1 == number) { counts[number] } else { 1 };
                    self.impacts[first + at] =
                        if count > 0 { impact(worths[number], count, DAMPING) } else { 0 };
                    self.matches[place as usize] += self.impacts[first + at];
                    covered += i64::from(worths[number] * count.min(1));
                    told += i64::from(count > 0 && ranker.is_telling(term.hash));
                }
                first += postings.len();
            }
            if let Some(cosine) = self.cosines.get_mut(place as usize) {
                // Among a few documents every word is common, so the mere count of words tells too.
                let held = share(covered, mass).max(share(told * told, telling * telling));
                *cosine = self.typical.at_lift(held * 5 / 8).max(*cosine);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn the_best_run_is_the_first_of_a_plain_search(text in vec(0..9usize, 0..40), worths: [u8; 4], width in 1..9usize) {
            let worths = worths.map(|worth| u32::from(worth % 4) + 1);
            let uses = Vec::from_iter(text.iter().copied().enumerate().filter(|used| used.1 < 4));
            let counts = |start: usize| [0, 1, 2, 3].map(|term| text[start..].iter().take(width).filter(|&&t| t == term).count() as u32);
            let worth = |start| counts(start).iter().zip(worths).map(|(&count, worth)| count.min(1) * worth).sum::<u32>();
            let plain = uses.iter().map(|used| used.0).min_by_key(|&start| Reverse(worth(start)));
            prop_assert_eq!(best_run(&uses, &worths, width), plain.map_or((vec![0; 4], 0), |start| (counts(start).into(), start)));
        }
    }
}
