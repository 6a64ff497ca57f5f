//! How do others reach it? HTTP for miners, MCP for agents, and a node's logs.

#[path = "../../api/src/case_file.rs"]
mod case_file;
#[path = "../../api/src/remote/mod.rs"]
mod client;
#[path = "../../api/src/feedback/mod.rs"]
mod feedback;
#[path = "../../api/src/index.rs"]
mod index;
mod mcp;
mod node;
#[path = "../../api/src/remote/protocol.rs"]
mod protocol;
mod rate;
mod routes;
mod server;
mod tools;
mod worker;

pub use case_file::{CaseFile, Touch};
pub use client::{Notice, Remote, RemoteRun};
pub use index::Index;
pub use node::fetch_logs;
pub use protocol::submission_message;
pub use server::{Server, Settings};
pub use tools::Tools;

/// A failure to serve, to answer, or to reach a server.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] slotwise_ledger::Error),
    #[error(transparent)]
    Data(#[from] slotwise_corpus::Error),
    #[error("{0}: {1}")]
    File(std::path::PathBuf, std::io::Error),
    #[error("no memory has the id {0:?}")]
    NoMemory(String),
    #[error("cannot listen on {0}: {1}")]
    Listen(std::net::SocketAddr, std::io::Error),
    #[error("cannot reach {0}: {1}")]
    Unreachable(String, String),
    /// The other side refused, or said something that cannot be right.
    #[error("{0}")]
    Protocol(String),
}

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

#[doc(hidden)]
impl From<slotwise_io::HttpError> for Error {
    fn from(error: slotwise_io::HttpError) -> Self {
        match error {
            slotwise_io::HttpError::Unreachable { host, cause } => Self::Unreachable(host, cause),
            lasting => protocol(lasting),
        }
    }
}

fn protocol(cause: impl ToString) -> Error {
    Error::Protocol(cause.to_string())
}
