//! Which patches would be accepted?

mod v0;

use slotwise_state::{Patch, State};
use slotwise_validator::{Draw, Validator};

/// A chain of patches that the validator accepts, and where it leads.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mined {
    /// Each applies to the state that the one before leaves.
    pub patches: Vec<Patch>,
    pub state: State,
    pub baseline_ppm: i64,
    pub score_ppm: i64,
    /// Under `v0`, the best score of any state that keeps the start's protected hits.
    pub upper_bound_ppm: Option<i64>,
    /// Under `v0`, the relations written only because any weight scores.
    pub filler_relations: usize,
}

/// Mines from `start`, for the score on a shard or on the whole set.
pub fn mine(validator: &Validator, start: State, draw: Option<&Draw>) -> Mined {
    v0::mine(validator, start, draw)
}
