//! The rows of the traces and receipts.

use super::Sqlite;
use crate::Result;
use crate::change::Hash;
use crate::database::notes::{KEPT, Notes, SideKind, SideRecord, checksum};
use rusqlite::OptionalExtension;

impl Sqlite {
    /// Gives the note's place. The caller holds the write lock.
    pub(super) fn add_note(
        &self,
        SideRecord { scope, kind, about, bytes }: &SideRecord,
    ) -> Result<i64> {
        let kind = kind.name();
        let about = serde_json::json!(about).to_string();
        let mut last = self.connection.prepare_cached(
            "SELECT coalesce(max(place), 0) FROM notes WHERE scope = ? AND kind = ?",
        )?;
        let place = last.query_row((scope, kind), |row| row.get::<_, i64>(0))?.saturating_add(1);
        let checksum = checksum(scope, kind, place, &about, bytes);
        self.connection
            .prepare_cached("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)")?
            .execute((scope, kind, place, &about, bytes, checksum))?;
        self.connection
            .prepare_cached("DELETE FROM notes WHERE scope = ? AND kind = ? AND place <= ?")?
            .execute((scope, kind, place - KEPT))?;
        Ok(place)
    }
}

impl Notes for Sqlite {
    fn note(&self, scope: &str, kind: SideKind, place: i64) -> Result<Option<Vec<u8>>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT note FROM notes WHERE scope = ? AND kind = ? AND place = ?")?;
        Ok(query.query_row((scope, kind.name(), place), |row| row.get(0)).optional()?)
    }

    fn notes(&self, scope: &str, kind: SideKind) -> Result<Vec<Vec<u8>>> {
        let mut query = self.connection.prepare_cached(
            "SELECT note FROM notes WHERE scope = ? AND kind = ? ORDER BY place DESC",
        )?;
        Ok(query
            .query_map((scope, kind.name()), |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?)
    }

    fn delete_traces(&self, scope: &str, about: Option<&[String]>) -> Result<()> {
        let statement =
            "DELETE FROM notes WHERE scope = ?1 AND kind = 'trace' AND (?2 IS NULL OR EXISTS
            (SELECT 1 FROM json_each(about) WHERE value IN (SELECT value FROM json_each(?2))))";
        Ok(self
            .connection
            .execute(statement, (scope, about.map(|ids| serde_json::json!(ids).to_string())))
            .map(drop)?)
    }

    fn scope_of_altered_note(&self) -> Result<Option<String>> {
        let mut statement = self
            .connection
            .prepare("SELECT scope, kind, place, about, note, checksum FROM notes")?;
        for row in statement
            .query_map((), |row| <(String, String, i64, String, Vec<u8>, Hash)>::try_from(row))?
        {
            let (scope, kind, place, about, note, stated) = row?;
            if checksum(&scope, &kind, place, &about, &note) != stated {
                return Ok(Some(scope));
            }
        }
        Ok(None)
    }
}
