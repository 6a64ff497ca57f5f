//! Boosting: each tree mends what the ranker so far gets wrong.

use super::Example;
use crate::lot;
use rayon::prelude::*;
use slotwise_reader::POINT;
use slotwise_reader::v2::layout::{DEPTH, Tree};
use slotwise_reader::v2::{Feature, RankerSpec, add_trees};

const BINS: usize = 32;
const RATE: f64 = 0.6;
/// Added to a leaf's curvature, so that a leaf with few rows says little.
const DAMPING: f64 = 12.0;
/// Each tree leaves out one example in this many, by the seed.
const LEFT_OUT: u64 = 4;
const NEGLIGIBLE: f64 = 3e-4;

/// One feature of every row, as the number of its thresholds that the value reaches.
struct Binned {
    feature: usize,
    thresholds: Vec<i16>,
    bins: Vec<u8>,
}

impl Binned {
    fn new(examples: &[Example], feature: usize) -> Self {
        let values = || examples.iter().flat_map(|example| example.found.column(feature));
        // The thresholds are where the contest is: among each question's leaders.
        let mut leading = Vec::from_iter(examples.iter().flat_map(|example| {
            let least = example.scores.iter().copied().fold(f64::MIN, f64::max) - 3.0;
            let rows = example.found.column(feature).iter().zip(&example.scores);
            rows.filter(move |row| *row.1 >= least).map(|row| *row.0)
        }));
        leading.sort_unstable();
        let mut thresholds = Vec::from_iter(
            (1..BINS).filter_map(|bin| leading.get(bin * leading.len() / BINS).copied()),
        );
        thresholds.dedup();
        // So that a feature that is nearly always zero can still be asked about.
        if let (Err(at), true) = (thresholds.binary_search(&1), thresholds.len() < BINS - 1) {
            thresholds.insert(at, 1);
        }
        let bins = values()
            .map(|value| thresholds.partition_point(|least| least <= value) as u8)
            .collect();
        Self { feature, thresholds, bins }
    }

    /// What the best threshold gains, and its index.
    fn best_split(&self, rows: &[Row], leaves: usize) -> (f64, usize) {
        let mut sums = vec![[[0.0; 2]; BINS]; leaves];
        for row in rows {
            let sum = &mut sums[row.leaf][usize::from(self.bins[row.at])];
            *sum = [sum[0] + row.slope, sum[1] + row.slope.abs()];
        }
        for bins in &mut sums {
            for bin in 1..BINS {
                bins[bin] = [0, 1].map(|part| bins[bin][part] + bins[bin - 1][part]);
            }
        }
        let merit = |slope: f64, curvature: f64| slope * slope / (curvature + DAMPING);
        let gain = |bin: usize| -> f64 {
            let sides = sums.iter().map(|bins| (bins[bin], bins[BINS - 1]));
            sides
                .map(|(low, all)| merit(low[0], low[1]) + merit(all[0] - low[0], all[1] - low[1]))
                .sum()
        };
        (0..self.thresholds.len())
            .map(|bin| (gain(bin), bin))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((0.0, 0))
    }
}

struct Row {
    at: usize,
    slope: f64,
    leaf: usize,
}

fn rows(examples: &[Example], seed: u64) -> Vec<Row> {
    let slopes = examples.par_iter().enumerate().map(|(number, example)| {
        match lot(seed, number) % LEFT_OUT {
            0 => vec![0.0; example.scores.len()],
            _ => example.slopes(),
        }
    });
    let slopes = slopes.collect::<Vec<_>>().into_iter().flatten().enumerate();
    slopes
        .filter(|row| row.1.abs() > NEGLIGIBLE)
        .map(|(at, slope)| Row { at, slope, leaf: 0 })
        .collect()
}

fn step(sum: [f64; 2]) -> i8 {
    (-128.0 * RATE * sum[0] / (sum[1] + DAMPING)).round() as i8
}

fn grow(binned: &[Binned], mut rows: Vec<Row>) -> Option<Tree> {
    let mut tree = Tree::default();
    for level in 0..DEPTH {
        let splits: Vec<_> =
            binned.par_iter().map(|feature| feature.best_split(&rows, 1 << level)).collect();
        let ((_, bin), feature) =
            splits.into_iter().zip(binned).max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        tree.splits[level] = (feature.feature as u16, *feature.thresholds.get(bin)?);
        for row in rows.iter_mut() {
            row.leaf = 2 * row.leaf + usize::from(usize::from(feature.bins[row.at]) > bin);
        }
    }
    let mut sums = [[0.0; 2]; 1 << DEPTH];
    for row in rows.iter() {
        sums[row.leaf] = [sums[row.leaf][0] + row.slope, sums[row.leaf][1] + row.slope.abs()];
    }
    tree.leaves = sums.map(step);
    Some(tree).filter(|tree| tree.leaves.iter().any(|&leaf| leaf != 0))
}

/// Adds a tree's leaves to the scores, or with a `sign` of -1 takes them away.
pub(in crate::v2) fn add(examples: &mut [Example], tree: &Tree, sign: i32) {
    examples.par_iter_mut().for_each(|example| {
        let mut leaves = vec![0; example.scores.len()];
        add_trees([tree].into_iter(), &example.found, sign, &mut leaves);
        for (score, leaf) in example.scores.iter_mut().zip(leaves) {
            *score += f64::from(leaf) / POINT as f64;
        }
    });
}

/// Up to `count` trees, which ask only about the features that `may_ask` admits.
pub(in crate::v2) fn learn(
    spec: &RankerSpec,
    mut examples: Vec<Example>,
    count: usize,
    seed: u64,
    may_ask: impl Fn(Feature) -> bool + Sync,
) -> Vec<Tree> {
    let features = (0..Feature::COUNT)
        .into_par_iter()
        .filter(|&f| spec.tree_features.has(f) && may_ask(Feature::ALL[f]));
    let binned: Vec<_> = features.map(|feature| Binned::new(&examples, feature)).collect();
    let next = |round: usize| {
        let tree = grow(&binned, rows(&examples, lot(seed, round)))?;
        add(&mut examples, &tree, 1);
        Some(tree)
    };
    (0..count).map_while(next).collect()
}
