//! A store for agents: over HTTP, and as tools.

mod openapi;
mod routes;
mod tools;

pub use tools::serve_memory_stdio;

use crate::Result;
use crate::listen::Listener;
use slotwise_store::Store;
use std::net::SocketAddr;

/// Each has a connection to the file, and there is one writer at a time.
const WORKERS: usize = 32;

/// A store with a socket. Each of its bearer keys opens one scope.
pub struct MemoryServer {
    listener: Listener,
    store: Store,
}

impl MemoryServer {
    /// Loads the store's model, and starts listening.
    pub fn bind(store: Store, listen: SocketAddr) -> Result<Self> {
        store.prepare()?;
        let mut listener = Listener::bind(listen)?;
        listener.workers = WORKERS;
        Ok(Self { listener, store })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Serves until `stop` says so. `log` gets a line of JSON for each request and warning.
    pub fn run(
        self,
        stop: impl Fn() -> bool,
        log: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<()> {
        let _logging = tracing::dispatcher::set_default(&crate::log::to(log));
        self.listener.serve(routes::router(self.store), stop)
    }
}
