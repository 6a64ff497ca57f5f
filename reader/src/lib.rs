//! What does this query return through this state?
//!
//! One [`Reader`] serves agents, validators and miners. It is built from memories and words alone,
//! so it cannot see a label, and it uses only integers. It reads by the rules that the state names:
//! `docs/reference/recall-v2.md`, or else `docs/reference/recall-v1.md`.

mod alone;
mod bm25;
pub mod cells;
mod indexed;
mod library;
mod names;
mod reader;
mod reason;
mod terms;
mod unicode;
pub mod v1;
pub mod v2;
mod vocabulary;

pub use indexed::write_index;
pub use library::{Library, ScopeNeeded};
pub use reader::{Answer, Bound, Hit, MAX_QUERY_BYTES, Reader, Request, Status};
pub use reason::{Reason, ReasonKind};
pub use terms::hash as hash_of_term;
pub use v2::{RankerSpec, VectorFault};

/// One BM25 point, in the units of a score.
pub const POINT: u64 = 1 << 16;
