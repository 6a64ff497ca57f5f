//! A contest as its entries tell it. It needs no corpus, and scores nothing.

use super::{Carried, Results, Sharing};
use crate::entry::{by_index, writes};
use crate::{Entry, Reversal, Submission};
use slotwise_shards::Address;
use slotwise_state::{Patch, State, StateRoot, Word, Words};
use std::collections::BTreeMap;

/// One miner's state so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Candidate {
    pub(crate) root: StateRoot,
    /// Each with its entry's index. An export of an open epoch withholds them.
    pub(crate) patches: Vec<(u64, Patch)>,
}

impl Candidate {
    /// What makes it from the parent, in order.
    pub(crate) fn writes(&self) -> impl Iterator<Item = (usize, Word)> {
        self.patches.iter().flat_map(|(_, patch)| patch.writes().iter().copied())
    }

    pub(crate) fn words(&self, parent: &Words) -> Words {
        let mut words = parent.clone();
        for (index, word) in self.writes() {
            words[index] = word;
        }
        words
    }

    pub(crate) fn entries(&self) -> Vec<u64> {
        self.patches.iter().map(|(index, _)| *index).collect()
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Contest {
    /// What the candidates are built on: the live state until the seal.
    pub(crate) parent: Words,
    pub(crate) candidates: BTreeMap<Address, Candidate>,
    /// The last state that was paid for, or else the one that the first contest started from.
    pub(crate) paid: Words,
    pub(crate) debts: BTreeMap<Address, i64>,
    pub(crate) sharing: Sharing,
}

impl Contest {
    pub(crate) fn open(carried: &Carried, parent: &Words) -> Option<Self> {
        let mut paid = parent.clone();
        for (index, word) in writes(&carried.paid_words)? {
            paid[index] = word;
        }
        Some(Self {
            parent: parent.clone(),
            candidates: BTreeMap::new(),
            paid,
            debts: carried.debts.clone(),
            sharing: Sharing::Shares,
        })
    }

    /// What the next contest takes over. Under other rules, the old state sets no bar.
    pub(crate) fn carried(&self, next_parent: &Words, keeps_rules: bool) -> Carried {
        let paid_words = by_index(next_parent.changes_to(&self.paid).filter(|_| keeps_rules));
        Carried { paid_words, debts: self.debts.clone() }
    }

    /// The root that a miner's next patch builds on.
    pub(crate) fn root_of(&self, miner: Address, live: &State) -> StateRoot {
        self.candidates.get(&miner).map_or(live.root(), |candidate| candidate.root)
    }

    pub(crate) fn holds(&self, miner: Address, entry: u64) -> bool {
        let patches = self.candidates.get(&miner).map_or(&[][..], |candidate| &candidate.patches);
        patches.iter().any(|(index, _)| *index == entry)
    }

    /// Roots are checked when the patch is scored again, and the winner's at the seal.
    pub(crate) fn submit(
        &mut self,
        entry: &Entry,
        sent: &Submission,
        live: &State,
    ) -> Result<(), String> {
        if sent.open {
            self.sharing = Sharing::Open;
        }
        if !sent.accepted {
            return Ok(());
        }
        let candidate = self.candidates.entry(sent.miner).or_default();
        if entry.outcome.is_some() {
            let fits = |patch: &Patch| {
                Some(patch.hash()) == sent.withheld
                    && [live.root(), candidate.root].contains(&patch.parent())
                    && patch.writes().iter().all(|write| write.0 < slotwise_state::WORD_COUNT)
            };
            let patch = entry
                .patch()
                .filter(fits)
                .ok_or("its wire is not that of a patch of its candidate")?;
            if patch.parent() == live.root() {
                candidate.patches.clear();
            }
            candidate.patches.push((entry.index, patch));
        }
        candidate.root = sent.root;
        Ok(())
    }

    /// The patches that a seal adopts.
    pub(crate) fn adopted(&self, results: &Results) -> Result<Vec<Patch>, String> {
        let winner = results.winner.and_then(|miner| self.candidates.get(&miner));
        let winner = winner.cloned().unwrap_or_default();
        if winner.entries() != results.adopted
            || results.winner.is_some() == results.adopted.is_empty()
        {
            return Err("it does not adopt its winner's patches".into());
        }
        Ok(winner.patches.into_iter().map(|(_, patch)| patch).collect())
    }

    /// `live` is the state after the seal.
    pub(crate) fn seal(&mut self, results: &Results, live: &State) {
        if results.pot_ppm > 0 {
            self.paid = live.words().clone();
        }
        for entrant in &results.candidates {
            let debt = self.debts.entry(entrant.miner).or_default();
            *debt = debt.saturating_add(entrant.loss_ppm).saturating_sub(entrant.charged_ppm);
        }
        self.debts.retain(|_, debt| *debt > 0);
    }

    /// The reverted words no longer set the bar for the pot.
    pub(crate) fn forget_paid(&mut self, writes: &[(usize, Word)]) {
        for &(index, word) in writes {
            self.paid[index] = word;
        }
    }

    /// Before the seal. If the parent changes every candidate goes, since it holds the reverted words.
    pub(crate) fn withdraw(&mut self, reversal: &Reversal, live: &State) {
        for patch in reversal.patches.iter().filter(|patch| patch.epoch == reversal.epoch) {
            self.candidates.remove(&patch.miner);
        }
        if self.parent != *live.words() {
            self.parent = live.words().clone();
            self.candidates.clear();
        }
    }
}
