//! What a server does by the clock.

use crate::gate::Gate;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(50);
const LIST_INTERVAL: Duration = Duration::from_secs(1);

/// Works until the other end of `running` is dropped.
pub(crate) fn keep_up(gate: &Gate, running: Receiver<()>) {
    let (mut list_read, mut list_fault) = (Instant::now(), None);
    while running.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        if list_read.elapsed() >= LIST_INTERVAL {
            let fault = gate.read_list_again().err().map(|error| error.to_string());
            if let Some(new) = fault.as_ref().filter(|_| fault != list_fault) {
                tracing::warn!("{new}; the allowed miners stay as they were");
            }
            (list_read, list_fault) = (Instant::now(), fault);
        }
    }
}
