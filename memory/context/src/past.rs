//! A chat that is over, read a message at a time.

use crate::message::Message;
use crate::{Said, Secrets};

/// Takes from each message what the proxy would keep of it.
#[derive(Debug, Default)]
pub struct PastChat(Secrets);

impl PastChat {
    /// `json` is the next message, as a request to OpenAI or Anthropic has it.
    pub fn read(&mut self, json: &str) -> Vec<Said> {
        Message::read(json, &mut self.0).said
    }
}
