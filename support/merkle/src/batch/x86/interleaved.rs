//! Between messages, which lie one after another, and states, which lie word by word.

use crate::Node;
use crate::batch::sponge::{Block, MAX_LANES, PAD_END, PAD_START, RATE, States};
use bytemuck::{Pod, bytes_of, cast_slice, pod_read_unaligned};

const LAST_WORD: usize = RATE / 8 - 1;

/// States in vectors of `LANES` words. The instructions are closures, since those can have a
/// target feature and still be called safely.
pub(super) struct Interleaved<const LANES: usize, V, Add, Unzip, Zip, Permute> {
    pub(super) words: [V; 25],
    /// `(a & b) ^ c`.
    pub(super) add: Add,
    /// The even words of two vectors, and the odd; and the reverse of that.
    pub(super) unzip: Unzip,
    pub(super) zip: Zip,
    pub(super) permute: Permute,
}

impl<const LANES: usize, V, Add, Unzip, Zip, Permute>
    Interleaved<LANES, V, Add, Unzip, Zip, Permute>
where
    V: Pod,
    Unzip: Fn(V, V) -> [V; 2],
    Zip: Fn(V, V) -> [V; 2],
{
    #[inline(always)]
    fn vector(word: impl Fn(usize) -> u64) -> V {
        pod_read_unaligned(cast_slice(&std::array::from_fn::<u64, LANES, _>(word)))
    }

    /// From the first `words` vectors, which hold that many words of each lane in turn, to a vector for each word.
    #[inline(always)]
    fn by_word(&self, mut vectors: [V; 8], words: usize) -> [V; 8] {
        for _ in 0..words.ilog2() {
            let before = vectors;
            for at in 0..words / 2 {
                [vectors[at], vectors[words / 2 + at]] =
                    (self.unzip)(before[2 * at], before[2 * at + 1]);
            }
        }
        vectors
    }

    #[inline(always)]
    fn hashes(&self, words: &[V; 25]) -> [Node; MAX_LANES] {
        let [a, b] = (self.zip)(words[0], words[2]);
        let [c, d] = (self.zip)(words[1], words[3]);
        let mut hashes = [Node::default(); MAX_LANES];
        hashes[..LANES]
            .as_flattened_mut()
            .copy_from_slice(bytes_of(&[(self.zip)(a, c), (self.zip)(b, d)]));
        hashes
    }
}

impl<const LANES: usize, V, Add, Unzip, Zip, Permute> States
    for Interleaved<LANES, V, Add, Unzip, Zip, Permute>
where
    V: Pod,
    Add: Fn(V, V, V) -> V,
    Unzip: Fn(V, V) -> [V; 2],
    Zip: Fn(V, V) -> [V; 2],
    Permute: FnMut(&mut [V; 25]),
{
    const LANES: usize = LANES;

    #[inline(always)]
    fn absorb(&mut self, blocks: [&Block; MAX_LANES], is_new: [bool; MAX_LANES]) {
        let mut added = [V::zeroed(); 25];
        for first in (0..LAST_WORD / LANES).map(|tile| tile * LANES) {
            let mut rows = [V::zeroed(); 8];
            for lane in 0..LANES {
                rows[lane] = pod_read_unaligned(&blocks[lane][8 * first..][..8 * LANES]);
            }
            added[first..][..LANES].copy_from_slice(&self.by_word(rows, LANES)[..LANES]);
        }
        added[LAST_WORD] = Self::vector(|lane| pod_read_unaligned(&blocks[lane][8 * LAST_WORD..]));
        let kept = Self::vector(|lane| u64::from(is_new[lane]).wrapping_sub(1));
        for (word, added) in self.words.iter_mut().zip(added) {
            *word = (self.add)(*word, kept, added);
        }
        (self.permute)(&mut self.words);
    }

    #[inline(always)]
    fn squeeze(&self) -> [Node; MAX_LANES] {
        self.hashes(&self.words)
    }

    #[inline(always)]
    fn hash_short<const LENGTH: usize>(&mut self, messages: &[[u8; LENGTH]]) -> [Node; MAX_LANES] {
        let bytes = messages[..LANES].as_flattened();
        let mut rows = [V::zeroed(); 8];
        let mut words = [V::zeroed(); 25];
        for (row, bytes) in rows.iter_mut().zip(bytes.chunks_exact(8 * LANES)) {
            *row = pod_read_unaligned(bytes);
        }
        words[..8].copy_from_slice(&self.by_word(rows, LENGTH / 8));
        words[LENGTH / 8] = Self::vector(|_| PAD_START.into());
        words[LAST_WORD] = Self::vector(|_| u64::from(PAD_END) << 56);
        (self.permute)(&mut words);
        self.hashes(&words)
    }
}
