//! What does this registry's log say?

mod abi;
mod error;
mod events;
mod fault;
mod logs;
mod r5;
mod reduce;
mod replay;
mod rpc;
mod v0;

pub use error::{Error, Result};
pub use events::{Layout, topics};
pub use fault::Fault;
pub use logs::{Log, Position};
pub use reduce::{Reduction, reduce};
pub use replay::{Replay, replay};
pub use rpc::fetch_logs;
