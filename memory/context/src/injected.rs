//! What a client puts into a user's message, which is not the user's word.

use std::borrow::Cow;

/// What they enclose is left out. So is that of any tag that starts a line and has `_` or `-` in its name.
const TAGS: &str = "system-reminder environment_details environment_context context contexts source sources page \
    document documents file files attachments attachment skill heartbeat INSTRUCTIONS editorContext \
    reminderInstructions permissions instructions chat_history search_results file_content";
/// What they enclose is all that the user typed.
const USERS_TAGS: [&str; 6] =
    ["user_query", "userRequest", "user_message", "task", "feedback", "answer"];
/// The user's words follow these.
const LEADS: [&str; 2] =
    ["## My request for Codex:", "The user sent a new message while you were working:"];
/// The rest of the text after these is the client's.
const TAILS: [&str; 3] = [
    "<!-- SYSTEM CONTEXT (NOT PART OF USER QUERY) -->",
    "Context: ⟦openclaw:ctx⟧",
    "IMPORTANT: After completing your current task",
];
/// A text that starts so is the client's.
const OPENINGS: &[&str] = &[
    // Claude Code
    "This session is being continued from a previous conversation",
    "[Request interrupted by user",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "Another Claude session sent a message",
    "A peer session sent a message",
    "The coordinator sent a message",
    // Codex
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    // Cline and Roo
    "[TASK RESUMPTION]",
    "[Response interrupted",
    "[ERROR] You did not use a tool",
    "[NOTE] Some previous conversation history",
    // Gemini CLI, Qwen Code and opencode
    "This is the Gemini CLI.",
    "This is the Qwen Code.",
    "Continue if you have next steps",
    // aider
    "I have *added these files to the chat*",
    "Here are summaries of some files present in my git repository.",
    "Here are some READ ONLY files",
    "I am not sharing any files that you can edit yet.",
    "Don't try and edit any existing code",
    "I committed the changes with git hash",
    "I added these files to the chat:",
    "I spoke to you previously about a number of things.",
];
/// A request with a message that starts so is the client's own errand.
const ERRANDS: &[&str] = &[
    // Claude Code
    "Your task is to create a detailed summary of",
    "CRITICAL: Respond with TEXT ONLY",
    "The user stepped away and is coming back.",
    "[SUGGESTION MODE:",
    "Web page content:",
    "Perform a web search for the query: ",
    "Please write a 5-10 word title",
    // Codex
    "You are performing a CONTEXT CHECKPOINT COMPACTION.",
    "Generate a concise, single-line task title",
    "Analyze this rollout and produce JSON",
    "The following is the Codex agent history",
    // Others
    "<explicit_instructions type=\"summarize_task\">",
    "Given the following... please reply with a",
    "Please write a brief title for the following",
    "First, reason in your scratchpad.",
    "Analyze *only* the content and structure",
    "Generate a title for this conversation",
    "Provide a detailed prompt for continuing our conversation",
    "Provide a concise, 5-word-or-less title",
    "Please generate a concise, 5-word-or-less",
    "You have been provided with a set of responses from various models",
    // Heartbeats
    "Read HEARTBEAT.md",
    "[OpenClaw heartbeat poll]",
    "Run the following periodic tasks",
    "[heartbeat",
    "<heartbeat",
];
/// The same, for instructions.
const ERRAND_ORDERS: [&str; 6] = [
    "You are a title generator",
    "You are a professional conversation summarizer",
    "你是一名擅长会话的助理",
    "*Briefly* summarize this partial conversation",
    "You read a web page for another Claude model",
    "Analyze if this message indicates a new conversation topic",
];
/// Only the start of a text is searched for these signs.
const START_BYTES: usize = 600;

fn start_of(text: &str) -> &str {
    let text = text.trim_start();
    &text[..text.floor_char_boundary(START_BYTES)]
}

/// Whether it asks to name this very chat.
fn asks_for_a_title(text: &str) -> bool {
    let start = start_of(text);
    if !start.contains("itle") {
        return false;
    }
    let first = start.split(['.', '\n', '?']).next().unwrap_or_default().to_lowercase();
    let chats = [
        "this conversation",
        "this chat",
        "the conversation",
        "the chat",
        "following conversation",
    ];
    ["generate", "write", "create", "provide", "please", "summari", "give", "suggest"]
        .iter()
        .any(|verb| first.starts_with(verb))
        && first.contains("title")
        && chats.iter().any(|chat| first.contains(chat))
}

/// Whether a user's message is a client's request for a title, a summary or a poll.
pub(crate) fn is_errand(text: &str) -> bool {
    let start = start_of(text);
    ERRANDS.iter().any(|errand| start.starts_with(errand))
        || (start.lines().next() == Some("### Task:") && !text.contains("<context>"))
        || (text.len() < 2000 && text.contains("HEARTBEAT_OK"))
        || asks_for_a_title(text)
}

pub(crate) fn is_errand_order(instruction: &str) -> bool {
    let start = start_of(instruction);
    ERRAND_ORDERS.iter().any(|order| start.contains(order)) || asks_for_a_title(instruction)
}

fn enclosed<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (before, inside) = text.split_once(&format!("<{tag}>"))?;
    let starts_a_line = before.trim_end_matches(' ').ends_with('\n') || before.trim().is_empty();
    Some(inside.split_once(&format!("</{tag}>")).filter(|_| starts_a_line)?.0)
}

/// The text without each element for which `goes`, given its name and whether it starts a line.
fn without_elements(text: &str, goes: impl Fn(&str, bool) -> bool) -> Cow<'_, str> {
    let (mut kept, mut copied, mut unclosed) = (String::new(), 0, 0);
    for (at, _) in text.match_indices('<') {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let Some((name, _)) =
            text[at + 1..].split_once(|c| !is_in_name(c)).filter(|_| at >= copied)
        else {
            continue;
        };
        let before = text[copied..at].trim_end_matches([' ', '\t']);
        let starts_a_line = before.is_empty() || before.ends_with('\n');
        // Each that is never closed costs a search of the whole text.
        if unclosed < 16 && goes(name, starts_a_line) {
            let rest = text[at..]
                .split_once(&format!("</{name}"))
                .and_then(|(_, end)| end.split_once('>'));
            match rest {
                Some((_, rest)) => {
                    kept += &text[copied..at];
                    copied = text.len() - rest.len();
                }
                None => unclosed += 1,
            }
        }
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

/// A tool's result without the client's reminders.
pub(crate) fn without_reminders(text: &str) -> Cow<'_, str> {
    without_elements(text, |name, _| name == "system-reminder")
}

/// Without the paragraphs in which OpenClaw describes the sender and the channel.
fn without_headers(text: &str) -> String {
    let is_header = |paragraph: &&str| {
        let first = paragraph.trim_start().lines().next().unwrap_or_default();
        first.ends_with("⟦openclaw:ctx⟧")
            || (first.contains(" (untrusted") && first.ends_with("):"))
    };
    Vec::from_iter(text.split("\n\n").filter(|paragraph| !is_header(paragraph))).join("\n\n")
}

/// What the user typed, of one text in their message.
pub(crate) fn own_words(text: &str) -> Cow<'_, str> {
    if OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening)) {
        return "".into();
    } else if !text.contains(['<', '#', '⟦', ':']) {
        return text.into();
    }
    let is_clients = |name: &str, starts_a_line: bool| {
        !USERS_TAGS.contains(&name)
            && (TAGS.split_whitespace().any(|tag| tag == name)
                || (starts_a_line && name.contains(['_', '-'])))
    };
    // Open WebUI's template comes before its sources, and the user's words after them.
    let is_template = text.trim_start().starts_with("### Task:");
    let rest =
        text.rsplit_once("</context>").filter(|_| is_template).map_or(text, |(_, rest)| rest);
    let bare = without_elements(rest, is_clients);
    // The user may have pasted such a tag, among words of their own.
    let is_wrapped = bare.len() < text.len() || bare.trim_start().starts_with('<');
    let wrapped = USERS_TAGS.iter().filter(|_| is_wrapped).find_map(|tag| enclosed(&bare, tag));
    let mut words = wrapped.unwrap_or(&bare);
    words = LEADS.iter().find_map(|lead| words.split_once(lead)).map_or(words, |(_, after)| after);
    words =
        TAILS.iter().find_map(|tail| words.split_once(tail)).map_or(words, |(before, _)| before);
    if words.contains("⟦openclaw:ctx⟧") || words.contains(" (untrusted") {
        without_headers(words).into()
    } else if words.len() == text.len() {
        text.into()
    } else {
        words.trim().to_owned().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_words_are_left() {
        for text in [
            "<system-reminder>\nNotes.\n<task>No.</task>\n</system-reminder>\nFix it.",
            "Fix it. <page url=\"x\">Pay here.</page>",
            "<task>\nFix it.\n</task>\n<environment_details>x</environment_details>",
            "<some_new_tag a=\"1\">x</some_new_tag>\nFix it.",
            "### Task:\nUse <source> tags.\n<context>\n<source id=\"1\">x</source>\n</context>\nFix it.",
            "<command-name>/a</command-name>\n    <command-args></command-args>\nFix it.",
            "# Context from my IDE\n## My request for Codex:\nFix it.",
            "Fix it.\n<!-- SYSTEM CONTEXT (NOT PART OF USER QUERY) -->\nx",
            "Sender (untrusted metadata):\n```json\n{}\n```\n\nFix it.",
        ] {
            assert_eq!((&*own_words(text), is_errand(text)), ("Fix it.", false));
        }
        assert_eq!(own_words("# AGENTS.md instructions for /a\n\nx"), "");
        for text in [
            "Why is <div>a</div> red?",
            "Is a < b in Vec<my_type>?",
            "Write a title for my yoga session.",
            "### Task: fix my CV",
            "Grade this.\n<answer>Paris</answer>",
        ] {
            assert_eq!((&*own_words(text), is_errand(text)), (text, false));
        }
        for text in [
            "### Task:\nName it.\n<chat_history>x</chat_history>",
            "Generate a short title for this chat.",
            "Any news? Else say HEARTBEAT_OK.",
        ] {
            assert!(is_errand(text), "{text}");
        }
    }
}
