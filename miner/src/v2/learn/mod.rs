//! The parts of a ranker that are fitted by descent. All share one loss, in which a score in points
//! is a logit. Sums are taken in a fixed order, so the result is the same on every machine.

pub(super) mod bridges;
pub(super) mod cues;
pub(super) mod direction;
pub(super) mod link;
pub(super) mod tokens;
pub(super) mod trees;
pub(super) mod weights;

use super::fit::Fit;
use rayon::prelude::*;
use slotwise_reader::POINT;
use slotwise_reader::v2::{BoundRanker, Candidates, Feature};
use slotwise_validator::v2::{Asked, Question};
use std::sync::Arc;

/// An answer much less likely than this is out of reach, and is not strained for.
const HOPELESS: f64 = 0.0001;
/// How much less likely than the unlabelled candidates the forbidden ones should be.
const AVERSION: f64 = 100.0;
/// What the guards weigh together, as a share of the lessons.
const GUARDS_SHARE: f64 = 0.1;

/// One question's candidates, with their labels and their scores so far.
#[derive(Debug, Clone)]
pub(super) struct Example {
    pub(super) weight: f64,
    pub(super) found: Arc<Candidates>,
    /// In points.
    pub(super) scores: Vec<f64>,
    /// Rows, with their shares of the question's grades.
    wanted: Vec<(usize, f64)>,
    /// Only those that are restated. To push the others far down, a ranker would have to learn that
    /// a good match is bad.
    forbidden: Vec<usize>,
}

impl Example {
    pub(super) fn new(
        question: &Question,
        asked: &Asked,
        bound: &BoundRanker,
        weight: f64,
    ) -> Self {
        let found = asked.found.clone();
        let grades: f64 = question.relevant.iter().map(|answer| f64::from(answer.1)).sum();
        let wanted = question
            .relevant
            .iter()
            .filter_map(|&(n, grade)| Some((found.row_of(n)?, f64::from(grade) / grades)));
        let forbidden = question.forbidden.iter().filter_map(|&number| found.row_of(number));
        let mut example = Self {
            weight,
            scores: asked.scores(bound).into_iter().map(|s| f64::from(s) / POINT as f64).collect(),
            wanted: wanted.collect(),
            forbidden: forbidden.filter(|&row| found.get(Feature::Restated, row) > 0).collect(),
            found,
        };
        if !question.ignored.is_empty() {
            example.withdraw(|number| !question.counts(number));
        }
        example
    }

    /// Takes the memories with these numbers out of the contest.
    pub(super) fn withdraw(&mut self, is_out: impl Fn(usize) -> bool) {
        let rows = self.scores.iter_mut().zip(&self.found.numbers);
        for row in rows.filter(|row| is_out(*row.1 as usize)) {
            *row.0 -= 40.0;
        }
    }

    /// Asks only that what is forbidden should not beat an answer.
    pub(super) fn drop_aversion(&mut self) {
        self.forbidden.clear();
    }

    pub(super) fn forbids_a_restated_memory(&self) -> bool {
        !self.forbidden.is_empty()
    }

    /// Each row's odds, and the sum of those that are not wanted.
    fn odds(&self) -> (Vec<f64>, f64) {
        let most = self.scores.iter().copied().fold(f64::MIN, f64::max);
        let odds =
            Vec::from_iter(self.scores.iter().map(|score| libm::exp((score - most).max(-30.0))));
        let rivals =
            (0..odds.len()).filter(|row| self.wanted.iter().all(|answer| answer.0 != *row));
        let rivals = rivals.map(|row| odds[row]).sum();
        (odds, rivals)
    }

    /// The odds of the forbidden rows and of the unlabelled ones, if there are both.
    fn rivalry(&self, odds: &[f64], rivals: f64) -> Option<(f64, f64)> {
        let forbidden: f64 = self.forbidden.iter().map(|&row| odds[row]).sum();
        let has_both =
            !self.forbidden.is_empty() && self.wanted.len() + self.forbidden.len() < odds.len();
        has_both.then(|| (forbidden, (rivals - forbidden).max(f64::EPSILON * rivals)))
    }

    /// An answer that is no candidate counts as a hopeless one.
    pub(super) fn loss(&self) -> f64 {
        let (odds, rivals) = self.odds();
        let chances =
            self.wanted.iter().map(|&(row, share)| (share, odds[row] / (odds[row] + rivals)));
        let merit: f64 =
            chances.map(|(share, chance)| share * libm::log(1.0 + chance / HOPELESS)).sum();
        let danger = self.rivalry(&odds, rivals).map_or(0.0, |(forbidden, unlabelled)| {
            libm::log(1.0 + AVERSION * forbidden / unlabelled)
        });
        self.weight * (danger - merit)
    }

    /// The loss's slope in each row's score. Each answer competes with all that is not wanted, and
    /// what is unlabelled competes with what is forbidden.
    pub(super) fn slopes(&self) -> Vec<f64> {
        let (odds, rivals) = self.odds();
        let contests = self.wanted.iter().map(|&(row, share)| {
            let chance = odds[row] / (odds[row] + rivals);
            (row, self.weight * share * chance / (chance + HOPELESS) / (odds[row] + rivals))
        });
        let contests = Vec::from_iter(contests);
        let mut push: f64 = contests.iter().map(|contest| contest.1).sum();
        let mut on_forbidden = push;
        if let Some((forbidden, unlabelled)) = self.rivalry(&odds, rivals) {
            let danger = self.weight * AVERSION * forbidden / (unlabelled + AVERSION * forbidden);
            (push, on_forbidden) = (push - danger / unlabelled, push + danger / forbidden);
        }
        let mut slopes = Vec::from_iter(odds.iter().map(|odds| push * odds));
        for &row in self.forbidden.iter() {
            slopes[row] = on_forbidden * odds[row];
        }
        for (row, pull) in contests {
            slopes[row] = -pull * rivals;
        }
        slopes
    }
}

/// The sampled lessons and the guards that have an answer among their candidates.
pub(super) fn examples(fit: &Fit) -> Vec<Example> {
    let lessons = fit
        .sampled()
        .iter()
        .map(|&l| Example::new(fit.question(l), fit.asked(l), &fit.bound, l.weight));
    let weight = (GUARDS_SHARE * fit.sampled().len() as f64 / fit.guards.len() as f64).min(1.0);
    let guards = fit
        .guards
        .par_iter()
        .map(|guard| Example::new(guard, &Asked::new(guard, &fit.bound), &fit.bound, weight));
    lessons.chain(guards.collect::<Vec<_>>()).filter(|example| !example.wanted.is_empty()).collect()
}
