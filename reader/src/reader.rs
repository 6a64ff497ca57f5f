//! Asking a question through a state.

use crate::v1::{self, bound::BoundState};
use crate::v2::{Asking, BoundRanker, Day, LONG_TEXT_BYTES, RankerSpec, VectorFault};
use crate::{Library, Reason};
use serde::Serialize;
use slotwise_corpus::Memory;
use slotwise_state::Words;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

/// The longest query. The reader ignores what follows, so callers should refuse a longer one.
pub const MAX_QUERY_BYTES: usize = slotwise_corpus::MAX_QUERY_BYTES;

/// How to treat a memory today.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Current,
    /// Marked stale, past its expiry, or outside its temporal entries.
    Stale,
}

impl Status {
    /// Its name in output.
    pub fn as_str(self) -> &'static str {
        if self == Self::Current { "current" } else { "stale" }
    }
}

/// A query and how to read it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    pub query: &'a str,
    /// Empty for the memories that name no scope.
    pub scope: &'a str,
    /// The most results.
    pub k: usize,
    /// Whether stale memories are returned too.
    pub history: bool,
    /// Read as at this epoch of the memories.
    pub as_of: Option<u64>,
    /// The query's vector, by the memories' model. Without one, `recall-v2` reads on words alone.
    pub vector: Option<&'a [i8]>,
    /// With this, a memory that [has ended](Memory::has_ended) by then is stale. Scoring gives none.
    pub now: Option<SystemTime>,
    /// The year, month and day on which it is asked. Under `recall-v3`, relative dates count from it.
    pub today: Option<Day>,
}

impl<'a> Request<'a> {
    /// The ten best current memories with no scope.
    pub fn new(query: &'a str) -> Self {
        Self {
            query,
            scope: "",
            k: 10,
            history: false,
            as_of: None,
            vector: None,
            now: None,
            today: None,
        }
    }
}

/// One result.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit<'a> {
    pub memory: &'a Memory,
    /// In units of 1 / [`POINT`](crate::POINT).
    pub score: u64,
    pub status: Status,
    /// They add up to the score. Empty unless asked for.
    pub reasons: Vec<Reason>,
    /// The newer memory that is likely to replace it.
    pub doubted_by: Option<&'a Memory>,
    /// With reasons, the bytes of a long text that bear most on the query.
    pub passage: Option<Range<usize>>,
}

/// The results, best first. With none, the answer is UNKNOWN.
pub type Answer<'a> = Vec<Hit<'a>>;

/// A state as its rules read it.
#[derive(Debug, Clone, Copy)]
pub enum Bound<'a> {
    V1(&'a BoundState),
    V2(&'a BoundRanker),
}

#[derive(Debug)]
enum Versioned {
    V1(Box<v1::reader::Reader>),
    V2(Box<BoundRanker>),
}

/// A library read through one state, by the rules that the state names, or else by `recall-v1`.
#[derive(Debug)]
pub struct Reader {
    library: Arc<Library>,
    versioned: Versioned,
}

impl Reader {
    /// As [`Reader::try_new`]. If the memories cannot be read by the state's rules, it finds none.
    pub fn new(library: Arc<Library>, words: &Words, forgotten: &[usize]) -> Self {
        Self::try_new(library.clone(), words, forgotten).unwrap_or_else(|_| Self {
            library,
            versioned: Versioned::V2(
                BoundRanker::new(RankerSpec::newest(), Arc::default(), words, &[]).into(),
            ),
        })
    }

    /// Reads through these words. The memories numbered in `forgotten` are never returned.
    pub fn try_new(
        library: Arc<Library>,
        words: &Words,
        forgotten: &[usize],
    ) -> Result<Self, VectorFault> {
        let versioned = match RankerSpec::named_by(words) {
            Some(spec) => Versioned::V2(
                BoundRanker::new(spec, library.rank_index()?.clone(), words, forgotten).into(),
            ),
            None => Versioned::V1(
                v1::reader::Reader::new(BoundState::new(library.clone(), words, forgotten)).into(),
            ),
        };
        Ok(Self { library, versioned })
    }

    /// Its memories.
    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    /// The state as its rules read it.
    pub fn bound(&self) -> Bound<'_> {
        match &self.versioned {
            Versioned::V1(reader) => Bound::V1(&reader.view),
            Versioned::V2(bound) => Bound::V2(bound),
        }
    }

    /// The status of the memory with this number, or `None` if it is revoked or forgotten.
    pub fn status(&self, number: usize) -> Option<Status> {
        match &self.versioned {
            Versioned::V1(reader) => reader.status(number),
            Versioned::V2(bound) => bound.status(number),
        }
    }

    /// The best memories, without reasons.
    pub fn search(&self, request: &Request) -> Answer<'_> {
        self.answer(request, false)
    }

    /// The best memories, each with the reasons for its rank.
    pub fn recall(&self, request: &Request) -> Answer<'_> {
        self.answer(request, true)
    }

    fn answer(&self, request: &Request, with_reasons: bool) -> Answer<'_> {
        let has_ended = |memory: &Memory| request.now.is_some_and(|now| memory.has_ended(now));
        let mut hits = self.rank(request, with_reasons, None);
        // An end describes today, as a stale mark does, so it leaves nothing out of an earlier epoch.
        let is_of_today = request.as_of.is_none_or(|epoch| epoch >= self.library.newest_epoch());
        if is_of_today && !request.history && hits.iter().any(|hit| has_ended(hit.memory)) {
            return self.rank(request, with_reasons, Some(&|memory| !has_ended(memory)));
        }
        for hit in hits.iter_mut().filter(|hit| has_ended(hit.memory)) {
            hit.status = Status::Stale;
        }
        hits
    }

    /// The best of the memories that pass `only`.
    fn rank(
        &self,
        request: &Request,
        with_reasons: bool,
        only: Option<&dyn Fn(&Memory) -> bool>,
    ) -> Answer<'_> {
        let bound = match (&self.versioned, only) {
            (Versioned::V1(reader), None) => return reader.answer(request, with_reasons),
            (Versioned::V1(reader), Some(only)) => {
                return reader.answer_among(request, with_reasons, only);
            }
            (Versioned::V2(bound), _) => bound,
        };
        let by_number = only.map(|only| move |number| only(self.library.memory(number)));
        let mut reading = bound.reading();
        reading.history = request.history;
        reading.as_of = request.as_of;
        reading.only = by_number.as_ref().map(|test| test as _);
        let Request { query: text, scope, vector, today, .. } = *request;
        let query = bound.index.query(bound.spec(), Asking { text, scope, vector, today });
        let ranked = reading.rank(&query);
        let memory_in = |row: usize| self.library.memory(ranked.found.numbers[row] as usize);
        let hit = |row: usize| {
            let (number, memory) = (ranked.found.numbers[row] as usize, memory_in(row));
            let is_long = with_reasons && memory.text().len() > LONG_TEXT_BYTES;
            Some(Hit {
                memory,
                doubted_by: bound.ranker.doubter(&ranked.found, row).map(memory_in),
                passage: is_long.then(|| bound.excerpt(&query, memory.text(), LONG_TEXT_BYTES / 2)),
                score: ranked.shown_score(row),
                status: bound.status(number)?,
                reasons: if with_reasons { bound.explain(&ranked, row) } else { Vec::new() },
            })
        };
        ranked.top(request.k).into_iter().filter_map(hit).collect()
    }
}
