//! Chats and notes, written a batch at a time, so that an import can be stopped and go on later.

use super::Imported;
use super::notes::find_forgotten;
use super::outline::{KnownNote, OWN_CHANGE, Outline, State, digest, digest_of_note};
use crate::change::{Change, Content, Details, Ending, Event, How, Saying, Via, hex, random};
use crate::database::Link;
use crate::error::invalid;
use crate::verbs::overhear::quotes_the_store;
use crate::{Error, Moment, Result, Role, Scope, limits};
use rayon::prelude::*;
use slotwise_embed::Purpose;
use slotwise_history::{Chat, Message, Notes, Part};
use std::collections::HashSet;

/// A batch is written once it has this many bytes of text, or fewer if each must be embedded.
const BATCH_BYTES: usize = 2 << 20;
const EMBEDDED_BATCH_BYTES: usize = 32 << 10;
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
    counts: Imported,
    faults: Vec<String>,
    /// The files that were read, and the ids of the notes that they have.
    files: HashSet<String>,
    present: HashSet<String>,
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
            counts: Imported::default(),
            faults: Vec::new(),
            files: HashSet::new(),
            present: HashSet::new(),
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

    /// Counts a memory that the scope has had before, and takes it back if an import had retired it.
    fn meet(&mut self, memory: String, by: Role, state: State) -> Result<()> {
        match state {
            State::Forgotten => self.counts.forgotten += 1,
            _ => self.counts.already_there += 1,
        }
        if state == State::Dropped { self.change(by, Event::Restored { memory }) } else { Ok(()) }
    }

    fn take_chat(&mut self, chat: &Chat) -> Result<()> {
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
                    self.retire(id, role)?;
                } else if message.is_abandoned
                    || (role == Role::Tool && quotes_the_store(text, is_id))
                {
                    self.counts.left_out += 1;
                } else if let Some(state) =
                    state.or_else(|| self.outline.was_heard(role, text, time?))
                {
                    self.meet(id, role, state)?;
                } else {
                    self.remember(id, role, text, time, &chat.thread)?;
                }
            }
        }
        Ok(())
    }

    fn take_notes(&mut self, file: &Notes) -> Result<()> {
        let role = Role::of(file.role);
        let time = |day: Option<_>| day.map(Moment::of_day).or(file.modified.map(Moment::in_utc));
        let notes =
            file.notes.iter().flat_map(|note| pieces(&note.text).map(move |text| (text, note)));
        let notes = Vec::from_iter(notes.map(|(text, note)| (text, time(note.day), note.line)));
        let find = |outline: &Outline, text, time| {
            outline.note_by_text.get(&digest_of_note(text, time)).copied()
        };
        let mut known = Vec::from_iter(notes.iter().map(|it| find(&self.outline, it.0, it.1)));
        // Two bytes of a hash tell a scope's files apart, and confirm no guess at a path.
        let mark = hex(&digest(&[file.name.as_bytes()])[..2]);
        find_forgotten(
            &self.outline,
            &mark,
            &Vec::from_iter(notes.iter().map(|it| it.0.len())),
            &mut known,
        );
        let known =
            Vec::from_iter(known.into_iter().map(|at| Some(self.outline.notes[at?].id.clone())));
        let is_forgotten = |id: &Option<String>| {
            id.as_ref().and_then(|id| self.outline.state(id)) == Some(State::Forgotten)
        };
        let forgotten =
            Vec::from_iter(notes.iter().zip(&known).filter(|it| is_forgotten(it.1)).map(|it| it.0));
        if !forgotten.is_empty() {
            let lines = Vec::from_iter(forgotten.iter().take(20).map(|note| note.2.to_string()));
            tracing::warn!(
                "{}: what was forgotten is still in the file, at line {}",
                file.name,
                lines.join(", ")
            );
        }

        let run = format!("note-{mark}{}", hex(&random::<5>()?));
        for (number, (&(text, time, _), known)) in notes.iter().zip(known).enumerate() {
            // The file may say the same thing twice.
            if known.is_none() && forgotten.iter().any(|gone| gone.0 == text) {
                self.counts.forgotten += 1;
                continue;
            }
            let known = known
                .or_else(|| Some(self.outline.notes[find(&self.outline, text, time)?].id.clone()));
            let id = known.unwrap_or(format!("{run}-{number}"));
            self.present.insert(id.clone());
            match self.outline.state(&id) {
                Some(state) => self.meet(id, role, state)?,
                None => self.remember(id, role, text, time, &file.name)?,
            }
        }
        self.files.extend(file.is_file.then(|| thread_name(&file.name)));
        Ok(())
    }

    pub(super) fn take(&mut self, part: Part) -> Result<()> {
        match part {
            Part::Chat(chat) => self.take_chat(&chat)?,
            Part::Notes(notes) => self.take_notes(&notes)?,
            Part::Fault(cause) => self.faults.push(cause),
        }
        (self.progress)(&self.counts);
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        let Scope { store, name, .. } = self.scope;
        let mut links = std::mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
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
        store.upkeep().after_write();
        (self.progress)(&self.counts);
        Ok(())
    }

    /// Retires the notes that have left their files, and writes what still waits.
    pub(super) fn finish(mut self) -> Result<Imported> {
        let is_gone = |note: &&KnownNote| {
            note.thread.as_ref().is_some_and(|thread| self.files.contains(thread))
                && !self.present.contains(&note.id)
                && self.outline.state(&note.id) == Some(State::Current)
        };
        for id in
            Vec::from_iter(self.outline.notes.iter().filter(is_gone).map(|note| note.id.clone()))
        {
            self.retire(id, Role::Tool)?;
        }
        self.write()?;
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
