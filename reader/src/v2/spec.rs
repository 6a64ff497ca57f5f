//! The versions of the ranker. Each is one [`RankerSpec`]; the code beside this file serves them all.

use super::features::{Feature, FeatureSet};
use slotwise_merkle::keccak;
use slotwise_state::{Header, Word, Words};

/// The ranker of the `recall-v2` rules.
pub static RECALL_V2: RankerSpec = RankerSpec {
    name: "recall-v2",
    features: FeatureSet::up_to(Feature::Recency),
    // With length, earliness or recency, a tree could tell one memory from all the rest, and bury it.
    tree_features: FeatureSet::up_to(Feature::InThread),
    starter: include_str!("../../words/starter.txt"),
    bounds: Bounds { max_weight: 2048, min_token: 8, max_raise: 768, max_raising_slots: 24 },
};

/// Every version, oldest first. A released one never changes.
static VERSIONS: [&RankerSpec; 1] = [&RECALL_V2];

/// All that tells one version of the ranker from another.
#[derive(Debug, PartialEq, Eq)]
pub struct RankerSpec {
    /// The name of its rules. A state names them by its Keccak hash, in the header.
    pub name: &'static str,
    /// The features that have a weight.
    pub features: FeatureSet,
    /// The features that trees may ask about.
    pub tree_features: FeatureSet,
    /// The words of its built-in state, each on a line after its index.
    pub starter: &'static str,
    pub bounds: Bounds,
}

/// How far a state's values may go. The reader brings any value within them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// The greatest size of a feature's weight, in 64ths of a point for each whole of the feature.
    pub max_weight: i16,
    /// The least weight of a token, in 64ths.
    pub min_token: u8,
    /// The most that a slot raises its members, in 256ths of a point.
    pub max_raise: u32,
    /// How many slots patches may use for raises. The others are kept for stale marks.
    pub max_raising_slots: usize,
}

impl RankerSpec {
    /// The version for new work.
    pub fn newest() -> &'static Self {
        VERSIONS[VERSIONS.len() - 1]
    }

    /// The version that a state names in its header, if any.
    pub fn named_by(words: &Words) -> Option<&'static Self> {
        VERSIONS.into_iter().find(|spec| spec.is_named_by(words))
    }

    pub(super) fn is_named_by(&self, words: &Words) -> bool {
        words.entry::<Header>(0).core_version_hash == self.hash()
    }

    pub(super) fn hash(&self) -> Word {
        Word::new(keccak(self.name.as_bytes()))
    }

    /// The nearest weight that the feature with this number may have.
    pub fn bounded_weight(&self, feature: usize, weight: i16) -> i16 {
        let most = if self.features.has(feature) { self.bounds.max_weight } else { 0 };
        weight.clamp(-most, most)
    }
}
