//! The ranking, in the order of the section "Reading" of the specification.
//!
//! The sweep and the pruned search are faster ways to these numbers, and are tested against them.
//! Steps that no query changes are computed ahead, by the index or when a state is bound.

use super::bound::{BoundState, Flow};
use super::index::Query;
use slotwise_columns::Pair;
use slotwise_corpus::Authority;
use std::cmp::Reverse;

/// A term that a query searches for, after tokens and bridges.
pub(crate) struct Sought<'a> {
    pub(crate) id: u32,
    /// In 64ths.
    pub(crate) scale: u64,
    pub(crate) postings: &'a [Pair],
}

/// One query through one state.
pub struct Scoring<'a> {
    pub(crate) view: &'a BoundState,
    pub(crate) query: &'a Query,
    pub(crate) sought: Vec<Sought<'a>>,
    /// What each key cell that the query triggers adds, and to which place.
    pub(crate) pulls: Vec<(usize, i64)>,
    pub(crate) history: bool,
}

impl<'a> Scoring<'a> {
    pub fn new(view: &'a BoundState, query: &'a Query, history: bool) -> Self {
        let triggered = query.terms.iter().filter_map(|term| view.key_cells.get(&term.hash));
        let pulls = triggered.flatten().copied().collect();
        Self { view, query, sought: sought(view, query), pulls, history }
    }

    /// The place of this memory, if it is in the query's scope.
    pub(crate) fn place_of(&self, number: usize) -> Option<usize> {
        let index = &self.view.index;
        index.place_of(number).filter(|&p| Some(index.places[p].scope as usize) == self.query.scope)
    }
}

/// `scale`, and the terms that `sum` runs over.
fn sought<'a>(view: &'a BoundState, query: &Query) -> Vec<Sought<'a>> {
    let Some(scope) = query.scope else { return Vec::new() };
    let mut sought = Vec::with_capacity(2 * query.terms.len());
    for term in &query.terms {
        let scale = view.token(term.hash);
        sought.extend(term.id.map(|id| Sought {
            id,
            scale,
            postings: view.index.postings(id, &term.postings),
        }));
        for (id, scale) in view.bridges_from(term.hash) {
            sought.push(Sought {
                id,
                scale,
                postings: view.index.postings(id, &view.index.postings_range(id, scope)),
            });
        }
    }
    sought.retain(|term| term.scale > 0 && !term.postings.is_empty());
    sought
}

impl Scoring<'_> {
    /// `sum` and `match`.
    pub(crate) fn matched(&self, place: usize) -> u64 {
        if self.view.blocked(place) {
            return 0;
        }
        let impact = |term: &Sought| {
            term.scale * u64::from(self.view.index.impact_among(place, term.id, term.postings))
        };
        self.sought.iter().map(impact).sum::<u64>().div_ceil(64)
    }

    pub(crate) fn carried(&self, place: usize) -> u64 {
        let shares = self.view.carries().filter_map(|(offset, share)| {
            Some(share * self.matched(self.view.index.neighbour(place, offset)?))
        });
        self.matched(place) + (shares.sum::<u64>() >> 8)
    }
}

impl Scoring<'_> {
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
}

pub(crate) fn share(score: u64, weight: u64) -> u64 {
    (score * weight) >> 8
}

/// `score`, given a memory's own `keyed` and that of the others.
pub(crate) fn with_flows(own: u64, flows: &[Flow], keyed: impl Fn(usize) -> u64) -> u64 {
    let shares = |supersedes| {
        let chosen = flows.iter().filter(move |flow| flow.supersedes == supersedes);
        chosen.map(|flow| share(keyed(flow.from), flow.weight))
    };
    shares(true).fold(own, u64::max) + shares(false).sum::<u64>()
}

impl Scoring<'_> {
    /// Zero if the memory is not returned. The place must be in the query's scope.
    pub(crate) fn score_at(&self, place: usize) -> u64 {
        if !self.view.returnable(place, self.history) {
            return 0;
        }
        with_flows(self.keyed(place), self.view.flows_to(place), |from| self.keyed(from))
    }

    /// Zero if the memory is not returned.
    pub fn score(&self, number: usize) -> u64 {
        self.place_of(number).map_or(0, |place| self.score_at(place))
    }
}

impl BoundState {
    pub(crate) fn returnable(&self, place: usize, history: bool) -> bool {
        !self.blocked(place) && (history || self.treatment(place).is_none_or(|t| !t.left_out))
    }
}

/// Of two equal scores, the one with the greater seniority comes first.
pub(crate) fn seniority(
    authority: Authority,
    epoch: u64,
    number: u32,
) -> (Authority, u64, Reverse<u32>) {
    (authority, epoch, Reverse(number))
}

impl BoundState {
    /// The sum of the query's term weights, against which the floor is set.
    pub fn mass(&self, query: &Query) -> u64 {
        let weight = |term| u64::from(self.index.idf(query, term));
        query.terms.iter().map(|term| self.token(term.hash) * weight(term)).sum::<u64>() >> 6
    }

    /// The least best score that is not UNKNOWN.
    pub fn floor(&self, query: &Query) -> u64 {
        match self.effects().settings.floor {
            0 => 1,
            floor => ((self.mass(query) * floor as u64) >> 8).max(1),
        }
    }
}
