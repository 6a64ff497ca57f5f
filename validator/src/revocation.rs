//! `S08`, which every version of the `recall` rules has: a patch leaves revocations alone.

use slotwise_state::{MemorySlot, Region, TemporalEntry, Word, Words};

/// Whether this word is part of a revocation or a tombstone, or of the slot that one points at.
fn revokes(words: &Words, index: usize) -> bool {
    match Region::locate(index) {
        (Region::Slots, number, _) => {
            let slot: MemorySlot = words.entry(number);
            let mut entries = words.entries::<TemporalEntry>();
            slot.revokes()
                || entries.any(|entry| entry.revoked && usize::from(entry.slot) == number)
        }
        (Region::Temporal, number, _) => words.entry::<TemporalEntry>(number).revoked,
        _ => false,
    }
}

pub(crate) fn alters_a_revocation(before: &Words, after: &Words, writes: &[(usize, Word)]) -> bool {
    let changed = writes.iter().filter(|(index, word)| before[*index] != *word);
    changed.into_iter().any(|&(index, _)| revokes(before, index) || revokes(after, index))
}
