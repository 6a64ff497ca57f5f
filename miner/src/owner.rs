//! What the owner of an index may write outright. No validator would pay for it.

use crate::{recall, v2};
use slotwise_reader::Bound;
use slotwise_reader::Reader;
use slotwise_state::Words;
use slotwise_validator::{Rules, Validator};

/// Lifts the stale marks of the memories numbered in `current`, and marks those in `stale` while
/// there is room. `reader` reads through `words`.
pub fn set_marks(reader: &Reader, words: &Words, stale: &[usize], current: &[usize]) -> Words {
    match reader.bound() {
        Bound::V1(view) => recall::owner::set_marks(view, words, stale, current),
        Bound::V2(bound) => v2::owner::set_marks(bound, stale, current),
    }
}

/// A `recall-v2` state with these memories marked stale, while there is room.
pub fn mark(bound: &slotwise_reader::v2::BoundRanker, stale: &[usize]) -> Words {
    // Far more than a state can hold would only take time.
    v2::owner::set_marks(bound, &stale[..stale.len().min(4096)], &[])
}

/// A `recall-v2` state with no cell about these memories, or about the terms with these hashes.
pub fn erase(
    bound: &slotwise_reader::v2::BoundRanker,
    numbers: &[usize],
    hashes: &std::collections::BTreeSet<u32>,
) -> Words {
    v2::owner::erase(bound, numbers, hashes)
}

/// Makes the probes with these numbers find their answers first, while there is room.
pub fn teach(validator: &Validator, words: &Words, probes: &[usize]) -> Words {
    let taught = match validator.rules() {
        Rules::V0 => None,
        Rules::RecallV1 => {
            validator.v1_scorer().map(|scorer| recall::owner::teach(scorer, words, probes))
        }
        Rules::RecallV2 => {
            validator.v2_scorer().map(|scorer| v2::owner::teach(scorer, words, probes))
        }
    };
    taught.unwrap_or_else(|| words.clone())
}
