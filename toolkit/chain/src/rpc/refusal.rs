//! What a node means when it gives no result. Providers use one code for both "wait" and "too
//! wide", so their words count too.

use serde_json::Value;
use std::time::{Duration, SystemTime};

const LIMIT_CODES: [i64; 6] = [-32005, -32007, -32016, -32029, -32090, 429];
/// A server error and an internal error, which say nothing against the request.
const PASSING_CODES: [i64; 2] = [-32000, -32603];
const RATE_WORDS: [&str; 8] = [
    "rate limit",
    "rate-limit",
    "request rate",
    "request limit",
    "too many requests",
    "per second",
    "/second",
    "request count",
];
const WIDTH_WORDS: [&str; 8] = [
    "range",
    "results",
    "too large",
    "too wide",
    "too many logs",
    "response size",
    "timeout",
    "timed out",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// The same request will do later.
    Wait,
    /// Waiting may mend it, or asking for less.
    Unclear,
    /// Ask for less. If that cannot be done, it may yet pass.
    Narrow,
    /// This request will not do.
    No,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Refusal {
    pub(super) meaning: Meaning,
    /// How long the node asks to be left alone.
    pub(super) pause: Option<Duration>,
    pub(super) text: String,
}

fn pause(retry_after: Option<&str>, error: &Value) -> Option<Duration> {
    let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();
    let until = |date| {
        Some(
            httpdate::parse_http_date(date)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    let header = retry_after
        .map(str::trim)
        .and_then(|text| text.parse().ok().and_then(seconds).or_else(|| until(text)));
    let advised = [&error["data"], &error["data"]["rate"]]
        .into_iter()
        .find_map(|data| seconds(data["backoff_seconds"].as_f64()?));
    header.max(advised)
}

impl Refusal {
    pub(super) fn narrow(text: impl ToString) -> Self {
        Self { meaning: Meaning::Narrow, pause: None, text: text.to_string() }
    }

    pub(super) fn read(status: u16, retry_after: Option<&str>, error: &Value) -> Self {
        let text = error["message"]
            .as_str()
            .or(error.as_str())
            .map(|text| format!("{text:.300}"))
            .unwrap_or_else(|| match status {
                200..300 => "its reply is not a JSON-RPC result".into(),
                _ => format!("HTTP status {status}"),
            });
        let pause = pause(retry_after, error);
        let lower = text.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let has_code =
            |codes: &[i64]| error["code"].as_i64().is_some_and(|code| codes.contains(&code));
        let meaning = match status {
            _ if pause.is_some() || says(&RATE_WORDS) => Meaning::Wait,
            429 | 502 | 503 if says(&WIDTH_WORDS) => Meaning::Unclear,
            _ if says(&WIDTH_WORDS) => Meaning::Narrow,
            429 => Meaning::Wait,
            500 | 502 | 503 => Meaning::Unclear,
            _ if has_code(&LIMIT_CODES) => Meaning::Unclear,
            408 | 500.. => Meaning::Narrow,
            _ if has_code(&PASSING_CODES) => Meaning::Narrow,
            _ => Meaning::No,
        };
        Self { meaning, pause, text }
    }
}

#[cfg(test)]
mod tests {
    use super::{Meaning::*, *};
    use serde_json::json;

    #[test]
    fn providers_are_understood() {
        for (status, code, message, meaning) in [
            (200, -32005, "query returned more than 10000 results", Narrow),
            (200, -32005, "query timeout exceeded", Narrow),
            (429, -32005, "project ID request rate exceeded", Wait),
            (200, -32005, "limit exceeded", Unclear),
            (200, -32007, "15/second request limit reached", Wait),
            (200, -32016, "over rate limit", Wait),
            (413, -32614, "eth_getLogs is limited to a 10,000 range", Narrow),
            (503, 0, "no healthy backend", Unclear),
            (503, 0, "upstream request timeout", Unclear),
            (504, 0, "", Narrow),
            (200, -32000, "header not found", Narrow),
            (200, -32601, "method not found", No),
            (401, 0, "bad key", No),
        ] {
            assert_eq!(
                Refusal::read(status, None, &json!({"code": code, "message": message})).meaning,
                meaning,
                "{message}"
            );
        }
    }

    #[test]
    fn a_pause_is_seconds_a_date_or_advice_in_the_body() {
        let advice = json!({"data": {"rate": {"backoff_seconds": 30}}});
        let pauses = [
            pause(Some(" 7"), &Value::Null),
            pause(Some("Sun, 06 Nov 1994 08:49:37 GMT"), &Value::Null),
            pause(Some("-1"), &advice),
        ];
        assert_eq!(pauses, [7, 0, 30].map(|seconds| Some(Duration::from_secs(seconds))));
    }
}
