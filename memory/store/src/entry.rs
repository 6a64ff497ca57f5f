//! One change, as a view holds it.

use crate::change::{Change, Content, Details, Event, Saying, Via};
use crate::{Moment, Role};
use jiff::Timestamp;
use slotwise_corpus::{Memory, Stored, Vector, mem0_ends};

/// A change.
pub(crate) struct Entry {
    /// Its index in the chain.
    pub(crate) place: usize,
    pub(crate) change: Change,
    pub(crate) text: String,
    pub(crate) details: Details,
    pub(crate) is_erased: bool,
    /// The change's own, until the owner confirms it.
    pub(crate) role: Role,
    pub(crate) via: Option<Via>,
    /// Whether this view's readers may not know of it.
    pub(crate) is_hidden: bool,
    /// Whether the thread that first said it has been forgotten.
    pub(crate) is_detached: bool,
    /// The end that an imported memory's own fields give, unless a change records it.
    pub(crate) kept_end: Option<Timestamp>,
}

impl Entry {
    /// As it was written. With no content, it is erased.
    pub(crate) fn new(place: usize, change: Change, content: Option<Content>) -> Self {
        let is_erased = content.is_none();
        let Content { text, details, .. } = content.unwrap_or_default();
        let fields = details.metadata.as_ref().map(ToString::to_string);
        let kept_end = fields.iter().flat_map(|fields| mem0_ends(fields)).flatten().min();
        Self {
            place,
            role: change.by,
            via: change.via,
            change,
            text,
            details,
            is_erased,
            is_hidden: false,
            is_detached: false,
            kept_end,
        }
    }

    pub(crate) fn id(&self) -> &str {
        &self.change.id
    }

    /// The memory that it said: its own id, or for a repeat that of the memory repeated.
    pub(crate) fn memory_id(&self) -> &str {
        match &self.change.event {
            Event::Repeated { memory, .. } => memory,
            _ => self.id(),
        }
    }

    pub(crate) fn role(&self) -> Role {
        self.role
    }

    pub(crate) fn is_proxied(&self) -> bool {
        matches!(self.change.event, Event::Proxied { .. })
    }

    /// What the proxy did, if it is a request.
    pub(crate) fn record(&self) -> Option<slotwise_context::Record> {
        let Event::Proxied { step, said } = &self.change.event else { return None };
        let wording = serde_json::from_str(&self.text).ok();
        Some(slotwise_context::Record { step: step.clone(), said: said.clone(), wording })
    }

    /// Its thread, if it is a turn or the repeat of one.
    pub(crate) fn thread_as_turn(&self) -> Option<&str> {
        self.change.event.saying().filter(|it| it.source.is_none() && it.made.is_none())?;
        self.details.thread.as_deref()
    }

    /// What came with it, if it is a memory.
    pub(crate) fn memory(&self) -> Option<&Saying> {
        if let Event::Remembered(saying) = &self.change.event { Some(saying) } else { None }
    }

    pub(crate) fn made(&self) -> Option<crate::Made> {
        self.memory()?.made
    }

    /// Its last moment. One that was replaced before it was imported has ended as it began.
    pub(crate) fn expires(&self) -> Option<Moment> {
        self.memory()?.expires.or_else(|| match self.kept_end? {
            never if never == Timestamp::MAX => None,
            replaced if replaced == Timestamp::MIN => Some(self.time()),
            end => Some(Moment::in_utc(end)),
        })
    }

    /// The expiry that a correction keeps.
    pub(crate) fn stated_expiry(&self) -> Option<Moment> {
        self.expires().filter(|_| self.kept_end != Some(Timestamp::MIN))
    }

    /// When the store came to know it.
    pub(crate) fn time(&self) -> Moment {
        let backdated = match &self.change.event {
            Event::Ended(ending) => ending.time,
            other => other.saying().and_then(|saying| saying.time),
        };
        backdated.unwrap_or(self.change.at)
    }

    /// As the reader takes it.
    pub(crate) fn to_memory(&self, vector: Option<Vector>) -> Memory {
        let time = self.time();
        let details = &self.details;
        Memory::from(Stored {
            id: self.id(),
            text: &self.text,
            epoch: time.epoch(),
            thread: details.thread.as_deref(),
            position: self.place as u64,
            authority: self.role().authority(),
            speaker: details.speaker.as_deref(),
            time: time.for_reader(),
            vector,
        })
    }
}
