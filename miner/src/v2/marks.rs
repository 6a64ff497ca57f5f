//! Moves that record what the probes state outright: this is stale, that is an answer.

use super::edit::{Batch, Edit};
use super::fit::{Fit, Lesson};
use crate::lot;
use slotwise_reader::Status;
use slotwise_state::{Entry, MemorySlot};
use slotwise_validator::v2::Questions;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const SLOT_MEMBERS: usize = 48;

/// Lifts the marks of memories that a probe now wants.
pub(super) fn lifts(fit: &Fit) -> Vec<Edit> {
    let wanted = fit.questions().flat_map(|question| &question.relevant).map(|answer| answer.0);
    let marked = BTreeSet::from_iter(
        wanted.filter(|&number| fit.bound.status(number) == Some(Status::Stale)),
    );
    marked.into_iter().map(Edit::Lift).collect()
}

/// How far the best forbidden memory is behind the first result. Not every unpaid mark finds a place, so
/// those that the ranker barely holds back go first.
fn nearest_danger(fit: &Fit, lesson: Lesson) -> i64 {
    let asked = fit.asked(lesson);
    let forbidden = &fit.question(lesson).forbidden;
    let scores = asked.scores(&fit.bound);
    let danger = forbidden
        .iter()
        .filter_map(|&number| asked.found.row_of(number))
        .map(|row| scores[row])
        .max();
    danger
        .zip(scores.iter().max())
        .map_or(i64::MAX, |(danger, &best)| i64::from(best) - i64::from(danger))
}

/// Marks what the probes show to be stale. The versions of one fact stay together, so that a
/// patch finishes the facts that it starts.
pub(super) fn stale(fit: &Fit) -> Batch {
    let mut known = Questions::shown_stale(fit.questions());
    known.retain(|&number| fit.bound.returns(number));
    let promise = |lesson| {
        let question = fit.question(lesson);
        let is_hindered =
            question.forbidden.iter().any(|&n| fit.asked(lesson).found.row_of(n).is_some());
        let shortfall = if is_hindered && !question.relevant.is_empty() {
            lesson.weight - fit.worth(lesson)
        } else {
            0.0
        };
        (shortfall / question.forbidden.len() as f64, nearest_danger(fit, lesson), question)
    };
    let forbidding =
        fit.lessons.iter().copied().filter(|&lesson| !fit.question(lesson).forbidden.is_empty());
    let mut cases = Vec::from_iter(forbidding.map(promise));
    cases.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut batch = Batch::default();
    for (promise, _, question) in cases {
        let room = MemorySlot::COUNT * SLOT_MEMBERS - batch.all().count();
        let list = if promise > 1e-9 { &mut batch.edits } else { &mut batch.unpaid_marks };
        list.extend(
            question
                .forbidden
                .iter()
                .filter(|number| known.remove(number))
                .take(room)
                .map(|&n| Edit::Stale(n)),
        );
    }
    batch
}

/// Raises the memories that answer a probe, since they may well answer another. Those that answer
/// several get twice as much. `raise` is in 256ths of a point.
pub(super) fn known_answers(fit: &Fit, raise: u32) -> Vec<Edit> {
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    fit.questions()
        .flat_map(|question| &question.relevant)
        .for_each(|answer| *counts.entry(answer.0).or_default() += 1);
    let mut answers =
        Vec::from_iter(counts.into_iter().filter(|answer| fit.bound.returns(answer.0)));
    answers.sort_by_key(|&(number, count)| (Reverse(count.min(2)), lot(fit.seed, number)));
    let raised = |(number, count)| Edit::Raise(number, if count > 1 { 2 * raise } else { raise });
    answers.truncate(fit.bound.spec().bounds.max_raising_slots * SLOT_MEMBERS);
    // Each word must earn, so the answers that fall short are spread evenly among the others.
    let short = fit.lessons.iter().filter(|&&lesson| !fit.asked(lesson).outcome.is_perfect());
    let short = BTreeSet::from_iter(
        short.flat_map(|&lesson| &fit.question(lesson).relevant).map(|answer| answer.0),
    );
    let spread = |alike: &[(usize, usize)]| {
        let (first, second): (Vec<_>, Vec<_>) =
            alike.iter().partition(|answer| short.contains(&answer.0));
        let placed = |list: Vec<(usize, usize)>| {
            let step = usize::MAX / list.len().max(1);
            list.into_iter().enumerate().map(move |(place, answer)| (place * step, answer))
        };
        BTreeSet::from_iter(placed(first).chain(placed(second))).into_iter().map(|placed| placed.1)
    };
    answers.chunk_by(|a, b| a.1.min(2) == b.1.min(2)).flat_map(spread).map(raised).collect()
}
