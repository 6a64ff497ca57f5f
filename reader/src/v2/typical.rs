//! What cosine is typical among some memories. An encoder has a level and a scale of its own, so
//! only the distance from that means anything.

use super::Edition;
use super::features::{ONE, share};

/// Fewer values than this say too little, so they are made up to it with values of the unrelated.
const ENOUGH: usize = 32;
/// With fewer, all may be related, so the unrelated are taken to be at 0.
const FEW: usize = 8;
const LEAST_DEVIATION: i64 = 16;
const LEAST_DEVIATION_OF_FEW: i64 = 64;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Typical {
    mean: i64,
    deviation: i64,
}

impl Typical {
    pub(super) fn of(cosines: &[i16], edition: Edition) -> Self {
        let (mut sum, mut squares) = cosines.iter().fold((0, 0), |(sum, squares), &c| {
            (sum + i64::from(c), squares + i64::from(i32::from(c) * i32::from(c)))
        });
        let mut count = cosines.len();
        let least = match (edition, count) {
            (Edition::V2, _) => 0,
            (_, ..FEW) => LEAST_DEVIATION_OF_FEW,
            _ => LEAST_DEVIATION,
        };
        if edition >= Edition::V3 && count < ENOUGH {
            let mut sorted = cosines.to_vec();
            sorted.sort_unstable();
            let unrelated = if count < FEW { 0 } else { i64::from(sorted[count / 4]) };
            let added = (ENOUGH - count) as i64;
            (sum, squares, count) =
                (sum + added * unrelated, squares + added * unrelated.pow(2), ENOUGH);
        }
        let mean = sum / count as i64;
        Self { mean, deviation: (squares / count as i64 - mean * mean).max(0).isqrt().max(least) }
    }

    /// Half a deviation above the mean.
    pub(super) fn leaning(self) -> i16 {
        (self.mean + self.deviation / 2) as i16
    }

    /// In fifths of a deviation.
    pub(super) fn spread(self, cosine: i16) -> i64 {
        share(i64::from(cosine) - self.mean, 5 * self.deviation)
    }

    /// The cosine that has this lift.
    pub(super) fn at_lift(self, lift: i64) -> i16 {
        (self.mean + (i64::from(ONE) - self.mean) * lift / i64::from(ONE)) as i16
    }

    /// How much of the way it has come from the mean to a cosine of one.
    pub(super) fn lift(self, cosine: i16) -> i64 {
        share(i64::from(cosine) - self.mean, (i64::from(ONE) - self.mean).max(1))
    }
}
