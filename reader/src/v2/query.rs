//! A query's terms, looked up once for any number of states.

use super::dot::Widened;
use super::index::RankIndex;
use super::near;
use super::period::{Period, periods};
use super::scope::Scope;
use super::terms::{self, Role};
use crate::MAX_QUERY_BYTES;
use crate::{bm25, terms::hash};
use std::cmp::Reverse;

/// Later distinct terms are ignored.
const MAX_TERMS: usize = 256;
/// A term counts for each time that it stands in the query, up to this.
const MAX_REPEATS: u32 = 4;
/// Near terms are sought for this many absent ones.
const MAX_GUESSES: usize = 16;

#[derive(Debug, Clone)]
pub struct QueryTerm {
    pub hash: u32,
    /// The scope's term that it searches for: itself, or else a near one.
    pub(super) sought: Option<u32>,
    /// Its idf, and what it is worth in a memory, each times its count. In 2,048ths.
    pub(super) mass: u32,
    pub(super) worth: u32,
}

impl QueryTerm {
    /// How rare it is in its scope, before any token.
    pub fn mass(&self) -> u32 {
        self.mass
    }
}

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub(super) scope: Option<u32>,
    /// In the order of their first use.
    pub terms: Vec<QueryTerm>,
    /// The distinct pairs of terms that stand side by side, sorted.
    pub(super) pairs: Vec<(u8, u8)>,
    pub(super) periods: Vec<Period>,
    pub(super) vector: Option<Widened>,
}

impl Query {
    /// A query of terms that an index gave for this scope: on words alone, with no pair or period.
    pub fn of_terms(scope: usize, terms: Vec<QueryTerm>) -> Self {
        Self { scope: Some(scope as u32), terms, ..Self::default() }
    }

    pub fn has(&self, hash: u32) -> bool {
        // With no early exit, there is no branch to mispredict.
        self.terms.iter().fold(false, |has, term| has | (term.hash == hash))
    }

    pub fn scope(&self) -> Option<usize> {
        self.scope.map(|scope| scope as usize)
    }

    pub fn has_vector(&self) -> bool {
        self.vector.is_some()
    }

    #[must_use]
    pub fn without_vector(&self) -> Self {
        Self { vector: None, ..self.clone() }
    }

    /// With its vector, and only the weightiest few of the terms that seek one.
    #[must_use]
    pub fn shortened(&self, count: usize) -> Self {
        let mut kept =
            Vec::from_iter((0..self.terms.len()).filter(|&at| self.terms[at].sought.is_some()));
        kept.sort_by_key(|&at| Reverse(self.terms[at].worth));
        kept.truncate(count);
        kept.sort_unstable();
        let terms = kept.into_iter().map(|at| self.terms[at].clone()).collect();
        Self { scope: self.scope, terms, vector: self.vector.clone(), ..Self::default() }
    }
}

/// A term's id in the scope, or else its text.
type Found = Result<u32, String>;

impl Scope {
    fn look_up(&self, word: &str) -> Found {
        self.vocabulary.by_word(word).map(Ok).unwrap_or_else(|| {
            let term = terms::term(word);
            self.vocabulary.by_term(&term).ok_or(term)
        })
    }

    /// Of the near terms, the one that most memories hold, and then the least.
    fn nearest(&self, absent: &str) -> Option<u32> {
        let signature = near::signature(absent);
        let alike = (0..)
            .zip(self.signatures.all())
            .filter(|(_, other)| near::may_be_near(signature, **other));
        let text = |term: u32| self.vocabulary.term(term);
        let near = alike
            .map(|alike| alike.0)
            .filter(|&term| near::is_plain(text(term)) && near::are_near(absent, text(term)));
        near.min_by_key(|&term| (Reverse(self.postings.len_of(term as usize)), text(term)))
    }

    /// In 1,024ths, and at least 1.
    fn idf(&self, term: Option<u32>) -> u32 {
        (bm25::idf(self.docs.len(), term.map_or(0, |term| self.postings.len_of(term as usize)))
            >> 6)
            .max(1)
    }

    /// `halves` is twice the term's count.
    fn weigh(&self, found: &Found, halves: u32, guesses: &mut usize) -> QueryTerm {
        let mass = self.idf(found.as_ref().ok().copied()) * halves;
        match found {
            &Ok(term) => QueryTerm {
                hash: self.vocabulary.hashes[term as usize],
                sought: Some(term),
                mass,
                worth: mass,
            },
            Err(absent) => {
                *guesses += usize::from(near::is_plain(absent));
                let sought = (near::is_plain(absent) && *guesses <= MAX_GUESSES)
                    .then(|| self.nearest(absent))
                    .flatten();
                let worth = sought.map_or(0, |_| self.idf(sought) * halves * 3 / 4);
                QueryTerm { hash: hash(absent), sought, mass, worth }
            }
        }
    }
}

impl RankIndex {
    /// A vector that is absent, or not of the memories' size, leaves the reading to words alone.
    pub fn query(&self, text: &str, scope: &str, vector: Option<&[i8]>) -> Query {
        let Some(number) = self.scope_names.find(scope) else { return Query::default() };
        let scope = self.scope(number as usize);
        let mut counted: Vec<(Found, u32)> = Vec::new();
        let mut pairs = Vec::new();
        let mut words = Vec::new();
        let mut last = None;
        terms::for_each_word(&text[..text.floor_char_boundary(MAX_QUERY_BYTES)], |word, role| {
            let found = scope.look_up(word);
            // A compound that no memory has was only ever its parts.
            if role == Role::Compound && found.is_err() {
                return;
            }
            let place = counted.iter().position(|known| known.0 == found).unwrap_or(counted.len());
            counted.extend((place == counted.len() && place < MAX_TERMS).then_some((found, 0)));
            if let Some((_, halves)) = counted.get_mut(place) {
                *halves =
                    (*halves + if role == Role::Character { 1 } else { 2 }).min(2 * MAX_REPEATS);
            }
            if role != Role::Compound {
                let place = u8::try_from(place).ok();
                pairs.extend(std::mem::replace(&mut last, place).zip(place));
                words.extend(scope.times.is_some().then(|| word.to_owned()));
            }
        });
        pairs.sort_unstable();
        pairs.dedup();
        let mut guesses = 0;
        Query {
            scope: Some(number),
            terms: counted
                .iter()
                .map(|(found, halves)| scope.weigh(found, *halves, &mut guesses))
                .collect(),
            pairs,
            periods: periods(&words),
            vector: vector
                .filter(|vector| Some(vector.len()) == self.dimensions())
                .map(Widened::new),
        }
    }

    /// A memory's terms as a query would have them, in the order of their hashes. Of two with one
    /// hash, it takes the least.
    pub fn terms_of(&self, number: usize) -> Vec<QueryTerm> {
        let (scope, place) = self.home(number);
        let hash = |term: u32| scope.vocabulary.hashes[term as usize];
        let mut terms = scope.distinct(place).to_vec();
        terms.sort_unstable_by(|&a, &b| {
            let by_text = || scope.vocabulary.term(a).cmp(scope.vocabulary.term(b));
            hash(a).cmp(&hash(b)).then_with(by_text)
        });
        terms.dedup_by_key(|term| hash(*term));
        terms.into_iter().map(|term| scope.weigh(&Ok(term), 2, &mut 0)).collect()
    }

    /// The least term of a scope with this hash, and the numbers of its holders in order. If the
    /// scope has none, the term seeks nothing.
    pub fn term_in(&self, scope: usize, hash: u32) -> (QueryTerm, Vec<usize>) {
        let scope = self.scope(scope);
        let alike = (0..).zip(scope.vocabulary.hashes.all()).filter(|held| *held.1 == hash);
        let Some(term) = alike.map(|held| held.0).min_by_key(|&term| scope.vocabulary.term(term))
        else {
            return (
                QueryTerm { hash, sought: None, mass: 2 * scope.idf(None), worth: 0 },
                Vec::new(),
            );
        };
        let places = scope.postings[term as usize].iter();
        let mut holders =
            Vec::from_iter(places.map(|held| scope.docs[held.0 as usize].number as usize));
        holders.sort_unstable();
        (scope.weigh(&Ok(term), 2, &mut 0), holders)
    }

    /// The query for the memory's rarest piece, on words alone, unless over `most` memories hold
    /// it. Of equally rare ones, it takes the first.
    pub fn rarest_term_query(&self, number: usize, most: usize) -> Option<Query> {
        let home = self.homes[number].0;
        let (scope, place) = self.home(number);
        let holders = |term: u32| scope.postings.len_of(term as usize);
        let rarest = scope.sequence(place).iter().copied().min_by_key(|&term| holders(term))?;
        let terms = vec![scope.weigh(&Ok(rarest), 2, &mut 0)];
        (holders(rarest) <= most).then(|| Query { scope: Some(home), terms, ..Query::default() })
    }
}
