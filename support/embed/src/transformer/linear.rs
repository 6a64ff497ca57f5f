//! A linear layer in 8-bit integers.
//!
//! Each token and each output has a scale of its own, so no text's vector depends on its neighbours
//! in a batch. A few inputs are far larger than the rest, and would leave those no precision. So the
//! inputs and the weights are both spread by a Hadamard transform, which changes no product.

use super::widely;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};
use rten_tensor::Matrix;
use slotwise_columns::{Column, saved};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Weights have seven bits, since AVX2 adds two products within 16.
const MOST_WEIGHT: f32 = 63.0;
const MOST_INPUT: f32 = 127.0;
/// Inputs are unsigned, and this is their zero.
const ZERO: i32 = 128;
/// Numbers that are this far apart are mixed. No processor's vectors are longer.
const GAP: usize = 16;
/// Packing the weights costs more than it saves a command that embeds one query.
const USES_BEFORE_PACKING: usize = 2;

thread_local! {
    static PRODUCT: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// Makes each number a sum, with signs, of `N` others.
struct Spread<'a, const N: usize>(&'a [f32], &'a mut [f32]);

impl<const N: usize> SimdOp for Spread<'_, N> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        for (group, sums) in self.0.chunks_exact(N * GAP).zip(self.1.chunks_exact_mut(N * GAP)) {
            for first in (0..GAP).step_by(ops.len()) {
                let mut parts = [ops.zero(); N];
                for (at, part) in parts.iter_mut().enumerate() {
                    *part = ops.load(&group[first + at * GAP..]);
                }
                // Each step pairs the halves and interleaves them, so the steps are all alike.
                for _ in 0..N.ilog2() {
                    let old = parts;
                    for at in 0..N / 2 {
                        parts[2 * at] = ops.add(old[at], old[at + N / 2]);
                        parts[2 * at + 1] = ops.sub(old[at], old[at + N / 2]);
                    }
                }
                for (at, part) in parts.into_iter().enumerate() {
                    ops.store(part, &mut sums[first + at * GAP..]);
                }
            }
        }
        N as f32
    }
}

/// Gives the factor by which products grow. A row of an unusual length stays as it is.
fn spread(row: &[f32], spread: &mut [f32]) -> f32 {
    if row.len().is_multiple_of(16 * GAP) {
        Spread::<16>(row, spread).dispatch()
    } else if row.len().is_multiple_of(8 * GAP) {
        Spread::<8>(row, spread).dispatch()
    } else {
        spread.copy_from_slice(row);
        1.0
    }
}

/// The greatest size. Floats with no sign are in the order of their bits, which is quicker to find.
#[inline(always)]
fn greatest(row: &[f32]) -> f32 {
    f32::from_bits(row.iter().fold(0, |most, x| most.max(x.abs().to_bits()))).max(1e-20)
}

/// A matrix with a row for each output.
pub(super) struct Weights {
    bytes: Column<i8>,
    scales: Column<f32>,
    /// Each output's product with inputs that are all [`ZERO`].
    at_zero: Column<i32>,
}

saved!(Weights { bytes, scales, at_zero });

impl Weights {
    pub(super) fn new(floats: &[f32], inputs: usize) -> Self {
        let (mut bytes, mut scales) = (Vec::with_capacity(floats.len()), Vec::new());
        let mut row = vec![0.0; inputs];
        for given in floats.chunks(inputs) {
            let growth = spread(given, &mut row);
            let step = greatest(&row) / MOST_WEIGHT;
            bytes.extend(row.iter().map(|x| (x / step).round_ties_even() as i8));
            scales.push(step / growth);
        }
        let at_zero = |row: &[i8]| ZERO * row.iter().map(|&x| i32::from(x)).sum::<i32>();
        Self {
            at_zero: bytes.chunks(inputs).map(at_zero).collect(),
            bytes: bytes.into(),
            scales: scales.into(),
        }
    }
}

/// Room that one product after another uses.
#[derive(Default)]
pub(super) struct Scratch {
    row: Vec<f32>,
    bytes: Vec<u8>,
    scales: Vec<f32>,
    sums: Vec<i32>,
}

pub(super) struct Linear {
    weights: Weights,
    bias: Vec<f32>,
    packed: OnceLock<PackedBMatrix<i8>>,
    uses: AtomicUsize,
}

impl Linear {
    pub(super) fn new(weights: Weights, bias: Vec<f32>) -> Self {
        Self { weights, bias, packed: OnceLock::new(), uses: AtomicUsize::new(0) }
    }

    /// `input` and `output` have a row for each token.
    pub(super) fn apply(&self, input: &[f32], output: &mut Vec<f32>, scratch: &mut Scratch) {
        let outputs = self.bias.len();
        let inputs = self.weights.bytes.len() / outputs;
        let tokens = input.len() / inputs;
        let Scratch { row, bytes, scales, sums } = scratch;
        bytes.resize(bytes.len().max(input.len()), 0);
        scales.clear();
        row.resize(inputs, 0.0);
        widely(
            #[inline(always)]
            || {
                for (token, bytes) in input.chunks_exact(inputs).zip(bytes.chunks_exact_mut(inputs))
                {
                    spread(token, row);
                    let step = greatest(row) / MOST_INPUT;
                    // Beside so large a number, the last bits of a sum are the nearest integer.
                    let (factor, large) = (1.0 / step, (3 << 22 | ZERO) as f32);
                    for (byte, x) in bytes.iter_mut().zip(&*row) {
                        *byte = (x * factor + large).to_bits() as u8;
                    }
                    scales.push(step);
                }
            },
        );

        let by_output = Matrix::from_data([outputs, inputs], self.weights.bytes.all());
        let weights = if self.uses.fetch_add(1, Relaxed) < USES_BEFORE_PACKING {
            GemmInputB::Unpacked(by_output.transposed())
        } else {
            let pack = || PRODUCT.with(|kernel| kernel.prepack_b(by_output.transposed()));
            GemmInputB::Packed(self.packed.get_or_init(pack))
        };
        sums.resize(sums.len().max(tokens * outputs), 0);
        let bytes =
            GemmInputA::Unpacked(Matrix::from_data([tokens, inputs], &bytes[..input.len()]));
        let sums = &mut sums[..tokens * outputs];
        PRODUCT
            .with(|kernel| kernel.gemm(sums, bytes, weights, GemmOptions::default()))
            .expect("the sizes agree");

        output.resize(tokens * outputs, 0.0);
        let (own_scales, at_zero) = (self.weights.scales.all(), self.weights.at_zero.all());
        widely(
            #[inline(always)]
            || {
                let rows = output.chunks_exact_mut(outputs).zip(sums.chunks_exact(outputs));
                for ((output, sums), step) in rows.zip(&*scales) {
                    let each =
                        output.iter_mut().zip(sums).zip(at_zero).zip(own_scales).zip(&self.bias);
                    for ((((output, sum), at_zero), scale), bias) in each {
                        *output = sum.wrapping_sub(*at_zero) as f32 * scale * step + bias;
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn the_product_is_near_the_plain_one_and_the_same_however_it_is_run(
            numbers in vec(-1.0..1.0f32, 256 * 12), inputs in prop_oneof![Just(256usize), Just(128), 1..256usize],
        ) {
            let (weights, input) = numbers[..inputs * 12].split_at(inputs * 7);
            let layer = Linear::new(Weights::new(weights, inputs), vec![0.5; 7]);
            let run = |input: &[f32]| {
                let mut output = Vec::new();
                layer.apply(input, &mut output, &mut Scratch::default());
                output
            };
            let together = run(input);
            prop_assert_eq!(&together, &Vec::from_iter(input.chunks(inputs).flat_map(run)));
            prop_assert_eq!(&together, &run(input));
            let plain = input.chunks(inputs).flat_map(|token| {
                weights.chunks(inputs).map(move |row| row.iter().zip(token).fold(0.5, |sum, (a, b)| sum + a * b))
            });
            for (fast, plain) in together.iter().zip(plain) {
                prop_assert!((fast - plain).abs() < 0.03 * (inputs as f32).sqrt());
            }
        }
    }
}
