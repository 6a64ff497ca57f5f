//! The proxy's writes, on one thread, so that no reply waits for the store.

use crate::ProxySettings;
use slotwise_context::{Heard, Receipt, Record};
use slotwise_store::{Access, Error, Result, Scope, Store, StoreOptions};
use std::collections::{HashMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// Of the exchanges that wait.
const MOST_BYTES: usize = 256 << 20;
/// How long a request waits for the last exchange to be written.
const CATCHING_UP: Duration = Duration::from_millis(500);
/// How long one try waits for another process.
const PATIENCE: Duration = Duration::from_millis(250);

enum Job {
    Remember(Scope, Box<Heard>),
    Bind { client: String, user: String },
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    bytes: usize,
    /// By scope, the records of the requests that are under way or not yet written.
    pending: HashMap<String, Vec<Record>>,
    is_working: bool,
    /// The store is locked or out of reach, so there is no point in waiting for it.
    is_stalled: bool,
    is_closed: bool,
}

impl Queue {
    fn remove_pending(&mut self, scope: &Scope, heard: &Heard) {
        if let Some(records) = self.pending.get_mut(scope.name()) {
            records.retain(|record| record.step.name != heard.record.step.name);
            if records.is_empty() {
                self.pending.remove(scope.name());
            }
        }
    }

    fn set_pending(&mut self, scope: &Scope, heard: &Heard) {
        self.remove_pending(scope, heard);
        self.pending.entry(scope.name().to_owned()).or_default().push(heard.record.clone());
    }
}

pub(crate) struct WriteQueue {
    settings: ProxySettings,
    opened: OnceLock<(Store, Scope)>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl WriteQueue {
    pub(crate) fn new(settings: ProxySettings) -> Result<Self> {
        let writes = Self {
            settings,
            opened: OnceLock::new(),
            queue: Mutex::default(),
            changed: Condvar::new(),
        };
        match writes.opened() {
            Err(error) if error.is_outage() => {
                tracing::warn!("requests go as they came until the store can be used: {error}")
            }
            opened => drop(opened?),
        }
        Ok(writes)
    }

    /// The store, and the scope that the settings name.
    pub(crate) fn opened(&self) -> Result<&(Store, Scope)> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let mut options = StoreOptions::default();
        options.model = self.settings.model.clone();
        options.llm = self.settings.llm.clone();
        options.patience = PATIENCE;
        let store = Store::open(&self.settings.store, &options)?;
        let scope = self.scope_in(&store, &self.settings.scope)?;
        store.prepare().map(|()| self.opened.get_or_init(|| (store, scope)))
    }

    /// What the proxy reads goes to a model, so it is an agent and never the owner.
    pub(crate) fn scope_in(&self, store: &Store, name: &str) -> Result<Scope> {
        let scope = store.scope(name)?.limited_to(Access::Model);
        scope.as_agent_if_named(self.settings.agent.as_deref())
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue());
        self.changed.notify_all();
    }

    /// Waits a little for the scope to have all that was said, and gives the records that it lacks.
    pub(crate) fn pending(&self, scope: &Scope) -> Vec<Record> {
        let is_behind = |queue: &mut Queue| {
            (queue.is_working || !queue.jobs.is_empty())
                && !queue.is_stalled
                && queue.pending.contains_key(scope.name())
        };
        drop(self.changed.wait_timeout_while(self.queue(), CATCHING_UP, is_behind));
        self.queue().pending.get(scope.name()).cloned().unwrap_or_default()
    }

    /// With no scope, it goes to the proxy's own. It never waits for a lock.
    pub(crate) fn keep_receipt(&self, scope: Option<&Scope>, receipt: &Receipt) {
        let scope = scope.map_or_else(|| self.opened().map(|opened| &opened.1), Ok);
        if let Err(error) =
            scope.and_then(|scope| scope.keep_receipt(receipt, self.settings.shadow))
        {
            tracing::warn!("a receipt was not kept: {error}");
        }
    }

    pub(crate) fn bind(&self, client: String, user: String) {
        self.change(|queue| queue.jobs.push_back(Job::Bind { client, user }));
    }

    /// A reply has begun, and `finish` must follow. We learn that a client has stopped a reply only
    /// when its next bytes come, which may be after its next request.
    pub(crate) fn begin(&self, scope: &Scope, heard: &Heard) {
        self.queue().set_pending(scope, heard);
    }

    pub(crate) fn finish(&self, scope: Scope, heard: Heard) {
        self.change(|queue| {
            if queue.bytes > MOST_BYTES {
                tracing::warn!("the store is too far behind to keep this exchange");
                return queue.remove_pending(&scope, &heard);
            }
            queue.set_pending(&scope, &heard);
            queue.bytes += heard.bytes();
            queue.jobs.push_back(Job::Remember(scope, heard.into()));
        });
    }

    /// `work` returns once what is waiting has been tried.
    pub(crate) fn close(&self) {
        self.change(|queue| queue.is_closed = true);
    }

    fn next(&self) -> Option<Job> {
        let is_idle = |queue: &mut Queue| queue.jobs.is_empty() && !queue.is_closed;
        let mut queue = self.changed.wait_while(self.queue(), is_idle).ok()?;
        queue.is_working = true;
        queue.jobs.pop_front()
    }

    pub(crate) fn work(&self) {
        let student = self.settings.llm.is_some().then(crate::study::Student::start);
        while let Some(job) = self.next() {
            let attempt = || match &job {
                Job::Remember(scope, heard) => scope.overhear(heard).map(|turns| {
                    if let Some(student) = &student {
                        student.give(scope, turns);
                    }
                }),
                Job::Bind { client, user } => self.opened()?.1.bind_user(client, user),
            };
            let mut done = attempt();
            while matches!(done, Err(Error::Busy | Error::Unreachable(_)))
                && !self.queue().is_closed
            {
                self.change(|queue| queue.is_stalled = true);
                std::thread::sleep(PATIENCE);
                done = attempt();
            }
            if let Err(error) = done {
                tracing::warn!("an exchange was not kept: {error}");
            }
            self.change(|queue| {
                (queue.is_working, queue.is_stalled) = (false, false);
                if let Job::Remember(scope, heard) = &job {
                    queue.bytes -= heard.bytes();
                    queue.remove_pending(scope, heard);
                }
            });
        }
    }
}
