//! The second pass of a reading: each candidate's features.

use super::bound::{Ranked, Reading};
use super::features::{Candidates, Feature, ONE, flag, share};
use super::held::Held;
use super::likeness;
use super::nearby::{NOT_NEARBY, Nearby};
use super::query::Query;
use super::scope::NONE;
use super::seeds::{Seeds, Survey};
use slotwise_corpus::Authority;

/// The rank at which a rank's feature is a half.
const HALF_RANK: i64 = 3;
/// Places into a thread at which a memory is no longer early.
const EARLY: usize = 4;

/// `(a - b) / (a + b)` in 1,024ths.
fn contrast(a: u64, b: u64) -> i64 {
    ((i128::from(a) - i128::from(b)) * i128::from(ONE))
        .checked_div(i128::from(a) + i128::from(b))
        .unwrap_or(0) as i64
}

impl Reading<'_> {
    /// The memories that compete for a query, with their features.
    pub fn gather(&self, query: &Query) -> Candidates {
        let index = &self.bound.index;
        let Some(scope) = query.scope() else { return Candidates::default() };
        let mut survey = Survey::new(index.scope(scope), self, query);
        let drawn = self.bound.drawn(query);
        let seeds = survey.seeds(drawn.iter().map(|drawn| index.homes[drawn.0].1));
        let mut found = survey.gather(&seeds);
        self.bound.note_lifts(&drawn, query, &mut found);
        found
    }

    /// The same, with their scores.
    pub fn rank(&self, query: &Query) -> Ranked {
        self.bound.rank(self.gather(query))
    }
}

impl Survey<'_> {
    fn gather(&mut self, seeds: &Seeds) -> Candidates {
        let docs = &self.scope.docs;
        let places = &seeds.places;
        let numbers = places.iter().map(|&place| docs[place as usize].number).collect();
        let mut found = Candidates::new(numbers, !self.cosines.is_empty());
        found.edition = self.reading.bound.spec().edition;
        let nearby = Nearby::new(self, places);
        if self.shortlist.is_some() {
            self.learn_cosines(nearby.places());
        }
        let held = self.held(places, &nearby);
        self.word_features(&mut found, seeds, &nearby, &held);
        if found.has_vector {
            self.vector_features(&mut found, seeds, &nearby);
        }
        self.own_features(&mut found, places);
        let leaders = likeness::agreement(&mut found, self.scope, places);
        likeness::restatement(&mut found, self.scope, places, &held);
        if self.is_v3() {
            self.date_features(&mut found, places);
            self.current_features(&mut found, places, &leaders);
        }
        found
    }

    /// For each candidate, a measure of the greatest value in its thread, or 0 if it has none.
    fn thread_bests<T: Ord + Copy>(
        &self,
        places: &[u32],
        values: &[T],
        measure: impl Fn(T) -> i64,
    ) -> Vec<i64> {
        let threads = &self.scope.threads;
        let may_block = self.reading.may_block();
        let mut known = vec![None; threads.len()];
        let best = |&place: &u32| {
            let thread = self.scope.thread_of[place as usize] as usize;
            let Some(known) = known.get_mut(thread) else { return 0 };
            *known.get_or_insert_with(|| {
                let members =
                    threads[thread].iter().filter(|&&m| !(may_block && self.is_blocked(m)));
                let own = values[place as usize];
                measure(members.fold(own, |best, &member| best.max(values[member as usize])))
            })
        };
        places.iter().map(best).collect()
    }

    /// The index of the previous turn, if that turn asks a question.
    fn asked_by(&self, nearby: &Nearby, row: usize) -> usize {
        let index = nearby.around[row][1];
        let before = self.scope.docs.get(nearby.place_at(index) as usize);
        if before.is_some_and(|before| before.holds_question()) { index } else { NOT_NEARBY }
    }

    fn word_features(&self, found: &mut Candidates, seeds: &Seeds, nearby: &Nearby, held: &[Held]) {
        let places = &seeds.places;
        let mass = self.weights.iter().map(|weight| weight.0).sum::<u32>();
        let matched = |row: usize| self.matches[places[row] as usize];
        let best = (0..places.len()).map(matched).max().unwrap_or(0);
        // Where only slight words match, even the best match is a weak one.
        let scale = self.weights.iter().fold(best, |scale, weight| scale.max(weight.0 as i32 / 2));
        let of_best = |value: i32| share(value, scale).min(ONE.into());
        let by_index = nearby.measure(|place| of_best(self.matches[place]));
        found.fill(Feature::Match, |row| share(matched(row), mass));
        found.fill(Feature::MatchOfBest, |row| by_index[row + 1]);
        found.fill(Feature::Cover, |row| share(held[row].cover, mass));
        found.fill(Feature::Rarest, |row| flag(held[row].holds_weightiest));
        let ranks = ranks(&seeds.by_words, nearby);
        let strength = of_best(best);
        found.fill(Feature::WordRank, |row| ranks[row + 1] * strength / i64::from(ONE));
        let best_match = share(best, mass);
        found.fill(Feature::BestMatch, |_| best_match);
        let best_cover = share(held.iter().map(|held| held.cover).max().unwrap_or(0), mass);
        found.fill(Feature::BestCover, |_| best_cover);
        if !found.has_vector {
            found.fill(Feature::LoneMatch, |row| by_index[row + 1]);
        }
        found.fill(Feature::QueryLength, |_| 32 * self.weights.len() as i64);
        let mut phrase = self.phrases();
        found.fill(Feature::Phrase, |row| if matched(row) > 0 { phrase(places[row]) } else { 0 });
        if !self.scope.has_threads() {
            return;
        }
        found.fill(Feature::Window, |row| share(held[row].window, mass));
        found.fill(Feature::ThreadCover, |row| share(held[row].thread, mass));
        let in_thread = self.thread_bests(places, &self.matches, of_best);
        found.fill(Feature::ThreadMatch, |row| in_thread[row]);
        found.fill(Feature::ReplyMatch, |row| by_index[self.asked_by(nearby, row)]);
        if self.is_v3() {
            // The turn between is the other party's, so the one before it is the same speaker's.
            found.fill(Feature::Continues, |row| {
                let [earlier, between, ..] = nearby.around[row];
                let voice = |index: usize| {
                    self.scope
                        .docs
                        .get(nearby.place_at(index) as usize)
                        .map(|doc| (doc.authority(), doc.speaker))
                };
                let is_own = voice(earlier) == voice(row + 1) && voice(between) != voice(row + 1);
                if is_own { (by_index[earlier] - by_index[row + 1]).max(0) } else { 0 }
            });
        }
        for (side, (_, feature, _)) in Feature::NEIGHBOURS.into_iter().enumerate() {
            found.fill(feature, |row| by_index[nearby.around[row][side]]);
        }
    }

    fn vector_features(&self, found: &mut Candidates, seeds: &Seeds, nearby: &Nearby) {
        let places = &seeds.places;
        let cosine = |row: usize| i64::from(self.cosines[places[row] as usize]);
        let spread = |cosine: i16| self.typical.spread(cosine);
        let by_index = nearby.measure(|place| spread(self.cosines[place]));
        let best = (0..places.len()).map(cosine).max().unwrap_or(0);
        found.fill(Feature::Cosine, cosine);
        if self.is_v3() {
            found.fill(Feature::Lift, |row| self.typical.lift(self.cosines[places[row] as usize]));
        }
        found.fill(Feature::CosineSpread, |row| by_index[row + 1]);
        let best_cover =
            found.column(Feature::BestCover as usize).first().map_or(0, |&cover| cover.into());
        let uncovered = i64::from((ONE - best_cover).max(0));
        found.fill(Feature::LoneCosine, |row| by_index[row + 1] * uncovered / i64::from(ONE));
        found.fill(Feature::CosineGap, |row| cosine(row) - best);
        let ranks = ranks(&seeds.by_vector, nearby);
        found.fill(Feature::VectorRank, |row| ranks[row + 1]);
        found.fill(Feature::BestCosine, |_| best);
        if !self.scope.has_threads() {
            return;
        }
        let in_thread = self.thread_bests(places, &self.cosines, spread);
        found.fill(Feature::ThreadCosine, |row| in_thread[row]);
        found.fill(Feature::ReplyCosine, |row| by_index[self.asked_by(nearby, row)]);
        for (side, (.., feature)) in Feature::NEIGHBOURS.into_iter().enumerate() {
            found.fill(feature, |row| by_index[nearby.around[row][side]]);
        }
    }

    fn own_features(&self, found: &mut Candidates, places: &[u32]) {
        let scope = self.scope;
        let doc = |row: usize| &scope.docs[places[row] as usize];
        let in_thread = |row: usize| scope.thread_of[places[row] as usize] != NONE;
        found.fill(Feature::Speaker, |row| {
            flag((doc(row).speaker != 0) & self.query.has(doc(row).speaker))
        });
        found.fill(Feature::Period, |row| flag(self.is_said_in(places[row], |_| true)));
        found.fill(Feature::IsQuestion, |row| flag(doc(row).is_question()));
        found.fill(Feature::HoldsQuestion, |row| flag(doc(row).holds_question()));
        found.fill(Feature::User, |row| flag(doc(row).authority() == Authority::User));
        found.fill(Feature::Assistant, |row| flag(doc(row).authority() == Authority::Assistant));
        found.fill(Feature::InThread, |row| flag(in_thread(row)));
        found.fill(Feature::Length, |row| {
            contrast(
                u64::from(scope.lengths[places[row] as usize]) * scope.count() as u64,
                scope.total_length,
            )
        });
        found.fill(Feature::Early, |row| {
            let members = scope.threads.get(scope.thread_of[places[row] as usize] as usize);
            let before = members
                .and_then(|members| members.iter().take(EARLY).position(|&m| m == places[row]));
            before.map_or(0, |before| share((EARLY - before) as i64, EARLY as i64))
        });
        found.fill(Feature::Recency, |row| {
            match (scope.epochs, scope.times.zip(doc(row).time())) {
                (Some([oldest, newest]), _) if oldest < newest => {
                    contrast(doc(row).epoch - oldest, newest - doc(row).epoch)
                }
                (_, Some(([oldest, newest], time))) => {
                    contrast(time.seconds.abs_diff(oldest), newest.abs_diff(time.seconds))
                }
                _ => 0,
            }
        });
    }
}

/// By index: one for the first of a list, and 0 for what is not in it.
fn ranks(list: &[u32], nearby: &Nearby) -> Vec<i64> {
    let mut by_index = vec![0; nearby.count()];
    for (rank, &place) in (0..).zip(list) {
        by_index[nearby.index_of(place)] = share(HALF_RANK, HALF_RANK + rank);
    }
    by_index
}
