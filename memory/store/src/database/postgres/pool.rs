//! An open store in PostgreSQL.

use super::Postgres;
use super::session::Server;
use super::sessions::Sessions;
use crate::database::SideRecord;
use crate::error::invalid;
use crate::{Error, Result, StoreOptions};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// Readers pass it.
const WRITE_LOCK: &str = "LOCK TABLE @slotwise IN EXCLUSIVE MODE";

pub(crate) struct Pool {
    sessions: Arc<Sessions>,
    is_read_only: bool,
}

impl Pool {
    pub(crate) fn open(url: &Path, options: &StoreOptions) -> Result<Self> {
        if options.accept_loss {
            return Err(invalid("only a copy of a file has a loss to accept; verify without that"));
        }
        let sessions = Sessions::shared(Server::new(url, options.patience)?);
        let is_read_only = sessions.with_one(false, |it| it.find_or_create(options.create))?;
        Ok(Self { sessions, is_read_only })
    }

    /// Without the password.
    pub(crate) fn url(&self) -> &Path {
        &self.sessions.server.url.shown
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Postgres) -> Result<T>) -> Result<T> {
        self.sessions.with_one(false, work)
    }

    fn check_writable(&self) -> Result<()> {
        if self.is_read_only { Err(Error::ReadOnly(self.url().to_owned())) } else { Ok(()) }
    }

    /// All that `work` writes is durable when this succeeds.
    pub(crate) fn writing<T>(&self, work: impl FnOnce(&Postgres) -> Result<T>) -> Result<T> {
        self.check_writable()?;
        let started = Instant::now();
        self.sessions.with_one(true, |database| {
            let wait = database.server.patience.saturating_sub(started.elapsed());
            database.writing(WRITE_LOCK, wait, || work(database))
        })
    }

    /// Gives the note's place. It waits for no writer, and a crash of the server may take it.
    pub(crate) fn keep(&self, note: &SideRecord) -> Result<i64> {
        self.check_writable()?;
        self.with_database(|database| database.add_note(note))
    }
}
