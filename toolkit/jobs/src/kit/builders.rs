//! Well-formed patches of a ranker. Whether the probes bear one out is for a judge to say.

use super::{spec_of, term_hashes};
use crate::Result;
use crate::error::invalid;
use slotwise_reader::cells::{member_cell, term_cell};
use slotwise_reader::v2::layout::{KEY_TERMS, KeyWord, Part, TOKEN_ONE, Tree, from_halves};
use slotwise_reader::v2::{Feature, FeatureSet, Ranker};
use slotwise_state::{MAX_PATCH_WORDS, MemoryId, Patch, State, Word, Words};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

/// The patch that turns a state's words into these.
fn patch_to(state: &State, words: &Words) -> Result<Patch> {
    match &Vec::from_iter(state.words().changes_to(words))[..] {
        [] => Err(invalid("the state says that already, so no word would change")),
        many if many.len() > MAX_PATCH_WORDS => Err(invalid(format!(
            "it would change {} words, and a patch holds {MAX_PATCH_WORDS}; give fewer at a time",
            many.len()
        ))),
        writes => Patch::new(state.root(), writes).map_err(invalid),
    }
}

fn within<T>(what: impl Display, value: i64, range: RangeInclusive<T>) -> Result<T>
where
    T: TryFrom<i64> + PartialOrd + Display,
{
    T::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| {
        invalid(format!("{what} is {value}, and must be from {} to {}", range.start(), range.end()))
    })
}

fn feature(name: &str, among: FeatureSet) -> Result<usize> {
    match Feature::ALL.iter().position(|feature| feature.name() == name) {
        Some(number) if among.has(number) => Ok(number),
        Some(_) => Err(invalid(format!("the rules do not allow the feature {name:?} here"))),
        None => Err(invalid(format!("there is no feature {name:?}"))),
    }
}

/// Sets the weights of features, in 64ths of a point for a value of 1,024. The others stay.
pub fn weights(state: &State, new: &[(String, i64)]) -> Result<Patch> {
    let spec = spec_of(state)?;
    let most = spec.bounds.max_weight;
    let mut weights = Ranker::new(spec, state.words()).weights;
    for (name, weight) in new {
        weights[feature(name, spec.features)?] =
            within(format!("the weight of {name:?}"), *weight, -most..=most)?;
    }
    let mut words = state.words().clone();
    for (at, halves) in spec.words(Part::Weights).zip(weights.chunks(16)) {
        words[at] = from_halves(halves);
    }
    patch_to(state, &words)
}

/// Adds a tree in the first empty word. Each of one to four splits asks whether a feature is at
/// least a value. Leaves are in 128ths of a point, and the first split gives their highest bit.
pub fn tree(state: &State, splits: &[(String, i64)], leaves: &[i64]) -> Result<Patch> {
    let spec = spec_of(state)?;
    let mut tree = Tree::default();
    let spare = tree.splits.len().checked_sub(splits.len()).filter(|_| !splits.is_empty());
    let spare = spare
        .ok_or_else(|| invalid(format!("a tree has one to four splits, not {}", splits.len())))?;
    if leaves.len() != 1 << splits.len() {
        return Err(invalid(format!(
            "{} splits have {} leaves, not {}",
            splits.len(),
            1 << splits.len(),
            leaves.len()
        )));
    }
    // A shallower tree asks its last question again.
    for (level, split) in tree.splits.iter_mut().enumerate() {
        let (name, least) = &splits[level.min(splits.len() - 1)];
        let least = within(format!("the threshold of {name:?}"), *least, i16::MIN..=i16::MAX)?;
        *split = (feature(name, spec.tree_features)? as u16, least);
    }
    for (leaf, &value) in leaves.iter().enumerate() {
        let repeats = (leaf & 1) * ((1 << spare) - 1);
        tree.leaves[leaf << spare | repeats] =
            within(format!("leaf {leaf}"), value, i8::MIN..=i8::MAX)?;
    }
    let at = spec.words(Part::Trees).find(|&at| state.words()[at] == Word::ZERO);
    let at =
        at.ok_or_else(|| invalid("every word of the trees is taken; write zero to one first"))?;
    let mut words = state.words().clone();
    words[at] = tree.word();
    patch_to(state, &words)
}

/// Sets the weights of words in queries, in 64ths. A weight of 64 frees its cell.
pub fn tokens(state: &State, new: &[(String, i64)]) -> Result<Patch> {
    let spec = spec_of(state)?;
    let least = spec.bounds.min_token;
    let mut words = state.words().clone();
    for (word, weight) in new {
        let [(_, hash)] = term_hashes(word)[..] else {
            return Err(invalid(format!("{word:?} is not one term")));
        };
        let weight = within(format!("the weight of {word:?}"), *weight, least..=u8::MAX)?;
        let find = |test: &dyn Fn(u32) -> bool| {
            spec.words(Part::Tokens)
                .find_map(|at| Some((at, words[at].cells().into_iter().position(test)?)))
        };
        let place = find(&|cell| cell >> 8 == hash).or_else(|| find(&|cell| cell == 0));
        let (at, place) = place
            .ok_or_else(|| invalid("every cell of the tokens is taken; set one to 64 first"))?;
        let mut cells = words[at].cells();
        cells[place] = if weight == TOKEN_ONE { 0 } else { term_cell(hash, weight) };
        words[at] = Word::from_cells(cells);
    }
    patch_to(state, &words)
}

/// Draws the queries that have most terms of a text to a memory. The weight is in 16ths of a point.
/// It takes the place of a key with the same terms, or else the first empty word.
pub fn key(state: &State, memory_id: &str, text: &str, weight: i64) -> Result<Patch> {
    let spec = spec_of(state)?;
    let terms = BTreeSet::from_iter(term_hashes(text).into_iter().map(|(_, hash)| hash));
    within(format!("the count of terms in {text:?}"), terms.len() as i64, 1..=KEY_TERMS)?;
    let key = KeyWord {
        cell: member_cell(MemoryId::of(memory_id)),
        weight: within("a key's weight", weight, 1..=u8::MAX)?,
        terms: terms.into_iter().collect(),
    };
    let mut words = state.words().clone();
    let has_terms = |terms: Option<&Vec<u32>>| {
        spec.words(Part::Keys)
            .find(|&at| KeyWord::read(words[at]).map(|old| old.terms).as_ref() == terms)
    };
    let at = has_terms(Some(&key.terms)).or_else(|| has_terms(None));
    words
        [at.ok_or_else(|| invalid("every word of the keys is taken; write zero to one first"))?] =
        key.word();
    patch_to(state, &words)
}
