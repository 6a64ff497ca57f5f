//! An epoch's secret, its commitment, and the shard ids that follow from it.

use crate::{Address, ShardId};
use slotwise_merkle::{hex_type, keccak, keccak_joined};
use slotwise_state::StateRoot;

const RULES_VERSION: u32 = 0xC0;

hex_type!(
    /// Keccak of an epoch's secret, published when the epoch opens.
    pub Commitment, 32
);

/// An epoch's secret. It cannot be printed or serialised by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret([u8; 32]);

impl Secret {
    /// Wraps 32 random bytes.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes, for storing it or publishing it when the epoch ends.
    pub fn reveal(&self) -> &[u8; 32] {
        &self.0
    }

    /// What to publish when the epoch opens.
    pub fn commitment(&self) -> Commitment {
        Commitment(keccak(&self.0))
    }

    /// The shard that judges one miner's attempt on one parent state.
    pub fn shard_id(
        &self,
        miner: Address,
        epoch: u64,
        solve_index: u64,
        parent: StateRoot,
    ) -> ShardId {
        let hash = keccak_joined(&[
            &self.0,
            miner.as_bytes(),
            &epoch.to_be_bytes(),
            &solve_index.to_be_bytes(),
            parent.as_bytes(),
            &RULES_VERSION.to_be_bytes(),
        ]);
        ShardId::new(std::array::from_fn(|index| hash[16 + index]))
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(hidden)")
    }
}
