//! What happened in this epoch, and can anyone check it?

mod audit;

mod corpora;
mod database;
mod entry;
mod epoch_state;
mod epoch_validator;
mod error;
mod files;
mod history;
mod ledger;
mod links;
mod offer;
mod quotation;
mod signing;
mod snapshot;
mod trail;
mod watermark;

pub use audit::{Audit, Evidence, Fault};
pub use entry::{
    Entry, EntryHash, Event, Forgetting, Handover, Opening, Outcome, Reversal, Seal, SetAside,
    Submission, Undone,
};
pub use epoch_state::{Credit, Status};
pub use epoch_validator::Terms;
pub use error::{Error, Result};
pub use ledger::{Answer, Backup, Earning, Ledger, Reverted, Statement, Target};
pub use offer::submission_message;
pub use signing::{Signature, SigningKey};

pub use audit::{Demands, audit_export};
pub use files::random;
pub use history::History;
pub use ledger::{Exposure, question_of};
pub use offer::{Offer, Unrecorded};
pub use quotation::without_quotations;
pub use snapshot::Snapshot;
