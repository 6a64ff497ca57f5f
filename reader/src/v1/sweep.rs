//! Scores a whole scope at once, a step at a time.

use super::index::Scope;
use super::ranking::{Scoring, share, with_flows};
use slotwise_columns::Pair;
use std::ops::Range;

fn within<'a, T>(sorted: &'a [T], places: &Range<usize>, place: fn(&T) -> usize) -> &'a [T] {
    let first_from = |start| sorted.partition_point(|item| place(item) < start);
    &sorted[first_from(places.start)..first_from(places.end)]
}

impl Scoring<'_> {
    /// Fills `scores` with the score of every place of the scope.
    pub(crate) fn sweep(&self, scope: &Scope, scores: &mut Vec<u64>) {
        let places = scope.places();
        let view = self.view;
        let first = places.start;
        scores.clear();
        scores.resize(places.len(), 0);
        for term in &self.sought {
            for &Pair(place, impact) in term.postings {
                scores[place as usize - first] += term.scale * u64::from(impact);
            }
        }
        for score in scores.iter_mut() {
            *score = (*score + 63) >> 6;
        }
        let block = |scores: &mut [u64]| {
            let blocked =
                [&view.revoked[..], &view.forgotten].map(|all| within(all, &places, |p| *p));
            blocked.into_iter().flatten().for_each(|place| scores[place - first] = 0);
        };
        block(scores);
        if view.carries().next().is_some() {
            let shares = view.effects().settings.carry.map(|share| share as u64);
            for &Pair(start, end) in &view.index.threads[scope.threads()] {
                carry(&mut scores[start as usize - first..end as usize - first], shares);
            }
        }
        if let Some(priors) = &view.priors {
            for (score, &prior) in scores.iter_mut().zip(&priors[places.clone()]) {
                *score = (*score * u64::from(prior)) >> 16;
            }
        }
        let treatments = within(&view.treatments, &places, |treatment| treatment.place);
        for t in treatments.iter() {
            scores[t.place - first] = share(scores[t.place - first], t.weight);
        }
        if !self.pulls.is_empty() {
            for &place in within(&view.keyed, &places, |place| *place) {
                scores[place - first] =
                    scores[place - first].saturating_add_signed(self.pull(place));
            }
        }
        block(scores);
        let flows = within(&view.flows, &places, |flow| flow.to).chunk_by(|a, b| a.to == b.to);
        let before = |place: usize| scores[place - first];
        let fed: Vec<_> =
            flows.map(|f| (f[0].to, with_flows(before(f[0].to), f, before))).collect();
        for (place, score) in fed {
            scores[place - first] = score;
        }
        block(scores);
        for t in treatments.iter().filter(|t| t.left_out && !self.history) {
            scores[t.place - first] = 0;
        }
    }
}

/// Adds to each match of a thread its shares of the two before and the two after.
fn carry(thread: &mut [u64], [far_before, before, after, far_after]: [u64; 4]) {
    let ahead = |thread: &[u64], at: usize| thread.get(at).copied().unwrap_or(0);
    let mut a = 0;
    let mut b = 0;
    let mut own = ahead(thread, 0);
    let mut c = ahead(thread, 1);
    for at in 0..thread.len() {
        let d = ahead(thread, at + 2);
        thread[at] = own + ((far_before * a + before * b + after * c + far_after * d) >> 8);
        a = b;
        b = own;
        own = c;
        c = d;
    }
}
