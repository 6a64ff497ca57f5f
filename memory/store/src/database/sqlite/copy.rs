//! A copy of the store, which has no name until it is whole.

use super::Sqlite;
use crate::{Error, Result};
use rusqlite::backup::{Backup, StepResult};
use slotwise_io::{DRAFT_PREFIX, Draft, Readers, folder_of};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

impl Sqlite {
    /// Writes the store to a new file. The caller holds a transaction, whose moment it has.
    pub(crate) fn copy_to(&self, path: &Path) -> Result<()> {
        let fault = |error| Error::File(path.to_owned(), error);
        // SQLite opens a file only by name, and the name goes while the file is still empty.
        let scratch = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder_of(path));
        let (mut pages, name) = scratch.map_err(fault)?.into_parts();
        let mut copy = Self::connect(&name, self.patience)?.connection;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        // Windows keeps the name of an open file, and the second try then removes it.
        _ = std::fs::remove_file(&name);
        let marks = self.marks_of_a_copy()?;
        if Backup::new(&self.connection, &mut copy)?.step(-1)? != StepResult::Done {
            return Err(Error::Busy);
        }
        drop(copy);
        let mut publish = || {
            let draft = Draft::empty(path, Readers::Owner)?;
            let mut file = draft.file();
            io::copy(&mut pages, &mut file)?;
            for (offset, label, bytes) in &marks {
                let mut found = vec![0; label.len()];
                file.seek(SeekFrom::Start(offset.unsigned_abs()))?;
                file.read_exact(&mut found)?;
                if found != label.as_bytes() {
                    return Err(io::Error::other("the store's stamp or witness was altered"));
                }
                file.write_all(bytes)?;
            }
            file.sync_all().and_then(|()| draft.publish_new())
        };
        publish().map_err(fault)
    }
}
