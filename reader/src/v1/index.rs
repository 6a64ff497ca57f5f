//! The inverted index. Memories lie in *places*, ordered by scope, thread and position.

use super::terms::for_each_word;
use crate::vocabulary::Vocabulary;
use crate::{bm25, terms};
use bytemuck::{Pod, Zeroable};
use slotwise_columns::{Column, Lists, Pair, Strings, saved};
use std::ops::Range;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scope {
    places: Pair,
    /// In the index's list of them.
    threads: Pair,
    /// How many memories it has. An excerpt has places for fewer.
    pub(super) size: u32,
}

impl Scope {
    pub(super) fn new(places: Range<usize>, threads: Range<usize>) -> Self {
        let pair = |range: &Range<usize>| Pair(range.start as u32, range.end as u32);
        Self { places: pair(&places), threads: pair(&threads), size: places.len() as u32 }
    }

    pub(crate) fn places(&self) -> Range<usize> {
        self.places.0 as usize..self.places.1 as usize
    }

    pub(crate) fn threads(&self) -> Range<usize> {
        self.threads.0 as usize..self.threads.1 as usize
    }
}

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Place {
    pub(crate) number: u32,
    pub(crate) scope: u32,
    /// Of two equal scores, the greater precedence ranks first.
    pub(crate) precedence: u32,
    /// How many of the two places on each side are in its thread.
    pub(super) before: u16,
    pub(super) after: u16,
    /// How long and how recent it is within its scope, from -256 to 256.
    pub(crate) length: i16,
    pub(crate) recency: i16,
}

/// A scope as it was at the end of an epoch.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Growth {
    pub(super) epoch: u64,
    pub(super) memories: u64,
    pub(super) length: u64,
}

#[derive(Debug, Default)]
pub struct TermIndex {
    /// In byte order.
    pub(super) scope_names: Strings,
    pub(crate) scopes: Column<Scope>,
    /// The places of each thread of two or more memories.
    pub(crate) threads: Column<Pair>,
    pub(crate) places: Column<Place>,
    /// By number: one more than its place, or 0.
    pub(super) place_of: Column<u32>,
    pub(super) vocabulary: Vocabulary,
    /// Each term's hash and id, sorted.
    pub(super) by_hash: Column<Pair>,
    /// Each with its impact.
    pub(super) terms_by_place: Lists<Pair>,
    pub(super) places_by_term: Lists<Pair>,
    pub(crate) max_impact: Column<u32>,

    /// These four serve readings as of an earlier epoch. By scope, by place, by place, and by term.
    pub(super) growth: Lists<Growth>,
    pub(super) epochs: Column<u64>,
    pub(super) lengths: Column<u32>,
    /// The places that hold it more than once, and how often.
    pub(super) repeats: Lists<Pair>,
}

saved!(TermIndex {
    scope_names,
    scopes,
    threads,
    places,
    place_of,
    vocabulary,
    by_hash,
    terms_by_place,
    places_by_term,
    max_impact,
    growth,
    epochs,
    lengths,
    repeats
});

#[derive(Debug, Clone)]
pub struct QueryTerm {
    pub hash: u32,
    /// `None` if no memory has it.
    pub id: Option<u32>,
    pub(crate) postings: Range<usize>,
}

/// A query's distinct terms, looked up once for any number of states.
#[derive(Debug, Clone)]
pub struct Query {
    pub(crate) scope: Option<usize>,
    pub terms: Vec<QueryTerm>,
}

impl Query {
    pub fn has(&self, hash: u32) -> bool {
        self.terms.iter().any(|term| term.hash == hash)
    }
}

/// Tells each place of a scope its neighbours, and gives the threads.
pub(super) fn join_threads(
    places: &mut [Place],
    scope: Range<usize>,
    follows: impl Fn(usize) -> bool,
) -> Vec<Pair> {
    let mut threads = Vec::new();
    let mut start = scope.start;
    for end in (scope.start + 1..=scope.end).filter(|&end| end == scope.end || !follows(end)) {
        threads.extend((end - start > 1).then_some(Pair(start as u32, end as u32)));
        for (at, place) in (start..).zip(&mut places[start..end]) {
            place.before = (at - start).min(2) as u16;
            place.after = (end - 1 - at).min(2) as u16;
        }
        start = end;
    }
    threads
}

impl TermIndex {
    /// With no scopes and no lists yet, for a library of this many memories.
    pub(super) fn of(memories: usize, places: Vec<Place>, vocabulary: Vocabulary) -> Self {
        let mut place_of = vec![0; memories];
        for (after, place) in (1..).zip(&places) {
            place_of[place.number as usize] = after;
        }
        let mut by_hash = Vec::from_iter(
            vocabulary.hashes.all().iter().zip(0..).map(|(&hash, id)| Pair(hash, id)),
        );
        by_hash.sort_unstable();
        Self {
            places: places.into(),
            place_of: place_of.into(),
            by_hash: by_hash.into(),
            vocabulary,
            ..Self::default()
        }
    }

    pub fn query(&self, text: &str, scope: &str) -> Query {
        let scope = self.scope_names.search(scope);
        let mut found = Vec::new();
        for_each_word(text, |word| found.push(self.look_up(word)));
        found.sort_unstable();
        found.dedup();
        let term = |(hash, id): (u32, Result<u32, String>)| {
            let id = id.ok();
            let postings = scope.zip(id).map_or(0..0, |(scope, id)| self.postings_range(id, scope));
            QueryTerm { hash, id, postings }
        };
        Query { scope, terms: found.into_iter().map(term).collect() }
    }

    /// A word's term: its hash, and its id or, if no memory has it, its text.
    pub(crate) fn look_up(&self, word: &str) -> (u32, Result<u32, String>) {
        let id = self.vocabulary.by_word(word).map(Ok).unwrap_or_else(|| {
            let term = terms::stem(word);
            self.vocabulary.by_term(&term).ok_or_else(|| term.into_owned())
        });
        (id.as_ref().map_or_else(|term| terms::hash(term), |&id| self.hash_of(id)), id)
    }

    /// Which of a term's postings are of this scope.
    pub(crate) fn postings_range(&self, term: u32, scope: usize) -> Range<usize> {
        let lists = &self.places_by_term;
        let places = self.scopes[scope].places;
        if self.scopes.len() == 1 {
            return 0..lists.len_of(term as usize);
        }
        let first_from = |place| lists.partition_point(term as usize, |posting| posting.0 < place);
        first_from(places.0)..first_from(places.1)
    }

    pub(crate) fn postings(&self, term: u32, range: &Range<usize>) -> &[Pair] {
        self.places_by_term.part(term as usize, range.clone())
    }

    pub(crate) fn terms_with_hash(&self, hash: u32) -> impl Iterator<Item = u32> {
        let first = self.by_hash.partition_point(0..self.by_hash.len(), |term| term.0 < hash);
        (first..self.by_hash.len())
            .map(|at| self.by_hash[at])
            .take_while(move |term| term.0 == hash)
            .map(|term| term.1)
    }

    pub fn hash_of(&self, term: u32) -> u32 {
        self.vocabulary.hashes[term as usize]
    }

    pub fn idf(&self, query: &Query, term: &QueryTerm) -> u32 {
        let searched = query.scope.map_or(0, |scope| self.scopes[scope].size as usize);
        bm25::idf(searched, term.postings.len())
    }

    pub fn place_of(&self, number: usize) -> Option<usize> {
        (*self.place_of.get(number)? as usize).checked_sub(1)
    }

    pub fn number_at(&self, place: usize) -> usize {
        self.places[place].number as usize
    }

    /// The place this far along the same thread. The offset is from -2 to 2.
    pub fn neighbour(&self, place: usize, offset: isize) -> Option<usize> {
        let Place { before, after, .. } = self.places[place];
        (-(before as isize)..=after as isize)
            .contains(&offset)
            .then(|| place.wrapping_add_signed(offset))
    }

    /// The memory's term ids, sorted, each with its impact.
    pub fn terms_at(&self, place: usize) -> &[Pair] {
        &self.terms_by_place[place]
    }

    /// The same, given the term's postings in the place's scope. A search has just read those, and
    /// in a file the memory's own terms would be one more page to bring in.
    #[inline]
    pub(crate) fn impact_among(&self, place: usize, term: u32, postings: &[Pair]) -> u32 {
        if !self.places.is_mapped() {
            return self.impact(place, term);
        }
        postings
            .binary_search_by_key(&(place as u32), |posting| posting.0)
            .map_or(0, |found| postings[found].1)
    }

    pub fn impact(&self, place: usize, term: u32) -> u32 {
        let terms = self.terms_at(place);
        terms.binary_search_by_key(&term, |term| term.0).map_or(0, |found| terms[found].1)
    }
}
