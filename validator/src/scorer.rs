//! A corpus with its probes, prepared for one version of the reader.

use crate::metric::{self, ProbeResult};
use crate::questions::{Prepared, Question, Questions};
use crate::{Draw, SetupError};
use rayon::prelude::*;
use slotwise_corpus::{Corpus, Probes};
use slotwise_reader::Library;
use std::sync::Arc;

/// `Q` is that version's query.
#[derive(Debug)]
pub struct Scorer<Q: Prepared> {
    pub version: Q::Version,
    pub library: Arc<Library>,
    pub judged: Arc<Questions<Q>>,
    /// `None` when the judged probes are the visible ones.
    pub(crate) visible: Option<Arc<Questions<Q>>>,
    pub(crate) forgotten: Arc<[usize]>,
}

impl<Q: Prepared> Clone for Scorer<Q> {
    fn clone(&self) -> Self {
        let judged = self.judged.clone();
        let visible = self.visible.clone();
        Self {
            version: self.version,
            library: self.library.clone(),
            judged,
            visible,
            forgotten: self.forgotten.clone(),
        }
    }
}

impl<Q: Prepared> Scorer<Q> {
    pub(crate) fn new(
        version: Q::Version,
        corpus: &Corpus,
        library: Arc<Library>,
        probes: Arc<Probes>,
        visible: Option<Arc<Probes>>,
    ) -> Result<Self, SetupError> {
        if probes.as_slice().is_empty() {
            return Err(SetupError::NoProbes);
        }
        let prepare = |probes| Questions::new(version, corpus, &library, probes).map(Arc::new);
        let visible =
            visible.filter(|visible| visible.root() != probes.root()).map(prepare).transpose()?;
        Ok(Self { version, judged: prepare(probes)?, visible, library, forgotten: [].into() })
    }

    pub fn on_probes(&self, corpus: &Corpus, probes: Arc<Probes>) -> Result<Self, SetupError> {
        let scorer = Self::new(self.version, corpus, self.library.clone(), probes, None)?;
        Ok(Self { forgotten: self.forgotten.clone(), ..scorer })
    }

    pub(crate) fn visible_only(&self) -> Self {
        let judged = self.visible.as_ref().unwrap_or(&self.judged).clone();
        Self { judged, visible: None, ..self.clone() }
    }

    pub(crate) fn forgetting(&self, numbers: &[usize]) -> Self {
        Self { forgotten: numbers.into(), ..self.clone() }
    }

    pub(crate) fn ask_each(
        &self,
        draw: Option<&Draw>,
        ask: impl Fn(&Question<Q>) -> ProbeResult + Sync,
    ) -> Vec<metric::Asked<'_>> {
        let probes = self.judged.probes().as_slice().par_iter().zip(self.judged.questions());
        let drawn =
            probes.enumerate().filter(|(number, _)| draw.is_none_or(|draw| draw.contains(*number)));
        drawn.map(|(_, (probe, question))| (probe, ask(question))).collect()
    }
}
