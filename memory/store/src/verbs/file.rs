//! `verify` and `backup`, which cover the whole file.

use crate::database::Database;
use crate::error::invalid;
use crate::{Error, Result, Store, StoreOptions};
use schemars::JsonSchema;
use serde::Serialize;
use slotwise_io::{DRAFT_PREFIX, folder_of, sync_folder};
use std::path::Path;

/// Whether the file is as it was written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verified {
    pub ok: bool,
    pub scopes: usize,
    pub changes: u64,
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

fn check(database: &Database) -> Result<BackedUp> {
    database.reading(|| {
        let scopes = database.scopes()?;
        let changes = scopes
            .iter()
            .map(|scope| database.check_chain(scope).map(u64::from))
            .sum::<Result<_>>()?;
        database.check_notes().and_then(|()| database.check_pages())?;
        Ok(BackedUp { scopes: scopes.iter().filter(|scope| !scope.is_empty()).count(), changes })
    })
}

impl Store {
    /// Recomputes every chain and checksum.
    pub fn verify(&self) -> Result<Verified> {
        match self.with_database(check) {
            Ok(BackedUp { scopes, changes }) => {
                Ok(Verified { ok: true, scopes, changes, reason: None })
            }
            Err(Error::Damaged(reason)) => {
                Ok(Verified { reason: Some(reason), ..Verified::default() })
            }
            Err(error) => Err(error),
        }
    }

    /// Copies the store as it is at one moment to a new file, which appears whole and verified.
    pub fn backup(&self, path: &Path) -> Result<BackedUp> {
        let fault = |error| Error::File(path.to_owned(), error);
        if path.exists() {
            return Err(invalid(format!("{} exists; a backup needs a new name", path.display())));
        }
        let draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .tempfile_in(folder_of(path))
            .map_err(fault)?;
        self.with_database(|database| database.copy_to(draft.path()))?;
        let copied =
            check(&Database::open(draft.path(), false, StoreOptions::default().patience)?)?;
        draft
            .as_file()
            .sync_all()
            .and_then(|()| Ok(draft.persist_noclobber(path)?))
            .and_then(|_| sync_folder(folder_of(path)))
            .map_err(fault)?;
        Ok(copied)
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
