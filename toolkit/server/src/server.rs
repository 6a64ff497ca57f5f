//! A ledger's server, and its threads.

use crate::app::App;
use crate::gate::Gate;
use crate::metrics::Metrics;
use crate::reading::ReadingThread;
use crate::throttle::Throttle;
use crate::upkeep::keep_up;
use crate::worker::Worker;
use crate::{Error, Result, ServerSettings};
use slotwise_jobs::{Schedule, internal::Scheduler};
use slotwise_ledger::Ledger;
use slotwise_serve::{Listener, MAX_CONNECTIONS};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

/// A ledger with a socket.
pub struct Server {
    listener: Listener,
    ledger: Ledger,
    gate: Gate,
    scheduler: Option<Scheduler>,
    _lock: std::fs::File,
}

impl Server {
    /// Checks the ledger and starts listening. Only one server may hold a ledger.
    pub fn bind(mut ledger: Ledger, settings: ServerSettings) -> Result<Self> {
        let _lock = ledger.lock_for_serving()?;
        ledger.warm_up()?;
        let listener = Listener::bind(settings.listen)
            .map_err(|cause| Error::Listen(settings.listen, cause))?;
        Ok(Self { listener, ledger, gate: Gate::new(&settings), scheduler: None, _lock })
    }

    /// Takes submissions only from the addresses in this file, and only signed ones. In a contest
    /// the same holds for reads. The file is read again each second.
    pub fn allowing(mut self, file: impl Into<PathBuf>) -> Result<Self> {
        self.gate.allow_only(file.into())?;
        Ok(self)
    }

    /// Seals and opens epochs on a schedule. Fails if the next could not be opened now.
    pub fn with_schedule(self, schedule: Schedule) -> Result<Self> {
        Ok(Self { scheduler: Some(Scheduler::new(self.ledger.reopen()?, schedule)?), ..self })
    }

    /// Fails if it would serve a contest to strangers without a list of miners or being declared
    /// open. [`Server::run`] checks this too.
    pub fn check(&mut self) -> Result<()> {
        let live = self.ledger.snapshot()?;
        let will_open_one = self.scheduler.is_some() && live.opening().rules.ranker().is_some();
        match self.gate.is_undecided() && (live.is_contest() || will_open_one) {
            true => Err(Error::MinersNeeded),
            false => Ok(()),
        }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Serves until `stop` says so, then finishes what is in flight. `log` gets a line of JSON
    /// for each request, event and warning.
    pub fn run(
        mut self,
        stop: impl Fn() -> bool,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<()> {
        self.check()?;
        let log = slotwise_serve::log::to(log);
        let _logging = tracing::dispatcher::set_default(&log);
        let mut ledger = self.ledger;
        let gate = Arc::new(self.gate);
        let ledger_id = ledger.id()?;
        let epoch = ledger.snapshot()?.opening().epoch.into();
        // Of two that close together, neither may fold the log in. This one closes last, and alone.
        let _last_to_close = ledger.reopen()?;
        let (reads, reading) = ReadingThread::new(ledger.reopen()?, MAX_CONNECTIONS);
        let (worker, judging) =
            Worker::new(ledger, gate.max_per_miner.map(u32::from), MAX_CONNECTIONS);
        let metrics = Arc::new(Metrics::new().map_err(|error| Error::Invalid(error.to_string()))?);
        let [statuses, downloads, junk] = <[Throttle; 3]>::default();
        let app = App {
            worker,
            reads,
            gate: gate.clone(),
            metrics: metrics.clone(),
            ledger_id,
            epoch,
            statuses,
            downloads,
            junk,
        };
        std::thread::scope(|scope| {
            let (_running, running) = std::sync::mpsc::channel();
            scope.spawn(reading);
            scope.spawn(judging);
            scope.spawn(|| {
                tracing::dispatcher::with_default(&log, || {
                    keep_up(&gate, &metrics, self.scheduler, running)
                })
            });
            // Dropping the app ends its threads.
            let address = self.listener.address;
            self.listener.serve(app.router(), stop).map_err(|cause| Error::Listen(address, cause))
        })
    }
}
