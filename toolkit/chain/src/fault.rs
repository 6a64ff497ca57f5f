//! How a log breaks the rules.

use crate::Position;
use serde::Serialize;

pub(crate) const WRONG_HASH: &str = "the patch hash is not that of its bytes";
pub(crate) const WRONG_PARENT: &str = "the parent root is not the replayed one: an advance is missing, its epoch was reverted, or the starting state is not where the logs start";

/// A log that does not follow from those before it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    pub epoch: u64,
    pub log: Position,
    pub reason: String,
}

pub(crate) fn require(holds: bool, reason: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}
