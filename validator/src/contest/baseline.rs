//! One set of probes through one state, against which other states are measured.

use super::paired::{Difference, Paired};
use super::{Harm, Sufferer, question_of};
use crate::Validator;
use crate::v2::{Question, Sheet};
use slotwise_corpus::{Family, Probe};
use slotwise_reader::v2::BoundRanker;
use slotwise_state::Words;
use std::collections::BTreeMap;

/// Some probes, and how they fare through one state.
pub(super) struct Baseline<'a> {
    pub(super) bound: &'a BoundRanker,
    sheet: Sheet,
    /// For each probe, the number of its question.
    pub(super) questions: Vec<usize>,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(validator: Option<&Validator>, bound: &'a BoundRanker) -> Option<Self> {
        let set = validator?.v2_scorer()?.judged.clone();
        let mut numbers = BTreeMap::new();
        let number = |probe: &Probe| {
            let next = numbers.len();
            *numbers.entry(question_of(probe)).or_insert(next)
        };
        let questions = set.probes().as_slice().iter().map(number).collect();
        Some(Self { bound, sheet: Sheet::new(set, bound), questions })
    }

    fn differences(&self, words: &Words) -> Vec<Difference> {
        let probes = self.sheet.set.questions().iter().zip(&self.questions);
        let unchanged = |(asked, &question): (&Question, _)| Difference {
            family: asked.family,
            question,
            gain: 0,
        };
        let mut all = Vec::from_iter(probes.map(unchanged));
        for (probe, asked) in self.sheet.rescore(self.bound, &self.bound.through(words)) {
            all[probe].gain =
                asked.outcome.value as i64 - self.sheet.asked[probe].outcome.value as i64;
        }
        all
    }

    /// What another state gains.
    pub(super) fn gain(&self, words: &Words) -> Paired {
        Paired::of(self.differences(words).into_iter())
    }

    /// The same, and the first family that falls by this test of its gain and its size.
    pub(super) fn against(
        &self,
        words: &Words,
        fall: fn(&Paired, usize) -> Option<i64>,
        name: impl Fn(Family) -> Sufferer,
    ) -> (Paired, Option<Harm>) {
        let all = self.differences(words);
        let harm = Family::ALL.into_iter().find_map(|family| {
            let members = all.iter().copied().filter(|probe| probe.family == family);
            let questions = members.clone().count();
            let fall_ppm = fall(&Paired::of(members), questions)?;
            Some(Harm { of: name(family), questions, fall_ppm })
        });
        (Paired::of(all.into_iter()), harm)
    }
}
