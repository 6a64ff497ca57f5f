//! How `recall-v1` uses the 32-bit cells of payloads, key vectors and codebook data.

use crate::cells::{read_term_cell, term_cell};
use slotwise_state::Word;
use std::ops::RangeInclusive;

/// One, for a slot's weight, a relation's weight and the settings.
pub const ONE: i32 = 256;
/// One, for the weight of a token or a bridge.
pub const TERM_ONE: u8 = 64;
/// One step of a key cell's weight: a quarter of a point.
pub const KEY_STEP: i64 = crate::POINT as i64 / 4;
/// What a payload's first cell may add to [`ONE`].
pub const SLOT_WEIGHTS: RangeInclusive<i32> = -ONE / 2..=ONE;
/// The least that a prior can scale a match by.
pub const MIN_PRIOR: i32 = ONE / 8;

/// Operator codes.
pub const SETTINGS: u16 = 1;
pub const BRIDGES: u16 = 2;

/// A query with the term `from` also searches for `to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bridge {
    pub from: u32,
    pub to: u32,
    pub weight: u8,
}

impl Bridge {
    pub fn read([from, to]: [u32; 2]) -> Option<Self> {
        let (from, _) = read_term_cell(from)?;
        let (to, weight) = read_term_cell(to)?;
        Some(Self { from, to, weight })
    }

    pub fn cells(self) -> [u32; 2] {
        [term_cell(self.from, 0), term_cell(self.to, self.weight)]
    }
}

/// Corpus-wide settings, each in 256ths. All zero is plain BM25.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Settings {
    /// The share that a memory gets of the match of those at [`Settings::OFFSETS`] in its thread.
    pub carry: [i32; 4],
    pub length: i32,
    pub recency: i32,
    /// The share of a query's mass that its best score must reach.
    pub floor: i32,
}

impl Settings {
    pub const OFFSETS: [isize; 4] = [-2, -1, 1, 2];
    pub const CARRIES: RangeInclusive<i32> = 0..=ONE;
    pub const PRIORS: RangeInclusive<i32> = -2 * ONE..=2 * ONE;
    pub const FLOORS: RangeInclusive<i32> = 0..=4 * ONE;

    /// `None` if a value is out of its range.
    pub fn read(data: Word) -> Option<Self> {
        let [a, b, c, d, length, recency, floor, spare] = data.cells().map(u32::cast_signed);
        let carry = [a, b, c, d];
        let sound = carry.iter().all(|share| Self::CARRIES.contains(share))
            && [length, recency].iter().all(|prior| Self::PRIORS.contains(prior))
            && Self::FLOORS.contains(&floor)
            && spare == 0;
        sound.then_some(Self { carry, length, recency, floor })
    }

    pub fn word(&self) -> Word {
        let [a, b, c, d] = self.carry;
        Word::from_cells(
            [a, b, c, d, self.length, self.recency, self.floor, 0].map(i32::cast_unsigned),
        )
    }
}
