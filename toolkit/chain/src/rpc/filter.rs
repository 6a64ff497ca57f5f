//! Which logs are wanted, and asking a node for those of some blocks.

use super::node::{Answer, Node, hex};
use crate::{Log, logs};
use alloy_primitives::{Bloom, BloomInput};
use serde_json::{Value, json};
use slotwise_shards::Address;
use slotwise_state::Word;
use std::ops::Range;

#[derive(Debug, Clone)]
pub(super) struct Filter {
    /// Empty for any contract.
    pub(super) addresses: Vec<Address>,
    /// For each of the first few topics, the values that it may have.
    pub(super) topics: Vec<Vec<Word>>,
}

impl Filter {
    /// As few logs as can be, this one among them.
    pub(super) fn around(log: &Log) -> Self {
        Self {
            addresses: vec![log.address],
            topics: log.topics.iter().map(|&topic| vec![topic]).collect(),
        }
    }

    pub(super) fn admits(&self, log: &Log) -> bool {
        let has_topic = |(at, any): (usize, &Vec<Word>)| {
            log.topics.get(at).is_some_and(|topic| any.contains(topic))
        };
        (self.addresses.is_empty() || self.addresses.contains(&log.address))
            && self.topics.iter().enumerate().all(has_topic)
    }

    /// False if a block with this bloom has no such log.
    pub(super) fn may_be_in(&self, bloom: &Bloom) -> bool {
        let has = |bytes: &[u8]| bloom.contains_input(BloomInput::Raw(bytes));
        (self.addresses.is_empty() || self.addresses.iter().any(|address| has(address.as_bytes())))
            && self.topics.iter().all(|any| any.iter().any(|topic| has(topic.as_bytes())))
    }

    pub(super) fn to_json(&self) -> Value {
        match &self.addresses[..] {
            [] => json!({"topics": self.topics}),
            [one] => json!({"topics": self.topics, "address": one}),
            several => json!({"topics": self.topics, "address": several}),
        }
    }

    /// The wanted logs among these, in order.
    pub(super) fn select(&self, list: Value, blocks: &Range<u64>) -> crate::Result<Vec<Log>> {
        let mut found = Vec::new();
        Log::collect(list, &mut found)?;
        found.retain(|log| blocks.contains(&log.block_number) && self.admits(log));
        Ok(logs::in_order(found))
    }

    /// There must be at least one block.
    pub(super) fn ask(&self, node: &Node, blocks: &Range<u64>, tries: u32) -> Answer<Vec<Log>> {
        let mut filter = self.to_json();
        filter["fromBlock"] = hex(blocks.start).into();
        filter["toBlock"] = hex(blocks.end - 1).into();
        match node.call("eth_getLogs", json!([filter]), tries)? {
            Ok(list) => self.select(list, blocks).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }
}
