//! What every route shares.

use crate::gate::Gate;
use crate::metrics::Metrics;
use crate::reading::ReadingThread;
use crate::refusal::malformed;
use crate::throttle::Throttle;
use crate::worker::Worker;
use axum::http::HeaderMap;
use slotwise_ledger::EntryHash;
use slotwise_serve::Reply;
use slotwise_shards::Address;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub(crate) struct App {
    pub(crate) worker: Worker,
    pub(crate) reads: ReadingThread,
    pub(crate) gate: Arc<Gate>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) ledger_id: EntryHash,
    /// The live epoch when it was last looked up.
    pub(crate) epoch: AtomicU64,
    /// For statuses and metrics, for corpora and probes, and for refusals that judged nothing.
    pub(crate) statuses: Throttle,
    pub(crate) downloads: Throttle,
    pub(crate) junk: Throttle,
}

/// The miner that a request names.
pub(crate) fn miner(headers: &HeaderMap) -> Reply<Address> {
    let header = headers.get("x-miner").and_then(|value| value.to_str().ok());
    let text = header.ok_or_else(|| malformed("give the miner's address in the x-miner header"))?;
    text.parse().map_err(|error| malformed(format!("x-miner: {error}")))
}
