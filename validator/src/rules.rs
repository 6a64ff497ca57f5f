//! The rule sets.

use serde::{Deserialize, Serialize};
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
}

impl Rules {
    /// The rules that a state names in its header. Only `recall-v2` states name any.
    pub fn named_by(words: &Words) -> Option<Self> {
        slotwise_reader::v2::names_rules(words).then_some(Self::RecallV2)
    }

    /// The state that these rules start from: `starter` under `recall-v2`, and otherwise genesis.
    pub fn first_state(self) -> State {
        match self {
            Self::V0 | Self::RecallV1 => State::genesis(),
            Self::RecallV2 => State::new(slotwise_reader::starter()),
        }
    }

    /// Whether states are scored on probes, rather than on the records themselves.
    pub fn uses_probes(self) -> bool {
        match self {
            Self::V0 => false,
            Self::RecallV1 | Self::RecallV2 => true,
        }
    }

    /// The name with its version.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::V0 => "v0",
            Self::RecallV1 => "recall-v1",
            Self::RecallV2 => "recall-v2",
        }
    }

    /// How many members a shard takes from each family unless told otherwise.
    pub fn default_shard_size(self) -> NonZeroUsize {
        match self {
            Self::V0 => const { NonZeroUsize::new(256).unwrap() },
            Self::RecallV1 | Self::RecallV2 => const { NonZeroUsize::new(1024).unwrap() },
        }
    }
}

impl std::fmt::Display for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

impl std::str::FromStr for Rules {
    type Err = crate::SetupError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "v0" => Ok(Self::V0),
            "recall" | "recall-v1" => Ok(Self::RecallV1),
            "recall-v2" => Ok(Self::RecallV2),
            _ => Err(crate::SetupError::UnknownRules(name.to_owned())),
        }
    }
}
