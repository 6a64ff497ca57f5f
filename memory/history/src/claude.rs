//! One conversation of Claude's export, and the memory that comes with it.

use crate::branches::Tree;
use crate::json::{self, items, time_of, word};
use crate::{Chat, Message, Note, markdown};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use slotwise_context::PastChat;

/// The parent of a chat's first message.
const NO_PARENT: &str = "00000000-0000-4000-8000-000000000000";
/// What a message's `text` has in the place of a call or an artifact.
const PLACEHOLDER: &str = "```\nThis block is not supported on your current device yet.\n```";

#[derive(Deserialize)]
struct Conversation {
    uuid: String,
    #[serde(default)]
    created_at: Value,
    current_leaf_message_uuid: Option<String>,
    chat_messages: Vec<Box<RawValue>>,
}

/// Older replies have their reasoning inside their text.
fn without_thinking(text: &str) -> String {
    let mut pieces = text.split("<antThinking>");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|it| it.split_once("</antThinking>").map_or(it, |(_, after)| after));
    [first].into_iter().chain(rest).collect()
}

fn as_request_message(message: &Value) -> Result<String, String> {
    let role = match message["sender"].as_str() {
        Some("human" | "user") => "user",
        Some("assistant") => "assistant",
        Some("system") => "system",
        _ => return Err("a message's `sender` is neither human nor assistant".into()),
    };
    let text = |text: &str| match role {
        "user" => json!({"type": "text", "text": text}),
        _ => json!({"type": "text", "text": without_thinking(text).replace(PLACEHOLDER, "")}),
    };
    let part = |part: &Value| match (part["type"].as_str(), word(&part["text"])) {
        (Some("thinking" | "tool_use" | "tool_result"), _) => Some(part.clone()),
        (_, Some(words)) => Some(text(words)),
        (Some("text"), None) => None,
        _ => Some(part.clone()),
    };
    let mut parts = Vec::from_iter(items(&message["content"]).iter().filter_map(part));
    // Beside parts, `text` repeats them all, and the reasoning too.
    if parts.is_empty() {
        parts.extend(word(&message["text"]).map(text));
    }
    let files =
        items(&message["attachments"]).iter().filter_map(|it| word(&it["extracted_content"]));
    parts.extend(
        files.map(|it| json!({"type": "document", "source": {"type": "text", "data": it}})),
    );
    Ok(json!({"role": role, "content": parts}).to_string())
}

pub(crate) fn read(row: &str) -> Result<Chat, String> {
    let chat: Conversation = json::parse(row)?;
    let mut time = time_of(&chat.created_at)?;
    let mut past = PastChat::default();
    let mut messages = Vec::<Message>::new();
    let mut parents = Vec::new();
    for json in &chat.chat_messages {
        let message: Value = json::parse(json.get())?;
        time = time_of(&message["created_at"])?.or(time);
        // Older exports name no parents.
        let before = messages.last().map(|before| before.id.as_str());
        let parent = word(&message["parent_message_uuid"]).or(before);
        parents.push(parent.filter(|&id| id != NO_PARENT).map(str::to_owned));
        let id = word(&message["uuid"]).map_or(messages.len().to_string(), str::to_owned);
        let said = past.read(&as_request_message(&message)?);
        messages.push(Message { id, time, said, is_abandoned: false });
    }
    let named =
        messages.iter().position(|it| Some(&it.id) == chat.current_leaf_message_uuid.as_ref());
    if let Some(mut leaf) = named.or((0..messages.len()).max_by_key(|&at| messages[at].time)) {
        // A reply may bear the time of its question, or an earlier one.
        for (at, parent) in parents.iter().enumerate().skip(leaf + 1) {
            if named.is_none() && parent.as_ref() == Some(&messages[leaf].id) {
                leaf = at;
            }
        }
        let ids = messages.iter().map(|message| message.id.as_str());
        let tree = Tree::new(ids.zip(parents.iter().map(Option::as_deref)));
        for (message, is_abandoned) in messages.iter_mut().zip(tree.abandoned(leaf, |_, _| true)) {
            message.is_abandoned = is_abandoned;
        }
    }
    Ok(Chat { thread: format!("claude-{}", chat.uuid), messages })
}

/// What Claude wrote down about its user, in general and for each project.
pub(crate) fn read_memory(row: &str) -> Result<Vec<Note>, String> {
    let memory: Value = json::parse(row)?;
    let projects = memory["project_memories"].as_object().into_iter().flat_map(|it| it.values());
    let texts = [&memory["conversations_memory"]].into_iter().chain(projects).filter_map(word);
    let files = items(&memory["memory_files"]).iter().filter_map(|file| {
        let name = word(&file["path"]).and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        Some((word(&file["content"])?, name.trim_end_matches(".md")))
    });
    let texts = texts.map(|text| (text, "")).chain(files);
    Ok(texts.flat_map(|(text, title)| markdown::read(text, title)).collect())
}
