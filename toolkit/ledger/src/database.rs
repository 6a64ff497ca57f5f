//! The entries in SQLite.
//!
//! While a ledger is written to, it has a write-ahead log, so that readers and the writer do not
//! wait for each other. The last process to leave folds the log in, and the file says which of the
//! two it is in.

use crate::entry::FORMAT;
use crate::watermark::Watermark;
use crate::{Entry, Error, Event, Result};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use std::path::Path;
use std::time::{Duration, Instant};

/// How long to wait for another writer.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(5);

/// The first format that keeps a count of its entries, and folds its log in.
const COUNTED: u32 = 2;

const LANDMARKS: &str = "entries INDEXED BY landmarks WHERE kind <> 'submit' AND";

pub(crate) struct Database(Connection, Watermark);

fn format(connection: &Connection) -> rusqlite::Result<u32> {
    connection.prepare_cached("PRAGMA user_version")?.query_row((), |row| row.get(0))
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    // On macOS a plain sync stops at the drive's cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    format(&connection).map(|_| connection)
}

/// For a database with a log in a folder that cannot be written, where SQLite can make no files.
fn connect_without_locks(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    if path.with_extension("db-wal").exists() {
        let vfs = if cfg!(windows) { c"win32-none" } else { c"unix-none" };
        let connection = Connection::open_with_flags_and_vfs(path, flags, vfs)?;
        return connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map(|()| connection);
    }
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}"));
    let uri = format!("file:{}?immutable=1", String::from_iter(escaped));
    Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)
}

fn has_log(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("PRAGMA journal_mode", (), |row| Ok(row.get::<_, String>(0)? == "wal"))
}

fn count(connection: &Connection) -> rusqlite::Result<u64> {
    let query = "SELECT coalesce(max(place) + 1, 0) FROM entries";
    connection.query_row(query, (), |row| row.get(0).map(i64::cast_unsigned))
}

/// Refuses a newer format, and a copy that lacks acknowledged entries or cannot show that it has them.
fn check(connection: &Connection, watermark: &Watermark) -> Result<()> {
    let format = format(connection)?;
    let has_log = has_log(connection)?;
    if format > FORMAT {
        return Err(Error::Invalid(format!(
            "the ledger has format {format}, which needs a newer Slotwise"
        )));
    }
    let acknowledged = watermark.read()?;
    match (acknowledged, if format == 0 { 0 } else { count(connection)? }) {
        (Some(all), held) if held < all => {
            Err(Error::PartialCopy(format!("it has {held} of {all} entries")))
        }
        (None, _) if has_log && format >= COUNTED => Err(Error::PartialCopy(
            "it was made while the ledger was in use, and lacks ledger.db-count".into(),
        )),
        _ => Ok(()),
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // It fails while another process has the ledger open; then that one will do it.
        if self.0.busy_timeout(Duration::ZERO).is_ok()
            && format(&self.0).is_ok_and(|format| format >= COUNTED)
        {
            _ = self.0.pragma_update(None, "journal_mode", "DELETE");
        }
    }
}

impl Database {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let connection = connect(path).or_else(|error| match error.sqlite_error_code() {
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => connect_without_locks(path),
            _ => Err(error),
        })?;
        let watermark = Watermark(path.with_extension("db-count"));
        // This comes before there is a `Database`, whose end would make a partial copy look whole.
        check(&connection, &watermark)?;
        Ok(Self(connection, watermark))
    }

    /// Zero until the table is made.
    pub(crate) fn format(&self) -> Result<u32> {
        Ok(format(&self.0)?)
    }

    pub(crate) fn create_table(&self) -> Result<()> {
        if self.format()? > 0 {
            return Ok(());
        }
        Ok(self.0.execute_batch(&format!(
            "BEGIN IMMEDIATE;
             CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, kind TEXT NOT NULL, entry TEXT NOT NULL);
             CREATE INDEX IF NOT EXISTS landmarks ON entries (place) WHERE kind <> 'submit';
             PRAGMA user_version = {FORMAT};
             COMMIT"
        ))?)
    }

    /// Starts the log, and brings the format up to date.
    pub(crate) fn prepare_to_write(&self) -> Result<()> {
        let is_current = self.format()? == FORMAT;
        if is_current && has_log(&self.0)? {
            return Ok(());
        }
        if self.0.is_readonly(MAIN_DB)? {
            return Err(Error::ReadOnly);
        }
        self.1.establish(count(&self.0)?)?;
        let started = Instant::now();
        // SQLite does not always wait for the lock that this needs.
        loop {
            match self.0.pragma_update(None, "journal_mode", "WAL").map_err(Error::from) {
                Err(Error::Busy) if started.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
                switched => break switched?,
            }
        }
        if !is_current {
            // A copy without the log must show the new format too.
            self.0.execute_batch(&format!(
                "PRAGMA user_version = {FORMAT}; PRAGMA wal_checkpoint(FULL)"
            ))?;
        }
        Ok(())
    }

    /// Takes the write lock, which is held until the commit or the rollback.
    pub(crate) fn begin(&self) -> Result<()> {
        self.prepare_to_write()?;
        Ok(self.0.execute_batch("BEGIN IMMEDIATE")?)
    }

    /// What was appended is durable when this returns. There are now `count` entries.
    pub(crate) fn commit(&self, count: u64) -> Result<()> {
        self.0.execute_batch("COMMIT")?;
        self.1.raise(count).map(drop)
    }

    /// Writes the entries, as they are at one moment, into an empty file.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<()> {
        Ok(self
            .0
            .execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()])
            .map(drop)?)
    }

    pub(crate) fn roll_back(&self) {
        // It fails only if SQLite has already rolled back.
        _ = self.0.execute_batch("ROLLBACK");
    }

    pub(crate) fn append(&self, entry: &Entry) -> Result<()> {
        let kind = match entry.event {
            Event::Open(_) => "open",
            Event::Submit(_) => "submit",
            Event::Forget(_) => "forget",
            Event::Seal(_) => "seal",
            Event::Revert(_) => "revert",
            Event::Rekey(_) => "rekey",
        };
        let json =
            serde_json::to_string(entry).map_err(|error| Error::Storage(error.to_string()))?;
        self.0.prepare_cached("INSERT INTO entries VALUES (?, ?, ?)")?.execute((
            entry.index as i64,
            kind,
            json,
        ))?;
        Ok(())
    }

    /// Hands over the rows from `first` up to `end` one at a time: there may be very many.
    fn select(
        &self,
        kind: Option<&str>,
        range: [u64; 2],
        mut each: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let rows = kind
            .map_or("entries WHERE".to_owned(), |kind| format!("{LANDMARKS} kind = '{kind}' AND"));
        let query = format!("SELECT entry FROM {rows} place >= ? AND place < ? ORDER BY place");
        let mut statement = self.0.prepare_cached(&query)?;
        let mut rows = statement.query(range.map(|end| end.min(i64::MAX as u64) as i64))?;
        while let Some(row) = rows.next()? {
            each(&row.get::<_, String>(0)?)?;
        }
        Ok(())
    }

    /// The entries from `first` up to `end`, as they are stored.
    pub(crate) fn lines(&self, first: u64, end: u64) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        self.select(None, [first, end], |line| {
            lines.push(line.to_owned());
            Ok(())
        })?;
        Ok(lines)
    }

    pub(crate) fn each(
        &self,
        first: u64,
        end: u64,
        mut each: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        self.select(None, [first, end], |line| each(parse(line)?))
    }

    /// The entries of one kind, which is not `submit`; or with `None`, all.
    pub(crate) fn entries(&self, kind: Option<&str>, first: u64, end: u64) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.select(kind, [first, end], |line| parse(line).map(|entry| entries.push(entry)))?;
        Ok(entries)
    }

    pub(crate) fn entry(&self, index: u64) -> Result<Entry> {
        let missing = || Error::Damaged(format!("entry {index} is missing"));
        self.entries(None, index, index.saturating_add(1))?.pop().ok_or_else(missing)
    }

    /// The index of each entry of one kind, which is not `submit`. It reads none of them.
    pub(crate) fn places(&self, kind: &str) -> Result<Vec<u64>> {
        let mut statement = self
            .0
            .prepare_cached(&format!("SELECT place FROM {LANDMARKS} kind = ? ORDER BY place"))?;
        let places = statement.query_map([kind], |row| row.get(0).map(i64::cast_unsigned))?;
        Ok(places.collect::<rusqlite::Result<_>>()?)
    }
}

fn parse(line: &str) -> Result<Entry> {
    serde_json::from_str(line)
        .map_err(|_| Error::Damaged("an entry cannot be read; an audit says which".into()))
}
