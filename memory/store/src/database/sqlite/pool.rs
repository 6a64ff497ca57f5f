//! A process's connections to one file, and its turns at writing.

use super::{Sqlite, log, opening};
use crate::store::locked;
use crate::{Error, Result, StoreOptions};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Each has a cache and two descriptors.
const MOST_IDLE: usize = 16;

pub(crate) struct Pool {
    /// With no link in it, since the log lies beside the file itself.
    path: PathBuf,
    pub(crate) patience: Duration,
    pub(crate) is_read_only: bool,
    idle: Mutex<Vec<Sqlite>>,
    /// Writers wait here, where they hold no connection.
    is_writing: Mutex<bool>,
    has_written: Condvar,
    /// What the file was: its device and inode, and what its witness has said.
    inode: Option<(u64, u64)>,
    store: OnceLock<[u8; 8]>,
    witnessed: AtomicI64,
    is_replaced: AtomicBool,
    /// Each name of a file would have a log of its own, and they would overwrite each other.
    has_other_names: bool,
}

#[cfg(unix)]
fn inode_of(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Windows lets no one replace an open file.
#[cfg(not(unix))]
fn inode_of(_: &Path) -> Option<(u64, u64)> {
    None
}

#[cfg(unix)]
fn has_other_names(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}

struct Turn<'a>(&'a Pool);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *locked(&self.0.is_writing) = false;
        self.0.has_written.notify_one();
    }
}

impl Pool {
    pub(crate) fn open(given: &Path, options: &StoreOptions) -> Result<Self> {
        opening::find_or_create(given, options.create)?;
        // A later change of folder must not move the store.
        let path = given.canonicalize().map_err(|error| Error::File(given.to_owned(), error))?;
        let inode = inode_of(&path);
        let writable = Sqlite::open_first(&path, options)?;
        let is_read_only = writable.is_none();
        let first = writable.map_or_else(|| Sqlite::open_read_only(&path, options.patience), Ok)?;
        match first.missing_writes()? {
            0 => {}
            _ if options.accept_loss => first.accept_loss()?,
            missing => {
                first.leave_log_on_close()?;
                return Err(Error::Incomplete(given.to_owned(), missing));
            }
        }
        let pool = Self {
            path,
            patience: options.patience,
            is_read_only,
            idle: Mutex::default(),
            is_writing: Mutex::default(),
            has_written: Condvar::new(),
            inode,
            store: OnceLock::new(),
            witnessed: AtomicI64::new(0),
            is_replaced: AtomicBool::new(false),
            has_other_names: has_other_names(given),
        };
        pool.check_file(&first)?;
        pool.put_back(first);
        Ok(pool)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    fn is_same_file(&self, database: &Sqlite) -> bool {
        let before = self.witnessed.load(SeqCst);
        let Some(witness) = database.witness() else { return before == 0 };
        let is_same = *self.store.get_or_init(|| witness.store) == witness.store
            && witness.may_follow(before)
            && (self.is_read_only || !database.missing_writes().is_ok_and(|count| count > 0));
        if is_same {
            self.witnessed.fetch_max(witness.writes, SeqCst);
        }
        is_same
    }

    /// Refuses a file that was moved, deleted or copied over, from then on.
    fn check_file(&self, database: &Sqlite) -> Result<()> {
        // A witness that was being written may have been misread.
        let on_second_look = || {
            let _lock = log::lock(&self.path);
            self.is_same_file(database)
        };
        if !self.is_replaced.load(SeqCst)
            && inode_of(&self.path) == self.inode
            && (self.is_same_file(database) || on_second_look())
        {
            return Ok(());
        }
        self.is_replaced.store(true, SeqCst);
        database.leave_log_on_close().and(Err(Error::Replaced))
    }

    fn put_back(&self, database: Sqlite) {
        let mut idle = locked(&self.idle);
        // A connection that takes no locks would not see a later write.
        if !self.is_read_only && idle.len() < MOST_IDLE {
            idle.push(database);
        }
    }

    pub(crate) fn with_database<T>(&self, work: impl FnOnce(&Sqlite) -> Result<T>) -> Result<T> {
        if !self.is_read_only {
            return self.with_connection(work);
        }
        // With no lock, its owner's write in the meantime looks like damage.
        let state = || {
            (self.path.metadata().and_then(|file| file.modified()).ok(), log::exists(&self.path))
        };
        let before = state();
        self.with_connection(work).map_err(|error| match error.is_outage() && state() != before {
            true => Error::Busy,
            false => error,
        })
    }

    fn with_connection<T>(&self, work: impl FnOnce(&Sqlite) -> Result<T>) -> Result<T> {
        let idle = locked(&self.idle).pop();
        let database = match idle {
            Some(database) => database,
            None if inode_of(&self.path) != self.inode => return Err(Error::Replaced),
            None if self.is_read_only => Sqlite::open_read_only(&self.path, self.patience)?,
            None => Sqlite::open_next(&self.path, self.patience)?,
        };
        let done = self.check_file(&database).and_then(|()| work(&database));
        self.put_back(database);
        done
    }

    /// Runs `work` in this process's turn, with what is left of the wait.
    fn in_turn<T>(
        &self,
        wait: Duration,
        work: impl FnOnce(&Sqlite, Duration) -> Result<T>,
    ) -> Result<T> {
        if self.is_read_only {
            return Err(Error::ReadOnly(self.path.clone()));
        } else if self.has_other_names {
            return Err(Error::Storage("its file has a second hard link; write to a copy".into()));
        }
        let started = Instant::now();
        let waited = self.has_written.wait_timeout_while(locked(&self.is_writing), wait, |is| *is);
        let (mut is_writing, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *is_writing, true) {
            return Err(Error::Busy);
        }
        drop(is_writing);
        let _turn = Turn(self);
        self.with_database(|database| work(database, wait.saturating_sub(started.elapsed())))
    }

    /// All that `work` writes is durable when this succeeds.
    pub(crate) fn writing<T>(&self, work: impl FnOnce(&Sqlite) -> Result<T>) -> Result<T> {
        self.in_turn(self.patience, |database, wait| {
            let (done, writes) = database.writing(wait, || {
                let done = work(database)?;
                self.check_file(database)?;
                Ok((done, database.stamp(true)?))
            })?;
            self.check_file(database)?;
            database.attest(&self.path, writes)?;
            self.witnessed.fetch_max(writes, SeqCst);
            Ok(done)
        })
    }

    /// For what a power cut may take with no harm done.
    pub(crate) fn writing_unsynced<T>(
        &self,
        wait: Duration,
        work: impl FnOnce(&Sqlite) -> Result<T>,
    ) -> Result<T> {
        self.in_turn(wait, |database, wait| {
            database.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
            let done =
                database.writing(wait, || database.stamp(false).and_then(|_| work(database)));
            database.connection.execute_batch("PRAGMA synchronous = FULL")?;
            done
        })
    }
}

/// The log must not be moved into a file that took this one's place.
impl Drop for Pool {
    fn drop(&mut self) {
        for database in locked(&self.idle).iter() {
            _ = self.check_file(database);
        }
    }
}
