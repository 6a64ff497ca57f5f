//! Erasing a whole chain, and its name.

use super::Database;
use crate::Result;
use crate::change::random;

impl Database {
    /// Its rows stay where they are, blank and under a random name of the same size that is no text.
    /// An index keeps copies of names in its free space, so each is built again.
    pub(crate) fn erase_chain(&self, scope: &str) -> Result<()> {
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

    /// The names of the chains that have a head, and of the scopes that have only traces or receipts.
    pub(crate) fn chains(&self) -> Result<Vec<String>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT scope FROM heads UNION SELECT DISTINCT scope FROM notes")?;
        Ok(query.query_map((), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }
}
