//! The rules of the ranker, `recall-v2` and `recall-v3`. The score is that of `recall-v1`; the reading and the gates are new.

mod change;
mod earning;
mod evidence;
mod findable;
mod reach;
mod sheet;
mod tally;
mod variants;

pub use evidence::{is_raising, key_fits};
pub use findable::searches_for;
pub use reach::Reach;
pub use sheet::{Asked, Rescored, Sheet};
pub(crate) use tally::{Tally, Update};

use crate::metric::{self, ProbeResult, results_needed};
use crate::questions::Prepared;
use crate::{Draw, SetupError};
use slotwise_corpus::{Probe, Vector};
use slotwise_reader::v2::{Asking, BoundRanker, Day, Edition, Query};
use slotwise_reader::{Library, RankerSpec, VectorFault};
use slotwise_state::Words;

pub type Question = crate::questions::Question<Query>;
pub type Questions = crate::questions::Questions<Query>;
pub type Scorer = crate::scorer::Scorer<Query>;

/// The day on which a probe is asked, if it says and these rules read that.
pub fn day_of(spec: &RankerSpec, probe: &Probe) -> Result<Option<Day>, VectorFault> {
    let now = if spec.edition >= Edition::V3 { probe.now() } else { Ok(None) };
    Ok(now.map_err(|fault| VectorFault::Field(probe.id().to_owned(), fault))?.map(|now| now.date))
}

impl Prepared for Query {
    type Version = &'static RankerSpec;

    fn new(
        spec: &'static RankerSpec,
        library: &Library,
        probe: &Probe,
    ) -> Result<Self, SetupError> {
        if let Some(fault) = probe.fault() {
            return Err(VectorFault::Field(probe.id().to_owned(), fault.to_owned()).into());
        }
        let index = library.rank_index()?;
        index.check(probe.id(), probe.vector(), probe.model())?;
        let asking = Asking {
            vector: probe.vector().map(Vector::as_slice),
            today: day_of(spec, probe)?,
            ..Asking::new(probe.query(), probe.scope())
        };
        Ok(index.query(spec, asking))
    }

    fn hashes(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().map(|term| term.hash)
    }
}

impl Scorer {
    pub fn bind(&self, words: &Words) -> BoundRanker {
        // The index was built before the scorer was.
        let index = self.library.rank_index().cloned().unwrap_or_default();
        BoundRanker::new(self.version, index, words, &self.forgotten)
    }

    /// Asks every probe afresh, exactly as an agent would.
    pub(crate) fn ask_afresh(&self, words: &Words, draw: Option<&Draw>) -> Vec<metric::Asked<'_>> {
        let bound = self.bind(words);
        self.ask_each(draw, |question| {
            let ranked = bound.reading().rank(&question.query);
            let top = ranked.top(results_needed(question));
            ProbeResult::of(question, top.iter().map(|&row| ranked.found.numbers[row] as usize))
        })
    }
}
