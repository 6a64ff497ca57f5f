//! What the server and its clients both know.

use serde::{Deserialize, Serialize};
use slotwise_corpus::{ContentRoot, CorpusRoot};
use slotwise_ledger::{EntryHash, Snapshot};
use slotwise_merkle::keccak;
use slotwise_shards::{Address, ShardId};
use slotwise_state::{MAX_PATCH_WORDS, StateRoot, Word};
use slotwise_validator::Rules;
use std::num::{NonZeroU32, NonZeroUsize};

pub const MAX_BODY_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShardDescriptor {
    pub(crate) size_per_family: NonZeroUsize,
}

/// The reference's keys, then ours.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Challenge {
    lane: String,
    pub(crate) epoch: u64,
    pub(crate) parent_state_root: StateRoot,
    pub(crate) experience_corpus_root: CorpusRoot,
    core_version_hash: Word,
    patch_objective: String,
    patch_budget: usize,
    pub(crate) shard_id: ShardId,
    pub(crate) shard_descriptor: ShardDescriptor,
    submission_format: String,
    credits_per_solve: u64,
    pub(crate) solve_index: u64,
    prev_receipt_hash: EntryHash,

    pub(crate) rules: Rules,
    pub(crate) threshold_ppm: u32,
    pub(crate) content_root: ContentRoot,
    pub(crate) visible_probes_root: Option<ContentRoot>,
    pub(crate) forgotten_count: usize,
    pub(crate) sealed: bool,
    pub(crate) ledger_id: EntryHash,
    signer: Address,
    #[serde(default)]
    pub(crate) reversals: usize,
    /// In a contest, the root that candidates start from. `parent_state_root` is then the miner's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) contest_root: Option<StateRoot>,
    #[serde(flatten)]
    pub(crate) admission: Admission,
}

/// What a server asks of one miner. A server of release 1 gives only the first.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Admission {
    pub signature_required: bool,
    pub allowed: Option<bool>,
    pub max_per_miner: Option<NonZeroU32>,
}

/// The V0 root, or for memories, which have none, the content root.
pub fn corpus_root(live: Snapshot) -> CorpusRoot {
    live.opening().corpus_root.unwrap_or(CorpusRoot::new(*live.opening().content_root.as_bytes()))
}

/// When this changes, a new search is worth making: the ledger, the epoch, and the counts of
/// forgotten memories and of reversals.
pub(crate) type Terms = (EntryHash, u64, usize, usize);

impl Challenge {
    pub(crate) fn terms(&self) -> Terms {
        (self.ledger_id, self.epoch, self.forgotten_count, self.reversals)
    }

    pub fn new(
        live: Snapshot,
        miner: Address,
        shard_id: ShardId,
        ledger_id: EntryHash,
        mut admission: Admission,
    ) -> Self {
        let opening = live.opening();
        let of_the_epoch =
            opening.max_submissions.filter(|_| live.is_contest()).and_then(NonZeroU32::new);
        admission.max_per_miner = admission.max_per_miner.into_iter().chain(of_the_epoch).min();
        Self {
            lane: "cortex".into(),
            epoch: opening.epoch,
            parent_state_root: live.root_for(miner),
            experience_corpus_root: corpus_root(live),
            core_version_hash: Word::new(keccak(opening.rules.as_str().as_bytes())),
            patch_objective: "MIXED".into(),
            patch_budget: MAX_PATCH_WORDS,
            shard_id,
            shard_descriptor: ShardDescriptor { size_per_family: opening.shard_size },
            submission_format: "cortex-patch-v0".into(),
            credits_per_solve: 1,
            solve_index: live.solve_index(miner),
            prev_receipt_hash: live.head(),
            rules: opening.rules,
            threshold_ppm: opening.threshold_ppm,
            content_root: opening.content_root,
            visible_probes_root: opening.visible_probe_root,
            forgotten_count: live.forgotten().len(),
            sealed: live.is_sealed(),
            ledger_id,
            signer: live.signer(),
            reversals: live.reversals(),
            contest_root: live.is_contest().then(|| live.state().root()),
            admission,
        }
    }
}
