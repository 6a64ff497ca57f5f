//! Looks for logs that a node left out without a word. A gap in the middle fails the replay, but
//! one at the end would pass for an older root.

use super::filter::Filter;
use super::node::{MANY_TRIES, hex};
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

pub(super) struct Inspection<'a> {
    pub(super) pager: Pager<'a>,
    pub(super) blocks: Range<u64>,
    pub(super) unchecked: Vec<String>,
}

fn withheld(block: u64) -> Error {
    Error::Node(format!(
        "the node leaves out logs of block {block}; try later, or try another node"
    ))
}

impl Inspection<'_> {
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

    /// Reads again, in narrower pages, whatever came in a page that the node may not have searched whole.
    pub(super) fn check_widths(&mut self, mut pages: Vec<Page>) -> Result<Vec<Log>> {
        loop {
            let logs = Vec::from_iter(pages.iter().flat_map(|page| page.logs.iter().cloned()));
            let (Some(first), Some(last)) = (logs.first(), logs.last()) else { return Ok(logs) };
            let mut width = pages.iter().map(Page::width).max().unwrap_or(1);
            while !self.serves(width, first, last)? {
                width = Some(width / 2)
                    .filter(|&width| width > 0)
                    .ok_or_else(|| withheld(last.block_number))?;
            }
            // No trial is wider than the chain up to the last log, and that may be very short.
            let (tail_start, tail) =
                (last.block_number + 1, self.blocks.end - last.block_number - 1);
            let tail_width = width.min(tail_start.max(tail / TAIL_PAGES));
            let mut narrower = Vec::new();
            for page in pages {
                let most = if page.blocks.end > tail_start { tail_width } else { width };
                match page.width() > most {
                    true => self.pager.read(page.blocks, most, |page| narrower.push(page))?,
                    false => narrower.push(page),
                }
            }
            pages = narrower;
            if pages.iter().map(|page| page.logs.len()).sum::<usize>() <= logs.len() {
                if tail_width > tail_start {
                    self.unchecked.push(format!(
                        "that the node searches all of a page of {tail_width} blocks"
                    ));
                }
                return Ok(logs);
            }
        }
    }

    /// The result of a method that a node need not have.
    fn optional(&self, method: &str, params: Value) -> Option<Value> {
        self.pager.node.call(method, params, MANY_TRIES / 2).ok()?.ok()
    }

    /// A block's logs by its bloom and its receipts, which owe nothing to the node's index of logs.
    fn logs_of(&self, block: u64) -> Option<Vec<Log>> {
        let header = self.optional("eth_getBlockByNumber", json!([hex(block), false]))?;
        if !self.pager.filter.may_be_in(&header["logsBloom"].as_str()?.parse::<Bloom>().ok()?) {
            return Some(Vec::new());
        }
        let receipts = self.optional("eth_getBlockReceipts", json!([hex(block)]))?;
        let lists = receipts.as_array()?.iter().map(|receipt| receipt["logs"].clone());
        self.pager.filter.select(lists.collect(), &(block..block + 1)).ok()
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
        for block in doubted {
            match self.logs_of(block) {
                Some(found) if block > last && !found.is_empty() => return Err(withheld(block)),
                Some(found) => logs.extend(found),
                None if full.contains(&last) => {
                    return Err(Error::Node(format!(
                        "the node cuts its replies short, and has no receipts to show that block {last} has no more logs; try another node"
                    )));
                }
                None => {
                    self.unchecked.push(format!("that the node left out no log from block {block} on, since it gives no receipts"));
                    break;
                }
            }
        }
        Ok(crate::logs::in_order(logs))
    }
}
