//! A read-only view of the live epoch.

use crate::epoch_state::EpochState;
use crate::{EntryHash, Forgetting, Opening, Status};
use slotwise_shards::Address;
use slotwise_state::{Patch, State, StateRoot, Word, Words};
use std::collections::BTreeMap;

/// The live epoch at one moment.
#[derive(Debug, Clone, Copy)]
pub struct Snapshot<'a>(pub(crate) &'a EpochState);

impl<'a> Snapshot<'a> {
    /// What anyone may know of it.
    pub fn status(self) -> Status {
        self.0.status()
    }

    /// Its terms.
    pub fn opening(self) -> &'a Opening {
        &self.0.opening
    }

    /// Whether it has ended.
    pub fn is_sealed(self) -> bool {
        self.0.seal.is_some()
    }

    /// Whether each miner builds a candidate of its own.
    pub fn is_contest(self) -> bool {
        self.0.contest.is_some()
    }

    /// The root that this miner's next patch builds on: its candidate's, or else the live one.
    pub fn root_for(self, miner: Address) -> StateRoot {
        self.0.root_for(miner)
    }

    /// The words of the candidate with this root, if it is the reader's own or the contest is sealed.
    pub fn candidate(self, root: StateRoot, reader: Option<Address>) -> Option<Words> {
        let contest = self.0.contest.as_ref()?;
        let mut shown = contest
            .candidates
            .iter()
            .filter(|(miner, _)| self.is_sealed() || Some(**miner) == reader);
        shown.find(|(_, each)| each.root == root).map(|(_, each)| each.words(&contest.parent))
    }

    /// The live state.
    pub fn state(self) -> &'a State {
        &self.0.state
    }

    /// The words that it started from.
    pub fn start(self) -> &'a Words {
        &self.0.start
    }

    /// The patches that moved the live root in order, those that were reverted too.
    pub fn accepted(self) -> impl Iterator<Item = &'a Patch> {
        self.0.accepted.iter()
    }

    /// The words that each accepted patch and each reversal wrote, in order.
    pub fn steps(self) -> impl Iterator<Item = &'a [(usize, Word)]> {
        self.0.steps.iter().map(|step| &*step.0)
    }

    /// How many reversals it has had.
    pub fn reversals(self) -> usize {
        self.0.reversals
    }

    /// The validator's address now. That of the opening may have been replaced.
    pub fn signer(self) -> Address {
        self.0.signer
    }

    /// How many entries the ledger has.
    pub fn entries(self) -> u64 {
        self.0.next_index
    }

    /// The last entry's hash.
    pub fn head(self) -> EntryHash {
        self.0.head
    }

    /// The words at any root that this epoch has had.
    pub fn words_at(self, root: StateRoot) -> Option<Words> {
        self.0.words_at(root)
    }

    /// Every order to forget, from any epoch, by the memory's id.
    pub fn forgotten(self) -> &'a BTreeMap<String, Forgetting> {
        &self.0.forgotten
    }

    /// How many submissions this miner has made in it.
    pub fn solve_index(self, miner: Address) -> u64 {
        self.0.solve_index(miner)
    }
}
