//! One message or item: what it says, and whether a store could stand in for it.

use crate::{evidence, tokens};
use serde_json::Value;
use slotwise_corpus::Authority;

/// Clients send these back empty. With anything in them, they protect their message.
const USUALLY_EMPTY: [&str; 4] = ["annotations", "logprobs", "citations", "tool_calls"];

/// Visible text, and whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Said {
    pub role: Authority,
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Instruction,
    /// The user's own turn, and not one that carries a tool's result.
    Turn,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub(crate) struct Message {
    pub(crate) kind: Kind,
    pub(crate) said: Vec<Said>,
    /// It has something that a store cannot hold, or that we do not know.
    pub(crate) is_protected: bool,
    /// The ids of the tool calls that it makes, and of those that it answers.
    pub(crate) calls: Vec<String>,
    pub(crate) results: Vec<String>,
    pub(crate) tokens: usize,
}

/// Parts of one text are paragraphs, unless they bring their own spacing.
pub(crate) fn join(text: &mut String, part: &str) {
    if !text.is_empty()
        && !text.ends_with(char::is_whitespace)
        && !part.starts_with(char::is_whitespace)
    {
        text.push('\n');
    }
    text.push_str(part);
}

impl Message {
    pub(crate) fn read(value: &Value) -> Self {
        let mut message =
            Self { tokens: tokens::PER_MESSAGE + tokens::of_value(value), ..Self::default() };
        match (value["type"].as_str().unwrap_or("message"), value["role"].as_str()) {
            ("message", Some("system" | "developer")) => message.kind = Kind::Instruction,
            ("message", Some("user")) => {
                message.expect(value, &["role", "content", "name", "id", "status"]);
                message.content(&value["content"], Authority::User);
                message.kind = if message.results.is_empty() { Kind::Turn } else { Kind::Other };
            }
            ("message", Some("assistant")) => {
                message.expect(
                    value,
                    &["role", "content", "name", "id", "status", "phase", "tool_calls"],
                );
                message.is_protected |=
                    !value["tool_calls"].is_null() && !value["tool_calls"].is_array();
                for call in value["tool_calls"].as_array().into_iter().flatten() {
                    message.expect(call, &["id", "index", "function", "custom"]);
                    message.expect(&call["function"], &["name", "arguments"]);
                    message.expect(&call["custom"], &["name", "input"]);
                    message.calls.push(call["id"].to_string());
                }
                if value["status"].as_str().is_none_or(|status| status == "completed") {
                    message.content(&value["content"], Authority::Assistant);
                } else {
                    message.is_protected = true;
                }
            }
            ("message", Some("tool" | "function")) => {
                message.expect(value, &["role", "content", "name", "tool_call_id"]);
                message.result(&value["tool_call_id"], &value["content"]);
            }
            ("function_call" | "custom_tool_call", _) => {
                message.expect(value, &["id", "status", "call_id", "name", "arguments", "input"]);
                message.calls.push(value["call_id"].to_string());
            }
            ("function_call_output" | "custom_tool_call_output", _) => {
                message.expect(value, &["id", "status", "call_id", "output"]);
                message.result(&value["call_id"], &value["output"]);
            }
            _ => message.is_protected = true,
        }
        for said in message.said.iter_mut() {
            evidence::strip(&mut said.text);
            message.is_protected |= strip_reasoning(said);
        }
        message.said.retain(|said| !said.text.trim().is_empty());
        message
    }

    fn expect(&mut self, value: &Value, known: &[&str]) {
        let is_known = |(name, field): (&String, &Value)| {
            name == "type"
                || known.contains(&name.as_str())
                || field.is_null()
                || (USUALLY_EMPTY.contains(&name.as_str())
                    && field.as_array().is_some_and(Vec::is_empty))
        };
        self.is_protected |= !value.as_object().into_iter().flatten().all(is_known);
    }

    fn result(&mut self, call: &Value, content: &Value) {
        self.results.push(call.to_string());
        self.apart(content);
    }

    /// A result or a document, which has a tool's authority whichever message carries it.
    fn apart(&mut self, content: &Value) {
        self.said.push(Said { role: Authority::Tool, text: String::new() });
        self.content(content, Authority::Tool);
    }

    fn content(&mut self, content: &Value, role: Authority) {
        match content {
            Value::Null => {}
            Value::String(text) => match self.said.iter_mut().rfind(|said| said.role == role) {
                Some(said) => join(&mut said.text, text),
                None => self.said.push(Said { role, text: text.clone() }),
            },
            Value::Array(parts) => parts.iter().for_each(|part| self.part(part, role)),
            _ => self.is_protected = true,
        }
    }

    fn part(&mut self, part: &Value, role: Authority) {
        match part["type"].as_str().unwrap_or_default() {
            "text" | "input_text" | "output_text" => {
                self.expect(part, &["text"]);
                self.content(&part["text"], role);
            }
            "tool_use" => {
                self.expect(part, &["id", "name", "input", "caller"]);
                self.calls.push(part["id"].to_string());
            }
            "tool_result" => {
                self.expect(part, &["tool_use_id", "content", "is_error"]);
                self.result(&part["tool_use_id"], &part["content"]);
            }
            other => {
                self.is_protected = true;
                match (other, part["source"]["type"].as_str()) {
                    ("document", Some("text")) => self.apart(&part["source"]["data"]),
                    ("document", Some("content")) => self.apart(&part["source"]["content"]),
                    ("search_result", _) => self.apart(&part["content"]),
                    _ => {}
                }
            }
        }
    }
}

/// Some open models put their reasoning at the start of the text, and some of those do not mark
/// where it opens. Says whether there was any.
fn strip_reasoning(said: &mut Said) -> bool {
    let is_marked = || {
        said.text.trim_start().starts_with("<think>")
            || (said.text.contains("\n</think>") && !said.text.contains("<think>"))
    };
    let has_any = said.role == Authority::Assistant && is_marked();
    if has_any {
        said.text =
            said.text.split_once("</think>").map_or("", |(_, rest)| rest.trim_start()).to_owned();
    }
    has_any
}
