//! Ctrl-C and SIGTERM: end quietly, and leave no half-written file behind.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const INTERRUPTED: i32 = 130;

static POLITE: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn install() {
    // Without a handler the signal still ends the process.
    _ = ctrlc::set_handler(|| {
        if !POLITE.load(SeqCst) || REQUESTED.swap(true, SeqCst) {
            let _no_more_writes = slotwise_io::abandon_drafts();
            std::process::exit(INTERRUPTED);
        }
    });
}

/// From now on the first signal only asks the work to stop; a second still ends the process.
pub(crate) fn ask_first() {
    POLITE.store(true, SeqCst);
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(SeqCst)
}
