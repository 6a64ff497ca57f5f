//! Keccak-f\[1600\] on eight states at once with AVX-512, or four with AVX2.
//! The workspace's only `unsafe`.
#![allow(unsafe_code)]

use super::sponge::{Job, States};
use std::arch::x86_64::*;

/// Word `i` of all the states lies together, as one vector, so nothing is transposed.
#[repr(C, align(64))]
struct Words<const LANES: usize>([[u64; LANES]; 25]);

/// A kernel that this processor is known to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Kernel {
    wide: bool,
}

impl Kernel {
    /// Slowest first.
    pub(super) fn detect() -> impl DoubleEndedIterator<Item = Self> {
        let avx2 = is_x86_feature_detected!("avx2").then_some(Self { wide: false });
        let avx512 = is_x86_feature_detected!("avx512f").then_some(Self { wide: true });
        avx2.into_iter().chain(avx512)
    }

    pub(super) fn name(self) -> &'static str {
        if self.wide { "avx512x8" } else { "avx2x4" }
    }

    pub(super) fn run(self, job: impl Job) {
        // SAFETY: a `Kernel` exists only after its feature has been detected.
        unsafe { if self.wide { run_avx512(job) } else { run_avx2(job) } }
    }
}

#[target_feature(enable = "avx512f")]
fn run_avx512(job: impl Job) {
    job.run(Interleaved::new(|words: &mut Words<8>| {
        // SAFETY: `Words` holds 25 aligned vectors, and any bits are valid in both types.
        permute_avx512(unsafe { &mut *std::ptr::from_mut(words).cast() });
    }));
}

#[target_feature(enable = "avx2")]
fn run_avx2(job: impl Job) {
    job.run(Interleaved::new(|words: &mut Words<4>| {
        // SAFETY: as above.
        permute_avx2(unsafe { &mut *std::ptr::from_mut(words).cast() });
    }));
}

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

/// Rho and pi: calls `$row!` with each output row's number, source words and their rotations.
macro_rules! each_row {
    ($row:ident, $($name:ident)*) => {
        $row!($($name)* 0; 0:0, 6:44, 12:43, 18:21, 24:14);
        $row!($($name)* 1; 3:28, 9:20, 10:3, 16:45, 22:61);
        $row!($($name)* 2; 1:1, 7:6, 13:25, 19:8, 20:18);
        $row!($($name)* 3; 4:27, 5:36, 11:10, 17:15, 23:56);
        $row!($($name)* 4; 2:62, 8:55, 14:39, 15:41, 21:2);
    };
}

/// Truth tables: `a ^ b ^ c`, and `a ^ (!b & c)`.
const XOR3: i32 = 0x96;
const CHI: i32 = 0xD2;

macro_rules! avx512_row {
    ($a:ident $out:ident $parity:ident $turned:ident $y:literal; $($word:literal : $by:literal),*) => {
        let b = [$(_mm512_rol_epi64::<$by>(_mm512_ternarylogic_epi64::<XOR3>(
            $a[$word], $parity[($word + 4) % 5], $turned[($word + 1) % 5],
        ))),*];
        for x in 0..5 {
            $out[5 * $y + x] = _mm512_ternarylogic_epi64::<CHI>(b[x], b[(x + 1) % 5], b[(x + 2) % 5]);
        }
    };
}

/// A macro, so that tests can run the same text on a model of the four instructions.
macro_rules! avx512_rounds {
    ($state:ident) => {{
        let mut a = *$state;
        for constant in ROUND_CONSTANTS {
            let (mut parity, mut turned, mut out) = ([a[0]; 5], [a[0]; 5], a);
            for x in 0..5 {
                let three = _mm512_ternarylogic_epi64::<XOR3>(a[x], a[x + 5], a[x + 10]);
                parity[x] = _mm512_ternarylogic_epi64::<XOR3>(three, a[x + 15], a[x + 20]);
                turned[x] = _mm512_rol_epi64::<1>(parity[x]);
            }
            each_row!(avx512_row, a out parity turned);
            a = out;
            a[0] = _mm512_xor_si512(a[0], _mm512_set1_epi64(constant as i64));
        }
        *$state = a;
    }};
}

#[target_feature(enable = "avx512f")]
fn permute_avx512(state: &mut [__m512i; 25]) {
    avx512_rounds!(state);
}

macro_rules! avx2_rotate {
    ($vector:expr, $by:literal) => {{
        let vector = $vector;
        _mm256_or_si256(_mm256_slli_epi64::<$by>(vector), _mm256_srli_epi64::<{ 64 - $by }>(vector))
    }};
}

macro_rules! avx2_row {
    ($a:ident $out:ident $theta:ident $parity:ident $iota:ident $y:literal; $($word:literal : $by:literal),*) => {
        let b = [$(avx2_rotate!(_mm256_xor_si256($a[$word], $theta[$word % 5]), $by)),*];
        for x in 0..5 {
            let word = _mm256_xor_si256(b[x], _mm256_andnot_si256(b[(x + 1) % 5], b[(x + 2) % 5]));
            let word = if ($y, x) == (0, 0) { _mm256_xor_si256(word, $iota) } else { word };
            $out[5 * $y + x] = word;
            $parity[x] = if $y == 0 { word } else { _mm256_xor_si256($parity[x], word) };
        }
    };
}

/// Sixteen registers cannot hold a state. Rounds go back and forth between two buffers, a row at
/// a time, and only the column parities stay in registers: a third faster than letting it spill.
#[target_feature(enable = "avx2")]
#[inline(never)]
fn permute_avx2(state: &mut [__m256i; 25]) {
    let mut parity = [_mm256_setzero_si256(); 5];
    for (index, word) in state.iter().enumerate() {
        parity[index % 5] = _mm256_xor_si256(parity[index % 5], *word);
    }
    let mut spare = [_mm256_setzero_si256(); 25];
    let (mut a, mut out) = (state, &mut spare);
    for constant in &ROUND_CONSTANTS {
        let iota = _mm256_set1_epi64x(*constant as i64);
        let mut theta = parity;
        for x in 0..5 {
            theta[x] = _mm256_xor_si256(parity[(x + 4) % 5], avx2_rotate!(parity[(x + 1) % 5], 1));
        }
        each_row!(avx2_row, a out theta parity iota);
        (a, out) = (out, a);
    }
}

struct Interleaved<const LANES: usize, P> {
    words: Words<LANES>,
    permute: P,
}

impl<const LANES: usize, P: Fn(&mut Words<LANES>)> Interleaved<LANES, P> {
    fn new(permute: P) -> Self {
        Self { words: Words([[0; LANES]; 25]), permute }
    }
}

impl<const LANES: usize, P: Fn(&mut Words<LANES>)> States for Interleaved<LANES, P> {
    const LANES: usize = LANES;

    #[inline(always)]
    fn word(&mut self, lane: usize, index: usize) -> &mut u64 {
        &mut self.words.0[index][lane]
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.words.0 = [[0; LANES]; 25];
    }

    #[inline(always)]
    fn permute(&mut self) {
        (self.permute)(&mut self.words);
    }
}

/// Checks the AVX-512 kernel on any processor, against Intel's definition of each instruction.
#[cfg(test)]
mod model {
    use super::{CHI, Interleaved, ROUND_CONSTANTS, Words, XOR3};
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

    fn permute(Words(state): &mut Words<8>) {
        avx512_rounds!(state);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn the_kernel_agrees_with_sha3(messages in vec(vec(any::<u8>(), 0..300), 0..20)) {
            let messages: Vec<&[u8]> = messages.iter().map(Vec::as_slice).collect();
            let mut hashes = vec![Node::default(); messages.len()];
            Messages { messages: &messages, hashes: &mut hashes }.run(Interleaved::new(permute));
            prop_assert!(messages.iter().map(|m| keccak(m)).eq(hashes.iter().copied()));

            let mut again = hashes.clone();
            Short { messages: &hashes, hashes: &mut again }.run(Interleaved::new(permute));
            prop_assert!(hashes.iter().map(|hash| keccak(hash)).eq(again));
        }
    }
}
