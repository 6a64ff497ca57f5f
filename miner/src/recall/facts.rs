//! Moves that record what the probes state outright: this is stale, that supersedes it.

use super::edit::{Batch, Edit, Treatment};
use super::fold::{Fold, values};
use super::slots::SLOT_CAPACITY;
use slotwise_corpus::Family;
use slotwise_reader::v1::{Link, ONE, SLOT_WEIGHTS, Scoring, Span};
use slotwise_state::{Entry, MemorySlot, Relation};
use slotwise_validator::v1::Questions;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Slots that only stale marks may take, so that a later run can still add some.
pub(super) const RESERVED_SLOTS: usize = 2;
/// Each link that gains nothing costs two slots and a patch's spare room.
const MAX_IDLE_LINKS: usize = 8;
/// Probes looked at for links and near misses.
const MAX_CASES: usize = 2048;

pub(super) fn mark(number: usize, treatment: Treatment) -> Edit {
    Edit::Mark { number, treatment, own: false }
}

/// Marks what the probes show to be stale. The versions of one fact stay together, so that a
/// patch finishes the facts that it starts.
pub(super) fn stale(fold: &Fold) -> Batch {
    let mut known = Questions::shown_stale(fold.lessons.iter().map(|lesson| lesson.question));
    known.retain(|&number| fold.view.returns(number));
    let mut cases: Vec<_> = fold.lessons.iter().zip(fold.values()).collect();
    cases.retain(|(lesson, _)| {
        lesson.weight > 0.0 && lesson.question.forbidden.iter().any(|number| known.contains(number))
    });

    // What each probe would gain is seen with its stale memories out of the way.
    let lessons: Vec<_> = cases.iter().map(|case| *case.0).collect();
    let without = values(&lessons, &fold.view.withholding(known.iter().copied()));
    let worth = |at: usize| {
        let (lesson, before) = cases[at];
        lesson.weight * without[at].saturating_sub(*before) as f64
            / lesson.question.forbidden.len() as f64
    };
    let mut order: Vec<usize> = (0..cases.len()).collect();
    order.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));

    let mut batch = Batch::default();
    for at in order {
        let question = lessons[at].question;
        let scoring = Scoring::new(&fold.view, &question.query, false);
        let mut versions: Vec<usize> =
            question.forbidden.iter().copied().filter(|n| known.remove(n)).collect();
        versions.sort_by_cached_key(|&number| Reverse(scoring.score(number)));
        let room = MemorySlot::COUNT * SLOT_CAPACITY - batch.edits.len() - batch.riders.len();
        let list = if worth(at) > 0.0 { &mut batch.edits } else { &mut batch.riders };
        list.extend(versions.into_iter().take(room).map(|number| mark(number, Treatment::Stale)));
    }
    batch
}

/// Halves the weight of near misses that outrank the answer and are nobody's answer.
pub(super) fn near_misses(fold: &Fold) -> Batch {
    let answers = fold.lessons.iter().flat_map(|lesson| &lesson.question.relevant);
    let mut taken: BTreeSet<usize> = answers.map(|answer| answer.0).collect();
    let mut edits = Vec::new();
    let cases =
        fold.shortfalls().into_iter().filter(|lesson| !lesson.question.forbidden.is_empty());
    for question in cases.take(MAX_CASES).map(|lesson| lesson.question) {
        let scoring = Scoring::new(&fold.view, &question.query, false);
        let answer =
            question.relevant.iter().map(|answer| scoring.score(answer.0)).max().unwrap_or(0);
        let rivals = question
            .forbidden
            .iter()
            .filter(|&&n| scoring.score(n) >= answer.max(1) && taken.insert(n));
        edits.extend(rivals.map(|&number| mark(number, Treatment::Weight(*SLOT_WEIGHTS.start()))));
    }
    edits.truncate(fold.spare_slots().saturating_sub(RESERVED_SLOTS) * SLOT_CAPACITY);
    edits.into()
}

/// Links a current memory to the stale version that matches the question best, and dates that one.
pub(super) fn supersessions(fold: &Fold) -> Batch {
    let memories = fold.view.library().memories();
    let mut links = Vec::new();
    let temporal = fold.lessons.iter().filter(|lesson| lesson.question.family == Family::Temporal);
    for question in temporal.take(MAX_CASES).map(|lesson| lesson.question) {
        let [(new, _)] = question.relevant[..] else { continue };
        let scoring = Scoring::new(&fold.view, &question.query, true);
        let versions = question.forbidden.iter().copied().filter(|&old| {
            fold.view.effects().mark(old).is_some_and(|mark| mark.stale && !mark.revoked)
                && memories[old].scope() == memories[new].scope()
                && memories[old].authority() <= memories[new].authority()
        });
        let best = versions.max_by_key(|&old| (scoring.score(old), memories[old].epoch()));
        let Some(old) = best.filter(|_| fold.view.returns(new)) else { continue };
        // A version's span ends where the next one's begins.
        let epochs =
            question.forbidden.iter().chain([&new]).map(|&number| memories[number].epoch());
        let next =
            epochs.filter(|&epoch| epoch > memories[old].epoch()).min().filter(|&epoch| epoch > 1);
        let span =
            next.map(|next| Span { number: old, from: memories[old].epoch(), until: next - 1 });
        let gains =
            scoring.score(old) > scoring.score(new) && !question.ask(&fold.view).is_perfect();
        links.push((
            gains,
            Link { source: new, target: old, kind: Relation::SUPERSEDES, weight: ONE as u16 },
            span,
        ));
    }
    links.sort_by_key(|link| !link.0);
    let mut linked: BTreeSet<usize> =
        fold.view.effects().links.iter().filter(|l| l.weight > 1).map(|l| l.source).collect();
    links.retain(|(_, link, _)| linked.insert(link.source));
    links.truncate(fold.spare_slots().saturating_sub(RESERVED_SLOTS) / 2);

    let mut batch = Batch::default();
    for (place, (gains, link, span)) in links.into_iter().enumerate() {
        if gains {
            batch.edits.push(Edit::Link(link));
        } else if place < MAX_IDLE_LINKS {
            let own =
                Edit::Mark { number: link.source, treatment: Treatment::Weight(0), own: true };
            batch.riders.extend([own, Edit::Link(link)]);
        } else {
            break;
        }
        batch.riders.extend(span.map(Edit::Span));
    }
    batch
}
