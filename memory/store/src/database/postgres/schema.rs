//! The tables, in a schema of their own.

use super::session::Statement;
use super::{Postgres, cell};
use crate::database::FORMAT;
use crate::error::invalid;
use crate::{Error, Result};

/// `slotwise` has one row, and its lock is the writers'. A change's `number` is its order among all.
/// The changes of an erased scope have no scope, and keep only their hashes.
///
/// Statistics hold samples of a column, which would outlast an erasure. So there are none of texts.
const TABLES: &str = "
    CREATE TABLE @slotwise (format bigint NOT NULL, generation bigint NOT NULL, next_model bytea);
    CREATE TABLE @changes (number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, scope bytea,
        place bigint NOT NULL, change bytea NOT NULL, seal bytea NOT NULL, hash bytea NOT NULL,
        salt bytea NOT NULL, text bytea NOT NULL, details bytea NOT NULL, bytes bytea NOT NULL,
        UNIQUE (scope, place));
    CREATE TABLE @heads (scope bytea PRIMARY KEY, count bigint NOT NULL, hash bytea NOT NULL);
    CREATE TABLE @notes (scope bytea, kind text COLLATE \"C\", place bigint, about bytea[] NOT NULL,
        note bytea NOT NULL, checksum bytea NOT NULL, PRIMARY KEY (scope, kind, place));
    CREATE TABLE @vectors (scope bytea, place bigint, generation bigint, vector bytea NOT NULL,
        checksum bytea NOT NULL, PRIMARY KEY (scope, place, generation));
    ALTER TABLE @changes ALTER scope SET STATISTICS 0, ALTER change SET STATISTICS 0,
        ALTER seal SET STATISTICS 0, ALTER salt SET STATISTICS 0, ALTER text SET STATISTICS 0,
        ALTER details SET STATISTICS 0, ALTER bytes SET STATISTICS 0;
    ALTER TABLE @heads ALTER scope SET STATISTICS 0;
    ALTER TABLE @notes ALTER scope SET STATISTICS 0, ALTER about SET STATISTICS 0,
        ALTER note SET STATISTICS 0;
    ALTER TABLE @vectors ALTER scope SET STATISTICS 0, ALTER vector SET STATISTICS 0,
        ALTER checksum SET STATISTICS 0;";

/// Among those who would make a store. The number is "Slotwise" in ASCII.
const CREATION_LOCK: &str = "SELECT pg_advisory_xact_lock(x'536C6F7477697365'::bigint)";

#[derive(PartialEq, Eq)]
enum Contents {
    NoSchema,
    Nothing,
    Store,
}

impl Postgres {
    fn contents(&self) -> Result<Contents> {
        let schema = &self.server.url.schema;
        let found = self.ask(sql!(
            "SELECT bool_or(relname = 'slotwise') FROM pg_catalog.pg_namespace AS schema
            LEFT JOIN pg_catalog.pg_class ON relnamespace = schema.oid WHERE nspname = $1 GROUP BY nspname",
            schema.clone()
        ))?;
        match found.first().map(|row| cell(row, 0)).transpose()? {
            None => Ok(Contents::NoSchema),
            Some(None) => Ok(Contents::Nothing),
            Some(Some(true)) => Ok(Contents::Store),
            Some(Some(false)) => Err(invalid(format!(
                "the schema {schema:?} has tables and no store; name another with schema= in the URL"
            ))),
        }
    }

    fn create(&self) -> Result<()> {
        self.writing(CREATION_LOCK, self.server.patience, || {
            let schema = match self.contents()? {
                Contents::Store => return Ok(()),
                // A role may have been given an empty schema, and no right to make one.
                Contents::Nothing => String::new(),
                Contents::NoSchema => format!("CREATE SCHEMA \"{}\";", self.server.url.schema),
            };
            let row = format!("INSERT INTO @slotwise VALUES ({FORMAT}, 0, NULL)");
            self.send(Statement::Script(format!("{schema} {TABLES} {row}")))
        })
    }

    /// Makes sure that there is a store of this format. Gives whether it can only be read.
    pub(super) fn find_or_create(&self, create: bool) -> Result<bool> {
        match self.contents()? {
            Contents::Store => {}
            _ if create => self.create()?,
            _ => return Err(Error::NoStore(self.server.url.shown.clone())),
        }
        let row = self.ask_one(sql!(
            "SELECT format, current_setting('fsync')::bool,
                current_setting('transaction_read_only')::bool OR NOT has_table_privilege(tableoid, 'UPDATE')
            FROM @slotwise"
        ))?;
        let (format, syncs, is_read_only): (i64, bool, bool) =
            (cell(&row, 0)?, cell(&row, 1)?, cell(&row, 2)?);
        if format > FORMAT.into() {
            return Err(invalid(format!(
                "the store has format {format}, which needs a newer Slotwise"
            )));
        }
        if !syncs && !is_read_only {
            tracing::warn!("the database runs with fsync off, so a power cut may lose writes");
        }
        Ok(is_read_only)
    }
}
