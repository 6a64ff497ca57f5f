//! How a file knows that writes are missing from it.
//!
//! A write reaches the log first, and the file a moment later. The *stamp* is an ordinary row, which
//! counts the writes. The *witness* is the same count, written straight into the file before a write
//! is acknowledged. If the stamp is behind the witness, the file was copied without its log.

use super::schema::Table;
use super::{Sqlite, log};
use crate::change::{hex, random};
use crate::{Error, Result};
use std::path::Path;

/// No statement changes the witness's row, so it stays the last bytes of its page.
pub(super) const TABLES: &[Table] = &[
    Table {
        name: "witness",
        columns: "(bytes BLOB NOT NULL)",
        row: Some("(CAST('witness:' || randomblob(8) || zeroblob(8) AS BLOB))"),
    },
    Table {
        name: "stamp",
        columns: "(writes INTEGER NOT NULL, token TEXT NOT NULL, previous TEXT NOT NULL)",
        row: Some("(0, 'stamp:0000000000000000', '')"),
    },
];
/// How each token starts, and the token of a file that has no stamp yet.
pub(super) const TOKEN_START: &str = "stamp:";
const FIRST_TOKEN: &str = "stamp:0000000000000000";
/// A count has this many random bits below it, so that two copies which each took a write differ.
const RANDOM_BITS: u32 = 20;
const WITNESS_BYTES: usize = 24;
/// Where its count starts.
const COUNT_AT: i64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Witness {
    /// Drawn when the store or the backup was made.
    pub(super) store: [u8; 8],
    pub(super) writes: i64,
}

impl Witness {
    /// Whether one file can have said that earlier, and this now.
    pub(super) fn may_follow(self, earlier: i64) -> bool {
        // Replaying a new store's log sets its witness back to zero.
        [0, earlier].contains(&self.writes)
            || earlier == 0
            || self.writes >> RANDOM_BITS > earlier >> RANDOM_BITS
    }
}

impl Sqlite {
    /// Marks this transaction, and gives the number of writes. A note is not counted, since it is
    /// not synced.
    pub(super) fn stamp(&self, is_counted: bool) -> Result<i64> {
        let mut update = self.connection.prepare_cached(
            "UPDATE stamp SET writes = iif(?1, ((writes >> ?2) + 1 << ?2) + (random() & (1 << ?2) - 1), writes),
                 previous = token, token = 'stamp:' || hex(randomblob(8))",
        )?;
        update.execute((is_counted, RANDOM_BITS))?;
        self.stamped_writes()
    }

    pub(super) fn stamped_writes(&self) -> Result<i64> {
        let mut query = self.connection.prepare_cached("SELECT writes FROM stamp")?;
        Ok(query.query_row((), |row| row.get(0))?)
    }

    /// That of the last transaction.
    pub(super) fn token(&self) -> Result<String> {
        if !self.connection.table_exists(None, "stamp")? {
            // A file that cannot be read has no such table either.
            self.connection.execute_batch("SELECT count(*) FROM sqlite_schema")?;
            return Ok(FIRST_TOKEN.to_owned());
        }
        Ok(self.connection.query_row("SELECT token FROM stamp", (), |row| row.get(0))?)
    }

    /// Where a table of one row ends in the file.
    fn end_of(&self, table: &str) -> Result<Option<i64>> {
        let query = "SELECT max(rootpage * page_size) FROM sqlite_schema, pragma_page_size
            WHERE sqlite_schema.name = ?";
        Ok(self.connection.query_row(query, [table], |row| row.get(0))?)
    }

    pub(super) fn find_witness(&mut self) -> Result<()> {
        self.witness_at = self.end_of("witness")?.map(|end| end - WITNESS_BYTES as i64);
        Ok(())
    }

    /// Edits to a copy of these pages that make it a file of its own, to which no log or open store
    /// belongs. Each is an offset, the bytes that must stand there, and those that follow them.
    pub(super) fn marks_of_a_copy(&self) -> Result<Vec<(i64, &'static str, Vec<u8>)>> {
        let Some((witness, stamp)) = self.witness_at.zip(self.end_of("stamp")?) else {
            return Ok(Vec::new());
        };
        // The witness may have heard of later writes.
        let own = [random::<8>()?, self.stamped_writes()?.to_be_bytes()].concat();
        let token = stamp - 2 * FIRST_TOKEN.len() as i64;
        Ok(vec![(witness, "witness:", own), (token, TOKEN_START, hex(&random::<8>()?).into())])
    }

    /// `None` until its page has reached the file.
    pub(super) fn witness(&self) -> Option<Witness> {
        let bytes = self.read_raw::<WITNESS_BYTES>(self.witness_at?)?;
        let [label, store, writes] = *bytes.as_chunks::<8>().0.first_chunk()?;
        (label == *b"witness:").then(|| Witness { store, writes: i64::from_be_bytes(writes) })
    }

    /// Where the witness's count lies in the file.
    fn count_at(&self) -> Option<i64> {
        self.witness_at.map(|at| at + COUNT_AT)
    }

    /// Raises the witness to a count that is durable.
    pub(super) fn attest(&self, path: &Path, writes: i64) -> Result<()> {
        if self.witness().is_none() {
            self.truncate_log()?;
        }
        // Another process may be here with a later count.
        let _lock = log::lock(path);
        match self.witness().zip(self.count_at()) {
            Some((witness, _)) if witness.writes >= writes => Ok(()),
            Some((_, at)) => self.write_raw(at, writes.to_be_bytes()),
            None => Err(Error::Damaged("its table `witness` was altered".into())),
        }
    }

    /// How many acknowledged writes are in neither the file nor its log.
    pub(super) fn missing_writes(&self) -> Result<i64> {
        let Some(witness) = self.witness() else { return Ok(0) };
        let stamped = self.stamped_writes()?;
        Ok(match (witness.writes >> RANDOM_BITS) - (stamped >> RANDOM_BITS) {
            0 => i64::from(witness.writes != stamped),
            ahead => ahead.max(0),
        })
    }

    pub(super) fn accept_loss(&self) -> Result<()> {
        let writes = self.stamped_writes()?.to_be_bytes();
        let Some(at) = self.count_at() else { return Ok(()) };
        self.write_raw(at, writes)
    }
}
