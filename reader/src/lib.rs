//! What does this query return through this state?
//!
//! One [`Reader`] serves agents, validators and miners. It is built from memories and words alone,
//! so it cannot see a label, and it uses only integers. `docs/recall-v1.md` is its specification.

mod bm25;

mod cells;
mod effects;
mod index;
mod library;
mod postings;
mod prune;
mod reader;
mod reasons;
mod scoring;
mod search;
mod sweep;
mod terms;
mod unicode;
mod view;

pub use library::{Library, ScopeNeeded};
pub use reader::{Answer, Hit, MAX_QUERY_BYTES, Reader, Request, Status};
pub use reasons::{Reason, ReasonKind};
pub use terms::terms;

/// One BM25 point, in the units of a score.
pub const POINT: u64 = 1 << 16;

/// For the other Slotwise crates. Not part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::cells::*;
    pub use crate::effects::{Effects, KeyCells, Link, Mark, Span, Unsound};
    pub use crate::index::{Index, Query, QueryTerm};
    pub use crate::scoring::Scoring;
    pub use crate::search::{Ranking, Strategy};
    pub use crate::view::{Change, View};
}
