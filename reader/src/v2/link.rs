//! How likely a newer memory is to replace an older one: a small learned sum.

use super::features::ONE;
use super::layout::{from_halves, halves};
use slotwise_state::Word;

/// The greatest size of a weight, in 64ths of a doubling of the odds.
const MOST_WEIGHT: i16 = 2048;
/// Certainty, as a chance is worked out. Its root is [`ONE`].
const CERTAIN: i64 = 1 << 20;

/// What is measured about a pair, in the order of the weights.
pub const LINK_INPUTS: [&str; 15] = [
    "bias",
    "lift",
    "spread",
    "gap",
    "shared_of_older",
    "shared_of_newer",
    "opening",
    "change",
    "addition",
    "negation",
    "hedge",
    "question",
    "longer",
    "other_subject",
    "several",
];

pub type LinkInputs = [i16; LINK_INPUTS.len()];

/// One of a state's two links: that for readings with a vector, or that for words alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct LinkWeights {
    pub weights: LinkInputs,
    /// A link this strong, in 1,024ths, casts doubt on the older memory. At 0, none does.
    pub doubt: i16,
}

impl LinkWeights {
    pub fn read(word: Word) -> Self {
        let [weights @ .., doubt] = halves(word);
        Self {
            weights: weights.map(|it| it.clamp(-MOST_WEIGHT, MOST_WEIGHT)),
            doubt: doubt.clamp(0, ONE as i16),
        }
    }

    pub fn word(self) -> Word {
        from_halves(&[&self.weights[..], &[self.doubt]].concat())
    }

    /// The square root of the chance, in 1,024ths. A weak link counts for more that way.
    pub(super) fn root(&self, inputs: &LinkInputs) -> i16 {
        let products = self.weights.iter().zip(inputs).map(|(&a, &b)| i32::from(a) * i32::from(b));
        let doublings = i64::from(products.sum::<i32>() >> 6);
        // 2^-x, in straight lines between the whole numbers.
        let (whole, part) = (doublings.abs() >> 10, doublings.abs() & 1023);
        let lesser = ((2048 - part) << 9) >> whole.min(32);
        let share = if doublings < 0 { lesser } else { CERTAIN };
        (CERTAIN * share / (CERTAIN + lesser)).isqrt() as i16
    }
}

/// Two candidates, by their rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    pub older: usize,
    pub newer: usize,
    pub inputs: LinkInputs,
    pub(super) root: i16,
}

impl Link {
    /// The chance that the newer replaces the older, in 1,024ths.
    pub fn strength(&self) -> i16 {
        ((i32::from(self.root) * i32::from(self.root)) >> 10) as i16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_chance_is_close_to_the_logistic_curves(weight in -2048..=2048i16, input in -4096..=4096i16) {
            let (mut link, mut inputs) = (LinkWeights::default(), LinkInputs::default());
            (link.weights[1], inputs[1]) = (weight, input);
            let exact = 1.0 / (1.0 + (-f64::from(weight) * f64::from(input) / 65536.0).exp2());
            proptest::prop_assert!((f64::from(link.root(&inputs)) / 1024.0 - exact.sqrt()).abs() < 0.016);
        }
    }
}
