//! One conversation of ChatGPT's export.

use crate::branches::Tree;
use crate::json::{self, items, time_of, word};
use crate::{Chat, Message};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use slotwise_context::PastChat;
use std::collections::BTreeMap;

/// Characters of private use that enclose a citation or a widget, and part its fields.
const MARK_OPENS: char = '\u{E200}';
const MARK_CLOSES: char = '\u{E201}';
const MARK_PARTS: char = '\u{E202}';
const ROLES: [&str; 6] = ["user", "assistant", "tool", "system", "developer", "critic"];
/// What nobody said in the chat: custom instructions, saved memories and reasoning.
const UNSAID: [&str; 4] =
    ["user_editable_context", "model_editable_context", "thoughts", "reasoning_recap"];

#[derive(Deserialize)]
struct Conversation {
    id: Option<String>,
    conversation_id: Option<String>,
    #[serde(default)]
    create_time: Value,
    current_node: Option<String>,
    mapping: Option<BTreeMap<String, Box<RawValue>>>,
}

struct Node {
    parent: Option<String>,
    message: Message,
    /// As a request would have it.
    json: Option<String>,
}

/// An entity's mark leaves its name, and any other mark nothing.
fn without_marks(text: &str) -> String {
    let mut pieces = text.split(MARK_OPENS);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (mark, rest) = piece.split_once(MARK_CLOSES).unwrap_or(("", piece));
        let fields = mark.split_once(MARK_PARTS).filter(|(kind, _)| kind.ends_with("entity"));
        let fields = fields.and_then(|(_, fields)| serde_json::from_str::<Value>(fields).ok());
        plain += fields.as_ref().and_then(|fields| fields[1].as_str()).unwrap_or_default();
        plain += rest;
    }
    // Older citations look like 【4†source】.
    let mut pieces = plain.split('【');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('】').filter(|(mark, _)| mark.contains('†')) {
            Some((_, rest)) => plain += rest,
            None => plain.extend(["【", piece]),
        }
    }
    plain.retain(|c| !('\u{E200}'..='\u{E206}').contains(&c));
    plain
}

fn as_request_message(message: &Value) -> Option<String> {
    let content = &message["content"];
    let role = message["author"]["role"].as_str()?;
    let is_unsaid = UNSAID.iter().any(|kind| content["content_type"] == *kind)
        || message["metadata"]["is_visually_hidden_from_conversation"] == true
        || message["metadata"]["is_user_system_message"] == true
        || message["channel"] == "analysis"
        // An older model's reasoning comes as a tool's message with a caption.
        || message["metadata"]["initial_text"].is_string();
    let is_call = role == "assistant" && word(&message["recipient"]).is_some_and(|to| to != "all");
    if is_unsaid || is_call {
        return None;
    }
    // A part that is an object has `text` if it is speech written down.
    let parts = items(&content["parts"]).iter().filter_map(|it| word(it).or(word(&it["text"])));
    let texts = parts.chain(word(&content["text"])).chain(word(&content["result"]));
    let parts = texts.map(|text| match role {
        "user" => json!({"type": "text", "text": text}),
        _ => json!({"type": "text", "text": without_marks(text)}),
    });
    Some(json!({"role": role, "content": Vec::from_iter(parts)}).to_string())
}

fn node_of(id: String, json: &RawValue) -> Result<Node, String> {
    let node: Value = json::parse(json.get())?;
    let time = time_of(&node["message"]["create_time"])?;
    if let Some(role) = word(&node["message"]["author"]["role"]).filter(|it| !ROLES.contains(it)) {
        return Err(format!("a message has the unknown role {:?}", format!("{role:.40}")));
    }
    Ok(Node {
        parent: word(&node["parent"]).map(str::to_owned),
        message: Message { id, time, said: Vec::new(), is_abandoned: false },
        json: as_request_message(&node["message"]),
    })
}

pub(crate) fn read(row: &str) -> Result<Chat, String> {
    let chat: Conversation = json::parse(row)?;
    let mut time = time_of(&chat.create_time)?;
    let id = chat.conversation_id.or(chat.id).or(time.map(|time| time.to_string()));
    let thread = format!("chatgpt-{}", id.ok_or("it has no `id`")?);
    let nodes = chat.mapping.ok_or("it has no `mapping`")?.into_iter();
    let mut nodes = nodes.map(|(id, json)| node_of(id, &json)).collect::<Result<Vec<_>, _>>()?;
    nodes.sort_by_key(|node| node.message.time);
    let current = nodes.iter().position(|it| Some(&it.message.id) == chat.current_node.as_ref());
    let Some(leaf) = current.or(nodes.len().checked_sub(1)) else {
        return Ok(Chat { thread, messages: Vec::new() });
    };
    let tree = Tree::new(nodes.iter().map(|it| (it.message.id.as_str(), it.parent.as_deref())));
    let abandoned = tree.abandoned(leaf, |_, _| true);

    // The path gives the order, since times may be missing or out of step.
    let order = tree.path_to(leaf).into_iter().chain(0..nodes.len());
    let mut nodes = Vec::from_iter(nodes.into_iter().map(Some));
    let mut past = PastChat::default();
    let mut messages = Vec::new();
    for at in order {
        let Some(Node { message, json, .. }) = nodes[at].take() else { continue };
        time = message.time.or(time);
        let said = json.map(|json| past.read(&json)).unwrap_or_default();
        messages.push(Message { time, said, is_abandoned: abandoned[at], ..message });
    }
    Ok(Chat { thread, messages })
}
