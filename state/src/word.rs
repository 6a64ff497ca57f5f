//! A 256-bit word and its bit fields.

use bitvec::prelude::*;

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
        self.0.view_bits::<Msb0>()[255 - high..=255 - low].load_be()
    }

    pub(crate) fn set_bits(&mut self, high: usize, low: usize, value: u128) {
        self.0.view_bits_mut::<Msb0>()[255 - high..=255 - low].store_be(value);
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
