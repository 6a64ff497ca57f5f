//! What is new in a request and its reply.

use super::Planner;
use crate::exchange::{fingerprint_of, marks_of};
use crate::log::{Record, Step, Wording};
use crate::message::{Kind, Message};
use crate::{Reply, Said, Secrets};
use slotwise_corpus::Authority;

/// Of one request.
const MOST_TEXTS: usize = 1024;

/// What a store should keep of one request.
#[derive(Debug, Clone)]
pub struct Heard {
    pub record: Record,
    pub said: Vec<Said>,
    /// The texts of a turn that is only sent again, and so is kept already.
    pub resent: Vec<Said>,
    /// All the memories that the model was shown, in earlier turns too.
    pub shown: Vec<String>,
    secrets: Secrets,
}

impl Heard {
    /// A step with no wording, by which no request is ever known.
    pub(crate) fn of_step(step: Step, said: Vec<Said>) -> Self {
        Self {
            shown: step.evidence.clone(),
            record: Record { step, wording: None, said: Vec::new() },
            said,
            resent: Vec::new(),
            secrets: Secrets::default(),
        }
    }

    /// For a request that went as it came after all.
    pub fn unedited(mut self) -> Self {
        self.record.step.edits = 0;
        self
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let texts = self.said.iter().chain(&self.resent).map(|said| said.text.len());
        1024 + texts.chain(self.record.wording.as_ref().map(|it| it.lines.len())).sum::<usize>()
    }

    /// Adds the reply. The words of one that was cut off are not kept.
    pub fn end(&mut self, reply: &Reply) {
        let items = Vec::from_iter(reply.items.iter().map(ToString::to_string));
        let messages =
            Vec::from_iter(items.iter().map(|item| Message::read(item, &mut self.secrets)));
        self.record.step.marks.extend(marks_of(&messages).into_iter().chain(reply.mark));
        if reply.is_whole && self.record.wording.is_some() {
            if let Some(wording) = &mut self.record.wording {
                wording.reply = Some(fingerprint_of(&messages, Authority::Assistant));
            }
            let said = messages.into_iter().flat_map(|message| message.said);
            self.said.extend(said.filter(|said| said.role == Authority::Assistant));
        }
        self.secrets = Secrets::default();
    }
}

impl<'a> Planner<'a> {
    /// The nearest record before this request, and how many turns back it is.
    fn parent(&self) -> Option<(&'a Record, usize)> {
        let own =
            self.path.iter().rev().enumerate().find_map(|(back, record)| Some(((*record)?, back)));
        own.or_else(|| Some((self.continued?, usize::from(self.request.is_new_turn()))))
    }

    /// The records of this same place in the chat, which the user has edited or asked again.
    fn siblings(&self) -> impl Iterator<Item = &'a Record> + use<'a> {
        let (known, parent) = (self.known, self.parent().filter(|(_, back)| *back > 0));
        parent.into_iter().flat_map(move |(parent, _)| known.children(parent))
    }

    /// The memories of the branches that the user has left.
    pub(super) fn discarded(&self) -> Vec<&'a String> {
        let mut open = Vec::from_iter(self.siblings());
        let mut said = Vec::new();
        while let Some(record) = open.pop().filter(|_| said.len() + open.len() < MOST_TEXTS) {
            said.extend(record.said.iter().chain([&record.step.name]));
            open.extend(self.known.children(record));
        }
        said
    }

    /// The messages that no earlier request had.
    fn new_messages(&self) -> &'a [Message<'a>] {
        let Some(latest) = self.request.exchanges.last() else { return &[] };
        let messages = self.request.messages_of(latest);
        let marks = marks_of(messages);
        let was_heard = self.parent().is_some_and(|(_, back)| back == 0)
            || marks
                .iter()
                .filter_map(|&mark| self.known.marked(mark))
                .any(|it| it.wording.is_none());
        let is_output = |message: &Message| message.kind == Kind::Output;
        let end =
            messages.iter().rposition(|message| !is_output(message)).map_or(0, |last| last + 1);
        let start = messages[..end].iter().rposition(is_output).filter(|_| was_heard);
        &messages[start.map_or(0, |last| last + 1)..end]
    }

    pub(super) fn heard(&self, step: Step, lines: String) -> Option<Heard> {
        let turn = self.request.exchanges.last()?.turn;
        let parent = self.parent();
        let siblings = || self.siblings();
        // Only its length tells a forgotten turn that is sent again from a new one in its place.
        let has_length = |bytes| {
            let mut said = self.new_messages().iter().flat_map(|message| &message.said);
            said.any(|said| said.text.len() == bytes)
        };
        let is_forgotten = |it: &Record| {
            let id = it.said.first().filter(|id| !self.memories.may_show(id));
            id.is_some_and(|id| self.memories.forgotten_bytes(id).is_none_or(has_length))
        };
        let is_withheld = siblings().any(is_forgotten);
        let is_same = |sibling: &Record| sibling.wording.as_ref().is_some_and(|it| it.turn == turn);
        // The user asked for another reply, and did not say it again.
        let is_retry = self.request.is_new_turn() && siblings().any(is_same);
        // Chats that share only their opening are different chats.
        let is_fork = |(parent, back): &(&Record, usize)| {
            *back > 0
                && self.continued.is_none()
                && parent.step.parent.is_none()
                && !is_retry
                && siblings().any(|sibling| sibling.wording.is_some())
        };
        let thread = parent.filter(|parent| !is_fork(parent)).map(|(it, _)| it.step.thread.clone());
        let step = Step {
            thread: thread.unwrap_or_else(|| format!("chat-{:.8}", step.name)),
            parent: parent.map(|(parent, back)| (parent.step.name.clone(), back)),
            marks: self
                .request
                .continues
                .filter(|_| self.request.has_conversation)
                .into_iter()
                .collect(),
            ..step
        };
        // Only a turn's first step is found by its words.
        let wording =
            Wording { turn: if step.opens_a_turn() { turn } else { 0 }, reply: None, lines };
        let said = self.new_messages().iter().flat_map(|message| &message.said);
        let said = said
            .filter(|said| said.text.len() <= self.terms.text_bytes && !is_withheld)
            .take(MOST_TEXTS);
        let shown = self.edits.evidence.values().flat_map(|insertion| insertion.ids);
        Some(Heard {
            said: said.clone().filter(|_| !is_retry).cloned().collect(),
            resent: said.filter(|_| is_retry).cloned().collect(),
            shown: shown.cloned().collect(),
            record: Record { step, wording: (!is_withheld).then_some(wording), said: Vec::new() },
            secrets: self.request.secrets.clone(),
        })
    }
}
