//! The one server that the proxy talks to.

use crate::guard::Failure;
use crate::header_text;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Request, Response, StatusCode, header};
use slotwise_io::Http;
use slotwise_store::{Error, Result};
use std::io::Read;
use std::time::Duration;

/// For a whole reply. It is longer than any client waits, so that the client decides.
const PATIENCE: Duration = Duration::from_secs(3 * 3600);
/// They are about one connection.
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(crate) struct Upstream {
    http: Http,
    base: String,
}

fn end_to_end(headers: &mut HeaderMap) {
    let named = header_text(headers, header::CONNECTION).to_owned();
    named.split(',').map(str::trim).chain(HOP_BY_HOP).for_each(|name| drop(headers.remove(name)));
}

impl Upstream {
    pub(crate) fn new(url: &str) -> Result<Self> {
        if url.contains(['?', '#']) {
            return Err(Error::Invalid("the upstream is a base URL, with no `?` or `#`".into()));
        }
        let http = Http::new(url).map_err(|cause| Error::Connection(cause.to_string()))?;
        Ok(Self { http, base: url.trim_end_matches('/').to_owned() })
    }

    /// OpenAI's base URL ends in `/v1`, and so does the one that its clients are given for us.
    fn url(&self, path: &str) -> String {
        let base = self.base.strip_suffix("/v1").filter(|_| path.starts_with("/v1/"));
        format!("{}{path}", base.unwrap_or(&self.base))
    }

    pub(crate) fn send(
        &self,
        mut head: Parts,
        body: &[u8],
    ) -> std::result::Result<Response<impl Read + use<>>, Failure> {
        let url = self.url(head.uri.path_and_query().map_or("/", |path| path.as_str()));
        head.uri = url
            .parse()
            .map_err(|_| Failure(StatusCode::URI_TOO_LONG, "the path is too long".into()))?;
        head.version = Default::default();
        end_to_end(&mut head.headers);
        for name in [header::HOST, header::CONTENT_LENGTH, header::EXPECT] {
            drop(head.headers.remove(name));
        }
        let sent = self.http.relay(Request::from_parts(head, body), PATIENCE);
        let mut reply =
            sent.map_err(|error| Failure(StatusCode::BAD_GATEWAY, error.to_string()))?;
        *reply.version_mut() = Default::default();
        end_to_end(reply.headers_mut());
        Ok(reply)
    }
}
