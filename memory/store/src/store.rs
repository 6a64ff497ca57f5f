//! An open store: its connections, its views and its model.

use crate::database::{Database, Pool};
use crate::embedder::{Embedder, lasting_name};
use crate::views::Views;
use crate::{Caller, Error, Llm, Result, Scope, limits};
use slotwise_corpus::is_same_model;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The scope of a caller who names none.
pub const DEFAULT_SCOPE: &str = "default";
/// About how many bytes of scopes a process keeps in memory, unless it is told otherwise.
pub const DEFAULT_CACHE_BYTES: usize = 1 << 30;

/// It starts the name of a team's chain.
pub(crate) const TEAM_MARK: char = '\u{1}';

/// How to open a store.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StoreOptions {
    /// The encoder of a new store: a hub name, a folder, or `none` for words alone.
    pub model: Option<String>,
    /// Whether a store that is absent is made.
    pub create: bool,
    /// How long a call waits for another process.
    pub patience: Duration,
    /// Past about this many bytes, the scopes that were used longest ago leave memory.
    pub cache_bytes: usize,
    /// Whether a copy that lacks its last writes is from now on taken as it is.
    pub accept_loss: bool,
    /// A scope in a file keeps its search index there once it has this many changes.
    pub index_from: u32,
    /// With none, no request is ever made to a language model.
    pub llm: Option<Llm>,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self {
            model: None,
            create: true,
            patience: Duration::from_secs(30),
            cache_bytes: DEFAULT_CACHE_BYTES,
            accept_loss: false,
            index_from: 2048,
            llm: None,
        }
    }
}

struct Shared {
    pool: Pool,
    views: Views,
    llm: Option<Llm>,
    loaded: Mutex<Option<Arc<Embedder>>>,
}

/// One store of memories. Clones share it, and any number of threads and processes may use it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Opens a store: a file, or a `postgres://` URL. A new one takes its model from the options, or
    /// else at its first write.
    pub fn open(path: impl AsRef<Path>, options: &StoreOptions) -> Result<Self> {
        let model = options.model.as_deref().map(lasting_name);
        // A model that cannot be had should leave no file behind.
        let is_new_file = !crate::is_url(path.as_ref()) && !path.as_ref().exists();
        let encoder = model.as_deref().filter(|_| is_new_file).map(Embedder::load).transpose()?;
        let pool = Pool::open(path.as_ref(), options)?;
        let store = Self(Arc::new(Shared {
            pool,
            views: Views::new(options.cache_bytes, options.index_from),
            llm: options.llm.clone(),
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
        limits::name("scope", name)?;
        Ok(Scope {
            store: self.clone(),
            name: name.to_owned(),
            caller: Caller::OWNER,
            approved: None,
        })
    }

    /// The chain of the file itself, which has its model and its keys.
    pub(crate) fn own_scope(&self) -> Scope {
        Scope { store: self.clone(), name: String::new(), caller: Caller::OWNER, approved: None }
    }

    /// A team's copies. No scope can have this name.
    pub(crate) fn team_scope(&self, team: &str) -> Scope {
        Scope { name: format!("{TEAM_MARK}{team}"), ..self.own_scope() }
    }

    /// Its file, or its URL without the password.
    pub(crate) fn path(&self) -> &Path {
        self.0.pool.path()
    }

    pub(crate) fn llm(&self) -> Result<&Llm> {
        self.0.llm.as_ref().ok_or(Error::NoLlm)
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn views(&self) -> &Views {
        &self.0.views
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        self.0.pool.with_database(work)
    }

    /// Fails if the store can no longer be read, or its file has been replaced.
    pub fn check_health(&self) -> Result<()> {
        self.with_database(|database| database.generation().map(drop))
    }

    pub(crate) fn loaded(&self) -> &Mutex<Option<Arc<Embedder>>> {
        &self.0.loaded
    }
}
