//! A request's body, cut into messages and exchanges. What is kept is copied, never written anew.

use crate::message::{Kind, Message, Said};
use crate::tokens;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use slotwise_corpus::Authority;
use std::ops::Range;

/// A body that is in none of the three forms.
#[derive(Debug, thiserror::Error)]
#[error("it is not a request to a chat model: {0}")]
pub struct NotARequest(String);

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow)]
    messages: Option<&'a RawValue>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    previous_response_id: Option<&'a RawValue>,
    #[serde(borrow)]
    conversation: Option<&'a RawValue>,
}

pub struct Request<'a> {
    /// The body before its list of messages, and after.
    around: [&'a str; 2],
    /// Each message as it was written. For a bare `input`, that string.
    written: Vec<&'a str>,
    is_bare: bool,
    pub(crate) messages: Vec<Message>,
    /// The provider keeps the earlier part.
    pub(crate) is_continued: bool,
}

impl<'a> Request<'a> {
    pub fn parse(body: &'a str) -> Result<Self, NotARequest> {
        let fault = |error: serde_json::Error| NotARequest(error.to_string());
        if !body.trim_start().starts_with('{') {
            return Err(NotARequest("it is not a JSON object".into()));
        }
        let fields: Fields = serde_json::from_str(body).map_err(fault)?;
        let list = fields.messages.xor(fields.input).map(RawValue::get);
        let is_bare = fields.input.is_some_and(|input| input.get().starts_with('"'));
        let list = list
            .filter(|list| is_bare || list.starts_with('['))
            .ok_or_else(|| NotARequest("it needs a list of `messages`, or an `input`".into()))?;
        let written = if is_bare {
            vec![list]
        } else {
            serde_json::from_str::<Vec<&RawValue>>(list)
                .map_err(fault)?
                .into_iter()
                .map(RawValue::get)
                .collect()
        };
        // What cannot be read, such as half a surrogate pair, is protected as anything unknown is.
        let read = |written: &&str| {
            let value: Value = serde_json::from_str(written).unwrap_or_default();
            Message::read(&if is_bare { json!({"role": "user", "content": value}) } else { value })
        };
        let start = list.as_ptr().addr() - body.as_ptr().addr();
        Ok(Self {
            around: [&body[..start], &body[start + list.len()..]],
            messages: written.iter().map(read).collect(),
            written,
            is_bare,
            is_continued: fields.previous_response_id.or(fields.conversation).is_some(),
        })
    }

    /// Every visible text, in order.
    pub fn said(&self) -> impl DoubleEndedIterator<Item = &Said> {
        self.messages.iter().flat_map(|message| &message.said)
    }

    pub fn into_said(self) -> Vec<Said> {
        self.messages.into_iter().flat_map(|message| message.said).collect()
    }

    /// The user's last words, since the latest turn began.
    pub fn question(&self) -> Option<&str> {
        let since = self.messages[self.latest_turn()?..].iter().flat_map(|message| &message.said);
        since.rev().find(|said| said.role == Authority::User).map(|said| said.text.as_str())
    }

    pub(crate) fn latest_turn(&self) -> Option<usize> {
        self.messages.iter().rposition(|message| message.kind == Kind::Turn)
    }

    pub(crate) fn tokens(&self) -> usize {
        self.around.map(tokens::of_text).iter().sum::<usize>()
            + self.messages.iter().map(|message| message.tokens).sum::<usize>()
    }

    /// Each runs from the user's turns to the next ones. An instruction among them is no part of it.
    pub(crate) fn exchanges(&self) -> Vec<Range<usize>> {
        let mut exchanges = Vec::<Range<usize>>::new();
        let mut last_kind = Kind::Other;
        for (at, message) in self
            .messages
            .iter()
            .enumerate()
            .filter(|(_, message)| message.kind != Kind::Instruction)
        {
            match exchanges.last_mut() {
                Some(open) if message.kind != Kind::Turn || last_kind == Kind::Turn => {
                    open.end = at + 1
                }
                _ => exchanges.push(at..at + 1),
            }
            last_kind = message.kind;
        }
        exchanges
    }

    /// The body with only some of its messages, and a block of evidence just before the latest turn.
    pub(crate) fn rewritten(&self, goes: &[bool], block: &str) -> String {
        let evidence = json!({"role": "user", "content": block}).to_string();
        let latest = self.latest_turn();
        let bare =
            self.is_bare.then(|| format!(r#"{{"role":"user","content":{}}}"#, self.written[0]));
        let kept = self.written.iter().enumerate().filter(|(at, _)| !goes[*at]);
        let list = kept.flat_map(|(at, written)| {
            (Some(at) == latest)
                .then_some(&*evidence)
                .into_iter()
                .chain([bare.as_deref().unwrap_or(written)])
        });
        format!("{}[{}]{}", self.around[0], Vec::from_iter(list).join(","), self.around[1])
    }
}
