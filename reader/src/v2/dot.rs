//! Dot products of byte vectors, on the widest instructions that the processor has.

/// Vectors are padded with zeros to a multiple of this.
pub(super) const LANES: usize = 64;

/// `2^26 / |v|`, or 0 for the zero vector.
pub(super) fn inverse_length(vector: &[i8]) -> u32 {
    let of_run = |run: &[i8]| run.iter().map(|&x| i32::from(x) * i32::from(x)).sum::<i32>() as u64;
    let squares: u64 = vector.chunks(1 << 16).map(of_run).sum();
    (1u64 << 30).checked_div((squares << 8).isqrt()).unwrap_or(0) as u32
}

/// A cosine in 1,024ths, rounded down.
#[inline(always)]
pub(super) fn cosine(dot: i32, a: u32, b: u32) -> i16 {
    (i64::from(dot).wrapping_mul(a.into()).wrapping_mul(b.into()) >> 42) as i16
}

/// A bit for each number that passes a test, in as many words as the padded vector needs.
pub(super) fn signs(vector: &[i8], test: impl Fn(i8) -> bool) -> impl Iterator<Item = u64> {
    vector.chunks(LANES).map(move |run| {
        run.iter().rev().fold(0, |bits, &number| bits << 1 | u64::from(test(number)))
    })
}

/// The signs of a vector's larger numbers. A small number's sign is little more than noise.
pub(super) struct Signs {
    /// For each word, the bits of the numbers above zero, and of those that count.
    words: Vec<[u64; 2]>,
}

impl Signs {
    /// A number counts if its size is over half of the mean of those that are not zero.
    pub(super) fn new(vector: &[i8]) -> Self {
        let sum: i32 = vector.iter().map(|&number| i32::from(number).abs()).sum();
        let count = vector.iter().filter(|&&number| number != 0).count() as i32;
        let least = (sum / (2 * count).max(1)) as u8;
        let counted = signs(vector, |number| number.unsigned_abs() > least);
        Self { words: signs(vector, |number| number > 0).zip(counted).map(Into::into).collect() }
    }

    /// These bits, of which every one counts.
    pub(super) fn all(bits: &[u64]) -> Self {
        Self { words: bits.iter().map(|&bits| [bits, u64::MAX]).collect() }
    }
}

/// How many of the signs that count a row has.
#[inline(always)]
fn agreement(signs: &[[u64; 2]], row: &[u64]) -> i16 {
    let each = signs.iter().zip(row);
    each.map(|([own, counted], other)| (!(own ^ other) & counted).count_ones()).sum::<u32>() as i16
}

/// One vector, made ready to meet many.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Widened {
    values: Vec<i16>,
    bytes: Vec<i8>,
    pub(super) inverse_length: u32,
}

impl Widened {
    pub(super) fn signs(&self) -> Signs {
        Signs::new(&self.bytes)
    }

    pub fn new(vector: &[i8]) -> Self {
        let mut bytes = vector.to_vec();
        bytes.resize(vector.len().next_multiple_of(LANES), 0);
        let values = bytes.iter().map(|&x| i16::from(x)).collect();
        Self { values, bytes, inverse_length: inverse_length(vector) }
    }
}

/// A set of instructions. Every one gives the same products.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backend(Instructions);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Instructions {
    /// Whatever the compiler's target has: SSE2 on x86-64, NEON on Arm.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Backend {
    /// Those that this processor has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        let all = [
            Some(Instructions::Portable),
            #[cfg(target_arch = "x86_64")]
            has_avx2.then_some(Instructions::Avx2),
            #[cfg(target_arch = "x86_64")]
            (has_avx2 && is_x86_feature_detected!("avx512vnni")).then_some(Instructions::Avx512),
        ];
        all.into_iter().flatten().map(Self)
    }

    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self(Instructions::Portable))
    }

    /// Gives the product of the probe with each row, as far as both reach. A row's length must be
    /// a multiple of 64.
    #[allow(unsafe_code)]
    pub fn dots<'a>(
        self,
        probe: &Widened,
        rows: impl Iterator<Item = &'a [i8]>,
        mut emit: impl FnMut(i32),
    ) {
        match self.0 {
            Instructions::Portable => rows.for_each(|row| emit(portable(&probe.values, row))),
            // SAFETY: `available` is the only source of this variant, and it detected AVX2.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { x86::avx2(&probe.values, rows, emit) },
            // SAFETY: as above, for AVX-512 VNNI.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512 => unsafe { x86::avx512(&probe.bytes, rows, emit) },
        }
    }
}

impl Backend {
    /// For each row of sign bits, how many of these signs it has.
    #[allow(unsafe_code)]
    pub(super) fn agreements<'a>(
        self,
        signs: &Signs,
        rows: impl ExactSizeIterator<Item = &'a [u64]>,
    ) -> Vec<i16> {
        let mut counts = Vec::with_capacity(rows.len());
        match self.0 {
            Instructions::Portable => counts.extend(rows.map(|row| agreement(&signs.words, row))),
            // SAFETY: `available` detected AVX2 and the instruction that counts bits, for both.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 | Instructions::Avx512 => unsafe {
                x86::agreements(signs, rows, &mut counts)
            },
        }
        counts
    }
}

fn portable(probe: &[i16], row: &[i8]) -> i32 {
    probe
        .iter()
        .zip(row)
        .fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{LANES, Signs, agreement};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// Counts the bits of four words at a time, by a table of each half of a byte.
    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn agreements<'a>(
        signs: &Signs,
        rows: impl Iterator<Item = &'a [u64]>,
        counts: &mut Vec<i16>,
    ) {
        let table: [u8; 32] = std::array::from_fn(|at| (at % 16).count_ones() as u8);
        let (table, low) = (cast(table), _mm256_set1_epi8(15));
        let (fours, rest) = signs.words.as_chunks::<4>();
        let wide = |four: &[[u64; 2]; 4]| [0, 1].map(|side| cast(four.map(|word| word[side])));
        let fours: Vec<[__m256i; 2]> = fours.iter().map(wide).collect();
        for row in rows {
            let mut sums = _mm256_setzero_si256();
            for (&[own, counted], other) in fours.iter().zip(row.as_chunks::<4>().0) {
                let bits = _mm256_andnot_si256(_mm256_xor_si256(own, cast(*other)), counted);
                let count = |half| _mm256_shuffle_epi8(table, _mm256_and_si256(half, low));
                let bytes = _mm256_add_epi8(count(bits), count(_mm256_srli_epi16::<4>(bits)));
                sums = _mm256_add_epi64(sums, _mm256_sad_epu8(bytes, _mm256_setzero_si256()));
            }
            let tail = agreement(rest, row.get(4 * fours.len()..).unwrap_or_default());
            counts.push(cast::<_, [i64; 4]>(sums).into_iter().sum::<i64>() as i16 + tail);
        }
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn avx2<'a>(
        probe: &[i16],
        rows: impl Iterator<Item = &'a [i8]>,
        mut emit: impl FnMut(i32),
    ) {
        for row in rows {
            let mut sums = _mm256_setzero_si256();
            for (a, b) in probe.as_chunks::<LANES>().0.iter().zip(row.as_chunks::<LANES>().0) {
                let (a, b): ([__m256i; 4], [__m128i; 4]) = (cast(*a), cast(*b));
                let part = |at: usize| _mm256_madd_epi16(a[at], _mm256_cvtepi8_epi16(b[at]));
                let pair = |at: usize| _mm256_add_epi32(part(at), part(at + 1));
                sums = _mm256_add_epi32(sums, _mm256_add_epi32(pair(0), pair(2)));
            }
            emit(cast::<_, [i32; 8]>(sums).into_iter().fold(0, i32::wrapping_add));
        }
    }

    /// The instruction wants one side unsigned, so each row gets 128 added, which is then taken off.
    #[target_feature(enable = "avx512vnni")]
    pub(super) fn avx512<'a>(
        probe: &[i8],
        rows: impl Iterator<Item = &'a [i8]>,
        mut emit: impl FnMut(i32),
    ) {
        let probe = probe.as_chunks::<64>().0;
        let top_bits = _mm512_set1_epi8(i8::MIN);
        let mut length = 0;
        let mut added = 0;
        for row in rows {
            let row = row.as_chunks::<64>().0;
            if row.len() != length {
                let reached = probe[..row.len().min(probe.len())].as_flattened();
                let sum = reached.iter().map(|&x| i32::from(x)).sum::<i32>();
                length = row.len();
                added = sum.wrapping_mul(128);
            }
            let mut sums = _mm512_setzero_si512();
            for (a, b) in probe.iter().zip(row) {
                sums = _mm512_dpbusd_epi32(sums, _mm512_xor_si512(cast(*b), top_bits), cast(*a));
            }
            emit(_mm512_reduce_add_epi32(sums).wrapping_sub(added));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn every_backend_gives_the_plain_product_and_a_close_cosine(pairs in vec(any::<(i8, i8)>(), 8..500)) {
            let (a, mut b): (Vec<i8>, Vec<i8>) = pairs.iter().copied().unzip();
            let product = |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>();
            b.resize(a.len().next_multiple_of(LANES), 0);
            let sizes = Vec::from_iter(a.iter().map(|&x| usize::from(x.unsigned_abs())).filter(|&size| size > 0));
            let counts = |x: i8| 2 * usize::from(x.unsigned_abs()) * sizes.len() > sizes.iter().sum();
            let agreeing = pairs.iter().filter(|&&(a, b)| counts(a) && (a > 0) == (b > 0)).count();
            for backend in Backend::available() {
                let mut found = Vec::new();
                backend.dots(&Widened::new(&a), [&b[..]].into_iter(), |dot| found.push(dot));
                prop_assert_eq!(found, [product(&a, &b)]);
                let row = Vec::from_iter(signs(&b, |number| number > 0));
                prop_assert_eq!(backend.agreements(&Signs::new(&a), [&row[..]].into_iter()), [agreeing as i16]);
            }
            let exact = f64::from(product(&a, &b)) / (f64::from(product(&a, &a)) * f64::from(product(&b, &b))).sqrt();
            let ours = cosine(product(&a, &b), inverse_length(&a), inverse_length(&b));
            prop_assert!((f64::from(ours) - 1024.0 * exact).abs() < 2.5);
        }
    }
}
