//! Terms by number, and cutting many memories into them. Each version of the rules brings its own
//! words and stems, and no score depends on the numbers.

use crate::terms::hash;
use rayon::prelude::*;
use slotwise_columns::{Column, Dictionary, kept, saved};
use std::ops::Range;

/// Memories that one thread cuts at a time, and such runs between two updates of the vocabulary.
const RUN: usize = 1024;
const RUNS_IN_A_ROUND: usize = 16;
/// On a word that the vocabulary lacked.
const NEW: u32 = 1 << 31;
/// On a word that its cutter marked.
pub(crate) const MARKED: u32 = 1 << 30;

/// Cuts a range into ranges of `size`. The last may be shorter.
pub(crate) fn runs(all: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(size).map(move |first| first..all.end.min(first + size))
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Vocabulary {
    terms: Dictionary,
    /// They save stemming a word twice.
    words: Dictionary,
    term_of_word: Column<u32>,
    pub(crate) hashes: Column<u32>,
}

saved!(Vocabulary { terms, words, term_of_word, hashes });
kept!(Vocabulary { terms, hashes });

/// The words of a run of memories.
pub(crate) struct Run<'a> {
    known: &'a Vocabulary,
    terms: Vec<u32>,
    new: Dictionary,
}

impl Run<'_> {
    #[inline]
    pub(crate) fn push(&mut self, word: &str, is_marked: bool) {
        let term = self.known.by_word(word).unwrap_or_else(|| NEW | self.new.intern(word).0);
        self.terms.push(term | if is_marked { MARKED } else { 0 });
    }
}

impl Vocabulary {
    pub(crate) fn len(&self) -> usize {
        self.hashes.len()
    }

    pub(crate) fn term(&self, term: u32) -> &str {
        self.terms.strings().get(term as usize)
    }

    pub(crate) fn by_term(&self, term: &str) -> Option<u32> {
        self.terms.find(term)
    }

    #[inline]
    pub(crate) fn by_word(&self, word: &str) -> Option<u32> {
        self.words.find(word).map(|word| self.term_of_word[word as usize])
    }

    pub(crate) fn add_term(&mut self, term: &str) -> u32 {
        let (id, is_new) = self.terms.intern(term);
        if is_new {
            self.hashes.push(hash(term));
        }
        id
    }

    /// Leaves nothing of a term but its length.
    pub(crate) fn remove(&mut self, term: u32) {
        self.terms.remove(term);
        self.hashes[term as usize] = 0;
        (self.words, self.term_of_word) = Default::default();
    }

    #[inline]
    pub(crate) fn intern(&mut self, word: &str, stem: fn(&str) -> String) -> u32 {
        let (number, is_new) = self.words.intern(word);
        if is_new {
            let term = self.add_term(&stem(word));
            self.term_of_word.push(term);
        }
        self.term_of_word[number as usize]
    }

    /// Cuts memories in parallel, and numbers their terms in the order of first use, whatever the
    /// thread count. `digest` adds each memory's terms to its run's result, and `take` gets those in order.
    pub(crate) fn cut<T: Default + Send, E>(
        &mut self,
        count: usize,
        stem: fn(&str) -> String,
        words: impl Fn(usize, &mut Run) + Sync,
        digest: impl Fn(&mut [u32], &mut T) + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        for round in runs(0..count, RUN * RUNS_IN_A_ROUND) {
            let cut_run = |memories: Range<usize>| {
                let mut run = Run { known: self, terms: Vec::new(), new: Dictionary::default() };
                let ends = Vec::from_iter(memories.map(|memory| {
                    words(memory, &mut run);
                    run.terms.len()
                }));
                (run.terms, ends, run.new)
            };
            let runs: Vec<_> =
                Vec::from_iter(runs(round, RUN)).into_par_iter().map(cut_run).collect();
            let new_terms = Vec::from_iter(runs.iter().map(|run| {
                Vec::from_iter(run.2.strings().iter().map(|word| self.intern(word, stem)))
            }));
            let digested =
                runs.into_par_iter().zip(new_terms).map(|((mut terms, ends, _), new)| {
                    for term in terms.iter_mut().filter(|term| **term >= NEW) {
                        *term = new[(*term % MARKED) as usize] | *term & MARKED;
                    }
                    let mut result = T::default();
                    let mut start = 0;
                    for end in ends {
                        digest(&mut terms[std::mem::replace(&mut start, end)..end], &mut result);
                    }
                    result
                });
            digested.collect::<Vec<_>>().into_iter().try_for_each(&mut take)?;
        }
        Ok(())
    }
}
