//! One set of probes through one state, against which other states are measured.

use super::paired::{Difference, Paired};
use super::{Harm, Sufferer, question_of};
use crate::Validator;
use crate::metric::FULL;
use crate::v2::Sheet;
use slotwise_corpus::{Family, Probe};
use slotwise_reader::v2::BoundRanker;
use slotwise_state::Words;
use std::collections::BTreeMap;

pub(super) struct Baseline {
    pub(super) bound: BoundRanker,
    sheet: Sheet,
    /// For each probe, the number of its question.
    pub(super) questions: Vec<usize>,
}

impl Baseline {
    /// `None` unless the validator is a ranker's.
    pub(super) fn new(validator: &Validator, words: &Words) -> Option<Self> {
        let scorer = validator.v2_scorer()?;
        let (set, bound) = (scorer.judged.clone(), scorer.bind(words));
        let mut numbers = BTreeMap::new();
        let number = |probe: &Probe| {
            let next = numbers.len();
            *numbers.entry(question_of(probe)).or_insert(next)
        };
        let questions = set.probes().as_slice().iter().map(number).collect();
        Some(Self { sheet: Sheet::new(set, &bound), bound, questions })
    }

    /// What each probe gains through another state.
    pub(super) fn gains(&self, words: &Words) -> Gains {
        let probes = self.sheet.set.questions().iter().zip(&self.questions);
        let unchanged =
            probes.map(|(asked, &question)| Difference { family: asked.family, question, gain: 0 });
        let mut all = Vec::from_iter(unchanged);
        for (probe, asked) in self.sheet.rescore(&self.bound, &self.bound.through(words)) {
            all[probe].gain =
                asked.outcome.value as i64 - self.sheet.asked[probe].outcome.value as i64;
        }
        Gains(all)
    }
}

pub(super) struct Gains(Vec<Difference>);

impl Gains {
    /// What each probe of a family loses, if that is half of a whole value or more; and how many
    /// gain as much.
    pub(super) fn swings(&self, family: Family) -> (Vec<i64>, usize) {
        let gains = self.0.iter().filter(|probe| probe.family == family).map(|probe| probe.gain);
        let half = FULL as i64 / 2;
        let losses = gains.clone().map(|gain| -gain).filter(|&loss| loss >= half);
        (losses.collect(), gains.filter(|&gain| gain >= half).count())
    }

    /// Both must be of one baseline.
    pub(super) fn less(&self, other: &Self) -> Self {
        let less = |(own, other): (&Difference, &Difference)| Difference {
            gain: own.gain - other.gain,
            ..*own
        };
        Self(self.0.iter().zip(&other.0).map(less).collect())
    }

    pub(super) fn in_all(&self) -> Paired {
        Paired::of(self.0.iter().copied())
    }

    /// Those of one family, and how many probes it has.
    pub(super) fn of(&self, family: Family) -> (Paired, usize) {
        let members = self.0.iter().copied().filter(|probe| probe.family == family);
        (Paired::of(members.clone()), members.count())
    }

    /// The first family that clearly falls.
    pub(super) fn harm(&self, name: fn(Family) -> Sufferer) -> Option<Harm> {
        Family::ALL.into_iter().find_map(|family| {
            let (paired, questions) = self.of(family);
            Some(Harm { of: name(family), questions, fall_ppm: paired.clear_fall(questions)? })
        })
    }
}
