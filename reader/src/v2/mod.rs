//! The reader of `recall-v2` and `recall-v3`: the state is a learned ranker over words, vectors, threads and time.
//!
//! `docs/reference/` has the specification of each. A reading goes through `query`, `seeds`,
//! `gather` and `bound`, in that order. A later version of the ranker is one more entry in `spec`.

mod alike;
mod best;
mod bound;
mod bulk;
mod convert;
mod cues;
mod current;
mod dates;
mod doc;
mod dot;
mod excerpt;
mod features;
mod forest;
mod gather;
mod held;
mod impacts;
mod index;
mod inflections;
pub mod layout;
mod likeness;
mod link;
mod marks;
mod matching;
mod near;
mod nearby;
mod nearness;
mod pairs;
mod passages;
mod period;
mod query;
mod questions;
mod ranker;
mod reasons;
mod removal;
mod scope;
mod seeds;
mod spec;
mod terms;
mod typical;

pub use alike::Likeness;
pub use bound::{BASE, BoundRanker, Owner, Ranked, Reading};
pub(crate) use bulk::save;
pub use convert::FUNCTION_WORDS;
pub use cues::{Cue, Cues, hash_of_cue, starter_cues};
pub use dates::{Day, Days};
pub use dot::{Backend, Widened};
pub use excerpt::{LONG_TEXT_BYTES, Passage};
pub use features::{Candidates, Feature, FeatureSet, ONE};
pub use forest::add_trees;
pub use index::{RankIndex, VectorFault};
pub use link::{LINK_INPUTS, Link, LinkInputs, LinkWeights};
pub use marks::{Marks, Standing};
pub use query::{Asking, Query, QueryTerm};
pub use ranker::Ranker;
pub use spec::{Bounds, Edition, Places, RECALL_V2, RECALL_V3, RankerSpec};
pub use terms::{hash_of_word, terms};
