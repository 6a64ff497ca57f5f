//! `learn`.

use crate::change::{Content, Event};
use crate::error::invalid;
use crate::scope::check_strength;
use crate::view::Category;
use crate::{Result, Role, Scope};
use schemars::JsonSchema;
use serde::Serialize;
use slotwise_corpus::{Corpus, Probes};
use slotwise_miner::{mine, owner};
use slotwise_reader::{Library, RankerSpec, v2::BoundRanker};
use slotwise_state::State;
use slotwise_validator::{Rules, Validator};

pub(super) const DESCRIPTION: &str =
    "Mine the feedback, and install the new state if it does better.";

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

pub(super) fn call(scope: &Scope, _: &Nothing) -> Result<Learned> {
    scope.learn()
}

/// What learning did. The scores are on the feedback itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Learned {
    /// The questions that have feedback.
    pub probes: usize,
    pub baseline_ppm: i64,
    pub score_ppm: i64,
    pub installed: bool,
}

impl Scope {
    /// Mines the feedback, and installs the new state if it does better.
    pub fn learn(&self) -> Result<Learned> {
        check_strength(self.caller.max_role, Role::User, "change the ranking of")?;
        self.require_owner("learn")?;
        let files = self.files()?;
        if files.probes.is_empty() || files.memories.is_empty() {
            return Ok(Learned { probes: 0, baseline_ppm: 0, score_ppm: 0, installed: false });
        }
        let corpus = Corpus::parse(&files.memories)?;
        let probes = Probes::parse(&files.probes)?;
        let count = probes.as_slice().len();
        let everything = Vec::from_iter(0..corpus.count());
        let index = Library::of(&corpus).rank_index().map_err(invalid)?.clone();
        let validator =
            Validator::new(Rules::NEWEST, corpus, Some(probes.into()), None).map_err(invalid)?;
        let mined = mine(&validator, State::new(files.words), None);
        let taught = owner::teach(&validator, mined.state.words(), &Vec::from_iter(0..count));
        let baseline_ppm = mined.baseline_ppm;
        let score_ppm = validator.score(&taught, None).ppm();
        let learned =
            Learned { probes: count, baseline_ppm, score_ppm, installed: score_ppm > baseline_ppm };
        if !learned.installed {
            return Ok(learned);
        }
        // What holds is the chain's to say, so the state keeps no stale mark.
        let reader = BoundRanker::new(RankerSpec::newest(), index, &taught, &[]);
        let stale = Vec::from_iter(
            everything
                .into_iter()
                .filter(|&number| reader.status(number) != Some(slotwise_reader::Status::Current)),
        );
        let bytes = owner::set_marks(&reader, &[], &stale).pack();
        self.write(|writer| {
            if writer.view.has_forgotten_since(files.changes) {
                return Err(invalid("something was forgotten meanwhile; learn again"));
            }
            let earlier =
                writer.view.in_category(Category::Learned).filter(|entry| !entry.is_erased);
            writer.add_erasing(
                Role::User,
                Event::Learned,
                Content { bytes: bytes.clone(), ..Content::default() },
                earlier.map(|entry| entry.id().to_owned()).collect(),
            )
        })?;
        Ok(learned)
    }
}
