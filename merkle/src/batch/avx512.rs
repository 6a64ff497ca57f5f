//! Keccak-f\[1600\] on eight states at once. The workspace's only `unsafe`.
#![allow(unsafe_code)]

use super::sponge::States;
use std::arch::x86_64::{
    __m512i, _mm512_rol_epi64, _mm512_set1_epi64, _mm512_ternarylogic_epi64, _mm512_xor_si512,
};

/// Word `i` of all eight states lies together, as one vector.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Interleaved([[u64; 8]; 25]);

/// Proof that the processor has AVX-512F.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Support(());

impl Support {
    pub(super) fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx512f").then_some(Self(()))
    }

    #[inline]
    pub(super) fn permute(self, states: &mut Interleaved) {
        // SAFETY: `Interleaved` has the size and alignment of 25 vectors, and any bits are
        // valid in both. A `Support` exists only after AVX-512F has been detected.
        unsafe { permute(&mut *std::ptr::from_mut(states).cast::<[__m512i; 25]>()) }
    }
}

/// Truth tables: `a ^ b ^ c`, and `a ^ (!b & c)`.
const XOR3: i32 = 0x96;
const CHI: i32 = 0xD2;

/// From the shift register of FIPS 202, section 3.2.5.
const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut step) = ([0; 24], 1u8, 0);
    while step < 24 * 7 {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// A macro, so that tests can run the same text on a model of the four instructions.
macro_rules! rounds {
    ($state:ident) => {{
        let mut a = *$state;
        for constant in ROUND_CONSTANTS {
            let mut parity = [a[0]; 5];
            for x in 0..5 {
                let three = _mm512_ternarylogic_epi64::<XOR3>(a[x], a[x + 5], a[x + 10]);
                parity[x] = _mm512_ternarylogic_epi64::<XOR3>(three, a[x + 15], a[x + 20]);
            }
            let mut turned = parity;
            for x in 0..5 {
                turned[x] = _mm512_rol_epi64::<1>(parity[x]);
            }
            // Theta, rho and pi: each output row names its five source words and their rotations.
            let rows = rounds!(@rows a parity turned
                [0:0, 6:44, 12:43, 18:21, 24:14]
                [3:28, 9:20, 10:3, 16:45, 22:61]
                [1:1, 7:6, 13:25, 19:8, 20:18]
                [4:27, 5:36, 11:10, 17:15, 23:56]
                [2:62, 8:55, 14:39, 15:41, 21:2]);
            for (y, b) in rows.iter().enumerate() {
                for x in 0..5 {
                    a[5 * y + x] =
                        _mm512_ternarylogic_epi64::<CHI>(b[x], b[(x + 1) % 5], b[(x + 2) % 5]);
                }
            }
            a[0] = _mm512_xor_si512(a[0], _mm512_set1_epi64(constant as i64));
        }
        *$state = a;
    }};
    (@rows $a:ident $parity:ident $turned:ident $([$($word:literal : $by:literal),*])*) => {
        [$([$(_mm512_rol_epi64::<$by>(_mm512_ternarylogic_epi64::<XOR3>(
            $a[$word], $parity[($word + 4) % 5], $turned[($word + 1) % 5],
        ))),*]),*]
    };
}

#[target_feature(enable = "avx512f")]
fn permute(state: &mut [__m512i; 25]) {
    rounds!(state);
}

pub(super) struct EightStates<P> {
    words: Interleaved,
    permute: P,
}

impl<P: Fn(&mut Interleaved)> EightStates<P> {
    pub(super) fn new(permute: P) -> Self {
        Self { words: Interleaved::default(), permute }
    }
}

impl<P: Fn(&mut Interleaved)> States for EightStates<P> {
    const LANES: usize = 8;

    #[inline(always)]
    fn word(&mut self, lane: usize, index: usize) -> &mut u64 {
        &mut self.words.0[index][lane]
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.words = Interleaved::default();
    }

    #[inline(always)]
    fn permute(&mut self) {
        (self.permute)(&mut self.words);
    }
}

/// Checks the kernel on processors without AVX-512, against Intel's definition of each instruction.
#[cfg(test)]
mod model {
    use super::{CHI, EightStates, Interleaved, ROUND_CONSTANTS, XOR3};
    use crate::batch::sponge::{Job, Messages, Short};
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

    fn permute(Interleaved(state): &mut Interleaved) {
        rounds!(state);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn the_kernel_agrees_with_sha3(messages in vec(vec(any::<u8>(), 0..300), 0..20)) {
            let messages: Vec<&[u8]> = messages.iter().map(Vec::as_slice).collect();
            let mut hashes = vec![Node::default(); messages.len()];
            Messages { messages: &messages, hashes: &mut hashes }.run(EightStates::new(permute));
            prop_assert!(messages.iter().map(|m| keccak(m)).eq(hashes.iter().copied()));

            let mut again = hashes.clone();
            Short { messages: &hashes, hashes: &mut again }.run(EightStates::new(permute));
            prop_assert!(hashes.iter().map(|hash| keccak(hash)).eq(again));
        }
    }
}
