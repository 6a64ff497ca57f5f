//! Eight states, each word in a register of its own.

use super::ROUND_CONSTANTS;
use super::interleaved::Interleaved;
use crate::batch::sponge::Job;
use bytemuck::cast;
use std::arch::x86_64::*;

/// Truth tables: `a ^ b ^ c`, and `a ^ (!b & c)`.
const XOR3: i32 = 0x96;
const CHI: i32 = 0xD2;

macro_rules! avx512_row {
    ($a:ident $out:ident $theta:ident $y:literal; $($word:literal : $by:literal),*) => {
        let b = [$(_mm512_rol_epi64::<$by>(_mm512_xor_si512($a[$word], $theta[$word % 5]))),*];
        for x in 0..5 {
            $out[5 * $y + x] = _mm512_ternarylogic_epi64::<CHI>(b[x], b[(x + 1) % 5], b[(x + 2) % 5]);
        }
    };
}

/// A macro, so that tests can run the same text on a model of the four instructions.
macro_rules! avx512_round {
    ($a:ident, $constant:expr) => {{
        let (mut parity, mut theta, mut out) = ([$a[0]; 5], [$a[0]; 5], $a);
        for x in 0..5 {
            let three = _mm512_ternarylogic_epi64::<XOR3>($a[x], $a[x + 5], $a[x + 10]);
            parity[x] = _mm512_ternarylogic_epi64::<XOR3>(three, $a[x + 15], $a[x + 20]);
        }
        // Five more instructions than with three-way XORs, but five fewer live registers.
        for x in 0..5 {
            theta[x] = _mm512_xor_si512(parity[(x + 4) % 5], _mm512_rol_epi64::<1>(parity[(x + 1) % 5]));
        }
        each_row!(avx512_row, $a out theta);
        $a = out;
        $a[0] = _mm512_xor_si512($a[0], _mm512_set1_epi64($constant as i64));
    }};
}

#[target_feature(enable = "avx512f")]
pub(super) fn run(job: impl Job) {
    let pick = |a, places: [u64; 8], b| _mm512_permutex2var_epi64(a, cast(places), b);
    job.run(Interleaved::<8, _, _, _, _, _> {
        words: [_mm512_setzero_si512(); 25],
        add: |a, b, c| _mm512_xor_si512(_mm512_and_si512(a, b), c),
        unzip: |a, b| {
            [pick(a, [0, 2, 4, 6, 8, 10, 12, 14], b), pick(a, [1, 3, 5, 7, 9, 11, 13, 15], b)]
        },
        zip: |a, b| {
            [pick(a, [0, 8, 1, 9, 2, 10, 3, 11], b), pick(a, [4, 12, 5, 13, 6, 14, 7, 15], b)]
        },
        permute: |state: &mut [__m512i; 25]| {
            let mut a = *state;
            for constant in &ROUND_CONSTANTS {
                avx512_round!(a, *constant);
            }
            *state = a;
        },
    });
}

/// Checks the AVX-512 kernel on any processor, against Intel's definition of each instruction.
#[cfg(test)]
mod model {
    use super::{CHI, Interleaved, ROUND_CONSTANTS, XOR3};
    use crate::batch::sponge::{Job, Messages, Short, States};
    use crate::{Node, keccak};
    use proptest::{collection::vec, prelude::*};
    use std::array::from_fn;

    type Vector = [u64; 8];

    fn _mm512_ternarylogic_epi64<const TABLE: i32>(a: Vector, b: Vector, c: Vector) -> Vector {
        let where_bit_is = |word: u64, bit: i32| if bit == 0 { !word } else { word };
        from_fn(|i| {
            (0..8).filter(|row| TABLE >> row & 1 == 1).fold(0, |out, row| {
                out | where_bit_is(a[i], row & 4)
                    & where_bit_is(b[i], row & 2)
                    & where_bit_is(c[i], row & 1)
            })
        })
    }

    fn _mm512_rol_epi64<const BY: u32>(a: Vector) -> Vector {
        a.map(|word| word.rotate_left(BY))
    }

    fn _mm512_xor_si512(a: Vector, b: Vector) -> Vector {
        from_fn(|i| a[i] ^ b[i])
    }

    fn _mm512_set1_epi64(word: i64) -> Vector {
        [word as u64; 8]
    }

    fn states() -> impl States {
        let joined = |a: Vector, b: Vector, at: usize| [a, b].as_flattened()[at];
        Interleaved::<8, _, _, _, _, _> {
            words: [[0; 8]; 25],
            add: |a: Vector, b: Vector, c: Vector| from_fn(|i| a[i] & b[i] ^ c[i]),
            unzip: move |a, b| [0, 1].map(|odd| from_fn(|i| joined(a, b, 2 * i + odd))),
            zip: move |a, b| {
                [0, 4].map(|half| from_fn(|i| joined(a, b, half + i / 2 + 8 * (i % 2))))
            },
            permute: |state: &mut [Vector; 25]| {
                let mut a = *state;
                for constant in ROUND_CONSTANTS {
                    avx512_round!(a, constant);
                }
                *state = a;
            },
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn the_kernel_agrees_with_sha3(messages in vec(vec(any::<u8>(), 0..300), 0..20)) {
            let messages: Vec<&[u8]> = messages.iter().map(Vec::as_slice).collect();
            let mut hashes = vec![Node::default(); messages.len()];
            Messages { messages: &messages, hashes: &mut hashes }.run(states());
            prop_assert!(messages.iter().map(|m| keccak(m)).eq(hashes.iter().copied()));

            let mut again = hashes.clone();
            Short { messages: &hashes, hashes: &mut again }.run(states());
            prop_assert!(hashes.iter().map(|hash| keccak(hash)).eq(again));
        }
    }
}
