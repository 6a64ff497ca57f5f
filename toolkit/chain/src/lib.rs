//! What does this registry's log say?

mod abi;
mod deployments;
mod error;
mod events;
mod fault;
mod logs;
mod r5;
mod reduce;
mod replay;
mod rpc;
mod v0;
pub mod v5;

pub use error::{Error, Result};
pub use events::{Layout, topics};
pub use fault::Fault;
pub use logs::{Log, Position};
pub use reduce::{Reduction, reduce};
pub use replay::{Replay, first_state, replay};
pub use rpc::{Fetched, LastBlock, NodeOptions, fetch};
