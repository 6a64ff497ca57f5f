//! What held when, and what the store believed when.

use crate::Moment;
use crate::change::{Ending, Event, How};
use crate::quotes::{Rest, is_same_sentence, parts_stating};
use crate::view::{Category, Entry, View};
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;

/// Whether a memory holds at the time that was asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Current,
    /// Another memory has taken its place.
    Superseded,
    /// It was ended with nothing in its place.
    Retired,
    Expired,
    /// It is not true yet.
    Upcoming,
    /// A turn, a fact of which no longer holds. An ordinary reading gives the rest of it as current.
    Outdated,
    /// Only in a case file.
    Forgotten,
}

impl Status {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Superseded => "superseded",
            Self::Retired => "retired",
            Self::Expired => "expired",
            Self::Upcoming => "upcoming",
            Self::Outdated => "outdated",
            Self::Forgotten => "forgotten",
        }
    }
}

/// A point on both axes of time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct When {
    valid_at: Option<Moment>,
    known_at: Option<Moment>,
    pub(crate) now: Moment,
    /// Whether an outdated turn is given whole.
    pub(crate) is_history: bool,
}

impl When {
    pub(crate) fn new(
        valid_at: Option<Moment>,
        known_at: Option<Moment>,
        now: Option<Moment>,
    ) -> Self {
        let now = now.unwrap_or_else(Moment::now);
        Self { valid_at: valid_at.or(known_at), known_at, now, is_history: false }
    }

    pub(crate) fn with_history(self, is_history: bool) -> Self {
        Self { is_history, ..self }
    }

    pub(crate) fn present() -> Self {
        Self::new(None, None, None)
    }

    /// The present, whatever was asked about.
    pub(crate) fn today(&self) -> Self {
        Self { valid_at: None, known_at: None, ..*self }
    }

    pub(crate) fn is_present(&self) -> bool {
        self.valid_at.is_none()
    }

    pub(crate) fn knows(&self, entry: &Entry) -> bool {
        self.known_at.is_none_or(|known_at| entry.time().is_by(known_at))
    }

    /// In the present, whatever was not given a date holds at once, whatever any clock says.
    fn has_reached(&self, valid_from: Option<Moment>, entry: &Entry) -> bool {
        match self.valid_at {
            Some(valid_at) => valid_from.unwrap_or(entry.time()).is_by(valid_at),
            None => valid_from.is_none_or(|from| from.is_by(self.now)),
        }
    }
}

impl View {
    /// The endings of a memory that are known and not undone, with their changes.
    pub(crate) fn endings<'a>(
        &'a self,
        memory: &'a Entry,
        when: &When,
    ) -> Vec<(&'a Entry, &'a Ending)> {
        let mut endings = Vec::new();
        for entry in self.later(memory).filter(|entry| when.knows(entry)) {
            match &entry.change.event {
                Event::Ended(ending) if ending.memory == memory.id() => {
                    endings.push((entry, ending))
                }
                Event::Restored { .. } => endings.clear(),
                _ => {}
            }
        }
        endings
    }

    /// The turn that a fact, or a repeat of one, quotes.
    pub(crate) fn turn_of(&self, saying: &Entry) -> Option<&Entry> {
        self.living(&saying.change.event.saying()?.source.as_ref()?.turn)
    }

    /// The facts that quote a turn, each with the span of its quote.
    pub(crate) fn facts_of<'a>(
        &'a self,
        turn: &'a Entry,
    ) -> impl Iterator<Item = (&'a Entry, [usize; 2])> {
        self.later(turn).filter_map(|entry| {
            let span = entry
                .change
                .event
                .saying()?
                .source
                .as_ref()
                .filter(|source| source.turn == turn.id())?
                .span;
            let id = entry.memory_id();
            Some((self.living(id)?, span))
        })
    }

    /// A fact rests on the first of its turns that has not ended, and ends with the last. This is
    /// that turn, and the span of the quote there.
    pub(crate) fn source_of<'a>(
        &'a self,
        fact: &'a Entry,
        when: &When,
    ) -> Option<(&'a Entry, [usize; 2])> {
        fact.memory()?.source.as_ref()?;
        let source = |saying: &'a Entry| {
            Some((self.turn_of(saying)?, saying.change.event.saying()?.source.as_ref()?.span))
        };
        let counts = |saying: &&Entry| saying.voice() >= fact.voice() && when.knows(saying);
        let mut sources = self.sayings(fact).filter(counts).filter_map(source);
        let standing = sources.find(|(turn, _)| self.ended(turn, when).is_none());
        standing.or_else(|| self.sayings(fact).find_map(source))
    }

    pub(crate) fn support_of<'a>(&'a self, fact: &'a Entry, when: &When) -> Option<&'a Entry> {
        Some(self.source_of(fact, when)?.0)
    }

    fn ended(&self, memory: &Entry, when: &When) -> Option<Status> {
        let endings = self.endings(memory, when).into_iter();
        let in_force = endings.filter(|(entry, ending)| {
            ending.how == How::Withdrawn
                || (ending.how == How::Resolved && when.is_present())
                || when.has_reached(ending.valid_from, entry)
        });
        in_force
            .map(|(_, ending)| ending.successor.is_some())
            .max()
            .map(|is_replaced| if is_replaced { Status::Superseded } else { Status::Retired })
    }

    /// The ended facts of a turn. A weaker fact, or a weaker ending, says nothing about it.
    pub(crate) fn ended_facts<'a>(
        &'a self,
        turn: &'a Entry,
        when: &'a When,
    ) -> impl Iterator<Item = (&'a Entry, [usize; 2])> {
        self.facts_of(turn).filter(move |(fact, _)| {
            fact.role() >= turn.role()
                && self.ended(fact, when).is_some()
                && self.endings(fact, when).iter().any(|(by, _)| by.voice() >= turn.voice())
        })
    }

    /// The spans of a turn that its ended facts stood for.
    fn cuts(&self, turn: &Entry, when: &When) -> Vec<[usize; 2]> {
        let ended = self.ended_facts(turn, when);
        ended.flat_map(|(fact, span)| parts_stating(&turn.text, span, &fact.text)).collect()
    }

    /// What an outdated turn still says.
    pub(crate) fn rest_of(&self, turn: &Entry, when: &When) -> Rest {
        Rest::new(&turn.text, self.cuts(turn, when))
    }

    /// Whether a fact is the very words that another fact's ending has cut from their turn.
    fn is_cut(&self, fact: &Entry, when: &When) -> bool {
        self.source_of(fact, when).is_some_and(|(turn, [start, end])| {
            let is_quote =
                || turn.text.get(start..end).is_some_and(|it| is_same_sentence(it, &fact.text));
            self.cuts(turn, when).iter().any(|cut| cut[0] < end && start < cut[1])
                && (is_quote() || self.is_verbatim(fact, when))
        })
    }

    /// A summary holds only while all that it sums up does.
    fn has_lost_a_source(&self, memory: &Entry, when: &When) -> bool {
        let summary = memory.memory().filter(|saying| saying.made == Some(crate::Made::Summary));
        let mut sources =
            summary.into_iter().flat_map(|it| &it.made_from).filter_map(|id| self.entry(id));
        sources.any(|turn| turn.made().is_some() || self.status(turn, when) != Status::Current)
    }

    pub(crate) fn status(&self, memory: &Entry, when: &When) -> Status {
        let Some(saying) = memory.memory().filter(|_| !memory.is_erased) else {
            return Status::Forgotten;
        };
        if let Some(ended) =
            self.ended(memory, when).or_else(|| self.ended(self.support_of(memory, when)?, when))
        {
            ended
        } else if memory
            .expires()
            .is_some_and(|last| !when.valid_at.unwrap_or(when.now).is_by(last))
        {
            Status::Expired
        } else if !when.has_reached(saying.valid_from, memory) {
            Status::Upcoming
        } else if self.is_cut(memory, when) || self.has_lost_a_source(memory, when) {
            Status::Superseded
        } else if self.ended_facts(memory, when).next().is_some() {
            Status::Outdated
        } else {
            Status::Current
        }
    }

    /// Whether an ordinary reading may return it. An outdated turn stays while it says anything else.
    pub(crate) fn holds(&self, memory: &Entry, when: &When) -> bool {
        when.knows(memory)
            && match self.status(memory, when) {
                Status::Current => true,
                Status::Outdated => self.rest_of(memory, when).says_something(),
                _ => false,
            }
    }

    pub(crate) fn start_if_upcoming(&self, memory: &Entry) -> Option<Moment> {
        memory.memory()?.valid_from.filter(|from| !from.is_by(Moment::now()))
    }

    /// Each time that it was said: first its own change, and then its repeats.
    pub(crate) fn sayings<'a>(&'a self, memory: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let is_repeat = |entry: &&Entry| {
            !entry.is_erased
                && matches!(&entry.change.event, Event::Repeated { memory: of, .. } if of == memory.id())
        };
        [memory].into_iter().chain(self.later(memory).filter(is_repeat))
    }

    /// Whether the memory at a place was said at a time that passes a test.
    pub(crate) fn was_said_at(&self, place: usize, test: impl Fn(Moment) -> bool) -> bool {
        test(self.entries.time(place))
            || (!self.stands_alone(place)
                && self.sayings(&self.entries[place]).any(|saying| test(saying.time())))
    }

    /// When it was last said with its own authority. A weaker repeat must not make old words the newest.
    pub(crate) fn last_saying<'a>(&'a self, memory: &'a Entry) -> &'a Entry {
        let sayings = self.sayings(memory).filter(|saying| saying.role() >= memory.role());
        sayings.min_by_key(|saying| Reverse(saying.time().epoch())).unwrap_or(memory)
    }

    pub(crate) fn is_pinned(&self, memory: &Entry) -> bool {
        let pin = |entry: &Entry| {
            if let Event::Pinned { pinned, .. } = entry.change.event { Some(pinned) } else { None }
        };
        self.later(memory).rev().find_map(pin).unwrap_or(false)
    }

    /// The memories that are pinned, the newest pin first. One may come twice.
    pub(crate) fn pinned(&self) -> impl Iterator<Item = &Entry> {
        let named =
            self.in_category(Category::Pin).rev().filter_map(|entry| match &entry.change.event {
                Event::Pinned { memory, .. } => self.living(memory),
                _ => None,
            });
        named.filter(|memory| self.is_pinned(memory))
    }
}
