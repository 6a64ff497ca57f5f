//! Listening, timeouts, and a clean stop.

use crate::desk::{Desk, Lane};
use crate::gate::Gate;
use crate::log::JsonLines;
use crate::metrics::Metrics;
use crate::routes::App;
use crate::upkeep::keep_up;
use crate::worker::Worker;
use crate::{Error, Result};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use slotwise_api::{Schedule, internal::Scheduler};
use slotwise_ledger::Ledger;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tracing_subscriber::{Registry, layer::SubscriberExt};

/// For a request's headers, and so also for an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// Ends a client that never reads its reply. It is long enough to fetch a large corpus.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(1800);
/// How long requests in flight may take to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);
const MAX_CONNECTIONS: usize = 900;

/// How to serve.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Settings {
    pub listen: SocketAddr,
    /// Submissions a second for each miner; 0 for no limit.
    pub rate: u32,
    /// Signatures are always required on an address other than loopback.
    pub require_signatures: bool,
    /// The most submissions from one miner in an epoch. Patches that do not apply are not counted.
    pub max_per_miner: Option<NonZeroU32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8420).into(),
            rate: 50,
            require_signatures: false,
            max_per_miner: None,
        }
    }
}

impl Settings {
    pub(crate) fn needs_signatures(&self) -> bool {
        self.require_signatures || !self.listen.ip().is_loopback()
    }
}

/// A ledger with a socket.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    ledger: Ledger,
    gate: Gate,
    scheduler: Option<Scheduler>,
    _lock: std::fs::File,
}

impl Server {
    /// Checks the ledger and starts listening. Only one server may hold a ledger.
    pub fn bind(mut ledger: Ledger, settings: Settings) -> Result<Self> {
        let _lock = ledger.lock_for_serving()?;
        ledger.warm_up()?;
        let bound = TcpListener::bind(settings.listen)
            .and_then(|l| Ok((l.local_addr()?, l.set_nonblocking(true)?, l)));
        let (address, (), listener) =
            bound.map_err(|error| Error::Listen(settings.listen, error))?;
        Ok(Self { listener, address, ledger, gate: Gate::new(&settings), scheduler: None, _lock })
    }

    /// Takes submissions only from the addresses in this file, and only signed ones. The file is
    /// read again each second.
    pub fn allowing(mut self, file: impl Into<PathBuf>) -> Result<Self> {
        self.gate.allow_only(file.into())?;
        Ok(self)
    }

    /// Seals and opens epochs on a schedule. Fails if the next could not be opened now.
    pub fn with_schedule(self, schedule: Schedule) -> Result<Self> {
        Ok(Self { scheduler: Some(Scheduler::new(self.ledger.reopen()?, schedule)?), ..self })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` says so, then finishes what is in flight. `log` gets a line of JSON
    /// for each request, event and warning.
    pub fn run(
        self,
        stop: impl Fn() -> bool,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<()> {
        let log = tracing::Dispatch::new(Registry::default().with(JsonLines(log)));
        let _logging = tracing::dispatcher::set_default(&log);
        let (mut ledger, gate) = (self.ledger, Arc::new(self.gate));
        let (ledger_id, epoch) = (ledger.id()?, ledger.snapshot()?.opening().epoch.into());
        // Of two that close together, neither may fold the log in. This one closes last, and alone.
        let _last_to_close = ledger.reopen()?;
        let (desk, reading) = Desk::new(ledger.reopen()?, MAX_CONNECTIONS);
        let (worker, judging) =
            Worker::new(ledger, gate.max_per_miner.map(u32::from), MAX_CONNECTIONS);
        let metrics = Arc::new(Metrics::new().map_err(|error| Error::Invalid(error.to_string()))?);
        let [statuses, downloads, junk] = <[Lane; 3]>::default();
        let app = App {
            worker,
            desk,
            gate: gate.clone(),
            metrics: metrics.clone(),
            ledger_id,
            epoch,
            statuses,
            downloads,
            junk,
        };
        let served = std::thread::scope(|scope| {
            let (_running, running) = std::sync::mpsc::channel();
            scope.spawn(reading);
            scope.spawn(judging);
            scope.spawn(|| {
                tracing::dispatcher::with_default(&log, || {
                    keep_up(&gate, &metrics, self.scheduler, running)
                })
            });
            // Dropping the runtime drops the app, which ends its threads.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(accept(self.listener, app, stop))
        });
        served.map_err(|error| Error::Listen(self.address, error))
    }
}

async fn accept(listener: TcpListener, app: App, stop: impl Fn() -> bool) -> std::io::Result<()> {
    let (listener, service) =
        (tokio::net::TcpListener::from_std(listener)?, TowerToHyperService::new(app.router()));
    let (graceful, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    while !stop() {
        let Ok(Ok(place)) = timeout(POLL, room.clone().acquire_owned()).await else { continue };
        match timeout(POLL, listener.accept()).await {
            Ok(Ok((stream, _))) => {
                _ = stream.set_nodelay(true);
                let connection =
                    graceful.watch(http.serve_connection(TokioIo::new(stream), service.clone()));
                tokio::spawn(async move {
                    drop((timeout(CONNECTION_LIFETIME, connection).await, place))
                });
            }
            // Out of descriptors, most likely; some will be freed.
            Ok(Err(_)) => sleep(POLL).await,
            Err(_) => {}
        }
    }
    drop(listener);
    _ = timeout(GRACE, graceful.shutdown()).await;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_signatures() {
        let needs = |listen: &str| {
            Settings { listen: listen.parse().unwrap(), ..Settings::default() }.needs_signatures()
        };
        assert_eq!(
            ["127.0.0.1:1", "[::1]:1", "0.0.0.0:1", "[::]:1"].map(needs),
            [false, false, true, true]
        );
    }
}
