//! Words that say how a memory or a query stands in time. They are in the state, so they can be
//! mined for any language.

use super::terms;
use crate::terms::hash;
use rustc_hash::FxHashMap;

/// The cues that the starter has: on each line a kind, and then words or pairs of words.
const STARTER_CUES: &str = include_str!("../../words/cues.txt");
/// A longer text holds cues of every kind, and many facts. It has no cues and no links.
pub(super) const SHORT_TERMS: usize = 96;
const SIEVE_WORDS: usize = 256;

/// A kind of cue. Its number is its bit in a cell's low byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// "now", "no longer"
    Change,
    /// "also", "another"
    Addition,
    /// "not", "never"
    Negation,
    /// "maybe", "would", "years ago": it does not say how things stand
    Hedge,
    /// In a query: "what are", "all"
    Several,
    /// In a query: "before", "previous"
    Past,
    /// In a query: "last", "latest"
    Latest,
    /// "remember", "again": it adds nothing to a fact
    Filler,
}

impl Cue {
    pub const ALL: [Self; 8] = [
        Self::Change,
        Self::Addition,
        Self::Negation,
        Self::Hedge,
        Self::Several,
        Self::Past,
        Self::Latest,
        Self::Filler,
    ];

    pub fn name(self) -> &'static str {
        ["change", "addition", "negation", "hedge", "several", "past", "latest", "filler"]
            [self as usize]
    }

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn is_in(self, kinds: u8) -> bool {
        kinds & self.bit() != 0
    }
}

/// The hash by which a cue names two terms that follow one another.
fn pair_hash(first: u32, second: u32) -> u32 {
    ((31 * first + second) & 0xFF_FFFF).max(1)
}

/// The hash of each term of a text, and of each pair of them.
pub(super) fn cue_hashes(terms: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    let mut last = None;
    terms
        .flat_map(move |term| [Some(term), last.replace(term).map(|last| pair_hash(last, term))])
        .flatten()
}

/// The hash by which a cue names one word, or two. `None` for any other text.
pub fn hash_of_cue(text: &str) -> Option<u32> {
    match Vec::from_iter(terms::pieces(text).iter().map(|term| hash(term)))[..] {
        [only] => Some(only),
        [first, second] => Some(pair_hash(first, second)),
        _ => None,
    }
}

/// Each cue that the starter is made with, and its words.
pub fn starter_cues() -> impl Iterator<Item = (Cue, &'static str)> {
    let lines = STARTER_CUES.lines().filter_map(|line| line.split_once(": "));
    lines.flat_map(|(name, words)| {
        let kind = Cue::ALL.into_iter().find(|kind| kind.name() == name);
        words.split(", ").filter_map(move |words| Some((kind?, words)))
    })
}

/// By hash, the kinds of a state's cues.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Cues {
    pub kinds: FxHashMap<u32, u8>,
    /// A bit for the low bits of each hash, since most terms are no cue. Empty if none is.
    sieve: Vec<u64>,
}

impl Cues {
    /// Two cells with one hash give it the kinds of both.
    pub(super) fn new(cells: impl Iterator<Item = (u32, u8)>) -> Self {
        let mut cues = Self::default();
        for (hash, kinds) in cells.filter(|cell| cell.1 != 0) {
            *cues.kinds.entry(hash).or_default() |= kinds;
            cues.sieve.resize(SIEVE_WORDS, 0);
            cues.sieve[hash as usize / 64 % SIEVE_WORDS] |= 1 << (hash % 64);
        }
        cues
    }

    #[inline]
    pub fn of(&self, hash: u32) -> u8 {
        match self.sieve.get(hash as usize / 64 % SIEVE_WORDS) {
            Some(bits) if bits >> (hash % 64) & 1 == 1 => {
                self.kinds.get(&hash).copied().unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// The kinds that a text has, given the hashes of its terms in order.
    pub(super) fn in_text(&self, terms: impl ExactSizeIterator<Item = u32>) -> u8 {
        if terms.len() > SHORT_TERMS {
            return 0;
        }
        cue_hashes(terms).fold(0, |kinds, hash| kinds | self.of(hash))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_the_starters_cues_is_one_term_or_two() {
        assert_eq!(starter_cues().count(), STARTER_CUES.split([',', ':']).count() - 1);
        assert_eq!(Vec::from_iter(starter_cues().filter(|cue| hash_of_cue(cue.1).is_none())), []);
    }
}
