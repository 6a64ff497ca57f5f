//! The proxy's writes, on one thread, so that no reply waits for the store.

use super::ProxySettings;
use slotwise_context::{Ending, Receipt, Said};
use slotwise_store::{Error, Result, Scope, Store, StoreOptions};
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

const MOST_JOBS: usize = 1024;
/// How long a request waits for the last exchange to be written.
const CATCHING_UP: Duration = Duration::from_millis(500);
/// How long one try waits for another process, and how long a job keeps trying.
const PATIENCE: Duration = Duration::from_millis(250);
const PERSISTENCE: Duration = Duration::from_secs(60);

pub(super) enum Job {
    Receipt(Receipt),
    Remember(Vec<Said>, Ending),
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<(Instant, Job)>,
    is_working: bool,
    is_closed: bool,
}

pub(super) struct Scribe {
    settings: ProxySettings,
    scope: OnceLock<Scope>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Scribe {
    pub(super) fn new(settings: ProxySettings) -> Result<Self> {
        let scribe = Self {
            settings,
            scope: OnceLock::new(),
            queue: Mutex::default(),
            changed: Condvar::new(),
        };
        match scribe.scope() {
            Err(error) if error.is_outage() => {
                tracing::warn!("requests go as they came until the store can be used: {error}")
            }
            opened => drop(opened?),
        }
        Ok(scribe)
    }

    fn scope(&self) -> Result<&Scope> {
        if let Some(scope) = self.scope.get() {
            return Ok(scope);
        }
        let mut options = StoreOptions::default();
        (options.model, options.patience) = (self.settings.model.clone(), PATIENCE);
        let store = Store::open(&self.settings.store, &options)?;
        let scope = store.scope(&self.settings.scope)?;
        store.prepare().map(|()| self.scope.get_or_init(|| scope))
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue());
        self.changed.notify_all();
    }

    /// The scope, once it has all that was said, or it has taken too long.
    pub(super) fn caught_up(&self) -> Result<&Scope> {
        drop(self.changed.wait_timeout_while(self.queue(), CATCHING_UP, |queue| {
            queue.is_working || !queue.jobs.is_empty()
        }));
        self.scope()
    }

    pub(super) fn take(&self, job: Job) {
        self.change(|queue| match queue.jobs.len() < MOST_JOBS {
            true => queue.jobs.push_back((Instant::now(), job)),
            false => tracing::warn!("the store is too far behind to keep this exchange"),
        });
    }

    /// `work` returns once what is waiting has been tried.
    pub(super) fn close(&self) {
        self.change(|queue| queue.is_closed = true);
    }

    fn next(&self) -> Option<(Instant, Job)> {
        self.change(|queue| queue.is_working = false);
        let mut queue = self
            .changed
            .wait_while(self.queue(), |queue| queue.jobs.is_empty() && !queue.is_closed)
            .ok()?;
        queue.is_working = true;
        queue.jobs.pop_front()
    }

    pub(super) fn work(&self) {
        while let Some((since, job)) = self.next() {
            let attempt = || match &job {
                Job::Receipt(receipt) => self.scope()?.keep_receipt(receipt, self.settings.shadow),
                Job::Remember(history, ending) => self.scope()?.overhear(history, ending),
            };
            let mut done = attempt();
            while matches!(done, Err(Error::Busy))
                && since.elapsed() < PERSISTENCE
                && !self.queue().is_closed
            {
                std::thread::sleep(PATIENCE);
                done = attempt();
            }
            if let Err(error) = done {
                tracing::warn!(
                    "{} was not kept: {error}",
                    if let Job::Receipt(_) = job { "a receipt" } else { "an exchange" }
                );
            }
        }
    }
}
