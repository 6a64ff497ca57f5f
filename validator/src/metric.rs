//! From rankings to a score, in integers.

use crate::questions::Question;
use serde::Serialize;
use slotwise_corpus::{Family, Probe};
use std::collections::BTreeMap;

pub(crate) const DEPTH: usize = 10;
/// No forbidden memory may stand in this many first places.
const CLEAN_DEPTH: usize = 3;
/// A perfect probe's value.
pub const FULL: u64 = 1_000_000_000;
const PER_PPM: i64 = 1_000_000;

/// 10^9 / log2(rank + 1), rounded.
const DISCOUNTS: [u128; DEPTH] = [
    1_000_000_000,
    630_929_754,
    500_000_000,
    430_676_558,
    386_852_807,
    356_207_187,
    333_333_333,
    315_464_877,
    301_029_996,
    289_064_826,
];

fn dcg(grades: impl Iterator<Item = u32>) -> u128 {
    grades.zip(DISCOUNTS).map(|(grade, discount)| u128::from(grade) * discount).sum()
}

/// How many results decide how a question fares.
pub(crate) fn results_needed<Q>(question: &Question<Q>) -> usize {
    DEPTH + question.ignored.len()
}

/// How one probe fares through one state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProbeResult {
    /// Out of [`FULL`].
    pub value: u64,
    pub(crate) ndcg: u64,
    /// How many relevant memories are in the top ten.
    pub(crate) found: usize,
    pub(crate) clean: bool,
    pub(crate) cutoff: u64,
}

impl ProbeResult {
    pub fn is_perfect(&self) -> bool {
        self.value == FULL
    }

    /// `top` are the numbers of the first [`results_needed`] results.
    pub(crate) fn of<Q>(question: &Question<Q>, top: impl Iterator<Item = usize> + Clone) -> Self {
        let top = top.filter(|&number| question.counts(number)).take(DEPTH);
        let grades = || top.clone().map(|number| question.grade(number));
        let mut ideal: Vec<u32> = question.relevant.iter().map(|answer| answer.1).collect();
        ideal.sort_unstable();
        let ndcg = (dcg(grades()) * u128::from(FULL))
            .checked_div(dcg(ideal.into_iter().rev()))
            .unwrap_or(0) as u64;
        let clean = grades().next().is_some_and(|grade| grade > 0)
            && !top.clone().take(CLEAN_DEPTH).any(|number| question.forbids(number));
        let value = if question.relevant.is_empty() {
            FULL * u64::from(grades().next().is_none())
        } else if question.forbidden.is_empty() {
            ndcg
        } else {
            (ndcg + FULL * u64::from(clean)) / 2
        };
        let found = grades().filter(|&grade| grade > 0).count();
        Self { value, ndcg, found, clean, cutoff: 0 }
    }
}

/// The mean of the families' means, in units of 10^-12.
pub(crate) fn mean_of_families(sums: [u64; 3], totals: [u32; 4]) -> i64 {
    let means = sums
        .iter()
        .zip(totals)
        .filter_map(|(&sum, total)| (u128::from(sum) * 1000).checked_div(total.into()));
    let (sum, families) = means.fold((0, 0), |(sum, families), mean| (sum + mean, families + 1));
    sum.checked_div(families).unwrap_or(0) as i64
}

/// Halves go up, as under `v0`.
pub(crate) fn round_ppm(value: i64) -> i64 {
    (value + PER_PPM / 2).div_euclid(PER_PPM)
}

/// Means over some probes. Each is absent if no probe has what it needs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measures {
    pub probes: usize,
    /// Over the answerable probes.
    pub ndcg_at_10: Option<f64>,
    pub recall_at_10: Option<f64>,
    /// Of the answerable probes with forbidden ids, the share whose first result is relevant
    /// and whose first three hold none that is forbidden.
    pub clean_at_3: Option<f64>,
}

pub(crate) type Asked<'a> = (&'a Probe, ProbeResult);

impl Measures {
    fn new(asked: &[Asked]) -> Self {
        let mean = |value: &dyn Fn(&Asked) -> Option<u64>| {
            let answerable = asked.iter().filter(|(probe, _)| probe.relevant().next().is_some());
            let (sum, count) =
                answerable.filter_map(value).fold((0, 0), |(s, n), v| (s + v, n + 1));
            u64::checked_div(sum, count).map(|mean| mean as f64 / FULL as f64)
        };
        Self {
            probes: asked.len(),
            ndcg_at_10: mean(&|(_, outcome)| Some(outcome.ndcg)),
            recall_at_10: mean(&|(probe, o)| {
                Some(FULL * o.found as u64 / probe.relevant().count() as u64)
            }),
            clean_at_3: mean(&|(probe, o)| {
                probe.forbidden().next().map(|_| FULL * u64::from(o.clean))
            }),
        }
    }
}

/// How one probe fares. A measure is absent if the probe lacks what it needs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProbeScore {
    pub id: String,
    pub family: Family,
    pub task: Option<String>,
    /// From 0 to 1. A score is the mean, over the families, of the mean of these.
    pub value: f64,
    pub score_ppm: i64,
    pub ndcg_at_10: Option<f64>,
    pub recall_at_10: Option<f64>,
    pub clean_at_3: Option<f64>,
}

impl ProbeScore {
    pub(crate) fn new(asked @ (probe, outcome): Asked) -> Self {
        let Score { score_ppm, measures, .. } = Score::alone(&[asked]);
        let Measures { ndcg_at_10, recall_at_10, clean_at_3, .. } = measures;
        Self {
            id: probe.id().to_owned(),
            family: probe.family(),
            task: probe.task().map(str::to_owned),
            value: outcome.value as f64 / FULL as f64,
            score_ppm,
            ndcg_at_10,
            recall_at_10,
            clean_at_3,
        }
    }
}

/// A `recall` score, and the same for each family and task.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    pub score_ppm: i64,
    #[serde(flatten)]
    pub measures: Measures,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub families: BTreeMap<Family, Score>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tasks: BTreeMap<String, Score>,
}

impl Score {
    pub(crate) fn new(asked: &[Asked]) -> Self {
        fn grouped<K: Ord>(asked: &[Asked], key: fn(&Probe) -> Option<K>) -> BTreeMap<K, Score> {
            let mut groups: BTreeMap<K, Vec<Asked>> = BTreeMap::new();
            for (key, item) in asked.iter().filter_map(|item| Some((key(item.0)?, *item))) {
                groups.entry(key).or_default().push(item);
            }
            groups.into_iter().map(|(key, group)| (key, Score::alone(&group))).collect()
        }
        Self {
            families: grouped(asked, |probe| Some(probe.family())),
            tasks: grouped(asked, |probe| probe.task().map(str::to_owned)),
            ..Self::alone(asked)
        }
    }

    fn alone(asked: &[Asked]) -> Self {
        let mut sums = [0; 3];
        let mut totals = [0; 4];
        for (probe, outcome) in asked {
            sums[probe.family() as usize] += outcome.value;
            totals[probe.family() as usize] += 1;
        }
        let score_ppm = round_ppm(mean_of_families(sums, totals));
        Self {
            score_ppm,
            measures: Measures::new(asked),
            families: BTreeMap::new(),
            tasks: BTreeMap::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_discounts_are_those_of_trec_eval() {
        for (rank, discount) in (1..).zip(super::DISCOUNTS) {
            assert_eq!(discount, (1e9 / f64::from(rank + 1).log2()).round() as u128);
        }
    }
}
