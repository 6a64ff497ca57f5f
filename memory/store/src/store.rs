//! An open file: its connections, its views and its model.

use crate::change::{Content, Event};
use crate::database::Database;
use crate::error::invalid;
use crate::view::View;
use crate::{Caller, Error, Result, Role, Scope, limits};
use slotwise_corpus::Vector;
use slotwise_embed::{DEFAULT_MODEL, Encoder};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// The scope of a caller who names none.
pub const DEFAULT_SCOPE: &str = "default";
pub(crate) const NO_MODEL: &str = "none";
/// Past this many, the scopes that are not in use leave memory.
const VIEWS_KEPT: usize = 1024;

/// How to open a store.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StoreOptions {
    /// The encoder of a new store: a hub name, a folder, or `none` for words alone.
    pub model: Option<String>,
    /// Whether a file that is absent is made.
    pub create: bool,
    /// How long a call waits for another process.
    pub patience: Duration,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self { model: None, create: true, patience: Duration::from_secs(30) }
    }
}

struct Shared {
    path: PathBuf,
    patience: Duration,
    idle: Mutex<Vec<Database>>,
    views: Mutex<HashMap<String, Arc<Mutex<View>>>>,
    /// `None` inside, if the store reads on words alone.
    encoder: OnceLock<Option<Encoder>>,
}

/// One file of memories. Clones share it, and any number of threads and processes may use it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn load(model: &str) -> Result<Option<Encoder>> {
    Ok((model != NO_MODEL).then(|| Encoder::load(model, &|_, _| {})).transpose()?)
}

impl Store {
    /// Opens a store. A new one takes its model from the options, or else at its first write.
    pub fn open(path: impl AsRef<Path>, options: &StoreOptions) -> Result<Self> {
        // A later change of folder must move neither the store nor its model.
        let absolute = |path: &Path| {
            std::path::absolute(path).map_err(|error| Error::File(path.to_owned(), error))
        };
        let model = options.model.as_ref().map(|name| match Path::new(name).canonicalize() {
            Ok(folder) if folder.is_dir() && name != NO_MODEL => folder.display().to_string(),
            _ => name.clone(),
        });
        // A model that cannot be had should leave no file behind.
        let encoder = model.as_deref().filter(|_| !path.as_ref().exists()).map(load).transpose()?;
        let first = Database::open(path.as_ref(), options.create, options.patience)?;
        let idle = vec![first].into();
        let views = Mutex::default();
        let store = Self(Arc::new(Shared {
            path: absolute(path.as_ref())?,
            patience: options.patience,
            idle,
            views,
            encoder: OnceLock::new(),
        }));
        if let Some(model) = model {
            let chosen = store.choose_model(&model, encoder)?;
            if chosen != model {
                return Err(Error::OtherModel(chosen, model));
            }
        }
        Ok(store)
    }

    /// One owner's memories, for a caller who may claim any role.
    pub fn scope(&self, name: &str) -> Result<Scope> {
        limits::text("scope", name, limits::NAME_BYTES)?;
        if name.trim() != name || name.contains(char::is_control) {
            return Err(invalid(format!(
                "the scope {name:?} has a control character, or a space at one end"
            )));
        }
        Ok(Scope { store: self.clone(), name: name.to_owned(), caller: Caller::OWNER })
    }

    /// The chain of the file itself, which has its model and its keys.
    pub(crate) fn own_scope(&self) -> Scope {
        Scope { store: self.clone(), name: String::new(), caller: Caller::OWNER }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let idle = locked(&self.0.idle).pop();
        let database =
            idle.map_or_else(|| Database::open(&self.0.path, false, self.0.patience), Ok)?;
        let done = work(&database);
        locked(&self.0.idle).push(database);
        done
    }

    pub(crate) fn view(&self, scope: &str) -> Arc<Mutex<View>> {
        let mut views = locked(&self.0.views);
        if views.len() >= VIEWS_KEPT && !views.contains_key(scope) {
            views.retain(|_, view| Arc::strong_count(view) > 1);
        }
        views.entry(scope.to_owned()).or_default().clone()
    }

    /// The store's model, or `none`. It has not been chosen until something is written.
    pub fn model(&self) -> Result<Option<String>> {
        self.own_scope().read(|view| Ok(model_in(view)))
    }

    pub(crate) fn has_model(&self) -> Result<bool> {
        Ok(self.0.encoder.get().is_some() || self.model()?.is_some())
    }

    /// Makes this the model unless there is one, and gives the store's.
    pub(crate) fn choose_model(
        &self,
        wanted: &str,
        loaded: Option<Option<Encoder>>,
    ) -> Result<String> {
        if let Some(chosen) = self.model()? {
            return Ok(chosen);
        }
        let encoder = loaded.map_or_else(|| load(wanted), Ok)?;
        let chosen = self.own_scope().write(|writer| match model_in(writer.view) {
            Some(chosen) => Ok(chosen),
            None => writer
                .add(Role::User, Event::Model { name: wanted.to_owned() }, Content::default())
                .map(|_| wanted.to_owned()),
        })?;
        if chosen == wanted {
            _ = self.0.encoder.set(encoder);
        }
        Ok(chosen)
    }

    /// Loads the model now, so that no call waits for it or fails on it.
    pub fn prepare(&self) -> Result<()> {
        self.encoder().map(drop)
    }

    fn encoder(&self) -> Result<Option<&Encoder>> {
        if self.0.encoder.get().is_none() {
            let model = self.choose_model(DEFAULT_MODEL, None)?;
            if self.0.encoder.get().is_none() {
                _ = self.0.encoder.set(load(&model)?);
            }
        }
        Ok(self.0.encoder.get().and_then(Option::as_ref))
    }

    /// `None` on words alone.
    pub(crate) fn embed(&self, text: &str) -> Result<Option<Vector>> {
        let start = &text[..text.floor_char_boundary(limits::EMBEDDED_BYTES)];
        let Some(numbers) = self.encoder()?.map(|encoder| encoder.embed(start)).transpose()? else {
            return Ok(None);
        };
        let vector = Vector::from_floats(&Vec::from_iter(numbers.into_iter().map(f64::from)));
        vector.map(Some).ok_or_else(|| invalid("the model gives no usable vector"))
    }

    pub(crate) fn embedded_bytes(&self, text: &str) -> Result<Vec<u8>> {
        Ok(bytes_of(self.embed(text)?.as_ref()))
    }
}

pub(crate) fn bytes_of(vector: Option<&Vector>) -> Vec<u8> {
    vector.into_iter().flat_map(Vector::as_slice).map(|number| number.cast_unsigned()).collect()
}

fn model_in(view: &View) -> Option<String> {
    view.entries.iter().find_map(|entry| {
        if let Event::Model { name } = &entry.change.event { Some(name.clone()) } else { None }
    })
}
