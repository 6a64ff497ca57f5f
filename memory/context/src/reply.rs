//! The visible text of a reply, read as its bytes go by.

use crate::message::{self, Message, Said};
use serde_json::{Value, json};
use slotwise_corpus::Authority;

/// Past this, a reply is passed on without being read.
const MOST_BYTES: usize = 64 << 20;
/// Any other reason, such as a limit on tokens, cut it off.
const NATURAL_ENDS: [&str; 8] = [
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "eos",
    "eos_token",
];

/// How a reply ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Whole(Vec<Said>),
    CutOff,
}

#[derive(Debug, Default)]
pub struct ReplyReader {
    is_stream: bool,
    /// The unfinished line of a stream, or all of a plain reply.
    unread: Vec<u8>,
    /// The data of the event that is arriving.
    data: Vec<u8>,
    text: String,
    starts_a_part: bool,
    stop_reason: Value,
}

fn ending<'a>(is_whole: bool, messages: impl IntoIterator<Item = &'a Value>) -> Ending {
    let said = messages.into_iter().flat_map(|message| Message::read(message).said);
    if is_whole {
        Ending::Whole(said.filter(|said| said.role == Authority::Assistant).collect())
    } else {
        Ending::CutOff
    }
}

fn is_natural(reason: &Value) -> bool {
    reason.as_str().is_some_and(|reason| NATURAL_ENDS.contains(&reason))
}

fn plain(reply: &Value) -> Ending {
    match (reply["choices"].get(0), reply["output"].as_array()) {
        (Some(choice), _) => ending(is_natural(&choice["finish_reason"]), [&choice["message"]]),
        (_, Some(output)) => ending(reply["status"] == "completed", output),
        _ => ending(is_natural(&reply["stop_reason"]), [reply]),
    }
}

impl ReplyReader {
    /// A stream is of server-sent events.
    pub fn new(is_stream: bool) -> Self {
        Self { is_stream, ..Self::default() }
    }

    /// Takes the next bytes. Gives the ending as soon as a stream has said it.
    pub fn push(&mut self, bytes: &[u8]) -> Option<Ending> {
        if self.unread.len() + self.data.len() + self.text.len() > MOST_BYTES {
            return Some(Ending::CutOff);
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unread.extend(piece);
            if self.is_stream && piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.unread);
                self.data.extend(line.strip_prefix(b"data:").unwrap_or_default());
                let event = line
                    .trim_ascii()
                    .is_empty()
                    .then(|| serde_json::from_slice(&std::mem::take(&mut self.data)));
                if let Some(ending) = event.and_then(|event| self.event(&event.ok()?)) {
                    return Some(ending);
                }
            }
        }
        None
    }

    /// The ending, once there are no more bytes.
    pub fn finish(self) -> Ending {
        serde_json::from_slice(&self.unread)
            .ok()
            .filter(|_| !self.is_stream)
            .map_or(Ending::CutOff, |reply| plain(&reply))
    }

    fn add(&mut self, text: &Value) {
        match text.as_str().filter(|text| !text.is_empty()) {
            Some(text) if std::mem::take(&mut self.starts_a_part) => {
                message::join(&mut self.text, text)
            }
            text => self.text.extend(text),
        }
    }

    fn so_far(&self, reason: &Value) -> Option<Ending> {
        Some(ending(is_natural(reason), [&json!({"role": "assistant", "content": self.text})]))
    }

    fn event(&mut self, event: &Value) -> Option<Ending> {
        match event["type"].as_str().unwrap_or_default() {
            _ if !event["error"].is_null() => return Some(Ending::CutOff),
            "response.completed" | "response.incomplete" | "response.failed" => {
                return Some(plain(&event["response"]));
            }
            "content_block_start" => {
                self.starts_a_part = true;
                self.add(&event["content_block"]["text"]);
            }
            "content_block_delta" => self.add(&event["delta"]["text"]),
            "message_delta" => self.stop_reason = event["delta"]["stop_reason"].clone(),
            "message_stop" => return self.so_far(&self.stop_reason),
            _ => {
                let choice = event["choices"]
                    .as_array()?
                    .iter()
                    .find(|choice| choice["index"].as_u64().unwrap_or(0) == 0)?;
                self.add(&choice["delta"]["content"]);
                if choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
                    return self.so_far(&choice["finish_reason"]);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(stream: &[u8], step: usize) -> Ending {
        let mut reader = ReplyReader::new(true);
        stream.chunks(step).find_map(|bytes| reader.push(bytes)).unwrap_or_else(|| reader.finish())
    }

    #[test]
    fn a_stream_is_whole_only_with_its_last_event_however_it_is_cut_into_pieces() {
        let chat = [
            json!({"choices": [{"index": 1, "delta": {"content": "other"}}, {"index": 0, "delta": {"content": "<think>hm</think>Så"}}]}),
            json!({"choices": [{"index": 0, "delta": {"content": " sure", "reasoning_content": "hm"}, "finish_reason": "stop"}]}),
        ];
        let messages = [
            json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}}),
            json!({"type": "content_block_start", "content_block": {"type": "text", "text": ""}}),
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Så sure"}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
            json!({"type": "message_stop"}),
        ];
        let output = json!([{"type": "reasoning"}, {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Så sure"}]}]);
        let responses = [
            json!({"type": "response.completed", "response": {"status": "completed", "output": output}}),
        ];
        for (events, end) in [(&chat[..], "\n"), (&messages, "\r\n"), (&responses, "\n")] {
            let stream = String::from_iter(
                events
                    .iter()
                    .map(|event| format!(": ping{end}{end}event: e{end}data: {event}{end}{end}")),
            );
            let whole =
                Ending::Whole(vec![Said { role: Authority::Assistant, text: "Så sure".into() }]);
            assert!((1..40).all(|step| read(stream.as_bytes(), step) == whole), "{stream}");
            assert!(
                (0..stream.len())
                    .all(|length| read(&stream.as_bytes()[..length], 7) == Ending::CutOff)
            );
            let limited = stream
                .replace("\"stop\"", "\"length\"")
                .replace("end_turn", "max_tokens")
                .replace("completed", "incomplete");
            assert_eq!(read(limited.as_bytes(), 7), Ending::CutOff);
        }
    }
}
