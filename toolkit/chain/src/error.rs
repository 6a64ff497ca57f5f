//! Why logs cannot be fetched, read or replayed.

use crate::Position;
use slotwise_io::HttpError;
use slotwise_shards::Address;

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// Bad input, or a node's failure. A log that breaks the rules is a [`Fault`](crate::Fault) instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not logs; the message says why.
    #[error("{0}")]
    NotLogs(String),
    #[error("{0}: its topics or data do not fit its event")]
    MalformedEvent(Position),
    #[error("two different logs stand at {0}")]
    ConflictingLogs(Position),
    /// Choosing an address mends it.
    #[error("the logs come from several contracts ({})", listed(.0))]
    SeveralContracts(Vec<Address>),
    /// Choosing a layout mends it.
    #[error("the logs hold both v0 and r5 events")]
    SeveralLayouts,
    /// The chosen address or layout may be the wrong one.
    #[error("no known CoreTex event is among the logs")]
    NoKnownEvent,
    #[error("the v5 layout has a frontier, and no state of 1,024 words")]
    NoWords,
    #[error("{0} is none of the three contracts of v5")]
    NotV5(Address),
    #[error("only the v5 layout has objects")]
    NeedlessObjects,
    /// A file or the folder of objects cannot be read.
    #[error("{0}: {1}")]
    Objects(std::path::PathBuf, String),
    #[error("{0}")]
    NotAnEvaluation(String),
    /// Naming the last block mends it.
    #[error("the node cannot say which block is finalized: {0}")]
    NoFinalizedBlock(String),
    #[error("the first block, {0}, is after the last, {1}")]
    NoBlocks(u64, u64),
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    /// The node cannot be used, refused, or said something that cannot be right.
    #[error("{0}")]
    Node(String),
}

fn listed(addresses: &[Address]) -> String {
    Vec::from_iter(addresses.iter().map(Address::to_string)).join(", ")
}

impl From<HttpError> for Error {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Unreachable { host, cause } => Self::Unreachable { host, cause },
            lasting => Self::Node(lasting.to_string()),
        }
    }
}
