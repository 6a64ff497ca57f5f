//! What can go wrong with a ledger or its inputs.

use rusqlite::ErrorCode;
use std::path::PathBuf;

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. After any of them, every acknowledged entry is still in the ledger.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}: no ledger here")]
    NoLedger(PathBuf),
    #[error("another process is writing to the ledger; nothing was recorded, so try again")]
    Busy,
    #[error("cannot write to the ledger; is the disk full? This step was not acknowledged ({0})")]
    Storage(String),
    #[error("the ledger is read-only")]
    ReadOnly,
    #[error("the ledger is damaged: {0}")]
    Damaged(String),
    #[error("this is not a whole copy of the ledger: {0}")]
    PartialCopy(String),
    #[error("epoch {0} is sealed")]
    Sealed(u64),
    #[error("there is no epoch {asked}; the epochs are 1 to {last}")]
    NoEpoch { asked: u64, last: u64 },
    #[error("epoch {0} is still open")]
    StillOpen(u64),
    #[error("no new epoch opens under {0}, since it pays for patches that do harm")]
    RetiredRules(slotwise_validator::Rules),
    #[error("a later epoch starts from the last one's state")]
    OtherState,
    #[error("{path}: {cause}")]
    File { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Data(#[from] slotwise_corpus::Error),
    #[error(transparent)]
    Setup(#[from] slotwise_validator::SetupError),
    /// A request or an input that cannot be met; the text says why.
    #[error("{0}")]
    Invalid(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
                Self::Damaged(error.to_string())
            }
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(_) => Self::Storage(error.to_string()),
        }
    }
}

pub(crate) fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}
