//! Asking a question through a state.

use super::bound::BoundState;
use super::ranking::Scoring;
use super::reasons;
use super::search::Strategy;
use crate::{Answer, Hit, MAX_QUERY_BYTES, Request, Status};
use slotwise_corpus::Memory;

#[derive(Debug)]
pub(crate) struct Reader {
    pub(crate) view: BoundState,
}

impl Reader {
    pub(crate) fn new(view: BoundState) -> Self {
        Self { view }
    }

    pub(crate) fn status(&self, number: usize) -> Option<Status> {
        let place = self.view.index.place_of(number).filter(|&place| !self.view.blocked(place))?;
        Some(self.view.treatment(place).map_or(Status::Current, |treatment| treatment.status))
    }

    /// The best of the memories that pass a test.
    pub(crate) fn answer_among(
        &self,
        request: &Request,
        with_reasons: bool,
        only: &dyn Fn(&Memory) -> bool,
    ) -> Answer<'_> {
        let mut wider = *request;
        loop {
            wider.k = wider.k.saturating_mul(2);
            let mut hits = self.answer(&wider, with_reasons);
            let is_all = hits.len() < wider.k;
            hits.retain(|hit| only(hit.memory));
            if is_all || hits.len() >= request.k {
                hits.truncate(request.k);
                return hits;
            }
        }
    }

    pub(crate) fn answer(&self, request: &Request, with_reasons: bool) -> Answer<'_> {
        let text = &request.query[..request.query.floor_char_boundary(MAX_QUERY_BYTES)];
        let earlier = request
            .as_of
            .map(|epoch| self.view.as_of(epoch, &self.view.index.query(text, request.scope)));
        let view = earlier.as_ref().unwrap_or(&self.view);
        let query = view.index.query(text, request.scope);
        let scoring = Scoring::new(view, &query, request.history);
        let words = with_reasons.then(|| reasons::QueryWords::new(view, text));
        let hit = |(number, score): (usize, u64)| {
            Some(Hit {
                doubted_by: None,
                passage: None,
                memory: self.view.library.memory(number),
                score,
                status: self.status(number)?,
                reasons: words.as_ref().map_or_else(Vec::new, |w| w.explain(&scoring, number)),
            })
        };
        scoring.top(request.k, Strategy::Fastest).into_iter().filter_map(hit).collect()
    }
}
