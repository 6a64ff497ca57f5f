//! Which accepted patch changed each word, and from what, so that any of them can be undone.

use crate::{Entry, Event, Reversal, Undone};
use slotwise_state::{Patch, State, Word, Words};
use slotwise_validator::Rules;
use std::collections::{BTreeMap, BTreeSet};

/// The time under one set of rules. The next starts from the conversion of its words.
#[derive(Debug, Clone)]
struct Era {
    rules: Rules,
    words: Words,
    /// For each word, oldest first: the entries that changed it, and what it was before each.
    changes: BTreeMap<usize, Vec<(u64, Word)>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Trail {
    /// The accepted patches that have not been reverted, by their entries' indices.
    standing: BTreeMap<u64, Undone>,
    eras: Vec<Era>,
}

impl Trail {
    /// Adds the next entry of a sound chain.
    pub(crate) fn record(&mut self, entry: &Entry) {
        match (&entry.event, self.eras.last_mut()) {
            (Event::Open(opening), last) => {
                let converted =
                    opening.words().filter(|words| last.is_none_or(|era| era.words != *words));
                self.eras.extend(converted.map(|words| Era {
                    rules: opening.rules,
                    words,
                    changes: BTreeMap::new(),
                }));
            }
            (Event::Submit(sent), Some(era)) if sent.accepted => {
                let patch = Patch::from_hex(&sent.wire);
                for &(at, word) in patch.iter().flat_map(Patch::writes) {
                    if let Some(&before) =
                        era.words.as_slice().get(at).filter(|&&before| before != word)
                    {
                        era.changes.entry(at).or_default().push((entry.index, before));
                        era.words[at] = word;
                    }
                }
                let undone = Undone {
                    entry: entry.hash,
                    index: entry.index,
                    epoch: sent.epoch,
                    miner: sent.miner,
                };
                self.standing.insert(entry.index, undone);
            }
            (Event::Revert(reversal), _) => _ = self.undo(&reversal.patches),
            _ => {}
        }
    }

    /// Gives the entries whose changes were lost.
    fn undo(&mut self, patches: &[Undone]) -> BTreeSet<u64> {
        let undone = BTreeSet::from_iter(patches.iter().map(|patch| patch.index));
        self.standing.retain(|index, _| !undone.contains(index));
        let mut lost = BTreeSet::new();
        let mut carried = Vec::new();
        let later_rules = Vec::from_iter(self.eras.iter().skip(1).map(|era| era.rules));
        for (number, Era { rules, words, changes }) in self.eras.iter_mut().enumerate() {
            let next = later_rules.get(number).unwrap_or(rules);
            let before = next.adopt(words);
            for (&at, changes) in changes.iter_mut() {
                // A later patch wrote the whole word, and so may hold what this one put there.
                if let Some(first) = changes.iter().position(|change| undone.contains(&change.0)) {
                    words[at] = changes[first].1;
                    lost.extend(changes.drain(first..).map(|change| change.0));
                }
            }
            for (at, word) in carried {
                words[at] = word;
                lost.extend(changes.remove(&at).into_iter().flatten().map(|change| change.0));
            }
            carried = before.changes_to(&next.adopt(words)).collect();
        }
        lost
    }

    /// The standing patch of this entry.
    pub(crate) fn patch(&self, index: u64) -> Option<Undone> {
        self.standing.get(&index).copied()
    }

    /// What reverting the standing patches that pass a test would do. `None` if there are none.
    pub(crate) fn reversal(
        &self,
        epoch: u64,
        reason: String,
        is_chosen: impl Fn(&Undone) -> bool,
    ) -> Option<Reversal> {
        let mut patches = Vec::from_iter(self.standing.values().copied().filter(is_chosen));
        let mut after = self.clone();
        let lost = after.undo(&patches);
        let changes = after.eras.iter().flat_map(|era| era.changes.values().flatten());
        let with_words_left = BTreeSet::from_iter(changes.map(|change| change.0));
        // A patch with no word left could be sent again, and be paid twice.
        let (overwritten, emptied): (Vec<_>, Vec<_>) = (lost.into_iter())
            .filter_map(|index| after.patch(index))
            .partition(|patch| with_words_left.contains(&patch.index));
        patches.extend(emptied);
        patches.sort_by_key(|patch| patch.index);
        let old = &self.eras.last()?.words;
        let new = &after.eras.last()?.words;
        (!patches.is_empty()).then(|| Reversal {
            epoch,
            reason,
            patches,
            overwritten: overwritten.iter().map(|patch| patch.index).collect(),
            words: old.changes_to(new).map(|(at, word)| (at.to_string(), word)).collect(),
            root: State::new(new.clone()).root(),
        })
    }
}
