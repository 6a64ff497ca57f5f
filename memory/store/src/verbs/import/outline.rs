//! The little that an import of history needs of a scope. It holds no text, so it stays small.

use super::notes::KnownNotes;
use crate::change::{Change, Event, hash};
use crate::database::{Database, Head, Link};
use crate::{Moment, Result, Role};
use std::collections::HashMap;

/// A live turn is written within this many seconds of the time that its transcript gives.
const HEARD_WITHIN: u64 = 120;

/// What tells texts apart while an import runs. It is never stored.
pub(super) type Digest = [u8; 16];

pub(super) fn digest(parts: &[&[u8]]) -> Digest {
    let whole = hash(parts);
    std::array::from_fn(|at| whole[at])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Current,
    /// An import found it missing from its source.
    Dropped,
    /// Someone has ended, restored or confirmed it, and so no import changes it.
    Decided,
    Forgotten,
}

/// A turn that the proxy or a hook wrote as it was said.
#[derive(Clone, Copy)]
struct Heard {
    epoch: u64,
    /// `None` if it is forgotten.
    text: Option<Digest>,
}

#[derive(Default)]
pub(super) struct Outline {
    pub(super) head: Head,
    pub(super) memories: usize,
    states: HashMap<Digest, State>,
    pub(super) notes: KnownNotes,
    /// By role and length.
    heard: HashMap<(u8, usize), Vec<Heard>>,
    heard_by_id: HashMap<Digest, (usize, Option<Digest>)>,
}

/// The ids of the changes with which an import drops a memory or takes it back start so.
pub(super) const OWN_CHANGE: &str = "import-";

fn key(id: &str) -> Digest {
    digest(&[id.as_bytes()])
}

impl Outline {
    /// The caller holds a transaction.
    pub(super) fn read(database: &Database, scope: &str) -> Result<Self> {
        let mut outline = Self::default();
        let mut place = 0;
        outline.head = database.all_links(scope, |link| {
            let bytes = match &link.content {
                Some(content) => content.text.len(),
                None => database.text_bytes(scope, place)?,
            };
            place += 1;
            outline.take(&link, bytes);
            Ok(())
        })?;
        Ok(outline)
    }

    /// Takes in what others wrote meanwhile, and gives those of our own changes that still stand.
    /// It has taken `ours` already.
    pub(super) fn rebase(
        &mut self,
        database: &Database,
        scope: &str,
        mut ours: Vec<Link>,
    ) -> Result<Vec<Link>> {
        let mut theirs = Vec::new();
        let reading = database.links(scope, self.head, |link| {
            theirs.push(link);
            Ok(())
        });
        // A conversation that goes on beside the import bears on nothing in it.
        let is_apart = |Link { change, content }: &Link| {
            content.is_some()
                && change.erases.is_empty()
                && !change.id.starts_with("turn-")
                && !change.id.starts_with("note-")
                && !matches!(
                    change.event,
                    Event::Ended(_) | Event::Restored { .. } | Event::Confirmed { .. }
                )
        };
        if reading.is_ok() && theirs.iter().all(is_apart) {
            return Ok(ours);
        }
        *self = Self::read(database, scope)?;
        ours.retain(|link| {
            let text = link.content.as_ref().map_or("", |content| &content.text);
            let stands = match &link.change.event {
                Event::Remembered(saying) => {
                    self.state(&link.change.id).is_none()
                        && !(link.change.id.starts_with("note-")
                            && self.notes.with_text(text, saying.time).is_some())
                }
                Event::Ended(ending) => self.state(&ending.memory) == Some(State::Current),
                Event::Restored { memory } => self.state(memory) == Some(State::Dropped),
                Event::Repeated { memory, .. } => {
                    self.state(memory).is_some_and(|it| it != State::Forgotten)
                }
                _ => true,
            };
            if stands {
                self.take(link, text.len());
            }
            stands
        });
        Ok(ours)
    }

    pub(super) fn take(&mut self, link: &Link, bytes: usize) {
        let Link { change, content } = link;
        self.notes.take(link, bytes);
        let text = content.as_ref().map(|content| content.text.as_str());
        let is_own = change.id.starts_with(OWN_CHANGE);
        let (memory, state) = match &change.event {
            Event::Remembered(saying) => {
                self.memories += usize::from(text.is_some());
                if saying.time.is_none() && saying.source.is_none() {
                    let text = text.map(|text| digest(&[text.as_bytes()]));
                    self.heard_by_id.insert(key(&change.id), (bytes, text));
                    self.hear(change, &change.id);
                }
                let state = if text.is_some() { State::Current } else { State::Forgotten };
                self.states.insert(key(&change.id), state);
                return;
            }
            Event::Repeated { memory, .. } => return self.hear(change, memory),
            Event::Ended(ending) if is_own => (&ending.memory, State::Dropped),
            Event::Restored { memory } if is_own => (memory, State::Current),
            Event::Ended(ending) => (&ending.memory, State::Decided),
            Event::Restored { memory } | Event::Confirmed { memory } => (memory, State::Decided),
            _ => return,
        };
        if let Some(known) = self.states.get_mut(&key(memory)).filter(|it| **it != State::Forgotten)
        {
            *known = state;
        }
    }

    fn hear(&mut self, change: &Change, memory: &str) {
        if let Some(&(bytes, text)) = self.heard_by_id.get(&key(memory)) {
            let heard = Heard { epoch: change.at.epoch(), text };
            self.heard.entry((change.by as u8, bytes)).or_default().push(heard);
        }
    }

    pub(super) fn state(&self, id: &str) -> Option<State> {
        self.states.get(&key(id)).copied()
    }

    /// Whether this turn was written as it was said, and if so whether it has been forgotten since.
    pub(super) fn was_heard(&self, role: Role, text: &str, time: Moment) -> Option<State> {
        let near = self.heard.get(&(role as u8, text.len()))?.iter();
        let mut near =
            near.filter(|it| it.epoch.abs_diff(time.epoch()) <= HEARD_WITHIN * 1_000_000);
        let own = digest(&[text.as_bytes()]);
        let found = near.find(|heard| heard.text.is_none_or(|text| text == own))?;
        Some(if found.text.is_some() { State::Decided } else { State::Forgotten })
    }
}
