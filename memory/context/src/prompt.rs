//! For a client that shows only its prompts, one at a time, and keeps its history itself.

use crate::edits::Edits;
use crate::log::{Known, Log, Record, Step};
use crate::message::Message;
use crate::selection::{Room, Texts};
use crate::{Evidence, Heard, Said, Secrets, evidence};
use slotwise_corpus::Authority;

/// What the user typed, with no secret and nothing that the client put in. `None` if that is nothing.
pub fn typed_words(prompt: &str) -> Option<String> {
    let json = serde_json::Value::from(prompt).to_string();
    Message::read(&json, &mut Secrets::default()).said.pop().map(|said| said.text)
}

/// Memories in the proxy's block.
#[derive(Debug, Clone)]
pub struct Quotation {
    pub ids: Vec<String>,
    /// `None` if there is no memory to quote.
    pub block: Option<String>,
}

impl Quotation {
    fn of(pieces: &[&Evidence]) -> Self {
        let block = || evidence::block(&evidence::lines(pieces)).trim_end().to_owned();
        Self {
            ids: pieces.iter().map(|piece| piece.id.clone()).collect(),
            block: (!pieces.is_empty()).then(block),
        }
    }
}

/// The steps of a conversation that its model still sees.
pub struct Window<'a> {
    thread: &'a str,
    /// The newest first.
    records: Vec<&'a Record>,
}

impl<'a> Window<'a> {
    /// All since the thread's last empty window.
    pub fn of(log: &'a Log, thread: &'a str) -> Self {
        let known = Known { log, pending: &[] };
        let records = log.last_of(thread).into_iter().flat_map(|last| known.line(last));
        Self { thread, records: records.collect() }
    }

    /// For a conversation that is new, or whose history the client has dropped.
    pub fn empty(thread: &'a str) -> Self {
        Self { thread, records: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The ids of the user's turns, the newest first.
    pub fn turns(&self) -> impl Iterator<Item = &'a String> {
        self.records.iter().flat_map(|record| &record.said)
    }

    fn seen(&self) -> Vec<&'a String> {
        let quoted = self.records.iter().flat_map(|record| &record.step.evidence);
        quoted.chain(self.turns()).collect()
    }

    /// What the proxy would choose for one turn, in about this many tokens.
    pub fn quote_best(&self, found: &[Evidence], tokens: usize) -> Quotation {
        let edits = Edits { goes: Vec::new(), evidence: Default::default() };
        let room = Room { answering: tokens, all: 0, left: 2 * tokens };
        Quotation::of(&Texts::default().select(found, &edits, &self.seen(), room).pieces)
    }

    /// Each of these that the model has not seen and that fits.
    pub fn quote_all(&self, found: &[Evidence], mut tokens: usize) -> Quotation {
        let seen = self.seen();
        let mut pieces = Vec::new();
        for piece in found.iter().filter(|piece| !seen.contains(&&piece.id)) {
            if let Some(left) = tokens.checked_sub(piece.tokens_beside(&pieces)) {
                pieces.push(piece);
                tokens = left;
            }
        }
        Quotation::of(&pieces)
    }

    /// What a store keeps of the next step, under this random name.
    pub fn next(&self, name: String, quoted: &Quotation, words: Option<String>) -> Heard {
        let step = Step {
            name,
            thread: self.thread.to_owned(),
            parent: self.records.first().map(|last| (last.step.name.clone(), 1)),
            evidence: quoted.ids.clone(),
            ..Step::default()
        };
        Heard::of_step(step, Vec::from_iter(words.map(|text| Said { role: Authority::User, text })))
    }
}
