//! Keys that push a near miss from a question, or draw its answer to it.

use super::edit::{Batch, Edit};
use super::fold::{Fold, Lesson};
use rustc_hash::{FxHashMap, FxHashSet};
use slotwise_reader::internal::{KEY_STEP, Scoring};
use slotwise_state::{Entry, Key};
use slotwise_validator::recall::{CLEAN_DEPTH, Question};

/// A shift is spread over this many terms, so that a query with only one of them feels little.
const TERMS: usize = 4;
/// Results searched for those that will fill these places.
const LOOKAHEAD: usize = 24;

/// How many of a fold's queries have each term hash.
struct Usage(FxHashMap<u32, u32>);

impl Usage {
    fn new(fold: &Fold) -> Self {
        let mut counts = FxHashMap::default();
        let terms = fold.lessons.iter().flat_map(|lesson| &lesson.question.query.terms);
        terms.for_each(|term| *counts.entry(term.hash).or_default() += 1);
        Self(counts)
    }

    /// A key that moves one memory's score for this question by at least `shift`, resting on the
    /// terms that are most particular to the question.
    fn key(&self, fold: &Fold, question: &Question, number: usize, shift: i64) -> Edit {
        let (library, query) = (fold.view.library(), &question.query);
        let own = library.index().query(library.memories()[number].text(), "");
        let weigh = |term| {
            let rarity = f64::from(library.index().idf(query, term)) + 1.0;
            // Pushing by a memory's own words would also hide it from those who want it.
            let telling = if shift < 0 && own.has(term.hash) { 1.0 } else { 8.0 };
            (
                term.hash,
                rarity * telling / f64::from(self.0.get(&term.hash).copied().unwrap_or(1)).sqrt(),
            )
        };
        let mut terms: Vec<(u32, f64)> = query.terms.iter().map(weigh).collect();
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        terms.truncate(TERMS);

        let present = fold.view.effects().keys.iter().filter(|key| key.number == number);
        let present: FxHashMap<u32, i8> =
            present.flat_map(|key| key.cells.iter().copied()).collect();
        let mut steps = (shift.abs() / KEY_STEP + 1) as f64;
        let mut rest: f64 = terms.iter().map(|term| term.1).sum();
        let cells = terms.into_iter().map(|(hash, weight)| {
            let taken = (steps * weight / rest).ceil().clamp(0.0, i8::MAX.into());
            (steps, rest) = (steps - taken, (rest - weight).max(f64::MIN_POSITIVE));
            let old = present.get(&hash).copied().unwrap_or(0);
            (hash, old.saturating_add(taken as i8 * shift.signum() as i8))
        });
        Edit::Key { number, cells: cells.filter(|cell| cell.1 != 0).collect() }
    }
}

/// Makes keys for the probes with most to gain, until there is no room.
fn fill(
    fold: &Fold,
    wanted: fn(&Question) -> bool,
    shifts: impl Fn(&Lesson, &Scoring) -> Vec<(usize, i64)>,
) -> Batch {
    let cases: Vec<Lesson> =
        fold.shortfalls().into_iter().filter(|lesson| wanted(lesson.question)).collect();
    let (usage, mut edits) = (Usage::new(fold), Vec::new());
    let mut keyed: Vec<usize> = fold.view.effects().keys.iter().map(|key| key.number).collect();
    for lesson in cases.iter().take(4 * Key::COUNT) {
        let shifts = shifts(lesson, &Scoring::new(&fold.view, &lesson.question.query, false));
        let new: Vec<usize> =
            shifts.iter().map(|shift| shift.0).filter(|n| !keyed.contains(n)).collect();
        if keyed.len() + new.len() <= Key::COUNT {
            keyed.extend(new);
            edits.extend(
                shifts.into_iter().map(|(n, shift)| usage.key(fold, lesson.question, n, shift)),
            );
        }
        if keyed.len() == Key::COUNT && fold.view.effects().keys.is_empty() {
            break;
        }
    }
    edits.into()
}

pub(super) fn push_near_misses(fold: &Fold) -> Batch {
    let near_misses: FxHashSet<usize> =
        fold.lessons.iter().flat_map(|l| &l.question.forbidden).copied().collect();
    fill(
        fold,
        |question| !question.forbidden.is_empty(),
        |lesson, _| {
            let question = lesson.question;
            let hits = lesson.top(&fold.view, LOOKAHEAD + question.forbidden.len());
            let (wrong, others): (Vec<_>, Vec<_>) =
                hits.into_iter().partition(|hit| question.forbids(hit.0));
            // Another question's near miss may be pushed away too, so it holds no place.
            let mut staying = others.into_iter().filter(|hit| !near_misses.contains(&hit.0));
            let bar = staying.nth(CLEAN_DEPTH - 1).map_or(0, |hit| hit.1);
            let above = wrong.into_iter().filter(|hit| hit.1 >= bar);
            // A tenth more than is needed leaves room for other wordings.
            above.map(|(number, score)| (number, -1 - (score - bar + score / 10) as i64)).collect()
        },
    )
}

pub(super) fn draw_answers(fold: &Fold) -> Batch {
    fill(
        fold,
        |_| true,
        |lesson, scoring| {
            let best = lesson.top(&fold.view, 1).first().copied();
            let answers =
                lesson.question.relevant.iter().filter(|answer| fold.view.returns(answer.0));
            let answer =
                answers.map(|&(number, grade)| (grade, scoring.score(number), number)).max();
            let behind = answer
                .filter(|answer| best.is_none_or(|best| lesson.question.grade(best.0) < answer.0));
            let lead = best.map_or(0, |best| best.1);
            Vec::from_iter(
                behind.map(|(_, score, number)| (number, 1 + lead.saturating_sub(score) as i64)),
            )
        },
    )
}
