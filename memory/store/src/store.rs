//! An open file: its connections, its views and its model.

use crate::database::Database;
use crate::embedder::{Embedder, lasting_name};
use crate::error::invalid;
use crate::view::View;
use crate::{Caller, Error, Result, Scope, limits};
use slotwise_corpus::is_same_model;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The scope of a caller who names none.
pub const DEFAULT_SCOPE: &str = "default";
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
    loaded: Mutex<Option<Arc<Embedder>>>,
}

/// One file of memories. Clones share it, and any number of threads and processes may use it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Opens a store. A new one takes its model from the options, or else at its first write.
    pub fn open(path: impl AsRef<Path>, options: &StoreOptions) -> Result<Self> {
        // A later change of folder must not move the store.
        let absolute = |path: &Path| {
            std::path::absolute(path).map_err(|error| Error::File(path.to_owned(), error))
        };
        let model = options.model.as_deref().map(lasting_name);
        // A model that cannot be had should leave no file behind.
        let encoder =
            model.as_deref().filter(|_| !path.as_ref().exists()).map(Embedder::load).transpose()?;
        let first = Database::open(path.as_ref(), options.create, options.patience)?;
        let idle = vec![first].into();
        let views = Mutex::default();
        let store = Self(Arc::new(Shared {
            path: absolute(path.as_ref())?,
            patience: options.patience,
            idle,
            views,
            loaded: Mutex::default(),
        }));
        if let Some(model) = model {
            let chosen = store.choose_model(&model, encoder)?;
            if !is_same_model(&chosen, &model) {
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

    pub(crate) fn loaded(&self) -> &Mutex<Option<Arc<Embedder>>> {
        &self.0.loaded
    }
}
