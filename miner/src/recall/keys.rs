//! Keys that push a near miss from a question, or draw its answer to it.

use super::edit::{Batch, Edit};
use super::fold::{Fold, Lesson};
use rustc_hash::{FxHashMap, FxHashSet};
use slotwise_reader::v1::{KEY_STEP, Query, QueryTerm, Scoring};
use slotwise_state::{Entry, Key};
use slotwise_validator::metric::CLEAN_DEPTH;
use slotwise_validator::v1::Question;

/// A shift is spread over this many terms, so that a query with only one of them feels little.
const TERMS: usize = 4;
/// Results searched for those that will fill these places.
const LOOKAHEAD: usize = 24;

/// Words of any question, which a few probes cannot show to be common.
const QUESTION_WORDS: &str = "a am an and are at be by can did do does for from had has have how i \
    in is it me my of on or our should that the to was we were what when where which who whom \
    whose why will with you your";

/// A change to one memory's score for one question.
struct Shift {
    number: usize,
    by: i64,
    /// The memories that are to win the question, and to lose it.
    winner: Option<usize>,
    loser: Option<usize>,
}

/// How many of a fold's queries have each term hash.
struct Usage {
    counts: FxHashMap<u32, u32>,
    question_words: Query,
}

impl Usage {
    fn new(fold: &Fold) -> Self {
        let mut counts = FxHashMap::default();
        let terms = fold.lessons.iter().flat_map(|lesson| &lesson.question.query.terms);
        terms.for_each(|term| *counts.entry(term.hash).or_default() += 1);
        Self { counts, question_words: fold.view.library().index().query(QUESTION_WORDS, "") }
    }

    /// The terms that tell this question from one that the loser answers, each with its share.
    fn telling_terms(&self, fold: &Fold, query: &Query, shift: &Shift) -> Vec<(u32, f64)> {
        let library = fold.view.library();
        let [winner, loser] = [shift.winner, shift.loser].map(|number| {
            library.index().query(number.map_or("", |n| library.memory(n).text()), "")
        });
        let is_push = shift.by < 0;
        let merit = |term: &QueryTerm| {
            let has_content = !self.question_words.has(term.hash);
            (has_content, !loser.has(term.hash), is_push && winner.has(term.hash))
        };
        // Pushing by a memory's own words would also hide it from those who want it.
        let usable = || query.terms.iter().filter(|term| !(is_push && loser.has(term.hash)));
        let best = usable().map(merit).max();
        let weigh = |term: &QueryTerm| {
            let uses = self.counts.get(&term.hash).copied().unwrap_or(1);
            let rarity = f64::from(library.index().idf(query, term)) + 1.0;
            (term.hash, rarity / f64::from(uses).sqrt())
        };
        let mut terms = Vec::from_iter(usable().filter(|t| Some(merit(t)) == best).map(weigh));
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        terms.truncate(TERMS);
        terms
    }

    /// A key that moves one memory's score for this question by at least the shift.
    fn key(&self, fold: &Fold, question: &Question, shift: &Shift) -> Option<Edit> {
        let terms = self.telling_terms(fold, &question.query, shift);
        let (number, shift) = (shift.number, shift.by);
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
        let cells = Vec::from_iter(cells.filter(|cell| cell.1 != 0));
        (!cells.is_empty()).then_some(Edit::Key { number, cells })
    }
}

/// Makes keys for the probes with most to gain, until there is no room.
fn fill(
    fold: &Fold,
    wanted: fn(&Question) -> bool,
    shifts: impl Fn(&Lesson, &Scoring) -> Vec<Shift>,
) -> Batch {
    let cases: Vec<Lesson> =
        fold.shortfalls().into_iter().filter(|lesson| wanted(lesson.question)).collect();
    let (usage, mut edits) = (Usage::new(fold), Vec::new());
    let mut keyed: Vec<usize> = fold.view.effects().keys.iter().map(|key| key.number).collect();
    for lesson in cases.iter().take(4 * Key::COUNT) {
        let shifts = shifts(lesson, &Scoring::new(&fold.view, &lesson.question.query, false));
        let new: Vec<usize> =
            shifts.iter().map(|shift| shift.number).filter(|n| !keyed.contains(n)).collect();
        if keyed.len() + new.len() <= Key::COUNT {
            keyed.extend(new);
            edits.extend(shifts.iter().filter_map(|shift| usage.key(fold, lesson.question, shift)));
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
            let push = |(number, score): (usize, u64)| Shift {
                number,
                by: -1 - (score - bar + score / 10) as i64,
                winner: question.relevant.first().map(|answer| answer.0),
                loser: Some(number),
            };
            above.map(push).collect()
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
            let lead = best.map_or_else(|| fold.view.floor(&lesson.question.query), |best| best.1);
            Vec::from_iter(behind.map(|(_, score, number)| Shift {
                number,
                by: 1 + lead.saturating_sub(score) as i64,
                winner: Some(number),
                loser: best.map(|best| best.0),
            }))
        },
    )
}

/// Draws a question's other answers among its first few results, once one of them leads.
pub(super) fn draw_other_answers(fold: &Fold) -> Batch {
    fill(
        fold,
        |question| question.relevant.len() > 1,
        |lesson, scoring| {
            let answers = &lesson.question.relevant;
            let hits = lesson.top(&fold.view, answers.len() + 2);
            let last_rival = hits.iter().rfind(|hit| lesson.question.grade(hit.0) == 0);
            let missing = answers.iter().map(|answer| answer.0).filter(|&number| {
                fold.view.returns(number) && hits.iter().all(|hit| hit.0 != number)
            });
            let draw = |number| Shift {
                number,
                by: 1 + last_rival.map_or(0, |hit| hit.1).saturating_sub(scoring.score(number))
                    as i64,
                winner: Some(number),
                loser: last_rival.map(|hit| hit.0),
            };
            missing.map(draw).collect()
        },
    )
}
