//! Asking a question through a state.

use crate::alone::on_own_threads;
use crate::v1::bound::BoundState;
use crate::v1::ranking::Scoring;
use crate::v1::reasons;
use crate::v1::search::Strategy;
use crate::{Library, Reason};
use serde::Serialize;
use slotwise_corpus::Memory;
use slotwise_state::Words;
use std::sync::{Arc, Mutex, PoisonError};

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
}

impl<'a> Request<'a> {
    /// The ten best current memories with no scope.
    pub fn new(query: &'a str) -> Self {
        Self { query, scope: "", k: 10, history: false, as_of: None }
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
}

/// The results, best first. With none, the answer is UNKNOWN.
pub type Answer<'a> = Vec<Hit<'a>>;

/// A library read through one state.
#[derive(Debug)]
pub struct Reader {
    view: BoundState,
    /// The last earlier epoch that was asked for, since it needs an index of its own.
    earlier: Mutex<Option<(u64, Arc<BoundState>)>>,
}

impl Reader {
    /// Reads through these words. The memories numbered in `forgotten` are never returned.
    pub fn new(library: Arc<Library>, words: &Words, forgotten: &[usize]) -> Self {
        Self { view: BoundState::new(library, words, forgotten), earlier: Mutex::new(None) }
    }

    /// Its memories.
    pub fn library(&self) -> &Arc<Library> {
        &self.view.library
    }

    #[doc(hidden)]
    pub fn view(&self) -> &BoundState {
        &self.view
    }

    /// The status of the memory with this number, or `None` if it is revoked or forgotten.
    pub fn status(&self, number: usize) -> Option<Status> {
        let place = self.view.index.place_of(number).filter(|&place| !self.view.blocked(place))?;
        Some(self.view.treatment(place).map_or(Status::Current, |treatment| treatment.status))
    }

    /// The best memories, without reasons.
    pub fn search(&self, request: &Request) -> Answer<'_> {
        self.answer(request, false)
    }

    /// The best memories, each with the reasons for its rank.
    pub fn recall(&self, request: &Request) -> Answer<'_> {
        self.answer(request, true)
    }

    fn view_as_of(&self, epoch: u64) -> Arc<BoundState> {
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = earlier.take().filter(|kept| kept.0 == epoch);
        let build = || (epoch, on_own_threads(|| self.view.as_of(epoch)).into());
        earlier.insert(kept.unwrap_or_else(build)).1.clone()
    }

    fn answer(&self, request: &Request, with_reasons: bool) -> Answer<'_> {
        let earlier = request.as_of.map(|epoch| self.view_as_of(epoch));
        let view = earlier.as_deref().unwrap_or(&self.view);
        let text = &request.query[..request.query.floor_char_boundary(MAX_QUERY_BYTES)];
        let query = view.index.query(text, request.scope);
        let scoring = Scoring::new(view, &query, request.history);
        let words = with_reasons.then(|| reasons::QueryWords::new(view, text));
        let hit = |(number, score): (usize, u64)| {
            Some(Hit {
                memory: &self.library().memories()[number],
                score,
                status: self.status(number)?,
                reasons: words.as_ref().map_or_else(Vec::new, |w| w.explain(&scoring, number)),
            })
        };
        scoring.top(request.k, Strategy::Fastest).into_iter().filter_map(hit).collect()
    }
}
