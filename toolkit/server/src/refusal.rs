//! The ledger's errors and refusals as replies.

use axum::http::StatusCode;
use slotwise_ledger::{Error, Unrecorded};
use slotwise_serve::Refusal;
use slotwise_state::Code;

pub(crate) fn failed(error: Error) -> Refusal {
    match error {
        Error::Sealed(epoch) => Refusal::new(
            StatusCode::CONFLICT,
            Unrecorded::Late.code(),
            format!("epoch {epoch} is sealed"),
        ),
        Error::Busy | Error::Storage(_) => {
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", error)
        }
        // Its text may quote a hidden probe, so only the operator's own command shows it.
        _ => Refusal::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "INTERNAL",
            "the ledger cannot be used; its operator should audit it",
        ),
    }
}

pub(crate) fn unrecorded(why: Unrecorded) -> Refusal {
    let status = match why {
        Unrecorded::Inapplicable(Code::WrongParent)
        | Unrecorded::Late
        | Unrecorded::Reverted
        | Unrecorded::Replaced => StatusCode::CONFLICT,
        Unrecorded::Inapplicable(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Unrecorded::EpochFull | Unrecorded::MinerFull => StatusCode::TOO_MANY_REQUESTS,
    };
    Refusal::new(status, why.code(), why.cause())
}

pub(crate) fn malformed(message: impl ToString) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, Code::Malformed.as_str(), message)
}

pub(crate) fn busy() -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", "the server is busy; try again")
}
