//! The rule sets.

use serde::{Deserialize, Serialize};
use slotwise_reader::v2::{RECALL_V2, RECALL_V3, RankerSpec};
use slotwise_state::{State, Words};
use std::num::NonZeroUsize;

/// A way to score states. A version's scores never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rules {
    /// The reference implementation's: ids and occupancy.
    #[serde(rename = "v0")]
    V0,
    /// What an agent retrieves through the state, on probes.
    #[serde(rename = "recall-v1")]
    RecallV1,
    /// The same, where the state is a learned ranker over words, vectors, threads and time.
    #[serde(rename = "recall-v2")]
    RecallV2,
    /// The same, with a ranker that tells what is current.
    #[serde(rename = "recall-v3")]
    RecallV3,
}

impl Rules {
    /// Every rule set, oldest first.
    pub const ALL: [Self; 4] = [Self::V0, Self::RecallV1, Self::RecallV2, Self::RecallV3];

    /// The newest ranker's.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The version of the ranker that these rules read by, if a state of theirs is a ranker.
    pub fn ranker(self) -> Option<&'static RankerSpec> {
        match self {
            Self::V0 | Self::RecallV1 => None,
            Self::RecallV2 => Some(&RECALL_V2),
            Self::RecallV3 => Some(&RECALL_V3),
        }
    }

    /// The rules that a state names in its header. Only a ranker's states name any.
    pub fn named_by(words: &Words) -> Option<Self> {
        let spec = RankerSpec::named_by(words)?;
        Self::ALL.into_iter().find(|rules| rules.as_str() == spec.name)
    }

    /// The state that these rules start from: a ranker's `starter`, or else genesis.
    pub fn first_state(self) -> State {
        self.ranker().map_or_else(State::genesis, |spec| State::new(spec.starter()))
    }

    /// Whether these rules only read and audit what was stored. They get no new mining and no new epoch.
    pub fn is_retired(self) -> bool {
        self == Self::RecallV1
    }

    /// Whether a ledger may go from these rules to those: they are the same, or a newer ranker's.
    pub fn may_move_to(self, next: Self) -> bool {
        next == self || (next.ranker().is_some() && next as u8 > self as u8)
    }

    /// The state that work goes on from when it moves to these rules.
    pub fn adopt(self, words: &Words) -> Words {
        self.ranker().map_or_else(|| words.clone(), |spec| spec.convert(words))
    }

    /// Whether states are scored on probes, rather than on the records themselves.
    pub fn uses_probes(self) -> bool {
        self != Self::V0
    }

    /// The name with its version.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::V0 => "v0",
            Self::RecallV1 => "recall-v1",
            Self::RecallV2 => RECALL_V2.name,
            Self::RecallV3 => RECALL_V3.name,
        }
    }

    /// How many members a shard takes from each family unless told otherwise.
    pub fn default_shard_size(self) -> NonZeroUsize {
        if self.uses_probes() {
            const { NonZeroUsize::new(1024).unwrap() }
        } else {
            const { NonZeroUsize::new(256).unwrap() }
        }
    }
}

impl std::fmt::Display for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}
