//! The answer to a patch, and the gates that all rule sets share.

use serde::ser::{Serialize, SerializeMap, Serializer};
use slotwise_state::{Code, StateRoot};

/// What a patch that applies would do. Scores are on the shard, if there is one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect {
    pub baseline_ppm: i64,
    pub candidate_ppm: i64,
    /// Rounded after subtracting, so it can differ by one from the difference of the two above.
    pub delta_ppm: i64,
    pub new_root: StateRoot,
}

/// Why a ranker's gates refuse a patch, in more detail than its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Objection {
    /// The index of the word at fault. `None` if it is several words together.
    pub word: Option<usize>,
    /// The rule that it breaks, for people.
    pub rule: &'static str,
}

impl std::fmt::Display for Objection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.word {
            Some(word) => write!(f, "word {word}: {}", self.rule),
            None => write!(f, "its words together: {}", self.rule),
        }
    }
}

/// Whether a patch is accepted, and what it would do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    code: Option<Code>,
    effect: Option<Effect>,
    pub(crate) objection: Option<Objection>,
}

impl Verdict {
    /// The verdict on a patch that could not be decoded or does not apply.
    pub fn refused(code: Code) -> Self {
        Self { code: Some(code), effect: None, objection: None }
    }

    /// Whether it passed every gate.
    pub fn accepted(&self) -> bool {
        self.code.is_none()
    }

    /// The first gate that it failed.
    pub fn code(&self) -> Option<Code> {
        self.code
    }

    /// Under a ranker's rules, the word and the rule behind a refusal.
    pub fn objection(&self) -> Option<Objection> {
        self.objection
    }

    /// Present once the patch applies, accepted or not.
    pub fn effect(&self) -> Option<&Effect> {
        self.effect.as_ref()
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("accepted", &self.accepted())?;
        map.serialize_entry("code", &self.code)?;
        if let Some(effect) = &self.effect {
            map.serialize_entry("baseline_ppm", &effect.baseline_ppm)?;
            map.serialize_entry("candidate_ppm", &effect.candidate_ppm)?;
            map.serialize_entry("delta_ppm", &effect.delta_ppm)?;
            map.serialize_entry("new_root", &effect.new_root)?;
        }
        if let Some(Objection { word, rule }) = &self.objection {
            map.serialize_entry("word", word)?;
            map.serialize_entry("rule", rule)?;
        }
        map.end()
    }
}

/// What a rule set finds out about a patch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assessment {
    pub(crate) baseline_ppm: i64,
    pub(crate) candidate_ppm: i64,
    pub(crate) delta_ppm: i64,
    /// The delta on the whole set, when the three above are on a shard.
    pub(crate) whole_delta_ppm: Option<i64>,
    /// The first failed gate among those that no gain outweighs.
    pub(crate) harm: Option<Code>,
    /// Set by the gates that know which word fails them.
    pub(crate) objection: Option<Objection>,
}

impl Assessment {
    pub(crate) fn code(&self, threshold_ppm: i64) -> Option<Code> {
        self.harm.or(match self.whole_delta_ppm {
            None if self.delta_ppm <= threshold_ppm => Some(Code::NoGain),
            Some(_) if self.delta_ppm <= 0 => Some(Code::NoGain),
            Some(whole) if whole <= threshold_ppm => Some(Code::ShardOnlyGain),
            _ => None,
        })
    }

    pub(crate) fn verdict(&self, threshold_ppm: i64, new_root: StateRoot) -> Verdict {
        let Self { baseline_ppm, candidate_ppm, delta_ppm, .. } = *self;
        let effect = Effect { baseline_ppm, candidate_ppm, delta_ppm, new_root };
        Verdict { code: self.code(threshold_ppm), effect: Some(effect), objection: self.objection }
    }
}
