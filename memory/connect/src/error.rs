//! What can go wrong in connecting a client.

use std::path::PathBuf;

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// A connection or a hook that failed. The client's settings are as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the user's home folder is not known")]
    NoHome,
    #[error("the program {0:?} is not on the PATH, so a client could not start it")]
    NoProgram(String),
    #[error("{0:?} cannot go into a client's settings: {1}")]
    Unwritable(String, &'static str),
    #[error(
        "a database's login is not written into a client's settings; add the server there yourself, as `slotwise mcp` with the store's URL, and set PGPASSWORD for it"
    )]
    NotAFile,
    #[error("{0} was left alone: {1}")]
    LeftAlone(PathBuf, String),
    #[error(
        "{0} has a server named \"slotwise\" that was added or edited by someone else; rename or remove it first"
    )]
    NameTaken(PathBuf),
    #[error("{0}: {1}")]
    File(PathBuf, std::io::Error),
    #[error("the server failed its check, so the settings are as they were: {0}")]
    Check(String),
    #[error("the hook's input is not an event of Claude Code's: {0}")]
    NotAnEvent(String),
    #[error("the store gave no answer in {0} seconds")]
    TooSlow(u64),
    #[error(transparent)]
    Store(#[from] slotwise_store::Error),
}

/// The result of reading or editing a text. Its error says why, and the caller knows which file.
pub(crate) type Edited<T> = std::result::Result<T, String>;
