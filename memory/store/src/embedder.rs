//! A store's model: choosing it, loading it, and making vectors with it.

use crate::change::{Content, Event};
use crate::error::invalid;
use crate::scope::Writer;
use crate::store::locked;
use crate::view::View;
use crate::{Error, Result, Role, Scope, Store, limits};
use slotwise_corpus::Vector;
use slotwise_embed::{DEFAULT_MODEL, Encoder, Purpose};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

pub(crate) const NO_MODEL: &str = "none";

/// A loaded model.
pub(crate) struct Embedder {
    /// `None` on words alone.
    encoder: Option<Arc<Encoder>>,
    /// How often the store had been embedded again when this was its model.
    generation: u32,
}

/// A later change of the working folder must not move a store's model.
pub(crate) fn lasting_name(name: &str) -> String {
    match Path::new(name).canonicalize() {
        Ok(folder) if folder.is_dir() && name != NO_MODEL => folder.display().to_string(),
        _ => name.to_owned(),
    }
}

/// Stores of one process that name the same commit of a model have one copy of it.
fn shared_encoder(model: &str) -> Result<Arc<Encoder>> {
    static LOADED: Mutex<Vec<(u32, Weak<Encoder>)>> = Mutex::new(Vec::new());
    // The child of a fork does not have an encoder's threads.
    let process = std::process::id();
    let own = Vec::from_iter(
        locked(&LOADED).iter().filter(|it| it.0 == process).filter_map(|it| it.1.upgrade()),
    );
    if let Some(encoder) = own.into_iter().find(|encoder| encoder.name() == model) {
        return Ok(encoder);
    }
    let encoder = Arc::new(Encoder::load(model, &|_, _| {})?);
    let mut loaded = locked(&LOADED);
    loaded.retain(|(_, known)| known.strong_count() > 0);
    loaded.push((process, Arc::downgrade(&encoder)));
    Ok(encoder)
}

impl Embedder {
    pub(crate) fn load(model: &str) -> Result<Self> {
        let encoder = (model != NO_MODEL).then(|| shared_encoder(model)).transpose()?;
        Ok(Self { encoder, generation: 0 })
    }

    /// With its commit.
    pub(crate) fn name(&self) -> &str {
        self.encoder.as_ref().map_or(NO_MODEL, |encoder| encoder.name())
    }

    pub(crate) fn has_vectors(&self) -> bool {
        self.encoder.is_some()
    }

    /// Fails if the store has been embedded again since this was its model.
    pub(crate) fn require_generation(&self, generation: u32) -> Result<()> {
        if generation == self.generation { Ok(()) } else { Err(Error::Busy) }
    }

    /// `None` on words alone.
    pub(crate) fn vector(&self, text: &str, purpose: Purpose) -> Result<Option<Vector>> {
        let Some(encoder) = &self.encoder else { return Ok(None) };
        let start = &text[..text.floor_char_boundary(limits::EMBEDDED_BYTES)];
        let numbers = encoder.embed_each(&[(start, purpose)])?.into_iter().flatten();
        let vector = Vector::from_floats(&Vec::from_iter(numbers.map(f64::from)));
        vector.map(Some).ok_or_else(|| invalid("the model gives no usable vector"))
    }

    /// A vector as a change holds it.
    pub(crate) fn bytes(&self, text: &str, purpose: Purpose) -> Result<Vec<u8>> {
        Ok(bytes_of(self.vector(text, purpose)?.as_ref()))
    }
}

pub(crate) fn bytes_of(vector: Option<&Vector>) -> Vec<u8> {
    vector.into_iter().flat_map(Vector::as_slice).map(|number| number.cast_unsigned()).collect()
}

impl Event {
    /// What its text is, if that has a vector.
    pub(crate) fn purpose(&self) -> Option<Purpose> {
        match self {
            Self::Remembered(_) => Some(Purpose::Memory),
            Self::Feedback { .. } => Some(Purpose::Query),
            _ => None,
        }
    }
}

impl View {
    /// Of the file's own chain.
    fn model(&self) -> Option<String> {
        self.entries.iter().rev().find_map(|entry| match &entry.change.event {
            Event::Model { name } => Some(name.clone()),
            _ => None,
        })
    }
}

impl Writer<'_> {
    pub(crate) fn set_model(&mut self, name: &str) -> Result<()> {
        self.add(Role::User, Event::Model { name: name.to_owned() }, Content::default()).map(drop)
    }
}

impl Scope {
    /// A write of vectors that this embedder made. It fails if the store's model has changed since.
    pub(crate) fn write_embedded<T>(
        &self,
        embedder: &Embedder,
        work: impl Fn(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        self.write(|writer| {
            embedder.require_generation(writer.view.generation)?;
            work(writer)
        })
    }
}

impl Store {
    /// The store's model, or `none`. It has not been chosen until something is written.
    pub fn model(&self) -> Result<Option<String>> {
        self.own_scope().read(|view| Ok(view.model()))
    }

    /// Makes this the model unless there is one, and gives the store's.
    pub(crate) fn choose_model(&self, wanted: &str, loaded: Option<Embedder>) -> Result<String> {
        if let Some(chosen) = self.model()? {
            return Ok(chosen);
        }
        let embedder = loaded.map_or_else(|| Embedder::load(wanted), Ok)?;
        let name = embedder.name().to_owned();
        let chosen = self.own_scope().write(|writer| match writer.view.model() {
            Some(chosen) => Ok(chosen),
            None => writer.set_model(&name).map(|()| name.clone()),
        })?;
        if chosen == name {
            *locked(self.loaded()) = Some(embedder.into());
        }
        Ok(chosen)
    }

    /// Loads the model now, so that no call waits for it or fails on it.
    pub fn prepare(&self) -> Result<()> {
        self.embedder().map(drop)
    }

    /// The store's model, which is the default one if it had none.
    pub(crate) fn embedder(&self) -> Result<Arc<Embedder>> {
        match self.chosen_embedder()? {
            Some(embedder) => Ok(embedder),
            None => self.choose_model(DEFAULT_MODEL, None).and_then(|_| self.embedder()),
        }
    }

    /// `None` until a model has been chosen.
    pub(crate) fn chosen_embedder(&self) -> Result<Option<Arc<Embedder>>> {
        let generation = self.with_database(|database| database.generation())?;
        let known = locked(self.loaded()).clone().filter(|known| known.generation == generation);
        if known.is_some() {
            return Ok(known);
        }
        let (model, generation) =
            self.own_scope().read(|view| Ok((view.model(), view.generation)))?;
        let Some(model) = model else { return Ok(None) };
        let embedder = Arc::new(Embedder { generation, ..Embedder::load(&model)? });
        // A store of format 2 names no commit, so the first that it meets is the one that it keeps.
        if embedder.name() != model
            && !self.pool().is_read_only()
            && let Err(error) =
                self.own_scope().write_embedded(&embedder, |w| w.set_model(embedder.name()))
        {
            tracing::warn!("the commit of the store's model was not recorded: {error}");
        }
        Ok(Some(locked(self.loaded()).insert(embedder).clone()))
    }
}
