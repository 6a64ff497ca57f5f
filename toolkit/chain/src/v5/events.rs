//! The five events, the contract that emits each, and the descriptor of an advance.

use crate::deployments::{MINING, REGISTRY, V5_CONTRACTS, VERIFIER};
use crate::fault::require;
use crate::{Fault, Log, Position};
use alloy_primitives::B256;
use alloy_sol_types::SolEvent;
use slotwise_merkle::keccak_joined;
use slotwise_shards::Address;
use slotwise_state::Word;

const DESCRIPTOR_VERSION: u8 = 33;
const HASH_DOMAIN: &[u8] = b"coretex-transition-descriptor-v3";

alloy_sol_types::sol! {
    event CoreTexStateAdvanced(
        uint64 indexed epoch, uint64 indexed index, address indexed miner,
        bytes32 parent, bytes32 root, bytes32 patch_hash, bytes32 evaluation, bytes32 core, bytes32 context,
        uint256 credits, uint16 version, bytes descriptor
    );
    event CoreTexEpochFinalized(
        uint64 indexed epoch, bytes32 start, bytes32 root, bytes32 core, bytes32 context, bytes32, bytes32
    );
    event CoreTexEpochContextSet(uint64 indexed epoch, bytes32 start, bytes32 context, bytes32 core);
    event EpochCommitSet(uint64 indexed epoch, bytes32 indexed commitment);
    event EpochSecretRevealed(uint64 indexed epoch, bytes32 secret);
}

pub(super) type Advance = CoreTexStateAdvanced;

pub(super) enum Body {
    Advanced(Box<Advance>),
    Finalized(CoreTexEpochFinalized),
    ContextSet(CoreTexEpochContextSet),
    Committed(B256),
    Revealed(B256),
}

struct Known {
    topic: Word,
    emitter: Address,
    decode: fn(&Log) -> Option<Body>,
}

const fn known<E: SolEvent>(emitter: Address, decode: fn(&Log) -> Option<Body>) -> Known {
    Known { topic: Word::new(E::SIGNATURE_HASH.0), emitter, decode }
}

static KNOWN: [Known; 5] = [
    known::<Advance>(REGISTRY, |log| exactly::<Advance>(log).map(Box::new).map(Body::Advanced)),
    known::<CoreTexEpochFinalized>(REGISTRY, |log| exactly(log).map(Body::Finalized)),
    known::<CoreTexEpochContextSet>(VERIFIER, |log| exactly(log).map(Body::ContextSet)),
    known::<EpochCommitSet>(MINING, |log| {
        exactly(log).map(|set: EpochCommitSet| Body::Committed(set.commitment))
    }),
    known::<EpochSecretRevealed>(MINING, |log| {
        exactly(log).map(|shown: EpochSecretRevealed| Body::Revealed(shown.secret))
    }),
];

/// An event that encodes back to the log has no oversized value and no stray bit.
fn exactly<E: SolEvent>(log: &Log) -> Option<E> {
    let topics = || log.topics.iter().map(|topic| B256::new(*topic.as_bytes()));
    let event = E::decode_raw_log(topics(), &log.data).ok()?;
    let again = event.encode_log_data();
    (again.topics().iter().copied().eq(topics()) && again.data[..] == log.data).then_some(event)
}

fn identify(log: &Log) -> Option<&'static Known> {
    KNOWN
        .iter()
        .find(|known| Some(&known.topic) == log.topics.first())
        .filter(|_| V5_CONTRACTS.contains(&log.address))
}

pub(crate) fn is_known(log: &Log) -> bool {
    identify(log).is_some()
}

pub(crate) fn topics() -> [Word; 5] {
    KNOWN.each_ref().map(|known| known.topic)
}

impl Advance {
    /// The root of its transition, if its descriptor is sound.
    pub(super) fn transition(&self) -> Result<B256, String> {
        let (&[version], rest) =
            self.descriptor.split_first_chunk().ok_or("the descriptor is empty")?;
        let ([transition, parent, root], []) = rest.as_chunks::<32>() else {
            return Err("the descriptor is not 97 bytes".into());
        };
        require(
            version == DESCRIPTOR_VERSION && self.version == u16::from(version),
            "the descriptor's version is not 33",
        )?;
        require(
            self.patch_hash == keccak_joined(&[HASH_DOMAIN, &self.descriptor]),
            "the patch hash is not that of the descriptor",
        )?;
        require(
            self.parent == parent && self.root == root,
            "the descriptor's roots are not the event's",
        )?;
        require(parent != root, "the new root is the parent")?;
        require(*transition != [0; 32], "the descriptor names no transition")?;
        Ok(transition.into())
    }
}

pub(super) struct Event {
    position: Position,
    pub(super) epoch: u64,
    pub(super) body: Body,
}

impl Event {
    pub(super) fn decode(log: &Log) -> Result<Self, Fault> {
        let epoch = log.topics.get(1).map_or(0, |epoch| epoch.bits(63, 0) as u64);
        let fault = |reason: &str| Fault { epoch, log: log.position(), reason: reason.to_owned() };
        let known = identify(log)
            .filter(|known| known.emitter == log.address)
            .ok_or_else(|| fault("the event comes from the wrong contract"))?;
        let body =
            (known.decode)(log).ok_or_else(|| fault("its topics or data do not fit its event"))?;
        Ok(Self { position: log.position(), epoch, body })
    }

    pub(super) fn fault(&self, reason: String) -> Fault {
        Fault { epoch: self.epoch, log: self.position.clone(), reason }
    }
}
