//! What the owner of an index may write outright, with no gain to show and no gate to pass.

use super::edit::{Draft, Edit, Treatment};
use super::fold::{Fold, Lesson};
use super::{facts, keys};
use slotwise_reader::v1::BoundState;
use slotwise_state::Words;
use slotwise_validator::v1::Scorer;

/// One key can unseat another question's answer, which the next round restores.
const ROUNDS: usize = 8;

/// Lifts the marks of `current`, and marks `stale` while there is room.
pub(crate) fn set_marks(
    view: &BoundState,
    words: &Words,
    stale: &[usize],
    current: &[usize],
) -> Words {
    let mut draft = Draft::new(words, view);
    let lifts = current.iter().map(|&number| Edit::Unmark(number));
    for edit in lifts.chain(stale.iter().map(|&number| facts::mark(number, Treatment::Stale))) {
        draft.try_write(&edit, usize::MAX);
    }
    draft.words
}

/// Draws each of these probes to its answer, while there is room.
pub(crate) fn teach(scorer: &Scorer, words: &Words, probes: &[usize]) -> Words {
    let lessons = scorer.judged.questions().iter().enumerate().map(|(number, question)| Lesson {
        number,
        question,
        weight: f64::from(probes.contains(&number)),
        sampled: true,
    });
    let mut fold = Fold::new(lessons.collect(), Vec::new(), words.clone(), &scorer.view(words));
    let next = |fold: &Fold<'_>| {
        let moves = [keys::draw_answers, keys::draw_other_answers];
        moves.into_iter().map(|make| make(fold)).find(|batch| !batch.is_empty())
    };
    for _ in 0..ROUNDS {
        let Some(batch) = next(&fold) else { break };
        fold = fold.with(&batch);
    }
    fold.words
}
