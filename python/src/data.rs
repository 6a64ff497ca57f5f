//! Corpora and probes.

use crate::calls::{Watch, bad, long, plain, raised, short, support};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use slotwise::layers::merkle::hex;
use slotwise::{EmbedOptions, EmbedProgress, Input, Source};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

type Reduced<'py> = (Bound<'py, PyType>, (Bound<'py, PyBytes>,));

fn source(name: &str, records: &Bound<PyAny>) -> PyResult<Source> {
    let lines = support(records.py(), "json_lines")?.call1((records,))?;
    Ok(Source::bytes(name, lines.extract::<&[u8]>()?))
}

fn records<'py>(py: Python<'py>, lines: &str) -> PyResult<Bound<'py, PyAny>> {
    support(py, "records")?.call1((lines,))
}

fn input(watch: &Arc<Watch>) -> Input {
    let watch = watch.clone();
    slotwise::input().on_progress(move |bytes| watch.report("reading", bytes, 0))
}

/// Memories or V0 records, from dicts or a data frame, with their roots.
#[pyclass(frozen, eq, module = "slotwise")]
#[derive(PartialEq)]
pub(crate) struct Corpus(pub(crate) Arc<slotwise::Corpus>);

#[pymethods]
impl Corpus {
    #[new]
    fn new(records: &Bound<PyAny>) -> PyResult<Self> {
        let source = source("the records", records)?;
        long(records.py(), None, |watch| {
            Ok(Self(slotwise::Corpus::load(&[source], &input(watch))?.into()))
        })
    }

    /// Reads files and folders in any form that the command line takes.
    #[staticmethod]
    #[pyo3(signature = (*paths, max_bytes=None))]
    fn load(py: Python, paths: Vec<PathBuf>, max_bytes: Option<u64>) -> PyResult<Self> {
        let sources = Vec::from_iter(paths.into_iter().map(Source::Path));
        let progress = support(py, "ProgressLine")?.call0()?;
        long(py, Some(&progress), move |watch| {
            let mut input = input(watch);
            if let Some(most) = max_bytes {
                input = input.max_bytes(most);
            }
            Ok(Self(slotwise::Corpus::load(&sources, &input)?.into()))
        })
    }

    /// What `corpus root` prints: the reference's root for V0 records, or else the content root.
    #[getter]
    fn root(&self) -> String {
        hex::encode(&self.0.default_root().1)
    }

    /// The root that commits to every field.
    #[getter]
    fn content_root(&self) -> String {
        self.0.content_root().to_string()
    }

    /// Every record, in the byte order of their ids.
    fn records<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        records(py, &self.0.to_json_lines())
    }

    /// Writes JSON Lines that read back to the same roots.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        short(py, || slotwise::write_file(path, self.0.to_json_lines().as_bytes()))
    }

    /// The proof that a record is under `root`.
    fn prove<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &short(py, || slotwise::prove_record(&self.0, id, None))?)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Bound<'py, PyAny>> {
        let number = self.0.find(id).ok_or_else(|| PyKeyError::new_err(id.to_owned()))?;
        records(py, self.0.canonical(number))?.get_item(0)
    }

    fn __contains__(&self, id: &str) -> bool {
        self.0.find(id).is_some()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        self.records(py)?.try_iter()
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn __repr__(&self) -> String {
        format!("<Corpus of {} records at {}>", self.__len__(), self.root())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
        (py.get_type::<Self>(), (PyBytes::new(py, self.0.to_json_lines().as_bytes()),))
    }
}

/// Labelled questions, from dicts or a data frame.
#[pyclass(frozen, eq, module = "slotwise")]
#[derive(PartialEq)]
pub(crate) struct Probes(pub(crate) Arc<slotwise::Probes>);

#[pymethods]
impl Probes {
    #[new]
    fn new(records: &Bound<PyAny>) -> PyResult<Self> {
        let source = source("the probes", records)?;
        long(records.py(), None, move |watch| {
            Ok(Self(slotwise::Probes::load(&source, &input(watch))?.into()))
        })
    }

    /// Reads a file in any form that the command line takes.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        long(py, None, |watch| {
            Ok(Self(slotwise::load_probes(Source::Path(path), None, &input(watch))?.into()))
        })
    }

    /// The root that commits to every field.
    #[getter]
    fn root(&self) -> String {
        self.0.root().to_string()
    }

    /// Every probe, in the byte order of their ids.
    fn records<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        records(py, &self.0.to_json_lines())
    }

    /// Writes JSON Lines.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        short(py, || slotwise::write_file(path, self.0.to_json_lines().as_bytes()))
    }

    /// The visible probes and the hidden ones, as `probes split` gives them with this salt in a file.
    #[pyo3(signature = (salt, hidden_percent=30, *, by_answer=false))]
    fn split(
        &self,
        py: Python,
        salt: &str,
        hidden_percent: i64,
        by_answer: bool,
    ) -> PyResult<(Self, Self)> {
        let percent = u8::try_from(hidden_percent)
            .ok()
            .filter(|percent| *percent <= 100)
            .ok_or_else(|| bad("hidden_percent is from 0 to 100"))?;
        let divide =
            if by_answer { slotwise::split_probes_by_answer } else { slotwise::split_probes };
        let split = short(py, || {
            Ok(divide(&self.0, percent, &slotwise::read_salt(Source::bytes("salt", salt))?))
        })?;
        Ok((Self(split.visible.into()), Self(split.hidden.into())))
    }

    /// Each probe's answers and their grades, as `ir_measures` takes them.
    fn qrels(&self) -> BTreeMap<&str, BTreeMap<&str, u32>> {
        let mut qrels: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (probe, memory, grade) in slotwise::qrels(&self.0) {
            _ = qrels.entry(probe).or_default().insert(memory, grade);
        }
        qrels
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        self.records(py)?.try_iter()
    }

    fn __len__(&self) -> usize {
        self.0.as_slice().len()
    }

    fn __repr__(&self) -> String {
        format!("<Probes: {} at {}>", self.__len__(), self.root())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
        (py.get_type::<Self>(), (PyBytes::new(py, self.0.to_json_lines().as_bytes()),))
    }
}

#[pyfunction]
pub(crate) fn embed<'py>(
    records: &Bound<'py, PyAny>,
    model: Option<String>,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let source = source("the records", records)?;
    let lines = long(records.py(), progress, move |watch| {
        let report = |step| match step {
            EmbedProgress::Downloading(done, total) => watch.report("downloading", done, total),
            EmbedProgress::Embedding(done, total) => watch.report("embedding", done, total),
            _ => {}
        };
        let mut options = EmbedOptions::default();
        options.progress = Some(&report);
        options.model = model.as_deref();
        options.stop = Some(&watch.stop);
        slotwise::embed_to_text(&source, options, &slotwise::input())
    })?;
    Ok(PyBytes::new(records.py(), lines.as_bytes()))
}

/// Whether the proof of a record or of a word leads to a root that you trust.
#[pyfunction]
pub(crate) fn verify(proof: &Bound<PyAny>, root: &str) -> PyResult<bool> {
    let json: String = proof.py().import("json")?.call_method1("dumps", (proof,))?.extract()?;
    let proof = slotwise::read_proof(Source::bytes("the proof", json)).map_err(raised)?;
    Ok(slotwise::verify(
        &proof,
        &hex::decode_array(root).map_err(|error| bad(format!("the root: {error}")))?,
    )
    .ok)
}
