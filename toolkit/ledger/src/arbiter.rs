//! What judges an epoch: its data, under the live protocol or as a contest.

use crate::contest::Referee;
use crate::epoch_state::EpochState;
use crate::epoch_validator::EpochValidator;
use crate::error::{Result, invalid};
use crate::{Opening, Outcome, Seal, Submission};
use slotwise_corpus::{Corpus, Probe, Probes};
use slotwise_merkle::keccak_joined;
use slotwise_shards::{Address, Secret, ShardId};
use slotwise_state::{Patch, Word};
use slotwise_validator::{Draw, Objection, Rules, Validator, Verdict};
use std::collections::BTreeSet;
use std::sync::Arc;

/// An epoch's data, which has the roots that its opening records.
pub(crate) struct EpochData {
    pub(crate) epoch: u64,
    pub(crate) rules: Rules,
    pub(crate) secret: Secret,
    pub(crate) corpus: Arc<Corpus>,
    /// The hidden probes, or the visible ones if it has no others.
    pub(crate) probes: Option<Arc<Probes>>,
    pub(crate) visible: Option<Arc<Probes>>,
}

impl EpochData {
    pub(crate) fn new(
        opening: &Opening,
        corpus: Arc<Corpus>,
        probes: Option<Arc<Probes>>,
        secret: Secret,
    ) -> Result<Self> {
        let visible = opening.visible_probes().map(Probes::parse).transpose()?.map(Arc::new);
        let root = |probes: &Option<Arc<Probes>>| probes.as_ref().map(|probes| probes.root());
        let as_recorded = (corpus.content_root(), corpus.v0_root())
            == (opening.content_root, opening.corpus_root)
            && (root(&probes), root(&visible)) == (opening.probe_root, opening.visible_probe_root);
        if !as_recorded {
            return Err(invalid(
                "the corpus or the probes do not have the roots that the epoch records",
            ));
        }
        Ok(Self { epoch: opening.epoch, rules: opening.rules, secret, corpus, probes, visible })
    }

    pub(crate) fn hidden(&self) -> Option<&Probes> {
        let visible = self.visible.as_ref().map(|visible| visible.root());
        self.probes.as_deref().filter(|probes| Some(probes.root()) != visible)
    }

    /// The shard of this miner's next submission. A contest draws nothing from it.
    pub(crate) fn shard_id(&self, live: &EpochState, miner: Address) -> ShardId {
        self.secret.shard_id(miner, self.epoch, live.solve_index(miner), live.state.root())
    }

    /// The epoch's next submission, before it is judged.
    pub(crate) fn blank(&self, live: &EpochState, miner: Address, patch: &Patch) -> Judged {
        let submission = Submission {
            epoch: self.epoch,
            miner,
            solve_index: live.solve_index(miner),
            wire: patch.to_hex(),
            accepted: false,
            root: live.state.root(),
            withheld: None,
            signature: None,
            open: false,
        };
        let salt = keccak_joined(&[b"salt", self.secret.reveal(), &live.next_index.to_be_bytes()]);
        let outcome = Outcome {
            salt: Word::new(salt),
            shard_id: self.shard_id(live, miner),
            code: None,
            baseline_ppm: None,
            candidate_ppm: None,
            delta_ppm: None,
            gain_ppm: 0,
            wire: None,
        };
        Judged { submission, outcome, objection: None }
    }
}

/// What a submission's entry must say.
pub(crate) struct Judged {
    pub(crate) submission: Submission,
    pub(crate) outcome: Outcome,
    /// For the miner, and not for the ledger.
    pub(crate) objection: Option<Objection>,
}

impl Judged {
    pub(crate) fn note(&mut self, verdict: &Verdict) {
        let effect = verdict.effect();
        self.submission.accepted = verdict.accepted();
        self.outcome.code = verdict.code();
        self.outcome.baseline_ppm = effect.map(|effect| effect.baseline_ppm);
        self.outcome.candidate_ppm = effect.map(|effect| effect.candidate_ppm);
        self.outcome.delta_ppm = effect.map(|effect| effect.delta_ppm);
    }

    pub(crate) fn applies(&self) -> bool {
        self.outcome.delta_ppm.is_some()
    }

    /// Moves the wire into the outcome, which nobody sees before the seal.
    pub(crate) fn withhold(&mut self, patch: &Patch) {
        self.submission.withheld = Some(patch.hash());
        self.submission.wire.clear();
        self.outcome.wire = Some(patch.to_hex());
    }
}

pub(crate) enum Arbiter {
    /// Under `v0`, and in any epoch that an earlier format opened.
    Live(Box<EpochValidator>),
    Contest(Box<Referee>),
}

impl Arbiter {
    /// Refuses data that cannot be scored.
    pub(crate) fn new(
        opening: &Opening,
        data: EpochData,
        forgotten: &BTreeSet<&str>,
    ) -> Result<Self> {
        Ok(match opening.contest {
            Some(_) => Self::Contest(Referee::new(data, forgotten)?.into()),
            None => Self::Live(EpochValidator::new(opening, data)?.into()),
        })
    }

    pub(crate) fn data(&self) -> &EpochData {
        match self {
            Self::Live(validator) => &validator.data,
            Self::Contest(referee) => &referee.data,
        }
    }

    pub(crate) fn warning(&self) -> Option<&'static str> {
        match self {
            Self::Live(validator) => validator.validator.warning(),
            Self::Contest(referee) => referee.warning(),
        }
    }

    pub(crate) fn draw(&self, id: ShardId) -> Option<Draw> {
        if let Self::Live(validator) = self { Some(validator.draw(id)) } else { None }
    }

    /// Judges the epoch's next submission. `draw` is that of its shard, if it was made ahead.
    pub(crate) fn judge(
        &mut self,
        live: &EpochState,
        miner: Address,
        patch: &Patch,
        draw: Option<&Draw>,
    ) -> Result<Judged> {
        match self {
            Self::Live(validator) => Ok(validator.judge(live, miner, patch, draw)),
            Self::Contest(referee) => referee.judge(live, live.as_contest()?, miner, patch),
        }
    }

    /// `is_used` tells the hidden probes that were ever published.
    pub(crate) fn seal(
        &mut self,
        live: &EpochState,
        is_used: &dyn Fn(&Probe) -> bool,
    ) -> Result<Seal> {
        match self {
            Self::Live(validator) => Ok(validator.seal(live)),
            Self::Contest(referee) => referee.seal(live, live.as_contest()?, is_used),
        }
    }

    /// See [`Ledger::panels`](crate::Ledger::panels).
    pub(crate) fn panels(&mut self, live: &EpochState) -> Result<[Option<Validator>; 3]> {
        match self {
            Self::Live(validator) => Ok(validator.panels(live)),
            Self::Contest(referee) => referee.panels(live),
        }
    }
}
