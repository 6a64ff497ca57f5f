//! The rows of the chains.
//!
//! A row is only ever appended, or blanked at the same length. SQLite then never moves one, and so
//! leaves no copy of a text in a page's free space.

use super::Sqlite;
use crate::Result;
use crate::change::{Hash, hash, random};
use crate::database::chain::{Chains, Head, Row, is_blank};
use crate::error::damaged;
use rusqlite::OptionalExtension;

/// With the vector of the store's present model, if that is not the one that was written.
const ROWS: &str = "SELECT change, seal, hash, salt, text, details, bytes, place, vector, checksum
    FROM changes LEFT JOIN vectors USING (scope, place) WHERE scope = ? AND place >= ? ORDER BY place";

/// The change, seal and hash; then the salt, text, details and bytes.
fn cells<'r>(row: &'r rusqlite::Row) -> Result<[&'r [u8]; 7]> {
    let mut cells = [&[][..]; 7];
    for (at, cell) in cells.iter_mut().enumerate() {
        *cell = row.get_ref(at)?.as_bytes().map_err(damaged)?;
    }
    Ok(cells)
}

impl Chains for Sqlite {
    fn head(&self, scope: &str) -> Result<Head> {
        let mut query =
            self.connection.prepare_cached("SELECT count, hash FROM heads WHERE scope = ?")?;
        Ok(query
            .query_row([scope], |row| Ok(Head { count: row.get(0)?, hash: row.get(1)? }))
            .optional()?
            .unwrap_or_default())
    }

    fn set_head(&self, scope: &str, head: Head) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "INSERT INTO heads VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = ?2, hash = ?3",
        )?;
        Ok(statement.execute((scope, head.count, head.hash)).map(drop)?)
    }

    fn rows(&self, scope: &str, from: u32, each: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let mut statement = self.connection.prepare_cached(ROWS)?;
        let mut rows = statement.query((scope, from))?;
        while let Some(row) = rows.next()? {
            let optional = |at| row.get_ref(at)?.as_bytes_or_null().map_err(damaged);
            let (vector, checksum) = (optional(8)?, optional(9)?);
            each(Row { cells: cells(row)?, place: row.get(7)?, vector, checksum })?;
        }
        Ok(())
    }

    fn insert(&self, scope: &str, place: u32, cells: [&[u8]; 7]) -> Result<()> {
        let [change, seal, hash, salt, text, details, bytes] = cells;
        let mut insert = self.connection.prepare_cached(
            "INSERT INTO changes
            VALUES (?, ?, CAST(? AS TEXT), ?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT), ?)",
        )?;
        Ok(insert
            .execute((scope, place, change, seal, hash, salt, text, details, bytes))
            .map(drop)?)
    }

    fn text_bytes(&self, scope: &str, place: usize) -> Result<usize> {
        let mut query = self.connection.prepare_cached(
            "SELECT octet_length(text) FROM changes WHERE scope = ? AND place = ?",
        )?;
        Ok(query.query_row((scope, place as i64), |row| row.get::<_, u32>(0))? as usize)
    }

    fn blank(&self, scope: &str, place: usize) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "UPDATE changes SET salt = zeroblob(16), text = CAST(zeroblob(octet_length(text)) AS TEXT),
                details = CAST(zeroblob(octet_length(details)) AS TEXT), bytes = zeroblob(length(bytes))
            WHERE scope = ? AND place = ?",
        )?;
        statement.execute((scope, place as i64))?;
        self.blank_vectors(scope, place)
    }

    fn is_blank(&self, scope: &str, place: usize) -> Result<bool> {
        let mut query = self.connection.prepare_cached(
            "SELECT salt, text, details, bytes, now.vector, now.checksum, next.vector, next.checksum
            FROM changes LEFT JOIN vectors AS now USING (scope, place)
            LEFT JOIN next_vectors AS next USING (scope, place) WHERE scope = ? AND place = ?",
        )?;
        let mut rows = query.query((scope, place as i64))?;
        let Some(row) = rows.next()? else { return Ok(false) };
        (0..8).try_fold(true, |so_far, at| {
            let cell = row.get_ref(at)?.as_bytes_or_null().map_err(damaged)?;
            Ok(so_far && cell.is_none_or(is_blank))
        })
    }

    fn blank_details(&self, scope: &str, place: usize) -> Result<Hash> {
        let mut statement = self.connection.prepare_cached(
            "UPDATE changes SET salt = ?, details = CAST(zeroblob(octet_length(details)) AS TEXT)
            WHERE scope = ? AND place = ? RETURNING change, seal, hash, salt, text, details, bytes",
        )?;
        let mut rows = statement.query((random::<16>()?, scope, place as i64))?;
        let row = rows.next()?.ok_or_else(|| damaged("a change is missing"))?;
        Ok(hash(&cells(row)?[3..]))
    }

    fn hashes(&self, each: &mut dyn FnMut(Hash)) -> Result<()> {
        let mut query = self.connection.prepare("SELECT hash FROM changes ORDER BY rowid")?;
        Ok(query.query_map((), |row| row.get(0))?.try_for_each(|hash| hash.map(&mut *each))?)
    }

    fn scopes(&self) -> Result<Vec<String>> {
        let mut query = self.connection.prepare_cached(
            "SELECT scope FROM heads UNION SELECT scope FROM changes WHERE typeof(scope) = 'text'",
        )?;
        Ok(query.query_map((), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    fn chains(&self) -> Result<Vec<String>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT scope FROM heads UNION SELECT DISTINCT scope FROM notes")?;
        Ok(query.query_map((), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Its rows stay where they are, blank and under a random name of the same size that is no text.
    /// An index keeps copies of names in its free space, so each is built again.
    fn erase_chain(&self, scope: &str) -> Result<()> {
        self.drop_index(scope)?;
        let mut taken = self.connection.prepare("SELECT 1 FROM changes WHERE scope = ?")?;
        let mut alias = Vec::new();
        for _ in 0..4096 {
            alias = random::<{ crate::limits::NAME_BYTES }>()?[..scope.len()].to_vec();
            if alias != scope.as_bytes() && !taken.exists([&alias])? {
                break;
            }
        }
        let blank = |cell: &str| format!("{cell} = CAST(zeroblob(octet_length({cell})) AS TEXT)");
        let texts = ["change", "text", "details"].map(blank).join(", ");
        let vectors = "vector = zeroblob(length(vector)), checksum = zeroblob(32)";
        for (table, cells) in [
            ("changes", &*format!("{texts}, salt = zeroblob(16), bytes = zeroblob(length(bytes))")),
            ("vectors", vectors),
            ("next_vectors", vectors),
        ] {
            let statement = format!("UPDATE {table} SET scope = ?, {cells} WHERE scope = ?");
            self.connection.execute(&statement, (&alias, scope))?;
            self.connection.execute_batch(&format!("REINDEX {table}"))?;
        }
        for table in ["heads", "notes"] {
            let others =
                format!("CREATE TEMP TABLE others AS SELECT * FROM {table} WHERE scope != ?");
            self.connection.execute(&others, [scope])?;
            self.connection.execute_batch(&format!(
                "DELETE FROM {table}; INSERT INTO {table} SELECT * FROM others; DROP TABLE others"
            ))?;
        }
        Ok(())
    }
}
