//! Builds the lists of the inverted index.

use super::{bm25, terms};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use slotwise_corpus::Memory;
use std::ops::Range;

const RUN: usize = 512;
const RUNS_IN_A_ROUND: usize = 16;
const NEW: u32 = 1 << 31;

/// Lists laid end to end.
#[derive(Debug)]
pub(crate) struct Lists {
    /// A term or a place, with an impact.
    pub(crate) items: Vec<(u32, u32)>,
    starts: Vec<usize>,
}

impl Lists {
    pub(crate) fn range(&self, list: usize) -> Range<usize> {
        self.starts[list]..self.starts[list + 1]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    pub(crate) by_term: FxHashMap<Box<str>, u32>,
    /// Saves stemming a word twice.
    pub(crate) by_word: FxHashMap<Box<str>, u32>,
    pub(crate) hashes: Vec<u32>,
}

impl Vocabulary {
    fn intern(&mut self, word: &str) -> u32 {
        if let Some(&id) = self.by_word.get(word) {
            return id;
        }
        let id = *self.by_term.entry(terms::stem(word).into()).or_insert_with_key(|term| {
            self.hashes.push(terms::hash(term));
            self.hashes.len() as u32 - 1
        });
        self.by_word.insert(word.into(), id);
        id
    }
}

/// The words of a run of memories.
#[derive(Default)]
struct Words {
    /// Term ids; with [`NEW`] set, places in `new`.
    ids: Vec<u32>,
    lengths: Vec<u32>,
    /// The words that the vocabulary lacked.
    new: Vec<Box<str>>,
}

impl Words {
    fn of(run: &[(u32, &Memory)], known: &Vocabulary) -> Self {
        let (mut words, mut places) = (Self::default(), FxHashMap::<Box<str>, u32>::default());
        for (_, memory) in run {
            let first = words.ids.len();
            for text in memory.query().into_iter().chain([memory.text()]) {
                terms::for_each_word(text, |word| {
                    let id = known.by_word.get(word).or_else(|| places.get(word)).copied();
                    words.ids.push(id.unwrap_or_else(|| {
                        let id = NEW | words.new.len() as u32;
                        words.new.push(word.into());
                        places.insert(word.into(), id);
                        id
                    }));
                });
            }
            words.lengths.push((words.ids.len() - first) as u32);
        }
        words
    }

    /// Terms with their counts, and for each memory its length and how many terms it has.
    fn count(mut self, new_ids: &[u32]) -> (Vec<(u32, u32)>, Vec<Size>) {
        self.ids
            .iter_mut()
            .filter(|id| **id >= NEW)
            .for_each(|id| *id = new_ids[(*id - NEW) as usize]);
        let (mut items, mut rest) = (Vec::new(), &mut self.ids[..]);
        let sizes = self.lengths.iter().map(|&length| {
            let (ids, before) =
                (rest.split_off_mut(..length as usize).unwrap_or_default(), items.len());
            ids.sort_unstable();
            items.extend(ids.chunk_by(u32::eq).map(|same| (same[0], same.len() as u32)));
            (length, items.len() - before)
        });
        let sizes = sizes.collect();
        (items, sizes)
    }
}

type Size = (u32, usize);

/// Each memory's terms with their counts, and its length. Runs of memories are split into words
/// in parallel; ids are then given in order of first use, whatever the thread count.
pub(crate) fn count_terms(
    memories: &[(u32, &Memory)],
    vocabulary: &mut Vocabulary,
) -> (Lists, Vec<u32>) {
    let mut lists = Lists { items: Vec::new(), starts: vec![0] };
    let mut lengths = Vec::with_capacity(memories.len());
    for round in memories.chunks(RUN * RUNS_IN_A_ROUND) {
        let known = &*vocabulary;
        let runs: Vec<Words> = round.par_chunks(RUN).map(|run| Words::of(run, known)).collect();
        let interned =
            |run: &Words| Vec::from_iter(run.new.iter().map(|word| vocabulary.intern(word)));
        let new_ids: Vec<Vec<u32>> = runs.iter().map(interned).collect();
        let counted: Vec<_> =
            runs.into_par_iter().zip(new_ids).map(|(run, ids)| run.count(&ids)).collect();
        for (items, sizes) in counted {
            lists.items.extend(items);
            for (length, distinct) in sizes {
                lengths.push(length);
                lists.starts.push(lists.starts[lists.starts.len() - 1] + distinct);
            }
        }
    }
    (lists, lengths)
}

/// Turns one scope's counts into impacts. `containing` is all zero before and after.
pub(crate) fn weigh_terms(
    lists: &mut Lists,
    lengths: &[u32],
    scope: Range<usize>,
    containing: &mut [usize],
) {
    let all = lists.starts[scope.start]..lists.starts[scope.end];
    lists.items[all.clone()].iter().for_each(|&(term, _)| containing[term as usize] += 1);
    let total = lengths[scope.clone()].iter().map(|&length| u64::from(length)).sum();
    let mut idfs = vec![None; scope.len() + 1];
    for place in scope.clone() {
        let range = lists.range(place);
        for (term, value) in &mut lists.items[range] {
            let count = containing[*term as usize];
            let idf = *idfs[count].get_or_insert_with(|| bm25::idf(scope.len(), count));
            *value = bm25::impact(idf, *value, lengths[place], scope.len(), total);
        }
    }
    lists.items[all].iter().for_each(|&(term, _)| containing[term as usize] = 0);
}

/// Each term's places, and its greatest impact.
pub(crate) fn invert(by_place: &Lists, terms: usize) -> (Lists, Vec<u32>) {
    let mut starts = vec![0; terms + 1];
    by_place.items.iter().for_each(|&(term, _)| starts[term as usize + 1] += 1);
    (0..terms).for_each(|term| starts[term + 1] += starts[term]);
    let (mut next, mut max_impact) = (starts.clone(), vec![0; terms]);
    let mut items = vec![(0, 0); by_place.items.len()];
    for place in 0..by_place.starts.len() - 1 {
        for &(term, impact) in &by_place.items[by_place.range(place)] {
            let term = term as usize;
            items[next[term]] = (place as u32, impact);
            next[term] += 1;
            max_impact[term] = max_impact[term].max(impact);
        }
    }
    (Lists { items, starts }, max_impact)
}
