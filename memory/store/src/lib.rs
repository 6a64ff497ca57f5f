//! What does this agent know, and since when?
//!
//! A store is a chain of changes for each scope, in one SQLite file or in PostgreSQL. A process folds
//! a scope's chain into a `View`, and before each call reads what other processes have added. Each
//! verb is a file in `verbs/`.

mod access;
mod caller;
mod change;
mod database;
mod embedder;
mod entry;
mod error;
mod gate;
mod item;
mod labels;
mod limits;
mod moment;
mod quotes;
mod relations;
mod report;
mod scope;
mod search;
mod store;
mod timeline;
mod transaction;
mod verbs;
mod view;
mod views;
mod voice;
mod writer;

pub use caller::{Access, Caller};
pub use change::{Action, Kind, Made, Role};
pub use database::{is_url, without_password};
pub use error::{Error, Result};
pub use item::{Item, Passage, TreatAs};
pub use labels::Metadata;
pub use limits::{MAX_REQUEST_BYTES, TEXT_BYTES as MAX_TEXT_BYTES};
pub use moment::Moment;
pub use relations::{Relation, RelationKind};
pub use report::{StoreReport, report_store};
pub use scope::Scope;
pub use slotwise_context::{DEFAULT_BUDGET, Mode, Receipt};
pub use slotwise_llm::Llm;
pub use store::{DEFAULT_CACHE_BYTES, DEFAULT_SCOPE, Store, StoreOptions};
pub use timeline::Status;
pub use verbs::*;
pub use voice::Approval;
