//! Logs as `eth_getLogs` gives them.

use crate::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use slotwise_shards::Address;
use slotwise_state::Word;

/// Where a log stands on the chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    pub block: u64,
    pub log_index: u64,
    pub transaction: Option<String>,
}

impl Position {
    pub(crate) fn order(&self) -> (u64, u64) {
        (self.block, self.log_index)
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "block {}, log {}", self.block, self.log_index)
    }
}

/// One log.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    #[serde(deserialize_with = "quantity")]
    pub(crate) block_number: u64,
    #[serde(deserialize_with = "quantity", alias = "index")]
    log_index: u64,
    pub(crate) address: Address,
    pub(crate) topics: Vec<Word>,
    #[serde(deserialize_with = "bytes")]
    pub(crate) data: Vec<u8>,
    transaction_hash: Option<Word>,
    removed: Option<bool>,
}

/// Nodes write hex; client libraries write numbers.
pub(crate) fn quantity<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<u64, D::Error> {
    let value = Value::deserialize(from)?;
    let hex = value
        .as_str()
        .and_then(|text| text.trim().strip_prefix("0x").or(text.trim().strip_prefix("0X")));
    let number = hex.map_or(value.as_u64(), |digits| u64::from_str_radix(digits, 16).ok());
    number.ok_or_else(|| {
        de::Error::custom(format!(
            "a block number or log index must be 0x hex or a number, not {value}"
        ))
    })
}

fn bytes<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Vec<u8>, D::Error> {
    slotwise_merkle::hex::decode(&String::deserialize(from)?).map_err(de::Error::custom)
}

impl Log {
    /// Reads a list of logs, a whole JSON-RPC reply, or several of either or single logs in a row.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let mut logs = Vec::new();
        for value in serde_json::Deserializer::from_str(text).into_iter() {
            let value =
                value.map_err(|error| Error::NotLogs(format!("bad or cut-off JSON: {error}")))?;
            Self::collect(value, &mut logs)?;
        }
        Ok(logs)
    }

    pub(crate) fn collect(mut value: Value, logs: &mut Vec<Self>) -> Result<()> {
        if let Some(error) = value.get("error").filter(|error| !error.is_null()) {
            return Err(Error::NotLogs(format!("this is a node's error, not logs: {error}")));
        }
        let list = ["result", "logs"].iter().find_map(|key| value.get_mut(key).map(Value::take));
        match list.unwrap_or(value) {
            Value::Array(items) => items.into_iter().try_for_each(|item| Self::collect(item, logs)),
            log => {
                let log = Self::deserialize(log)
                    .map_err(|error| Error::NotLogs(format!("log {}: {error}", logs.len() + 1)))?;
                logs.push(log);
                Ok(())
            }
        }
    }

    /// As a node would give it.
    pub(crate) fn to_json(&self) -> Value {
        serde_json::json!({
            "blockNumber": self.block_number, "logIndex": self.log_index, "address": self.address,
            "topics": self.topics, "data": slotwise_merkle::hex::encode(&self.data), "transactionHash": self.transaction_hash,
        })
    }

    pub(crate) fn position(&self) -> Position {
        Position {
            block: self.block_number,
            log_index: self.log_index,
            transaction: self.transaction_hash.map(|hash| hash.to_string()),
        }
    }
}

/// Without removed logs and exact repeats.
pub(crate) fn in_order(mut logs: Vec<Log>) -> Vec<Log> {
    logs.retain_mut(|log| log.removed.take() != Some(true));
    logs.sort();
    logs.dedup();
    logs
}

/// The logs must be in order.
pub(crate) fn check_positions(logs: &[Log]) -> Result<()> {
    match logs.array_windows().find(|[a, b]| a.position().order() == b.position().order()) {
        Some([log, _]) => Err(Error::ConflictingLogs(log.position())),
        None => Ok(()),
    }
}
