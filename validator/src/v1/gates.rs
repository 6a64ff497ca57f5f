//! The gates that look at what a patch writes, whatever it gains.

use slotwise_reader::v1::{BoundState, Effects, Mark, Unsound};
use slotwise_state::{Entry, MemorySlot, Word, Words};
use std::collections::BTreeSet;

/// A state's words, and what they mean.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub(super) words: &'a Words,
    pub(super) view: &'a BoundState,
}

/// Whether an unsound member's cell stayed, or an unsound entry's words stayed or were cleared.
fn untouched(fault: &Unsound, before: &Words, after: &Words) -> bool {
    if fault.cell != 0 {
        let index = MemorySlot::first_word(fault.entry) + 2 + fault.cell / 8;
        return before[index].cells()[fault.cell % 8] == after[index].cells()[fault.cell % 8];
    }
    let size = fault.region.entry_words();
    let first = fault.region.words().start + fault.entry * size;
    (first..first + size).all(|index| before[index] == after[index] || after[index] == Word::ZERO)
}

/// The first half of `S07`.
pub(super) fn leaves_a_new_unsound_entry(before: Side, after: Side) -> bool {
    let was_unsound = |fault: &Unsound| {
        before.view.effects().unsound.iter().any(|old| {
            (old.region, old.entry) == (fault.region, fault.entry)
                && [0, fault.cell].contains(&old.cell)
        })
    };
    let faults = &after.view.effects().unsound;
    !faults.iter().all(|fault| was_unsound(fault) && untouched(fault, before.words, after.words))
}

/// The second half of `S07`: a stale mark, an expiry or a limiting span that is new needs evidence.
pub(super) fn retires_without_evidence(
    before: Side,
    after: Side,
    evidence: &BTreeSet<usize>,
) -> bool {
    let old = before.view.effects();
    let new = after.view.effects();
    let retired = |mark: &&Mark| {
        let was = old.mark(mark.number);
        let spans = |effects: &Effects| {
            Vec::from_iter(effects.spans.iter().filter(|span| span.number == mark.number).copied())
        };
        let admitted = || after.view.library().memory(mark.number).epoch();
        let limited = || spans(new).iter().any(|span| span.until != 0 || span.from > admitted());
        (mark.stale && !was.is_some_and(|was| was.stale))
            || (mark.expiry != 0 && was.is_none_or(|was| was.expiry != mark.expiry))
            || (mark.cell == 0 && limited() && spans(old) != spans(new))
    };
    new.marks.iter().filter(retired).any(|mark| !evidence.contains(&mark.number))
}
