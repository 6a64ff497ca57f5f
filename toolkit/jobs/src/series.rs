//! A score patch by patch.

use crate::Result;
use crate::error::invalid;
use serde::{Deserialize, Serialize};
use slotwise_state::{MAX_PATCH_WORDS, Patch, State, Word, Words};
use slotwise_validator::v0::{self, Counts, Part};
use slotwise_validator::{Draw, Score, Validator};
use std::collections::BTreeMap;

/// How one set of probes or records fared.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// Before the first patch, and after each.
    pub(crate) scores_ppm: Vec<i64>,
    /// For each family, or each part of the `v0` score: before and after.
    pub(crate) families: BTreeMap<String, [i64; 2]>,
}

fn by_family(score: Score) -> Vec<(String, i64)> {
    match score {
        Score::Recall(score) => score
            .families
            .iter()
            .map(|(family, s)| (family.as_str().to_owned(), s.score_ppm))
            .collect(),
        Score::V0(score) => Vec::from(Part::ALL.map(|part| {
            let mut alone = Counts::default();
            alone[part] = score.hits[part];
            (part.as_str().to_owned(), v0::Score::new(alone, score.totals).score_ppm)
        })),
    }
}

impl Series {
    pub(crate) fn new(
        name: &str,
        validator: &Validator,
        draw: Option<&Draw>,
        ends: [&Words; 2],
        scores_ppm: Vec<i64>,
    ) -> Self {
        let [before, after] = ends.map(|words| by_family(validator.score(words, draw)));
        let families =
            before.into_iter().zip(after).map(|(old, new)| (old.0, [old.1, new.1])).collect();
        Self { name: name.to_owned(), scores_ppm, families }
    }

    /// Scores the state after each step: the words of a patch, or the many of a reversal.
    pub(crate) fn replayed(
        name: &str,
        validator: &Validator,
        draw: Option<&Draw>,
        start: &Words,
        steps: &[&[(usize, Word)]],
    ) -> Result<Self> {
        let mut judge = validator.judge(State::new(start.clone()));
        let mut scores = vec![judge.score_ppm(draw)];
        for step in steps {
            for writes in step.chunks(MAX_PATCH_WORDS) {
                judge
                    .apply(&Patch::new(judge.state().root(), writes).map_err(invalid)?)
                    .map_err(invalid)?;
            }
            scores.push(judge.score_ppm(draw));
        }
        Ok(Self::new(name, validator, draw, [start, judge.state().words()], scores))
    }
}
