//! The 1,024 words without their tree: cheap to copy and edit.

use crate::layout::reserved_bits;
use crate::{Entry, Header, StateError, WORD_COUNT, Word};

pub(crate) const PACKED_BYTES: usize = 32 * WORD_COUNT;

/// The words of a state. Indexing past 1,023, or past a region's last entry, panics.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Words(Box<[Word; WORD_COUNT]>);

impl Words {
    /// Every word zero.
    pub fn zero() -> Self {
        Self(Box::new([Word::ZERO; WORD_COUNT]))
    }

    /// The words that every chain starts from.
    pub fn genesis() -> Self {
        let header = Header {
            magic: 0xC07E,
            word_count: WORD_COUNT as u16,
            genesis: true,
            snapshot_interval: 100,
            ..Header::default()
        };
        let mut words = Self::zero();
        words.set_entry(0, &header);
        words
    }

    /// Reads exactly 32,768 bytes.
    pub fn unpack(bytes: &[u8]) -> Result<Self, StateError> {
        if bytes.len() != PACKED_BYTES {
            return Err(StateError::WrongLength(bytes.len()));
        }
        let words = bytes.as_chunks().0;
        Ok(Self(Box::new(std::array::from_fn(|index| Word::new(words[index])))))
    }

    /// The 32,768 packed bytes.
    pub fn pack(&self) -> Vec<u8> {
        self.0.iter().flat_map(Word::as_bytes).copied().collect()
    }

    /// All of the words.
    #[inline]
    pub fn as_slice(&self) -> &[Word] {
        &self.0[..]
    }

    /// Decodes one entry of a region.
    #[inline]
    pub fn entry<E: Entry>(&self, number: usize) -> E {
        E::read(&self.0[E::REGION.words()][number * E::WORDS..])
    }

    /// Decodes every entry of a region, empty ones too.
    pub fn entries<E: Entry>(&self) -> impl Iterator<Item = E> {
        self.0[E::REGION.words()].chunks(E::WORDS).map(E::read)
    }

    /// Replaces one entry of a region, and clears its reserved bits.
    pub fn set_entry<E: Entry>(&mut self, number: usize, entry: &E) {
        let words = &mut self.0[E::REGION.words()][number * E::WORDS..][..E::WORDS];
        words.fill(Word::ZERO);
        entry.write(words);
    }

    /// The indices of the words that have a reserved bit set.
    pub fn reserved_violations(&self) -> impl Iterator<Item = usize> {
        (0..WORD_COUNT).filter(|&index| reserved_bits(index, &self[index]) != Word::ZERO)
    }

    /// The words of `other` that differ from these, by index.
    pub fn changes_to<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, Word)> + 'a {
        (0..WORD_COUNT).filter(|&i| self[i] != other[i]).map(|i| (i, other[i]))
    }
}

impl std::ops::Index<usize> for Words {
    type Output = Word;

    #[inline]
    fn index(&self, index: usize) -> &Word {
        &self.0[index]
    }
}

impl std::ops::IndexMut<usize> for Words {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Word {
        &mut self.0[index]
    }
}
