//! Ctrl-C and SIGTERM: end quietly, and leave no half-written file behind.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

const INTERRUPTED: i32 = 130;

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static POLITE: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on the first signal only asks the work to stop; a second still ends the process.
pub(crate) fn ask_first() {
    POLITE.store(true, SeqCst);
    drop(drafts());
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// The temporary files to remove on a signal. A signal waits while this is held.
pub(crate) fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static INSTALL: Once = Once::new();
    // Without a handler the signal still ends the process.
    INSTALL.call_once(|| _ = ctrlc::set_handler(on_signal));
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_signal() {
    if POLITE.load(SeqCst) && !REQUESTED.swap(true, SeqCst) {
        return;
    }
    let drafts = drafts();
    drafts.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::process::exit(INTERRUPTED);
}
