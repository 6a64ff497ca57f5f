//! The `recall` rules: a state is worth what an agent retrieves through it.

mod gates;
mod metric;
mod questions;
mod tally;

pub use metric::{Measures, Score};
pub(crate) use tally::{Tally, Update};

#[doc(hidden)]
pub use {
    metric::{CLEAN_DEPTH, FULL, ProbeResult},
    questions::{Question, Questions},
};

use crate::{Draw, SetupError};
use rayon::prelude::*;
use slotwise_corpus::{Corpus, Probes};
use slotwise_reader::Library;
use slotwise_reader::internal::BoundState;
use slotwise_state::Words;
use std::sync::Arc;

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Scorer {
    pub library: Arc<Library>,
    pub judged: Arc<Questions>,
    /// `None` when the judged probes are the visible ones.
    pub(crate) visible: Option<Arc<Questions>>,
    pub(crate) forgotten: Arc<[usize]>,
}

impl Scorer {
    pub(crate) fn new(
        corpus: &Corpus,
        library: Arc<Library>,
        probes: Arc<Probes>,
        visible: Option<Arc<Probes>>,
    ) -> Result<Self, SetupError> {
        if probes.as_slice().is_empty() {
            return Err(SetupError::NoProbes);
        }
        let prepare = |probes| Questions::new(corpus, &library, probes).map(Arc::new);
        let visible =
            visible.filter(|visible| visible.root() != probes.root()).map(prepare).transpose()?;
        Ok(Self { judged: prepare(probes)?, visible, library, forgotten: [].into() })
    }

    pub fn view(&self, words: &Words) -> BoundState {
        BoundState::new(self.library.clone(), words, &self.forgotten)
    }

    pub(crate) fn score(&self, words: &Words, draw: Option<&Draw>) -> Score {
        let view = self.view(words);
        let probes = self.judged.probes().as_slice().par_iter().zip(self.judged.questions());
        let drawn =
            probes.enumerate().filter(|(number, _)| draw.is_none_or(|draw| draw.contains(*number)));
        Score::new(
            &drawn.map(|(_, (probe, question))| (probe, question.ask(&view))).collect::<Vec<_>>(),
        )
    }
}
