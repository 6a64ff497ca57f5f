//! What does this query return through this state?
//!
//! One [`Reader`] serves agents, validators and miners. It is built from memories and words alone,
//! so it cannot see a label, and it uses only integers. It reads by the rules that the state names:
//! `docs/recall-v2.md`, or else `docs/recall-v1.md`.

mod alone;
mod indexed;
mod library;
mod names;
mod reader;
mod reason;
mod v1;
#[doc(hidden)]
pub mod v2;
mod vocabulary;

pub use library::{Library, ScopeNeeded};
pub use reader::{Answer, Hit, MAX_QUERY_BYTES, Reader, Request, Status};
pub use reason::{Reason, ReasonKind};
pub use v1::terms::terms;
pub use v2::{VectorFault, starter};

/// One BM25 point, in the units of a score.
pub const POINT: u64 = 1 << 16;

/// For the other Slotwise crates. Not part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::indexed::write_index;
    pub use crate::reader::Bound;
    pub use crate::v1::bound::{BoundState, Change};
    pub use crate::v1::cells::*;
    pub use crate::v1::effects::{Effects, KeyCells, Link, Mark, Span, Unsound};
    pub use crate::v1::index::{Query, QueryTerm, TermIndex};
    pub use crate::v1::ranking::Scoring;
    pub use crate::v1::search::{Ranking, Strategy};
    pub use crate::v1::terms::hash as hash_of_term;
    pub use crate::v2::period::MONTHS;
}
