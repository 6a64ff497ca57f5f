//! The blocks of the scopes' indexes.
//!
//! Every block has the same size and fills a page. So SQLite writes over one in place, and leaves no
//! copy of it in a page's free space.

use super::Sqlite;
use super::schema::Table;
use crate::Result;
use crate::change::{Change, Content};
use crate::database::chain::content;
use crate::error::damaged;
use rusqlite::OptionalExtension;
use slotwise_columns::{BLOCK_BYTES, Edit};

/// An index knows its scope by the chain's first hash, so no name is kept here. Its version is
/// drawn anew at each change.
pub(super) const TABLES: &[Table] = &[
    Table {
        name: "indexes",
        columns: "(id INTEGER PRIMARY KEY, chain BLOB NOT NULL UNIQUE, version INTEGER, header BLOB)",
        row: None,
    },
    Table { name: "blocks", columns: "(key INTEGER PRIMARY KEY, bytes BLOB NOT NULL)", row: None },
];
/// The greatest id whose blocks, and the end of them, fit in a row's id.
const MOST_IDS: i64 = (1 << 22) - 2;
const OF_SCOPE: &str = "chain = (SELECT hash FROM changes WHERE scope = ?1 AND place = 0)";

/// One state of one scope's index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct IndexVersion {
    pub(crate) id: i64,
    pub(crate) version: i64,
}

/// The high bit gives every id the same length.
fn row_id(id: i64, column: u8, block: usize) -> i64 {
    1 << 62 | id << 40 | i64::from(column) << 32 | block as i64
}

fn checksum(key: i64, bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&key.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

fn with_checksum(key: i64, bytes: &[u8]) -> Vec<u8> {
    [bytes, &checksum(key, bytes)].concat()
}

fn checked(key: i64, stored: &[u8]) -> Option<&[u8]> {
    let (bytes, stated) = stored.split_last_chunk()?;
    (checksum(key, bytes) == *stated).then_some(bytes)
}

impl Sqlite {
    pub(crate) fn index_of(&self, scope: &str) -> Result<Option<IndexVersion>> {
        let query = format!(
            "SELECT id, CAST(version AS INTEGER) FROM indexes WHERE {OF_SCOPE} AND version IS NOT NULL"
        );
        let found =
            |row: &rusqlite::Row| Ok(IndexVersion { id: row.get(0)?, version: row.get(1)? });
        Ok(self.connection.prepare_cached(&query)?.query_row([scope], found).optional()?)
    }

    pub(crate) fn has_index(&self, IndexVersion { id, version }: IndexVersion) -> Result<bool> {
        let query = "SELECT 1 FROM indexes WHERE id = ? AND version = ?";
        Ok(self.connection.prepare_cached(query)?.exists((id, version))?)
    }

    /// An index must not fill the disk, since nothing could then be forgotten.
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        let free = self.connection.path().and_then(|path| fs4::available_space(path).ok());
        free.is_none_or(|free| free > bytes as u64)
    }

    /// `None` if it is damaged.
    pub(crate) fn index_header(&self, index: IndexVersion) -> Option<Vec<u8>> {
        let query = "SELECT header FROM indexes WHERE id = ?";
        let stored: Vec<u8> =
            self.connection.query_row(query, [index.id], |row| row.get(0)).ok()?;
        checked(index.version, &stored).map(<[u8]>::to_vec)
    }

    /// Fails unless the index is still of this version.
    pub(crate) fn read_blocks(
        &self,
        IndexVersion { id, version }: IndexVersion,
        column: u8,
        first: usize,
        blocks: &mut [u8],
    ) -> Result<()> {
        let mut query = self.connection.prepare_cached(
            "SELECT bytes FROM blocks WHERE key >= ? AND (SELECT version FROM indexes WHERE id = ?) = ?
            ORDER BY key",
        )?;
        let first = row_id(id, column, first);
        let mut rows = query.query((first, id, version))?;
        for (key, block) in (first..).zip(blocks.chunks_exact_mut(BLOCK_BYTES)) {
            let stored = rows.next()?.and_then(|row| row.get_ref(0).ok()?.as_blob().ok());
            let sound = stored.and_then(|it| checked(key, it)).filter(|it| it.len() == BLOCK_BYTES);
            block.copy_from_slice(sound.ok_or_else(|| damaged("a block of an index was altered"))?);
        }
        Ok(())
    }

    /// One change with no vector, and its content if that can be read. The caller checks it.
    pub(crate) fn lone_change(
        &self,
        scope: &str,
        place: usize,
    ) -> Result<(Change, Option<Content>)> {
        let mut query = self.connection.prepare_cached(
            "SELECT change, text, details FROM changes WHERE scope = ? AND place = ?",
        )?;
        let mut rows = query.query((scope, place as i64))?;
        let row = rows.next()?.ok_or_else(|| damaged("a change is missing"))?;
        let cell = |at| row.get_ref(at)?.as_bytes().map_err(damaged);
        Ok((serde_json::from_slice(cell(0)?).map_err(damaged)?, content(cell(1)?, cell(2)?, &[])))
    }

    fn delete_blocks(&self, keys: std::ops::Range<i64>) -> Result<()> {
        let mut delete =
            self.connection.prepare_cached("DELETE FROM blocks WHERE key >= ? AND key < ?")?;
        Ok(delete.execute((keys.start, keys.end)).map(drop)?)
    }

    /// Leaves the scope with no index. Gives the id that its next will have.
    pub(crate) fn drop_index(&self, scope: &str) -> Result<Option<i64>> {
        let statement = format!(
            "UPDATE indexes SET version = NULL, header = NULL WHERE {OF_SCOPE} RETURNING id"
        );
        let id = self.connection.query_row(&statement, [scope], |row| row.get(0)).optional()?;
        self.delete_ownerless_blocks().map(|()| id)
    }

    /// Those of an index that was dropped, or whose row is lost or damaged. They may hold any text.
    fn delete_ownerless_blocks(&self) -> Result<()> {
        if !self.connection.prepare_cached("SELECT 1 FROM blocks")?.exists(())? {
            return Ok(());
        }
        self.connection.execute_batch(
            "DELETE FROM indexes WHERE chain NOT IN
            (SELECT changes.hash FROM heads CROSS JOIN changes USING (scope) WHERE place = 0)",
        )?;
        let mut query = self.connection.prepare_cached(
            "SELECT id FROM indexes WHERE version IS NOT NULL AND id BETWEEN 0 AND ? ORDER BY id",
        )?;
        let owners = query.query_map([MOST_IDS], |row| row.get(0))?;
        let mut from = i64::MIN;
        for id in owners.collect::<rusqlite::Result<Vec<i64>>>()? {
            self.delete_blocks(from..row_id(id, 0, 0))?;
            from = row_id(id + 1, 0, 0);
        }
        self.delete_blocks(from..i64::MAX)
    }

    /// The id of an empty index, which takes the place of the scope's own.
    pub(crate) fn new_index(&self, scope: &str) -> Result<i64> {
        let insert =
            "INSERT INTO indexes (chain) SELECT hash FROM changes WHERE scope = ? AND place = 0
            RETURNING id";
        match self.drop_index(scope)? {
            Some(id) => Ok(id),
            None => Ok(self.connection.query_row(insert, [scope], |row| row.get(0))?),
        }
    }

    pub(crate) fn edit_index(&self, id: i64, edit: Edit) -> Result<()> {
        match edit {
            Edit::Clear(column) => {
                self.delete_blocks(row_id(id, column, 0)..row_id(id, column + 1, 0))
            }
            Edit::Write(column, block, bytes) => {
                let key = row_id(id, column, block);
                let mut write =
                    self.connection.prepare_cached("REPLACE INTO blocks VALUES (?, ?)")?;
                Ok(write.execute((key, with_checksum(key, bytes))).map(drop)?)
            }
        }
    }

    pub(crate) fn finish_index(&self, index: IndexVersion, header: &[u8]) -> Result<()> {
        let update = "UPDATE indexes SET version = ?, header = ? WHERE id = ?";
        let values = (index.version, with_checksum(index.version, header), index.id);
        Ok(self.connection.execute(update, values).map(drop)?)
    }
}
