//! Decides what an epoch's entries must say. A ledger writes what it decides; an audit compares.

use crate::epoch_state::EpochState;
use crate::error::{Result, invalid};
use crate::{Opening, Outcome, Seal, SetAside, Submission};
use slotwise_corpus::{Corpus, Probes};
use slotwise_merkle::keccak_joined;
use slotwise_shards::{Address, Secret, Shard, ShardId, percentile};
use slotwise_state::{Patch, State, Word, Words};
use slotwise_validator::{Draw, Judge, Rules, Validator};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::SystemTime;

const SET_ASIDE_PERCENT: u8 = 20;
/// The default cap on an epoch's submissions: each verdict leaks a bit about the hidden probes.
const SUBMISSIONS_PER_PROBE: u32 = 10;
const LEAST_CAP: u32 = 2000;

/// What an operator chooses for a new epoch. Anything unset gets its default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Terms {
    pub corpus: Arc<Corpus>,
    /// By default `v0` if there are no probes, and otherwise the state's or the newest ranker's.
    pub rules: Option<Rules>,
    /// The probes that judge.
    pub probes: Option<Arc<Probes>>,
    /// The probes that miners may have. If they are the same as `probes`, nothing is hidden.
    pub visible_probes: Option<Arc<Probes>>,
    /// For the first epoch; later ones start from the last one's state.
    pub state: Option<State>,
    /// By default, 32 random bytes.
    pub secret: Option<Secret>,
    pub threshold_ppm: Option<u32>,
    pub shard_size: Option<NonZeroUsize>,
    pub max_submissions: Option<u32>,
}

impl Terms {
    /// The defaults, under `v0`.
    pub fn new(corpus: impl Into<Arc<Corpus>>) -> Self {
        let corpus = corpus.into();
        Self {
            corpus,
            rules: None,
            probes: None,
            visible_probes: None,
            state: None,
            secret: None,
            threshold_ppm: None,
            shard_size: None,
            max_submissions: None,
        }
    }

    pub(crate) fn opening(
        &self,
        rules: Rules,
        epoch: u64,
        signer: Address,
        secret: &Secret,
        state: &State,
    ) -> Result<Opening> {
        let visible = self.visible_probes.as_ref().filter(|_| self.probes.is_some());
        let words =
            state.words().as_slice().iter().enumerate().filter(|(_, word)| **word != Word::ZERO);
        let mut opening = Opening {
            epoch,
            signer,
            rules,
            threshold_ppm: self.threshold_ppm.unwrap_or(0),
            shard_size: self.shard_size.unwrap_or(rules.default_shard_size()),
            max_submissions: self.max_submissions,
            commitment: secret.commitment(),
            corpus_root: self.corpus.v0_root(),
            content_root: self.corpus.content_root(),
            probe_root: self.probes.as_ref().map(|probes| probes.root()),
            visible_probe_root: visible.map(|probes| probes.root()),
            visible_probes: visible.map(|probes| probes.to_json_lines()),
            parent_root: state.root(),
            words: words.map(|(index, word)| (index.to_string(), *word)).collect(),
            opened_at_ms: SystemTime::UNIX_EPOCH
                .elapsed()
                .ok()
                .map(|since| since.as_millis() as u64),
        };
        if let Some(hidden) = self.probes.as_ref().filter(|_| opening.has_hidden_probes()) {
            let judging = divide(&opening, hidden, secret).0.as_slice().len().max(1) as u32;
            opening
                .max_submissions
                .get_or_insert(judging.saturating_mul(SUBMISSIONS_PER_PROBE).max(LEAST_CAP));
        }

        if opening.shard_size.get() > u32::MAX as usize {
            return Err(invalid("the shard size must fit in 32 bits"));
        }
        Ok(opening)
    }
}

impl Opening {
    /// Whether patches are judged on probes that miners cannot have.
    pub fn has_hidden_probes(&self) -> bool {
        self.probe_root != self.visible_probe_root
    }

    /// The words that the epoch starts from, unless an index among them is bad.
    pub fn words(&self) -> Option<Words> {
        let mut words = Words::zero();
        for (index, word) in crate::entry::writes(&self.words)? {
            words[index] = word;
        }
        Some(words)
    }

    /// The visible probes as JSON Lines.
    pub fn visible_probes(&self) -> Option<&str> {
        self.visible_probes.as_deref()
    }
}

/// The probes that judge, and those that the secret sets aside.
fn divide(opening: &Opening, probes: &Probes, secret: &Secret) -> (Probes, Probes) {
    let judges = |probe: &_| {
        percentile(secret.reveal(), slotwise_corpus::Probe::query(probe)) >= SET_ASIDE_PERCENT
    };
    let sets_aside = opening.has_hidden_probes() && probes.as_slice().iter().any(judges);
    probes.partition(|probe| !sets_aside || judges(probe))
}

/// Moves the wire of a patch that did not apply into its outcome.
pub(crate) fn withhold(patch: &Patch, (submission, outcome): &mut (Submission, Outcome)) {
    if outcome.delta_ppm.is_none() {
        (submission.withheld, outcome.wire) =
            (Some(patch.hash()), Some(std::mem::take(&mut submission.wire)));
    }
}

pub(crate) struct EpochValidator {
    pub(crate) epoch: u64,
    secret: Secret,
    shard_size: NonZeroUsize,
    pub(crate) validator: Validator,
    aside: Option<(Validator, usize)>,
    /// At the live state, with this many memories forgotten.
    judge: Option<(Judge, usize)>,
}

impl EpochValidator {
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
        let (judging, aside) = probes.as_ref().map(|all| divide(opening, all, &secret)).unzip();
        let validator =
            Validator::new(opening.rules, corpus, judging.map(Arc::new), visible.or(probes))?;
        let aside = match aside.map(|aside| (aside.as_slice().len(), aside)) {
            Some((count @ 1.., aside)) => Some((validator.on_probes(aside.into())?, count)),
            _ => None,
        };
        let validator = validator.with_threshold(opening.threshold_ppm);
        Ok(Self {
            epoch: opening.epoch,
            secret,
            shard_size: opening.shard_size,
            validator,
            aside,
            judge: None,
        })
    }

    /// The validator that judges, and the one of the probes set aside, knowing what is forgotten.
    pub(crate) fn validators(&self, live: &EpochState) -> (Validator, Option<Validator>) {
        let forgotten =
            Vec::from_iter(live.forgotten.keys().filter_map(|id| self.validator.corpus().find(id)));
        (
            self.validator.forgetting(&forgotten),
            self.aside.as_ref().map(|aside| aside.0.forgetting(&forgotten)),
        )
    }

    /// The shard of this miner's next submission.
    pub(crate) fn shard_id(&self, live: &EpochState, miner: Address) -> ShardId {
        self.secret.shard_id(miner, self.epoch, live.solve_index(miner), live.state.root())
    }

    pub(crate) fn draw(&self, id: ShardId) -> Draw {
        self.validator.draw(&Shard::new(id, self.shard_size))
    }

    /// Judges the epoch's next submission. `draw` is that of [`EpochValidator::shard_id`].
    pub(crate) fn judge(
        &mut self,
        live: &EpochState,
        miner: Address,
        patch: &Patch,
        draw: &Draw,
    ) -> (Submission, Outcome) {
        let is_live = |(judge, forgotten): &(Judge, usize)| {
            (judge.state().root(), *forgotten) == (live.state.root(), live.forgotten.len())
        };
        let kept = self.judge.take().filter(is_live).map(|kept| kept.0);
        let mut judge = kept.unwrap_or_else(|| self.validators(live).0.judge(live.state.clone()));
        let before = judge.score_ppm(None);
        let verdict = judge.submit(patch, Some(draw));
        let submission = Submission {
            epoch: self.epoch,
            miner,
            solve_index: live.solve_index(miner),
            wire: patch.to_hex(),
            accepted: verdict.accepted(),
            root: judge.state().root(),
            withheld: None,
            signature: None,
        };
        let outcome = Outcome {
            salt: Word::new(keccak_joined(&[
                b"salt",
                self.secret.reveal(),
                &live.next_index.to_be_bytes(),
            ])),
            shard_id: self.shard_id(live, miner),
            code: verdict.code(),
            baseline_ppm: verdict.effect().map(|effect| effect.baseline_ppm),
            candidate_ppm: verdict.effect().map(|effect| effect.candidate_ppm),
            delta_ppm: verdict.effect().map(|effect| effect.delta_ppm),
            gain_ppm: judge.score_ppm(None) - before,
            wire: None,
        };
        self.judge = Some((judge, live.forgotten.len()));
        (submission, outcome)
    }

    pub(crate) fn seal(&self, live: &EpochState) -> Seal {
        let set_aside =
            self.validators(live).1.zip(self.aside.as_ref()).map(|(validator, &(_, probes))| {
                let [baseline_ppm, score_ppm] = [&live.start, live.state.words()]
                    .map(|words| validator.score(words, None).ppm());
                SetAside { probes, baseline_ppm, score_ppm }
            });
        Seal {
            epoch: self.epoch,
            secret: Word::new(*self.secret.reveal()),
            root: live.state.root(),
            patch_set_root: live.patch_set_root(),
            miners: live.credits(),
            set_aside,
        }
    }
}
