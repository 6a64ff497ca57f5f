//! Fetches a contract's logs from a JSON-RPC node, in pages that shrink when it refuses.

use crate::{Error, Log, Result, topics};
use serde_json::{Value, json};
use slotwise_io::{Http, HttpError};
use slotwise_shards::Address;
use std::ops::RangeInclusive;
use std::time::Duration;

const MAX_REPLY_BYTES: u64 = 256 << 20;
const ATTEMPTS: u32 = 4;
/// A refusal may have been about one busy stretch, so pages grow again after this many.
const PAGES_BEFORE_GROWING: u32 = 8;

struct Node<'a> {
    http: Http,
    url: &'a str,
}

impl Node<'_> {
    /// The result, or the node's reason for refusing.
    fn call(&self, method: &str, params: Value) -> Result<std::result::Result<Value, String>> {
        let request =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let mut attempt = 0;
        let (status, body) = loop {
            attempt += 1;
            let sent =
                self.http.agent.post(self.url).content_type("application/json").send(&request);
            match self.http.finish(sent, MAX_REPLY_BYTES) {
                Err(error @ HttpError::TooLarge { .. }) => return Ok(Err(error.to_string())),
                Ok((429, _)) | Err(HttpError::Unreachable { .. }) if attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_millis(125 << attempt))
                }
                reply => break reply?,
            }
        };
        let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        let result = reply.get_mut("result").map(Value::take).filter(|result| !result.is_null());
        Ok(result.ok_or_else(|| {
            reply["error"]["message"]
                .as_str()
                .map_or(format!("HTTP status {status}"), str::to_owned)
        }))
    }
}

/// The logs of known events in these blocks, as far as the chain has them. `progress` hears the
/// blocks done and the blocks in all.
pub fn fetch_logs(
    url: &str,
    address: Option<Address>,
    blocks: RangeInclusive<u64>,
    progress: impl Fn(u64, u64),
) -> Result<Vec<Log>> {
    let node = Node { http: Http::new(url)?, url };
    let newest = node
        .call("eth_blockNumber", json!([]))?
        .map_err(|why| Error::Node(format!("the node refused eth_blockNumber: {why}")))?;
    let newest =
        newest.as_str().and_then(|hex| u64::from_str_radix(hex.strip_prefix("0x")?, 16).ok());
    let newest = newest.ok_or_else(|| Error::Node("the node's block number is not hex".into()))?;
    let (first, end) = (*blocks.start(), newest.min(*blocks.end()).saturating_add(1));
    let (mut from, mut size, mut in_a_row, mut logs) = (first, u64::MAX, 0, Vec::new());
    while from < end {
        size = size.min(end - from);
        let mut filter = json!({"fromBlock": format!("{from:#x}"), "toBlock": format!("{:#x}", from + size - 1), "topics": [topics()]});
        address.into_iter().for_each(|address| filter["address"] = json!(address));
        match node.call("eth_getLogs", json!([filter]))? {
            Ok(page) => {
                logs.extend(Log::parse_all(&page.to_string())?);
                (from, in_a_row) = (from + size, in_a_row + 1);
                size =
                    size.saturating_mul(if in_a_row % PAGES_BEFORE_GROWING == 0 { 2 } else { 1 });
                progress(from - first, end - first);
            }
            Err(why) if size == 1 => {
                return Err(Error::Node(format!(
                    "the node refused even the one block {from}: {why}"
                )));
            }
            Err(_) => (size, in_a_row) = (size / 2, 0),
        }
    }
    Ok(logs)
}
