//! How does a person see what a store knows, and mend it?
//!
//! A page in `page/`, which is built into the binary, and the server on loopback that it calls.

mod assets;
mod browser;
mod calls;
mod guard;
mod routes;

use guard::Guard;
use slotwise_serve::Listener;
use slotwise_store::{Error, Result, Scope, Store};
use std::net::{Ipv4Addr, SocketAddr};
use tempfile::NamedTempFile;

/// A store's page, with its socket and its token.
pub struct MemoryPage {
    listener: Listener,
    guard: Guard,
    memories: calls::Memories,
    /// What the browser was given to open. It is deleted when the server stops.
    launcher: Option<NamedTempFile>,
}

impl MemoryPage {
    /// Starts listening on loopback; port 0 takes a free one. The page opens on `scope`, and acts as
    /// its caller. If that is the owner, the page can also turn to the store's other scopes.
    pub fn bind(store: Store, scope: Scope, port: u16) -> Result<Self> {
        let wanted = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let cannot_listen = |cause| Error::Listen(wanted, cause);
        let listener = Listener::bind(wanted).map_err(cannot_listen)?;
        let guard = Guard::new(listener.address.port()).map_err(cannot_listen)?;
        let memories = calls::Memories { store, first: scope };
        Ok(Self { listener, guard, memories, launcher: None })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// The address to open. Whoever has it can read and change the memories. The token is in its
    /// fragment, which a browser puts in no request and no referrer.
    pub fn url(&self) -> String {
        format!("http://{}/#token={}", self.address(), self.guard.token())
    }

    /// Opens the page in the user's browser, without waiting for it.
    pub fn open_browser(&mut self) -> std::io::Result<()> {
        self.launcher = Some(browser::open(&self.url())?);
        Ok(())
    }

    /// Serves until `stop` says so. It logs no request.
    pub fn run(self, stop: impl Fn() -> bool) -> Result<()> {
        let address = self.address();
        let served = self.listener.serve(routes::router(self.guard, self.memories), stop);
        served.map_err(|cause| Error::Listen(address, cause))
    }
}
