//! Token weights. A weight changes the candidates too, so its slope is found by asking again.

use super::Example;
use crate::v2::IsStopped;
use crate::v2::edit::Edit;
use crate::v2::fit::{Fit, Lesson};
use rayon::prelude::*;
use slotwise_reader::v2::layout::TOKEN_ONE;
use slotwise_validator::v2::Asked;
use std::collections::BTreeMap;

/// A term in fewer lessons says more about them than about itself.
const LEAST_LESSONS: usize = 4;
const MOST_LESSONS: usize = 96;
/// Added to the evidence for a term, so that a little of it moves the weight little.
const DAMPING: f64 = 1.5;
/// In doublings, when all the evidence agrees.
const LONGEST_STEP: f64 = 2.0;
const SHORTEST_STEP: f64 = 0.3;
const MOST_TOKENS: usize = 96;

/// What the new weight promises, and the weight.
fn reweigh(fit: &Fit, hash: u32, lessons: &[Lesson]) -> Option<(f64, u8)> {
    let old = fit.bound.ranker.token(hash);
    let mut bound = fit.bound.clone();
    let (tried, doublings) = if old >= TOKEN_ONE / 2 { (old / 2, -1.0) } else { (old * 2, 1.0) };
    bound.ranker.tokens.insert(hash, tried);
    let slopes = lessons.iter().take(MOST_LESSONS).map(|&lesson| {
        let question = fit.question(lesson);
        let after = Example::new(question, &Asked::new(question, &bound), &bound, lesson.weight);
        doublings
            * (Example::new(question, fit.asked(lesson), &fit.bound, lesson.weight).loss()
                - after.loss())
    });
    let (sum, evidence) =
        slopes.fold((0.0, 0.0), |(sum, evidence), slope| (sum + slope, evidence + slope.abs()));
    let step = LONGEST_STEP * sum / (evidence + DAMPING);
    // Halving shows that a weight is needed, but hardly that more of it would help.
    let step = if step * doublings < 0.0 { step / 3.0 } else { step };
    let new =
        ((f64::from(old) * libm::exp2(step)).round() as u8).max(bound.spec().bounds.min_token);
    (step.abs() >= SHORTEST_STEP && new != old).then_some((step * sum, new))
}

pub(in crate::v2) fn learn(fit: &Fit, is_stopped: IsStopped) -> Vec<Edit> {
    let mut asking: BTreeMap<u32, Vec<Lesson>> = BTreeMap::new();
    for &lesson in fit.sampled().iter().filter(|&&lesson| !fit.question(lesson).relevant.is_empty())
    {
        for term in fit.question(lesson).query.terms.iter() {
            asking.entry(term.hash).or_default().push(lesson);
        }
    }
    asking.retain(|_, lessons| lessons.len() >= LEAST_LESSONS);
    let moves = asking
        .par_iter()
        .filter(|_| !is_stopped())
        .filter_map(|(&hash, lessons)| Some((reweigh(fit, hash, lessons)?, hash)));
    let mut moves: Vec<_> = moves.collect();
    moves.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
    moves
        .into_iter()
        .take(MOST_TOKENS)
        .map(|((_, weight), hash)| Edit::Token(hash, weight))
        .collect()
}
