//! Two states on the same questions: the gain, and how likely chance alone is to give it.

use crate::metric::{FULL, round_ppm};
use slotwise_corpus::Family;

/// Certainty, as a chance is counted.
pub(super) const CERTAIN: u64 = 1_000_000_000;
/// A family's fall is clear if it is at least a hundredth, and chance gives it once in twenty.
const SLIGHT_FALL_PPM: i64 = 10_000;
const FALL_CHANCE: u64 = CERTAIN / 20;
/// So is a fall of a quarter that loses more than one whole answer, which is all that a small
/// family can show.
const STEEP_FALL_PPM: i64 = 250_000;

/// What one probe's value gained. Probes that ask one question have one `question`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Difference {
    pub(super) family: Family,
    pub(super) question: usize,
    pub(super) gain: i64,
}

/// Each question's part in a change of score, in units of 10^-12.
#[derive(Debug)]
pub(super) struct Paired(Vec<i64>);

impl Paired {
    /// As in the score, each family has the same weight.
    pub(super) fn of(differences: impl Iterator<Item = Difference> + Clone) -> Self {
        let mut sizes = [0; 3];
        for difference in differences.clone() {
            sizes[difference.family as usize] += 1;
        }
        let families = sizes.iter().filter(|&&size| size > 0).count() as i64;
        let mut parts = Vec::new();
        for Difference { family, question, gain } in differences {
            parts.resize(parts.len().max(question + 1), 0);
            parts[question] += gain * 1000 / (sizes[family as usize] * families);
        }
        parts.retain(|&part| part != 0);
        Self(parts)
    }

    pub(super) fn gain_ppm(&self) -> i64 {
        round_ppm(self.0.iter().sum())
    }

    /// The gain less one standard error.
    pub(super) fn lower_bound_ppm(&self) -> i64 {
        let squares = self.0.iter().map(|&part| u128::from(part.unsigned_abs()).pow(2));
        round_ppm(self.0.iter().sum::<i64>() - squares.sum::<u128>().isqrt() as i64)
    }

    /// The share of all ways to flip the parts' signs that gain as much, out of [`CERTAIN`].
    pub(super) fn chance(&self) -> u64 {
        sign_flip(&self.0)
    }

    /// The fall in ppm, if it is clear. `probes` is how many the parts came from.
    pub(super) fn clear_fall(&self, probes: usize) -> Option<i64> {
        let fall = -self.gain_ppm();
        let is_steep = fall >= STEEP_FALL_PPM && fall * probes as i64 > (FULL / 1000) as i64;
        if is_steep { Some(fall) } else { self.sure_fall(SLIGHT_FALL_PPM, FALL_CHANCE) }
    }

    /// The fall in ppm, if it is at least this great and noise gives it no more often than this.
    pub(super) fn sure_fall(&self, least_ppm: i64, chance: u64) -> Option<i64> {
        let is_sure = || sign_flip(&Vec::from_iter(self.0.iter().map(|part| -part))) <= chance;
        Some(-self.gain_ppm()).filter(|&fall| fall >= least_ppm && is_sure())
    }
}

/// Sizes are rounded up to whole steps, which treats both signs alike and so keeps the test exact.
fn in_steps(parts: &[i64]) -> Vec<i64> {
    let count = parts.len().max(1) as u64;
    let steps = count * ((1 << 15) / count).clamp(2, 32);
    let step = (parts.iter().map(|part| part.unsigned_abs()).sum::<u64>() / steps).max(1);
    parts.iter().map(|part| part.signum() * part.unsigned_abs().div_ceil(step) as i64).collect()
}

/// A way gains as much if what it makes negative is no more than what is negative now.
fn sign_flip(parts: &[i64]) -> u64 {
    const WHOLE: u64 = 1 << 62;
    let parts = in_steps(parts);
    let lost = parts.iter().map(|&part| (-part).max(0) as usize).sum::<usize>();
    // By the size of what is negative, the share of the ways so far.
    let mut ways = vec![0; lost + 1];
    ways[0] = WHOLE;
    let mut next = ways.clone();
    for size in parts.iter().map(|part| (part.unsigned_abs() as usize).min(lost + 1)) {
        for (next, kept) in next.iter_mut().zip(&ways[..size]) {
            *next = kept / 2;
        }
        for ((next, kept), flipped) in next[size..].iter_mut().zip(&ways[size..]).zip(&ways) {
            *next = (kept + flipped) / 2;
        }
        std::mem::swap(&mut ways, &mut next);
    }
    let share = u128::from(ways.iter().sum::<u64>()) * u128::from(CERTAIN);
    (share.div_ceil(WHOLE.into()) as u64).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn paired(gains: &[(Family, i64)]) -> Paired {
        let each = gains.iter().enumerate();
        Paired::of(each.map(|(question, &(family, ppm))| Difference {
            family,
            question,
            gain: 1000 * ppm,
        }))
    }

    #[test]
    fn a_few_changed_probes_prove_little_however_much_they_gain() {
        let chance = |wins: usize| {
            let gain = |at| (Family::LongHorizon, if at < wins { 1_000_000 } else { 0 });
            paired(&Vec::from_iter((0..200).map(gain))).chance()
        };
        assert_eq!([0, 1, 2, 5].map(chance), [CERTAIN, CERTAIN / 2, CERTAIN / 4, CERTAIN / 32]);
    }

    #[test]
    fn copies_of_a_question_count_as_one() {
        let copy = Difference { family: Family::Temporal, question: 0, gain: 5000 };
        assert_eq!(Paired::of([copy; 9].into_iter()).chance(), CERTAIN / 2);
    }

    #[test]
    fn a_fall_is_clear_if_it_is_sure_or_steep() {
        let fall = |each: &[i64], probes: usize| {
            let gain = |at: usize| (Family::Temporal, each.get(at).copied().unwrap_or(0));
            paired(&Vec::from_iter((0..probes).map(gain))).clear_fall(probes)
        };
        assert_eq!(fall(&[-400_000; 5], 100), Some(20_000));
        assert_eq!(fall(&[-400_000; 4], 100), None);
        assert_eq!(fall(&[-10_000; 50], 100), None);
        assert_eq!(fall(&[-1_000_000; 2], 4), Some(500_000));
        assert_eq!(fall(&[-1_000_000], 2), None);
    }

    proptest! {
        #[test]
        fn the_chance_is_that_of_trying_every_flip(parts in proptest::collection::vec(-999..999i64, 0..12)) {
            let parts = Vec::from_iter(parts.into_iter().filter(|&part| part != 0));
            let steps = in_steps(&parts);
            let flipped = |way: u32| {
                steps.iter().zip(0..).map(|(&part, at)| if way >> at & 1 == 1 { -part } else { part }).sum::<i64>()
            };
            let ways = 1 << parts.len();
            let as_good = (0..ways).filter(|&way| flipped(way) >= flipped(0)).count() as u64;
            prop_assert_eq!(sign_flip(&parts), (as_good * CERTAIN).div_ceil(ways.into()));
        }
    }
}
