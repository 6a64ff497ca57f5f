//! A weight for each feature, by Newton's method, shrunk toward the weights there are.

use super::Example;
use crate::v2::edit::Edit;
use rayon::prelude::*;
use slotwise_reader::v2::layout::{Part, from_halves};
use slotwise_reader::v2::{Feature, ONE, RankerSpec};

const N: usize = Feature::COUNT;
const STEPS: usize = 24;
const STRIDES: [f64; 4] = [2.0, 1.0, 0.4, 0.1];
/// A step that lowers the loss by less is not taken.
const SETTLED: f64 = 0.02;
/// Examples that one thread sums. It is fixed, so that sums do not depend on the threads.
const RUN: usize = 64;
/// A row with a smaller slope adds nothing to the curvature.
const NEGLIGIBLE: f64 = 1e-3;

/// A weight that is held this firmly does not move.
pub(in crate::v2) const FIXED: f64 = 1e12;

type Row = [f64; N];

fn column(example: &Example, feature: usize) -> impl Iterator<Item = f64> {
    example.found.column(feature).iter().map(|&value| f64::from(value) / f64::from(ONE))
}

/// Adds a bound on the loss's curvature: the spread of the rows, weighted by their slopes.
fn add_curvature(example: &Example, slopes: &[f64], sum: &mut [Row]) {
    let total: f64 = slopes.iter().map(|slope| slope.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
    let mean: Row = std::array::from_fn(|f| {
        column(example, f).zip(slopes).map(|(x, s)| x * s.abs()).sum::<f64>() / total
    });
    for (row, slope) in slopes.iter().enumerate().filter(|(_, slope)| slope.abs() > NEGLIGIBLE) {
        let x: Row = std::array::from_fn(|f| {
            f64::from(example.found.column(f)[row]) / f64::from(ONE) - mean[f]
        });
        for (line, &own) in sum.iter_mut().zip(&x) {
            for (cell, other) in line.iter_mut().zip(&x) {
                *cell += 2.0 * slope.abs() * own * other;
            }
        }
    }
}

/// The slope in each weight, and then the lines of the curvature.
fn derivatives(examples: &[Example]) -> Vec<Row> {
    let of_run = |run: &[Example]| {
        let mut sum = vec![[0.0; N]; 1 + N];
        for example in run {
            let slopes = example.slopes();
            for (f, slope) in sum[0].iter_mut().enumerate() {
                *slope += column(example, f).zip(&slopes).map(|(x, s)| x * s).sum::<f64>();
            }
            add_curvature(example, &slopes, &mut sum[1..]);
        }
        sum
    };
    let mut total = vec![[0.0; N]; 1 + N];
    for sum in examples.par_chunks(RUN).map(of_run).collect::<Vec<_>>() {
        total
            .as_flattened_mut()
            .iter_mut()
            .zip(sum.as_flattened())
            .for_each(|(total, x)| *total += x);
    }
    total
}

/// Solves a positive definite system by elimination.
pub(super) fn solve<const N: usize>(mut matrix: Vec<[f64; N]>, mut values: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        let line = matrix[pivot];
        for other in (0..N).filter(|&other| other != pivot) {
            let factor = matrix[other][pivot] / line[pivot];
            for (cell, x) in matrix[other].iter_mut().zip(line) {
                *cell -= factor * x;
            }
            values[other] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|at| values[at] / matrix[at][at])
}

fn stepped(examples: &[Example], change: Row) -> Vec<Example> {
    let step = |example: &Example| {
        let mut stepped = example.clone();
        for (feature, change) in change.into_iter().enumerate() {
            for (score, x) in stepped.scores.iter_mut().zip(column(example, feature)) {
                *score += change * x;
            }
        }
        stepped
    };
    examples.par_iter().map(step).collect()
}

/// `shrink` says how firmly each feature's weight is held where it starts.
pub(in crate::v2) fn learn(
    spec: &RankerSpec,
    mut examples: Vec<Example>,
    start: [i16; N],
    shrink: impl Fn(Feature) -> f64,
) -> Vec<Edit> {
    let shrink: Row =
        std::array::from_fn(|f| if spec.features.has(f) { shrink(Feature::ALL[f]) } else { FIXED });
    let cost = |examples: &[Example], moved: &Row| {
        let losses: Vec<f64> = examples.par_iter().map(Example::loss).collect();
        losses.iter().sum::<f64>()
            + (0..N).map(|f| shrink[f] * moved[f] * moved[f] / 2.0).sum::<f64>()
    };
    let mut moved = [0.0; N];
    let mut least = cost(&examples, &[0.0; N]);
    for _ in 0..STEPS {
        let mut slopes = derivatives(&examples);
        let mut curvature = slopes.split_off(1);
        for f in 0..N {
            curvature[f][f] += shrink[f];
        }
        let change =
            solve(curvature, std::array::from_fn(|f| -slopes[0][f] - shrink[f] * moved[f]));
        // The curvature is only a guide, so a step must be seen to help.
        let helpful = STRIDES.into_iter().find_map(|stride| {
            let stepped = stepped(&examples, change.map(|change| stride * change));
            let moved: Row = std::array::from_fn(|f| moved[f] + stride * change[f]);
            let cost = cost(&stepped, &moved);
            (cost < least - SETTLED).then_some((stepped, moved, cost))
        });
        let Some(next) = helpful else { break };
        (examples, moved, least) = next;
    }
    let weights = start.iter().zip(moved).enumerate().map(|(feature, (&weight, moved))| {
        spec.bounded_weight(feature, weight.saturating_add((64.0 * moved).round() as i16))
    });
    edits(spec, &Vec::from_iter(weights))
}

/// Writes a weight for each feature.
pub(in crate::v2) fn edits(spec: &RankerSpec, weights: &[i16]) -> Vec<Edit> {
    let words = spec.words(Part::Weights).zip(weights.chunks(16));
    words.map(|(at, weights)| Edit::Word(at, from_halves(weights))).collect()
}
