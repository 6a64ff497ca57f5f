//! Leaves out the edits that a seal might find harmful, which would cost the whole candidate.

use super::edit::{Batch, Edit};
use super::fit::Fit;
use super::floor;
use slotwise_merkle::keccak_joined;
use slotwise_reader::v2::layout::{Part, from_halves, halves};
use slotwise_reader::v2::{BoundRanker, RankerSpec};
use slotwise_state::{Word, Words};
use slotwise_validator::Judge;
use slotwise_validator::contest::{Canaries, Group, Reworded};
use slotwise_validator::v2::Questions;
use std::collections::BTreeSet;

/// The seal draws other canaries, so a plan keeps well away from a clear fall. In hundredths of one.
const NEAR: i64 = 50;
/// Patches are cut again if what they add up to still comes this near.
const TOO_NEAR: i64 = 65;
/// A result with few cells is cheap to check, so it is checked in more draws.
const GROUPS_IN_ALL: usize = 250;
const MOST_DRAWS: u8 = 6;
/// The weights in a word.
const HALVES: usize = 16;

fn names_something(edit: &Edit) -> bool {
    matches!(
        edit,
        Edit::Key(_)
            | Edit::KeyInstead(..)
            | Edit::Token(..)
            | Edit::Bridge(_)
            | Edit::Raise(..)
            | Edit::Cue(..)
    )
}

fn is_blamed(edit: &Edit, group: Group, after: &BoundRanker) -> bool {
    match (edit, group) {
        (Edit::Key(key) | Edit::KeyInstead(key, _), Group::Key(word)) => {
            key.word() == after.words[word]
        }
        (Edit::Token(hash, _), Group::Term(term)) => *hash == term,
        (Edit::Cue(hash, _), Group::Cue(cue)) => *hash == cue,
        (Edit::Bridge(bridge), Group::Term(term)) => bridge.from == term,
        (Edit::Raise(number, _), Group::Memory(raised)) => *number == raised,
        _ => false,
    }
}

/// Tells the edits that do harm when they are written into one parent.
pub(super) struct Watch {
    parent: BoundRanker,
    shown_stale: BTreeSet<usize>,
    seed: u64,
}

impl Watch {
    pub(super) fn new(start: &Fit) -> Self {
        let shown_stale = Questions::shown_stale(start.questions());
        Self { parent: start.bound.clone(), shown_stale, seed: start.seed }
    }

    fn blamed(&self, edits: &[&Edit], after: &BoundRanker, draw: u8, near: i64) -> Vec<Edit> {
        if !edits.iter().any(|edit| names_something(edit)) {
            return Vec::new();
        }
        let secret = keccak_joined(&[&self.seed.to_be_bytes(), &[draw]]);
        let falls = Canaries::new(&self.parent, &self.shown_stale, &secret).falls(after, near);
        let is_near = |edit: &&Edit| falls.iter().any(|fall| is_blamed(edit, fall.group, after));
        edits.iter().copied().filter(is_near).cloned().collect()
    }

    /// Those of a plan's edits that come near a clear fall, in any of so many draws.
    pub(super) fn in_plan(&self, start: &Fit, edits: &[Edit], draws: u8) -> Vec<Edit> {
        let mut harmful = Vec::new();
        for draw in 0..draws {
            let kept = Vec::from_iter(edits.iter().filter(|edit| !harmful.contains(*edit)));
            harmful.extend(self.blamed(&kept, &start.edited(kept.iter().copied()), draw, NEAR));
        }
        harmful
    }

    /// The gates refuse parts of a plan, and what is left may do other harm than the whole did.
    pub(super) fn in_result(&self, plan: &[Batch], result: &Words, attempt: u8) -> Vec<Edit> {
        let edits = Vec::from_iter(plan.iter().flat_map(|batch| &batch.edits));
        let cells = edits.iter().filter(|edit| names_something(edit)).count();
        let draws = (GROUPS_IN_ALL / cells.max(1)).clamp(1, MOST_DRAWS.into()) as u8;
        let after = self.parent.through(result);
        let first = MOST_DRAWS * (attempt + 1);
        (first..first + draws)
            .flat_map(|draw| self.blamed(&edits, &after, draw, TOO_NEAR))
            .collect()
    }
}

/// Stands in for the secret with which a seal rewords the probes.
fn secret_of(seed: u64) -> [u8; 32] {
    keccak_joined(&[&seed.to_be_bytes()])
}

/// Whether the floor that suits the judge's probes would silence them once they are reworded.
pub(super) fn has_brittle_floor(judge: &Judge, start: &Fit) -> bool {
    let words = start.edited(&floor::learn(start)).words;
    let reworded =
        || Reworded::for_floor(&[judge.validator()], judge.state().words(), &secret_of(start.seed));
    words != start.bound.words && reworded().is_ok_and(|set| set.floor_nearly_harms(&words))
}

/// Puts back to the parent's each weight of a plan that costs the judge's probes once they are
/// reworded. Says whether there was one.
pub(super) fn hold_back(start: &Judge, plan: &mut [Batch], result: &Words, seed: u64) -> bool {
    let parent = start.state().words();
    let has_moved = |spec: &&RankerSpec| !spec.agree_on(&[Part::Weights], parent, result);
    let Some(spec) = start.validator().rules().ranker().filter(has_moved) else { return false };
    let Ok(reworded) = Reworded::for_weights(&[start.validator()], parent, &secret_of(seed)) else {
        return false;
    };
    let mut held = result.clone();
    let places = Vec::from_iter(spec.words(Part::Weights));
    while let Some(feature) = reworded.nearly_harmful_weight(&held) {
        let (at, half) = (places[feature / HALVES], feature % HALVES);
        let put_back = |word: Word| {
            let mut values = halves(word);
            values[half] = halves(parent[at])[half];
            from_halves(&values)
        };
        held[at] = put_back(held[at]);
        for edit in plan.iter_mut().flat_map(|batch| &mut batch.edits) {
            match edit {
                Edit::Word(place, word) if *place == at => *word = put_back(*word),
                _ => {}
            }
        }
    }
    held != *result
}

/// A plan's trees, if the result does worse on the judge's probes once those are put in other ways.
pub(super) fn brittle_trees(start: &Judge, plan: &[Batch], result: &Words, seed: u64) -> Vec<Edit> {
    let spec = start.validator().rules().ranker();
    let is_tree = |edit: &&Edit| match edit {
        Edit::Word(at, _) => {
            spec.is_some_and(|spec| spec.words(Part::Trees).any(|tree| tree == *at))
        }
        _ => matches!(edit, Edit::Tree(_)),
    };
    let trees = Vec::from_iter(plan.iter().flat_map(|batch| &batch.edits).filter(is_tree).cloned());
    let reworded = || Reworded::new(&[start.validator()], start.state().words(), &secret_of(seed));
    let do_harm =
        !trees.is_empty() && reworded().is_ok_and(|reworded| reworded.nearly_falls(result));
    if do_harm { trees } else { Vec::new() }
}

pub(super) fn leave_out(plan: &mut [Batch], harmful: &[Edit]) {
    for batch in plan {
        batch.edits.retain(|edit| !harmful.contains(edit));
    }
}
