//! The `recall-v1` rules: a state is worth what an agent retrieves through it, by words.

mod gates;
mod tally;

pub(crate) use tally::{Tally, Update};

use crate::metric::{self, ProbeResult, results_needed};
use crate::questions::Prepared;
use crate::{Draw, SetupError};
use slotwise_corpus::Probe;
use slotwise_reader::Library;
use slotwise_reader::v1::{BoundState, Query, Scoring, Strategy};
use slotwise_state::Words;

pub type Question = crate::questions::Question<Query>;
pub type Questions = crate::questions::Questions<Query>;
pub type Scorer = crate::scorer::Scorer<Query>;

impl Prepared for Query {
    type Version = ();

    fn new((): (), library: &Library, probe: &Probe) -> Result<Self, SetupError> {
        Ok(library.index().query(probe.query(), probe.scope()))
    }

    fn hashes(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().map(|term| term.hash)
    }
}

impl Question {
    pub fn ask(&self, view: &BoundState) -> ProbeResult {
        let ranking = Scoring::new(view, &self.query, false).rank(
            results_needed(self),
            &self.watched,
            Strategy::Fastest,
        );
        let plain = ProbeResult::of(self, ranking.hits.iter().map(|hit| hit.0));
        ProbeResult { cutoff: ranking.cutoff, ..plain }
    }
}

impl Scorer {
    pub fn view(&self, words: &Words) -> BoundState {
        BoundState::new(self.library.clone(), words, &self.forgotten)
    }

    pub(crate) fn ask_afresh(&self, words: &Words, draw: Option<&Draw>) -> Vec<metric::Asked<'_>> {
        let view = self.view(words);
        self.ask_each(draw, |question| question.ask(&view))
    }
}
