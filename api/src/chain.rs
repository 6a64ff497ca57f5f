//! Replaying a registry contract's logs.

use crate::error::within;
use crate::{Result, read};
use serde::Serialize;
use slotwise_chain::{Fault, Layout, Log, fetch_logs, replay};
use slotwise_corpus::{Input, Source};
use slotwise_shards::Address;
use slotwise_state::{State, StateRoot};
use std::ops::RangeInclusive;

/// Where the logs are.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum LogSource {
    /// The output of `eth_getLogs`.
    File(Source),
    /// A JSON-RPC node's URL, and the blocks to fetch.
    Node(String, RangeInclusive<u64>),
}

/// Where a replay starts, and which logs it takes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// By default, genesis.
    pub state: Option<State>,
    /// The contract, if the logs are of several.
    pub address: Option<Address>,
    /// By default, that of the events.
    pub layout: Option<Layout>,
}

/// What a replay found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    pub ok: bool,
    pub root: StateRoot,
    pub layout: Layout,
    pub last_epoch: u64,
    /// Whether the last epoch was finalized, and not reverted.
    pub finalized: bool,
    pub reverted: Vec<u64>,
    /// Doubts that do not fail the replay.
    pub warnings: Vec<Fault>,
    #[serde(flatten)]
    pub fault: Option<Fault>,
    /// At the end, or where the fault stopped it.
    #[serde(skip)]
    pub state: State,
}

/// Rebuilds the state, checking every hash and root. `progress` hears the blocks fetched and the
/// blocks in all.
pub fn replay_chain(
    logs: &LogSource,
    options: ReplayOptions,
    input: &Input,
    progress: impl Fn(u64, u64),
) -> Result<Replayed> {
    let (logs, origin) = match logs {
        LogSource::File(source) => (Log::parse_all(&read::text(source, input)?), source.name()),
        LogSource::Node(url, blocks) => {
            (fetch_logs(url, options.address, blocks.clone(), progress), "the node".to_owned())
        }
    };
    let start = options.state.unwrap_or_else(State::genesis);
    let found = logs.and_then(|logs| replay(logs, start, options.address, options.layout));
    let found = found.map_err(within(origin))?;
    Ok(Replayed {
        ok: found.fault.is_none(),
        root: found.state.root(),
        layout: found.layout,
        last_epoch: found.last_epoch,
        finalized: found.finalized,
        reverted: found.reverted,
        warnings: found.warnings,
        fault: found.fault,
        state: found.state,
    })
}
