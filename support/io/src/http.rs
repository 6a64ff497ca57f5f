//! The one HTTP client.

mod environment;
mod error;
mod proxy;
mod redirects;
mod roots;
#[cfg(test)]
mod tests;

pub use error::HttpError;

use environment::Environment;
pub use proxy::is_loopback;
use redirects::FollowRedirects;
use std::io::Read;
use std::time::Duration;
use ureq::http::{Request, Response, Uri};
use ureq::tls::TlsConfig;
use ureq::{Agent, AsSendBody, Body, ProxyProtocol, Timeout};

/// A client for one server, with the proxy and the trusted roots that the environment gives for it.
pub struct Http {
    pub agent: Agent,
    /// For messages. A node's URL often holds an API key, which must not be printed.
    host: String,
}

/// The reply to a post.
pub struct Posted {
    pub status: u16,
    pub retry_after: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Redirects {
    Return,
    Follow,
}

impl Http {
    /// A redirect is returned as any other reply is.
    pub fn new(url: &str) -> Result<Self, HttpError> {
        Self::build(url, Redirects::Return, &Environment::of_process())
    }

    /// For downloads: a `GET` or `HEAD` follows up to ten redirects.
    pub fn following_redirects(url: &str) -> Result<Self, HttpError> {
        Self::build(url, Redirects::Follow, &Environment::of_process())
    }

    fn build(
        url: &str,
        redirects: Redirects,
        environment: &Environment,
    ) -> Result<Self, HttpError> {
        let uri: Uri = url.parse().or(Err(HttpError::BadUrl))?;
        let (Some(scheme @ ("http" | "https")), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return Err(HttpError::BadUrl);
        };
        // It fails only if a provider is already installed.
        #[allow(deprecated, reason = "its successor adds minutes of C to every install")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();

        let proxy = proxy::choose(&uri, environment)?;
        let uses_tls = scheme == "https"
            || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
        let mut config = (Agent::config_builder().http_status_as_error(false).max_redirects(0))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(60)))
            .timeout_global(Some(Duration::from_secs(1800)))
            .proxy(proxy);
        if uses_tls {
            let roots = roots::trusted(environment)?;
            config = config.tls_config(TlsConfig::builder().root_certs(roots).build());
        }
        if redirects == Redirects::Follow {
            config = config.middleware(FollowRedirects(environment.clone()));
        }
        let port = uri.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        Ok(Self { agent: config.build().into(), host: format!("{host}{port}") })
    }

    /// The status and the body, of at most `limit` bytes.
    pub fn finish(
        &self,
        sent: Result<Response<Body>, ureq::Error>,
        limit: u64,
    ) -> Result<(u16, Vec<u8>), HttpError> {
        let read = sent.and_then(|mut reply| {
            Ok((
                reply.status().as_u16(),
                reply.body_mut().with_config().limit(limit).read_to_vec()?,
            ))
        });
        read.map_err(|error| self.explain(error))
    }

    /// Posts JSON, and gives up on a server that is silent for `patience`. `None` is such a time-out.
    pub fn post_json(
        &self,
        url: &str,
        body: &str,
        patience: Duration,
        limit: u64,
    ) -> Result<Option<Posted>, HttpError> {
        let request = self
            .agent
            .post(url)
            .config()
            .timeout_recv_response(Some(patience))
            .timeout_recv_body(Some(patience.saturating_mul(4)))
            .build();
        let read = request.content_type("application/json").send(body).and_then(|mut reply| {
            let retry_after = reply
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok())
                .map(str::to_owned);
            let body = reply.body_mut().with_config().limit(limit).read_to_vec()?;
            Ok(Posted { status: reply.status().as_u16(), retry_after, body })
        });
        match read {
            Err(ureq::Error::Timeout(Timeout::RecvResponse | Timeout::RecvBody)) => Ok(None),
            read => read.map(Some).map_err(|error| self.explain(error)),
        }
    }

    /// Sends someone else's request as it is. The reply's body is read as it arrives.
    pub fn relay(
        &self,
        request: Request<&[u8]>,
        patience: Duration,
    ) -> Result<Response<impl Read + use<>>, HttpError> {
        fn send(
            agent: &Agent,
            request: Request<impl AsSendBody>,
            patience: Duration,
        ) -> Result<Response<Body>, ureq::Error> {
            let config = agent.configure_request(request).timeout_recv_response(None);
            agent.run(config.timeout_global(Some(patience)).build())
        }
        let sent = if request.body().is_empty() && request.method().is_idempotent() {
            send(&self.agent, request.map(drop), patience)
        } else {
            send(&self.agent, request, patience)
        };
        Ok(sent.map_err(|error| self.explain(error))?.map(Body::into_reader))
    }

    fn explain(&self, error: ureq::Error) -> HttpError {
        HttpError::of(error, self.host.clone(), self.agent.config().proxy())
    }
}
