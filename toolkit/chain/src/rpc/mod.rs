//! Fetches logs from a JSON-RPC node that may be slow, busy or less than frank.

mod completeness;
mod filter;
mod journal;
mod node;
mod pages;
mod refusal;

use crate::deployments::{self, V5_CONTRACTS};
use crate::{Error, Layout, Log, Result, topics, v5};
use completeness::Inspection;
use filter::Filter;
use journal::Journal;
use node::Node;
use pages::{Page, Pager};
use slotwise_shards::Address;

use std::path::PathBuf;
use std::time::Duration;

const LONG_SCAN: u64 = 1_000_000;

/// Where a fetch ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LastBlock {
    Newest,
    /// The newest that cannot be replaced.
    Finalized,
    /// This one, or the newest if the chain is shorter.
    Number(u64),
}

/// Which node to ask, and for which blocks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NodeOptions {
    pub url: String,
    /// By default the block from which a known contract dates, and otherwise 0.
    pub from_block: Option<u64>,
    /// By default the finalized one under `v5`, and otherwise the newest.
    pub to_block: Option<LastBlock>,
    /// How long to wait for an answer before asking for less.
    pub timeout: Duration,
    /// A folder that keeps the pages of an unfinished fetch for the next one.
    pub cache: Option<PathBuf>,
}

impl NodeOptions {
    /// The defaults, with no cache.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            from_block: None,
            to_block: None,
            timeout: Duration::from_secs(30),
            cache: None,
        }
    }
}

/// What a node gave.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetched {
    pub logs: Vec<Log>,
    /// The last block that was read.
    pub last_block: u64,
    /// What the node was trusted for.
    pub unchecked: Vec<String>,
}

fn warn_of_the_cache(error: std::io::Error) {
    tracing::warn!("the fetched pages cannot be kept for a later run: {error}");
}

/// The logs of a layout's events. `progress` hears the blocks done and the blocks in all.
pub fn fetch(
    options: &NodeOptions,
    address: Option<Address>,
    layout: Option<Layout>,
    progress: impl Fn(u64, u64),
) -> Result<Fetched> {
    let (filter, default_end) = match layout {
        Some(Layout::V5) => (
            Filter { addresses: V5_CONTRACTS.into(), topics: vec![v5::topics().into()] },
            LastBlock::Finalized,
        ),
        Some(Layout::V0 | Layout::R5) | None => (
            Filter { addresses: Vec::from_iter(address), topics: vec![topics().into()] },
            LastBlock::Newest,
        ),
    };
    let node = Node::new(&options.url, options.timeout)?;
    let newest = node.newest_block()?;
    let last_block = match options.to_block.unwrap_or(default_end) {
        LastBlock::Newest => newest,
        LastBlock::Finalized => node.finalized_block()?,
        LastBlock::Number(block) => block.min(newest),
    };
    // A shorter chain is another one, such as a test's.
    let known = filter
        .addresses
        .first()
        .and_then(|&address| deployments::first_block(address))
        .filter(|&block| block <= newest);
    let blocks = options.from_block.or(known).unwrap_or(0)..last_block.saturating_add(1);
    if blocks.is_empty() {
        return Err(Error::NoBlocks(blocks.start, last_block));
    }

    if filter.addresses.is_empty() && options.from_block.is_none() && last_block > LONG_SCAN {
        tracing::warn!(
            "every block from 0 is read, since no contract was named; a known one is read from its first"
        );
    }

    let opened = options.cache.as_ref().and_then(|folder| {
        Journal::open(folder, &options.url, &filter, &blocks, newest)
            .map_err(warn_of_the_cache)
            .ok()
    });
    let (mut journal, kept) = opened.unzip();
    let mut pager = Pager::new(&node, &filter);
    let mut pages = kept.unwrap_or_default();
    let next = pages.last().map_or(blocks.start, |page: &Page| page.blocks.end);
    pager.read(next..blocks.end, u64::MAX, |page| {
        journal.take_if(|journal| journal.record(&page).map_err(warn_of_the_cache).is_err());
        progress(page.blocks.end - blocks.start, blocks.end - blocks.start);
        pages.push(page);
    })?;

    let mut inspection = Inspection { pager, blocks, unchecked: Vec::new(), is_caught: false };
    let logs = inspection.check_widths(pages).and_then(|logs| inspection.check_receipts(logs));
    // Pages that a node has contradicted must not be used again.
    if (logs.is_ok() || inspection.is_caught)
        && let Some(journal) = journal
    {
        journal.discard().unwrap_or_else(warn_of_the_cache);
    }
    Ok(Fetched { logs: logs?, last_block, unchecked: inspection.unchecked })
}
