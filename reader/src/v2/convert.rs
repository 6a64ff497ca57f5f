//! The states that name a ranker: the built-in one, and those made from a state of other rules.

use super::features::Feature;
use super::layout::{Part, from_halves, halves};
use super::ranker::Ranker;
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
        for at in self.words(Part::Weights).take(1) {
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

    /// The starter's ranker, with what an older ranker was taught: how far its weights are from its
    /// own starter's, and its tokens, keys, bridges and marks.
    fn carry_over(&self, from: &'static Self, old: &Words) -> Words {
        let general =
            [Part::Weights, Part::Floor, Part::Direction, Part::Link, Part::Cues, Part::Trees];
        let bare = from.copy_parts(&general, &Words::zero(), old);
        let mut words = self.copy_parts(&general, &self.starter(), &bare);
        let [taught, untaught] =
            [old, &from.starter()].map(|words| Ranker::new(from, words).weights);
        for (place, at) in self.words(Part::Weights).enumerate() {
            let moved = (16 * place..).zip(halves(words[at])).map(|(feature, weight)| {
                self.bounded_weight(feature, weight + (taught[feature] - untaught[feature]))
            });
            words[at] = from_halves(&Vec::from_iter(moved));
        }
        words
    }

    /// A state of these rules, from one of others. It needs no corpus. An older ranker keeps what it was
    /// taught. Any other state keeps its header, stale marks, expiries, spans and revocations, beside the
    /// starter's ranker.
    pub fn convert(&self, old: &Words) -> Words {
        let header = Header { core_version_hash: self.hash(), ..old.entry(0) };
        match Self::named_by(old) {
            Some(same) if same.name == self.name => return old.clone(),
            Some(older) if older.edition < self.edition => {
                let mut words = self.carry_over(older, old);
                words.set_entry(0, &header);
                return words;
            }
            _ => {}
        }
        let mut words = self.copy_parts(&Part::ALL, &self.starter(), &Words::zero());
        words.set_entry(0, &header);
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
