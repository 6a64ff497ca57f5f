//! Which event a log is, and its decoded fields.

use crate::{Error, Fault, Log, Position, Result, abi};
use alloy_sol_types::abi::decode_sequence;
use alloy_sol_types::{SolEvent, SolValue};
use slotwise_state::{StateRoot, Word};
use std::sync::LazyLock;

/// Which contract's events, and which rules for the words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    V0,
    R5,
    /// It has no words: see [`v5`](crate::v5).
    V5,
}

impl Layout {
    /// The layout that a contract's address stands for, where that decides what is fetched.
    pub fn of_contract(address: slotwise_shards::Address) -> Option<Self> {
        crate::deployments::V5_CONTRACTS.contains(&address).then_some(Self::V5)
    }

    /// `V5` if some logs are of that layout and none is of another.
    pub fn of_logs(logs: &[Log]) -> Option<Self> {
        let is_v5 =
            logs.iter().any(crate::v5::is_known) && logs.iter().all(|log| layout_of(log).is_none());
        is_v5.then_some(Self::V5)
    }
}

pub(crate) enum Body {
    Committed(abi::CortexShardCommitted),
    Revealed(abi::CortexShardRevealed),
    Accepted(abi::CortexPatchAccepted),
    Advanced(abi::CortexStateAdvanced),
    Finalized(abi::CortexEpochFinalized),
    Snapshot(abi::CortexStateSnapshot),
    Reverted,
    R5Advanced(R5Advance),
    R5Finalized(abi::CoreTexEpochFinalized),
}

/// The decoder cuts a number down to its type, which could turn a wrong one into the right one.
/// These two are read from their whole words, and are `None` if they overflow.
pub(crate) struct R5Advance {
    pub(crate) transition: Option<u64>,
    pub(crate) word_count: Option<u64>,
    pub(crate) fields: abi::CoreTexStateAdvanced,
}

struct Known {
    topic: Word,
    layout: Layout,
    decode: fn(&Log) -> Option<Body>,
}

const fn known<E: SolEvent>(layout: Layout, decode: fn(&Log) -> Option<Body>) -> Known {
    Known { topic: Word::new(E::SIGNATURE_HASH.0), layout, decode }
}

static KNOWN: [Known; 9] = [
    known::<abi::CortexShardCommitted>(Layout::V0, |log| fields(log).map(Body::Committed)),
    known::<abi::CortexShardRevealed>(Layout::V0, |log| fields(log).map(Body::Revealed)),
    known::<abi::CortexPatchAccepted>(Layout::V0, |log| fields(log).map(Body::Accepted)),
    known::<abi::CortexStateAdvanced>(Layout::V0, |log| fields(log).map(Body::Advanced)),
    known::<abi::CortexEpochFinalized>(Layout::V0, |log| fields(log).map(Body::Finalized)),
    known::<abi::CortexStateSnapshot>(Layout::V0, |log| fields(log).map(Body::Snapshot)),
    known::<abi::EpochReverted>(Layout::V0, |log| {
        fields(log).map(|_: abi::EpochReverted| Body::Reverted)
    }),
    known::<abi::CoreTexStateAdvanced>(Layout::R5, |log| r5_advance(log).map(Body::R5Advanced)),
    known::<abi::CoreTexEpochFinalized>(Layout::R5, |log| fields(log).map(Body::R5Finalized)),
];

/// The first topic of every event that a replay of `v0` or `r5` reads.
pub fn topics() -> &'static [Word] {
    static TOPICS: LazyLock<[Word; 9]> =
        LazyLock::new(|| KNOWN.each_ref().map(|known| known.topic));
    &*TOPICS
}

fn identify(log: &Log) -> Option<&'static Known> {
    KNOWN.iter().find(|known| Some(&known.topic) == log.topics.first())
}

/// `None` for an unknown event.
pub(crate) fn layout_of(log: &Log) -> Option<Layout> {
    identify(log).map(|known| known.layout)
}

/// Not validated, so that stray bits in a field that nothing checks do not stop a replay.
fn fields<E: SolEvent>(log: &Log) -> Option<E> {
    E::decode_raw_log(log.topics.iter().map(|topic| *topic.as_bytes()), &log.data).ok()
}

fn whole_number(word: &[u8]) -> Option<u64> {
    u64::abi_decode_validate(word).ok()
}

fn r5_advance(log: &Log) -> Option<R5Advance> {
    type Tokens<'a> = <abi::CoreTexStateAdvanced as SolEvent>::DataToken<'a>;
    let [_signature, _epoch, transition, _miner] = &log.topics[..] else { return None };
    let (.., word_count, _wire) = decode_sequence::<Tokens<'_>>(&log.data).ok()?;
    Some(R5Advance {
        transition: whole_number(transition.as_bytes()),
        word_count: whole_number(word_count.as_slice()),
        fields: fields(log)?,
    })
}

pub(crate) fn root(field: alloy_sol_types::Word) -> StateRoot {
    StateRoot::new(field.0)
}

pub(crate) struct Event {
    pub(crate) position: Position,
    pub(crate) layout: Layout,
    pub(crate) epoch: u64,
    pub(crate) body: Body,
}

impl Event {
    pub(crate) fn decode(log: &Log) -> Result<Self> {
        let decoded = identify(log).and_then(|known| {
            Some(Self {
                position: log.position(),
                layout: known.layout,
                // Every event indexes its epoch first.
                epoch: whole_number(log.topics.get(1)?.as_bytes())?,
                body: (known.decode)(log)?,
            })
        });
        decoded.ok_or_else(|| Error::MalformedEvent(log.position()))
    }

    /// The root that an `r5` event builds on.
    pub(crate) fn parent(&self) -> Option<StateRoot> {
        match &self.body {
            Body::R5Advanced(advanced) => Some(root(advanced.fields.parent_root)),
            Body::R5Finalized(finalized) => Some(root(finalized.parent_root)),
            _ => None,
        }
    }

    pub(crate) fn reverts(&self) -> bool {
        matches!(self.body, Body::Reverted)
    }

    pub(crate) fn fault(&self, reason: String) -> Fault {
        Fault { epoch: self.epoch, log: self.position.clone(), reason }
    }
}
