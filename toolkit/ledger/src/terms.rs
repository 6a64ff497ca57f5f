//! What an operator chooses for an epoch, and the opening that follows from it.

use crate::Opening;
use crate::entry::by_index;
use crate::epoch_state::EpochState;
use crate::error::{Result, invalid};
use slotwise_corpus::{Corpus, Probes};
use slotwise_shards::{Address, Secret};
use slotwise_state::{State, Word, Words};
use slotwise_validator::Rules;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::SystemTime;

/// The default cap on each miner's submissions in a contest: more than a state has words to write.
const CAP_OF_A_MINER: u32 = 1000;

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
    /// In a contest, for each miner.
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

    /// The same terms without the forgotten memories, in the corpus or in any probe.
    pub(crate) fn without(&self, forgotten: &BTreeSet<&str>) -> Result<Self> {
        if forgotten.is_empty() {
            return Ok(self.clone());
        }
        let corpus = self.corpus.without(forgotten.iter().copied())?;
        let corpus = corpus.ok_or_else(|| invalid("every memory of the corpus is forgotten"))?;
        let left = |probes: &Option<Arc<Probes>>| {
            let left = probes.as_ref().map(|probes| probes.without(&|id| forgotten.contains(id)));
            Result::Ok(left.transpose()?.filter(|left| !left.as_slice().is_empty()).map(Arc::new))
        };
        let visible_probes = left(&self.visible_probes)?;
        let probes =
            left(&self.probes)?.or_else(|| self.probes.as_ref().and(visible_probes.clone()));
        Ok(Self { corpus: corpus.into(), probes, visible_probes, ..self.clone() })
    }

    pub(crate) fn opening(
        &self,
        rules: Rules,
        last: Option<&EpochState>,
        signer: Address,
        secret: &Secret,
        state: &State,
    ) -> Result<Opening> {
        let visible = self.visible_probes.as_ref().filter(|_| self.probes.is_some());
        let words =
            state.words().as_slice().iter().enumerate().filter(|(_, word)| **word != Word::ZERO);
        let contest = rules
            .ranker()
            .map(|_| last.map_or_else(Default::default, |last| last.carried(rules, state.words())));
        let opening = Opening {
            epoch: last.map_or(1, |last| last.opening.epoch + 1),
            signer,
            rules,
            threshold_ppm: self.threshold_ppm.unwrap_or(0),
            shard_size: self.shard_size.unwrap_or(rules.default_shard_size()),
            max_submissions: self.max_submissions.or(contest.as_ref().map(|_| CAP_OF_A_MINER)),
            commitment: secret.commitment(),
            corpus_root: self.corpus.v0_root(),
            content_root: self.corpus.content_root(),
            probe_root: self.probes.as_ref().map(|probes| probes.root()),
            visible_probe_root: visible.map(|probes| probes.root()),
            visible_probes: visible.map(|probes| probes.to_json_lines()),
            parent_root: state.root(),
            words: by_index(words.map(|(index, word)| (index, *word))),
            opened_at_ms: SystemTime::UNIX_EPOCH
                .elapsed()
                .ok()
                .map(|since| since.as_millis() as u64),
            contest,
        };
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
