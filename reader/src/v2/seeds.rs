//! The first pass of a reading: every memory's match and cosine, and from them the candidates.

use super::Edition;
use super::best::best;
use super::bound::Reading;
use super::matching::Weighed;
use super::period::Period;
use super::query::Query;
use super::scope::{NONE, Scope};
use super::typical::Typical;
use slotwise_columns::Pair;

/// How many memories words and vectors each bring. Words alone bring both shares.
const BY_WORDS: usize = 40;
const BY_VECTOR: usize = 30;
const BY_PERIOD: usize = 10;
const BY_PERIOD_V3: usize = 16;
/// How many of the first of each bring their neighbours too.
const WORDS_WITH_NEIGHBOURS: usize = 12;
const VECTORS_WITH_NEIGHBOURS: usize = 4;

/// One query in one scope. Each list has an extra zero at the end, for an absent neighbour.
pub(super) struct Survey<'a> {
    pub(super) scope: &'a Scope,
    pub(super) reading: &'a Reading<'a>,
    pub(super) query: &'a Query,
    /// By query term, after its token: its part of the mass, and its worth in a memory.
    pub(super) weights: Vec<(u32, u32)>,
    /// For each query term in turn, what it adds at each of its postings.
    pub(super) impacts: Vec<i32>,
    pub(super) matches: Vec<i32>,
    /// Empty on words alone. In a large scope most are unknown, and then the least there is.
    pub(super) cosines: Vec<i16>,
    pub(super) typical: Typical,
    /// In a large scope, the places whose cosines the first pass worked out.
    pub(super) shortlist: Option<Vec<u32>>,
}

/// The candidates, and each one's rank in the lists that brought them.
pub(super) struct Seeds {
    pub(super) places: Vec<u32>,
    pub(super) by_words: Vec<u32>,
    pub(super) by_vector: Vec<u32>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(scope: &'a Scope, reading: &'a Reading, query: &'a Query) -> Self {
        let weights = reading.bound.ranker.weigh(query);
        let postings = query.terms.iter().map(|term| scope.postings_of(term.sought).len());
        let size = scope.docs.len();
        let mut impacts = Vec::with_capacity(postings.sum());
        let mut matches = vec![0; size + 1];
        let lengths = scope.lengths.all();
        let per_length = ((922 * scope.count() as u64) << 16) / scope.total_length.max(1);
        for (term, &(_, worth)) in query.terms.iter().zip(&weights) {
            let postings = scope.postings_of(term.sought);
            let term = Weighed { worth, per_length };
            term.add(postings, lengths, &mut matches, &mut impacts);
        }
        let (cosines, typical, shortlist) = Default::default();
        let mut survey =
            Self { scope, reading, query, weights, impacts, matches, cosines, typical, shortlist };
        query.vector.iter().for_each(|vector| survey.compare_vectors(vector));
        if survey.is_v3() {
            survey.match_passages();
        }
        survey
    }

    pub(super) fn is_v3(&self) -> bool {
        self.reading.bound.spec().edition >= Edition::V3
    }

    #[inline]
    pub(super) fn is_blocked(&self, place: u32) -> bool {
        self.reading.blocks(&self.scope.docs[place as usize])
    }

    #[inline]
    fn is_returnable(&self, place: u32) -> bool {
        self.reading.returns(&self.scope.docs[place as usize])
    }

    /// Whether it may be returned, and no more senior copy of it may.
    pub(super) fn stands_for_its_text(&self, place: u32) -> bool {
        let senior = |&place: &u32| {
            Some(self.scope.docs[place as usize].senior_copy).filter(|&copy| copy != NONE)
        };
        self.is_returnable(place)
            && !std::iter::successors(senior(&place), senior).any(|copy| self.is_returnable(copy))
    }

    /// The places at -2, -1, 1 and 2 in a memory's thread. One that is absent or blocked is the
    /// place past the last.
    #[inline]
    pub(super) fn neighbours(&self, place: u32) -> [u32; 4] {
        let docs = &self.scope.docs;
        let step =
            |place: u32, side: usize| docs.get(place as usize).map_or(NONE, |doc| doc.beside[side]);
        let [before, after] = docs[place as usize].beside;
        let may_block = self.reading.may_block();
        let mut around = [step(before, 0), before, after, step(after, 1)];
        for place in &mut around {
            if *place == NONE || (may_block && self.is_blocked(*place)) {
                *place = docs.len() as u32;
            }
        }
        around
    }

    pub(super) fn best<T: Copy + Into<i32>>(
        &self,
        count: usize,
        values: &[T],
        least: i32,
    ) -> Vec<u32> {
        let docs = &self.scope.docs;
        let values = &values[..values.len().min(docs.len())];
        let seniority = |a: u32, b: u32| self.scope.seniority(a, b);
        best(count, values, least, |place| self.stands_for_its_text(place), seniority)
    }

    /// Whether it was said in one of the query's periods that pass a test.
    pub(super) fn is_said_in(&self, place: u32, test: fn(&Period) -> bool) -> bool {
        let doc = &self.scope.docs[place as usize];
        let mut periods = self.query.periods.iter().filter(|period| test(period));
        periods.any(|period| match self.reading.owner {
            Some(owner) => owner.was_said_on(doc.number as usize, &|day| period.holds(day)),
            None => doc.time().is_some_and(|time| period.holds(time.date)),
        })
    }

    /// The greatest [overlap](Period::overlap) of such a period with the days that it speaks of.
    pub(super) fn overlap(&self, place: u32, test: fn(&Period) -> bool) -> i64 {
        let about = self.scope.docs[place as usize].about.into_iter().filter(|days| days.is_some());
        let periods = || self.query.periods.iter().filter(|period| test(period));
        about.flat_map(|days| periods().map(move |period| period.overlap(days))).max().unwrap_or(0)
    }

    fn is_of_period(&self, place: u32) -> bool {
        self.is_said_in(place, |_| true) || (self.is_v3() && self.overlap(place, |_| true) > 0)
    }

    /// `keyed` are the places that keys draw.
    pub(super) fn seeds(&self, keyed: impl Iterator<Item = u32>) -> Seeds {
        let count = if self.cosines.is_empty() { BY_WORDS + BY_VECTOR } else { BY_WORDS };
        let by_words = self.best(count, &self.matches, 1);
        let by_vector = self.best(BY_VECTOR, &self.cosines, i32::from(i16::MIN) + 1);
        let dated = if self.query.periods.is_empty() { 0 } else { self.scope.docs.len() as u32 };
        let dated = (0..dated)
            .zip(&self.matches)
            .map(|(at, &m)| if self.is_of_period(at) { m } else { -1 });
        let count = if self.is_v3() { BY_PERIOD_V3 } else { BY_PERIOD };
        let by_period = self.best(count, &Vec::from_iter(dated), 0);
        let firsts = by_words.iter().take(1).chain(by_vector.iter().take(2));
        let sequels =
            if self.is_v3() { self.sequels(&Vec::from_iter(firsts.copied())) } else { Vec::new() };
        let leaders = by_words
            .iter()
            .take(WORDS_WITH_NEIGHBOURS)
            .chain(by_vector.iter().take(VECTORS_WITH_NEIGHBOURS));
        let neighbours = leaders.flat_map(|&place| self.neighbours(place));

        let docs = &self.scope.docs;
        let mut places = Vec::with_capacity(128);
        let mut is_taken = vec![false; self.scope.has_copies.len()];
        let lists = [&by_words, &by_vector, &by_period].into_iter().flatten().copied();
        keyed.chain(lists).chain(neighbours).chain(sequels).for_each(|place| {
            let doc = docs.get(place as usize).filter(|doc| self.reading.returns(doc));
            if doc.is_some_and(|doc| !std::mem::replace(&mut is_taken[doc.text as usize], true)) {
                places.push(place);
            }
        });
        places.sort_unstable_by(|&a, &b| self.scope.seniority(a, b));
        Seeds { places, by_words, by_vector }
    }
}

impl Scope {
    pub(super) fn postings_of(&self, term: Option<u32>) -> &[Pair] {
        term.map_or(&[], |term| &self.postings[term as usize])
    }
}
