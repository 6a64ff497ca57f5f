//! Where each region lies, and which bits must be zero.

use crate::{CodebookEntry, Entry, Header, Key, MemorySlot, Relation, TemporalEntry, Word};
use std::{ops::Range, sync::LazyLock};

/// The number of words in a state.
pub const WORD_COUNT: usize = 1024;

/// A run of words with one meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Header,
    Slots,
    Keys,
    Relations,
    Temporal,
    Codebook,
    Reserved,
}

impl Region {
    /// Every region, in the state's order.
    pub const ALL: [Self; 7] = [
        Self::Header,
        Self::Slots,
        Self::Keys,
        Self::Relations,
        Self::Temporal,
        Self::Codebook,
        Self::Reserved,
    ];

    /// The indices of its words.
    pub const fn words(self) -> Range<usize> {
        match self {
            Self::Header => 0..32,
            Self::Slots => 32..384,
            Self::Keys => 384..672,
            Self::Relations => 672..800,
            Self::Temporal => 800..896,
            Self::Codebook => 896..992,
            Self::Reserved => 992..WORD_COUNT,
        }
    }

    /// The words in each of its entries.
    pub const fn entry_words(self) -> usize {
        match self {
            Self::Header => 32,
            Self::Slots | Self::Keys => 8,
            Self::Codebook => 2,
            Self::Relations | Self::Temporal | Self::Reserved => 1,
        }
    }

    /// Its name, for people.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::Slots => "memory slots",
            Self::Keys => "keys",
            Self::Relations => "relations",
            Self::Temporal => "temporal",
            Self::Codebook => "codebook",
            Self::Reserved => "reserved",
        }
    }

    /// The region of a word. Indices past the state count as reserved.
    #[inline]
    pub fn of(index: usize) -> Self {
        Self::ALL.into_iter().find(|region| index < region.words().end).unwrap_or(Self::Reserved)
    }

    /// The region of a word, its entry there, and its place in that entry.
    #[inline]
    pub fn locate(index: usize) -> (Self, usize, usize) {
        let region = Self::of(index);
        let offset = index - region.words().start;
        (region, offset / region.entry_words(), offset % region.entry_words())
    }
}

/// A bit is reserved exactly when no field keeps it, so the masks follow from the entries.
static MASKS: LazyLock<[Word; WORD_COUNT]> = LazyLock::new(|| {
    fn keep<E: Entry>(masks: &mut [Word]) {
        let mut kept = vec![Word::ZERO; E::WORDS];
        E::read(&masks[E::REGION.words()]).write(&mut kept);
        for (mask, kept) in masks[E::REGION.words()].iter_mut().zip(kept.iter().cycle()) {
            *mask = mask.combine(kept, |all, kept| all ^ kept);
        }
    }
    let mut masks = [Word::new([0xFF; 32]); WORD_COUNT];
    keep::<Header>(&mut masks);
    keep::<MemorySlot>(&mut masks);
    keep::<Key>(&mut masks);
    keep::<Relation>(&mut masks);
    keep::<TemporalEntry>(&mut masks);
    keep::<CodebookEntry>(&mut masks);
    masks
});

/// The bits of the word at `index` that must be zero.
#[inline]
pub fn reserved_mask(index: usize) -> Word {
    MASKS.get(index).copied().unwrap_or(Word::new([0xFF; 32]))
}

#[inline]
pub fn reserved_bits(index: usize, word: &Word) -> Word {
    word.combine(&reserved_mask(index), |bits, mask| bits & mask)
}
