//! What each term adds at the candidates, their neighbours and their threads. In a small scope the
//! postings are swept, and in a large one they are searched for just those places.

use super::nearby::{NOT_NEARBY, Nearby};
use super::query::QueryTerm;
use super::seeds::Survey;
use slotwise_columns::Pair;

/// Terms that are added up side by side.
pub(super) const LANES: usize = 8;
/// Searching postings for one place costs about as much as sweeping this many.
const SEARCH_STEPS: usize = 4;

pub(super) type Lanes = [i32; LANES];

/// For up to [`LANES`] terms.
pub(super) struct Impacts {
    /// By index in [`Nearby`].
    pub(super) by_index: Vec<Lanes>,
    /// The greatest among a thread's memories that are not blocked, by [`Way::thread_of_row`].
    pub(super) by_thread: Vec<Lanes>,
}

/// How the impacts of one reading are found.
pub(super) struct Way {
    /// The threads that are told apart. This number itself stands for any other, or none.
    threads: usize,
    thread_of_row: Vec<usize>,
    /// The places to search for, in order, each with its thread. Without them, it sweeps.
    sought: Option<Vec<(u32, u32)>>,
}

impl Way {
    pub(super) fn quicker(survey: &Survey, places: &[u32], nearby: &Nearby) -> Self {
        let sweep = Self::sweep(survey, places);
        let affordable = survey.impacts.len() / (SEARCH_STEPS * survey.query.terms.len()).max(1);
        if affordable <= nearby.count() {
            return sweep;
        }
        let threads = sweep.distinct_threads();
        let members: usize = threads.iter().map(|&at| survey.scope.threads.len_of(at)).sum();
        if affordable <= nearby.count() + members { sweep } else { sweep.searching(survey, nearby) }
    }

    fn sweep(survey: &Survey, places: &[u32]) -> Self {
        let scope = survey.scope;
        let threads = if scope.has_threads() { scope.threads.len() } else { 0 };
        let thread_of = |&place: &u32| match threads {
            0 => 0,
            _ => (scope.thread_of[place as usize] as usize).min(threads),
        };
        Self { threads, thread_of_row: places.iter().map(thread_of).collect(), sought: None }
    }

    fn distinct_threads(&self) -> Vec<usize> {
        let rows = 0..self.thread_of_row.len();
        let mut threads = Vec::from_iter(rows.filter_map(|row| self.thread_of_row(row)));
        threads.sort_unstable();
        threads.dedup();
        threads
    }

    /// From a sweep to a search, which numbers only the candidates' threads.
    fn searching(self, survey: &Survey, nearby: &Nearby) -> Self {
        let threads = self.distinct_threads();
        let none = threads.len();
        let mut sought = Vec::new();
        for (number, &thread) in (0..).zip(&threads) {
            sought.extend(survey.scope.threads[thread].iter().map(|&place| (place, number)));
        }
        sought.extend(nearby.places().iter().map(|&place| (place, none as u32)));
        // A stable sort, which makes use of the runs, and leaves a member before its copy from `nearby`.
        sought.sort_by_key(|sought| sought.0);
        sought.dedup_by_key(|sought| sought.0);
        let renumbered = |thread: &usize| threads.binary_search(thread).unwrap_or(none);
        let thread_of_row = self.thread_of_row.iter().map(renumbered).collect();
        Self { threads: none, thread_of_row, sought: Some(sought) }
    }

    /// Where a candidate's thread is in [`Impacts::by_thread`], if it has one.
    pub(super) fn thread_of_row(&self, row: usize) -> Option<usize> {
        Some(self.thread_of_row[row]).filter(|&thread| thread < self.threads)
    }

    /// Takes these terms' impacts off the front of `rest`.
    pub(super) fn impacts(
        &self,
        survey: &Survey,
        nearby: &Nearby,
        terms: &[QueryTerm],
        rest: &mut &[i32],
    ) -> Impacts {
        let threads = self.threads;
        let may_block = survey.reading.may_block();
        let mut by_index = vec![[0; LANES]; nearby.count()];
        let mut by_thread = vec![[0; LANES]; threads + 1];
        for (lane, term) in (0..LANES).zip(terms) {
            let postings = survey.scope.postings_of(term.sought);
            let impacts = rest.split_off(..postings.len()).unwrap_or_default();
            let mut note = |place: u32, thread: u32, impact: i32| {
                by_index[nearby.index_of(place)][lane] = impact;
                if threads > 0 && !(may_block && survey.is_blocked(place)) {
                    let best = &mut by_thread[(thread as usize).min(threads)][lane];
                    *best = impact.max(*best);
                }
            };
            let each = postings.iter().map(|posting| posting.0).zip(impacts);
            match &self.sought {
                Some(sought) => {
                    let mut at = 0;
                    for &(place, thread) in sought {
                        at += count_before(&postings[at..], place);
                        if postings.get(at).is_some_and(|posting| posting.0 == place) {
                            note(place, thread, impacts[at]);
                        }
                    }
                }
                None if threads == 0 => each.for_each(|(place, &impact)| note(place, 0, impact)),
                None => {
                    let thread_of = survey.scope.thread_of.all();
                    each.for_each(|(place, &impact)| {
                        note(place, thread_of[place as usize], impact)
                    });
                }
            }
        }
        by_index[NOT_NEARBY] = [0; LANES];
        Impacts { by_index, by_thread }
    }
}

/// How many postings come before a place. It looks at the nearest first, in steps that double.
#[inline]
fn count_before(postings: &[Pair], place: u32) -> usize {
    let mut end = 1;
    while postings.get(end - 1).is_some_and(|posting| posting.0 < place) {
        end *= 2;
    }
    let start = end / 2;
    let between = &postings[start..postings.len().min(end - 1)];
    start + between.partition_point(|posting| posting.0 < place)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v2::{Asking, BoundRanker, RECALL_V3, RankIndex};
    use proptest::{collection::btree_set, collection::vec, option, prelude::*};
    use slotwise_corpus::Corpus;
    use slotwise_state::Words;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn searching_finds_what_sweeping_does(
            memories in vec(("[b-k]{2}( [b-d]x){0,6}", option::of(0..40u8), 0..9u8, 0..3u8), 1..300),
            has_threads: bool,
            text in "([b-d]x ){1,3}([b-k]{2} ){0,5}",
            forgotten in vec(0..300usize, 0..20),
            removed in btree_set(1..300usize, 0..20),
            as_of in option::of(0..3u64),
        ) {
            let lines = memories.iter().enumerate().map(|(id, (text, thread, position, epoch))| {
                let thread = thread.filter(|_| has_threads);
                let record = serde_json::json!({
                    "id": id.to_string(), "text": text, "thread": thread, "position": position, "epoch": epoch,
                });
                format!("{record}\n")
            });
            let corpus = Corpus::parse(String::from_iter(lines))?;
            let mut index = RankIndex::new(corpus.memories())?;
            prop_assert!(index.remove(&Vec::from_iter(removed.range(..memories.len()).copied())));
            let bound = BoundRanker::new(&RECALL_V3, index.into(), &Words::genesis(), &forgotten);
            let mut reading = bound.reading();
            reading.as_of = as_of;
            let query = bound.index.query(&RECALL_V3, Asking::new(&text, ""));
            let survey = Survey::new(bound.index.scope(0), &reading, &query);
            let places = survey.seeds([].into_iter()).places;
            let nearby = Nearby::new(&survey, &places);
            let found = |way: Way| {
                let Impacts { by_index, by_thread } =
                    way.impacts(&survey, &nearby, &query.terms, &mut &survey.impacts[..]);
                let threads = (0..places.len()).map(|row| Some(by_thread[way.thread_of_row(row)?]));
                (by_index, Vec::from_iter(threads))
            };
            let sweep = || Way::sweep(&survey, &places);
            prop_assert_eq!(found(sweep().searching(&survey, &nearby)), found(sweep()));
        }
    }
}
