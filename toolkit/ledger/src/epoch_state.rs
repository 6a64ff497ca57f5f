//! What the entries so far add up to. It needs no corpus, and scores nothing.

use crate::contest::Contest;
use crate::{
    Carried, Credit, Entry, EntryHash, Error, Event, Forgetting, Handover, Opening, Reversal, Seal,
    Submission,
};
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, State, StateRoot, Word, Words};
use slotwise_validator::Rules;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many patches that do not apply an epoch records. They cost their senders nothing.
const MAX_INAPPLICABLE: usize = 256;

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
    /// The index of each patch's entry, by [`EpochState::sighting`].
    pub(crate) seen: HashMap<(Option<Address>, PatchHash), u64>,
    /// The patches that moved the live root. In a contest they are the winner's, from the seal on.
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
    pub(crate) refusals_in_a_row: u64,
    pub(crate) contest: Option<Contest>,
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
        require(
            entry.format < 3 || opening.contest.is_some() == opening.rules.ranker().is_some(),
            "an epoch is a contest if its rules are a ranker's, and only then",
        )?;
        let contest = opening.contest.as_ref().map(|carried| Contest::open(carried, &start));
        Ok(Self {
            contest: contest.map(|contest| contest.ok_or("a word's index is bad")).transpose()?,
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
                let start = State::new(rules.adopt(self.state.words()));
                require(
                    next.parent_root == start.root(),
                    "it does not start from the last epoch's state",
                )?;
                require(
                    (next.rules, next.signer) == (rules, self.signer),
                    "it changes the rules or the signer",
                )?;
                let carries_on = match &next.contest {
                    Some(carried) => *carried == self.carried(rules, start.words()),
                    None => self.contest.is_none(),
                };
                require(
                    carries_on,
                    "it does not carry on the last contest's paid state and debts",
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
                self.end_contest(seal)?;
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
            _ if self.contest.is_some() => self.enter(entry, submission)?,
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
        let sighting = self.sighting(submission.miner, hash);
        require(
            self.seen.insert(sighting, entry.index).is_none(),
            "its patch was already submitted",
        )?;
        require(submission.root == self.root_for(submission.miner), "its root is wrong")?;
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
            self.advance(patch)?;
        }
        Ok(hash)
    }

    fn advance(&mut self, patch: Patch) -> Result<(), String> {
        self.state
            .apply(&patch)
            .map_err(|code| format!("its patch does not apply: {}", code.cause()))?;
        self.steps.push((patch.writes().to_vec(), self.state.root()));
        self.accepted.push(patch);
        Ok(())
    }

    /// Counts a contest's submission toward its miner's cap, and adds it to the candidate.
    fn enter(&mut self, entry: &Entry, submission: &Submission) -> Result<PatchHash, String> {
        let hash = submission.withheld.filter(|_| submission.wire.is_empty());
        require(!self.has_reached_cap(submission.miner), "it is past its miner's cap")?;
        *self.counted.entry(submission.miner).or_default() += 1;
        if let Some(contest) = &mut self.contest {
            contest.submit(entry, submission, &self.state)?;
        }
        Ok(hash.ok_or("its wire is not withheld")?)
    }

    /// Makes the winner the live state, and the shares the miners' credit.
    fn end_contest(&mut self, seal: &Seal) -> Result<(), String> {
        require(
            seal.contest.is_some() == self.contest.is_some(),
            "only a contest has results, and each has",
        )?;
        let Some((mut contest, results)) = self.contest.take().zip(seal.contest.as_ref()) else {
            return Ok(());
        };
        for patch in contest.adopted(results)? {
            self.advance(patch)?;
        }
        contest.seal(results, &self.state);
        self.contest = Some(contest);
        self.miners = seal.miners.iter().map(|credit| (credit.miner, *credit)).collect();
        require(seal.root == self.state.root(), "its root is wrong")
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
        if let Some(contest) = &mut self.contest {
            contest.forget_paid(&writes);
            if self.seal.is_none() {
                contest.withdraw(reversal, &self.state);
            }
        }
        if let Some(results) = self.seal.as_ref().and_then(|seal| seal.contest.as_ref()) {
            let own = reversal.patches.iter().filter(|patch| patch.epoch == reversal.epoch);
            for credit in self
                .miners
                .values_mut()
                .filter(|credit| results.takes_back(credit.miner, own.clone()))
            {
                credit.gain_ppm = Some(0);
            }
        }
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

    pub(crate) fn toward_cap(&self) -> usize {
        match self.contest {
            Some(_) => self.counted.values().max().map_or(0, |&most| most as usize),
            None => self.seen.len() - self.inapplicable,
        }
    }

    /// What makes two submissions the same. In a contest, each miner may send the same bytes.
    pub(crate) fn sighting(
        &self,
        miner: Address,
        patch: PatchHash,
    ) -> (Option<Address>, PatchHash) {
        (self.contest.as_ref().map(|_| miner), patch)
    }

    /// The root that this miner's next patch builds on.
    pub(crate) fn root_for(&self, miner: Address) -> StateRoot {
        let running = self.contest.as_ref().filter(|_| self.seal.is_none());
        running.map_or(self.state.root(), |contest| contest.root_of(miner, &self.state))
    }

    pub(crate) fn as_contest(&self) -> crate::Result<&Contest> {
        self.contest.as_ref().ok_or_else(|| Error::Damaged("the epoch is no contest".into()))
    }

    /// What a contest that follows this epoch takes over.
    pub(crate) fn carried(&self, rules: Rules, parent: &Words) -> Carried {
        let contest = self.contest.as_ref();
        contest
            .map_or_else(Carried::default, |last| last.carried(parent, rules == self.opening.rules))
    }

    pub(crate) fn forgotten_ids(&self) -> BTreeSet<&str> {
        self.forgotten.keys().map(String::as_str).collect()
    }

    pub(crate) fn solve_index(&self, miner: Address) -> u64 {
        self.miners.get(&miner).map_or(0, |credit| credit.submissions)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.contest.is_none()
            && self.opening.max_submissions.is_some_and(|cap| self.toward_cap() >= cap as usize)
    }

    /// Whether a miner has used up what a contest allows each.
    pub(crate) fn has_reached_cap(&self, miner: Address) -> bool {
        self.contest.is_some()
            && self.opening.max_submissions.is_some_and(|cap| self.counted_of(miner) >= cap)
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
}
