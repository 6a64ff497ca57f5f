//! BM25 with k1 = 1.2 and b = 0.75, in units of 2^-16.

const LN_2: u64 = 45_426;

/// The binary logarithm, one fractional bit for each squaring.
fn log2(value: u64) -> u64 {
    let whole = value.ilog2();
    let mut mantissa = (u128::from(value) << 32) >> whole;
    (0..16).fold(u64::from(whole), |bits, _| {
        mantissa = (mantissa * mantissa) >> 32;
        let bit = mantissa >> 33;
        mantissa >>= bit;
        bits << 1 | bit as u64
    })
}

/// ln(1 + (n - df + 0.5) / (df + 0.5)), which is ln((2n + 2) / (2df + 1)).
pub(crate) fn idf(memories: usize, containing: usize) -> u32 {
    ((log2(2 * memories as u64 + 2).saturating_sub(log2(2 * containing as u64 + 1)) * LN_2) >> 16)
        as u32
}

/// What one term adds to one memory's match. At least 1, so that a match is never lost.
pub(crate) fn impact(idf: u32, count: u32, length: u32, memories: usize, total_length: u64) -> u32 {
    let count = u128::from(count);
    let total = u128::from(total_length);
    let saturation = (10 * count + 3) * total + 9 * u128::from(length) * memories as u128;
    ((u128::from(idf) * 22 * count * total / saturation) as u32).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_is_close_to_floating_point(
            n in 1..1_000_000usize, share in 0.0..1.0, count in 1..50u32, length in 1..500u32, mean in 1..300u64,
        ) {
            let df = 1 + (share * n as f64) as usize;
            let (tf, ratio) = (f64::from(count), f64::from(length) / mean as f64);
            let exact = (1.0 + ((n - df) as f64 + 0.5) / (df as f64 + 0.5)).ln() * tf * 2.2
                / (tf + 1.2 * (0.25 + 0.75 * ratio));
            let ours = f64::from(impact(idf(n, df), count, length, n, mean * n as u64)) / 65536.0;
            prop_assert!((ours - exact).abs() < 2e-4, "{ours} against {exact}");
        }
    }
}
