//! States and patches.

use crate::calls::{bad, plain, raised, short};
use crate::data::Corpus;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyType};
use slotwise::{Source, WireError, Word};
use std::collections::BTreeMap;
use std::path::PathBuf;

type Reduced<'py> = (Bound<'py, PyType>, (Bound<'py, PyBytes>,));

fn to_int(py: Python, word: Word) -> PyResult<Bound<PyAny>> {
    py.get_type::<PyInt>().call_method1("from_bytes", (PyBytes::new(py, word.as_bytes()), "big"))
}

fn to_word(number: &Bound<PyAny>) -> PyResult<Word> {
    let number = number.py().import("operator")?.call_method1("index", (number,))?;
    let bytes = number
        .call_method1("to_bytes", (32, "big"))
        .map_err(|_| bad("a word is a whole number from 0 to 2**256 - 1"))?;
    Ok(Word::new(bytes.extract()?))
}

/// A patch, or its wire as hex or bytes. A wire that cannot be decoded gets a verdict too.
pub(crate) fn to_patch(patch: &Bound<PyAny>) -> PyResult<Result<slotwise::Patch, WireError>> {
    Ok(if let Ok(patch) = patch.cast::<Patch>() {
        Ok(patch.get().0.clone())
    } else if let Ok(wire) = patch.cast::<PyBytes>() {
        slotwise::Patch::decode(wire.as_bytes())
    } else {
        slotwise::Patch::from_hex(patch.extract()?)
    })
}

/// 1,024 words of 256 bits, with their Merkle root. It never changes; `apply` gives another.
#[pyclass(frozen, eq, module = "slotwise")]
#[derive(PartialEq)]
pub(crate) struct State(pub(crate) slotwise::State);

#[pymethods]
impl State {
    #[new]
    fn new(packed: &[u8]) -> PyResult<Self> {
        slotwise::read_state(Source::bytes("the state", packed)).map(Self).map_err(raised)
    }

    /// Reads a state file: packed, hex or JSON.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        slotwise::read_state(Source::Path(path)).map(Self).map_err(raised)
    }

    /// The empty state of `v0` and `recall-v1`.
    #[staticmethod]
    fn genesis() -> Self {
        Self(slotwise::State::genesis())
    }

    /// The built-in state of the newest ranker.
    #[staticmethod]
    fn starter() -> Self {
        Self(slotwise::starter())
    }

    /// A ranker that was fitted on nothing. It ranks by BM25 alone.
    #[staticmethod]
    fn unfitted() -> Self {
        Self(slotwise::unfitted())
    }

    #[getter]
    fn root(&self) -> String {
        self.0.root().to_string()
    }

    /// Writes the 32,768 packed bytes.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        slotwise::write_state(path, &self.0).map_err(raised)
    }

    /// A patch of this state that writes up to four words, by their indices.
    fn patch(&self, words: BTreeMap<usize, Bound<PyAny>>) -> PyResult<Patch> {
        let writes = words.iter().map(|(&index, word)| Ok((index, to_word(word)?)));
        slotwise::Patch::new(self.0.root(), &writes.collect::<PyResult<Vec<_>>>()?)
            .map(Patch)
            .map_err(bad)
    }

    /// The state after these patches, which are not scored. `rebase` aims each at the current root.
    #[pyo3(signature = (*patches, rebase=false))]
    fn apply(&self, patches: Vec<Bound<PyAny>>, rebase: bool) -> PyResult<Self> {
        let patches = patches.iter().map(to_patch).collect::<PyResult<_>>()?;
        slotwise::apply_patches(self.0.clone(), patches, rebase).map(Self).map_err(bad)
    }

    /// This state, converted to the newest rules.
    fn upgrade(&self, py: Python) -> PyResult<Self> {
        short(py, || Ok(Self(slotwise::upgrade_state(&self.0))))
    }

    /// The words that differ in another state.
    fn diff<'py>(&self, py: Python<'py>, other: &Self) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &slotwise::diff_states(&self.0, &other.0).changed)
    }

    /// What `state show --json` prints. With a corpus, slots and keys have their memories.
    #[pyo3(signature = (corpus=None))]
    fn to_dict<'py>(
        &self,
        py: Python<'py>,
        corpus: Option<&Corpus>,
    ) -> PyResult<Bound<'py, PyAny>> {
        plain(
            py,
            &short(py, || Ok(slotwise::list_state(&self.0, corpus.map(|corpus| &*corpus.0))))?,
        )
    }

    /// The proof that a word is under `root`.
    fn prove<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &slotwise::prove_word(&self.0, index).map_err(raised)?)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyAny>> {
        let place = if index < 0 {
            self.__len__().wrapping_add_signed(index)
        } else {
            index.unsigned_abs()
        };
        let word = self.0.words().as_slice().get(place);
        to_int(py, *word.ok_or_else(|| PyIndexError::new_err("a state has words 0 to 1023"))?)
    }

    fn __len__(&self) -> usize {
        self.0.words().as_slice().len()
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.words().pack()
    }

    fn __hash__(&self) -> u32 {
        Word::new(*self.0.root().as_bytes()).cells()[0]
    }

    fn __repr__(&self) -> String {
        format!("<State at {}>", self.root())
    }

    fn _repr_html_(&self) -> String {
        slotwise::draw_state(&self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.__bytes__()),))
    }
}

/// Up to four words to write, from its wire as hex or bytes. `State.patch` makes a new one.
#[pyclass(frozen, eq, module = "slotwise")]
#[derive(PartialEq)]
pub(crate) struct Patch(pub(crate) slotwise::Patch);

#[pymethods]
impl Patch {
    #[new]
    fn new(wire: &Bound<PyAny>) -> PyResult<Self> {
        to_patch(wire)?.map(Self).map_err(bad)
    }

    /// Reads a file of patches.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Vec<Self>> {
        let patches = short(py, || slotwise::read_patches(Source::Path(path), &slotwise::input()))?;
        (1..)
            .zip(patches)
            .map(|(place, patch)| {
                patch.map(Self).map_err(|error| bad(format!("patch {place}: {error}")))
            })
            .collect()
    }

    #[getter]
    fn hash(&self) -> String {
        self.0.hash().to_string()
    }

    /// The root of the state that it applies to.
    #[getter]
    fn parent(&self) -> String {
        self.0.parent().to_string()
    }

    /// Its words, by their indices.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> PyResult<BTreeMap<usize, Bound<'py, PyAny>>> {
        self.0.writes().iter().map(|&(index, word)| Ok((index, to_int(py, word)?))).collect()
    }

    /// The wire, as a line of `patches.hex`.
    fn hex(&self) -> String {
        self.0.to_hex()
    }

    /// The same words, aimed at another state.
    fn rebased(&self, state: &State) -> Self {
        Self(self.0.clone().rebased(state.0.root()))
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.0.encode()
    }

    fn __hash__(&self) -> u32 {
        Word::new(*self.0.hash().as_bytes()).cells()[0]
    }

    fn __repr__(&self) -> String {
        format!(
            "<Patch of words {:?}>",
            Vec::from_iter(self.0.writes().iter().map(|write| write.0))
        )
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.0.encode()),))
    }
}
