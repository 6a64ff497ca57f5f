//! What `slotwise.kit` calls: features, builders, and a server.

use crate::calls::{bad, long, plain, raised};
use crate::data::{Corpus, Probes};
use crate::states::{Patch, State, to_patch};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use slotwise::{Remote, Scorer, ScoringOptions, SigningKey, kit};
use std::path::PathBuf;
use std::sync::Arc;

#[pyfunction]
pub(crate) fn features<'py>(py: Python<'py>, state: &State) -> PyResult<Bound<'py, PyAny>> {
    plain(py, &kit::features(&state.0).map_err(raised)?)
}

#[pyfunction]
pub(crate) fn term_hashes(text: &str) -> Vec<(String, u32)> {
    kit::term_hashes(text)
}

/// Each array of numbers comes as little-endian bytes.
#[pyfunction]
pub(crate) fn feature_matrix<'py>(
    py: Python<'py>,
    state: &State,
    corpus: &Corpus,
    probes: &Probes,
) -> PyResult<Bound<'py, PyDict>> {
    let mut options = ScoringOptions::new(corpus.0.clone());
    options.probes = Some(probes.0.clone());
    let state = state.0.clone();
    let matrix = long(py, None, move |_| {
        kit::feature_matrix(&Scorer::new(&options.for_state(&state)?)?, &state)
    })?;
    let dict = PyDict::new(py);
    for (name, bytes) in [
        ("probes", Vec::from_iter(matrix.probes.iter().flat_map(|n| n.to_le_bytes()))),
        ("values", Vec::from_iter(matrix.values.iter().flat_map(|n| n.to_le_bytes()))),
        ("grades", Vec::from_iter(matrix.grades.iter().flat_map(|n| n.to_le_bytes()))),
        ("scores", Vec::from_iter(matrix.scores.iter().flat_map(|n| n.to_le_bytes()))),
        ("forbidden", Vec::from_iter(matrix.forbidden.iter().map(|&flag| u8::from(flag)))),
    ] {
        dict.set_item(name, PyBytes::new(py, &bytes))?;
    }
    dict.set_item("probe_ids", matrix.probe_ids)?;
    dict.set_item("memory_ids", matrix.memory_ids)?;
    Ok(dict)
}

#[pyfunction]
pub(crate) fn weights(state: &State, new: Vec<(String, i64)>) -> PyResult<Patch> {
    kit::weights(&state.0, &new).map(Patch).map_err(raised)
}

#[pyfunction]
pub(crate) fn tree(state: &State, splits: Vec<(String, i64)>, leaves: Vec<i64>) -> PyResult<Patch> {
    kit::tree(&state.0, &splits, &leaves).map(Patch).map_err(raised)
}

#[pyfunction]
pub(crate) fn tokens(state: &State, new: Vec<(String, i64)>) -> PyResult<Patch> {
    kit::tokens(&state.0, &new).map(Patch).map_err(raised)
}

#[pyfunction]
pub(crate) fn key(state: &State, memory_id: &str, text: &str, weight: i64) -> PyResult<Patch> {
    kit::key(&state.0, memory_id, text, weight).map(Patch).map_err(raised)
}

#[pyclass(frozen, module = "slotwise._native")]
pub(crate) struct Server {
    remote: Arc<Remote>,
    #[pyo3(get)]
    miner: String,
}

impl Server {
    fn ask<T: Send + 'static>(
        &self,
        py: Python,
        job: impl FnOnce(&Remote) -> slotwise::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let remote = self.remote.clone();
        long(py, None, move |_| job(&remote))
    }
}

#[pymethods]
impl Server {
    #[new]
    fn new(url: &str, key_file: Option<PathBuf>, miner: Option<&str>) -> PyResult<Self> {
        let key = key_file.map(slotwise::read_key).transpose().map_err(raised)?;
        let named =
            miner.map(str::parse).transpose().map_err(|error| bad(format!("miner: {error}")))?;
        let miner = named.or(key.as_ref().map(SigningKey::address));
        let miner = miner.ok_or_else(|| bad("give `key_file`, or on loopback `miner`"))?;
        Ok(Self {
            remote: Remote::new(url, miner, key).map_err(raised)?.into(),
            miner: miner.to_string(),
        })
    }

    fn epoch<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let live = self.ask(py, Remote::epoch)?;
        let dict = PyDict::new(py);
        dict.set_item("number", live.epoch)?;
        dict.set_item("rules", live.rules.as_str())?;
        dict.set_item("sealed", live.sealed)?;
        dict.set_item("threshold_ppm", live.threshold_ppm)?;
        dict.set_item("corpus", Corpus(live.corpus.into()))?;
        dict.set_item("visible_probes", live.visible_probes.map(|probes| Probes(probes.into())))?;
        dict.set_item("parent", State(live.parent))?;
        dict.set_item("state", State(live.state))?;
        Ok(dict)
    }

    fn submit<'py>(&self, py: Python<'py>, patch: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let patch = to_patch(patch)?.map_err(bad)?;
        let submitted = self.ask(py, move |remote| remote.submit(&patch))?;
        let reply = plain(py, &submitted)?;
        reply.set_item("message", submitted.cause)?;
        Ok(reply)
    }

    fn fared<'py>(&self, py: Python<'py>, epoch: u64) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.ask(py, move |remote| remote.fared(epoch))?)
    }
}
