//! Four states.

use super::ROUND_CONSTANTS;
use super::interleaved::Interleaved;
use crate::batch::sponge::Job;
use std::arch::x86_64::*;

/// The shuffle that rotates each word by whole bytes.
const fn turned_bytes(by: usize) -> [u8; 32] {
    let mut places = [0; 32];
    let mut at = 0;
    while at < 32 {
        places[at] = ((at & 8) + (at + 8 - by) % 8) as u8;
        at += 1;
    }
    places
}

macro_rules! avx2_rotate {
    ($vector:expr, $by:literal) => {{
        let vector = $vector;
        match $by {
            8 | 56 => _mm256_shuffle_epi8(vector, bytemuck::cast(const { turned_bytes($by / 8) })),
            _ => _mm256_or_si256(
                _mm256_slli_epi64::<$by>(vector),
                _mm256_srli_epi64::<{ 64 - $by }>(vector),
            ),
        }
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
fn permute_avx2(state: &mut [__m256i; 25], spare: &mut [__m256i; 25]) {
    let mut parity = [_mm256_setzero_si256(); 5];
    for row in state.as_chunks::<5>().0 {
        for x in 0..5 {
            parity[x] = _mm256_xor_si256(parity[x], row[x]);
        }
    }
    let mut a = state;
    let mut out = spare;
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

#[target_feature(enable = "avx2")]
pub(super) fn run(job: impl Job) {
    let swap_middle = |vector| _mm256_permute4x64_epi64::<0b11_01_10_00>(vector);
    let unpack = |a, b| [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)];
    let mut spare = [_mm256_setzero_si256(); 25];
    job.run(Interleaved::<4, _, _, _, _, _> {
        words: [_mm256_setzero_si256(); 25],
        add: |a, b, c| _mm256_xor_si256(_mm256_and_si256(a, b), c),
        unzip: |a, b| {
            let [even, odd] = unpack(a, b);
            [swap_middle(even), swap_middle(odd)]
        },
        zip: |a, b| unpack(swap_middle(a), swap_middle(b)),
        permute: |state: &mut [__m256i; 25]| permute_avx2(state, &mut spare),
    });
}
