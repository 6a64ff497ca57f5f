//! Connecting to a file that may be new, old, read-only, or left by a crash.

use super::schema::Contents;
use super::{Sqlite, log};
use crate::error::invalid;
use crate::{Error, Result, StoreOptions};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');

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

/// Makes sure that there is a file.
pub(super) fn find_or_create(path: &Path, create: bool) -> Result<()> {
    match (path.exists(), create) {
        (false, true) => create_private(path),
        (false, false) => Err(Error::NoStore(path.to_owned())),
        (true, _) if path.is_dir() => {
            Err(invalid(format!("{} is a folder; a store is one file", path.display())))
        }
        (true, _) => Ok(()),
    }
}

impl Sqlite {
    fn with(connection: Connection, patience: Duration) -> Result<Self> {
        connection.busy_timeout(patience)?;
        connection.set_prepared_statement_cache_capacity(48);
        Ok(Self { connection, patience, witness_at: None })
    }

    /// It has read nothing yet.
    pub(super) fn connect(path: &Path, patience: Duration) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::with(Connection::open_with_flags(path, flags)?, patience)
    }

    /// `query` has SQLite's own options.
    pub(super) fn connect_to_read(path: &Path, query: &str, patience: Duration) -> Result<Self> {
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::with(Connection::open_with_flags(format!("file:{path}?{query}"), flags)?, patience)
    }

    /// The first connection. `None` if the file or its folder cannot be written.
    pub(super) fn open_first(path: &Path, options: &StoreOptions) -> Result<Option<Self>> {
        let mut database = Self::connect(path, options.patience)?;
        if database.connection.is_readonly(MAIN_DB)? {
            return Ok(None);
        }
        log::remove_if_foreign(path)?;
        // The first read makes the log.
        if let Err(error) = database.connection.execute_batch("PRAGMA user_version")
            && let Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) = error.sqlite_error_code()
        {
            return Ok(None);
        }
        let contents = database.patiently(|| database.contents(path))?;
        if contents == Contents::Nothing {
            if !options.create {
                return Err(Error::Empty(path.to_owned()));
            }
            // The empty file may be someone's own, from `touch` or `mktemp`.
            #[cfg(unix)]
            std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
                .map_err(|error| Error::File(path.to_owned(), error))?;
        }
        database.configure()?;
        if contents != Contents::Current {
            database.upgrade(path)?;
        }
        database.find_witness()?;
        Ok(Some(database))
    }

    /// Another connection to a file that is open.
    pub(super) fn open_next(path: &Path, patience: Duration) -> Result<Self> {
        let mut database = Self::connect(path, patience)?;
        database.patiently(|| database.configure())?;
        database.find_witness()?;
        Ok(database)
    }

    /// A connection that changes no file and makes none.
    pub(super) fn open_read_only(path: &Path, patience: Duration) -> Result<Self> {
        let connect = |query| Self::connect_to_read(path, query, patience);
        let mut database = if !log::exists(path) || log::is_foreign(path) {
            connect("immutable=1")?
        } else if log::beside(path, "-shm").exists() {
            connect("readonly_shm=1")?
        } else {
            // With no index beside the log, SQLite keeps one in memory for a sole reader.
            let sole = connect("vfs=unix-none")?;
            sole.leave_log_on_close()?;
            sole.connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
            sole
        };
        let contents = database.patiently(|| database.contents(path))?;
        database.configure()?;
        match contents {
            Contents::Nothing => return Err(Error::Empty(path.to_owned())),
            Contents::Older => database.add_absent_tables("temp")?,
            Contents::Current => {}
        }
        database.find_witness()?;
        Ok(database)
    }

    fn configure(&self) -> Result<()> {
        // On macOS a plain sync stops at the drive's cache.
        Ok(self.connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
        )?)
    }
}
