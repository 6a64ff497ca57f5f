//! What was said in this export, transcript or folder of notes?
//!
//! It reads one chat at a time, so that a file of any size takes little memory. Secrets and injected
//! text are left out, as the proxy leaves them out.

mod blocks;
mod branches;
mod chatgpt;
mod claude;
mod claude_code;
mod files;
mod format;
mod graph;
mod json;
mod markdown;

pub use files::{Outcome, read};

use jiff::Timestamp;
use jiff::civil::Date;
use slotwise_context::Said;
use slotwise_corpus::Authority;

/// One thing that was read.
#[derive(Debug)]
pub enum Part {
    Chat(Chat),
    Notes(Notes),
    /// Why a file, or a chat of it, could not be read. The rest is read all the same.
    Fault(String),
}

#[derive(Debug)]
pub struct Chat {
    /// The product's name and its id for the chat.
    pub thread: String,
    pub messages: Vec<Message>,
}

#[derive(Debug)]
pub struct Message {
    /// The same in every export of its chat.
    pub id: String,
    pub time: Option<Timestamp>,
    /// Empty if it had only instructions, injected text, reasoning, calls or pictures.
    pub said: Vec<Said>,
    /// Whether an edit or a retry took its place.
    pub is_abandoned: bool,
}

/// All that a file states. Its notes have no ids.
#[derive(Debug)]
pub struct Notes {
    /// The file's whole path, or else what messages call it.
    pub name: String,
    /// Whether it lies on disk, perhaps in a zip file, where a later import may find it changed.
    pub is_file: bool,
    pub modified: Option<Timestamp>,
    pub role: Authority,
    pub notes: Vec<Note>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Note {
    /// With the headings that it stands under.
    pub text: String,
    /// How many of its first bytes those take.
    pub context_bytes: usize,
    pub day: Option<Date>,
    /// Its line in the file, from 1.
    pub line: usize,
}
