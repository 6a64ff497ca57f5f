//! One set of probes through one state, against which other states are measured.

use super::paired::{Difference, Paired};
use super::{Harm, Sufferer, question_of};
use crate::Validator;
use crate::v2::{Asked, Sheet};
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

    /// How each probe fares through another state.
    pub(super) fn asked(&self, other: &BoundRanker) -> Vec<Asked> {
        let mut all = self.sheet.asked.clone();
        for (probe, asked) in self.sheet.rescore(&self.bound, other) {
            all[probe] = asked;
        }
        all
    }

    /// What each probe gains through another state.
    pub(super) fn gains(&self, words: &Words) -> Gains {
        self.gains_of(&self.asked(&self.bound.through(words)))
    }

    pub(super) fn gains_of(&self, asked: &[Asked]) -> Gains {
        let gain = |(probe, new): (usize, &Asked)| Difference {
            family: self.sheet.set.questions()[probe].family,
            question: self.questions[probe],
            gain: new.outcome.value as i64 - self.sheet.asked[probe].outcome.value as i64,
        };
        Gains(asked.iter().enumerate().map(gain).collect())
    }

    /// Those of the probes that have an answer.
    pub(super) fn answerable(&self, gains: Gains) -> Gains {
        let each = gains.0.into_iter().zip(self.sheet.set.questions());
        Gains(each.filter(|(_, question)| !question.relevant.is_empty()).map(|own| own.0).collect())
    }

    pub(super) fn id(&self, probe: usize) -> &str {
        self.sheet.set.probes().as_slice()[probe].id()
    }
}

pub(super) struct Gains(Vec<Difference>);

impl Gains {
    /// Those of several sets of probes, as one.
    pub(super) fn joined(sets: impl Iterator<Item = Self>) -> Self {
        let mut all = Vec::<Difference>::new();
        for set in sets {
            let first = all.iter().map(|own| own.question + 1).max().unwrap_or(0);
            all.extend(
                set.0.into_iter().map(|own| Difference { question: first + own.question, ..own }),
            );
        }
        Self(all)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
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
