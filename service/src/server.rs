//! Listening, timeouts, and a clean stop.

use crate::log::JsonLines;
use crate::rate::Limiter;
use crate::routes::App;
use crate::worker::LedgerWorker;
use crate::{Error, Result};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use slotwise_ledger::Ledger;
use slotwise_shards::Address;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, mpsc};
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
}

impl Default for Settings {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 8420).into(), rate: 50, require_signatures: false }
    }
}

impl Settings {
    fn needs_signatures(&self) -> bool {
        self.require_signatures || !self.listen.ip().is_loopback()
    }
}

/// A ledger with a socket.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    worker: LedgerWorker,
    _lock: std::fs::File,
}

impl Server {
    /// Checks the ledger and starts listening. Only one server may hold a ledger.
    pub fn bind(mut ledger: Ledger, settings: Settings) -> Result<Self> {
        let _lock = ledger.lock_for_serving()?;
        ledger.challenge(Address::default(), |_, _| ())?;
        let bound = TcpListener::bind(settings.listen)
            .and_then(|l| Ok((l.local_addr()?, l.set_nonblocking(true)?, l)));
        let (address, (), listener) =
            bound.map_err(|error| Error::Listen(settings.listen, error))?;
        let (ledger_id, require_signatures) = (ledger.id()?, settings.needs_signatures());
        let worker = LedgerWorker {
            ledger,
            ledger_id,
            require_signatures,
            limiter: Limiter::new(settings.rate),
        };
        Ok(Self { listener, address, worker, _lock })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` says so, then finishes what is in flight. `log` gets a line of JSON
    /// for each request.
    pub fn run(
        self,
        stop: impl Fn() -> bool,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<()> {
        let (worker, jobs) = mpsc::channel(MAX_CONNECTIONS);
        let _logging = tracing::subscriber::set_default(Registry::default().with(JsonLines(log)));
        let app = App {
            worker,
            ledger_id: self.worker.ledger_id,
            require_signatures: self.worker.require_signatures,
        };
        let served = std::thread::scope(|scope| {
            scope.spawn(move || self.worker.run(jobs));
            // Dropping the runtime drops every sender, which ends the worker.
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
