//! Reads blocks in pages, which shrink when the node refuses one or cuts one short.

use super::filter::Filter;
use super::node::{Answer, MANY_TRIES, Node};
use super::refusal::{Meaning, Refusal};
use crate::{Error, Log, Result};
use std::ops::Range;

/// A refusal may have been about one busy stretch, so pages grow again after this many.
const PAGES_BEFORE_GROWING: u32 = 8;
const TRIES_BEFORE_DOUBTING_THE_WIDTH: u32 = 5;

#[derive(Debug, Clone)]
pub(super) struct Page {
    pub(super) blocks: Range<u64>,
    pub(super) logs: Vec<Log>,
}

impl Page {
    pub(super) fn width(&self) -> u64 {
        self.blocks.end - self.blocks.start
    }
}

pub(super) struct Pager<'a> {
    pub(super) node: &'a Node<'a>,
    pub(super) filter: &'a Filter,
    /// The fewest logs at which a reply was cut short without a word.
    pub(super) cut_at: Option<usize>,
    /// A refusal that has turned out to mean "too wide", and the widest page that was given.
    too_wide: Option<Refusal>,
    widest: u64,
}

impl<'a> Pager<'a> {
    pub(super) fn new(node: &'a Node, filter: &'a Filter) -> Self {
        Self { node, filter, cut_at: None, too_wide: None, widest: 0 }
    }

    /// An unclear refusal means "too wide" if it lasts while one block is served.
    fn ask(&mut self, blocks: &Range<u64>) -> Answer<Vec<Log>> {
        let width = blocks.end - blocks.start;
        let ask = |blocks, tries| self.filter.ask(self.node, blocks, tries);
        let is_unclear = |answer: &std::result::Result<_, Refusal>| {
            answer.as_ref().is_err_and(|why| why.meaning == Meaning::Unclear)
        };
        let one_block = blocks.start..blocks.start + 1;
        let mut answer = ask(blocks, if width == 1 { MANY_TRIES } else { 1 })?;
        let is_known = width > self.widest && answer.as_ref().err() == self.too_wide.as_ref();
        if width > 1 && !is_known && is_unclear(&answer) {
            answer = ask(blocks, TRIES_BEFORE_DOUBTING_THE_WIDTH)?;
            if is_unclear(&answer) {
                ask(&one_block, MANY_TRIES)?.map_err(|why| refused(blocks.start, &why))?;
                answer = ask(blocks, 1)?;
                self.too_wide = answer.as_ref().err().cloned();
            }
        }
        self.widest = self.widest.max(if answer.is_ok() { width } else { 0 });
        Ok(answer)
    }

    /// A page, if its two ends have the same logs when they are asked for alone.
    fn whole_page(&mut self, blocks: &Range<u64>) -> Answer<Vec<Log>> {
        let logs = match self.ask(blocks)? {
            Ok(logs) => logs,
            refused => return Ok(refused),
        };
        let (Some(first), Some(last)) =
            (logs.first().map(|log| log.block_number), logs.last().map(|log| log.block_number))
        else {
            return Ok(Ok(logs));
        };
        let outer_blocks = [first..first + 1, last..last + 1].into_iter().filter(|_| first < last);
        for end in [last + 1..blocks.end, blocks.start..first]
            .into_iter()
            .chain(outer_blocks)
            .filter(|end| !end.is_empty())
        {
            match self.ask(&end)? {
                Ok(alone)
                    if alone
                        .iter()
                        .eq(logs.iter().filter(|log| end.contains(&log.block_number))) => {}
                Ok(_) => {
                    self.cut_at = Some(self.cut_at.unwrap_or(usize::MAX).min(logs.len()));
                    return Ok(Err(Refusal::narrow("it left logs out")));
                }
                refused => return Ok(refused),
            }
        }
        Ok(Ok(logs))
    }

    /// Hands over each page of at most `most` blocks, in order.
    pub(super) fn read(
        &mut self,
        blocks: Range<u64>,
        most: u64,
        mut take: impl FnMut(Page),
    ) -> Result<()> {
        let mut from = blocks.start;
        let mut size = most;
        let mut in_a_row = 0;
        while from < blocks.end {
            size = size.min(most).min(blocks.end - from);
            match self.whole_page(&(from..from + size))? {
                Ok(logs) => {
                    take(Page { blocks: from..from + size, logs });
                    from += size;
                    in_a_row += 1;
                    size =
                        size.saturating_mul(if in_a_row >= PAGES_BEFORE_GROWING { 2 } else { 1 });
                }
                Err(why) if size == 1 => return Err(refused(from, &why)),
                Err(_) => (size, in_a_row) = (size / 2, 0),
            }
        }
        Ok(())
    }
}

fn refused(block: u64, why: &Refusal) -> Error {
    Error::Node(format!("the node refused even the one block {block}: {}", why.text))
}
