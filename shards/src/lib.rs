//! Which records or probes judge this submission? Commit and reveal, shard ids and draws.

mod draw;
mod secret;

pub use draw::{Shard, ShardId};
pub use secret::{Address, Commitment, Secret};
