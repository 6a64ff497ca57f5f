//! The vectors of a store that has changed its model. A chain's own cannot change, so these stand
//! in for them.
//!
//! The next model's wait in a table of their own, which then takes the place of the old one. So here
//! too a row is only appended or blanked, and leaves no copy behind.

use super::Database;
use super::schema::Table;
use crate::Result;
use crate::change::{Change, Hash, hash};
use crate::error::{damaged, invalid};
use slotwise_embed::Purpose;

const OF_VECTORS: [&str; 2] = ["vectors", "next_vectors"];
const COLUMNS: &str = "(scope TEXT NOT NULL, place INTEGER NOT NULL, vector BLOB NOT NULL,
    checksum BLOB NOT NULL, UNIQUE (scope, place))";

pub(super) const TABLES: &[Table] = &[
    Table { name: "vectors", columns: COLUMNS, row: None },
    Table { name: "next_vectors", columns: COLUMNS, row: None },
    Table {
        name: "embedding",
        columns: "(generation INTEGER NOT NULL, next_model TEXT)",
        row: Some("(0, NULL)"),
    },
];

/// A text that has no vector of the next model yet.
pub(crate) struct Waiting {
    /// Its order among the changes of all scopes.
    pub(crate) row: i64,
    scope: String,
    place: u32,
    pub(crate) text: String,
    pub(crate) purpose: Purpose,
}

pub(super) fn checksum(scope: &str, place: u32, vector: &[u8]) -> Hash {
    hash(&[scope.as_bytes(), &place.to_be_bytes(), vector])
}

impl Database {
    /// How often the store has been embedded again.
    pub(crate) fn generation(&self) -> Result<u32> {
        let mut query = self.connection.prepare_cached("SELECT generation FROM embedding")?;
        Ok(query.query_row((), |row| row.get(0))?)
    }

    fn is_next(&self, model: &str) -> Result<bool> {
        Ok(self
            .connection
            .query_row("SELECT next_model IS ? FROM embedding", [model], |row| row.get(0))?)
    }

    /// Keeps what an earlier run made, if that had the same model.
    pub(crate) fn begin_reembedding(&self, model: &str) -> Result<()> {
        if !self.is_next(model)? {
            let afresh = format!("DROP TABLE next_vectors; CREATE TABLE next_vectors {COLUMNS}");
            self.connection.execute_batch(&afresh)?;
            self.connection.execute("UPDATE embedding SET next_model = ?", [model])?;
        }
        Ok(())
    }

    /// The first of them after this row.
    pub(crate) fn waiting(&self, after: i64, most: usize) -> Result<Vec<Waiting>> {
        let mut query = self.connection.prepare_cached(
            "SELECT changes.rowid, scope, place, text, change FROM changes LEFT JOIN next_vectors USING (scope, place)
            WHERE changes.rowid > ? AND salt != zeroblob(16) AND vector IS NULL ORDER BY changes.rowid",
        )?;
        let mut rows = query.query([after])?;
        let mut waiting = Vec::new();
        while let Some(found) = rows.next()?.filter(|_| waiting.len() < most) {
            let (row, scope, place, text, change): (_, _, _, _, String) = found.try_into()?;
            let purpose = serde_json::from_str::<Change>(&change).map_err(damaged)?.event.purpose();
            waiting.extend(purpose.map(|purpose| Waiting { row, scope, place, text, purpose }));
        }
        Ok(waiting)
    }

    /// Keeps the vectors of those texts that have not been erased meanwhile.
    pub(crate) fn stage(&self, model: &str, texts: &[Waiting], vectors: &[Vec<u8>]) -> Result<()> {
        if !self.is_next(model)? {
            return Err(invalid("another run of `reembed` has taken over"));
        }
        let mut insert = self.connection.prepare_cached(
            "INSERT OR IGNORE INTO next_vectors SELECT scope, place, ?3, ?4 FROM changes
            WHERE scope = ?1 AND place = ?2 AND salt != zeroblob(16)",
        )?;
        for (Waiting { scope, place, .. }, vector) in texts.iter().zip(vectors) {
            insert.execute((scope, place, vector, checksum(scope, *place, vector)))?;
        }
        Ok(())
    }

    pub(crate) fn finish_reembedding(&self) -> Result<()> {
        Ok(self.connection.execute_batch(&format!(
            "DROP TABLE vectors; ALTER TABLE next_vectors RENAME TO vectors; CREATE TABLE next_vectors {COLUMNS};
            UPDATE embedding SET generation = generation + 1, next_model = NULL"
        ))?)
    }

    pub(super) fn blank_vectors(&self, scope: &str, place: usize) -> Result<()> {
        for table in OF_VECTORS {
            let statement = format!(
                "UPDATE {table} SET vector = zeroblob(length(vector)), checksum = zeroblob(32) WHERE scope = ? AND place = ?"
            );
            self.connection.prepare_cached(&statement)?.execute((scope, place as i64))?;
        }
        Ok(())
    }

    /// Each must be as it was written, or blank if its text is.
    pub(super) fn check_vectors(&self, scope: &str) -> Result<()> {
        for table in OF_VECTORS {
            let mut query = self.connection.prepare_cached(&format!(
                "SELECT place, vector, checksum, salt = zeroblob(16) FROM {table} JOIN changes USING (scope, place) WHERE scope = ?"
            ))?;
            for row in
                query.query_map([scope], |row| <(u32, Vec<u8>, Hash, bool)>::try_from(row))?
            {
                let (place, vector, stated, is_erased) = row?;
                let is_blank = vector.iter().chain(&stated).all(|&byte| byte == 0);
                if !(if is_erased { is_blank } else { stated == checksum(scope, place, &vector) }) {
                    return Err(damaged(format!(
                        "the vector of change {place} of the scope {scope:?} was altered"
                    )));
                }
            }
        }
        Ok(())
    }
}
