//! How do others reach it? The HTTP server, its mining client, and a node's logs.

mod client;
mod desk;
mod http;
mod protocol;
mod rate;
mod routes;
mod rpc;
mod server;

pub use client::{Notice, Remote, RemoteRun};
pub use protocol::submission_message;
pub use rpc::fetch_logs;
pub use server::{Server, Settings};

/// A failure to serve, or to reach a server.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] slotwise_ledger::Error),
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

fn protocol(cause: impl ToString) -> Error {
    Error::Protocol(cause.to_string())
}
