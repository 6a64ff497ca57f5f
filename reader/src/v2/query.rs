//! A query's terms, looked up once for any number of states.

use super::cues::{SHORT_TERMS, cue_hashes};
use super::dates::{self, Day};
use super::dot::Widened;
use super::index::RankIndex;
use super::period::{Period, periods};
use super::scope::Scope;
use super::terms::{self, Role};
use super::{Edition, RankerSpec, near};
use crate::MAX_QUERY_BYTES;
use crate::{bm25, terms::hash};
use std::cmp::Reverse;

/// Later distinct terms are ignored.
const MAX_TERMS: usize = 256;
/// A term counts for each time that it stands in the query, up to this.
const MAX_REPEATS: u32 = 4;
/// Near terms are sought for this many absent ones.
const MAX_GUESSES: usize = 16;
/// Later dates are only words.
const MAX_PHRASES: usize = 4;
/// A shorter query of absent words is a search for those words.
const LEAST_FOREIGN_TERMS: usize = 3;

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
    /// The hashes of its pieces in order, unless it is too long to have cues.
    pub(super) sequence: Vec<u32>,
    /// Whether the scope holds hardly any of its terms.
    pub(super) is_foreign: bool,
}

/// A question as it is asked.
#[derive(Debug, Clone, Copy, Default)]
pub struct Asking<'a> {
    pub text: &'a str,
    pub scope: &'a str,
    /// One that is absent, or not of the memories' size, leaves the reading to words alone.
    pub vector: Option<&'a [i8]>,
    /// The day of asking. Without it, a relative date is only words.
    pub today: Option<Day>,
}

impl<'a> Asking<'a> {
    /// On words alone, and on no day.
    pub fn new(text: &'a str, scope: &'a str) -> Self {
        Self { text, scope, ..Self::default() }
    }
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

    /// The hashes by which a cue could name its words.
    pub fn cue_hashes(&self) -> impl Iterator<Item = u32> {
        cue_hashes(self.sequence.iter().copied())
    }

    /// Whether it has a date that depends on the day of asking.
    pub fn has_relative_date(&self) -> bool {
        self.periods.iter().any(|period| matches!(period, Period::Relative(_)))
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
    fn look_up(&self, word: &str, edition: Edition) -> Found {
        let found = self.vocabulary.by_word(word).map(Ok).unwrap_or_else(|| {
            let term = terms::term(word);
            self.vocabulary.by_term(&term).ok_or(term)
        });
        // A version is the same with a "v" before it.
        found.or_else(|absent| {
            let bare = absent.strip_prefix('v').unwrap_or(&absent);
            let is_version = edition >= Edition::V3
                && bare.starts_with(|c: char| c.is_ascii_digit())
                && bare.contains('.');
            let other = |prefix| self.vocabulary.by_term(&format!("{prefix}{bare}"));
            is_version.then(|| other("").or_else(|| other("v"))).flatten().ok_or(absent)
        })
    }

    /// The term that an absent one may have meant: the nearest, then the one that most memories hold,
    /// and then the least.
    fn nearest(&self, absent: &str, edition: Edition) -> Option<u32> {
        let signature = near::signature(absent);
        let (is_code, is_ascii) = (near::is_code(absent), absent.is_ascii());
        let may_be_near = |other: u32| match edition {
            Edition::V2 => near::may_be_near(signature, other),
            _ if is_code => [signature, other].contains(&(signature & other)),
            _ => near::may_have_distance(signature, other, is_ascii),
        };
        let distance = |held: &str| match edition {
            _ if is_code => {
                (near::is_code(held) && near::are_one_code(absent, held)).then(Default::default)
            }
            _ if !near::is_plain(held) => None,
            Edition::V2 => near::are_near(absent, held).then(Default::default),
            Edition::V3 => near::distance(absent, held),
        };
        let alike = (0..).zip(self.signatures.all()).filter(|(_, other)| may_be_near(**other));
        let ranked = alike.filter_map(|(term, _)| {
            let text = self.vocabulary.term(term);
            Some((distance(text)?, Reverse(self.postings.len_of(term as usize)), text, term))
        });
        ranked.min().map(|best| best.3)
    }

    /// In 1,024ths, and at least 1.
    fn idf(&self, term: Option<u32>) -> u32 {
        (bm25::idf(self.count(), term.map_or(0, |term| self.postings.len_of(term as usize))) >> 6)
            .max(1)
    }

    /// A term that the scope holds. `halves` is twice its count.
    fn weigh(&self, term: u32, halves: u32) -> QueryTerm {
        let mass = self.idf(Some(term)) * halves;
        QueryTerm {
            hash: self.vocabulary.hashes[term as usize],
            sought: Some(term),
            mass,
            worth: mass,
        }
    }

    /// One that it lacks. `guesses` counts those for which a near one was sought.
    fn weigh_absent(
        &self,
        absent: &str,
        halves: u32,
        edition: Edition,
        guesses: &mut usize,
    ) -> QueryTerm {
        let may_guess = near::is_plain(absent) || (edition >= Edition::V3 && near::is_code(absent));
        *guesses += usize::from(may_guess);
        let sought =
            (may_guess && *guesses <= MAX_GUESSES).then(|| self.nearest(absent, edition)).flatten();
        let near = self.idf(sought) * halves;
        let (mass, worth) = match (sought, edition) {
            (None, _) => (near, 0),
            (_, Edition::V2) => (self.idf(None) * halves, near * 3 / 4),
            (_, Edition::V3) => (near, near * 7 / 8),
        };
        QueryTerm { hash: hash(absent), sought, mass, worth }
    }
}

/// Twice what one use of a word counts.
fn halves_of(word: &str, role: Role, edition: Edition) -> u32 {
    let (is_unspaced, is_emoji) = terms::is_unspaced_or_emoji(word);
    // These say more than the words around them, or than their own parts.
    let is_telling = is_emoji || (role == Role::Compound && !is_unspaced);
    match role {
        Role::Character => 1,
        _ if edition < Edition::V3 || !is_telling => 2,
        _ if word.contains(|c: char| c.is_ascii_digit()) => 8,
        _ => 4,
    }
}

impl Query {
    /// `places` are those of its pieces among its terms.
    fn read_dates(&mut self, words: &[&str], places: &[usize], today: Option<Day>) {
        self.periods = periods(words);
        let phrases = today.into_iter().flat_map(|today| dates::phrases(words, today));
        let mut dated = vec![false; self.terms.len()];
        for phrase in phrases.take(MAX_PHRASES) {
            self.periods.extend(phrase.days.into_iter().flatten().map(Period::Relative));
            for &place in places[phrase.words].iter().filter(|_| !phrase.is_named) {
                dated.get_mut(place).into_iter().for_each(|is_dated| *is_dated = true);
            }
        }
        // A memory that says "tomorrow" seldom means the query's tomorrow.
        for (term, _) in self.terms.iter_mut().zip(dated).filter(|term| term.1) {
            (term.mass, term.worth) = (term.mass.div_ceil(4), term.worth.div_ceil(4));
        }
    }
}

impl RankIndex {
    /// A question, made ready for any state of this version.
    pub fn query(&self, spec: &RankerSpec, Asking { text, scope, vector, today }: Asking) -> Query {
        let Some(number) = self.scope_names.find(scope) else { return Query::default() };
        let (scope, edition) = (self.scope(number as usize), spec.edition);
        let text = &text[..text.floor_char_boundary(MAX_QUERY_BYTES)];
        let mut counted: Vec<(Found, u32)> = Vec::new();
        let mut places = Vec::new();
        terms::for_each_word(text, |word, role| {
            let found = scope.look_up(word, edition);
            // A compound that no memory has was only ever its parts.
            if role == Role::Compound && found.is_err() {
                return;
            }
            let place = counted.iter().position(|known| known.0 == found).unwrap_or(counted.len());
            counted.extend((place == counted.len() && place < MAX_TERMS).then_some((found, 0)));
            if let Some((_, halves)) = counted.get_mut(place) {
                *halves = (*halves + halves_of(word, role, edition)).min(2 * MAX_REPEATS);
            }
            places.extend((role != Role::Compound).then_some(place));
        });
        let pair = |&[a, b]: &[usize; 2]| u8::try_from(a).ok().zip(u8::try_from(b).ok());
        let mut pairs = Vec::from_iter(places.array_windows().filter_map(pair));
        pairs.sort_unstable();
        pairs.dedup();
        let mut guesses = 0;
        let terms = counted.iter().map(|(found, halves)| match found {
            Ok(term) => scope.weigh(*term, *halves),
            Err(absent) => scope.weigh_absent(absent, *halves, edition, &mut guesses),
        });
        let terms = Vec::from_iter(terms);
        let held = counted.iter().filter(|term| term.0.is_ok()).count();
        let short = if places.len() <= SHORT_TERMS { &places[..] } else { &[] };
        let mut query = Query {
            scope: Some(number),
            sequence: short.iter().map(|&place| terms[place].hash).collect(),
            is_foreign: terms.len() >= LEAST_FOREIGN_TERMS && 5 * held < terms.len(),
            terms,
            pairs,
            periods: Vec::new(),
            vector: vector
                .filter(|vector| Some(vector.len()) == self.dimensions())
                .map(Widened::new),
        };
        if scope.times.is_some() {
            let today = today.filter(|_| edition >= Edition::V3);
            terms::with_pieces(text, |words| query.read_dates(words, &places, today));
        }
        query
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
        terms.into_iter().map(|term| scope.weigh(term, 2)).collect()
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
        (scope.weigh(term, 2), holders)
    }

    /// The query for the memory's rarest piece, on words alone, unless over `most` memories hold
    /// it. Of equally rare ones, it takes the first.
    pub fn rarest_term_query(&self, number: usize, most: usize) -> Option<Query> {
        let home = self.homes[number].0;
        let (scope, place) = self.home(number);
        let holders = |term: u32| scope.postings.len_of(term as usize);
        let rarest = scope.sequence(place).iter().copied().min_by_key(|&term| holders(term))?;
        let terms = vec![scope.weigh(rarest, 2)];
        (holders(rarest) <= most).then(|| Query { scope: Some(home), terms, ..Query::default() })
    }
}
