//! What held when, and what the store believed when.

use crate::Moment;
use crate::change::{Ending, Event, How, Kind, Role};
use crate::view::{Entry, View};
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;

/// The most guessed conflicts that a result lists.
const GUESSES_SHOWN: usize = 3;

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
    /// A turn, a fact of which no longer holds.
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

/// What a result is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TreatAs {
    Current,
    Historical,
    /// Context for another result.
    Related,
    /// A rule of the user's, to keep.
    Constraint,
    /// It is in an open conflict with a memory of other authority.
    Disputed,
    /// A newer memory is likely to replace it. That is a guess, for this question alone.
    Doubtful,
}

impl TreatAs {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Historical => "historical",
            Self::Related => "related",
            Self::Constraint => "constraint",
            Self::Disputed => "disputed",
            Self::Doubtful => "doubtful",
        }
    }
}

/// What one memory is to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RelationKind {
    Supersedes,
    SupersededBy,
    ConflictsWith,
    /// A guess, as the next one is.
    MayRestate,
    MayBeRestatedBy,
    FactOf,
    /// The newer memory that makes a result doubtful.
    DoubtedBy,
}

/// A link to another memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Relation {
    pub kind: RelationKind,
    pub id: String,
    /// The id to `resolve`, if it is a conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<String>,
}

/// A point on both axes of time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct When {
    valid_at: Option<Moment>,
    known_at: Option<Moment>,
    pub(crate) now: Moment,
}

impl When {
    pub(crate) fn new(
        valid_at: Option<Moment>,
        known_at: Option<Moment>,
        now: Option<Moment>,
    ) -> Self {
        Self { valid_at: valid_at.or(known_at), known_at, now: now.unwrap_or_else(Moment::now) }
    }

    pub(crate) fn present() -> Self {
        Self::new(None, None, None)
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

    /// The facts that quote a turn, each with the length of its quote.
    pub(crate) fn facts_of<'a>(
        &'a self,
        turn: &'a Entry,
    ) -> impl Iterator<Item = (&'a Entry, usize)> {
        self.later(turn).filter_map(|entry| {
            let [start, end] = entry
                .change
                .event
                .saying()?
                .source
                .as_ref()
                .filter(|source| source.turn == turn.id())?
                .span;
            let id = entry.memory_id();
            Some((self.living(id)?, end.saturating_sub(start)))
        })
    }

    /// A fact rests on the first of its turns that has not ended, and ends with the last.
    fn support_of<'a>(&'a self, fact: &'a Entry, when: &When) -> Option<&'a Entry> {
        let first = self.turn_of(fact)?;
        let sayings =
            self.sayings(fact).filter(|saying| saying.role() >= fact.role() && when.knows(saying));
        let mut turns = sayings.filter_map(|saying| self.turn_of(saying));
        turns.find(|turn| self.ended(turn, when).is_none()).or(Some(first))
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

    /// The ended facts of a turn. A weaker fact says nothing about it.
    fn ended_facts<'a>(
        &'a self,
        turn: &'a Entry,
        when: &'a When,
    ) -> impl Iterator<Item = (&'a Entry, usize)> {
        self.facts_of(turn)
            .filter(move |(fact, _)| fact.role() >= turn.role() && self.ended(fact, when).is_some())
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
        } else if self.ended_facts(memory, when).next().is_some() {
            Status::Outdated
        } else {
            Status::Current
        }
    }

    /// Whether an ordinary reading may return it. An outdated turn stays while most of it stands.
    pub(crate) fn holds(&self, memory: &Entry, when: &When) -> bool {
        when.knows(memory)
            && match self.status(memory, when) {
                Status::Current => true,
                Status::Outdated => {
                    2 * self.ended_facts(memory, when).map(|fact| fact.1).sum::<usize>()
                        < memory.text.len()
                }
                _ => false,
            }
    }

    /// Each time that it was said: first its own change, and then its repeats.
    pub(crate) fn sayings<'a>(&'a self, memory: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let is_repeat = |entry: &&Entry| {
            !entry.is_erased
                && matches!(&entry.change.event, Event::Repeated { memory: of, .. } if of == memory.id())
        };
        [memory].into_iter().chain(self.later(memory).filter(is_repeat))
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
        let named = self.entries.iter().rev().filter_map(|entry| match &entry.change.event {
            Event::Pinned { memory, .. } => self.living(memory),
            _ => None,
        });
        named.filter(|memory| self.is_pinned(memory))
    }

    /// The older and the newer memory of a conflict that is open, and whether it is a dispute.
    pub(crate) fn open_conflict(&self, entry: &Entry, when: &When) -> Option<([&Entry; 2], bool)> {
        let Event::Conflict { older, newer, disputed } = &entry.change.event else { return None };
        let both = [self.living(older)?, self.living(newer)?];
        let is_resolved = self.later(entry).any(|resolution| when.knows(resolution));
        (!is_resolved && both.iter().all(|memory| self.holds(memory, when)))
            .then_some((both, *disputed))
    }

    pub(crate) fn relations(&self, memory: &Entry, when: &When) -> Vec<Relation> {
        let link = |kind, other: &Entry, conflict: Option<&Entry>| Relation {
            kind,
            id: other.id().to_owned(),
            conflict: conflict.map(|entry| entry.id().to_owned()),
        };
        let turn = self.support_of(memory, when);
        let ended = [memory]
            .into_iter()
            .chain(turn)
            .chain(self.ended_facts(memory, when).map(|fact| fact.0));
        let successors = ended
            .flat_map(|ended| self.endings(ended, when))
            .filter_map(|(_, ending)| self.living(ending.successor.as_ref()?));
        let mut relations = Vec::from_iter(
            successors.map(|successor| link(RelationKind::SupersededBy, successor, None)),
        );
        relations.extend(
            self.replaced_by(memory, when).map(|old| link(RelationKind::Supersedes, old, None)),
        );
        let mut guesses = 0;
        for entry in self.later(memory).rev() {
            let Some(([older, newer], disputed)) = self.open_conflict(entry, when) else {
                continue;
            };
            guesses += usize::from(!disputed);
            let (guess, other) = if older.id() == memory.id() {
                (RelationKind::MayBeRestatedBy, newer)
            } else {
                (RelationKind::MayRestate, older)
            };
            relations.extend((disputed || guesses <= GUESSES_SHOWN).then(|| {
                link(if disputed { RelationKind::ConflictsWith } else { guess }, other, Some(entry))
            }));
        }
        relations.extend(turn.map(|turn| link(RelationKind::FactOf, turn, None)));
        relations.dedup();
        relations
    }

    /// The memories whose place this one has taken.
    pub(crate) fn replaced_by<'a>(
        &'a self,
        memory: &'a Entry,
        when: &'a When,
    ) -> impl Iterator<Item = &'a Entry> {
        self.later(memory).filter_map(move |entry| {
            let Event::Ended(ending) = &entry.change.event else { return None };
            let old = self.living(&ending.memory).filter(|old| old.id() != memory.id())?;
            self.endings(old, when)
                .iter()
                .any(|standing| standing.0.id() == entry.id())
                .then_some(old)
        })
    }

    pub(crate) fn describe(&self, memory: &Entry, when: &When) -> crate::Item {
        let status = self.status(memory, when);
        let relations = self.relations(memory, when);
        let kind = memory.memory().and_then(|saying| saying.kind);
        let treat_as = match status {
            Status::Current
                if relations
                    .iter()
                    .any(|relation| relation.kind == RelationKind::ConflictsWith) =>
            {
                TreatAs::Disputed
            }
            Status::Current if kind == Some(Kind::Constraint) && memory.role() == Role::User => {
                TreatAs::Constraint
            }
            // What held then and no longer does must not pass for today's.
            Status::Current
                if !when.is_present()
                    && !self.holds(memory, &When { valid_at: None, known_at: None, ..*when }) =>
            {
                TreatAs::Historical
            }
            Status::Current => TreatAs::Current,
            Status::Upcoming => TreatAs::Related,
            _ => TreatAs::Historical,
        };
        crate::Item {
            id: memory.id().to_owned(),
            text: memory.text.clone(),
            passage: None,
            score: None,
            status,
            authority: memory.role(),
            time: memory.time(),
            last_said: self
                .sayings(memory)
                .skip(1)
                .filter(|repeat| when.knows(repeat))
                .map(Entry::time)
                .max_by_key(|time| time.epoch()),
            treat_as,
            actionable: memory.role() == Role::User
                && status == Status::Current
                && treat_as != TreatAs::Historical,
            relations,
            kind,
            pinned: self.is_pinned(memory),
            speaker: memory.details.speaker.clone(),
            thread: memory.details.thread.clone(),
        }
    }
}
