//! Which records or probes judge this submission? Commit and reveal, shard ids, draws and splits.

mod address;
mod draw;
mod secret;
mod split;

pub use address::Address;
pub use draw::{Shard, ShardId};
pub use secret::{Commitment, Secret};
pub use split::percentile;
