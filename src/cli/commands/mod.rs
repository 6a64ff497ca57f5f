//! One module for each command.

pub(crate) mod audit;
pub(crate) mod chain;
pub(crate) mod compare;
#[cfg(feature = "memory")]
pub(crate) mod connect;
pub(crate) mod corpus;
pub(crate) mod demo;
#[cfg(feature = "embed")]
pub(crate) mod embed;
pub(crate) mod epoch;
mod epoch_status;
pub(crate) mod experiment;
pub(crate) mod explain;
pub(crate) mod forget;
#[cfg(feature = "memory")]
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod key;
#[cfg(feature = "server")]
pub(crate) mod mcp;
#[cfg(feature = "memory")]
pub(crate) mod memory;
pub(crate) mod mine;
mod mine_remote;
pub(crate) mod patch;
pub(crate) mod probes;
mod probes_generate;
#[cfg(feature = "memory")]
pub(crate) mod proxy;
mod ranker_show;
pub(crate) mod recall;
pub(crate) mod report;
mod revert;
pub(crate) mod score;
#[cfg(feature = "server")]
pub(crate) mod serve;
pub(crate) mod shard;
pub(crate) mod state;
mod state_show;
mod statement;
pub(crate) mod validate;
pub(crate) mod verify;

const STATE_HELP: &str =
    "A state file (packed, hex or JSON), `-`, or the word `genesis`, `starter` or `unfitted`";
const PATCHES_HELP: &str = "Hex wires, one a line; one binary wire; JSON patches; or `-`";
