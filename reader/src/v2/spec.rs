//! The versions of the ranker. Each is one [`RankerSpec`]; the code beside this file serves them all.

use super::features::{Feature, FeatureSet};
use slotwise_merkle::keccak;
use slotwise_state::{Header, Word, Words};
use std::ops::Range;

const BOUNDS: Bounds =
    Bounds { max_weight: 2048, min_token: 8, max_raise: 768, max_raising_slots: 24 };

/// The ranker of the `recall-v2` rules.
pub static RECALL_V2: RankerSpec = RankerSpec {
    name: "recall-v2",
    edition: Edition::V2,
    features: FeatureSet::up_to(Feature::Recency),
    // With length, earliness or recency, a tree could tell one memory from all the rest, and bury it.
    tree_features: FeatureSet::up_to(Feature::InThread),
    places: Places {
        weights: 0..3,
        floor: 3..4,
        direction: 4..16,
        link: 0..0,
        cues: 0..0,
        trees: 16..112,
    },
    starter: include_str!("../../words/starter-v2.txt"),
    bounds: BOUNDS,
};

/// The ranker of the `recall-v3` rules.
pub static RECALL_V3: RankerSpec = RankerSpec {
    name: "recall-v3",
    edition: Edition::V3,
    features: FeatureSet::up_to(Feature::Reworded),
    tree_features: FeatureSet::up_to(Feature::Reworded)
        .without(Feature::Length)
        .without(Feature::Early)
        .without(Feature::Recency),
    places: Places {
        weights: 0..4,
        floor: 4..5,
        direction: 0..0,
        link: 5..7,
        cues: 7..48,
        trees: 48..112,
    },
    starter: include_str!("../../words/starter-v3.txt"),
    bounds: BOUNDS,
};

/// Every version, oldest first. A released one never changes.
static VERSIONS: [&RankerSpec; 2] = [&RECALL_V2, &RECALL_V3];

/// Which steps a reading and the gates take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Edition {
    #[default]
    V2,
    /// With links, dates in memories, passages, and a first pass over the signs of vectors.
    V3,
}

/// Where the parts that differ between versions lie, among the vector words of the key region.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Places {
    pub weights: Range<usize>,
    pub floor: Range<usize>,
    pub direction: Range<usize>,
    pub link: Range<usize>,
    pub cues: Range<usize>,
    pub trees: Range<usize>,
}

/// All that tells one version of the ranker from another.
#[derive(Debug, PartialEq, Eq)]
pub struct RankerSpec {
    /// The name of its rules. A state names them by its Keccak hash, in the header.
    pub name: &'static str,
    pub edition: Edition,
    /// The features that have a weight.
    pub features: FeatureSet,
    /// The features that trees may ask about.
    pub tree_features: FeatureSet,
    pub places: Places,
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
