//! The contracts' events. Each is a run of 32-byte words, with at most one byte string at the end.

use crate::{Error, Fault, Log, Position, Result};
use slotwise_merkle::keccak;
use slotwise_state::{StateRoot, Word};
use std::sync::LazyLock;

/// Which contract's events, and which rules for the words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    V0,
    R5,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Committed,
    Revealed,
    Accepted,
    Advanced,
    Finalized,
    Snapshot,
    Reverted,
    R5Advanced,
    R5Finalized,
}

/// Each event's signature, and how many of its first fields are indexed.
const EVENTS: [(Kind, &str, usize); 9] = [
    (Kind::Committed, "CortexShardCommitted(uint64,bytes32)", 1),
    (Kind::Revealed, "CortexShardRevealed(uint64,bytes32)", 1),
    (Kind::Accepted, "CortexPatchAccepted(uint64,address,bytes32,bytes32,bytes32,bytes)", 2),
    (
        Kind::Advanced,
        "CortexStateAdvanced(uint64,address,bytes32,bytes32,bytes32,bytes32,uint256,bytes)",
        2,
    ),
    (Kind::Finalized, "CortexEpochFinalized(uint64,bytes32,bytes32,bytes32,bytes32,bytes32)", 1),
    (Kind::Snapshot, "CortexStateSnapshot(uint64,bytes32,bytes)", 1),
    (Kind::Reverted, "EpochReverted(uint64,address)", 2),
    (
        Kind::R5Advanced,
        "CoreTexStateAdvanced(uint64,uint64,address,bytes32,bytes32,bytes32,bytes32,bytes32,bytes32,bytes32,uint256,uint16,bytes)",
        3,
    ),
    (
        Kind::R5Finalized,
        "CoreTexEpochFinalized(uint64,bytes32,bytes32,bytes32,bytes32,bytes32,bytes32,bytes32,bytes32)",
        1,
    ),
];

static TOPICS: LazyLock<[Word; 9]> =
    LazyLock::new(|| EVENTS.map(|event| Word::new(keccak(event.1.as_bytes()))));

/// The first topic of every event that a replay reads.
pub fn topics() -> &'static [Word] {
    &*TOPICS
}

impl Kind {
    pub(crate) fn of(log: &Log) -> Option<Self> {
        TOPICS.iter().position(|topic| Some(topic) == log.topics.first()).map(|at| EVENTS[at].0)
    }

    pub(crate) fn layout(self) -> Layout {
        if matches!(self, Self::R5Advanced | Self::R5Finalized) { Layout::R5 } else { Layout::V0 }
    }
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) kind: Kind,
    pub(crate) position: Position,
    pub(crate) epoch: u64,
    /// Every field of the signature, indexed or not. The epoch is field 0.
    pub(crate) fields: Vec<Word>,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) fn number(word: &Word) -> Option<u64> {
    u64::try_from(word.bits(127, 0)).ok().filter(|_| word.bits(255, 128) == 0)
}

impl Event {
    pub(crate) fn decode(log: &Log) -> Result<Self> {
        let decoded = Kind::of(log).and_then(|kind| {
            let (_, signature, indexed) = EVENTS[kind as usize];
            let count = signature.split(',').count();
            let unindexed =
                log.data.as_chunks().0.get(..count - indexed)?.iter().copied().map(Word::new);
            let fields: Vec<Word> = log.topics[1..].iter().copied().chain(unindexed).collect();
            let bytes =
                if signature.ends_with("bytes)") { tail(&log.data, fields.last()?)? } else { &[] };
            let epoch = number(fields.first()?)?;
            (fields.len() == count).then(|| Self {
                kind,
                position: log.position(),
                epoch,
                fields,
                bytes: bytes.to_vec(),
            })
        });
        decoded.ok_or_else(|| Error::MalformedEvent(log.position()))
    }

    pub(crate) fn fault(&self, reason: String) -> Fault {
        Fault { epoch: self.epoch, log: self.position.clone(), reason }
    }

    pub(crate) fn root(&self, field: usize) -> StateRoot {
        StateRoot::new(*self.fields[field].as_bytes())
    }
}

/// The byte string whose length stands at this offset of the data.
fn tail<'a>(data: &'a [u8], offset: &Word) -> Option<&'a [u8]> {
    let (length, rest) = data.get(usize::try_from(number(offset)?).ok()?..)?.split_first_chunk()?;
    rest.get(..usize::try_from(number(&Word::new(*length))?).ok()?)
}
