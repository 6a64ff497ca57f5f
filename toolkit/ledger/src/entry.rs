//! The entries of a ledger, and how they are hashed and signed. `docs/reference/ledger.md` has the format.

use crate::{Carried, Credit, Results, Signature, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_corpus::{ContentRoot, CorpusRoot, canonical_json};
use slotwise_merkle::{hex_type, keccak};
use slotwise_shards::{Address, Commitment, ShardId};
use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, StateRoot, WORD_COUNT, Word};
use slotwise_validator::Rules;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;

pub(crate) const FORMAT: u32 = 3;

hex_type!(
    /// The hash of an entry, which covers every entry before it.
    pub EntryHash, 32
);

/// The terms of an epoch, and the state that it starts from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Opening {
    pub epoch: u64,
    pub signer: Address,
    pub rules: Rules,
    pub threshold_ppm: u32,
    pub shard_size: NonZeroUsize,
    /// In a contest, for each miner.
    pub max_submissions: Option<u32>,
    pub commitment: Commitment,
    pub corpus_root: Option<CorpusRoot>,
    pub content_root: ContentRoot,
    /// Of the probes that judge, those set aside included.
    pub probe_root: Option<ContentRoot>,
    pub visible_probe_root: Option<ContentRoot>,
    /// The visible probes as JSON Lines. They are public, and an audit needs them.
    pub(crate) visible_probes: Option<String>,
    pub parent_root: StateRoot,
    /// The parent's words that are not zero, by index.
    pub(crate) words: BTreeMap<String, Word>,
    /// In milliseconds since 1970, by the validator's clock. Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opened_at_ms: Option<u64>,
    /// Present if the epoch is a contest, as each under a ranker's rules is from format 3 on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contest: Option<Carried>,
}

/// The part of a submission that its miner may know at once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Submission {
    pub epoch: u64,
    pub miner: Address,
    pub solve_index: u64,
    /// In hex. It is empty in a contest, and if the patch did not apply: see `withheld`.
    pub wire: String,
    pub accepted: bool,
    /// The live root after it, or in a contest that of its miner's candidate.
    pub root: StateRoot,
    /// The hash of a patch whose wire is in the outcome, since anyone could send that and take the
    /// credit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<PatchHash>,
    /// The miner's signature, if it gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
    /// Whether it entered a contest through a server that lets anyone in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
}

/// The part of a submission that is withheld until the seal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Keeps anyone from guessing the rest from its hash.
    pub(crate) salt: Word,
    pub shard_id: ShardId,
    pub code: Option<Code>,
    /// Once the patch applies: on the shard, or in a contest on the visible probes.
    pub baseline_ppm: Option<i64>,
    pub candidate_ppm: Option<i64>,
    pub delta_ppm: Option<i64>,
    /// What the whole set gained: 0 unless the patch was accepted, and always in a contest.
    pub gain_ppm: i64,
    /// The wire, if the submission withholds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wire: Option<String>,
}

/// An operator's order that a memory be returned to no one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forgetting {
    pub epoch: u64,
    pub id: String,
    pub reason: String,
}

/// An accepted patch that was taken out again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Undone {
    /// The hash and the index of its entry.
    pub entry: EntryHash,
    pub index: u64,
    pub epoch: u64,
    pub miner: Address,
}

/// An operator's order that patches leave the live state, and their credit with them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reversal {
    pub epoch: u64,
    pub reason: String,
    pub patches: Vec<Undone>,
    /// The entries of later patches that had changed the same words. They lose those words, and
    /// keep their others and their credit.
    pub overwritten: Vec<u64>,
    /// The words that change, by index.
    pub(crate) words: BTreeMap<String, Word>,
    /// The live root after it.
    pub root: StateRoot,
}

impl Reversal {
    /// The words that it changes, unless an index among them is bad.
    pub fn writes(&self) -> Option<Vec<(usize, Word)>> {
        writes(&self.words)
    }
}

pub(crate) fn writes(by_index: &BTreeMap<String, Word>) -> Option<Vec<(usize, Word)>> {
    let place = |index: &String| index.parse().ok().filter(|&index| index < WORD_COUNT);
    by_index.iter().map(|(index, word)| Some((place(index)?, *word))).collect()
}

pub(crate) fn by_index(writes: impl Iterator<Item = (usize, Word)>) -> BTreeMap<String, Word> {
    writes.map(|(index, word)| (index.to_string(), word)).collect()
}

/// A change of the validator's key. The old key signs this entry, and the new one all after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Handover {
    pub epoch: u64,
    pub signer: Address,
    /// The new key's signature, or a forged history could be handed to anyone's address.
    pub consent: Signature,
}

impl Handover {
    /// What the new key signs. `previous` is the hash of the entry before.
    pub(crate) fn message(previous: EntryHash) -> Vec<u8> {
        format!("slotwise key\nprevious {previous}").into_bytes()
    }
}

/// The score on the hidden probes that chose nothing. In a contest they pay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SetAside {
    pub probes: usize,
    pub baseline_ppm: i64,
    pub score_ppm: i64,
}

/// The end of an epoch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seal {
    pub epoch: u64,
    pub secret: Word,
    pub root: StateRoot,
    pub patch_set_root: PatchSetRoot,
    pub miners: Vec<Credit>,
    pub set_aside: Option<SetAside>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contest: Option<Box<Results>>,
}

/// What an entry records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    Open(Box<Opening>),
    Submit(Submission),
    Forget(Forgetting),
    Seal(Seal),
    Revert(Reversal),
    Rekey(Handover),
}

impl Event {
    /// The first format that can hold it.
    fn format(&self) -> u32 {
        match self {
            Self::Open(opening) if opening.contest.is_some() => 3,
            Self::Submit(Submission { open: true, .. })
            | Self::Seal(Seal { contest: Some(_), .. }) => 3,
            Self::Open(opening) if opening.opened_at_ms.is_none() => 1,
            Self::Submit(Submission { withheld: None, signature: None, .. }) | Self::Forget(_) => 1,
            Self::Seal(seal) if seal.miners.iter().all(|credit| credit.reverted == 0) => 1,
            _ => 2,
        }
    }
}

/// One link of the chain. Without its outcome, it is a miner's receipt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    pub(crate) format: u32,
    pub index: u64,
    pub previous: EntryHash,
    pub event: Event,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    pub(crate) outcome_hash: Option<Word>,
    pub hash: EntryHash,
    /// Of the 32 bytes of `hash`.
    pub signature: Signature,
}

fn hash_of(value: &Value) -> [u8; 32] {
    keccak(canonical_json(value).as_bytes())
}

fn entry_hash(
    format: u32,
    index: u64,
    previous: EntryHash,
    event: &Event,
    outcome_hash: Option<Word>,
) -> EntryHash {
    let hashed = json!({"format": format, "index": index, "previous": previous, "event": event, "outcome_hash": outcome_hash});
    EntryHash(hash_of(&hashed))
}

impl Entry {
    /// Chains and signs an event. It checks nothing: only an audit says whether the event is true.
    pub fn signed(
        key: &SigningKey,
        index: u64,
        previous: EntryHash,
        event: Event,
        outcome: Option<Outcome>,
    ) -> Self {
        let outcome_hash = outcome.as_ref().map(|outcome| Word::new(hash_of(&json!(outcome))));
        let hash = entry_hash(FORMAT, index, previous, &event, outcome_hash);
        Self {
            format: FORMAT,
            index,
            previous,
            event,
            outcome,
            outcome_hash,
            hash,
            signature: key.sign(&hash.0),
        }
    }

    /// A submission's patch, unless its wire is withheld or bad.
    pub fn patch(&self) -> Option<Patch> {
        let Event::Submit(sent) = &self.event else { return None };
        let withheld = self.outcome.as_ref().and_then(|outcome| outcome.wire.as_ref());
        Patch::from_hex(withheld.unwrap_or(&sent.wire)).ok()
    }

    /// Who signed it, or what is wrong with its hashes or signature.
    pub fn verify(&self) -> Result<Address, &'static str> {
        let outcome_hash = self.outcome.as_ref().map(|outcome| Word::new(hash_of(&json!(outcome))));
        if !(self.event.format()..=FORMAT).contains(&self.format) {
            Err("its format is unknown; a newer Slotwise may read it")
        } else if outcome_hash.is_some() && outcome_hash != self.outcome_hash {
            Err("its outcome does not have the recorded hash")
        } else if entry_hash(self.format, self.index, self.previous, &self.event, self.outcome_hash)
            != self.hash
        {
            Err("its contents do not have the recorded hash")
        } else {
            self.signature.signer(&self.hash.0).ok_or("its signature is not valid")
        }
    }
}
