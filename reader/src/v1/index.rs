//! The inverted index. Memories lie in *places*, ordered by scope, thread and position.

use super::postings::{Lists, Vocabulary, count_terms, invert, weigh_terms};
use super::ranking::{contrast, seniority};
use super::{bm25, terms};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use slotwise_corpus::Memory;
use std::ops::Range;

const ABSENT: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Scope {
    name: Box<str>,
    pub(crate) places: Range<usize>,
    /// The threads of two or more memories.
    pub(crate) threads: Vec<Range<usize>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) number: u32,
    pub(crate) scope: u32,
    /// Of two equal scores, the greater precedence ranks first.
    pub(crate) precedence: u32,
    /// How many of the two places on each side are in its thread.
    before: u8,
    after: u8,
    /// How long and how recent it is within its scope, from -256 to 256.
    pub(crate) length: i16,
    pub(crate) recency: i16,
}

#[derive(Debug)]
pub struct TermIndex {
    pub(crate) scopes: Vec<Scope>,
    pub(crate) places: Vec<Place>,
    place_of: Vec<u32>,
    vocabulary: Vocabulary,
    /// Each term's hash and id, sorted.
    by_hash: Vec<(u32, u32)>,
    terms_by_place: Lists,
    places_by_term: Lists,
    pub(crate) max_impact: Vec<u32>,
}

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

/// Where a memory goes. Names are replaced by numbers, which sort much faster.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Seat {
    scope: usize,
    thread: Option<usize>,
    position: Option<u64>,
    epoch: u64,
    number: u32,
}

/// The seats of the memories admitted by this epoch, in order.
fn seats(memories: &[Memory], last_epoch: u64) -> Vec<Seat> {
    let named = memories.iter().map(Memory::scope).filter(|scope| !scope.is_empty());
    let mut scopes = Vec::from_iter(named.collect::<FxHashSet<_>>());
    scopes.sort_unstable();
    let scopes: FxHashMap<&str, usize> = scopes.into_iter().zip(1..).collect();
    let mut threads = FxHashMap::default();
    let admitted = (0..).zip(memories).filter(|(_, memory)| memory.epoch() <= last_epoch);
    let seat = |(number, memory): (u32, _)| {
        let next = threads.len();
        let thread = Memory::thread(memory).map(|name| *threads.entry(name).or_insert(next));
        let scope = scopes.get(memory.scope()).copied().unwrap_or(0);
        Seat { scope, thread, position: memory.position(), epoch: memory.epoch(), number }
    };
    let mut seats: Vec<Seat> = admitted.map(seat).collect();
    seats.par_sort_unstable();
    seats
}

/// The runs of equal neighbours within `places`.
fn runs(places: Range<usize>, same: impl Fn(usize, usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for place in places {
        match runs.last_mut() {
            Some(run) if same(place - 1, place) => run.end += 1,
            _ => runs.push(place..place + 1),
        }
    }
    runs
}

impl TermIndex {
    /// Indexes the memories admitted by this epoch.
    pub(crate) fn new(memories: &[Memory], last_epoch: u64) -> Self {
        let seats = seats(memories, last_epoch);
        let order: Vec<(u32, &Memory)> =
            seats.iter().map(|seat| (seat.number, &memories[seat.number as usize])).collect();
        let memory = |place: usize| order[place].1;
        let blank = Place {
            number: 0,
            scope: 0,
            precedence: 0,
            before: 0,
            after: 0,
            length: 0,
            recency: 0,
        };
        let mut places: Vec<Place> =
            order.iter().map(|&(number, _)| Place { number, ..blank }).collect();
        let mut place_of = vec![ABSENT; memories.len()];
        (0..).zip(&order).for_each(|(place, &(number, _))| place_of[number as usize] = place);
        let ordered = |(place, &(number, memory))| (seniority(memory, number), place);
        let mut by_precedence: Vec<_> = order.iter().enumerate().map(ordered).collect();
        by_precedence.par_sort_unstable();
        by_precedence
            .into_iter()
            .zip(0..)
            .for_each(|((.., place), rank)| places[place].precedence = rank);

        let mut vocabulary = Vocabulary::default();
        let (mut terms_by_place, lengths) = count_terms(&order, &mut vocabulary);
        let mut containing = vec![0; vocabulary.hashes.len()];
        let mut scopes = Vec::new();
        for range in runs(0..order.len(), |a, b| seats[a].scope == seats[b].scope) {
            weigh_terms(&mut terms_by_place, &lengths, range.clone(), &mut containing);
            let total: u128 = lengths[range.clone()].iter().map(|&length| u128::from(length)).sum();
            let epochs = range.clone().map(|place| memory(place).epoch());
            let (oldest, newest) = (epochs.clone().min().unwrap_or(0), epochs.max().unwrap_or(0));
            for place in range.clone() {
                let epoch = memory(place).epoch();
                places[place].scope = scopes.len() as u32;
                places[place].length =
                    contrast(u128::from(lengths[place]) * range.len() as u128, total);
                places[place].recency = contrast((epoch - oldest).into(), (newest - epoch).into());
            }
            let together = |a: usize, b: usize| {
                seats[a].thread.is_some() && seats[a].thread == seats[b].thread
            };
            let mut threads = runs(range.clone(), together);
            threads.retain(|thread| thread.len() > 1);
            for (thread, place) in
                threads.iter().flat_map(|t| t.clone().map(move |place| (t, place)))
            {
                places[place].before = (place - thread.start).min(2) as u8;
                places[place].after = (thread.end - 1 - place).min(2) as u8;
            }
            scopes.push(Scope { name: memory(range.start).scope().into(), places: range, threads });
        }

        let (places_by_term, max_impact) = invert(&terms_by_place, vocabulary.hashes.len());
        let mut by_hash: Vec<(u32, u32)> = vocabulary.hashes.iter().copied().zip(0..).collect();
        by_hash.sort_unstable();
        Self {
            scopes,
            places,
            place_of,
            vocabulary,
            by_hash,
            terms_by_place,
            places_by_term,
            max_impact,
        }
    }

    pub fn query(&self, text: &str, scope: &str) -> Query {
        let scope = self.scopes.binary_search_by(|found| (*found.name).cmp(scope)).ok();
        let mut found = Vec::new();
        terms::for_each_word(text, |word| found.push(self.look_up(word)));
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
        let id = self.vocabulary.by_word.get(word).copied().map(Ok).unwrap_or_else(|| {
            let term = terms::stem(word);
            self.vocabulary.by_term.get(&*term).copied().ok_or_else(|| term.into_owned())
        });
        (id.as_ref().map_or_else(|term| terms::hash(term), |&id| self.hash_of(id)), id)
    }

    pub(crate) fn postings_range(&self, term: u32, scope: usize) -> Range<usize> {
        let (all, places) = (self.places_by_term.range(term as usize), &self.scopes[scope].places);
        let postings = self.postings(&all);
        let first_from = |place| all.start + postings.partition_point(|p| (p.0 as usize) < place);
        first_from(places.start)..first_from(places.end)
    }

    pub(crate) fn postings(&self, range: &Range<usize>) -> &[(u32, u32)] {
        &self.places_by_term.items[range.clone()]
    }

    pub(crate) fn terms_with_hash(&self, hash: u32) -> impl Iterator<Item = u32> {
        let first = self.by_hash.partition_point(|term| term.0 < hash);
        self.by_hash[first..].iter().take_while(move |term| term.0 == hash).map(|term| term.1)
    }

    pub fn hash_of(&self, term: u32) -> u32 {
        self.vocabulary.hashes[term as usize]
    }

    /// How many memories the query searches.
    pub fn scope_size(&self, query: &Query) -> usize {
        query.scope.map_or(0, |scope| self.scopes[scope].places.len())
    }

    pub fn idf(&self, query: &Query, term: &QueryTerm) -> u32 {
        bm25::idf(self.scope_size(query), term.postings.len())
    }

    pub fn place_of(&self, number: usize) -> Option<usize> {
        self.place_of.get(number).filter(|&&place| place != ABSENT).map(|&place| place as usize)
    }

    pub fn number_at(&self, place: usize) -> usize {
        self.places[place].number as usize
    }

    /// How long and how recent the memory is within its scope, from -256 to 256.
    pub fn traits(&self, place: usize) -> [i16; 2] {
        [self.places[place].length, self.places[place].recency]
    }

    /// The place this far along the same thread. The offset is from -2 to 2.
    pub fn neighbour(&self, place: usize, offset: isize) -> Option<usize> {
        let Place { before, after, .. } = self.places[place];
        (-isize::from(before)..=isize::from(after))
            .contains(&offset)
            .then(|| place.wrapping_add_signed(offset))
    }

    /// The memory's term ids, sorted, each with its impact.
    pub fn terms_at(&self, place: usize) -> &[(u32, u32)] {
        &self.terms_by_place.items[self.terms_by_place.range(place)]
    }

    pub fn impact(&self, place: usize, term: u32) -> u32 {
        let terms = self.terms_at(place);
        terms.binary_search_by_key(&term, |term| term.0).map_or(0, |found| terms[found].1)
    }
}
