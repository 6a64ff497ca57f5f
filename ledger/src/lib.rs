//! What happened in this epoch, and can anyone check it?

mod audit;
mod book;
pub mod chain;
mod entry;
mod error;
mod files;
mod ledger;
mod reduce;
mod referee;
mod signing;
mod snapshot;
mod store;

pub use audit::{Audit, Evidence, Fault, audit};
pub use book::{Credit, Status};
pub use entry::{
    Entry, EntryHash, Event, Forgetting, Opening, Outcome, Seal, SetAside, Submission,
};
pub use error::{Error, Result};
pub use ledger::{Answer, Ledger};
pub use reduce::{Reduction, reduce};
pub use referee::Terms;
pub use signing::{Signature, SigningKey};
pub use snapshot::Snapshot;
