//! The file.

mod chain;
mod notes;
mod vectors;

pub(crate) use chain::{Head, Link};
pub(crate) use notes::NoteKind;
pub(crate) use vectors::Waiting;

use crate::error::invalid;
use crate::{Error, Result};
use rusqlite::{Connection, OpenFlags};
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

pub(crate) const FORMAT: u32 = 3;
/// "Slot", in the file's header.
const APPLICATION: u32 = 0x536C_6F74;
const PAUSE: Duration = Duration::from_millis(2);

const TABLES: &str = "
    CREATE TABLE changes (scope TEXT NOT NULL, place INTEGER NOT NULL, change TEXT NOT NULL, seal BLOB NOT NULL,
        hash BLOB NOT NULL, salt BLOB NOT NULL, text TEXT NOT NULL, details TEXT NOT NULL, bytes BLOB NOT NULL);
    CREATE UNIQUE INDEX chains ON changes (scope, place);
    CREATE TABLE heads (scope TEXT PRIMARY KEY, count INTEGER NOT NULL, hash BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE notes (scope TEXT NOT NULL, kind TEXT NOT NULL, place INTEGER NOT NULL, about TEXT NOT NULL,
        note BLOB NOT NULL, checksum BLOB NOT NULL, PRIMARY KEY (scope, kind, place)) WITHOUT ROWID;";

pub(crate) struct Database {
    connection: Connection,
    patience: Duration,
}

/// SQLite gives its other files the same permissions.
fn create_private(path: &Path) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made
            .and_then(|_| slotwise_io::sync_folder(slotwise_io::folder_of(path)))
            .map_err(|error| Error::File(path.to_owned(), error)),
    }
}

impl Database {
    pub(crate) fn open(path: &Path, create: bool, patience: Duration) -> Result<Self> {
        match (path.exists(), create) {
            (false, true) => create_private(path)?,
            (false, false) => return Err(Error::NoStore(path.to_owned())),
            (true, _) if path.is_dir() => {
                return Err(invalid(format!(
                    "{} is a folder; a store is one file",
                    path.display()
                )));
            }
            (true, _) => {}
        }
        let connection = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(patience)?;
        connection.set_prepared_statement_cache_capacity(32);
        let database = Self { connection, patience };
        match database.patiently(|| database.identity()) {
            Ok([0, 0, 0]) => database.create_tables(path)?,
            Ok([APPLICATION, ..FORMAT, _]) => database.upgrade()?,
            Ok([APPLICATION, FORMAT, _]) => {}
            Ok([APPLICATION, format, _]) => {
                return Err(invalid(format!(
                    "the store has format {format}, which needs a newer Slotwise"
                )));
            }
            Ok(_) | Err(Error::Damaged(_)) => return Err(Error::NotAStore(path.to_owned())),
            Err(error) => return Err(error),
        }
        // On macOS a plain sync stops at the drive's cache.
        database.connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
        Ok(database)
    }

    /// The application, the format, and the number of tables and indexes.
    fn identity(&self) -> Result<[u32; 3]> {
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        Ok(self
            .connection
            .query_row(query, (), |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]))?)
    }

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

    fn create_tables(&self, path: &Path) -> Result<()> {
        // The empty file may be someone's own, from `touch` or `mktemp`.
        #[cfg(unix)]
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .map_err(|error| Error::File(path.to_owned(), error))?;
        self.patiently(|| Ok(self.connection.pragma_update(None, "journal_mode", "WAL")?))?;
        self.writing(|| match self.identity()? {
            [0, 0, 0] => Ok(self.connection.execute_batch(&format!(
                "{TABLES} {} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}",
                vectors::tables()
            ))?),
            _ => Ok(()),
        })
    }

    /// From format 2, which lacks only some tables.
    fn upgrade(&self) -> Result<()> {
        let steps = format!("{} PRAGMA user_version = {FORMAT}", vectors::tables());
        self.writing(|| match self.identity()? {
            [_, ..FORMAT, _] => Ok(self.connection.execute_batch(&steps)?),
            _ => Ok(()),
        })
    }

    fn run(&self, statement: &str) -> Result<()> {
        Ok(self.connection.prepare_cached(statement)?.execute(()).map(drop)?)
    }

    fn within<T>(&self, begin: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run(begin)?;
        // The rollback fails only if SQLite has already rolled back.
        work()
            .and_then(|done| self.run("COMMIT").map(|()| done))
            .inspect_err(|_| _ = self.run("ROLLBACK"))
    }

    /// All that `work` reads is of one moment.
    pub(crate) fn reading<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.within("BEGIN", work)
    }

    /// All that `work` writes is durable when this succeeds, and none of it if this fails.
    pub(crate) fn writing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.within("BEGIN IMMEDIATE", work)
    }

    /// Moves the log into the file and empties it. A reader in the middle of a call holds that up.
    pub(crate) fn empty_log(&self) -> Result<()> {
        self.patiently(|| {
            match self
                .connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0))?
            {
                0 => Ok(()),
                _ => Err(Error::Busy),
            }
        })
    }

    /// Writes the store, as it is at one moment, into an empty file.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<()> {
        self.connection
            .execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()])?;
        Ok(Connection::open(path)?.pragma_update(None, "journal_mode", "WAL")?)
    }

    /// What SQLite finds wrong with its own pages, if anything.
    pub(crate) fn check_pages(&self) -> Result<()> {
        match self
            .connection
            .query_row("PRAGMA integrity_check(1)", (), |row| row.get::<_, String>(0))?
        {
            sound if sound == "ok" => Ok(()),
            fault => Err(Error::Damaged(fault)),
        }
    }
}
