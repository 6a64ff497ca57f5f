//! Looks for logs that a node left out without a word. A gap in the middle fails the replay, but
//! one at the end would pass for an older root.

use super::filter::Filter;
use super::node::{FEW_TRIES, hex};
use super::pages::{Page, Pager};
use crate::{Error, Log, Result};
use alloy_primitives::Bloom;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::ops::Range;

/// A node behind a balancer may lag by this many blocks.
const NEWEST_BLOCKS: u64 = 32;
/// The most pages in which the blocks after the last log are read again.
const TAIL_PAGES: u64 = 256;
/// The same for those before the first. A log that is missing there cannot give an old root.
const HEAD_PAGES: u64 = 16;

pub(super) struct Inspection<'a> {
    pub(super) pager: Pager<'a>,
    pub(super) blocks: Range<u64>,
    pub(super) unchecked: Vec<String>,
    /// Whether the node has been caught leaving logs out.
    pub(super) is_caught: bool,
}

impl Inspection<'_> {
    fn withheld(&mut self, block: u64) -> Error {
        self.is_caught = true;
        Error::Node(format!(
            "the node leaves out logs of block {block}; try later, or try another node"
        ))
    }

    /// Whether the node finds a known log at either end of a page so wide, as far as there are blocks.
    fn serves(&self, width: u64, first: &Log, last: &Log) -> Result<bool> {
        let ending = (last.block_number + 1).saturating_sub(width)..last.block_number + 1;
        let starting =
            first.block_number..first.block_number.saturating_add(width).min(self.blocks.end);
        let finds = |log: &Log, blocks| -> Result<bool> {
            Ok(Filter::around(log)
                .ask(self.pager.node, blocks, 3)?
                .is_ok_and(|found| found.contains(log)))
        };
        Ok(finds(last, &ending)? && finds(first, &starting)?)
    }

    /// Reads again, in narrower pages, whatever came in a page that the node may not have searched
    /// whole. The blocks after the last log are always read twice, since one empty reply may be false.
    pub(super) fn check_widths(&mut self, mut pages: Vec<Page>) -> Result<Vec<Log>> {
        loop {
            let logs = Vec::from_iter(pages.iter().flat_map(|page| page.logs.iter().cloned()));
            let (Some(first), Some(last)) = (logs.first(), logs.last()) else { return Ok(logs) };
            let mut width = pages.iter().map(Page::width).max().unwrap_or(1);
            while !self.serves(width, first, last)? {
                width = Some(width / 2)
                    .filter(|&width| width > 0)
                    .ok_or_else(|| self.withheld(last.block_number))?;
            }
            // No trial is wider than the chain up to the last log, and that may be very short.
            let tail_start = last.block_number + 1;
            let tail = self.blocks.end - last.block_number - 1;
            let tail_width = width.min(tail_start.max(tail / TAIL_PAGES));
            // Nor is one wider than the chain from the first log on.
            let head = first.block_number - self.blocks.start;
            let tried = self.blocks.end - first.block_number;
            let head_width = if head / HEAD_PAGES <= tried { width.min(tried) } else { width };
            let mut narrower = Vec::new();
            for mut page in pages.into_iter().filter(|page| page.blocks.start < tail_start) {
                let most = if page.blocks.start < first.block_number { head_width } else { width };
                let is_too_wide = page.width() > most;
                page.blocks.end = page.blocks.end.min(tail_start);
                if is_too_wide {
                    self.pager.read(page.blocks, most, |page| narrower.push(page))?
                } else {
                    narrower.push(page)
                }
            }
            self.pager.read(tail_start..self.blocks.end, tail_width, |page| narrower.push(page))?;
            pages = narrower;
            if pages.iter().map(|page| page.logs.len()).sum::<usize>() <= logs.len() {
                let untried = [(tail_width, tail_start), (head_width, tried)]
                    .into_iter()
                    .filter(|(used, tried)| used > tried);
                self.unchecked.extend(untried.max().map(|(used, _)| {
                    format!("that the node searches all of a page of {used} blocks")
                }));
                return Ok(logs);
            }
        }
    }

    /// The result of a method that a node need not have.
    fn optional(&self, method: &str, params: Value) -> Result<Option<Value>> {
        Ok(self.pager.node.call(method, params, FEW_TRIES)?.ok())
    }

    fn bloom_of(&self, block: u64) -> Result<Option<Bloom>> {
        let header = self.optional("eth_getBlockByNumber", json!([hex(block), false]))?;
        Ok(header.and_then(|header| header["logsBloom"].as_str()?.parse().ok()))
    }

    /// A block's logs by its receipts, which owe nothing to the node's index of logs.
    fn logs_of(&self, block: u64) -> Result<Option<Vec<Log>>> {
        let read = |receipts: Value| {
            let lists = receipts.as_array()?.iter().map(|receipt| receipt["logs"].clone());
            self.pager.filter.select(lists.collect(), &(block..block + 1)).ok()
        };
        Ok(self.optional("eth_getBlockReceipts", json!([hex(block)]))?.and_then(read))
    }

    /// Completes the blocks whose logs may have been cut short, and checks that the newest have no more.
    pub(super) fn check_receipts(&mut self, mut logs: Vec<Log>) -> Result<Vec<Log>> {
        let by_block = || logs.chunk_by(|a, b| a.block_number == b.block_number);
        let full = by_block().filter(|logs| self.pager.cut_at.is_some_and(|cut| logs.len() >= cut));
        let full = BTreeSet::from_iter(full.map(|logs| logs[0].block_number));
        let Some(last) = logs.last().map(|log| log.block_number) else { return Ok(logs) };
        let newest = self.blocks.end.saturating_sub(NEWEST_BLOCKS).max(last + 1)..self.blocks.end;
        let mut doubted = full.clone();
        doubted.extend(newest.chain([last]));
        let mut has_headers = false;
        let mut has_receipts = true;
        let mut unseen = None;
        for block in doubted {
            let bloom = self.bloom_of(block)?;
            has_headers |= bloom.is_some();
            let found = match bloom {
                // It has older blocks and not this one, so it is behind the head that it named.
                None if has_headers && block > last => return Err(self.withheld(block)),
                Some(bloom) if !self.pager.filter.may_be_in(&bloom) => Some(Vec::new()),
                Some(_) if has_receipts => self.logs_of(block)?,
                _ => None,
            };
            // A node may have pruned its old blocks, so only the newest show what it cannot give.
            has_receipts &= found.is_some() || block <= last;
            match found {
                Some(found) if block > last && !found.is_empty() => {
                    return Err(self.withheld(block));
                }
                Some(found) => logs.extend(found),
                None if full.contains(&last) => {
                    self.is_caught = true;
                    return Err(Error::Node(format!(
                        "the node cuts its replies short, and has no receipts to show that block {last} has no more logs; try another node"
                    )));
                }
                None => unseen = unseen.or(Some(block)),
            }
            if !has_headers && block > last {
                break;
            }
        }
        self.unchecked.extend(unseen.map(|block| {
            format!(
                "that the node left out no log from block {block} on, since it gives no receipts for that block"
            )
        }));
        Ok(crate::logs::in_order(logs))
    }
}
