//! Calls to a JSON-RPC node, which wait when it says so.

use super::refusal::{Meaning, Refusal};
use crate::{Error, Result};
use serde_json::{Value, json};
use slotwise_io::{Http, HttpError};
use std::time::Duration;

const MAX_REPLY_BYTES: u64 = 256 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(32);
/// The most that one call waits in all.
const PATIENCE: Duration = Duration::from_secs(300);
/// For a call that meets a passing error and cannot be made smaller, or finds no node.
pub(super) const FEW_TRIES: u32 = 4;
/// For a call that cannot be made smaller, and cannot be done without.
pub(super) const MANY_TRIES: u32 = 8;

/// The result, or the node's reason for giving none.
pub(super) type Answer<T = Value> = Result<std::result::Result<T, Refusal>>;

pub(super) struct Node<'a> {
    http: Http,
    url: &'a str,
    timeout: Duration,
}

pub(super) fn hex(block: u64) -> String {
    format!("{block:#x}")
}

impl<'a> Node<'a> {
    pub(super) fn new(url: &'a str, timeout: Duration) -> Result<Self> {
        Ok(Self { http: Http::new(url)?, url, timeout })
    }

    fn call_once(&self, request: &str) -> Answer {
        let posted = match self.http.post_json(self.url, request, self.timeout, MAX_REPLY_BYTES) {
            Ok(Some(posted)) => posted,
            Ok(None) => return Ok(Err(Refusal::narrow("no answer came in time"))),
            Err(error @ HttpError::TooLarge { .. }) => return Ok(Err(Refusal::narrow(error))),
            Err(error) => return Err(error.into()),
        };
        let mut reply: Value = serde_json::from_slice(&posted.body).unwrap_or_default();
        let result = reply.get_mut("result").map(Value::take).filter(|result| !result.is_null());
        // A result beside an error may be a part of one.
        let result =
            result.filter(|_| reply["error"].is_null() && (200..300).contains(&posted.status));
        Ok(result.ok_or_else(|| {
            Refusal::read(posted.status, posted.retry_after.as_deref(), &reply["error"])
        }))
    }

    /// Waits out rate limits, and makes up to `tries` attempts while the refusal is unclear.
    pub(super) fn call(&self, method: &str, params: Value, tries: u32) -> Answer {
        let request =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let mut step = FIRST_PAUSE;
        let mut waited = Duration::ZERO;
        let mut absences = 1;
        let mut doubts = 1;
        loop {
            let mut pause = step;
            match self.call_once(&request) {
                Err(Error::Unreachable { .. }) if absences < FEW_TRIES => absences += 1,
                Ok(Err(Refusal { meaning: Meaning::Unclear, .. })) if doubts < tries => doubts += 1,
                Ok(Err(Refusal { meaning: Meaning::Narrow, .. }))
                    if tries >= FEW_TRIES && doubts < FEW_TRIES =>
                {
                    doubts += 1
                }
                Ok(Err(Refusal { meaning: Meaning::Wait, pause: asked, text })) => {
                    pause = pause.max(asked.unwrap_or_default());
                    if waited.saturating_add(pause) > PATIENCE {
                        let seconds = waited.saturating_add(pause).as_secs();
                        return Err(Error::Node(format!(
                            "the node would keep one request waiting for {seconds} seconds, so try later: {text}"
                        )));
                    } else if pause >= LONGEST_PAUSE / 4 {
                        tracing::warn!(
                            "the node says {text:?}; waiting {} seconds",
                            pause.as_secs()
                        );
                    }
                }
                answer => return answer,
            }
            std::thread::sleep(pause);
            step = LONGEST_PAUSE.min(2 * step);
            waited += pause;
        }
    }

    fn number(value: &Value) -> Result<u64> {
        crate::logs::quantity(value)
            .map_err(|_| Error::Node("the node's block number is not hex".into()))
    }

    pub(super) fn newest_block(&self) -> Result<u64> {
        let answer = self.call("eth_blockNumber", json!([]), MANY_TRIES)?;
        Self::number(&answer.map_err(|why| {
            Error::Node(format!("the node refused eth_blockNumber: {}", why.text))
        })?)
    }

    pub(super) fn finalized_block(&self) -> Result<u64> {
        let answer = self.call("eth_getBlockByNumber", json!(["finalized", false]), MANY_TRIES)?;
        Self::number(&answer.map_err(|why| Error::NoFinalizedBlock(why.text))?["number"])
    }
}
