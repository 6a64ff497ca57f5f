//! A 256-bit word and its bit fields.

use ark_ff::BigInt;

/// A plain integer. A field element would be reduced modulo its prime, and lose bits.
type U256 = BigInt<4>;

slotwise_merkle::hex_type!(
    /// One of the state's words, kept as the big-endian bytes that are hashed.
    pub Word, 32
);

impl Word {
    /// All bits clear.
    pub const ZERO: Self = Self([0; 32]);

    /// Bits `high` down to `low`; bit 255 is the word's highest.
    ///
    /// # Panics
    /// If the field is empty, wider than 128 bits or outside the word.
    #[inline]
    pub fn bits(&self, high: usize, low: usize) -> u128 {
        let mask = field_mask(high, low);
        narrow(self.to_integer() >> low as u32) & mask
    }

    /// Writes as many of the low bits of `value` as fit. Panics as [`Word::bits`] does.
    #[inline]
    pub(crate) fn set_bits(&mut self, high: usize, low: usize, value: u128) {
        let changed = (self.bits(high, low) ^ value) & field_mask(high, low);
        *self = Self::from_integer(self.to_integer() ^ (widen(changed) << low as u32));
    }

    #[inline]
    fn to_integer(self) -> U256 {
        let limbs = self.0.as_chunks().0;
        BigInt(std::array::from_fn(|index| u64::from_be_bytes(limbs[3 - index])))
    }

    #[inline]
    fn from_integer(BigInt(limbs): U256) -> Self {
        let mut bytes = [0; 32];
        for (chunk, limb) in bytes.as_chunks_mut().0.iter_mut().rev().zip(limbs) {
            *chunk = limb.to_be_bytes();
        }
        Self(bytes)
    }

    /// The word as eight 32-bit cells, highest first.
    pub fn cells(&self) -> [u32; 8] {
        let cells = self.0.as_chunks().0;
        std::array::from_fn(|index| u32::from_be_bytes(cells[index]))
    }

    /// The inverse of [`Word::cells`].
    pub fn from_cells(cells: [u32; 8]) -> Self {
        Self(std::array::from_fn(|index| cells[index / 4].to_be_bytes()[index % 4]))
    }

    #[inline]
    pub(crate) fn combine(&self, other: &Self, operation: impl Fn(u8, u8) -> u8) -> Self {
        Self(std::array::from_fn(|index| operation(self.0[index], other.0[index])))
    }
}

/// As many low bits as the field is wide. It checks the field, since `BigInt`'s shifts never panic.
#[inline]
fn field_mask(high: usize, low: usize) -> u128 {
    assert!(low <= high && high < 256 && high - low < 128, "no field has bits {high} to {low}");
    u128::MAX >> (127 - (high - low))
}

#[inline]
fn widen(value: u128) -> U256 {
    BigInt([value as u64, (value >> 64) as u64, 0, 0])
}

#[inline]
fn narrow(BigInt([low, high, ..]): U256) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::panic::catch_unwind;

    fn every_field() -> impl Iterator<Item = (usize, usize)> {
        (0..256).flat_map(|low| (low..256).take(128).map(move |high| (high, low)))
    }

    fn read_bit_by_bit(bytes: [u8; 32], high: usize, low: usize) -> u128 {
        let bit = |place: usize| u128::from(bytes[31 - place / 8] >> (place % 8) & 1);
        (low..=high).map(|place| bit(place) << (place - low)).sum()
    }

    fn write_bit_by_bit(mut bytes: [u8; 32], high: usize, low: usize, value: u128) -> [u8; 32] {
        for place in low..=high {
            let byte = &mut bytes[31 - place / 8];
            let bit = 1 << (place % 8);
            *byte = if value >> (place - low) & 1 == 1 { *byte | bit } else { *byte & !bit };
        }
        bytes
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]

        #[test]
        fn every_field_reads_as_it_does_bit_by_bit(bytes: [u8; 32]) {
            for (high, low) in every_field() {
                let expected = read_bit_by_bit(bytes, high, low);
                prop_assert_eq!(Word(bytes).bits(high, low), expected, "{}:{}", high, low);
            }
        }

        #[test]
        fn every_field_writes_as_it_does_bit_by_bit(bytes: [u8; 32], value: u128) {
            for (high, low) in every_field() {
                let mut word = Word(bytes);
                word.set_bits(high, low, value);
                let expected = Word(write_bit_by_bit(bytes, high, low, value));
                prop_assert_eq!(word, expected, "{}:{}", high, low);
            }
        }
    }

    #[test]
    fn a_field_that_is_empty_too_wide_or_outside_the_word_panics() {
        for (high, low) in [(6, 7), (0, 255), (128, 0), (255, 127), (256, 250), (300, 300)] {
            assert!(catch_unwind(|| Word::ZERO.bits(high, low)).is_err(), "{high}:{low}");
            let write = || Word::default().set_bits(high, low, 0);
            assert!(catch_unwind(write).is_err(), "{high}:{low}");
        }
    }
}
