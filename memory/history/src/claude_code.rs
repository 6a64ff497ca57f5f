//! A transcript of Claude Code, which has one event to a line.

use crate::branches::Tree;
use crate::json::{self, items, time_of, word};
use crate::{Chat, Message};
use serde_json::{Value, json};
use slotwise_context::PastChat;
use std::collections::HashSet;

/// A row with one of these was written by the client, whatever its role.
const CLIENTS_FLAGS: [&str; 4] =
    ["isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The user typed it, and so could go back and type another.
    Prompt,
    /// A reply, a tool's result, or the point where the history was summarised.
    Step,
    Bookkeeping,
}

/// A transcript, as far as it has been read.
#[derive(Default)]
pub(crate) struct Transcript {
    session: Option<String>,
    past: PastChat,
    seen: HashSet<String>,
    messages: Vec<Message>,
    links: Vec<(Option<String>, Kind)>,
}

/// Other agents and finished tasks also send their notices in the user's role.
fn is_own(row: &Value) -> bool {
    CLIENTS_FLAGS.iter().all(|flag| row[flag] != true)
        && word(&row["origin"]["kind"]).is_none_or(|kind| kind == "human")
        && word(&row["commandMode"]).is_none_or(|mode| mode == "prompt")
}

/// The words that were typed after a slash command or `#`, which the client puts in tags of its own.
fn unwrapped(content: &Value) -> Option<&str> {
    let text = word(content).or(word(&content[0]["text"])).filter(|text| text.starts_with('<'))?;
    let inside = |tag| text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"));
    // One word is a setting, as in `/model opus`.
    let arguments = inside("command-args").filter(|(words, _)| words.trim().contains(' '));
    Some(arguments.or(inside("user-memory-input"))?.0.trim())
}

/// The row's kind, and its message as a request would have it.
fn classify(row: &Value) -> (Kind, Option<Value>) {
    let content = &row["message"]["content"];
    let message = |role, content: &Value| Some(json!({"role": role, "content": content}));
    let attachment = &row["attachment"];
    match row["type"].as_str().unwrap_or_default() {
        "system" if row["subtype"] == "compact_boundary" => (Kind::Step, None),
        _ if !is_own(row) || row["message"]["model"] == "<synthetic>" => (Kind::Bookkeeping, None),
        "user" if items(content).iter().any(|part| part["type"] == "tool_result") => {
            (Kind::Step, message("user", content))
        }
        "user" => (
            Kind::Prompt,
            message("user", &unwrapped(content).map_or(content.clone(), Value::from)),
        ),
        "assistant" => (Kind::Step, message("assistant", content)),
        // What was typed while the model worked.
        "attachment" if attachment["type"] == "queued_command" && is_own(attachment) => {
            (Kind::Step, message("user", &attachment["prompt"]))
        }
        _ => (Kind::Bookkeeping, None),
    }
}

impl Transcript {
    pub(crate) fn push(&mut self, row: &str) -> Result<(), String> {
        let row: Value = json::parse(row)?;
        // In a subagent's chat, the user's role is the model's.
        let id = word(&row["uuid"]).filter(|_| row["isSidechain"] != true);
        let Some(id) = id.filter(|id| self.seen.insert((*id).to_owned())) else { return Ok(()) };
        // A resumed session starts with the rows of the one before.
        self.session = word(&row["sessionId"]).map(str::to_owned).or(self.session.take());
        let before = self.messages.last().and_then(|before| before.time);
        let time = time_of(&row["timestamp"])?.or(before);
        let (kind, message) = classify(&row);
        let said = message.map(|it| self.past.read(&it.to_string())).unwrap_or_default();
        let parent = word(&row["parentUuid"]).or(word(&row["logicalParentUuid"]));
        self.links.push((parent.map(str::to_owned), kind));
        self.messages.push(Message { id: id.to_owned(), time, said, is_abandoned: false });
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Chat {
        let kind = |at: usize| self.links[at].1;
        if let Some(leaf) = (0..self.links.len()).rfind(|&at| kind(at) != Kind::Bookkeeping) {
            let ids = self.messages.iter().map(|message| message.id.as_str());
            let mut tree = Tree::new(ids.zip(self.links.iter().map(|it| it.0.as_deref())));
            tree.pass_over(|at| kind(at) == Kind::Bookkeeping);
            // Tools that ran side by side fork the tree too, and all their results count.
            let abandoned =
                tree.abandoned(leaf, |old, new| [kind(old), kind(new)] == [Kind::Prompt; 2]);
            for (message, is_abandoned) in self.messages.iter_mut().zip(abandoned) {
                message.is_abandoned = is_abandoned;
            }
        }
        let first = self.messages.first().map(|first| first.id.clone());
        let thread = format!("claude-code-{}", self.session.or(first).unwrap_or_default());
        Chat { thread, messages: self.messages }
    }
}
