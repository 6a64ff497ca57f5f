//! What can go wrong in a store.

use crate::Role;
use rusqlite::ErrorCode;
use std::path::{Path, PathBuf};

/// A result whose error is the store's.
pub type Result<T> = std::result::Result<T, Error>;

/// A call that was refused or failed. It wrote nothing, unless it is [`Error::Uncertain`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0} is over the limit of {1}")]
    TooLarge(String, String),
    /// The same whether the id is of another scope or of none.
    #[error("there is no {0} {1:?}")]
    NotFound(&'static str, String),
    #[error("a caller with the role {role} cannot {action}", role = .0.as_str(), action = .1)]
    Forbidden(Role, String),
    #[error("{0}")]
    Denied(String),
    /// The caller only relays the user, and this needs the user's own word.
    #[error("{0}")]
    Unconfirmed(crate::Approval),
    /// A call that meets this is tried again with a new index, so callers seldom see it.
    #[error("the scope's search index could not be read; try again")]
    UnreadableIndex,
    #[error("there is no store at {0}")]
    NoStore(PathBuf),
    #[error("{0} is not a Slotwise store, or its first page is damaged")]
    NotAStore(PathBuf),
    #[error("{0} is empty, so whatever it held is lost; restore a backup")]
    Empty(PathBuf),
    #[error(
        "{0} lacks its last {1} writes: it was copied in use without its -wal file, or that is damaged. \
        Copy it again, or keep what it has with `memory verify --accept-loss`"
    )]
    Incomplete(PathBuf, i64),
    #[error("the store's file was moved or replaced while in use; restart whatever has it open")]
    Replaced,
    #[error("{}", read_only(.0))]
    ReadOnly(PathBuf),
    #[error("{0}; the model `none` makes a store that reads on words alone")]
    Model(slotwise_embed::Error),
    #[error("{0}")]
    Llm(slotwise_llm::LlmError),
    #[error("this needs a language model, and none was given")]
    NoLlm,
    #[error("the store has the model {0:?}, not {1:?}; `memory reembed` changes it")]
    OtherModel(String, String),
    #[error("the store is locked by another process; try again")]
    Busy,
    #[error("the database cannot be reached: {0}")]
    Unreachable(String),
    /// The connection was lost during a commit.
    #[error(
        "the database did not confirm this write, so it may or may not be kept; a retry with the same `key` writes nothing twice: {0}"
    )]
    Uncertain(String),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the store cannot be used: {0}")]
    Storage(String),
    #[error("{0}: {1}")]
    File(PathBuf, std::io::Error),
    #[error("cannot listen on {0}: {1}")]
    Listen(std::net::SocketAddr, std::io::Error),
    /// A client or an upstream server cannot be talked to; the text says why.
    #[error("{0}")]
    Connection(String),
    #[error(transparent)]
    Data(#[from] slotwise_corpus::Error),
}

fn read_only(store: &Path) -> String {
    match crate::is_url(store) {
        true => format!("{} is read-only, at least for this role", store.display()),
        false => format!("{} or its folder is read-only", store.display()),
    }
}

impl Error {
    /// Whether the file or the database is at fault, and not the call. A request to a model can go on without it.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Busy
                | Self::Unreachable(_)
                | Self::Uncertain(_)
                | Self::Damaged(_)
                | Self::Storage(_)
                | Self::NotAStore(_)
                | Self::NoStore(_)
                | Self::Empty(_)
                | Self::Incomplete(..)
                | Self::Replaced
                | Self::UnreadableIndex
        )
    }
}

// With `#[from]` it would also be the source, and be printed twice.
impl From<slotwise_embed::Error> for Error {
    fn from(error: slotwise_embed::Error) -> Self {
        Self::Model(error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Storage(error.to_string()),
        }
    }
}

pub(crate) fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

pub(crate) fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

pub(crate) fn not_found(what: &'static str, id: &str) -> Error {
    Error::NotFound(what, format!("{id:.80}"))
}
