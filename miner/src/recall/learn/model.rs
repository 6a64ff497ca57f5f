//! The reader's score as a smooth function of the weights, and its gradient.

use super::examples::{Candidate, Column, Example};
use crate::recall::fold::Lesson;
use libm::{expf, logf};
use rayon::prelude::*;
use slotwise_reader::v1::{MIN_PRIOR, ONE, Settings, TermIndex};

/// Parameters before the term weights: the log of the softmax's sharpness, four carries, two priors.
const SHARED: usize = 7;
const CARRIES: std::ops::Range<usize> = 1..5;
const PRIORS: std::ops::Range<usize> = 5..7;
/// The log of the greatest token weight, 255/64.
const MAX_LOG_SCALE: f32 = 1.38;
/// An answer less likely than this counts as lost, and stops pulling at the weights.
const HOPELESS: f32 = 0.01;
/// Cases summed in one task. It is fixed, so that sums do not depend on the thread count.
const RUN: usize = 128;
const LEARNING_RATE: f32 = 0.12;

/// One probe as one fold sees it.
pub(super) struct Case<'a> {
    pub(super) example: &'a Example,
    /// Those that compete, each with its share of the probe's grades.
    pub(super) candidates: Vec<(&'a Candidate, f32)>,
    bridged: Vec<Column>,
    weight: f32,
}

impl<'a> Case<'a> {
    pub(super) fn new(
        lesson: &Lesson,
        example: &'a Example,
        competes: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let total: f32 = lesson.question.relevant.iter().map(|answer| answer.1 as f32).sum();
        let competing = example.candidates.iter().filter(|candidate| competes(candidate.number));
        let candidates: Vec<_> =
            competing.map(|c| (c, lesson.question.grade(c.number) as f32 / total)).collect();
        let contested =
            candidates.iter().any(|c| c.1 > 0.0) && candidates.iter().any(|c| c.1 == 0.0);
        contested.then_some(Self {
            example,
            candidates,
            bridged: Vec::new(),
            weight: lesson.weight as f32,
        })
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.example.columns.iter().chain(&self.bridged)
    }
}

/// Working space for one case.
#[derive(Default)]
pub(super) struct Pass {
    matches: Vec<f32>,
    /// For each candidate: its match with carry, its two priors, and the exponential of its score.
    terms: Vec<(f32, [f32; 2], f32)>,
    /// For each row, how the loss changes with its match.
    pub(super) slopes: Vec<f32>,
}

pub(super) struct Model {
    /// The shared parameters, the log of each token's scale, then each bridge's scale.
    parameters: Vec<f32>,
    /// Whether each term weight may move.
    free: Vec<bool>,
    tokens: usize,
    shrinkage: f32,
}

impl Model {
    /// Also rescales the cases' weights to a mean of one.
    pub(super) fn new(tokens: usize, cases: &mut [Case], shrinkage: f32) -> Self {
        let mean = cases.iter().map(|case| case.weight).sum::<f32>() / cases.len() as f32;
        cases.iter_mut().for_each(|case| case.weight /= mean);
        let mut uses = vec![0; tokens];
        cases.iter().flat_map(Case::columns).for_each(|column| uses[column.weight] += 1);
        let mut parameters = vec![0.0; SHARED + tokens];
        parameters[0] = -1.0;
        Self { parameters, free: uses.iter().map(|&uses| uses >= 2).collect(), tokens, shrinkage }
    }

    /// Each pair is a token's number and the id of the term that it leads to.
    pub(super) fn add_bridges(
        &mut self,
        cases: &mut [Case],
        pairs: &[(usize, u32)],
        index: &TermIndex,
    ) {
        cases.par_iter_mut().for_each(|case| {
            let example = case.example;
            let taken = (self.tokens..)
                .zip(pairs)
                .filter(|(_, pair)| example.columns.iter().any(|c| c.weight == pair.0));
            case.bridged = taken
                .map(|(weight, pair)| Column::new(weight, pair.1, &example.places, index))
                .collect();
        });
        self.parameters.resize(SHARED + self.tokens + pairs.len(), 0.0);
        self.free.resize(self.tokens + pairs.len(), true);
    }

    pub(super) fn is_bridge(&self, weight: usize) -> bool {
        weight >= self.tokens
    }

    pub(super) fn scale(&self, weight: usize) -> f32 {
        let parameter = self.parameters[SHARED + weight];
        if self.is_bridge(weight) { parameter } else { expf(parameter) }
    }

    pub(super) fn scales(&self) -> Vec<f32> {
        (0..self.free.len()).map(|weight| self.scale(weight)).collect()
    }

    pub(super) fn settings(&self) -> Settings {
        let fixed = |parameter: usize| (self.parameters[parameter] * ONE as f32).round() as i32;
        let carry = std::array::from_fn(|offset| fixed(CARRIES.start + offset));
        Settings { carry, length: fixed(PRIORS.start), recency: fixed(PRIORS.start + 1), floor: 0 }
    }

    pub(super) fn keep_only(&mut self, weights: &[usize]) {
        self.free.fill(false);
        weights.iter().for_each(|&weight| self.free[weight] = true);
        let fixed =
            self.parameters[SHARED..].iter_mut().zip(&self.free).filter(|(_, free)| !**free);
        fixed.for_each(|(parameter, _)| *parameter = 0.0);
    }

    /// One case's loss: for each answer, minus the log of its chance against the wrong candidates.
    /// Leaves the rows' slopes in `pass`, and returns the shared parameters' too.
    pub(super) fn pass(
        &self,
        case: &Case,
        scale: impl Fn(usize) -> f32,
        pass: &mut Pass,
    ) -> (f32, [f32; SHARED]) {
        let Pass { matches, terms, slopes } = pass;
        let p = &self.parameters;
        let (sharpness, shares) = (expf(p[0]), [1.0, p[1], p[2], p[3], p[4]]);
        let least_prior = MIN_PRIOR as f32 / ONE as f32;
        matches.clear();
        matches.resize(case.example.places.len() + 1, 0.0);
        for column in case.columns() {
            let scale = scale(column.weight);
            column
                .impacts
                .iter()
                .for_each(|&(row, impact)| matches[usize::from(row)] += scale * impact);
        }
        terms.clear();
        terms.extend(case.candidates.iter().map(|(candidate, _)| {
            let carried: f32 =
                (0..5).map(|at| shares[at] * matches[usize::from(candidate.rows[at])]).sum();
            let priors = [0, 1]
                .map(|at| (1.0 + p[PRIORS.start + at] * candidate.traits[at]).max(least_prior));
            (carried, priors, sharpness * carried * priors[0] * priors[1])
        }));
        let top = terms.iter().fold(0.0, |top, term| term.2.max(top));
        terms.iter_mut().for_each(|term| term.2 = expf((term.2 - top).max(-40.0)));
        let shared =
            || terms.iter().zip(&case.candidates).map(|(term, candidate)| (term.2, candidate.1));
        let wrong: f32 = shared().filter(|pair| pair.1 == 0.0).map(|pair| pair.0).sum();
        // How hard an answer pulls upward; the wrong candidates share the opposite pull.
        let pull = |(odds, share): (f32, f32)| {
            let chance = odds / (odds + wrong);
            (
                case.weight * share * chance * (1.0 - chance) / (chance + HOPELESS),
                -case.weight * share * logf(chance + HOPELESS),
            )
        };
        let (pulled, loss) = shared()
            .filter(|pair| pair.1 > 0.0)
            .map(pull)
            .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));

        let mut gradient = [0.0; SHARED];
        slopes.clear();
        slopes.resize(matches.len(), 0.0);
        for (&(carried, priors, odds), &(candidate, share)) in terms.iter().zip(&case.candidates) {
            let slope = sharpness
                * if share > 0.0 { -pull((odds, share)).0 } else { pulled * odds / wrong };
            let by_match = slope * priors[0] * priors[1];
            gradient[0] += by_match * carried;
            for at in 0..5 {
                slopes[usize::from(candidate.rows[at])] += by_match * shares[at];
            }
            for at in CARRIES {
                gradient[at] += by_match * matches[usize::from(candidate.rows[at])];
            }
            for at in [0, 1].into_iter().filter(|&at| priors[at] > least_prior) {
                gradient[PRIORS.start + at] +=
                    slope * carried * priors[1 - at] * candidate.traits[at];
            }
        }
        (loss, gradient)
    }

    /// Sums a vector over the cases, in an order that no thread count changes.
    fn sum(&self, cases: &[Case], add: impl Fn(&Case, &mut Pass, &mut [f32]) + Sync) -> Vec<f32> {
        let zero = || vec![0.0; self.parameters.len()];
        let runs = cases.par_chunks(RUN).map(|run| {
            let (mut sum, mut pass) = (zero(), Pass::default());
            run.iter().for_each(|case| add(case, &mut pass, &mut sum));
            sum
        });
        runs.collect::<Vec<_>>().into_iter().fold(zero(), |mut total, run| {
            total.iter_mut().zip(run).for_each(|(total, part)| *total += part);
            total
        })
    }

    fn gradient(&self, cases: &[Case]) -> Vec<f32> {
        let scales = self.scales();
        self.sum(cases, |case, pass, gradient| {
            let (_, shared) = self.pass(case, |weight| scales[weight], pass);
            gradient.iter_mut().zip(shared).for_each(|(total, part)| *total += part);
            for column in case.columns().filter(|column| self.free[column.weight]) {
                let slope: f32 = column
                    .impacts
                    .iter()
                    .map(|&(row, impact)| pass.slopes[usize::from(row)] * impact)
                    .sum();
                let chain = if self.is_bridge(column.weight) { 1.0 } else { scales[column.weight] };
                gradient[SHARED + column.weight] += slope * chain;
            }
        })
    }

    /// Adam, with a learning rate that falls to zero.
    pub(super) fn fit(&mut self, cases: &[Case], steps: usize, go_on: &dyn Fn() -> bool) {
        let mut moments = vec![(0.0f32, 0.0f32); self.parameters.len()];
        let mut decayed = (1.0, 1.0);
        for step in (0..steps).take_while(|_| go_on()) {
            let gradient = self.gradient(cases);
            decayed = (decayed.0 * 0.8, decayed.1 * 0.98);
            let rate = LEARNING_RATE * (steps - step) as f32 / steps as f32;
            for (at, (parameter, (mean, square))) in
                self.parameters.iter_mut().zip(&mut moments).enumerate()
            {
                let (low, high, firmness) = match at {
                    0 => (-6.0, 3.0, 0.0),
                    _ if CARRIES.contains(&at) => (0.0, 1.0, 1.0),
                    _ if PRIORS.contains(&at) => (-2.0, 2.0, 1.0),
                    _ if at < SHARED + self.tokens => (-5.0, MAX_LOG_SCALE, 1.0),
                    _ => (0.0, 3.9, 2.0),
                };
                let slope = gradient[at] + firmness * self.shrinkage * *parameter;
                (*mean, *square) =
                    (0.8 * *mean + 0.2 * slope, 0.98 * *square + 0.02 * slope * slope);
                let stride =
                    *mean / (1.0 - decayed.0) / ((*square / (1.0 - decayed.1)).sqrt() + 1e-3);
                *parameter = (*parameter - rate * stride).clamp(low, high);
            }
        }
    }

    /// For each term weight, how much the loss would grow if it went back to its default.
    pub(super) fn worth(&self, cases: &[Case]) -> Vec<f32> {
        let scales = self.scales();
        let mut worth = self.sum(cases, |case, pass, worth| {
            let (loss, _) = self.pass(case, |weight| scales[weight], pass);
            for reset in
                case.columns().map(|column| column.weight).filter(|&weight| self.free[weight])
            {
                let default = if self.is_bridge(reset) { 0.0 } else { 1.0 };
                let scale = |weight| if weight == reset { default } else { scales[weight] };
                worth[SHARED + reset] += self.pass(case, scale, pass).0 - loss;
            }
        });
        worth.split_off(SHARED)
    }
}
