//! Asking a question through a state.

use super::bound::BoundState;
use super::ranking::Scoring;
use super::reasons;
use super::search::Strategy;
use crate::alone::on_own_threads;
use crate::{Answer, Hit, MAX_QUERY_BYTES, Request, Status};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Debug)]
pub(crate) struct Reader {
    pub(crate) view: BoundState,
    /// The last earlier epoch that was asked for, since it needs an index of its own.
    earlier: Mutex<Option<(u64, Arc<BoundState>)>>,
}

impl Reader {
    pub(crate) fn new(view: BoundState) -> Self {
        Self { view, earlier: Mutex::new(None) }
    }

    pub(crate) fn status(&self, number: usize) -> Option<Status> {
        let place = self.view.index.place_of(number).filter(|&place| !self.view.blocked(place))?;
        Some(self.view.treatment(place).map_or(Status::Current, |treatment| treatment.status))
    }

    fn view_as_of(&self, epoch: u64) -> Arc<BoundState> {
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = earlier.take().filter(|kept| kept.0 == epoch);
        let build = || (epoch, on_own_threads(|| self.view.as_of(epoch)).into());
        earlier.insert(kept.unwrap_or_else(build)).1.clone()
    }

    pub(crate) fn answer(&self, request: &Request, with_reasons: bool) -> Answer<'_> {
        let earlier = request.as_of.map(|epoch| self.view_as_of(epoch));
        let view = earlier.as_deref().unwrap_or(&self.view);
        let text = &request.query[..request.query.floor_char_boundary(MAX_QUERY_BYTES)];
        let query = view.index.query(text, request.scope);
        let scoring = Scoring::new(view, &query, request.history);
        let words = with_reasons.then(|| reasons::QueryWords::new(view, text));
        let hit = |(number, score): (usize, u64)| {
            Some(Hit {
                memory: &self.view.library.memories()[number],
                score,
                status: self.status(number)?,
                reasons: words.as_ref().map_or_else(Vec::new, |w| w.explain(&scoring, number)),
            })
        };
        scoring.top(request.k, Strategy::Fastest).into_iter().filter_map(hit).collect()
    }
}
