//! Which accepted patch changed each word, and from what, so that any of them can be undone.

use crate::entry::by_index;
use crate::{Entry, Event, Reversal, Undone};
use slotwise_shards::Address;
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

impl Era {
    fn apply(&mut self, entry: u64, patch: &Patch) {
        for &(at, word) in patch.writes() {
            if let Some(&before) = self.words.as_slice().get(at).filter(|&&before| before != word) {
                self.changes.entry(at).or_default().push((entry, before));
                self.words[at] = word;
            }
        }
    }
}

/// Patches that are reverted together or not at all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Patch(u64),
    /// All that a miner had accepted in one contest.
    Candidate(u64, Address),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Trail {
    /// The accepted patches that have not been reverted, by their entries' indices.
    standing: BTreeMap<u64, Undone>,
    eras: Vec<Era>,
    /// The epochs that are contests, and the accepted patches of one that is open.
    contests: BTreeSet<u64>,
    entered: BTreeMap<u64, Patch>,
}

impl Trail {
    /// Adds the next entry of a sound chain.
    pub(crate) fn record(&mut self, entry: &Entry) {
        match (&entry.event, self.eras.last_mut()) {
            (Event::Open(opening), last) => {
                self.contests.extend(opening.contest.as_ref().map(|_| opening.epoch));
                let converted =
                    opening.words().filter(|words| last.is_none_or(|era| era.words != *words));
                self.eras.extend(converted.map(|words| Era {
                    rules: opening.rules,
                    words,
                    changes: BTreeMap::new(),
                }));
            }
            (Event::Submit(sent), Some(era)) if sent.accepted => {
                match entry.patch() {
                    Some(patch) if self.contests.contains(&sent.epoch) => {
                        self.entered.insert(entry.index, patch);
                    }
                    Some(patch) => era.apply(entry.index, &patch),
                    None => {}
                }
                let undone = Undone {
                    entry: entry.hash,
                    index: entry.index,
                    epoch: sent.epoch,
                    miner: sent.miner,
                };
                self.standing.insert(entry.index, undone);
            }
            (Event::Seal(seal), Some(era)) => {
                let entered = std::mem::take(&mut self.entered);
                for index in seal.contest.iter().flat_map(|results| &results.adopted) {
                    if let Some(patch) = entered.get(index) {
                        era.apply(*index, patch);
                    }
                }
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

    fn unit(&self, patch: &Undone) -> Unit {
        match self.contests.contains(&patch.epoch) {
            true => Unit::Candidate(patch.epoch, patch.miner),
            false => Unit::Patch(patch.index),
        }
    }

    /// The standing patches that go together with any of these.
    fn with_their_units(&self, patches: impl Iterator<Item = Undone>) -> Vec<Undone> {
        let units = BTreeSet::from_iter(patches.map(|patch| self.unit(&patch)));
        self.standing.values().copied().filter(|patch| units.contains(&self.unit(patch))).collect()
    }

    /// What reverting the standing patches that pass a test would do. `None` if there are none.
    pub(crate) fn reversal(
        &self,
        epoch: u64,
        reason: String,
        is_chosen: impl Fn(&Undone) -> bool,
    ) -> Option<Reversal> {
        let mut patches = self.with_their_units(self.standing.values().copied().filter(is_chosen));
        let mut after = self.clone();
        let lost = after.undo(&patches);
        let changes = after.eras.iter().flat_map(|era| era.changes.values().flatten());
        let with_words_left = BTreeSet::from_iter(
            changes.filter_map(|change| Some(self.unit(&after.patch(change.0)?))),
        );
        // A patch with no word left could be sent again, and be paid twice.
        let (overwritten, emptied): (Vec<_>, Vec<_>) = (lost.into_iter())
            .filter_map(|index| after.patch(index))
            .partition(|patch| with_words_left.contains(&self.unit(patch)));
        patches.extend(self.with_their_units(emptied.into_iter()));
        patches.sort_by_key(|patch| patch.index);
        let old = &self.eras.last()?.words;
        let new = &after.eras.last()?.words;
        (!patches.is_empty()).then(|| Reversal {
            epoch,
            reason,
            patches,
            overwritten: overwritten.iter().map(|patch| patch.index).collect(),
            words: by_index(old.changes_to(new)),
            root: State::new(new.clone()).root(),
        })
    }
}
