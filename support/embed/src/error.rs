//! Why there is no vector.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A result whose error is a model that cannot be had or run.
pub type Result<T> = std::result::Result<T, Error>;

/// A model that cannot be had or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the model {0:?} is neither a folder nor a name like owner/model")]
    BadName(String),
    #[error("the hub no longer has the commit {commit} of {model:?}, which made these vectors")]
    CommitGone { model: String, commit: String },
    #[error("the hub has no model {0:?}, or shows it only with an HF_TOKEN that has access")]
    NotFound(String),
    #[error("the model {0:?} is not in the cache, and HF_HUB_OFFLINE forbids fetching it")]
    Offline(String),
    /// The hub gave no usable answer about the model.
    #[error("cannot fetch the model {model:?}: {cause}")]
    Hub { model: String, cause: String },
    #[error("cannot download {file} of the model {model:?}: {cause}")]
    Download { model: String, file: String, cause: String },
    #[error("there is no home folder to keep models in; set HF_HOME")]
    NoCache,
    #[error("cannot write {0}: {1}")]
    CannotWrite(PathBuf, std::io::Error),
    #[error("the model {model:?} has no {file}")]
    MissingFile { model: String, file: &'static str },
    /// One of a model's files is damaged, or is not a sentence encoder's.
    #[error("cannot use {0}: {1}")]
    Unusable(PathBuf, String),
}

pub(crate) fn unusable(file: &Path, cause: impl Display) -> Error {
    Error::Unusable(file.to_owned(), cause.to_string())
}
