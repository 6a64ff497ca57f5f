//! `import`: an export of a store, a mem0 export, a file of memories, or chats and notes.

mod columns;
mod history;
mod notes;
mod outline;
mod own;
mod records;

use crate::change::{Details, Event};
use crate::database::Link;
use crate::error::invalid;
use crate::scope::{Writer, check_strength};
use crate::{Result, Role, Scope, limits};
use history::Importer;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use slotwise_corpus::import::{is_mem0, mem0};
use slotwise_corpus::{Corpus, Input, Source, decode_text};
use slotwise_embed::Purpose;
use slotwise_history::Outcome;
use std::ops::ControlFlow;

pub(super) const DESCRIPTION: &str =
    "Add the memories of an export, of a file of memories, or of exported chats.";

/// What an import did, in memories.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Imported {
    pub imported: usize,
    pub already_there: usize,
    /// They have been forgotten here, and stay so.
    pub forgotten: usize,
    /// They belong to other scopes of the file.
    pub other_scopes: usize,
    /// Turns that an edit replaced, and tools' results that quote this store.
    pub left_out: usize,
    /// An earlier import brought them, and their chat or file no longer has them.
    pub retired: usize,
}

/// Changes to add, and the model that their vectors are of.
struct Batch {
    links: Vec<Link>,
    model: Option<String>,
    other_scopes: usize,
    /// Release 2 imported fields of any size, and its exports must come back whole.
    has_field_limits: bool,
}

/// The limits that a call to a verb would have met.
fn check_limits(Link { change, content }: &Link, has_field_limits: bool) -> Result<()> {
    limits::text("id", &change.id, limits::NAME_BYTES)?;
    let Some(content) = content else { return Ok(()) };
    if has_field_limits {
        let Details { speaker, thread, metadata, tags, labels } = &content.details;
        crate::labels::check(tags, labels.as_deref())?;
        limits::optional("resource", &change.resource, limits::NAME_BYTES)?;
        let metadata = metadata.as_ref().map(ToString::to_string).unwrap_or_default();
        limits::size("speaker", speaker.as_deref().unwrap_or_default(), limits::NAME_BYTES)?;
        limits::size("thread", thread.as_deref().unwrap_or_default(), limits::NAME_BYTES)?;
        limits::size("metadata", &metadata, limits::SHORT_TEXT_BYTES)?;
    }
    match &change.event {
        Event::Remembered(saying) if saying.source.is_none() => {
            limits::text("text", &content.text, limits::TEXT_BYTES)
        }
        // A fact, a reason or a query.
        _ => limits::size("text", &content.text, limits::SHORT_TEXT_BYTES),
    }
}

impl Writer<'_> {
    fn import(&mut self, links: &[Link], mut counts: Imported) -> Result<Imported> {
        let has_forgotten = self.view.has_forgotten_since(0);
        for mut link in links.iter().cloned() {
            let Link { change, content } = &mut link;
            let view = &*self.view;
            let is_memory =
                usize::from(matches!(change.event, Event::Remembered(_)) && content.is_some());
            if let Some(there) = view.entry(&change.id) {
                if !there.is_erased
                    && content.as_ref().is_some_and(|content| content.text != there.text)
                {
                    return Err(invalid(format!(
                        "the scope has another text under the id {:?}; give the file's records ids of their own, or use another scope",
                        change.id
                    )));
                }
                *(if there.is_erased {
                    &mut counts.forgotten
                } else {
                    &mut counts.already_there
                }) += is_memory;
                continue;
            }
            let keyed = change
                .event
                .saying()
                .and_then(|saying| view.by_retry_key(saying.key_hash.as_ref()?));
            let is_gone =
                |entry: Option<&crate::view::Entry>| entry.is_some_and(|entry| entry.is_erased);
            // What hangs on a forgotten memory comes as a tombstone, and so does a state that may know of one.
            if is_gone(keyed)
                || change.event.memories().iter().any(|id| is_gone(view.entry(id)))
                || (has_forgotten && change.event == Event::Learned)
            {
                counts.forgotten += is_memory;
                *content = None;
            } else {
                counts.imported += is_memory;
            }
            change.erases.retain(|id| view.place(id).is_some());
            if change.event == Event::Forgot {
                self.database.delete_traces(&self.scope.name, Some(&change.erases))?;
            }
            if let Event::Detached { memory, .. } = &change.event
                && let Some(place) = view.living(memory).map(|memory| memory.place)
            {
                change.event = self.detach(place)?;
            }
            self.append(link)?;
        }
        Ok(counts)
    }
}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Import {
    /// The text of an export, a mem0 export, a file of memories, or exported chats.
    text: String,
}

pub(super) fn call(scope: &Scope, given: &Import) -> Result<Imported> {
    scope.import(&Source::bytes("the text", &given.text), &Input::default())
}

impl Scope {
    fn read_batch(&self, source: &Source, bytes: Vec<u8>, input: &Input) -> Result<(Batch, bool)> {
        let text = decode_text(&bytes).unwrap_or_default();
        let source = Source::bytes(&source.name(), &bytes);
        let named = |error| invalid(format!("{}: {error}", source.name()));
        if let Some(export) = own::read(&text) {
            return Ok((export.map_err(named)?, true));
        }
        let corpus = match is_mem0(&source) {
            true => mem0(&source, input)?.memories,
            false => Corpus::load(std::slice::from_ref(&source), input)?,
        };
        Ok((records::read(&corpus, &self.name).map_err(named)?, false))
    }

    /// Adds the memories of a file, or of a folder of chats and notes. A second import adds nothing.
    ///
    /// A file of memories comes all or none. Chats and notes come in batches, and an import that was
    /// stopped goes on where it was.
    pub fn import(&self, source: &Source, input: &Input) -> Result<Imported> {
        self.import_reporting(source, input, &|_| {})
    }

    /// As [`Scope::import`], and tells `progress` how far it has come with chats and notes.
    pub fn import_reporting(
        &self,
        source: &Source,
        input: &Input,
        progress: &dyn Fn(&Imported),
    ) -> Result<Imported> {
        check_strength(self.caller.max_role, Role::User, "import")?;
        self.require_owner("import")?;
        let mut importer = None;
        let mut take = |part| match &mut importer {
            Some(importer) => Importer::take(importer, part),
            None => importer.insert(Importer::new(self, progress)?).take(part),
        };
        let mut failure = None;
        let outcome = slotwise_history::read(source, input, &mut |part| {
            failure = take(part).err();
            if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        match (failure, outcome) {
            (Some(failure), _) => Err(failure),
            (_, Outcome::Read) => importer.map_or(Ok(Imported::default()), Importer::finish),
            (_, Outcome::Other(bytes)) => self.import_memories(source, bytes, input),
            (_, Outcome::Nothing) => Err(invalid(format!(
                "{}: it holds no exported chats, transcripts or Markdown. Import a file of memories by its own name, and save a workbook as CSV UTF-8",
                source.name()
            ))),
        }
    }

    fn import_memories(&self, source: &Source, bytes: Vec<u8>, input: &Input) -> Result<Imported> {
        let (Batch { mut links, model, other_scopes, has_field_limits }, is_export) =
            self.read_batch(source, bytes, input)?;
        for link in &links {
            let id = format!("{:.80}", link.change.id);
            check_limits(link, has_field_limits)
                .map_err(|error| invalid(format!("{}: {id:?}: {error}", source.name())))?;
        }
        // A new store takes an export's model, so that it gives the same answers.
        model
            .as_ref()
            .filter(|_| is_export)
            .map(|model| self.store.choose_model(model, None))
            .transpose()?;
        let embedder = self.store.embedder()?;
        let size = embedder.bytes("size", Purpose::Memory)?.len();
        let is_same_model =
            model.is_some_and(|model| slotwise_corpus::is_same_model(&model, embedder.name()));
        let known = self.read(|view| {
            Ok(Vec::from_iter(links.iter().map(|link| view.place(&link.change.id).is_some())))
        })?;
        // A bridge hands out one at a time; `par_iter` would nest them on a thread that waits.
        links.iter_mut().zip(known).par_bridge().try_for_each(
            |(Link { change, content }, is_known)| {
                let purpose = change.event.purpose().filter(|_| !is_known);
                let Some((content, purpose)) = content.as_mut().zip(purpose) else { return Ok(()) };
                if !is_same_model || content.bytes.len() != size {
                    content.bytes = embedder.bytes(&content.text, purpose)?;
                }
                Result::Ok(())
            },
        )?;
        let counts = Imported { other_scopes, ..Imported::default() };
        let erases = links.iter().any(|link| link.change.event == Event::Forgot);
        let counts = self.write_embedded(&embedder, |it| it.import(&links, counts.clone()))?;
        if erases {
            self.store.with_database(|database| database.empty_log()).unwrap_or_else(|error| {
                tracing::warn!("the log may still hold what the export erases: {error}")
            });
        }
        Ok(counts)
    }
}
