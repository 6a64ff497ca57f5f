//! Reading as of an earlier epoch, when later memories did not exist.
//!
//! Every weight then differs. So a query gets an index of its own, an *excerpt*, of only the
//! memories that it can give a score.

use super::index::{Place, Scope, TermIndex, join_threads};
use crate::bm25;
use crate::vocabulary::Vocabulary;
use slotwise_columns::{Destination, Lists, Pair};

pub(super) struct Wanted<'a> {
    pub(super) scope: usize,
    pub(super) epoch: u64,
    /// Distinct.
    pub(super) terms: &'a [u32],
    /// The places that can score with none of the terms.
    pub(super) lifted: &'a [usize],
    pub(super) has_carry: bool,
}

impl TermIndex {
    /// The nearest place of its thread, on one side, that was admitted by this epoch.
    fn admitted_neighbour(&self, place: u32, side: isize, epoch: u64) -> Option<u32> {
        let step = |&place: &usize| self.neighbour(place, side);
        std::iter::successors(step(&(place as usize)), step)
            .find(|&place| self.epochs[place] <= epoch)
            .map(|place| place as u32)
    }

    /// These places and the two on each side of them, and for each whether it follows the last in its thread.
    fn with_neighbours(&self, sorted: &[u32], epoch: u64) -> Vec<(u32, bool)> {
        let mut all = Vec::<(u32, bool)>::with_capacity(sorted.len());
        let step = |side| move |&place: &u32| self.admitted_neighbour(place, side, epoch);
        for &place in sorted {
            let last = all.last().map(|last| last.0);
            if last < Some(place) {
                let before = step(-1)(&place);
                let further = before.as_ref().and_then(step(-1));
                let edge = further.as_ref().filter(|_| last < further).and_then(step(-1));
                let run = [
                    (further, edge.is_some() && edge == last),
                    (before, further.is_some()),
                    (Some(place), before.is_some()),
                ];
                all.extend(
                    run.into_iter()
                        .filter(|near| near.0 > last)
                        .filter_map(|near| Some((near.0?, near.1))),
                );
            }
            let last = all.last().map(|last| last.0);
            let after = std::iter::successors(step(1)(&place), step(1)).take(2);
            all.extend(after.filter(|&next| Some(next) > last).map(|next| (next, true)));
        }
        all
    }

    pub(super) fn excerpt(
        &self,
        &Wanted { scope, epoch, terms, lifted, has_carry }: &Wanted,
    ) -> Self {
        let known = self.growth.partition_point(scope, |step| step.epoch <= epoch);
        let Some(last) = known.checked_sub(1) else { return Self::default() };
        let oldest = self.growth.part(scope, 0..1)[0].epoch;
        let now = self.growth.part(scope, last..known)[0];
        let is_admitted = |place: &u32| self.epochs[*place as usize] <= epoch;
        let holders = |&term: &u32| {
            Vec::from_iter(
                self.postings(term, &self.postings_range(term, scope))
                    .iter()
                    .map(|posting| posting.0)
                    .filter(is_admitted),
            )
        };
        let holders = Vec::from_iter(terms.iter().map(holders));

        let lifted = lifted.iter().filter(|place| self.scopes[scope].places().contains(place));
        let mut scoring =
            [holders.concat(), lifted.map(|&place| place as u32).filter(is_admitted).collect()]
                .concat();
        scoring.sort();
        scoring.dedup();
        let kept = if has_carry {
            self.with_neighbours(&scoring, epoch)
        } else {
            scoring.into_iter().map(|place| (place, false)).collect()
        };
        let mut places = Vec::from_iter(kept.iter().map(|&(at, _)| {
            let mut place = Place { scope: 0, ..self.places[at as usize] };
            place.set_traits(self.lengths[at as usize], self.epochs[at as usize], oldest, &now);
            place
        }));
        let threads = join_threads(&mut places, 0..kept.len(), |place| kept[place].1);

        let postings = |(&term, holders): (&u32, Vec<u32>)| {
            let idf = bm25::idf(now.memories as usize, holders.len());
            let mut place = 0;
            let [first, end] = [holders.first(), holders.last()].map(|at| {
                self.repeats.partition_point(term as usize, |repeat| Some(&repeat.0) < at)
            });
            let mut repeats = self
                .repeats
                .part(term as usize, first..self.repeats.len_of(term as usize).min(end + 1))
                .iter()
                .peekable();
            Vec::from_iter(holders.into_iter().map(|at| {
                place += kept[place..].iter().take_while(|kept| kept.0 < at).count();
                while repeats.next_if(|repeat| repeat.0 < at).is_some() {}
                let count = repeats.next_if(|repeat| repeat.0 == at).map_or(1, |repeat| repeat.1);
                Pair(
                    place as u32,
                    bm25::impact(
                        idf,
                        count,
                        self.lengths[at as usize],
                        now.memories as usize,
                        now.length,
                    ),
                )
            }))
        };
        let postings = Vec::from_iter(terms.iter().zip(holders).map(postings));
        let mut vocabulary = Vocabulary::default();
        for &term in terms.iter() {
            _ = vocabulary.add_term(self.vocabulary.term(term));
        }

        let max_impact = postings
            .iter()
            .map(|list| list.iter().map(|posting| posting.1).max().unwrap_or(0))
            .collect();
        let places_by_term = Lists::Apart(postings);
        let mut only = Scope::new(0..kept.len(), 0..threads.len());
        only.size = now.memories as u32;
        Self {
            scope_names: [self.scope_names.get(scope)].into_iter().collect(),
            scopes: vec![only].into(),
            threads: threads.into(),
            terms_by_place: places_by_term
                .invert(kept.len(), Destination::Heap)
                .expect("the heap takes every write"),
            places_by_term,
            max_impact,
            ..Self::of(self.place_of.len(), places, vocabulary)
        }
    }
}
