//! A reply other than 200.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// A reply other than 200.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
    /// More keys for the reply.
    pub details: Value,
}

pub type Reply<T> = Result<T, Refusal>;

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string(), details: json!({}) }
    }
}

/// Marks a response with its code, for the log.
#[derive(Clone)]
pub struct LoggedCode(pub &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self { status, code, message, details: mut body } = self;
        body["error"] =
            status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_").into();
        body["code"] = code.into();
        body["message"] = message.into();
        let mut response = (status, axum::Extension(LoggedCode(code)), Json(body)).into_response();
        if status == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        } else if code == "BAD_KEY" {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub fn not_found(what: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", format!("no such {what}"))
}
