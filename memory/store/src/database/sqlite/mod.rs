//! The file.

mod blocks;
mod chain;
mod copy;
mod log;
mod notes;
mod opening;
mod pool;
mod raw;
mod schema;
mod upkeep;
mod vectors;
mod witness;

pub(crate) use blocks::IndexVersion;
pub(crate) use pool::Pool;
pub(crate) use schema::FORMAT;
pub(crate) use upkeep::Upkeep;

use super::Backend;
use crate::{Error, Result};
use rusqlite::Connection;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(2);

/// One connection.
pub(crate) struct Sqlite {
    connection: Connection,
    patience: Duration,
    /// Where the witness lies in the file. A read-only store of format 2 has none.
    witness_at: Option<i64>,
}

impl Sqlite {
    /// For the steps at which SQLite does not wait for a lock itself.
    fn patiently<T>(&self, step: impl Fn() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            match step() {
                Err(Error::Busy) if started.elapsed() < self.patience => std::thread::sleep(PAUSE),
                done => return done,
            }
        }
    }

    fn run(&self, statement: &str) -> Result<()> {
        Ok(self.connection.prepare_cached(statement)?.execute(()).map(drop)?)
    }

    /// Does the work of a transaction that has begun, and ends it.
    fn finish<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // The rollback fails only if SQLite has already rolled back.
        work()
            .and_then(|done| self.run("COMMIT").map(|()| done))
            .inspect_err(|_| _ = self.run("ROLLBACK"))
    }

    /// All that `work` writes is kept when this succeeds, and none of it if this fails. It waits
    /// this long for the write lock.
    fn writing<T>(&self, wait: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.connection.busy_timeout(wait)?;
        let begun = self.run("BEGIN IMMEDIATE");
        self.connection.busy_timeout(self.patience).map_err(Error::from).and(begun)?;
        self.finish(work)
    }
}

impl Backend for Sqlite {
    fn sqlite(&self) -> Option<&Sqlite> {
        Some(self)
    }

    fn begin_reading(&self) -> Result<()> {
        self.run("BEGIN")
    }

    fn end_reading(&self) -> Result<()> {
        self.finish(|| Ok(()))
    }

    fn empty_log(&self) -> Result<()> {
        self.truncate_log()
    }

    fn check_pages(&self) -> Result<()> {
        match self
            .connection
            .query_row("PRAGMA integrity_check(1)", (), |row| row.get::<_, String>(0))?
        {
            sound if sound == "ok" => Ok(()),
            fault => Err(Error::Damaged(fault)),
        }
    }
}
