//! Replays a registry contract's logs: [`slotwise_chain`], with this crate's error.

use crate::error::{Result, invalid};
use slotwise_shards::Address;
use slotwise_state::State;

pub use slotwise_chain::{Fault, Layout, Position, Replay, topics};

/// One log.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(transparent)]
pub struct Log(slotwise_chain::Log);

impl Log {
    /// Reads a list of logs, a whole JSON-RPC reply, or several of either or single logs in a row.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        Ok(slotwise_chain::Log::parse_all(text).map_err(invalid)?.into_iter().map(Self).collect())
    }
}

#[doc(hidden)]
impl From<slotwise_chain::Log> for Log {
    fn from(log: slotwise_chain::Log) -> Self {
        Self(log)
    }
}

/// Replays logs from a state. `address` and `layout` choose among the logs where they differ.
pub fn replay(
    logs: Vec<Log>,
    start: State,
    address: Option<Address>,
    layout: Option<Layout>,
) -> Result<Replay> {
    let logs = logs.into_iter().map(|log| log.0).collect();
    slotwise_chain::replay(logs, start, address, layout).map_err(invalid)
}
