//! What a server does by the clock.

use crate::gate::Gate;
use crate::metrics::Metrics;
use slotwise_jobs::internal::Scheduler;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(50);
const LIST_INTERVAL: Duration = Duration::from_secs(1);
/// How long to wait after a turn has failed, unless epochs are shorter.
const RETRY: Duration = Duration::from_secs(30);

fn turn_if_due(scheduler: &mut Scheduler, metrics: &Metrics) -> crate::Result<()> {
    if let Some(fresh) = scheduler.fresh {
        metrics.set_fresh_probes(fresh);
    }
    if scheduler.is_due()? {
        let status = scheduler.turn()?;
        tracing::info!(epoch = status.epoch, commitment = %status.commitment, "opened");
    }
    Ok(())
}

/// Works until the other end of `running` is dropped.
pub(crate) fn keep_up(
    gate: &Gate,
    metrics: &Metrics,
    mut scheduler: Option<Scheduler>,
    running: Receiver<()>,
) {
    let mut list_read = Instant::now();
    let mut list_fault = None;
    let mut next_try = Instant::now();
    while running.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        if list_read.elapsed() >= LIST_INTERVAL {
            let fault = gate.read_list_again().err().map(|error| error.to_string());
            if let Some(new) = fault.as_ref().filter(|_| fault != list_fault) {
                tracing::warn!("{new}; the allowed miners stay as they were");
            }
            list_read = Instant::now();
            list_fault = fault;
        }
        if let Some(scheduler) = scheduler.as_mut().filter(|_| Instant::now() >= next_try)
            && let Err(error) = turn_if_due(scheduler, metrics)
        {
            tracing::warn!("the next epoch cannot be opened, and will be tried again: {error}");
            metrics.schedule_failures.inc();
            next_try = Instant::now() + RETRY.min(scheduler.epoch_length());
        }
    }
}
