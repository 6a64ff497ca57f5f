//! Which records or probes judge this submission? Commit and reveal, shard ids, draws and splits.

mod draw;
mod secret;
mod split;

pub use draw::{Shard, ShardId};
pub use secret::{Address, Commitment, Secret};
pub use split::percentile;
