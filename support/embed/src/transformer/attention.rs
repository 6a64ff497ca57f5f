//! Attention within one run of tokens, in floats.

use super::widely;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, MatrixLayout};
use rten_vecmath::Softmax;

/// Tokens that attend together. Few enough that a local layer wastes little on keys out of reach.
const BLOCK: usize = 48;

thread_local! {
    static PRODUCT: GemmExecutor = GemmExecutor::new();
}

/// The turns that tell a head where a token stands: for each place, its cosines and then its sines.
pub(super) struct Rotations {
    table: Vec<f32>,
    head_width: usize,
}

impl Rotations {
    pub(super) fn new(theta: f64, head_width: usize, places: usize) -> Self {
        let speed = |pair: usize| theta.powf(-2.0 * pair as f64 / head_width as f64);
        let speeds = Vec::from_iter((0..head_width / 2).map(speed));
        let mut table = Vec::with_capacity(places * head_width);
        for place in 0..places {
            let angles = speeds.iter().map(|speed| (speed * place as f64) as f32);
            table.extend(angles.clone().map(f32::cos).chain(angles.map(f32::sin)));
        }
        Self { table, head_width }
    }

    /// Each row has a token's queries, keys and values, and the first two are turned.
    pub(super) fn turn(&self, rows: &mut [f32], width: usize) {
        let half = self.head_width / 2;
        widely(
            #[inline(always)]
            || {
                for (row, turns) in
                    rows.chunks_exact_mut(3 * width).zip(self.table.chunks(2 * half))
                {
                    let (cosines, sines) = turns.split_at(half);
                    for head in row[..2 * width].chunks_exact_mut(2 * half) {
                        let (first, second) = head.split_at_mut(half);
                        for (((a, b), cos), sin) in
                            first.iter_mut().zip(second).zip(cosines).zip(sines)
                        {
                            (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
                        }
                    }
                }
            },
        );
    }
}

fn multiply(a: Matrix, b: Matrix, alpha: f32, product: &mut Vec<f32>) {
    product.resize(a.rows() * b.cols(), 0.0);
    let options = GemmOptions { alpha, ..GemmOptions::default() };
    let (a, b) = (GemmInputA::Unpacked(a), GemmInputB::Unpacked(b));
    PRODUCT.with(|kernel| kernel.gemm(product, a, b, options)).expect("the sizes agree");
}

/// One layer's way of attending.
#[derive(Clone, Copy)]
pub(super) struct Attention {
    pub(super) width: usize,
    pub(super) heads: usize,
    /// How far a token sees to each side, unless it sees all.
    pub(super) reach: Option<usize>,
}

impl Attention {
    /// Adds to `output` a row for each of the first `asking` tokens. Each of `rows` has a token's
    /// queries, keys and values.
    pub(super) fn attend(self, rows: &[f32], asking: usize, output: &mut Vec<f32>) {
        let Self { width, heads, reach } = self;
        let (tokens, head_width) = (rows.len() / (3 * width), width / heads);
        let reach = reach.unwrap_or(tokens).min(tokens);
        let block = if reach + 1 < tokens { BLOCK } else { 4 * BLOCK };
        let start = output.len();
        output.resize(start + asking * width, 0.0);
        let (mut weights, mut mixed) = (Vec::new(), Vec::new());
        for (first, output) in (0..).step_by(block).zip(output[start..].chunks_mut(block * width)) {
            let askers = first..first + output.len() / width;
            let seen = first.saturating_sub(reach)..tokens.min(askers.end + reach);
            for head in (0..width).step_by(head_width) {
                let part = |tokens: &std::ops::Range<usize>, which: usize| {
                    let numbers = &rows[(3 * tokens.start + which) * width + head..];
                    Matrix::from_slice_with_strides(
                        [tokens.len(), head_width],
                        numbers,
                        [3 * width, 1],
                    )
                    .expect("the rows hold it")
                };
                let scale = 1.0 / (head_width as f32).sqrt();
                multiply(part(&askers, 0), part(&seen, 1).transposed(), scale, &mut weights);
                for (asker, weights) in askers.clone().zip(weights.chunks_mut(seen.len())) {
                    let from = asker.saturating_sub(reach) - seen.start;
                    let until = seen.end.min(asker + reach + 1) - seen.start;
                    weights[..from].fill(0.0);
                    weights[until..].fill(0.0);
                    Softmax::new_mut(&mut weights[from..until]).dispatch();
                }
                let weights = Matrix::from_data([askers.len(), seen.len()], &weights[..]);
                multiply(weights, part(&seen, 2), 1.0, &mut mixed);
                for (output, mixed) in output.chunks_mut(width).zip(mixed.chunks(head_width)) {
                    output[head..head + head_width].copy_from_slice(mixed);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, option, prelude::*};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn blocks_give_what_one_token_at_a_time_does(
            rows in vec([-2.0..2.0f32, -2.0..2.0, -2.0..2.0, -2.0..2.0, -2.0..2.0, -2.0..2.0], 1..220),
            reach in option::of(0..70usize),
        ) {
            let mut fast = Vec::new();
            Attention { width: 2, heads: 2, reach }.attend(rows.as_flattened(), rows.len(), &mut fast);
            for (at, fast) in fast.into_iter().enumerate() {
                let (asker, head) = (at / 2, at % 2);
                let seen = (0..rows.len()).filter(|other| reach.is_none_or(|reach| other.abs_diff(asker) <= reach));
                let weight = |other: usize| (rows[asker][head] * rows[other][2 + head]).exp();
                let sum: f32 = seen.clone().map(|other| weight(other) * rows[other][4 + head]).sum();
                prop_assert!((fast - sum / seen.map(weight).sum::<f32>()).abs() < 1e-4);
            }
        }
    }
}
