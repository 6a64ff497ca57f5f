//! The proxy's writes, on one thread, so that no reply waits for the store.

use crate::ProxySettings;
use slotwise_context::{Ending, Receipt, Said};
use slotwise_corpus::Authority;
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

/// A request's texts, and the questions whose replies were still arriving when it came.
pub(crate) struct Heard {
    history: Vec<Said>,
    unanswered: Vec<Said>,
}

enum Job {
    Receipt(Receipt),
    Remember(Heard, Ending),
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<(Instant, Job)>,
    /// We learn that a client has stopped a reply only when its next bytes come.
    unanswered: Vec<Said>,
    is_working: bool,
    is_closed: bool,
}

impl Queue {
    fn push(&mut self, job: Job) {
        if self.jobs.len() < MOST_JOBS {
            self.jobs.push_back((Instant::now(), job))
        } else {
            tracing::warn!("the store is too far behind to keep this exchange")
        }
    }
}

fn question_in(history: &[Said]) -> Option<&Said> {
    history.iter().rfind(|said| said.role != Authority::Assistant)
}

pub(crate) struct WriteQueue {
    settings: ProxySettings,
    scope: OnceLock<Scope>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl WriteQueue {
    pub(crate) fn new(settings: ProxySettings) -> Result<Self> {
        let writes = Self {
            settings,
            scope: OnceLock::new(),
            queue: Mutex::default(),
            changed: Condvar::new(),
        };
        match writes.scope() {
            Err(error) if error.is_outage() => {
                tracing::warn!("requests go as they came until the store can be used: {error}")
            }
            opened => drop(opened?),
        }
        Ok(writes)
    }

    fn scope(&self) -> Result<&Scope> {
        if let Some(scope) = self.scope.get() {
            return Ok(scope);
        }
        let mut options = StoreOptions::default();
        options.model = self.settings.model.clone();
        options.patience = PATIENCE;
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
    pub(crate) fn caught_up(&self) -> Result<&Scope> {
        drop(self.changed.wait_timeout_while(self.queue(), CATCHING_UP, |queue| {
            queue.is_working || !queue.jobs.is_empty()
        }));
        self.scope()
    }

    /// A reply has begun. `finish` must follow.
    pub(crate) fn begin(&self, history: Vec<Said>, receipt: Receipt) -> Heard {
        let mut queue = self.queue();
        let unanswered = queue.unanswered.clone();
        queue.unanswered.extend(question_in(&history).cloned());
        queue.push(Job::Receipt(receipt));
        self.changed.notify_all();
        Heard { history, unanswered }
    }

    pub(crate) fn finish(&self, heard: Heard, ending: Ending) {
        self.change(|queue| {
            let own = queue
                .unanswered
                .iter()
                .position(|question| Some(question) == question_in(&heard.history));
            own.map(|own| queue.unanswered.swap_remove(own));
            queue.push(Job::Remember(heard, ending));
        });
    }

    /// `work` returns once what is waiting has been tried.
    pub(crate) fn close(&self) {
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

    pub(crate) fn work(&self) {
        while let Some((since, job)) = self.next() {
            let attempt = || match &job {
                Job::Receipt(receipt) => self.scope()?.keep_receipt(receipt, self.settings.shadow),
                Job::Remember(heard, ending) => {
                    self.scope()?.overhear(&heard.history, ending, &heard.unanswered)
                }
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
