//! The `recall-v1` reader. It is frozen: a change that alters a score belongs in a new version.
//!
//! `docs/reference/recall-v1.md` is its specification, and `ranking` follows that page step by step.

pub(crate) mod bound;
mod build;
mod ceilings;
pub(crate) mod cells;
mod earlier;
pub(crate) mod effects;
pub(crate) mod index;
mod priors;
mod prune;
pub(crate) mod ranking;
pub(crate) mod reader;
mod reasons;
pub(crate) mod search;
mod sweep;
pub(crate) mod terms;

pub use bound::{BoundState, Change};
pub use cells::*;
pub use effects::{Effects, KeyCells, Link, Mark, Span, Unsound};
pub use index::{Query, QueryTerm, TermIndex};
pub use ranking::Scoring;
pub use search::{Ranking, Strategy};
pub use terms::terms;
