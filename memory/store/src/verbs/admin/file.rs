//! `verify` and `backup`, which cover the whole file.

use crate::database::Database;
use crate::error::invalid;
use crate::{Error, Result, Store};
use schemars::JsonSchema;
use serde::Serialize;
use std::path::Path;

/// Whether the file is as it was written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verified {
    pub ok: bool,
    pub scopes: usize,
    pub changes: u64,
    /// A hash of every change so far. Kept elsewhere, it shows later whether the file was rolled back.
    pub head: Option<String>,
    /// The first fault.
    pub reason: Option<String>,
}

/// What a backup holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BackedUp {
    pub scopes: usize,
    pub changes: u64,
}

const NO_FILE: &str =
    "a store in PostgreSQL has no file to copy; use `pg_dump`, or `memory export` for one scope";

/// The caller holds a transaction.
fn check(database: &Database) -> Result<BackedUp> {
    let scopes = database.scopes()?;
    let changes =
        scopes.iter().map(|scope| database.check_chain(scope).map(u64::from)).sum::<Result<_>>()?;
    database.check_notes().and_then(|()| database.check_pages())?;
    Ok(BackedUp {
        scopes: scopes
            .iter()
            .filter(|scope| !scope.is_empty() && !scope.starts_with(crate::store::TEAM_MARK))
            .count(),
        changes,
    })
}

impl Store {
    /// Recomputes every chain and checksum.
    pub fn verify(&self) -> Result<Verified> {
        self.verify_since(None)
    }

    /// As [`Store::verify`]. The store must also hold every change that it had at an earlier `head`.
    pub fn verify_since(&self, head: Option<&str>) -> Result<Verified> {
        let earlier = head.map(str::trim);
        let is_hash = |head| slotwise_merkle::hex::decode(head).is_ok_and(|hash| hash.len() == 32);
        if !earlier.is_none_or(is_hash) {
            return Err(invalid("`head` must be as `verify` gave it: 0x and 64 hex digits"));
        }
        let checked = self.with_database(|database| {
            database.reading(|| Ok((check(database)?, database.file_head(earlier)?)))
        });
        match checked {
            Ok((BackedUp { scopes, changes }, (head, ok))) => {
                let why =
                    "it never had that head: it was rolled back or rebuilt, or is another store";
                let reason = (!ok).then(|| why.to_owned());
                Ok(Verified { ok, scopes, changes, head: Some(head), reason })
            }
            Err(Error::Damaged(reason)) => {
                Ok(Verified { reason: Some(reason), ..Verified::default() })
            }
            Err(error) => Err(error),
        }
    }

    /// Verifies the store as it is at one moment, and copies that to a new file, which appears whole.
    pub fn backup(&self, path: &Path) -> Result<BackedUp> {
        if path.exists() {
            return Err(invalid(format!("{} exists; a backup needs a new name", path.display())));
        }
        self.with_database(|database| {
            database.reading(|| {
                let file = database.sqlite().ok_or_else(|| invalid(NO_FILE))?;
                let held = check(database)?;
                file.copy_to(path).map(|()| held)
            })
        })
    }

    /// Refuses an output that would take the place of one of the store's own files.
    pub fn spare(&self, output: &Path) -> Result<()> {
        let real = |path: &Path| path.canonicalize().ok().map(|path| path.into_os_string());
        let is_own = real(output).zip(real(self.path())).is_some_and(|(output, own)| {
            ["", "-wal", "-shm"].iter().any(|end| {
                output.as_encoded_bytes() == [own.as_encoded_bytes(), end.as_bytes()].concat()
            })
        });
        if is_own {
            Err(invalid(format!("{} is the store itself", output.display())))
        } else {
            Ok(())
        }
    }
}
