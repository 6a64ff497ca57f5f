//! What happened in this epoch, and can anyone check it?

mod arbiter;
mod audit;
mod contest;
mod corpora;
mod database;
mod entry;
mod epoch_state;
mod epoch_validator;
mod error;
mod exposure;
mod files;
mod history;
mod ledger;
mod links;
mod offer;
mod quotation;
mod signing;
mod snapshot;
mod status;
mod terms;
mod trail;
mod watermark;

pub use audit::{Audit, Evidence, Fault};
pub use contest::{Carried, Entrant, Results, Sharing};
pub use entry::{
    Entry, EntryHash, Event, Forgetting, Handover, Opening, Outcome, Reversal, Seal, SetAside,
    Submission, Undone,
};
pub use error::{Error, Result};
pub use ledger::{Answer, Backup, Earning, Ledger, Reverted, Statement, Target};
pub use offer::{reading_message, submission_message};
pub use signing::{Signature, SigningKey};
pub use status::{Credit, Status};
pub use terms::Terms;

pub use audit::{Demands, audit_export};
pub use exposure::Exposure;
pub use files::random;
pub use history::History;
pub use offer::{Offer, Unrecorded};
pub use quotation::without_quotations;
pub use snapshot::Snapshot;
