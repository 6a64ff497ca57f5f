//! The one place where the rules are chosen.

use crate::{Rules, SetupError};
use slotwise_state::Words;

/// The rules that a user asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum RulesWanted {
    /// Whatever fits the state and the data.
    #[default]
    Any,
    /// `recall`: the same, but on probes even if the records are V0's.
    Recall,
    Exactly(Rules),
}

impl RulesWanted {
    /// The rules for work on `state`, or with no state for new work. `is_v0_data` says that the
    /// records are V0's and that no probes were given.
    pub fn choose(self, state: Option<&Words>, is_v0_data: bool) -> Rules {
        match (self, state.and_then(Rules::named_by)) {
            (Self::Exactly(rules), _) | (_, Some(rules)) => rules,
            (Self::Any, None) if is_v0_data => Rules::V0,
            // A state that names no rules is older than any ranker.
            _ if state.is_some() => Rules::RecallV1,
            _ => Rules::NEWEST,
        }
    }
}

impl From<Option<Rules>> for RulesWanted {
    fn from(rules: Option<Rules>) -> Self {
        rules.map_or(Self::Any, Self::Exactly)
    }
}

impl std::str::FromStr for RulesWanted {
    type Err = SetupError;

    fn from_str(name: &str) -> Result<Self, SetupError> {
        if name == "recall" {
            return Ok(Self::Recall);
        }
        let known = Rules::ALL.into_iter().find(|rules| rules.as_str() == name);
        known.map(Self::Exactly).ok_or_else(|| SetupError::UnknownRules(name.to_owned()))
    }
}

/// `recall` is the newest ranker.
impl std::str::FromStr for Rules {
    type Err = SetupError;

    fn from_str(name: &str) -> Result<Self, SetupError> {
        Ok(name.parse::<RulesWanted>()?.choose(None, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_work_gets_the_newest_ranker_and_a_given_state_its_own_rules() {
        let [unnamed, named] = [Rules::V0, Rules::RecallV2].map(Rules::first_state);
        let states = [None, Some(unnamed.words()), Some(named.words())];
        let chosen =
            |wanted: RulesWanted, is_v0_data| states.map(|state| wanted.choose(state, is_v0_data));
        let on_probes = [Rules::NEWEST, Rules::RecallV1, Rules::RecallV2];
        assert_eq!(chosen(RulesWanted::Any, false), on_probes);
        assert_eq!(chosen(RulesWanted::Recall, true), on_probes);
        assert_eq!(chosen(RulesWanted::Any, true), [Rules::V0, Rules::V0, Rules::RecallV2]);
    }

    #[test]
    fn every_name_reads_back_and_is_the_one_in_files() {
        for rules in Rules::ALL {
            assert_eq!(rules.as_str().parse(), Ok(rules));
            assert_eq!(serde_json::json!(rules), rules.as_str());
            assert_eq!(
                Rules::named_by(rules.first_state().words()).is_some(),
                rules.ranker().is_some()
            );
        }
        assert_eq!(Rules::NEWEST.ranker(), Some(slotwise_reader::RankerSpec::newest()));
    }
}
