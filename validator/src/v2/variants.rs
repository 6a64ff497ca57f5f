//! `S12`: the ranker still serves questions that are asked otherwise than the probes are.
//!
//! Parts that cancel on every probe may do anything elsewhere, so the probes are asked again in
//! the two commonest other ways: with no vector, and in a few words.

use super::change::Change;
use super::{Question, Questions};
use crate::metric::{FULL, ProbeResult, results_needed};
use rayon::prelude::*;

use slotwise_reader::v2::layout::Part;
use slotwise_reader::v2::{BoundRanker, Candidates, Query};

const MOST_VARIANTS: usize = 128;
/// One whole answer may be lost, and another for each this many variants.
const VARIANTS_A_LOSS: usize = 32;
/// What bears on every question.
const GENERAL: [Part; 6] =
    [Part::Weights, Part::Floor, Part::Direction, Part::Link, Part::Cues, Part::Trees];

fn total(bound: &BoundRanker, variants: &[(&Question, Candidates)]) -> u64 {
    let value = |(question, found): &(&Question, Candidates)| {
        let ranked = bound.rank(found.clone());
        let top = ranked.top(results_needed(question));
        ProbeResult::of(question, top.iter().map(|&row| found.numbers[row] as usize)).value
    };
    variants.par_iter().map(value).sum()
}

pub(super) fn fare_worse(change: &Change, visible: &Questions) -> bool {
    let Change { before, after, .. } = *change;
    if after.spec().agree_on(&GENERAL, &before.words, &after.words) {
        return false;
    }
    let [old, plain] = [&before.words, &after.spec().starter()]
        .map(|source| after.through(&after.spec().copy_parts(&GENERAL, source, &after.words)));
    let answerable =
        Vec::from_iter(visible.questions().iter().filter(|question| !question.relevant.is_empty()));
    let count = answerable.len().min(MOST_VARIANTS);
    let fare_worse = |variant: &(dyn Fn(usize, &Query) -> Query + Sync)| {
        let gathered = |bound: &BoundRanker| {
            Vec::from_par_iter((0..count).into_par_iter().map(|turn| {
                let question = answerable[turn * answerable.len() / count];
                (question, bound.reading().gather(&variant(turn, &question.query)))
            }))
        };
        let variants = gathered(after);
        // Links and cues bear on the features, so with others the candidates are gathered again.
        let total = |bound: &BoundRanker| match after.spec().agree_on(
            &[Part::Link, Part::Cues],
            &bound.words,
            &after.words,
        ) {
            true => total(bound, &variants),
            false => total(bound, &gathered(bound)),
        };
        let new = total(after);
        let slack = FULL * (1 + count / VARIANTS_A_LOSS) as u64;
        // Measured from the starter, so that small losses cannot add up.
        new + slack < total(&plain) && new < total(&old)
    };
    fare_worse(&|turn, query| query.shortened(1 + turn % 3))
        || (after.index.dimensions().is_some() && fare_worse(&|_, query| query.without_vector()))
}
