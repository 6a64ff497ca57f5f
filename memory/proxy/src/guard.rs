//! What the proxy itself refuses.

use crate::header_text;
use axum::Json;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use slotwise_io::is_loopback;

const CHAT_ROUTES: [&str; 3] = ["/chat/completions", "/responses", "/messages"];

/// A reply of our own.
pub(crate) struct Failure(pub(crate) StatusCode, pub(crate) String);

/// In a shape that both providers' clients show.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(status, cause) = self;
        tracing::warn!(status = status.as_u16(), "{cause}");
        let error = json!({"type": "proxy_error", "message": format!("slotwise proxy: {cause}")});
        (status, Json(json!({"type": "error", "error": error}))).into_response()
    }
}

/// Which chat route it is, if any.
pub(crate) fn chat_route(head: &Parts) -> Option<&'static str> {
    let path = head.uri.path();
    let path = path.strip_prefix("/v1").unwrap_or(path);
    CHAT_ROUTES.into_iter().find(|route| *route == path && head.method == Method::POST)
}

/// A page cannot hide its origin, nor its name if that was made to point here, nor send JSON unasked.
pub(crate) fn check(head: &Parts) -> Result<(), Failure> {
    let text = |name| header_text(&head.headers, name);
    let is_json = text(header::CONTENT_TYPE)
        .split(';')
        .next()
        .is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"));
    let (status, cause) = if head.headers.contains_key(header::ORIGIN)
        || head.headers.contains_key("sec-fetch-site")
    {
        (StatusCode::FORBIDDEN, "a request from a web page is refused")
    } else if !text(header::HOST).parse().is_ok_and(|host: Authority| is_loopback(host.host())) {
        (StatusCode::FORBIDDEN, "the Host header must be localhost or a loopback address")
    } else if head.uri.authority().is_some() || !head.uri.path().starts_with('/') {
        (StatusCode::BAD_REQUEST, "give this address as the base URL, and not as an HTTP proxy")
    } else if chat_route(head).is_some() && !is_json {
        (StatusCode::UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json")
    } else {
        return Ok(());
    };
    Err(Failure(status, cause.into()))
}
