//! Moves that bet on new questions resembling the old. Each is kept only if the bet holds up.

use super::edit::{Batch, Edit, Treatment};
use super::facts::{RESERVED_SLOTS, mark};
use super::fold::Fold;
use super::slots::SLOT_CAPACITY;
use rayon::prelude::*;
use slotwise_reader::v1::{Link, ONE, Settings};
use slotwise_state::Relation;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The keys that were counted at least `least` times, most often first.
fn commonest<K: Ord + Copy>(keys: impl Iterator<Item = K>, least: usize) -> Vec<K> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_insert(0) += 1);
    let mut common: Vec<(K, usize)> = counts.into_iter().filter(|count| count.1 >= least).collect();
    common.sort_by_key(|count| Reverse(count.1));
    common.into_iter().map(|count| count.0).collect()
}

/// Gives a weight to as many of these memories as fit. Numbers follow ids, so a patch's
/// members tend to share a scope, and judging it rescores few probes.
fn weigh(fold: &Fold, mut numbers: Vec<usize>, weight: i32) -> Batch {
    let treatment =
        |number: usize| fold.view.effects().mark(number).map(|mark| (mark.stale, mark.weight));
    numbers.retain(|&number| {
        fold.view.returns(number) && treatment(number).is_none_or(|t| t == (false, ONE))
    });
    numbers.truncate(fold.spare_slots().saturating_sub(RESERVED_SLOTS) * SLOT_CAPACITY);
    numbers.sort_unstable();
    Vec::from_iter(numbers.into_iter().map(|number| mark(number, Treatment::Weight(weight)))).into()
}

fn answers<'a>(fold: &'a Fold) -> impl Iterator<Item = usize> + 'a {
    fold.lessons.iter().flat_map(|lesson| &lesson.question.relevant).map(|answer| answer.0)
}

/// What was asked about once tends to be asked about again.
pub(super) fn raise_known_answers(fold: &Fold, weight: i32) -> Batch {
    weigh(fold, commonest(answers(fold), 1), weight)
}

/// Memories that were evidence together more than once share their matches.
pub(super) fn relate_shared_evidence(fold: &Fold, weight: i32) -> Batch {
    let pairs = fold.lessons.iter().flat_map(|lesson| {
        let answers = &lesson.question.relevant[..lesson.question.relevant.len().min(8)];
        (0..answers.len()).flat_map(move |a| (0..a).map(move |b| (answers[a].0, answers[b].0)))
    });
    let mut pairs =
        commonest(pairs.filter(|&(a, b)| fold.view.returns(a) && fold.view.returns(b)), 2);
    pairs.truncate(fold.spare_slots().saturating_sub(RESERVED_SLOTS) / 2);
    let mut batch = Batch::default();
    for (source, target) in pairs {
        batch.riders.push(Edit::Mark {
            number: target,
            treatment: Treatment::Weight(0),
            own: true,
        });
        batch.edits.push(Edit::Link(Link {
            source,
            target,
            kind: Relation::RELATES_TO,
            weight: weight as u16,
        }));
    }
    batch
}

/// The floor that turns the most unanswerable questions into UNKNOWN for the fewest answers lost.
pub(super) fn floor(fold: &Fold) -> Batch {
    if fold.lessons.iter().all(|l| !l.question.relevant.is_empty() || l.weight == 0.0) {
        return Batch::default();
    }
    let open = fold.with(&vec![Edit::Floor(0)].into());
    let sampled = open.lessons.par_iter().zip(open.values()).filter(|(lesson, _)| lesson.sampled);
    // For each probe, the lowest floor that makes it UNKNOWN, and what that would gain.
    let cases = sampled.filter_map(|(lesson, &value)| {
        let best = lesson.top(&open.view, 1).first()?.1;
        let silencing = (best << 8).checked_div(open.view.mass(&lesson.question.query))? + 1;
        let unanswerable = lesson.question.relevant.is_empty();
        let gain =
            if unanswerable { slotwise_validator::metric::FULL as f64 } else { -(value as f64) };
        Some((silencing.min(*Settings::FLOORS.end() as u64 + 1) as i32, lesson.weight * gain))
    });
    let mut cases: Vec<(i32, f64)> = cases.collect();
    cases.sort_by_key(|case| case.0);
    let (mut total, mut best) = (0.0, (0.0, 0));
    for (at, &(floor, gain)) in cases.iter().enumerate() {
        total += gain;
        let next = cases.get(at + 1).map_or(floor + 1, |case| case.0);
        if next > floor && total > best.0 && Settings::FLOORS.contains(&floor) {
            // Halfway to the next probe, so that neither side is cut close.
            best = (total, (floor + next) / 2);
        }
    }
    Vec::from_iter((best.1 > 0).then_some(Edit::Floor(best.1))).into()
}
