//! Scores only the memories that could reach the result (MaxScore), so that a query on a large
//! scope costs what its rare terms touch.

use super::index::Scope;
use super::ranking::{Scoring, share};
use super::search::Best;
use rustc_hash::FxHashSet;
use slotwise_columns::Pair;

/// Scoring one memory costs about as much as ruling out this many.
const RULED_OUT_FOR_ONE: usize = 16;

/// One term's postings, walked forward.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    postings: &'a [Pair],
    scale: u64,
    /// The most that it adds to any memory with carry, in 256ths of 64ths.
    most: u64,
}

impl Cursor<'_> {
    /// The greatest and the sum of the impacts within `reach` of a place. Places must not go back.
    fn near(&mut self, place: u32, reach: u32) -> (u64, u64) {
        let before = |posting: &Pair| posting.0 + reach < place;
        let mut stride = 1;
        while self.postings.get(stride).is_some_and(before) {
            stride *= 2;
        }
        let searched = &self.postings[stride / 2..stride.min(self.postings.len())];
        self.postings = &self.postings[stride / 2 + searched.partition_point(before)..];
        let near = self.postings.iter().take_while(|posting| posting.0 <= place + reach);
        near.fold((0, 0), |(max, sum), posting| {
            (max.max(posting.1.into()), sum + u64::from(posting.1))
        })
    }
}

impl Scoring<'_> {
    /// Gives up once it has done the work of scoring `budget` memories.
    pub(crate) fn pruned<'a>(
        &self,
        scope: &Scope,
        mut best: Best<'a>,
        budget: usize,
    ) -> Option<Best<'a>> {
        let view = self.view;
        let mut seen = FxHashSet::default();
        best.work = 0;
        let mut visit = |best: &mut Best, place: usize| {
            if seen.insert(place) {
                best.work += 1;
                best.offer(place, self.score_at(place));
            }
        };
        // Keys and relations can lift a memory that has none of the terms.
        let lifted =
            self.pulls.iter().map(|pull| pull.0).chain(view.flows.iter().map(|flow| flow.to));
        for place in lifted.filter(|place| scope.places().contains(place)) {
            visit(&mut best, place);
        }

        let carries: Vec<_> = view.carries().filter(|_| !scope.threads().is_empty()).collect();
        let spread = 256 + carries.iter().map(|carry| carry.1).sum::<u64>();
        let widest = carries.iter().map(|carry| carry.1).max().unwrap_or(0);
        // A posting reaches two places, and each of those draws on two more.
        let reach = if carries.is_empty() { 0 } else { 4 };
        // Each of five matches may be rounded up by one.
        let ceiling = |sum: u64| share((((sum >> 14) + 5) * view.max_prior) >> 16, view.max_weight);

        let cursor = |at: usize| {
            let term = &self.sought[at];
            Cursor {
                postings: term.postings,
                scale: term.scale,
                most: term.scale * u64::from(view.index.max_impact[term.id as usize]) * spread,
            }
        };
        let mut terms: Vec<Cursor> = (0..self.sought.len()).map(cursor).collect();
        terms.sort_by_key(|term| term.postings.len());
        let mut unread: u64 = terms.iter().map(|term| term.most).sum();
        // A memory is dealt with under the rarest term near it, so the rarer ones can be left out.
        for (first, term) in terms.iter().enumerate() {
            if ceiling(unread) < best.threshold {
                break;
            }
            let mut cursors = terms[first..].to_vec();
            for (count, &Pair(place, _)) in (1..).zip(term.postings) {
                let mut bound = unread;
                let reachable = cursors.iter_mut().all(|cursor| {
                    let (max, sum) = cursor.near(place, reach);
                    bound -= cursor.most
                        - cursor.scale * (256 * max + widest * (sum - max)).min(spread * max);
                    ceiling(bound) >= best.threshold
                });
                if reachable {
                    let receivers =
                        carries.iter().filter_map(|c| view.index.neighbour(place as usize, -c.0));
                    receivers.chain([place as usize]).for_each(|place| visit(&mut best, place));
                }
                best.work += usize::from(count % RULED_OUT_FOR_ONE == 0);
                if best.work > budget {
                    return None;
                }
                if ceiling(unread) < best.threshold {
                    return Some(best);
                }
            }
            unread -= term.most;
        }
        Some(best)
    }
}
