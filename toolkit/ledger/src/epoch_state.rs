//! What the entries so far add up to. It needs no corpus, and scores nothing.

use crate::{
    Entry, EntryHash, Event, Forgetting, Handover, Opening, Reversal, Seal, SetAside, Submission,
};
use serde::{Deserialize, Serialize};
use slotwise_shards::{Address, Commitment};
use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, State, StateRoot, Word, Words};
use slotwise_validator::Rules;
use std::collections::{BTreeMap, HashMap};

/// After this many refusals in a row, the epoch has little more to give.
const DRY_SPELL: u64 = 50;

/// How many patches that do not apply an epoch records. They cost their senders nothing.
const MAX_INAPPLICABLE: usize = 256;

/// One miner's work in an epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Credit {
    pub miner: Address,
    pub submissions: u64,
    pub accepted: u64,
    /// On the whole set, without the reverted patches. Under `recall` it is withheld until the seal.
    pub gain_ppm: Option<i64>,
    /// Of the accepted patches, those that were taken out again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reverted: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Credit {
    /// Takes away a reverted patch's gain, which is `None` if it is withheld.
    pub(crate) fn revoke(&mut self, gain_ppm: Option<i64>) {
        self.reverted += 1;
        self.gain_ppm = self.gain_ppm.zip(gain_ppm).map(|(sum, gain)| sum.saturating_sub(gain));
    }
}

/// An epoch as anyone may see it. Before the seal it holds nothing hidden.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Status {
    pub epoch: u64,
    pub rules: Rules,
    pub sealed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened_at_ms: Option<u64>,
    pub root: StateRoot,
    pub commitment: Commitment,
    pub threshold_ppm: u32,
    pub max_submissions: Option<u32>,
    pub submissions: u64,
    /// While it is open, the submissions that count toward the cap: those that applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toward_cap: Option<usize>,
    pub accepted: usize,
    pub forgotten: usize,
    pub head: EntryHash,
    pub signer: Address,
    pub miners: Vec<Credit>,
    /// Set when gains have dried up.
    pub notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_set_root: Option<PatchSetRoot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_aside: Option<SetAside>,
}

/// One epoch's entries, and the forgotten set.
#[derive(Debug, Clone)]
pub(crate) struct EpochState {
    pub(crate) opening: Opening,
    /// Who signs the next entry.
    pub(crate) signer: Address,
    pub(crate) start: Words,
    pub(crate) state: State,
    pub(crate) next_index: u64,
    pub(crate) head: EntryHash,
    pub(crate) forgotten: BTreeMap<String, Forgetting>,
    /// The index of each patch's entry.
    pub(crate) seen: HashMap<PatchHash, u64>,
    pub(crate) accepted: Vec<Patch>,
    /// The words of each accepted patch and each reversal, and the root after it.
    pub(crate) steps: Vec<(Vec<(usize, Word)>, StateRoot)>,
    /// What each patch that stands gained, by its entry's index.
    pub(crate) gains: HashMap<u64, Option<i64>>,
    pub(crate) reversals: usize,
    miners: BTreeMap<Address, Credit>,
    /// Each miner's submissions that count toward a cap, and all those that do not.
    counted: HashMap<Address, u32>,
    inapplicable: usize,
    refusals_in_a_row: u64,
    pub(crate) seal: Option<Seal>,
}

pub(crate) fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

impl EpochState {
    /// Starts from an entry that opens an epoch.
    pub(crate) fn open(
        entry: &Entry,
        forgotten: BTreeMap<String, Forgetting>,
    ) -> Result<Self, String> {
        let Event::Open(opening) = &entry.event else {
            return Err("it does not open an epoch".into());
        };
        let start = opening.words().ok_or("a word's index is bad")?;
        let state = State::new(start.clone());
        require(state.root() == opening.parent_root, "its words do not have its parent root")?;
        require(
            opening.rules.ranker().is_none() || Rules::named_by(&start) == Some(opening.rules),
            "its state does not name its rules",
        )?;
        Ok(Self {
            opening: (**opening).clone(),
            signer: opening.signer,
            start,
            state,
            next_index: entry.index + 1,
            head: entry.hash,
            forgotten,
            seen: HashMap::new(),
            accepted: Vec::new(),
            steps: Vec::new(),
            gains: HashMap::new(),
            reversals: 0,
            miners: BTreeMap::new(),
            counted: HashMap::new(),
            inapplicable: 0,
            refusals_in_a_row: 0,
            seal: None,
        })
    }

    /// Adds the next entry, or says why it cannot follow.
    pub(crate) fn record(&mut self, entry: &Entry) -> Result<(), String> {
        require(
            entry.index == self.next_index,
            "it is out of place: one is missing or they were reordered",
        )?;
        require(entry.previous == self.head, "it does not follow from the entry before")?;
        let is_submission = matches!(entry.event, Event::Submit(_));
        require(
            entry.outcome_hash.is_some() == is_submission,
            "only a submission has an outcome, and each has one",
        )?;
        let is_open = |epoch| {
            require(epoch == self.opening.epoch && self.seal.is_none(), "its epoch is not open")
        };
        match &entry.event {
            Event::Open(next) => {
                require(
                    self.seal.is_some() && next.epoch == self.opening.epoch + 1,
                    "it opens an epoch out of turn",
                )?;
                let may_move = self.opening.rules.may_move_to(next.rules);
                let rules = if may_move { next.rules } else { self.opening.rules };
                let start = State::new(rules.adopt(self.state.words())).root();
                require(
                    next.parent_root == start,
                    "it does not start from the last epoch's state",
                )?;
                require(
                    (next.rules, next.signer) == (rules, self.signer),
                    "it changes the rules or the signer",
                )?;
                *self = Self::open(entry, self.forgotten.clone())?;
            }
            Event::Submit(submission) => {
                is_open(submission.epoch)?;
                self.submit(entry, submission)?;
            }
            Event::Forget(order) => {
                require(order.epoch == self.opening.epoch, "it names another epoch")?;
                self.forgotten.insert(order.id.clone(), order.clone());
            }
            Event::Revert(reversal) => {
                require(reversal.epoch == self.opening.epoch, "it names another epoch")?;
                self.revert(reversal)?;
            }
            Event::Rekey(Handover { epoch, signer, consent }) => {
                require(*epoch == self.opening.epoch, "it names another epoch")?;
                require(
                    consent.signer(&Handover::message(self.head)) == Some(*signer),
                    "the new key did not consent",
                )?;
                self.signer = *signer;
            }
            Event::Seal(seal) => {
                is_open(seal.epoch)?;
                self.seal = Some(seal.clone());
            }
        }
        self.next_index = entry.index + 1;
        self.head = entry.hash;
        Ok(())
    }

    fn submit(&mut self, entry: &Entry, submission: &Submission) -> Result<(), String> {
        require(
            submission.solve_index == self.solve_index(submission.miner),
            "its solve index is wrong",
        )?;
        let hash = match submission.withheld {
            Some(hash) => {
                require(
                    submission.wire.is_empty() && !submission.accepted,
                    "it is accepted or has a wire, though withheld",
                )?;
                require(
                    self.records_inapplicable(),
                    "it is past the limit on patches that do not apply",
                )?;
                self.inapplicable += 1;
                hash
            }
            None => self.count(submission)?,
        };
        require(self.seen.insert(hash, entry.index).is_none(), "its patch was already submitted")?;
        require(submission.root == self.state.root(), "its root is wrong")?;
        if submission.accepted {
            self.gains.insert(entry.index, entry.outcome.as_ref().map(|outcome| outcome.gain_ppm));
        }
        let miner = submission.miner;
        let credit = self.miners.entry(miner).or_insert(Credit {
            miner,
            submissions: 0,
            accepted: 0,
            gain_ppm: Some(0),
            reverted: 0,
        });
        credit.submissions += 1;
        credit.accepted += u64::from(submission.accepted);
        credit.gain_ppm = credit
            .gain_ppm
            .zip(entry.outcome.as_ref())
            .map(|(sum, o)| sum.saturating_add(o.gain_ppm));
        Ok(())
    }

    /// Counts a submission toward the caps, and applies it if it was accepted.
    fn count(&mut self, submission: &Submission) -> Result<PatchHash, String> {
        let patch = Patch::from_hex(&submission.wire)
            .map_err(|error| format!("its wire is bad: {error}"))?;
        require(!self.is_full(), "it is past the epoch's cap")?;
        *self.counted.entry(submission.miner).or_default() += 1;
        self.refusals_in_a_row = if submission.accepted { 0 } else { self.refusals_in_a_row + 1 };
        let hash = patch.hash();
        if submission.accepted {
            self.state
                .apply(&patch)
                .map_err(|code| format!("its patch does not apply: {}", code.cause()))?;
            self.steps.push((patch.writes().to_vec(), self.state.root()));
            self.accepted.push(patch);
        }
        Ok(hash)
    }

    /// Whether these are the right words takes every epoch to tell, so `Links` checks that.
    fn revert(&mut self, reversal: &Reversal) -> Result<(), String> {
        let writes = reversal.writes().ok_or("a word's index is bad")?;
        let mut words = self.state.words().clone();
        for &(index, word) in writes.iter() {
            words[index] = word;
        }
        self.state = State::new(words);
        require(reversal.root == self.state.root(), "its root is wrong")?;
        self.steps.push((writes, reversal.root));
        self.reversals += 1;
        for patch in &reversal.patches {
            if let Some((gain, credit)) =
                self.gains.remove(&patch.index).zip(self.miners.get_mut(&patch.miner))
            {
                credit.revoke(gain);
            }
        }
        Ok(())
    }

    pub(crate) fn records_inapplicable(&self) -> bool {
        self.inapplicable < MAX_INAPPLICABLE
    }

    pub(crate) fn counted_of(&self, miner: Address) -> u32 {
        self.counted.get(&miner).copied().unwrap_or(0)
    }

    fn toward_cap(&self) -> usize {
        self.seen.len() - self.inapplicable
    }

    pub(crate) fn solve_index(&self, miner: Address) -> u64 {
        self.miners.get(&miner).map_or(0, |credit| credit.submissions)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.opening.max_submissions.is_some_and(|cap| self.toward_cap() >= cap as usize)
    }

    pub(crate) fn credits(&self) -> Vec<Credit> {
        self.miners.values().copied().collect()
    }

    pub(crate) fn patch_set_root(&self) -> PatchSetRoot {
        PatchSetRoot::of(&Vec::from_iter(self.accepted.iter().map(Patch::hash)))
    }

    /// Whether scores would tell miners something about hidden probes.
    pub(crate) fn withholds_scores(&self) -> bool {
        self.opening.rules.uses_probes() && self.seal.is_none()
    }

    /// A refusal as miners are told it. Telling `S03` from `S02` would help them to work out
    /// the hidden probes.
    pub(crate) fn public_code(&self, code: Code) -> Code {
        if code == Code::ShardOnlyGain && self.withholds_scores() { Code::NoGain } else { code }
    }

    /// The words at any root that this epoch has had.
    pub(crate) fn words_at(&self, root: StateRoot) -> Option<Words> {
        let roots = self.steps.iter().map(|step| step.1);
        let steps =
            [self.opening.parent_root].into_iter().chain(roots).position(|found| found == root)?;
        let mut words = self.start.clone();
        self.steps[..steps]
            .iter()
            .flat_map(|step| &step.0)
            .for_each(|&(index, word)| words[index] = word);
        Some(words)
    }

    pub(crate) fn status(&self) -> Status {
        let mut miners = self.credits();
        for credit in miners.iter_mut().filter(|_| self.withholds_scores()) {
            credit.gain_ppm = None;
        }
        let notice = match self.refusals_in_a_row {
            _ if self.seal.is_some() => None,
            _ if self.is_full() => {
                Some("the epoch has reached its cap on submissions; seal it".to_owned())
            }
            run @ DRY_SPELL.. => Some(format!(
                "gains have dried up: the last {run} submissions were refused; consider sealing"
            )),
            _ => None,
        };
        let opening = &self.opening;
        let seal = self.seal.as_ref();
        Status {
            epoch: opening.epoch,
            rules: opening.rules,
            sealed: seal.is_some(),
            opened_at_ms: opening.opened_at_ms,
            root: self.state.root(),
            commitment: opening.commitment,
            threshold_ppm: opening.threshold_ppm,
            max_submissions: opening.max_submissions,
            submissions: self.seen.len() as u64,
            toward_cap: seal.is_none().then(|| self.toward_cap()),
            accepted: self.accepted.len(),
            forgotten: self.forgotten.len(),
            head: self.head,
            signer: self.signer,
            miners,
            notice,
            secret: seal.map(|seal| seal.secret),
            patch_set_root: seal.map(|seal| seal.patch_set_root),
            set_aside: seal.and_then(|seal| seal.set_aside),
        }
    }
}
