//! The HTTP client that the miner and the node reader share.

use std::time::Duration;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body};

/// Why a request has no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    #[error("the URL must start with http:// or https://")]
    BadUrl,
    /// The only failure that waiting may mend.
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} sent more than the limit of {limit} bytes")]
    TooLarge { host: String, limit: u64 },
}

/// A client for one server.
pub struct Http {
    pub agent: Agent,
    /// For messages. A node's URL often holds an API key, which must not be printed.
    host: String,
}

impl Http {
    pub fn new(url: &str) -> Result<Self, HttpError> {
        let uri = url
            .parse::<Uri>()
            .ok()
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let host = uri.as_ref().and_then(Uri::host).ok_or(HttpError::BadUrl)?;
        let is_local = host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        // It fails only if a provider is already installed.
        #[allow(deprecated, reason = "its successor adds minutes of C to every install")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let config = (Agent::config_builder().http_status_as_error(false).max_redirects(0))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(60)))
            .timeout_global(Some(Duration::from_secs(1800)))
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local));
        let port =
            uri.as_ref().and_then(Uri::port_u16).map(|port| format!(":{port}")).unwrap_or_default();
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
        read.map_err(|error| match error {
            ureq::Error::BodyExceedsLimit(_) => {
                HttpError::TooLarge { host: self.host.clone(), limit }
            }
            _ => HttpError::Unreachable { host: self.host.clone(), cause: error.to_string() },
        })
    }
}
