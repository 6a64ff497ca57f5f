//! Reading a corpus through a state.

use crate::calls::{bad, long, plain};
use crate::data::{Corpus, Probes};
use crate::states::State;
use pyo3::prelude::*;
use slotwise::{Error, Index, Question, Vector};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[pyclass(frozen, module = "slotwise._native")]
pub(crate) struct Reader(Arc<Index>);

#[pymethods]
impl Reader {
    #[new]
    fn new(
        py: Python,
        corpus: &Corpus,
        state: &State,
        model: Option<String>,
        words_only: bool,
    ) -> PyResult<Self> {
        let corpus = corpus.0.clone();
        let state = state.0.clone();
        long(py, None, move |_| {
            let index = model
                .iter()
                .fold(Index::new(corpus, state), |index, model| index.with_model(model));
            Ok(Self(if words_only { index.on_words_alone() } else { index }.into()))
        })
    }

    #[pyo3(signature = (query, *, scope=None, k=10, history=false, as_of=None, max_chars=None, vector=None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn recall<'py>(
        &self,
        py: Python<'py>,
        query: String,
        scope: Option<String>,
        k: usize,
        history: bool,
        as_of: Option<u64>,
        max_chars: Option<usize>,
        vector: Option<Vec<f64>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let vector = vector.map(|numbers| {
            Vector::from_floats(&numbers)
                .ok_or_else(|| bad("a vector has 1 to 16,384 finite numbers"))
        });
        let index = self.0.clone();
        let vector = vector.transpose()?;
        let found = long(py, None, move |_| {
            let mut question = Question::new(&query);
            question.scope = scope.as_deref();
            question.k = k;
            question.history = history;
            question.as_of = as_of;
            question.max_chars = max_chars;
            question.vector = vector.as_ref();
            index.check_scope(question.scope)?;
            Ok(serde_json::json!(index.recall(&question)?))
        })?;
        plain(py, &found)
    }

    fn rankings(
        &self,
        py: Python,
        probes: &Probes,
        k: usize,
        progress: Option<&Bound<PyAny>>,
    ) -> PyResult<BTreeMap<String, Vec<String>>> {
        let index = self.0.clone();
        let probes = probes.0.clone();
        long(py, progress, move |watch| {
            let mut how = Question::new("");
            let mut rankings = BTreeMap::new();
            how.k = k;
            how.reasons = false;
            for answers in index.recall_each(probes.as_slice(), how)? {
                for (probe, found) in answers? {
                    rankings.insert(
                        probe.id().to_owned(),
                        found.results.iter().map(|hit| hit.memory.id().to_owned()).collect(),
                    );
                }
                watch.report("answering", rankings.len() as u64, probes.as_slice().len() as u64);
                if watch.stop.load(Relaxed) {
                    return Err(Error::Stopped);
                }
            }
            Ok(rankings)
        })
    }
}
