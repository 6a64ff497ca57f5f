//! `S11`: each word that changes how memories rank earns something on the visible probes.

use super::change::Change;
use super::{Rescored, Sheet, is_raising};
use slotwise_reader::v2::layout::{Bridge, KeyWord, Part};
use slotwise_reader::v2::{BoundRanker, Edition};
use slotwise_state::{Region, Word};

pub(super) const RULE: &str = "each word must earn something on the visible probes, and a key or a bridge must do better than at half its weight";

fn opens_a_raising_slot(change: &Change, index: usize) -> bool {
    let (Region::Slots, slot, 0) = Region::locate(index) else { return false };
    let [was, is] = [change.before, change.after].map(|bound| is_raising(&bound.words.entry(slot)));
    change.after.spec().edition >= Edition::V3 && is && !was
}

/// The first word that earns nothing. `seen` is how the change moves the visible probes.
pub(super) fn idle_word(change: &Change, visible: &Sheet, seen: &Rescored) -> Option<usize> {
    let before = change.before;
    let after = change.after;
    let mut patched = visible.clone();
    // One word is a smaller step from the patched state than the other three are from the parent.
    patched.apply(seen.clone());
    let value = patched.value(&[], None);
    let with = |index: usize, word: Word| {
        let mut words = after.words.clone();
        words[index] = word;
        after.through(&words)
    };
    let does_as_well =
        |other: &BoundRanker| patched.value(&patched.rescore(after, other), None) >= value;
    let idle = before.words.changes_to(&after.words).find(|&(index, word)| {
        let without = with(index, before.words[index]);
        match after.spec().part_of(index) {
            // Slots that raise nothing would use up the few that may.
            None if opens_a_raising_slot(change, index) => does_as_well(&without),
            None => {
                let raise = |bound: &BoundRanker, number| bound.marks().of(number).raise;
                let is_raised = |number: usize| {
                    after.returns(number) && raise(&without, number) != raise(after, number)
                };
                Change::new(&without, after).remarked.into_iter().any(is_raised)
                    && does_as_well(&without)
            }
            Some((Part::Keys, place)) => match KeyWord::read(word) {
                // A key that is stronger than its question needs would take other questions too.
                Some(key) => {
                    does_as_well(&without)
                        || does_as_well(&with(
                            index,
                            KeyWord { weight: key.weight / 2, ..key }.word(),
                        ))
                }
                None => {
                    let old = before.ranker.keys[place].as_ref();
                    old.is_some_and(|old| before.index.by_cell(old.cell).is_some())
                        && does_as_well(&without)
                }
            },
            Some((Part::Bridges, _)) => {
                let halved = |bridge: Bridge| Bridge { weight: bridge.weight / 2, ..bridge }.word();
                does_as_well(&without)
                    || Bridge::read(word)
                        .is_some_and(|bridge| does_as_well(&with(index, halved(bridge))))
            }
            Some(_) => does_as_well(&without),
        }
    });
    idle.map(|(index, _)| index)
}
