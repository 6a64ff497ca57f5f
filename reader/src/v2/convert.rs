//! The states that name a ranker: the built-in one, and those made from a state of other rules.

use super::features::Feature;
use super::layout::{Part, from_halves};
use super::spec::RankerSpec;
use slotwise_state::{Entry, Header, MemorySlot, TemporalEntry, Word, Words};

/// The English words that the starter turns down.
pub const FUNCTION_WORDS: &str = include_str!("../../words/function.txt");

impl RankerSpec {
    /// A state that names the rules and says nothing else. The starter is fitted from it.
    pub fn unranked(&self) -> Words {
        let mut words = Words::genesis();
        words.set_entry(0, &Header { core_version_hash: self.hash(), ..words.entry(0) });
        words
    }

    /// A state that was fitted on nothing. It ranks by BM25 alone.
    pub fn unfitted(&self) -> Words {
        let mut weights = [0; 16];
        // Four points for the best match, so that a key or a raise is of the usual size.
        weights[Feature::MatchOfBest as usize] = 256;
        let mut words = self.unranked();
        for at in Part::Weights.words().take(1) {
            words[at] = from_halves(&weights);
        }
        words
    }

    /// The built-in state, which ranks well with no labels at all.
    pub fn starter(&self) -> Words {
        let mut words = self.unranked();
        for (index, word) in self.starter.lines().filter_map(|line| line.split_once(' ')) {
            if let (Ok(index), Ok(word)) = (index.parse::<usize>(), word.parse()) {
                words[index] = word;
            }
        }
        words
    }

    /// The starter's ranker, with the header, stale marks, expiries, spans and revocations of a state
    /// of other rules. It needs no corpus. A state that already names these rules stays as it is.
    pub fn convert(&self, old: &Words) -> Words {
        if self.is_named_by(old) {
            return old.clone();
        }
        let mut words = Words::zero();
        let starter = self.starter();
        words.set_entry(0, &Header { core_version_hash: self.hash(), ..old.entry(0) });
        Part::ALL.into_iter().flat_map(Part::words).for_each(|index| words[index] = starter[index]);
        let mut dated = [false; MemorySlot::COUNT];
        for (place, entry) in old
            .entries::<TemporalEntry>()
            .enumerate()
            .filter(|(_, e)| *e != TemporalEntry::default())
        {
            if let Some(dated) = dated.get_mut(usize::from(entry.slot)) {
                *dated = true;
                words.set_entry(place, &entry);
            }
        }
        for (place, mut slot) in old.entries::<MemorySlot>().enumerate() {
            if slot.stale
                || slot.revokes()
                || (slot.valid && slot.expiry_epoch != 0)
                || dated[place]
            {
                // The domain and the first cell had other meanings.
                let mut cells = slot.payload[0].cells();
                cells[0] = 0;
                slot.domain = 0;
                slot.payload[0] = Word::from_cells(cells);
                words.set_entry(place, &slot);
            }
        }
        words
    }
}
