//! The entries in SQLite.

use crate::entry::FORMAT;
use crate::{Entry, Error, Event, Result};
use rusqlite::{Connection, OpenFlags};
use std::path::Path;
use std::time::Duration;

/// How long to wait for another writer.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Database(Connection);

impl Database {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(PATIENCE)?;
        connection.pragma_update(None, "synchronous", "FULL")?;
        let database = Self(connection);
        match database.format()? {
            0..=FORMAT => Ok(database),
            newer => Err(Error::Invalid(format!(
                "the ledger has format {newer}, which needs a newer Slotwise"
            ))),
        }
    }

    /// Zero until the table is made.
    pub(crate) fn format(&self) -> Result<u32> {
        Ok(self.0.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    pub(crate) fn create_table(&self) -> Result<()> {
        // With a write-ahead log, readers and the writer do not wait for each other.
        self.0.pragma_update(None, "journal_mode", "WAL")?;
        Ok(self.0.execute_batch(&format!(
            "BEGIN IMMEDIATE;
             CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, kind TEXT NOT NULL, entry TEXT NOT NULL);
             CREATE INDEX IF NOT EXISTS landmarks ON entries (place) WHERE kind <> 'submit';
             PRAGMA user_version = {FORMAT};
             COMMIT"
        ))?)
    }

    /// Takes the write lock, which is held until the commit or the rollback.
    pub(crate) fn begin(&self) -> Result<()> {
        if self.format()? < FORMAT {
            self.0.pragma_update(None, "user_version", FORMAT)?;
        }
        Ok(self.0.execute_batch("BEGIN IMMEDIATE")?)
    }

    /// What was appended is durable when this returns.
    pub(crate) fn commit(&self) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT")?)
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

    fn select(&self, condition: &str, range: [u64; 2]) -> Result<Vec<String>> {
        let query = format!(
            "SELECT entry FROM entries WHERE place >= ? AND place < ? {condition} ORDER BY place"
        );
        let mut statement = self.0.prepare_cached(&query)?;
        let rows = statement
            .query_map(range.map(|end| end.min(i64::MAX as u64) as i64), |row| row.get(0))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The entries from `first` up to `end`, as they are stored.
    pub(crate) fn lines(&self, first: u64, end: u64) -> Result<Vec<String>> {
        self.select("", [first, end])
    }

    pub(crate) fn entries(&self, first: u64, end: u64) -> Result<Vec<Entry>> {
        parse(self.lines(first, end)?)
    }

    pub(crate) fn entry(&self, index: u64) -> Result<Entry> {
        let missing = || Error::Damaged(format!("entry {index} is missing"));
        self.entries(index, index.saturating_add(1))?.pop().ok_or_else(missing)
    }

    /// Every entry that is not a submission.
    pub(crate) fn landmarks(&self) -> Result<Vec<Entry>> {
        parse(self.select("AND kind <> 'submit'", [0, u64::MAX])?)
    }
}

fn parse(lines: Vec<String>) -> Result<Vec<Entry>> {
    let entry = |line: String| {
        serde_json::from_str(&line)
            .map_err(|_| Error::Damaged("an entry cannot be read; an audit says which".into()))
    };
    lines.into_iter().map(entry).collect()
}
