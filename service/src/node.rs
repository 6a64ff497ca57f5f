//! A node's logs: [`slotwise_chain::fetch_logs`], with this crate's error.

use crate::{Error, Result, protocol};
use slotwise_chain::Error as ChainError;
use slotwise_ledger::chain::Log;
use slotwise_shards::Address;
use std::ops::RangeInclusive;

/// The logs of known events in these blocks, as far as the chain has them. `progress` hears the
/// blocks done and the blocks in all.
pub fn fetch_logs(
    url: &str,
    address: Option<Address>,
    blocks: RangeInclusive<u64>,
    progress: impl Fn(u64, u64),
) -> Result<Vec<Log>> {
    match slotwise_chain::fetch_logs(url, address, blocks, progress) {
        Ok(logs) => Ok(logs.into_iter().map(Log::from).collect()),
        Err(ChainError::Unreachable { host, cause }) => Err(Error::Unreachable(host, cause)),
        Err(ChainError::NotLogs(cause)) => Err(slotwise_ledger::Error::Invalid(cause).into()),
        Err(other) => Err(protocol(other)),
    }
}
