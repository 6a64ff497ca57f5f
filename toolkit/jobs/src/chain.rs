//! Replaying a registry contract's logs.

use crate::error::within;
use crate::{Result, read};
use serde::Serialize;
use slotwise_chain::{
    Error as ChainError, Fault, Layout, Log, NodeOptions, fetch, first_state, replay, v5,
};
use slotwise_corpus::{Input, Source};
use slotwise_shards::Address;
use slotwise_state::{State, StateRoot};
use std::path::PathBuf;

/// Where the logs are.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum LogSource {
    /// The output of `eth_getLogs`.
    File(Source),
    /// A JSON-RPC node.
    Node(NodeOptions),
}

/// Where a replay starts, and which logs it takes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// By default genesis, or all zeros if the first log names that. `v5` has none.
    pub state: Option<State>,
    /// The contract, if the logs are of several.
    pub address: Option<Address>,
    /// By default, that of the events.
    pub layout: Option<Layout>,
    /// Under `v5`, a folder of files that are named by their roots.
    pub objects: Option<PathBuf>,
}

/// What a replay found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// Whether no check failed. `unchecked` says what was not checked.
    pub ok: bool,
    pub root: StateRoot,
    /// Whether the root was worked out here. Under `v5` it may be only what the logs say.
    pub root_rebuilt: bool,
    pub layout: Layout,
    pub last_epoch: u64,
    /// Whether the last epoch was finalized, and not reverted.
    pub finalized: bool,
    pub reverted: Vec<u64>,
    /// Doubts that do not fail the replay.
    pub warnings: Vec<Fault>,
    /// What was taken on trust.
    pub unchecked: Vec<String>,
    /// The last block that was read from a node.
    pub last_block: Option<u64>,
    /// Under `v5`, the advances that were followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advances: Option<usize>,
    /// Of those, the ones whose admission was checked. That check is experimental.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experimental_admissions: Option<usize>,
    #[serde(flatten)]
    pub fault: Option<Fault>,
    /// At the end, or where the fault stopped it. `v5` has none.
    #[serde(skip)]
    pub state: Option<State>,
}

impl ReplayOptions {
    fn check(&self) -> std::result::Result<(), ChainError> {
        match (self.layout, self.address) {
            (Some(Layout::V5), _) if self.state.is_some() => Err(ChainError::NoWords),
            (Some(Layout::V5), Some(address)) if Layout::of_contract(address).is_none() => {
                Err(ChainError::NotV5(address))
            }
            (Some(Layout::V0 | Layout::R5), _) if self.objects.is_some() => {
                Err(ChainError::NeedlessObjects)
            }
            _ => Ok(()),
        }
    }

    fn replay(self, logs: Vec<Log>) -> std::result::Result<Replayed, ChainError> {
        self.check()?;
        if self.layout == Some(Layout::V5) {
            let found = v5::replay(logs, self.objects.as_deref())?;
            return Ok(Replayed {
                ok: found.fault.is_none(),
                root: found.root,
                root_rebuilt: found.root_rebuilt,
                layout: Layout::V5,
                last_epoch: found.last_epoch,
                finalized: found.finalized,
                reverted: Vec::new(),
                warnings: found.warnings,
                unchecked: found.unchecked,
                last_block: None,
                advances: Some(found.advances),
                experimental_admissions: Some(found.admissions),
                fault: found.fault,
                state: None,
            });
        }
        let start = self.state.map_or_else(|| first_state(&logs, self.address, self.layout), Ok)?;
        let found = replay(logs, start, self.address, self.layout)?;
        Ok(Replayed {
            ok: found.fault.is_none(),
            root: found.state.root(),
            root_rebuilt: true,
            layout: found.layout,
            last_epoch: found.last_epoch,
            finalized: found.finalized,
            reverted: found.reverted,
            warnings: found.warnings,
            unchecked: Vec::new(),
            last_block: None,
            advances: None,
            experimental_admissions: None,
            fault: found.fault,
            state: Some(found.state),
        })
    }
}

/// Rebuilds the root, checking every hash that the logs and the objects allow. `progress` hears the
/// blocks fetched and the blocks in all.
pub fn replay_chain(
    logs: &LogSource,
    mut options: ReplayOptions,
    input: &Input,
    progress: impl Fn(u64, u64),
) -> Result<Replayed> {
    let implied = options
        .objects
        .as_ref()
        .map(|_| Layout::V5)
        .or(options.address.and_then(Layout::of_contract));
    options.layout = options.layout.or(implied);
    options.check()?;
    if let Some(folder) = &options.objects {
        folder.read_dir().map_err(|error| crate::Error::File(folder.clone(), error))?;
    }
    match logs {
        LogSource::File(source) => {
            let logs =
                Log::parse_all(&read::text(source, input)?).map_err(within(source.name()))?;
            options.layout = options.layout.or_else(|| Layout::of_logs(&logs));
            options.replay(logs).map_err(within(source.name()))
        }
        LogSource::Node(node) => {
            let fetched = fetch(node, options.address, options.layout, progress)?;
            let mut found = options
                .replay(fetched.logs)
                .map_err(within(format!("the node, up to block {}", fetched.last_block)))?;
            found.unchecked.extend(fetched.unchecked);
            Ok(Replayed { last_block: Some(fetched.last_block), ..found })
        }
    }
}
