//! The score of one memory, step by step as the specification gives it.
//! The fast searches are checked against this.

use super::bound::{BoundState, Flow, Sought};
use super::index::Query;

/// One query through one view.
pub struct Scoring<'a> {
    pub(crate) view: &'a BoundState,
    pub(crate) query: &'a Query,
    pub(crate) sought: Vec<Sought>,
    pub(crate) pulls: Vec<(usize, i64)>,
    pub(crate) history: bool,
}

pub(crate) fn share(score: u64, weight: u64) -> u64 {
    (score * weight) >> 8
}

/// A memory's score after relations, given the scores before them.
pub(crate) fn with_flows(own: u64, flows: &[Flow], score_of: impl Fn(usize) -> u64) -> u64 {
    let shares = |supersedes| {
        let chosen = flows.iter().filter(move |flow| flow.supersedes == supersedes);
        chosen.map(|flow| share(score_of(flow.from), flow.weight))
    };
    shares(true).fold(own, u64::max) + shares(false).sum::<u64>()
}

impl<'a> Scoring<'a> {
    pub fn new(view: &'a BoundState, query: &'a Query, history: bool) -> Self {
        Self { view, query, sought: view.sought(query), pulls: view.pulls(query), history }
    }

    pub(crate) fn matched(&self, place: usize) -> u64 {
        if self.view.blocked(place) {
            return 0;
        }
        let impact = |term: &Sought| term.scale * u64::from(self.view.index.impact(place, term.id));
        self.sought.iter().map(impact).sum::<u64>().div_ceil(64)
    }

    pub(crate) fn carried(&self, place: usize) -> u64 {
        let shares = self.view.carries().filter_map(|(offset, share)| {
            Some(share * self.matched(self.view.index.neighbour(place, offset)?))
        });
        self.matched(place) + (shares.sum::<u64>() >> 8)
    }

    pub(crate) fn with_priors(&self, place: usize) -> u64 {
        let prior = self.view.priors.as_ref().map_or(1 << 16, |priors| priors[place]);
        (self.carried(place) * u64::from(prior)) >> 16
    }

    pub(crate) fn weighted(&self, place: usize) -> u64 {
        share(self.with_priors(place), self.view.treatment(place).map_or(256, |t| t.weight))
    }

    pub(crate) fn pull(&self, place: usize) -> i64 {
        self.pulls.iter().filter(|pull| pull.0 == place).map(|pull| pull.1).sum()
    }

    pub(crate) fn keyed(&self, place: usize) -> u64 {
        if self.view.blocked(place) {
            0
        } else {
            self.weighted(place).saturating_add_signed(self.pull(place))
        }
    }

    /// Zero if the memory is not returned. The place must be in the query's scope.
    pub(crate) fn score_at(&self, place: usize) -> u64 {
        if !self.view.returnable(place, self.history) {
            return 0;
        }
        with_flows(self.keyed(place), self.view.flows_to(place), |from| self.keyed(from))
    }

    /// The place of this memory, if it is in the query's scope.
    pub(crate) fn place_of(&self, number: usize) -> Option<usize> {
        let index = &self.view.index;
        index.place_of(number).filter(|&p| Some(index.places[p].scope as usize) == self.query.scope)
    }

    /// Zero if the memory is not returned.
    pub fn score(&self, number: usize) -> u64 {
        self.place_of(number).map_or(0, |place| self.score_at(place))
    }
}
