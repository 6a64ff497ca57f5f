//! The work that no caller should wait for: moving the log into the file, and keeping the notes
//! that found the file locked.

use super::Pool;
use crate::database::notes::{KEPT, SideRecord};
use crate::store::locked;
use crate::{Error, Result};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Writes that come closer than this are moved into the file together.
const INTERVAL: Duration = Duration::from_millis(100);

struct Chores {
    pool: Arc<Pool>,
    notes: Mutex<Vec<SideRecord>>,
}

struct Helper {
    wake: SyncSender<()>,
    /// Dropping it stops the thread at once.
    stop: SyncSender<()>,
    thread: JoinHandle<()>,
    process: u32,
}

pub(crate) struct Upkeep {
    chores: Arc<Chores>,
    last_write: Mutex<Option<Instant>>,
    helper: Mutex<Option<Helper>>,
}

impl Chores {
    fn keep_notes(&self, wait: Duration) -> Result<()> {
        self.pool.writing_unsynced(wait, |database| {
            let notes = std::mem::take(&mut *locked(&self.notes));
            notes.iter().try_for_each(|note| database.add_note(note).map(drop))
        })
    }

    /// Whether nothing is left that another try could do.
    fn do_all(&self) -> bool {
        let has_notes = !locked(&self.notes).is_empty();
        let is_locked = has_notes && matches!(self.keep_notes(INTERVAL), Err(Error::Busy));
        self.pool.with_database(|database| database.settle()).unwrap_or(true) && !is_locked
    }

    fn work(&self, wake: &Receiver<()>, stop: &Receiver<()>) {
        while wake.recv().is_ok() {
            loop {
                let is_last = stop.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Disconnected);
                _ = wake.try_recv();
                if self.do_all() || is_last {
                    break;
                }
            }
        }
    }
}

impl Upkeep {
    pub(crate) fn new(pool: Arc<Pool>) -> Self {
        let chores = Arc::new(Chores { pool, notes: Mutex::default() });
        Self { chores, last_write: Mutex::default(), helper: Mutex::default() }
    }

    fn wake(&self) {
        let mut helper = locked(&self.helper);
        if helper.is_none() {
            let (wake, woken) = mpsc::sync_channel(1);
            let (stop, stopped) = mpsc::sync_channel(0);
            let chores = self.chores.clone();
            let thread = thread::Builder::new().spawn(move || chores.work(&woken, &stopped));
            let process = std::process::id();
            *helper = thread.ok().map(|thread| Helper { wake, stop, thread, process });
        }
        if let Some(helper) = &*helper {
            _ = helper.wake.try_send(());
        }
    }

    /// A lone write is in the file when this returns, and one of a run soon after.
    pub(crate) fn after_write(&self) {
        let before = locked(&self.last_write).replace(Instant::now());
        let is_lone = before.is_none_or(|before| before.elapsed() > INTERVAL);
        let settle = || self.chores.pool.with_database(|database| database.settle());
        if !(is_lone && settle().unwrap_or(false)) {
            self.wake();
        }
    }

    /// Gives the note's place. If the file is locked it has none yet, and is written later.
    pub(crate) fn keep(&self, note: SideRecord) -> Result<Option<i64>> {
        let pool = &self.chores.pool;
        match pool.writing_unsynced(Duration::ZERO, |database| database.add_note(&note)) {
            Err(Error::Busy) if locked(&self.chores.notes).len() < KEPT as usize => {
                locked(&self.chores.notes).push(note);
                self.wake();
                Ok(None)
            }
            kept => kept.map(Some),
        }
    }

    /// Writes the notes that are waiting.
    pub(crate) fn keep_waiting_notes(&self) -> Result<()> {
        self.chores.keep_notes(self.chores.pool.patience)
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        match locked(&self.helper).take() {
            Some(Helper { wake, stop, thread, process }) if process == std::process::id() => {
                drop((wake, stop));
                _ = thread.join();
            }
            // The child of a fork does not have the thread.
            other => std::mem::forget(other),
        }
        if !locked(&self.chores.notes).is_empty() {
            tracing::warn!("the store was locked, so the last trace or receipt was not kept");
        }
    }
}
