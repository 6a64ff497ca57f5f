//! Keys that draw a taught question to its answer.

use super::IsStopped;
use super::edit::Edit;
use super::fit::{Fit, Lesson};
use slotwise_reader::POINT;
use slotwise_reader::v2::BoundRanker;
use slotwise_reader::v2::layout::{KEY_TERMS, KeyWord, Part};
use slotwise_state::Word;
use slotwise_validator::Judge;
use slotwise_validator::v2::{Asked, Question, Reach, Rescored, key_fits};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// By how much the answer should lead, so that it still does after a small change of the ranker.
const MARGIN: i64 = POINT as i64 / 2;
/// A term is slight if the weightiest has this many times its mass.
const SLIGHT: u32 = 8;
/// Keys tried in one search, whether or not they are kept.
const MOST_TRIED: usize = 400;

pub(super) fn is_answered(question: &Question, bound: &BoundRanker) -> bool {
    let ranked = bound.reading().rank(&question.query);
    let top = ranked.top(1 + question.ignored.len());
    let mut numbers = top.iter().map(|&row| ranked.found.numbers[row] as usize);
    numbers.find(|&number| question.counts(number)).is_some_and(|first| question.grade(first) > 0)
}

/// Its answers that can be returned, the best first.
fn answers(fit: &Fit, question: &Question) -> Vec<usize> {
    let mut answers =
        Vec::from_iter(question.relevant.iter().filter(|answer| fit.bound.returns(answer.0)));
    answers.sort_by_key(|answer| Reverse(answer.1));
    answers.into_iter().map(|answer| answer.0).collect()
}

/// The weakest key that puts this answer before all that are none, and the state with it. `edit`
/// says where a key is written.
fn key_for(
    fit: &Fit,
    question: &Question,
    number: usize,
    edit: impl Fn(&KeyWord) -> Option<Edit>,
) -> Option<(Edit, BoundRanker)> {
    let weighed = question.query.terms.iter().zip(fit.bound.ranker.weigh(&question.query));
    let mut terms = Vec::from_iter(weighed.map(|(term, (mass, _))| (Reverse(mass), term.hash)));
    terms.sort_unstable();
    // Slight words would make it draw every question of the same shape.
    let least = terms.first()?.0.0 / SLIGHT;
    let mut terms = Vec::from_iter(
        terms.into_iter().filter(|term| term.0.0 >= least).take(KEY_TERMS).map(|term| term.1),
    );
    terms.sort_unstable();
    terms.dedup();
    let mut key = KeyWord { cell: fit.bound.index.cell_of(number)?, weight: u8::MAX, terms };
    let strongest = fit.edited(&[edit(&key)?]);
    let asked = Asked::new(question, &strongest);
    let scores = asked.scores(&strongest);
    let row = asked.found.row_of(number)?;
    let pull = i64::from(strongest.pull(&key, &question.query)?).max(1);
    let is_rival = |number: usize| question.grade(number) == 0 && question.counts(number);
    let rivals = (0..scores.len()).filter(|&row| is_rival(asked.found.numbers[row] as usize));
    let lead = rivals
        .map(|rival| i64::from(scores[row]) - i64::from(scores[rival]))
        .min()
        .unwrap_or(pull + MARGIN);
    // The gates refuse a key that would do as well at half its weight.
    let needed = pull - lead;
    key.weight = ((needed + MARGIN.min(needed / 2)) * 255 / pull + 1).clamp(1, 255) as u8;
    let bound = fit.edited(&[edit(&key)?]);
    (bound.words != fit.bound.words && key_fits(&bound, &key, &question.query))
        .then_some((edit(&key)?, bound))
}

/// The keys, if every place has a live one: those whose loss costs the lessons least come last.
fn by_falling_worth(fit: &Fit, gain: impl Fn(&Fit, &Rescored) -> f64) -> Vec<KeyWord> {
    let keys = fit.bound.spec().words(Part::Keys).zip(&fit.bound.ranker.keys).map(|(at, key)| {
        Some((at, key.clone().filter(|key| fit.bound.index.by_cell(key.cell).is_some())?))
    });
    let keys = keys.collect::<Option<Vec<_>>>().unwrap_or_default();
    let loss =
        |at| -gain(fit, &fit.sheet.rescore(&fit.bound, &fit.edited(&[Edit::Word(at, Word::ZERO)])));
    let mut keys = Vec::from_iter(keys.into_iter().map(|(at, key)| (loss(at), key)));
    keys.sort_by(|a, b| b.0.total_cmp(&a.0));
    keys.into_iter().map(|key| key.1).collect()
}

/// Keys for the lessons that fall shortest. If no place was free, they replace the weakest. Each gains on the lessons as a whole.
pub(super) fn draw_answers(fit: &Fit, is_stopped: IsStopped) -> Vec<Edit> {
    let weights =
        BTreeMap::from_iter(fit.lessons.iter().map(|lesson| (lesson.probe, lesson.weight)));
    let shortfall = |lesson: &Lesson| lesson.weight - fit.worth(*lesson);
    let mut lessons =
        Vec::from_iter(fit.lessons.iter().copied().filter(|lesson| shortfall(lesson) > 1e-9));
    lessons.sort_by(|a, b| shortfall(b).total_cmp(&shortfall(a)));
    let gain = |fit: &Fit, rescored: &Rescored| {
        let gains = rescored.iter().map(|(probe, new)| {
            weights.get(probe).unwrap_or(&0.0)
                * (new.outcome.value as f64 - fit.sheet.asked[*probe].outcome.value as f64)
        });
        gains.sum::<f64>()
    };
    let mut replaceable = by_falling_worth(fit, gain);
    let mut fit = fit.clone();
    let mut keys = Vec::new();
    for lesson in lessons.into_iter().take(MOST_TRIED).take_while(|_| !is_stopped()) {
        let question = fit.question(lesson);
        if is_answered(question, &fit.bound) {
            continue;
        }
        let Some(&best) = answers(&fit, question).first() else { continue };
        let in_its_place = |key: &KeyWord| {
            let has_its_terms =
                fit.bound.ranker.keys.iter().flatten().any(|old| old.terms == key.terms);
            Some(match replaceable.last().filter(|_| !has_its_terms) {
                Some(weakest) => Edit::KeyInstead(key.clone(), weakest.clone()),
                None => Edit::Key(key.clone()),
            })
        };
        let Some((key, bound)) = key_for(&fit, question, best, in_its_place) else { continue };
        let rescored = fit.sheet.rescore(&fit.bound, &bound);
        if gain(&fit, &rescored) > 0.0 {
            replaceable.retain(|old| bound.ranker.keys.iter().flatten().any(|kept| kept == old));
            fit.sheet.apply(rescored);
            fit.bound = bound;
            keys.push(key);
        }
    }
    keys
}

/// Gives each answer that is not among a lesson's first results a key of its own, while there is room.
pub(super) fn draw_other_answers(fit: &mut Fit) {
    for lesson in fit.lessons.clone() {
        for number in answers(fit, fit.question(lesson)) {
            let question = fit.question(lesson);
            let ranked = fit.bound.reading().rank(&question.query);
            let results =
                ranked.top(usize::MAX).into_iter().map(|row| ranked.found.numbers[row] as usize);
            let mut leading =
                results.take_while(|&other| question.grade(other) > 0 || !question.counts(other));
            if leading.any(|other| other == number) {
                continue;
            }
            // `Edit::Key` would take the place of the first answer's key, which has the same terms.
            let beside_the_others = |key: &KeyWord| {
                let places = || fit.bound.spec().words(Part::Keys).zip(&fit.bound.ranker.keys);
                let is_own = |old: &KeyWord| old.cell == key.cell && old.terms == key.terms;
                let own = places().find(|(_, old)| old.as_ref().is_some_and(is_own));
                let (at, _) = own.or_else(|| places().find(|(_, old)| old.is_none()))?;
                Some(Edit::Word(at, key.word()))
            };
            if let Some((key, _)) = key_for(fit, question, number, beside_the_others) {
                fit.write(&[key]);
            }
        }
    }
}

/// The ids of the judge's probes that have an answer, but not as their first result.
pub(super) fn left_out(judge: &Judge) -> Vec<String> {
    let Some(Reach { sheet, bound }) = judge.reach() else { return Vec::new() };
    let is_first = |question: &Question, asked: &Asked| {
        let rows = asked.found.numbers.iter().zip(asked.scores(bound));
        let first =
            rows.filter(|row| question.counts(*row.0 as usize)).min_by_key(|row| Reverse(row.1));
        !bound.ranker.floor.is_unknown(&asked.found)
            && first.is_some_and(|row| question.grade(*row.0 as usize) > 0)
    };
    let probes =
        sheet.set.probes().as_slice().iter().zip(sheet.set.questions().iter().zip(&sheet.asked));
    let missed = probes.filter(|(_, (question, asked))| {
        !question.relevant.is_empty() && !is_first(question, asked)
    });
    missed.map(|(probe, _)| probe.id().to_owned()).collect()
}
