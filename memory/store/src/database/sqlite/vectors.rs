//! The rows of the vectors.
//!
//! The next model's wait in a table of their own, which then takes the place of the old one. So here
//! too a row is only appended or blanked, and leaves no copy behind.

use super::Sqlite;
use super::schema::Table;
use crate::Result;
use crate::change::Hash;
use crate::database::vectors::{KeptVector, Vectors, Waiting, purpose_of};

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

impl Vectors for Sqlite {
    fn generation(&self) -> Result<u32> {
        let mut query = self.connection.prepare_cached("SELECT generation FROM embedding")?;
        Ok(query.query_row((), |row| row.get(0))?)
    }

    fn is_next(&self, model: &str) -> Result<bool> {
        Ok(self
            .connection
            .query_row("SELECT next_model IS ? FROM embedding", [model], |row| row.get(0))?)
    }

    fn set_next(&self, model: &str) -> Result<()> {
        let afresh = format!("DROP TABLE next_vectors; CREATE TABLE next_vectors {COLUMNS}");
        self.connection.execute_batch(&afresh)?;
        Ok(self.connection.execute("UPDATE embedding SET next_model = ?", [model]).map(drop)?)
    }

    fn waiting(&self, after: i64, most: usize) -> Result<Vec<Waiting>> {
        let mut query = self.connection.prepare_cached(
            "SELECT changes.rowid, scope, place, text, change FROM changes LEFT JOIN next_vectors USING (scope, place)
            WHERE changes.rowid > ? AND salt != zeroblob(16) AND vector IS NULL ORDER BY changes.rowid",
        )?;
        let mut rows = query.query([after])?;
        let mut waiting = Vec::new();
        while let Some(found) = rows.next()?.filter(|_| waiting.len() < most) {
            let (row, scope, place, text, change): (_, _, _, _, String) = found.try_into()?;
            let purpose = purpose_of(change.as_bytes())?;
            waiting.extend(purpose.map(|purpose| Waiting { row, scope, place, text, purpose }));
        }
        Ok(waiting)
    }

    fn add_next(&self, scope: &str, place: u32, vector: &[u8], checksum: Hash) -> Result<()> {
        let mut insert = self.connection.prepare_cached(
            "INSERT OR IGNORE INTO next_vectors SELECT scope, place, ?3, ?4 FROM changes
            WHERE scope = ?1 AND place = ?2 AND salt != zeroblob(16)",
        )?;
        Ok(insert.execute((scope, place, vector, checksum)).map(drop)?)
    }

    fn finish_reembedding(&self) -> Result<()> {
        Ok(self.connection.execute_batch(&format!(
            "DROP TABLE vectors; ALTER TABLE next_vectors RENAME TO vectors; CREATE TABLE next_vectors {COLUMNS};
            UPDATE embedding SET generation = generation + 1, next_model = NULL;
            DELETE FROM blocks; DELETE FROM indexes"
        ))?)
    }

    fn vectors(&self, scope: &str, each: &mut dyn FnMut(KeptVector) -> Result<()>) -> Result<()> {
        for table in OF_VECTORS {
            let mut query = self.connection.prepare_cached(&format!(
                "SELECT place, vector, checksum, salt = zeroblob(16) FROM {table} JOIN changes USING (scope, place) WHERE scope = ?"
            ))?;
            for row in
                query.query_map([scope], |row| <(u32, Vec<u8>, Hash, bool)>::try_from(row))?
            {
                let (place, vector, checksum, is_erased) = row?;
                each(KeptVector { place, vector, checksum, is_erased })?;
            }
        }
        Ok(())
    }
}

impl Sqlite {
    pub(super) fn blank_vectors(&self, scope: &str, place: usize) -> Result<()> {
        for table in OF_VECTORS {
            let statement = format!(
                "UPDATE {table} SET vector = zeroblob(length(vector)), checksum = zeroblob(32) WHERE scope = ? AND place = ?"
            );
            self.connection.prepare_cached(&statement)?.execute((scope, place as i64))?;
        }
        Ok(())
    }
}
