//! Chats and notes, written a batch at a time, so that an import can be stopped and go on later.

use super::Imported;
use super::notes::{Seen, Sighting, marks};
use super::outline::{Digest, OWN_CHANGE, Outline, State, digest};
use crate::change::{Change, Content, Details, Ending, Event, How, Saying, Via, hex, random};
use crate::database::Link;
use crate::error::invalid;
use crate::verbs::chat::overhear::quotes_the_store;
use crate::{Error, Moment, Result, Role, Scope, limits};
use rayon::prelude::*;
use slotwise_embed::Purpose;
use slotwise_history::{Chat, Message, Notes, Part};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// A batch is written once it has this many bytes of text, or fewer if each must be embedded.
const BATCH_BYTES: usize = 2 << 20;
const EMBEDDED_BATCH_BYTES: usize = 32 << 10;
/// The search index takes in so many bytes at a time, which bounds the memory that it needs.
const INDEXED_BYTES: usize = 24 << 20;
/// So many of the parts that could not be read are named.
const FAULTS_SHOWN: usize = 5;

/// An import that is under way.
pub(super) struct Importer<'a> {
    scope: &'a Scope,
    progress: &'a dyn Fn(&Imported),
    /// It has the waiting changes too.
    outline: Outline,
    waiting: Vec<Link>,
    waiting_bytes: usize,
    unindexed_bytes: usize,
    counts: Imported,
    faults: Vec<String>,
    /// The files of notes that were read.
    files: HashSet<String>,
    /// The memories that they or the live branches have, and the turns that were found abandoned.
    present: HashSet<Digest>,
    abandoned: Vec<(String, Role)>,
}

/// A text in parts that a store takes.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(limits::TEXT_BYTES));
        (!piece.is_empty()).then_some(piece)
    })
    .filter(|piece| !piece.trim().is_empty())
}

/// The end of a name that is too long for a thread.
fn thread_name(name: &str) -> String {
    name[name.ceil_char_boundary(name.len().saturating_sub(limits::NAME_BYTES))..].to_owned()
}

/// A message with a UUID is the same one in a chat that was branched or resumed from its own.
fn id_of(chat: &Chat, message: &Message, part: usize) -> String {
    let is_uuid = message.id.len() == 36 && message.id.matches('-').count() == 4;
    let within = message
        .time
        .filter(|_| is_uuid)
        .map_or(chat.thread.clone(), |it| it.as_second().to_string());
    let name = digest(&[within.as_bytes(), message.id.as_bytes(), &(part as u64).to_be_bytes()]);
    format!("turn-{}", hex(&name[..8]))
}

impl<'a> Importer<'a> {
    pub(super) fn new(scope: &'a Scope, progress: &'a dyn Fn(&Imported)) -> Result<Self> {
        let outline =
            scope.store.with_database(|it| it.reading(|| Outline::read(it, &scope.name)))?;
        Ok(Self {
            scope,
            progress,
            outline,
            waiting: Vec::new(),
            waiting_bytes: 0,
            unindexed_bytes: 0,
            counts: Imported::default(),
            faults: Vec::new(),
            files: HashSet::new(),
            present: HashSet::new(),
            abandoned: Vec::new(),
        })
    }

    fn push(&mut self, id: String, by: Role, event: Event, content: Content) -> Result<()> {
        let via = (by == Role::User).then_some(Via::Relayed);
        let at = Moment::now();
        let change =
            Change { id, at, by, via, agent: None, resource: None, event, erases: Vec::new() };
        let bytes = content.text.len();
        let link = Link { change, content: Some(content) };
        self.outline.take(&link, bytes);
        limits::memories(self.outline.memories)?;
        self.waiting.push(link);
        self.waiting_bytes += bytes + size_of::<Link>();
        if self.waiting_bytes >= EMBEDDED_BATCH_BYTES
            && (self.waiting_bytes >= BATCH_BYTES || self.scope.store.embedder()?.has_vectors())
        {
            self.write()?;
        }
        Ok(())
    }

    fn remember(
        &mut self,
        id: String,
        by: Role,
        text: &str,
        time: Option<Moment>,
        thread: &str,
    ) -> Result<()> {
        let details = Details { thread: Some(thread_name(thread)), ..Details::default() };
        let content = Content { text: text.to_owned(), details, bytes: Vec::new() };
        self.counts.imported += 1;
        self.present.insert(digest(&[id.as_bytes()]));
        self.push(id, by, Event::Remembered(Saying { time, ..Saying::default() }), content)
    }

    fn change(&mut self, by: Role, event: Event) -> Result<()> {
        self.push(format!("{OWN_CHANGE}{}", hex(&random::<8>()?)), by, event, Content::default())
    }

    /// Retires a memory that its source no longer has.
    fn retire(&mut self, memory: String, by: Role) -> Result<()> {
        self.counts.retired += 1;
        let ending =
            Ending { memory, successor: None, how: How::Retired, time: None, valid_from: None };
        self.change(by, Event::Ended(ending))
    }

    /// Counts a memory that the scope has had before.
    fn meet(&mut self, memory: &str, state: State) {
        self.present.insert(digest(&[memory.as_bytes()]));
        match state {
            State::Forgotten => self.counts.forgotten += 1,
            _ => self.counts.already_there += 1,
        }
    }

    fn take_chat(&mut self, chat: &Chat) -> Result<()> {
        let abandoned_before = self.abandoned.len();
        let mut revived = Vec::new();
        for message in &chat.messages {
            let time = message.time.map(Moment::in_utc);
            let texts =
                message.said.iter().flat_map(|it| pieces(&it.text).map(|text| (it.role, text)));
            for (part, (role, text)) in texts.enumerate() {
                let role = Role::of(role);
                let id = id_of(chat, message, part);
                let state = self.outline.state(&id);
                let is_id = |word: &str| self.outline.state(word).is_some();
                if message.is_abandoned && state == Some(State::Current) {
                    self.abandoned.push((id, role));
                } else if message.is_abandoned
                    || (role == Role::Tool && quotes_the_store(text, is_id))
                {
                    self.counts.left_out += 1;
                } else if let Some(state) =
                    state.or_else(|| self.outline.was_heard(role, text, time?))
                {
                    self.meet(&id, state);
                    revived.extend((state == State::Dropped).then_some((id, role)));
                } else {
                    self.remember(id, role, text, time, &chat.thread)?;
                }
            }
        }
        // An export that does not have the branch which replaced them is only an older one.
        if self.abandoned.len() > abandoned_before {
            for (memory, role) in revived {
                self.change(role, Event::Restored { memory })?;
            }
        }
        Ok(())
    }

    fn take_notes(&mut self, file: &Notes) -> Result<()> {
        let role = Role::of(file.role);
        let path = thread_name(&file.name);
        let mut notes = Vec::new();
        for note in &file.notes {
            let time = note.day.map(Moment::of_day).or(file.modified.map(Moment::in_utc));
            let seen = |text: &'_ str| note.context_bytes.min(text.len());
            notes.extend(pieces(&note.text).map(|text| Seen {
                text,
                context_bytes: seen(text),
                time,
                line: note.line,
            }));
        }
        let known = self.outline.notes.recognise(&path, &notes);
        let state_of = |memory: &Option<(String, bool)>| self.outline.state(&memory.as_ref()?.0);
        let forgotten =
            notes.iter().zip(&known.memories).filter(|it| state_of(it.1) == Some(State::Forgotten));
        let forgotten = BTreeMap::from_iter(forgotten.map(|(note, _)| (note.text, note.line)));
        if !forgotten.is_empty() {
            let lines = BTreeSet::from_iter(forgotten.values()).into_iter().take(20);
            let lines = Vec::from_iter(lines.map(usize::to_string)).join(", ");
            tracing::warn!(
                "{path}: what seems to have been forgotten is left out, at line {lines}"
            );
        }

        let run = format!("note-{}{}", marks(&path), hex(&random::<4>()?));
        for (number, (note, memory)) in notes.iter().zip(known.memories).enumerate() {
            let id = format!("{run}-{number}-{}", note.context_bytes);
            // The file may say the same thing twice.
            let again =
                || Some((self.outline.notes.with_text(note.text, note.time)?.to_owned(), true));
            let Some((memory, is_here)) = memory.or_else(again) else {
                match forgotten.contains_key(note.text) {
                    true => self.counts.forgotten += 1,
                    false => self.remember(id, role, note.text, note.time, &path)?,
                }
                continue;
            };
            let state = self.outline.state(&memory).unwrap_or(State::Forgotten);
            self.meet(&memory, state);
            if !is_here {
                let saying = Saying { time: note.time, ..Saying::default() };
                let details = Details { thread: Some(path.clone()), ..Details::default() };
                self.push(
                    id,
                    role,
                    Event::Repeated { memory: memory.clone(), saying },
                    Content { details, ..Content::default() },
                )?;
            }
            if state == State::Dropped {
                self.change(role, Event::Restored { memory })?;
            }
        }
        if file.is_file {
            self.files.extend(known.earlier_paths.into_iter().chain([path]));
            for id in known.deletions {
                self.push(id, role, Event::Cleared, Content::default())?;
            }
        }
        Ok(())
    }

    pub(super) fn take(&mut self, part: Part) -> Result<()> {
        match part {
            Part::Chat(chat) => self.take_chat(&chat)?,
            Part::Notes(notes) => self.take_notes(&notes)?,
            Part::Fault(cause) => self.faults.push(cause),
        }
        (self.progress)(&self.counts);
        if self.unindexed_bytes >= INDEXED_BYTES {
            self.unindexed_bytes = 0;
            self.scope.index_what_was_appended()?;
        }
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        let Scope { store, name, .. } = self.scope;
        let mut links = std::mem::take(&mut self.waiting);
        self.unindexed_bytes += std::mem::take(&mut self.waiting_bytes);
        if links.is_empty() {
            return Ok(());
        }
        let embedder = store.embedder()?;
        links.iter_mut().par_bridge().try_for_each(|Link { change, content }| {
            if let (Event::Remembered(_), Some(content)) = (&change.event, content) {
                content.bytes = embedder.bytes(&content.text, Purpose::Memory)?;
            }
            Result::Ok(())
        })?;
        let vectors = links.iter().filter_map(|link| link.content.as_ref());
        self.unindexed_bytes += vectors.map(|content| content.bytes.len()).sum::<usize>();
        store.pool().writing(|database| {
            embedder.require_generation(database.generation()?)?;
            let mut head = database.head(name)?;
            if head != self.outline.head {
                links = self.outline.rebase(database, name, std::mem::take(&mut links))?;
            }
            for link in &links {
                head = database.append(name, head, link)?;
            }
            self.outline.head = head;
            database.set_head(name, head)
        })?;
        store.pool().after_write();
        (self.progress)(&self.counts);
        Ok(())
    }

    /// Retires the abandoned turns and the notes that have left all their files, and writes what waits.
    pub(super) fn finish(mut self) -> Result<Imported> {
        let notes = &self.outline.notes;
        let was_read =
            |seen: &Sighting| seen.file.as_ref().is_none_or(|file| self.files.contains(file));
        let read = notes.all.iter().filter(|seen| notes.sightings(&seen.memory).all(was_read));
        let mut missing = Vec::from_iter(read.map(|seen| (seen.memory.clone(), Role::Tool)));
        missing.append(&mut self.abandoned);
        for (memory, role) in missing {
            if !self.present.contains(&digest(&[memory.as_bytes()]))
                && self.outline.state(&memory) == Some(State::Current)
            {
                self.retire(memory, role)?;
            }
        }
        self.write()?;
        self.scope.index_what_was_appended()?;
        if self.faults.is_empty() {
            return Ok(self.counts);
        }
        Err(self.refusal())
    }

    fn refusal(&self) -> Error {
        let mut text = self.faults[..self.faults.len().min(FAULTS_SHOWN)].join("; ");
        if self.faults.len() > FAULTS_SHOWN {
            text += &format!("; and {} more", self.faults.len() - FAULTS_SHOWN);
        }
        if self.counts.imported > 0 {
            text += &format!(". The rest was imported: {} memories", self.counts.imported);
        }
        invalid(text)
    }
}
