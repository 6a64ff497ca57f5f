//! A process's sessions with one database, and its turns at writing.

use super::Postgres;
use super::session::{Server, Session};
use crate::store::locked;
use crate::{Error, Result};
use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// Further calls wait. A server allows 100 sessions by default, which several processes share.
const MOST_CALLS: usize = 10;
/// A router may have forgotten an older session, and then no error would ever come.
const LONGEST_IDLE: Duration = Duration::from_secs(120);

thread_local! {
    /// A call inside another does not wait for a session, or ten could each wait for the others.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub(super) struct Sessions {
    pub(super) server: Arc<Server>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Session>,
    calls: usize,
    /// Writers wait here, where they hold no session.
    is_writing: bool,
    process: u32,
}

/// A call's place among those that are under way.
struct Turn<'a> {
    sessions: &'a Sessions,
    writes: bool,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        let mut state = locked(&self.sessions.state);
        state.calls -= 1;
        state.is_writing &= !self.writes;
        self.sessions.changed.notify_all();
    }
}

impl Sessions {
    /// Stores that are opened alike share theirs, since a program may open one for each of its users.
    pub(super) fn shared(server: Server) -> Arc<Self> {
        static OPEN: Mutex<Vec<Weak<Sessions>>> = Mutex::new(Vec::new());
        let mut open = locked(&OPEN);
        open.retain(|sessions| sessions.strong_count() > 0);
        let known = open.iter().filter_map(Weak::upgrade).find(|it| it.server.is_like(&server));
        known.unwrap_or_else(|| {
            let (state, changed) = Default::default();
            let new = Arc::new(Self { server: server.into(), state, changed });
            open.push(Arc::downgrade(&new));
            new
        })
    }

    /// The child of a fork starts afresh, since the sessions and the calls are its parent's.
    fn state(&self) -> MutexGuard<'_, State> {
        let (mut state, process) = (locked(&self.state), std::process::id());
        if state.process != process {
            *state = State { process, ..State::default() };
        }
        state
    }

    pub(super) fn with_one<T>(
        &self,
        writes: bool,
        work: impl FnOnce(&Postgres) -> Result<T>,
    ) -> Result<T> {
        let must_wait = |state: &mut State| {
            (writes && state.is_writing) || (state.calls >= MOST_CALLS && DEPTH.get() == 0)
        };
        let waited = self.changed.wait_timeout_while(self.state(), self.server.patience, must_wait);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if must_wait(&mut state) {
            return Err(Error::Busy);
        }
        state.calls += 1;
        state.is_writing |= writes;
        DEPTH.set(DEPTH.get() + 1);
        let is_old = |session: &mut Session| session.last_used.elapsed() > LONGEST_IDLE;
        let old = Vec::from_iter(state.idle.extract_if(.., is_old));
        let idle = state.idle.pop();
        drop((state, old));
        let _turn = Turn { sessions: self, writes };

        let database = Postgres {
            server: self.server.clone(),
            is_untried: idle.is_some().into(),
            session: idle.map_or_else(|| self.server.connect(), Ok)?.into(),
            unsent: Default::default(),
            known: Default::default(),
            glance: Default::default(),
        };
        let done = work(&database);
        let session = database.session.into_inner();
        // After a failover, this session's server may have become a replica.
        let is_suspect = matches!(done, Err(Error::Storage(_)));
        if session.is_open() && !is_suspect {
            self.state().idle.push(session);
        }
        done
    }
}
