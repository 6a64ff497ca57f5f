//! SQLite's write-ahead log, and whether it is this file's.
//!
//! SQLite replays whatever log it finds, and one that a crash left would ruin a backup that was copied
//! into place. Each transaction writes a new token beside the one before it. So a file's own log holds
//! the file's token, or none at all.

use super::Sqlite;
use super::witness::TOKEN_START;
use crate::{Error, Result};
use memchr::memmem;
use rusqlite::config::DbConfig;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;

pub(super) fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// Whether there is a log with anything in it.
pub(super) fn exists(path: &Path) -> bool {
    fs::metadata(beside(path, "-wal")).is_ok_and(|log| log.len() > 0)
}

/// A brief lock among our processes. SQLite takes none on the log, and on Windows this would stop
/// its writes.
pub(super) fn lock(path: &Path) -> Option<File> {
    File::open(beside(path, "-wal")).ok().filter(|log| cfg!(unix) && log.lock().is_ok())
}

fn open(path: &Path) -> Option<(File, [u8; HEADER_BYTES])> {
    let mut log = File::open(beside(path, "-wal")).ok()?;
    let mut header = [0; HEADER_BYTES];
    log.read_exact(&mut header).ok().map(|()| (log, header))
}

/// The file as it is without its log.
fn alone(path: &Path) -> Result<Sqlite> {
    Sqlite::connect_to_read(path, "immutable=1", Duration::ZERO)
}

pub(super) fn is_foreign(path: &Path) -> bool {
    let token = || alone(path).and_then(|file| file.token()).ok();
    let Some((mut log, header)) = open(path) else { return false };
    let Some(own) = token() else { return false };
    let page_bytes = u32::from_be_bytes([header[8], header[9], header[10], header[11]]);
    let mut frame = vec![0; FRAME_HEADER_BYTES + page_bytes.min(1 << 16) as usize];
    let mut has_tokens = false;
    // A frame with other salts than the header's is left from an earlier round of the log.
    while log.read_exact(&mut frame).is_ok() && frame[8..16] == header[16..24] {
        if memmem::find(&frame, own.as_bytes()).is_some() {
            return false;
        }
        has_tokens |= is_stamp(&frame);
    }
    // Another process may have moved on meanwhile.
    has_tokens && token() == Some(own) && open(path).is_some_and(|now| now.1 == header)
}

/// The stamp is the one row of its page, and so ends it: two tokens of one length.
fn is_stamp(frame: &[u8]) -> bool {
    let token_bytes = TOKEN_START.len() + 16;
    let mut last = frame.rchunks_exact(token_bytes).take(2);
    last.all(|token| token.starts_with(TOKEN_START.as_bytes()))
}

/// Removes the log of a file that this one has replaced.
pub(super) fn remove_if_foreign(path: &Path) -> Result<()> {
    if !is_foreign(path) {
        return Ok(());
    }
    let _lock = lock(path);
    if !is_foreign(path) {
        return Ok(());
    }
    let sole = Sqlite::connect(path, Duration::ZERO)?;
    sole.leave_log_on_close()?;
    let locked =
        sole.connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version");
    if let Err(Error::Busy) = locked.map_err(Error::from) {
        return Err(Error::Replaced);
    }
    let mut file = alone(path)?;
    file.find_witness()?;
    if let missing @ 1.. = file.missing_writes()? {
        let log = beside(path, "-wal");
        return Err(Error::Damaged(format!(
            "it lacks its last {missing} writes, and {} is another file's; move that away",
            log.display()
        )));
    }
    // The log goes last, so that no process finds the old index without it.
    for stale in ["-shm", "-wal"].map(|ending| beside(path, ending)) {
        if stale.exists() {
            fs::remove_file(&stale).map_err(|error| Error::File(stale, error))?;
        }
    }
    tracing::warn!("{} was replaced, so the log of the earlier file is dropped", path.display());
    Ok(())
}

impl Sqlite {
    /// Closing the last connection otherwise moves the log into the file.
    pub(super) fn leave_log_on_close(&self) -> Result<()> {
        let setting = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        Ok(self.connection.set_db_config(setting, true).map(drop)?)
    }

    /// Copies the log into the file, as far as readers allow. Gives whether that was all of it.
    pub(super) fn settle(&self) -> Result<bool> {
        let (is_busy, frames, copied): (bool, i64, i64) =
            self.connection
                .query_row("PRAGMA wal_checkpoint(PASSIVE)", (), |row| row.try_into())?;
        Ok(!is_busy && copied == frames)
    }

    /// Moves the log into the file and empties it. A reader in the middle of a call holds that up.
    pub(super) fn truncate_log(&self) -> Result<()> {
        self.patiently(|| {
            match self
                .connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0))?
            {
                0 => Ok(()),
                _ => Err(Error::Busy),
            }
        })
    }
}
