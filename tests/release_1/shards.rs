use crate::checks::*;
use slotwise_shards::{Address, Commitment, Secret, Shard, ShardId, percentile};
use slotwise_state::StateRoot;
use std::num::NonZeroUsize;

functions! { percentile: fn(&[u8], &str) -> u8; }

implements! { Shard: Auto + Debug + Copy + Eq }
methods! { Shard {
    new: fn(ShardId, NonZeroUsize) -> Shard;
    id: fn(&Shard) -> ShardId;
    size: fn(&Shard) -> NonZeroUsize;
} }

hex_bytes!(ShardId, 16);

hex_bytes!(Address, 20);

hex_bytes!(Commitment, 32);

implements! { Secret: Auto + Clone + Eq + Debug }
methods! { Secret {
    new: fn([u8; 32]) -> Secret;
    reveal: fn(&Secret) -> &[u8; 32];
    commitment: fn(&Secret) -> Commitment;
    shard_id: fn(&Secret, Address, u64, u64, StateRoot) -> ShardId;
} }

fn shard_draw<'a, T: Copy>(shard: &Shard, items: &[T], id: impl Fn(T) -> &'a str) -> Vec<T> {
    Shard::draw::<T>(shard, items, id)
}
