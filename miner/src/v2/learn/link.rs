//! The link's weights, by logistic regression on the pairs whose older memory a probe labels.

use super::weights::solve;
use crate::v2::edit::Edit;
use crate::v2::fit::{Fit, Lesson};
use slotwise_reader::v2::layout::Part;
use slotwise_reader::v2::{Cue, LINK_INPUTS, LinkInputs, LinkWeights, ONE};
use std::f64::consts::LN_2;

const N: usize = LINK_INPUTS.len();
const STEPS: usize = 12;
/// A weight's steps in one unit of a logit.
const SCALE: f64 = 64.0 / LN_2;
/// How firmly a miner holds the weights where they start, in pairs.
const SHRINK: f64 = 2.0;

/// Two linked candidates, and whether the newer replaces the older.
pub(in crate::v2) struct Case {
    inputs: [f64; N],
    replaces: bool,
    pub(in crate::v2) weight: f64,
}

/// Whether what a lesson forbids is what no longer holds. If it asks about a time, that may be any
/// memory of another time.
pub(in crate::v2) fn asks_what_holds(fit: &Fit, lesson: Lesson) -> bool {
    let query = &fit.question(lesson).query;
    let kinds = query.cue_hashes().fold(0, |kinds, hash| kinds | fit.bound.ranker.cues.of(hash));
    !Cue::Past.is_in(kinds) && !Cue::Latest.is_in(kinds) && !query.has_relative_date()
}

/// An answer replaces what is forbidden, and nothing replaces an answer.
pub(in crate::v2) fn cases(fit: &Fit) -> impl Iterator<Item = Case> {
    let lessons = fit.sampled().iter().filter(|&&lesson| asks_what_holds(fit, lesson));
    lessons.flat_map(|&lesson| {
        let (question, found) = (fit.question(lesson), &fit.asked(lesson).found);
        found.links.iter().filter_map(move |link| {
            let [older, newer] = [link.older, link.newer].map(|row| found.numbers[row] as usize);
            let is_known =
                question.grade(older) > 0 || (question.forbids(older) && !question.forbids(newer));
            is_known.then(|| Case {
                inputs: link.inputs.map(|input| f64::from(input) / f64::from(ONE)),
                replaces: question.forbids(older) && question.grade(newer) > 0,
                weight: 1.0,
            })
        })
    })
}

/// By Newton's method, shrunk toward the weights there are.
pub(in crate::v2) fn regress(cases: &[Case], start: LinkInputs, shrink: f64) -> LinkInputs {
    let start = start.map(|weight| f64::from(weight) / SCALE);
    let mut weights = start;
    for _ in 0..STEPS {
        let mut slopes: [f64; N] = std::array::from_fn(|at| shrink * (start[at] - weights[at]));
        let mut curvature = Vec::from_iter(
            (0..N).map(|line| std::array::from_fn(|at| if at == line { shrink } else { 0.0 })),
        );
        for Case { inputs, replaces, weight } in cases {
            let logit: f64 = inputs.iter().zip(weights).map(|(input, weight)| input * weight).sum();
            let chance = 1.0 / (1.0 + libm::exp(-logit));
            // The least curvature keeps a step short where the chance is far off.
            let bend = weight * (chance * (1.0 - chance)).max(0.002);
            for ((slope, line), own) in slopes.iter_mut().zip(&mut curvature).zip(inputs) {
                *slope += weight * (f64::from(u8::from(*replaces)) - chance) * own;
                line.iter_mut()
                    .zip(inputs)
                    .for_each(|(cell, other): (&mut f64, _)| *cell += bend * own * other);
            }
        }
        weights
            .iter_mut()
            .zip(solve::<N>(curvature, slopes))
            .for_each(|(weight, step)| *weight += step);
    }
    weights.map(|weight| (weight * SCALE).round() as i16)
}

/// Writes the link that this fit's probes are read by.
pub(in crate::v2) fn edit(fit: &Fit, link: LinkWeights) -> Vec<Edit> {
    let at = fit.bound.spec().words(Part::Link).nth(usize::from(!fit.has_vectors()));
    Vec::from_iter(at.map(|at| Edit::Word(at, LinkWeights::read(link.word()).word())))
}

/// With no pair that replaces, the probes say nothing of what does.
pub(in crate::v2) fn learn(fit: &Fit) -> Vec<Edit> {
    let cases = Vec::from_iter(cases(fit));
    if !cases.iter().any(|case| case.replaces) {
        return Vec::new();
    }
    let old = *fit.bound.ranker.link(fit.has_vectors());
    edit(fit, LinkWeights { weights: regress(&cases, old.weights, SHRINK), ..old })
}
