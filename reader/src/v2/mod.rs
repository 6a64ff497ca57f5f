//! The `recall-v2` reader: the state is a learned ranker over words, vectors, threads and time.
//!
//! `docs/reference/recall-v2.md` is its specification. A reading goes through `query`, `seeds`,
//! `gather` and `bound`, in that order. A later version of the ranker is one more entry in `spec`.

mod alike;
mod best;
mod bound;
mod bulk;
mod convert;
mod dot;
mod features;
mod forest;
mod gather;
mod held;
mod index;
mod inflections;
pub mod layout;
mod likeness;
mod marks;
mod near;
mod nearby;
mod period;
mod query;
mod ranker;
mod reasons;
mod scope;
mod seeds;
mod spec;
mod terms;

pub use alike::Likeness;
pub use bound::{BASE, BoundRanker, Ranked, Reading};
pub(crate) use bulk::save;
pub use convert::FUNCTION_WORDS;
pub use dot::{Backend, Widened};
pub use features::{Candidates, Feature, FeatureSet, ONE};
pub use forest::add_trees;
pub use index::{RankIndex, VectorFault};
pub use marks::{Marks, Standing};
pub use period::MONTHS;
pub use query::{Query, QueryTerm};
pub use ranker::Ranker;
pub use spec::{Bounds, RECALL_V2, RankerSpec};
pub use terms::{hash_of_word, terms};
