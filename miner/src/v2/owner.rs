//! What the owner of an index may write outright, with no gain to show and no gate to pass.

use super::edit::{Edit, leave};
use super::fit::Fit;
use super::keys;
use slotwise_reader::v2::layout::{Bridge, KeyWord, Part};
use slotwise_reader::v2::{BoundRanker, Ranker};
use slotwise_state::{Word, Words};
use slotwise_validator::Validator;
use std::collections::BTreeSet;

/// One key can unseat another question's answer, which the next round restores.
const ROUNDS: usize = 4;

/// Far more marks than a state can hold would only take time.
const MOST_MARKS: usize = 4096;

/// Lifts the marks of `current`, and marks `stale` while there is room.
pub fn set_marks(bound: &BoundRanker, stale: &[usize], current: &[usize]) -> Words {
    let edits = current
        .iter()
        .copied()
        .map(Edit::Lift)
        .chain(stale.iter().take(MOST_MARKS).copied().map(Edit::Stale));
    let mut words = bound.words.clone();
    for edit in edits {
        _ = edit.write(bound, &mut words);
    }
    words
}

/// The state with no cell about these memories, or about the terms with these hashes.
pub fn erase(bound: &BoundRanker, numbers: &[usize], hashes: &BTreeSet<u32>) -> Words {
    let index = &bound.index;
    let mut words = bound.words.clone();
    for &number in numbers.iter() {
        leave(index, &mut words, number, |_| true);
    }
    let is_gone = |key: &KeyWord| {
        index.by_cell(key.cell).is_some_and(|number| numbers.contains(&number))
            || key.terms.iter().any(|term| hashes.contains(term))
    };
    let keys = bound
        .spec()
        .words(Part::Keys)
        .filter(|&at| KeyWord::read(bound.words[at]).is_some_and(|key| is_gone(&key)));
    let bridges = bound.spec().words(Part::Bridges).filter(|&at| {
        Bridge::read(bound.words[at])
            .is_some_and(|bridge| hashes.contains(&bridge.from) || hashes.contains(&bridge.to))
    });
    keys.chain(bridges).for_each(|at| words[at] = Word::ZERO);
    // The starter's own tokens were not made from any memory.
    let starter = Ranker::new(bound.spec(), &bound.spec().starter());
    for &hash in hashes.iter().filter(|hash| bound.ranker.tokens.contains_key(hash)) {
        Edit::Token(hash, starter.token(hash)).write(bound, &mut words);
    }
    // A cue may be of two words, so any that was learned could name one that is gone.
    bound.spec().copy_parts(&[Part::Cues], &bound.spec().starter(), &words)
}

/// Clears keys that draw none of the lessons, until each unanswered one could have a key.
fn make_room(fit: &Fit) -> Vec<Edit> {
    let keys = || fit.bound.spec().words(Part::Keys).zip(&fit.bound.ranker.keys).rev();
    let needed =
        fit.questions().filter(|q| !q.relevant.is_empty() && !keys::is_answered(q, &fit.bound));
    let lacking = needed.count().saturating_sub(keys().filter(|key| key.1.is_none()).count());
    let idle = keys().filter(|(_, key)| {
        key.as_ref().is_some_and(|key| !fit.questions().any(|q| key.draws(&q.query)))
    });
    idle.take(lacking).map(|(at, _)| Edit::Word(at, Word::ZERO)).collect()
}

/// Draws each of these probes to its answers, while there is room.
pub fn teach(validator: &Validator, words: &Words, probes: &[usize]) -> Words {
    let Some(scorer) = validator.v2_scorer() else { return words.clone() };
    let mut fit = Fit::new(scorer, words, 0, 0);
    fit.lessons.retain(|lesson| probes.contains(&lesson.probe));
    fit.write(&make_room(&fit));
    for _ in 0..ROUNDS {
        fit.write(&keys::draw_answers(&fit, &|| false));
    }
    keys::draw_other_answers(&mut fit);
    fit.bound.words
}
