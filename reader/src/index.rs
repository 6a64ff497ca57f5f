//! The inverted index. Memories lie in *places*, ordered by scope, thread and position.

use crate::cells::ONE;
use crate::{bm25, terms};
use rustc_hash::FxHashMap;
use slotwise_corpus::Memory;
use std::cmp::Reverse;
use std::ops::Range;

const ABSENT: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) name: Box<str>,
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

/// Lists laid end to end.
#[derive(Debug)]
struct Lists {
    /// A term or a place, with an impact.
    items: Vec<(u32, u32)>,
    starts: Vec<usize>,
}

impl Lists {
    fn range(&self, list: usize) -> Range<usize> {
        self.starts[list]..self.starts[list + 1]
    }
}

#[derive(Debug, Default)]
struct Vocabulary {
    by_term: FxHashMap<Box<str>, u32>,
    /// Saves stemming a word twice.
    by_word: FxHashMap<Box<str>, u32>,
    hashes: Vec<u32>,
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

#[derive(Debug)]
pub struct Index {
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

/// `(a - b) / (a + b)` in 256ths, rounded toward zero.
fn contrast(a: u128, b: u128) -> i16 {
    ((a as i128 - b as i128) * i128::from(ONE)).checked_div((a + b) as i128).unwrap_or(0) as i16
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

impl Index {
    /// Indexes the memories admitted by this epoch.
    pub(crate) fn new(memories: &[Memory], last_epoch: u64) -> Self {
        let mut order: Vec<(u32, &Memory)> =
            (0..).zip(memories).filter(|(_, memory)| memory.epoch() <= last_epoch).collect();
        order.sort_by_key(|(_, m)| {
            (m.scope(), m.thread(), m.position(), m.thread().map(|_| m.epoch()), m.id())
        });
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
        let mut by_precedence: Vec<usize> = (0..order.len()).collect();
        by_precedence.sort_by_key(|&p| {
            (Reverse((memory(p).authority(), memory(p).epoch())), memory(p).id())
        });
        by_precedence.iter().rev().zip(0..).for_each(|(&p, rank)| places[p].precedence = rank);

        let mut vocabulary = Vocabulary::default();
        let (mut terms_by_place, lengths) =
            count_terms(order.iter().map(|pair| pair.1), &mut vocabulary);
        let mut containing = vec![0; vocabulary.hashes.len()];
        let mut scopes = Vec::new();
        for range in runs(0..order.len(), |a, b| memory(a).scope() == memory(b).scope()) {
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
            let together =
                |a, b| memory(a).thread().is_some() && memory(a).thread() == memory(b).thread();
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

/// Each memory's terms with their counts, and its length.
fn count_terms<'a>(
    memories: impl Iterator<Item = &'a Memory>,
    vocabulary: &mut Vocabulary,
) -> (Lists, Vec<u32>) {
    let mut lists = Lists { items: Vec::new(), starts: vec![0] };
    let (mut lengths, mut ids) = (Vec::new(), Vec::new());
    for memory in memories {
        ids.clear();
        for text in memory.query().into_iter().chain([memory.text()]) {
            terms::for_each_word(text, |word| ids.push(vocabulary.intern(word)));
        }
        ids.sort_unstable();
        lists.items.extend(ids.chunk_by(u32::eq).map(|same| (same[0], same.len() as u32)));
        lists.starts.push(lists.items.len());
        lengths.push(ids.len() as u32);
    }
    (lists, lengths)
}

/// Turns one scope's counts into impacts. `containing` is all zero before and after.
fn weigh_terms(lists: &mut Lists, lengths: &[u32], scope: Range<usize>, containing: &mut [usize]) {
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
fn invert(by_place: &Lists, terms: usize) -> (Lists, Vec<u32>) {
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
