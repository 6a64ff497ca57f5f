//! Where the chains are kept. A backend keeps rows, and what checks them is here.

mod chain;
mod notes;
mod pool;
mod postgres;
mod sqlite;
mod vectors;

pub(crate) use chain::{Head, Link};
pub(crate) use notes::{SideKind, SideRecord};
pub(crate) use pool::Pool;
pub use postgres::{is_url, without_password};
pub(crate) use sqlite::{FORMAT, IndexVersion, Sqlite};
pub(crate) use vectors::Waiting;

use crate::Result;

/// One connection, to whichever backend.
pub(crate) type Database = dyn Backend;

pub(crate) trait Backend: chain::Chains + notes::Notes + vectors::Vectors {
    /// The connection, if the store is a file.
    fn sqlite(&self) -> Option<&Sqlite>;

    fn begin_reading(&self) -> Result<()>;

    fn end_reading(&self) -> Result<()>;

    /// Begins a reading of one statement, with no transaction. False if that would save nothing.
    fn begin_glance(&self) -> bool {
        false
    }

    /// Whether one statement was enough. Any further one has failed.
    fn end_glance(&self) -> bool {
        false
    }

    /// Drops the copies of erased rows that are in the backend's reach.
    fn empty_log(&self) -> Result<()>;

    /// What the backend finds wrong with its own pages, if anything.
    fn check_pages(&self) -> Result<()>;
}

impl Database {
    /// As [`Self::reading`], for work that seldom needs more than a head. It may be run twice.
    pub(crate) fn glancing<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let glanced = self.begin_glance().then(&work).filter(|_| self.end_glance());
        glanced.unwrap_or_else(|| self.reading(work))
    }

    /// All that `work` reads is of one moment.
    pub(crate) fn reading<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin_reading()?;
        let done = work();
        let ended = self.end_reading();
        done.and_then(|done| ended.map(|()| done))
    }
}
