//! A process's connections to one store, of whichever backend.

use super::{Database, SideRecord, is_url, postgres, sqlite};
use crate::{Result, StoreOptions};
use std::path::Path;
use std::sync::Arc;

pub(crate) enum Pool {
    File(Arc<sqlite::Pool>, sqlite::Upkeep),
    Postgres(postgres::Pool),
}

impl Pool {
    pub(crate) fn open(path: &Path, options: &StoreOptions) -> Result<Self> {
        if is_url(path) {
            return Ok(Self::Postgres(postgres::Pool::open(path, options)?));
        }
        let pool = Arc::new(sqlite::Pool::open(path, options)?);
        Ok(Self::File(pool.clone(), sqlite::Upkeep::new(pool)))
    }

    /// Where the store is, as it may be shown.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::File(pool, _) => pool.path(),
            Self::Postgres(pool) => pool.url(),
        }
    }

    pub(crate) fn is_read_only(&self) -> bool {
        match self {
            Self::File(pool, _) => pool.is_read_only,
            Self::Postgres(pool) => pool.is_read_only(),
        }
    }

    /// Whether this process saves search indexes there.
    pub(crate) fn keeps_indexes(&self) -> bool {
        matches!(self, Self::File(pool, _) if !pool.is_read_only)
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        match self {
            Self::File(pool, _) => pool.with_database(|database| work(database)),
            Self::Postgres(pool) => pool.with_database(|database| work(database)),
        }
    }

    /// All that `work` writes is durable when this succeeds. No other write comes between.
    pub(crate) fn writing<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        match self {
            Self::File(pool, _) => pool.writing(|database| work(database)),
            Self::Postgres(pool) => pool.writing(|database| work(database)),
        }
    }

    /// For what is derived: a power cut may take it, and it waits for no other writer.
    pub(crate) fn writing_if_idle(&self, work: impl FnOnce(&Database) -> Result<()>) -> Result<()> {
        match self {
            Self::File(pool, _) => pool.writing_unsynced(std::time::Duration::ZERO, |it| work(it)),
            Self::Postgres(_) => Err(crate::Error::Storage("only a file keeps an index".into())),
        }
    }

    /// What follows a write, once its locks are given up.
    pub(crate) fn after_write(&self) {
        match self {
            Self::File(_, upkeep) => upkeep.after_write(),
            Self::Postgres(_) => {}
        }
    }

    /// Gives the note's place. One that has none yet is written later.
    pub(crate) fn keep(&self, note: SideRecord) -> Result<Option<i64>> {
        match self {
            Self::File(_, upkeep) => upkeep.keep(note),
            Self::Postgres(pool) => pool.keep(&note).map(Some),
        }
    }

    /// Writes the notes that are waiting.
    pub(crate) fn keep_waiting_notes(&self) -> Result<()> {
        match self {
            Self::File(_, upkeep) => upkeep.keep_waiting_notes(),
            Self::Postgres(_) => Ok(()),
        }
    }
}
