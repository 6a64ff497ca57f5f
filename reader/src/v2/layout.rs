//! Where each part of a ranker lies in V0's layout, and how its word is written.
//!
//! Each part has fixed words that need no other word to mean something, so a patch does not
//! depend on the ones before it.

use super::features::{Candidates, Feature};
use super::{Edition, Places, Query, RankerSpec};
use slotwise_state::{CodebookEntry, Entry, Key, Region, Relation, Word, Words};
use std::ops::Range;

/// A token's weight, in 64ths.
pub const TOKEN_ONE: u8 = 64;
pub const KEY_TERMS: usize = 7;
pub const DEPTH: usize = 4;

/// A run of whole words with one meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Weights,
    Floor,
    Direction,
    Link,
    Cues,
    Trees,
    Keys,
    Tokens,
    Bridges,
}

impl Part {
    pub const ALL: [Self; 9] = [
        Self::Weights,
        Self::Floor,
        Self::Direction,
        Self::Link,
        Self::Cues,
        Self::Trees,
        Self::Keys,
        Self::Tokens,
        Self::Bridges,
    ];
}

impl RankerSpec {
    /// Among the vector words of the key region; for tokens, among the codebook's data words; for
    /// bridges, among the relations.
    fn places(&self, part: Part) -> Range<usize> {
        let Places { weights, floor, direction, link, cues, trees } = self.places.clone();
        match part {
            Part::Weights => weights,
            Part::Floor => floor,
            Part::Direction => direction,
            Part::Link => link,
            Part::Cues => cues,
            Part::Trees => trees,
            Part::Keys => 112..252,
            Part::Tokens => 0..CodebookEntry::COUNT,
            Part::Bridges => 0..Relation::COUNT,
        }
    }

    /// The parts that this version has.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        Part::ALL.into_iter().filter(|&part| !self.places(part).is_empty())
    }

    /// The indices of a part's words, in order.
    pub fn words(
        &self,
        part: Part,
    ) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone + use<> {
        self.places(part).map(move |place| match part {
            Part::Tokens => CodebookEntry::first_word(place) + 1,
            Part::Bridges => Relation::first_word(place),
            _ => Key::first_word(place / 7) + 1 + place % 7,
        })
    }

    /// The part that a word belongs to, and which of its words it is.
    pub fn part_of(&self, index: usize) -> Option<(Part, usize)> {
        match Region::locate(index) {
            (Region::Codebook, entry, 1) => Some((Part::Tokens, entry)),
            (Region::Relations, entry, _) => Some((Part::Bridges, entry)),
            (Region::Keys, entry, word @ 1..) => {
                let place = 7 * entry + word - 1;
                let part =
                    Part::ALL.into_iter().find(|&part| self.places(part).contains(&place))?;
                Some((part, place - self.places(part).start))
            }
            _ => None,
        }
    }

    /// The words of `into`, with these parts as they are in `from`.
    pub fn copy_parts(&self, parts: &[Part], from: &Words, into: &Words) -> Words {
        let mut words = into.clone();
        for at in parts.iter().flat_map(|&part| self.words(part)) {
            words[at] = from[at];
        }
        words
    }

    /// The words with nothing in this part.
    pub fn cleared(&self, part: Part, words: &Words) -> Words {
        self.copy_parts(&[part], &Words::zero(), words)
    }

    /// Whether two states have the same words in these parts.
    pub fn agree_on(&self, parts: &[Part], a: &Words, b: &Words) -> bool {
        parts.iter().flat_map(|&part| self.words(part)).all(|at| a[at] == b[at])
    }
}

/// A word as sixteen signed halves of cells, highest first.
pub fn halves(word: Word) -> [i16; 16] {
    std::array::from_fn(|at| i16::from_be_bytes(word.as_bytes().as_chunks().0[at]))
}

/// The inverse of [`halves`]. Those that are not given are zero.
pub fn from_halves(values: &[i16]) -> Word {
    Word::new(std::array::from_fn(|at| {
        values.get(at / 2).map_or(0, |value| value.to_be_bytes()[at % 2])
    }))
}

/// When the answer is UNKNOWN. Each is in 1,024ths, and a floor of 0 is off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Floor {
    /// With a vector, some candidate's likeness plus this share of its cover must reach `together`.
    pub together: i16,
    pub cover_share: i16,
    /// On words alone, some candidate's cover must reach this.
    pub cover: i16,
}

impl Floor {
    pub fn read(word: Word) -> Self {
        let [together, cover_share, cover, ..] = halves(word).map(|value| value.clamp(0, 1024));
        Self { together, cover_share, cover }
    }

    pub fn word(self) -> Word {
        from_halves(&[self.together, self.cover_share, self.cover])
    }

    /// The greatest value among the candidates of what the floor is set against.
    pub fn strength(self, found: &Candidates) -> i32 {
        let share = i32::from(self.cover_share);
        let each = (0..found.len()).map(|row| {
            let value = |feature| found.get(feature, row);
            let cover = value(Feature::Cover);
            match (found.has_vector, found.edition) {
                (false, _) => cover,
                (true, Edition::V2) => value(Feature::Cosine) + ((share * cover) >> 10),
                // Vectors agree less across languages, and a long request is less like any one memory.
                (true, Edition::V3) => {
                    let lift = value(Feature::Lift) * (2 + value(Feature::Foreign).signum()) / 2;
                    lift + value(Feature::QueryLength).min(384) / 2
                        + ((share * ((cover * cover) >> 10)) >> 10)
                }
            }
        });
        each.max().unwrap_or(0)
    }

    /// Whether no candidate reaches it.
    pub fn is_above(self, found: &Candidates) -> bool {
        let floor = if found.has_vector { self.together } else { self.cover };
        floor > 0 && self.strength(found) < floor.into()
    }

    pub fn is_unknown(self, found: &Candidates) -> bool {
        found.is_empty() || (!found.is_taught && !found.is_dated && self.is_above(found))
    }
}

/// Four questions, the same on every path, and a leaf for each set of answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Tree {
    /// Whether this feature is at least this value. The first gives a leaf's highest bit.
    pub splits: [(u16, i16); DEPTH],
    /// In 128ths of a point.
    pub leaves: [i8; 1 << DEPTH],
}

impl Tree {
    /// `None` for an empty word, or one that asks about a feature that trees may not.
    pub fn read(spec: &RankerSpec, word: Word) -> Option<Self> {
        let halves = halves(word);
        let splits =
            std::array::from_fn(|level| (halves[2 * level].cast_unsigned(), halves[2 * level + 1]));
        let tree = Self {
            splits,
            leaves: std::array::from_fn(|leaf| word.as_bytes()[16 + leaf].cast_signed()),
        };
        (word != Word::ZERO && splits.iter().all(|split| spec.tree_features.has(split.0.into())))
            .then_some(tree)
    }

    pub fn word(&self) -> Word {
        let splits = from_halves(
            self.splits.map(|(feature, least)| [feature.cast_signed(), least]).as_flattened(),
        );
        Word::new(std::array::from_fn(|at| {
            if at < 16 { splits.as_bytes()[at] } else { self.leaves[at - 16].cast_unsigned() }
        }))
    }

    /// The number of the leaf that one candidate reaches.
    pub fn leaf(&self, found: &Candidates, row: usize) -> usize {
        self.splits.iter().fold(0, |leaf, &(feature, least)| {
            leaf << 1 | usize::from(found.column(feature.into())[row] >= least)
        })
    }

    /// A bit for each leaf that some candidate reaches.
    pub fn reached(&self, found: &Candidates) -> u16 {
        (0..found.len()).fold(0, |reached, row| reached | 1 << self.leaf(found, row))
    }
}

/// Draws the questions that have most of its terms to one memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyWord {
    pub cell: u32,
    /// In 16ths of a point.
    pub weight: u8,
    /// Distinct term hashes, ascending.
    pub terms: Vec<u32>,
}

impl KeyWord {
    /// `None` unless it has a memory, a weight and a term.
    pub fn read(word: Word) -> Option<Self> {
        let [cell, terms @ ..] = word.cells();
        let weight = terms[0] as u8;
        let mut terms =
            Vec::from_iter(terms.into_iter().map(|cell| cell >> 8).filter(|&hash| hash != 0));
        terms.sort_unstable();
        terms.dedup();
        (cell != 0 && weight > 0 && !terms.is_empty()).then_some(Self { cell, weight, terms })
    }

    /// How many of its terms a query has.
    pub fn terms_in(&self, query: &Query) -> usize {
        self.terms.iter().filter(|&&hash| query.has(hash)).count()
    }

    /// Whether a query has over half of its terms.
    pub fn draws(&self, query: &Query) -> bool {
        2 * self.terms_in(query) > self.terms.len()
    }

    pub fn word(&self) -> Word {
        Word::from_cells(std::array::from_fn(|at| match at {
            0 => self.cell,
            _ => {
                self.terms.get(at - 1).map_or(0, |hash| hash << 8)
                    | if at == 1 { self.weight.into() } else { 0 }
            }
        }))
    }
}

/// Raises the memories that hold one term, for the questions that have another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bridge {
    /// Term hashes: the question's, and the memory's.
    pub from: u32,
    pub to: u32,
    /// In 16ths of a point.
    pub weight: u8,
}

impl Bridge {
    /// `None` unless it has both terms and a weight.
    pub fn read(word: Word) -> Option<Self> {
        let [from, to, ..] = word.cells();
        let bridge = Self { from: from >> 8, to: to >> 8, weight: from as u8 };
        (bridge.from != 0 && bridge.to != 0 && bridge.weight > 0).then_some(bridge)
    }

    pub fn word(self) -> Word {
        Word::from_cells([self.from << 8 | u32::from(self.weight), self.to << 8, 0, 0, 0, 0, 0, 0])
    }

    pub fn ends(self) -> (u32, u32) {
        (self.from, self.to)
    }
}
