//! For a miner of one's own under a ranker's rules: what the ranker sees, and patches that change it.

mod builders;
mod features;

pub use builders::{key, tokens, tree, weights};
pub use features::{FeatureMatrix, feature_matrix};

use crate::{Error, Result};
use slotwise_reader::v2::Feature;
use slotwise_reader::{RankerSpec, hash_of_term};
use slotwise_state::State;
use slotwise_validator::Rules;

fn spec_of(state: &State) -> Result<&'static RankerSpec> {
    RankerSpec::named_by(state.words()).ok_or(Error::StateWithoutRules(Rules::NEWEST))
}

/// One of the numbers that a state's ranker weighs.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct FeatureListing {
    pub name: &'static str,
    /// In 64ths of a point for a value of 1,024.
    pub weight: i16,
    /// Whether a tree may ask about it.
    pub in_trees: bool,
}

/// The features of a state's rules, in the order of their numbers.
pub fn features(state: &State) -> Result<Vec<FeatureListing>> {
    let spec = spec_of(state)?;
    let weights = slotwise_reader::v2::Ranker::new(spec, state.words()).weights;
    let listing = |&feature: &Feature| FeatureListing {
        name: feature.name(),
        weight: weights[feature as usize],
        in_trees: spec.tree_features.has(feature as usize),
    };
    Ok(Feature::ALL
        .iter()
        .filter(|&&feature| spec.features.has(feature as usize))
        .map(listing)
        .collect())
}

/// Each term of a text, with the hash by which a state names it.
pub fn term_hashes(text: &str) -> Vec<(String, u32)> {
    let hashed = |term: String| {
        let hash = hash_of_term(&term);
        (term, hash)
    };
    slotwise_reader::v2::terms(text).into_iter().map(hashed).collect()
}
