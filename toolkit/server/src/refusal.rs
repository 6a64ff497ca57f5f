//! Every reply other than 200.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use slotwise_ledger::{Error, Unrecorded};
use slotwise_state::Code;

/// A reply other than 200.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) code: &'static str,
    pub(crate) message: String,
    /// More keys for the reply.
    pub(crate) details: Value,
}

pub(crate) type Reply<T> = Result<T, Refusal>;

impl Refusal {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string(), details: json!({}) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Sealed(epoch) => Self::new(
                StatusCode::CONFLICT,
                Unrecorded::Late.code(),
                format!("epoch {epoch} is sealed"),
            ),
            Error::Busy | Error::Storage(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", error)
            }
            // Its text may quote a hidden probe, so only the operator's own command shows it.
            _ => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "INTERNAL",
                "the ledger cannot be used; its operator should audit it",
            ),
        }
    }
}

impl From<Unrecorded> for Refusal {
    fn from(why: Unrecorded) -> Self {
        let status = match why {
            Unrecorded::Inapplicable(Code::WrongParent)
            | Unrecorded::Late
            | Unrecorded::Reverted => StatusCode::CONFLICT,
            Unrecorded::Inapplicable(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Unrecorded::EpochFull | Unrecorded::MinerFull => StatusCode::TOO_MANY_REQUESTS,
        };
        Self::new(status, why.code(), why.cause())
    }
}

/// Marks a response with its code, for the log.
#[derive(Clone)]
pub(crate) struct LoggedCode(pub(crate) &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self { status, code, message, details: mut body } = self;
        body["error"] =
            status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_").into();
        (body["code"], body["message"]) = (code.into(), message.into());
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

pub(crate) fn malformed(message: impl ToString) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, Code::Malformed.as_str(), message)
}

pub(crate) fn busy() -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", "the server is busy; try again")
}

pub(crate) fn not_found(what: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", format!("no such {what}"))
}
