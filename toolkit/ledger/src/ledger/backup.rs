//! A whole copy of a ledger that is in use.

use super::Ledger;
use crate::epoch_state::EpochState;
use crate::error::invalid;
use crate::files::{Files, at};
use crate::{EntryHash, Result};
use serde::Serialize;
use slotwise_io::{DRAFT_PREFIX, folder_of, sync_folder};
use slotwise_state::StateRoot;
use std::fs;
use std::path::Path;

/// What a backup holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backup {
    pub entries: u64,
    pub epoch: u64,
    pub root: StateRoot,
    pub head: EntryHash,
}

impl Ledger {
    /// Copies the ledger as it is at one moment, with its key and secrets, and holds up no writer.
    /// The folder must be new or empty. It appears whole or not at all.
    pub fn backup(&self, folder: &Path) -> Result<Backup> {
        if folder.is_file() || folder.read_dir().is_ok_and(|mut files| files.next().is_some()) {
            return Err(invalid(format!(
                "{} is in use; a backup needs a new or empty folder",
                folder.display()
            )));
        }
        // Through a link, fill the folder and do not replace the link.
        let folder = &folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let parent = folder_of(folder);
        fs::create_dir_all(parent).map_err(at(parent))?;
        let scratch =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(parent).map_err(at(parent))?;
        let draft = Files(scratch.path().join("ledger"));
        draft.create()?;
        // Damage should be named in the ledger, and not in its copy.
        self.reopen()?.usable_epoch()?;
        self.database.copy_to(&draft.database())?;
        self.copy_files(&draft)?;
        let backup = Self::open(&draft.0)?.complete_from(&self.files)?;
        sync_folder(&draft.0)
            .and_then(|()| fs::rename(&draft.0, folder))
            .and_then(|()| sync_folder(parent))
            .map_err(at(folder))?;
        Ok(backup)
    }

    /// An entry's files are written before it, so after the entries all that they need is there.
    fn copy_files(&self, draft: &Files) -> Result<()> {
        for file in self.files.0.read_dir().map_err(at(&self.files.0))? {
            let file = file.map_err(at(&self.files.0))?;
            if Files::is_of_an_epoch(&file.path()) {
                let mut source = fs::File::open(file.path()).map_err(at(&file.path()))?;
                let target = draft.0.join(file.file_name());
                let mut copy = draft.touch(&target)?;
                std::io::copy(&mut source, &mut copy)
                    .and_then(|_| copy.sync_all())
                    .map_err(at(&target))?;
            }
        }
        Ok(())
    }

    /// Fails unless the live epoch could go on.
    fn usable_epoch(&mut self) -> Result<EpochState> {
        let live = self.take_live_epoch()?;
        self.corpus(&live.opening)?;
        live.opening.probe_root.map(|root| self.probes(root)).transpose()?;
        self.secret(&live.opening)?;
        Ok(live)
    }

    /// Takes the key that this copy's entries end with.
    fn complete_from(&mut self, original: &Files) -> Result<Backup> {
        let live = self.usable_epoch()?;
        let key = Self::open(&original.0)?.key_of(live.signer)?.to_hex();
        self.files.write(&self.files.key(), &key)?;
        Ok(Backup {
            entries: live.next_index,
            epoch: live.opening.epoch,
            root: live.state.root(),
            head: live.head,
        })
    }
}
