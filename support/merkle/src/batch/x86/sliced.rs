//! Thirty-two states on AVX2, sliced so that a rotation is one instruction and not three.
//!
//! A word of all the states takes eight vectors. Vector `j`, a *slice*, has bits `j`, `j + 8` and
//! so on, each as 16 bits that belong to 16 states; its upper half has the other 16 states.
//! Rotating a word then picks another slice, and turns that by whole bytes.

use super::{ROUND_CONSTANTS, settled};
use crate::Node;
use crate::batch::sponge::{Block, PAD_END, PAD_START, RATE, pad};
use bytemuck::{Zeroable, cast, pod_read_unaligned};
use std::arch::x86_64::*;
use std::array::from_fn;
use std::hint::black_box;

pub(super) const LANES: usize = 32;
const LAST_WORD: usize = RATE / 8 - 1;

type Word = [__m256i; 8];
type Constant = [[i16; 16]; 8];

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct States {
    words: [Word; 25],
    /// What theta adds to each column.
    theta: [Word; 5],
}

/// The same word in every state.
const fn in_every_state(word: u64) -> Constant {
    let mut slices = [[0; 16]; 8];
    let mut bit = 0;
    while bit < 128 {
        slices[bit % 8][bit / 8] = -((word >> (bit % 64) & 1) as i16);
        bit += 1;
    }
    slices
}

static IOTA: [Constant; 24] = {
    let mut words = [[[0; 16]; 8]; 24];
    let mut round = 0;
    while round < 24 {
        words[round] = in_every_state(ROUND_CONSTANTS[round]);
        round += 1;
    }
    words
};

/// The slice that becomes slice `to` when a word is rotated.
const fn source(to: usize, by: usize) -> usize {
    (to + 64 - by) % 8
}

/// Makes slice `$to` of a rotated word from its [`source`].
macro_rules! turned {
    ($slice:expr, $to:literal, $by:literal) => {{
        let slice = $slice;
        _mm256_alignr_epi8::<{ (16 - ($by + 7 - $to) / 8 * 2) % 16 }>(slice, slice)
    }};
}

macro_rules! each_slice {
    ($step:ident) => {
        each_slice!($step; 0 1 2 3 4 5 6 7)
    };
    ($step:ident; $($j:literal)*) => {{
        $($step!($j);)*
    }};
}

/// Slice `$j` of one row after theta, rho, pi and chi.
macro_rules! row {
    ($from:ident $j:literal; $($word:literal : $by:literal),*) => {{
        let [a, b, c, d, e] = [$({
            let at = const { source($j, $by) };
            turned!(_mm256_xor_si256($from.words[$word][at], $from.theta[$word % 5][at]), $j, $by)
        }),*];
        [chi(a, b, c), chi(b, c, d), chi(c, d, e), chi(d, e, a), chi(e, a, b)]
    }};
}

macro_rules! store_row {
    ($from:ident $to:ident $parity:ident $iota:ident $j:literal $y:literal; $($sources:tt)*) => {
        let mut row = row!($from $j; $($sources)*);
        if $y == 0 {
            row[0] = _mm256_xor_si256(row[0], cast($iota[$j]));
        }
        for x in 0..5 {
            $to.words[5 * $y + x][$j] = row[x];
            $parity[x] = if $y == 0 { row[x] } else { settled(_mm256_xor_si256($parity[x], row[x])) };
        }
    };
}

#[target_feature(enable = "avx2")]
#[inline]
fn chi(a: __m256i, b: __m256i, c: __m256i) -> __m256i {
    _mm256_xor_si256(a, _mm256_andnot_si256(b, c))
}

/// One round. It also leaves the next round's theta in `to`.
#[target_feature(enable = "avx2")]
#[inline(never)]
fn round(from: &States, to: &mut States, iota: &Constant) {
    // The column parities of the slice before.
    let mut before = [__m256i::zeroed(); 5];
    macro_rules! slice {
        ($j:literal) => {
            // Otherwise the compiler loads theta once for all slices, and spills it.
            let (from, to) = (black_box(from), black_box(&mut *to));
            let mut parity = before;
            each_row!(store_row, from to parity iota $j);
            for x in 0..5 {
                to.theta[x][$j] = _mm256_xor_si256(parity[(x + 4) % 5], before[(x + 1) % 5]);
            }
            before = parity;
        };
    }
    each_slice!(slice);
    for x in 0..5 {
        to.theta[x][0] = _mm256_xor_si256(to.theta[x][0], turned!(before[(x + 1) % 5], 0, 1));
    }
}

/// Works out the first round's theta.
#[target_feature(enable = "avx2")]
fn prepare(states: &mut States) {
    let parity = |x: usize, j: usize| {
        let word = |y: usize| states.words[5 * y + x % 5][j];
        (1..5).fold(word(0), |sum, y| _mm256_xor_si256(sum, word(y)))
    };
    let mut before: [__m256i; 5] = from_fn(|x| turned!(parity(x, 7), 0, 1));
    for j in 0..8 {
        let here: [__m256i; 5] = from_fn(|x| parity(x, j));
        for x in 0..5 {
            states.theta[x][j] = _mm256_xor_si256(here[(x + 4) % 5], before[(x + 1) % 5]);
        }
        before = here;
    }
}

/// All rounds but the first and the last. The result is where it started.
#[target_feature(enable = "avx2")]
fn middle_rounds(states: &mut States, spare: &mut States) {
    for [odd, even] in IOTA[1..23].as_chunks().0 {
        round(states, spare, odd);
        round(spare, states, even);
    }
}

/// The last round, for the four words of the hash alone.
#[target_feature(enable = "avx2")]
fn squeeze(from: &States, hashes: &mut [Node; LANES]) {
    let mut words = [Word::zeroed(); 4];
    macro_rules! first_row {
        ($j:literal) => {
            let row = row!(from $j; 0:0, 6:44, 12:43, 18:21, 24:14);
            words[0][$j] = _mm256_xor_si256(row[0], cast(IOTA[23][$j]));
            (words[1][$j], words[2][$j], words[3][$j]) = (row[1], row[2], row[3]);
        };
    }
    each_slice!(first_row);
    words.iter_mut().for_each(|word| transpose(word));
    let apart = const { [[0u8, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15]; 2] };
    for (group, hashes) in hashes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let word = |at: usize| _mm256_shuffle_epi8(words[at][group], cast(apart));
        let (a, b, c, d) = (word(0), word(1), word(2), word(3));
        let even = (_mm256_unpacklo_epi64(a, b), _mm256_unpacklo_epi64(c, d));
        let odd = (_mm256_unpackhi_epi64(a, b), _mm256_unpackhi_epi64(c, d));
        *hashes = cast([
            _mm256_permute2x128_si256::<0x20>(even.0, even.1),
            _mm256_permute2x128_si256::<0x20>(odd.0, odd.1),
            _mm256_permute2x128_si256::<0x31>(even.0, even.1),
            _mm256_permute2x128_si256::<0x31>(odd.0, odd.1),
        ]);
    }
}

/// In each byte, bit `j` of vector `k` changes places with bit `k` of vector `j`.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose(word: &mut Word) {
    macro_rules! exchange {
        ($by:literal, $mask:literal, $lows:expr) => {
            for low in $lows {
                let differing =
                    _mm256_xor_si256(_mm256_srli_epi64::<$by>(word[low]), word[low + $by]);
                let differing = _mm256_and_si256(differing, _mm256_set1_epi8($mask));
                word[low] = _mm256_xor_si256(word[low], _mm256_slli_epi64::<$by>(differing));
                word[low + $by] = _mm256_xor_si256(word[low + $by], differing);
            }
        };
    }
    exchange!(1, 0x55, [0, 2, 4, 6]);
    exchange!(2, 0x33, [0, 1, 4, 5]);
    exchange!(4, 0x0F, [0, 1, 2, 3]);
}

/// Slices two words, given their 16 bytes in each lane.
#[target_feature(enable = "avx2")]
#[inline]
fn slice_two([first, second]: &mut [Word; 2], bytes: impl Fn(usize) -> __m128i) {
    for group in 0..8 {
        let even = _mm256_set_m128i(bytes(4 * group + 2), bytes(4 * group));
        let odd = _mm256_set_m128i(bytes(4 * group + 3), bytes(4 * group + 1));
        first[group] = _mm256_unpacklo_epi8(even, odd);
        second[group] = _mm256_unpackhi_epi8(even, odd);
    }
    transpose(first);
    transpose(second);
}

/// Hashes messages of 32 or 64 bytes.
#[target_feature(enable = "avx2")]
pub(super) fn hash_short<const LENGTH: usize>(
    messages: &[[[u8; LENGTH]; LANES]],
    hashes: &mut [[Node; LANES]],
) {
    let [start, states, spare] = &mut <[States; 3]>::zeroed();
    start.words[LENGTH / 8] = cast(const { in_every_state(PAD_START as u64) });
    start.words[LAST_WORD] = cast(const { in_every_state((PAD_END as u64) << 56) });
    for (messages, hashes) in messages.iter().zip(hashes) {
        for (pair, words) in start.words[..LENGTH / 8].as_chunks_mut().0.iter_mut().enumerate() {
            slice_two(words, |lane| pod_read_unaligned(&messages[lane][16 * pair..][..16]));
        }
        prepare(start);
        round(start, states, &IOTA[0]);
        middle_rounds(states, spare);
        squeeze(states, hashes);
    }
}

/// Adds a block to each of `states`, and leaves them in `ready` for the last round.
#[target_feature(enable = "avx2")]
fn absorb(states: &mut States, ready: &mut States, blocks: &[&Block; LANES]) {
    let mut add = |at: usize, word: &Word| {
        for (slice, added) in states.words[at].iter_mut().zip(word) {
            *slice = _mm256_xor_si256(*slice, *added);
        }
    };
    let mut words = [Word::zeroed(); 2];
    for pair in 0..LAST_WORD / 2 {
        slice_two(&mut words, |lane| pod_read_unaligned(&blocks[lane][16 * pair..][..16]));
        add(2 * pair, &words[0]);
        add(2 * pair + 1, &words[1]);
    }
    slice_two(&mut words, |lane| pod_read_unaligned(&blocks[lane][RATE - 16..]));
    add(LAST_WORD, &words[1]);
    prepare(states);
    round(states, ready, &IOTA[0]);
    middle_rounds(ready, states);
}

/// Hashes messages that have the same number of whole blocks.
#[target_feature(enable = "avx2")]
pub(super) fn hash_alike(messages: &[&[u8]; LANES], hashes: &mut [Node; LANES]) {
    let [states, ready] = &mut <[States; 2]>::zeroed();
    let whole = messages[0].len() / RATE;
    for block in 0..whole {
        absorb(states, ready, &messages.map(|message| &message.as_chunks().0[block]));
        round(ready, states, &IOTA[23]);
    }
    let mut last = [[0; RATE]; LANES];
    for (block, message) in last.iter_mut().zip(messages) {
        pad(&message[whole * RATE..], block);
    }
    absorb(states, ready, &last.each_ref());
    squeeze(ready, hashes);
}
