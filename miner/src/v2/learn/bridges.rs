//! Bridges, for questions that use one word where their answers use another.

use super::Example;
use crate::v2::IsStopped;
use crate::v2::edit::Edit;
use crate::v2::fit::{Fit, Lesson};
use rayon::prelude::*;
use slotwise_reader::v2::layout::Bridge;
use slotwise_validator::v2::Reach;
use std::collections::{BTreeMap, BTreeSet};

/// A pair that would help fewer lessons says more about them than about its words.
const LEAST_HELPED: usize = 3;
const MOST_TRIED: usize = 48;
const WEIGHTS: [u8; 7] = [8, 12, 18, 28, 42, 64, 96];

/// The pairs of a lesson's term and a term that tells its answers from what beats them.
fn helpful_pairs(fit: &Fit, lesson: Lesson) -> Vec<((u32, u32), f64)> {
    let question = fit.question(lesson);
    let asked = fit.asked(lesson);
    let slopes = Example::new(question, asked, &fit.bound, lesson.weight).slopes();
    let mut by_term = BTreeMap::<u32, f64>::new();
    for (&number, slope) in asked.found.numbers.iter().zip(slopes).filter(|row| row.1.abs() > 0.01)
    {
        let held = fit.bound.index.hashes_of(number as usize);
        for to in held.filter(|&to| !question.query.has(to)) {
            *by_term.entry(to).or_default() -= slope;
        }
    }
    by_term.retain(|_, help| help.abs() > 0.1);
    let ranker = &fit.bound.ranker;
    let telling = question.query.terms.iter().filter(|term| ranker.is_telling(term.hash));
    let pairs = telling.flat_map(|term| {
        let (covered, mass) = ranker.coverage(&question.query, |hash| hash == term.hash);
        by_term
            .iter()
            .map(move |(&to, help)| ((term.hash, to), help * covered as f64 / mass as f64))
    });
    pairs.collect()
}

/// The most promising first.
fn promising_pairs(fit: &Fit) -> Vec<(u32, u32)> {
    let helpful: Vec<_> =
        fit.sampled().par_iter().map(|&lesson| helpful_pairs(fit, lesson)).collect();
    let mut totals = BTreeMap::<_, (f64, usize)>::new();
    for (ends, help) in helpful.into_iter().flatten() {
        let total = totals.entry(ends).or_default();
        *total = (total.0 + help, total.1 + usize::from(help > 0.0));
    }
    let mut pairs = Vec::from_iter(
        totals.into_iter().filter(|(_, total)| total.0 > 0.0 && total.1 >= LEAST_HELPED),
    );
    pairs.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    pairs.into_iter().take(MOST_TRIED).map(|pair| pair.0).collect()
}

/// Takes each pair that gains on several lessons, at the least weight that gains the most.
pub(in crate::v2) fn learn(fit: &Fit, is_stopped: IsStopped) -> Vec<Edit> {
    let pairs = promising_pairs(fit);
    let mut fit = fit.clone();
    let mut edits = Vec::new();
    for (from, to) in pairs.into_iter().take_while(|_| !is_stopped()) {
        let asking = BTreeSet::from_iter(fit.sheet.asking(from));
        let lessons = Vec::from_iter(
            fit.lessons.iter().copied().filter(|lesson| asking.contains(&lesson.probe)),
        );
        let reach = Reach { sheet: &fit.sheet, bound: &fit.bound };
        let most = reach.bridge(Bridge { from, to, weight: u8::MAX }).weight;
        let trials = WEIGHTS.into_iter().filter(|&weight| weight <= most).map(|weight| {
            let edit = Edit::Bridge(Bridge { from, to, weight });
            let after = fit.with([&edit]);
            let gains = Vec::from_iter(
                lessons.iter().map(|&lesson| after.worth(lesson) - fit.worth(lesson)),
            );
            let helped = gains
                .iter()
                .map(|gain| i64::from(*gain > 0.0) - i64::from(*gain < 0.0))
                .sum::<i64>();
            (if helped >= LEAST_HELPED as i64 { gains.iter().sum() } else { 0.0 }, edit)
        });
        let best =
            trials.filter(|trial: &(f64, Edit)| trial.0 > 0.0).min_by(|a, b| b.0.total_cmp(&a.0));
        if let Some((_, edit)) = best {
            fit.write([&edit]);
            edits.push(edit);
        }
    }
    edits
}
