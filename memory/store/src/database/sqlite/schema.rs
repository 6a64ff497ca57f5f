//! The tables, and how an older file gets those that it lacks.

use super::{Sqlite, blocks, vectors, witness};
use crate::error::invalid;
use crate::{Error, Result};
use std::path::Path;

pub(crate) const FORMAT: u32 = 3;
/// "Slot", in the file's header.
const APPLICATION: u32 = 0x536C_6F74;

const FORMAT_2: &str = "
    CREATE TABLE changes (scope TEXT NOT NULL, place INTEGER NOT NULL, change TEXT NOT NULL, seal BLOB NOT NULL,
        hash BLOB NOT NULL, salt BLOB NOT NULL, text TEXT NOT NULL, details TEXT NOT NULL, bytes BLOB NOT NULL);
    CREATE UNIQUE INDEX chains ON changes (scope, place);
    CREATE TABLE heads (scope TEXT PRIMARY KEY, count INTEGER NOT NULL, hash BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE notes (scope TEXT NOT NULL, kind TEXT NOT NULL, place INTEGER NOT NULL, about TEXT NOT NULL,
        note BLOB NOT NULL, checksum BLOB NOT NULL, PRIMARY KEY (scope, kind, place)) WITHOUT ROWID;";

/// A table that format 2 lacks.
pub(super) struct Table {
    pub(super) name: &'static str,
    pub(super) columns: &'static str,
    /// Its one row, as SQL.
    pub(super) row: Option<&'static str>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Contents {
    Nothing,
    Older,
    Current,
}

impl Sqlite {
    fn absent_tables(&self) -> Result<Vec<&'static Table>> {
        let mut query =
            self.connection.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?")?;
        let mut absent = Vec::new();
        for table in vectors::TABLES.iter().chain(witness::TABLES).chain(blocks::TABLES) {
            absent.extend((!query.exists([table.name])?).then_some(table));
        }
        Ok(absent)
    }

    pub(super) fn contents(&self, path: &Path) -> Result<Contents> {
        let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_application_id, pragma_user_version";
        let header = self.connection.query_row(query, (), |row| <(u32, u32, u32)>::try_from(row));
        match header.map_err(Error::from) {
            Ok((0, 0, 0)) => Ok(Contents::Nothing),
            Ok((APPLICATION, FORMAT, _)) if self.absent_tables()?.is_empty() => {
                Ok(Contents::Current)
            }
            Ok((APPLICATION, ..=FORMAT, _)) => Ok(Contents::Older),
            Ok((APPLICATION, format, _)) => {
                Err(invalid(format!("the store has format {format}, which needs a newer Slotwise")))
            }
            Ok(_) | Err(Error::Damaged(_)) => Err(Error::NotAStore(path.to_owned())),
            Err(error) => Err(error),
        }
    }

    /// `schema` is `main`, or `temp` for a file that cannot be written.
    pub(super) fn add_absent_tables(&self, schema: &str) -> Result<()> {
        for Table { name, columns, row } in self.absent_tables()? {
            self.connection.execute(&format!("CREATE TABLE {schema}.{name} {columns}"), ())?;
            if let Some(row) = row {
                self.connection.execute(&format!("INSERT INTO {name} VALUES {row}"), ())?;
            }
        }
        Ok(())
    }

    /// Brings an empty or older file to this format. It is one transaction, which a kill undoes.
    pub(super) fn upgrade(&self, path: &Path) -> Result<()> {
        self.patiently(|| Ok(self.connection.pragma_update(None, "journal_mode", "WAL")?))?;
        self.writing(self.patience, || {
            if self.contents(path)? == Contents::Nothing {
                self.connection.execute_batch(FORMAT_2)?;
            }
            self.add_absent_tables("main")?;
            self.connection.pragma_update(None, "application_id", APPLICATION)?;
            self.connection.pragma_update(None, "user_version", FORMAT)?;
            self.stamp(false).map(drop)
        })
    }
}
