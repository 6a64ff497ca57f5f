//! Each probe's candidates as rows of features, for an outside learner.

use super::spec_of;
use crate::error::invalid;
use crate::{Result, Scorer};
use slotwise_reader::v2::Feature;
use slotwise_state::State;
use slotwise_validator::v2::Sheet;

/// A row for each candidate of each probe. A probe's rows are together, and in any tie the first wins.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FeatureMatrix {
    pub probe_ids: Vec<String>,
    /// For each row: its probe's place among those, and its memory.
    pub probes: Vec<u32>,
    pub memory_ids: Vec<String>,
    /// Row by row, a value for each of [`features`](super::features).
    pub values: Vec<i16>,
    /// 0 for a memory that is no answer.
    pub grades: Vec<u32>,
    pub forbidden: Vec<bool>,
    /// The whole score through the state, of which 65,536 is a point.
    pub scores: Vec<i32>,
}

/// The candidates of the scorer's visible probes through a state.
pub fn feature_matrix(scorer: &Scorer, state: &State) -> Result<FeatureMatrix> {
    let spec = spec_of(state)?;
    let visible = scorer.validator_for(state).visible_only();
    let scorer =
        visible.v2_scorer().ok_or_else(|| invalid("only a ranker's rules have features"))?;
    let bound = scorer.bind(state.words());
    let sheet = Sheet::new(scorer.judged.clone(), &bound);
    let features =
        Vec::from_iter((0..Feature::COUNT).filter(|&feature| spec.features.has(feature)));
    let probe_ids =
        sheet.set.probes().as_slice().iter().map(|probe| probe.id().to_owned()).collect();
    let mut matrix = FeatureMatrix { probe_ids, ..FeatureMatrix::default() };
    for ((question, asked), probe) in sheet.set.questions().iter().zip(&sheet.asked).zip(0..) {
        let scores = asked.scores(&bound);
        let rows = asked.found.numbers.iter().map(|&number| number as usize).enumerate();
        for (row, number) in rows.filter(|&(_, number)| question.counts(number)) {
            matrix.probes.push(probe);
            matrix.memory_ids.push(bound.index.id(number).to_owned());
            matrix.values.extend(features.iter().map(|&feature| asked.found.column(feature)[row]));
            matrix.grades.push(question.grade(number));
            matrix.forbidden.push(question.forbids(number));
            matrix.scores.push(scores[row]);
        }
    }
    Ok(matrix)
}
