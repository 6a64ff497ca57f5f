//! A memory for any chat client, in front of its provider.

mod bodies;
mod guard;
mod listening;
mod relay;
mod study;
mod upstream;
mod users;
mod writes;

pub use users::ScopeFrom;

use slotwise_serve::Listener;

use axum::http::{HeaderMap, HeaderName};
use relay::Relay;
use slotwise_store::{DEFAULT_BUDGET, DEFAULT_SCOPE, Error, Result};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use upstream::Upstream;
use writes::WriteQueue;

/// A client may keep one connection busy all day, and its end would cut a reply.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// What a proxy stands between.
#[derive(Clone)]
#[non_exhaustive]
pub struct ProxySettings {
    /// A file, or a `postgres://` URL.
    pub store: PathBuf,
    /// The encoder, if the store is new.
    pub model: Option<String>,
    /// The one scope; or with a scope for each user, where the receipts of requests that have none go.
    pub scope: String,
    pub scope_from: ScopeFrom,
    /// The agent that it is, for grants.
    pub agent: Option<String>,
    /// It draws facts from what is remembered, in the background.
    pub llm: Option<slotwise_store::Llm>,
    /// The provider's base URL.
    pub upstream: String,
    /// It must be on loopback.
    pub listen: SocketAddr,
    /// In tokens.
    pub budget: usize,
    /// Whether requests are sent as they came. Receipts then say what would have been done.
    pub shadow: bool,
}

/// A URL may hold a password.
impl std::fmt::Debug for ProxySettings {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("ProxySettings")
            .field("store", &slotwise_store::without_password(&self.store))
            .field("scope", &self.scope)
            .field("listen", &self.listen)
            .finish_non_exhaustive()
    }
}

impl ProxySettings {
    /// With the default scope and budget, on a free port.
    pub fn new(store: impl Into<PathBuf>, upstream: impl Into<String>) -> Self {
        Self {
            store: store.into(),
            model: None,
            scope: DEFAULT_SCOPE.into(),
            scope_from: ScopeFrom::default(),
            agent: None,
            llm: None,
            upstream: upstream.into(),
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            budget: DEFAULT_BUDGET,
            shadow: false,
        }
    }
}

/// A store between a chat client and its provider.
pub struct Proxy {
    listener: Listener,
    relay: Arc<Relay>,
}

impl Proxy {
    /// Loads the store's model, and starts listening. A locked or damaged store is only a warning.
    pub fn bind(settings: ProxySettings) -> Result<Self> {
        if !settings.listen.ip().is_loopback() {
            return Err(Error::Invalid(format!(
                "{} is not on loopback: the proxy asks for no key, so anyone who reached it could read the memories",
                settings.listen
            )));
        }
        let upstream = Upstream::new(settings.upstream.trim())?;
        let mut listener = Listener::bind(settings.listen)
            .map_err(|cause| Error::Listen(settings.listen, cause))?;
        listener.lifetime = CONNECTION_LIFETIME;
        let budget = settings.budget;
        let shadow = settings.shadow;
        let users = users::Users::new(settings.scope_from.clone());
        let writes = WriteQueue::new(settings)?;
        let relay = Relay { upstream, writes, users, room: bodies::Room::new(), budget, shadow };
        Ok(Self { listener, relay: relay.into() })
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
        let log = slotwise_serve::log::to(log);
        let _logging = tracing::dispatcher::set_default(&log);
        let routes = axum::Router::new().fallback(relay::answer).with_state(self.relay.clone());
        let writes = &self.relay.writes;
        let address = self.address();
        std::thread::scope(|threads| {
            threads.spawn(|| tracing::dispatcher::with_default(&log, || writes.work()));
            let served = self.listener.serve(routes, stop);
            writes.close();
            served.map_err(|cause| Error::Listen(address, cause))
        })
    }
}

/// Empty if the header is absent, or is not text.
fn header_text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
