//! One scope of a store.

use crate::calls::{bad, long_in_store, plain, waiting};
use pyo3::prelude::*;
use slotwise::memory::{self, AdminCall, Store, StoreOptions, Verb};
use std::path::PathBuf;

/// A store's URL without its password, or `None` for a file.
#[pyfunction]
pub(crate) fn shown_url(store: PathBuf) -> Option<String> {
    memory::is_url(&store).then(|| memory::without_password(&store).display().to_string())
}

#[pyclass(frozen, module = "slotwise._native")]
pub(crate) struct Scope(Store, memory::Scope);

#[pymethods]
impl Scope {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        scope: String,
        model: Option<String>,
        max_role: &str,
        agent: Option<String>,
        llm: Option<(String, String)>,
    ) -> PyResult<Self> {
        let mut options = StoreOptions::default();
        let max_role = max_role.parse().map_err(bad)?;
        options.model = model;
        let llm = llm.map(|(url, name)| slotwise::Llm::new(&url, &name, slotwise::LLM_PATIENCE));
        options.llm = llm.transpose().map_err(bad)?;
        long_in_store(py, move || {
            let store = Store::open(path, &options)?;
            let scope = store.scope(&scope)?.capped_at(max_role);
            let scope = scope.as_agent_if_named(agent.as_deref())?;
            Ok(Self(store, scope))
        })
    }

    /// The arguments are a JSON object.
    fn call<'py>(
        &self,
        py: Python<'py>,
        verb: &str,
        arguments: &[u8],
    ) -> PyResult<Bound<'py, PyAny>> {
        let verb = Verb::named(verb).ok_or_else(|| bad("there is no such verb"))?;
        let scope = self.1.clone();
        let arguments = serde_json::from_slice(arguments).map_err(bad)?;
        let call = move || scope.call(verb, arguments);
        let is_long = verb.spec().pace != memory::Pace::Quick;
        plain(py, &if is_long { long_in_store(py, call) } else { waiting(py, call) }?)
    }

    /// The request's JSON, and the receipt.
    fn compile<'py>(
        &self,
        py: Python<'py>,
        request: &str,
        budget: Option<usize>,
    ) -> PyResult<(String, Bound<'py, PyAny>)> {
        let compiled =
            waiting(py, || self.1.compile(request, budget.unwrap_or(memory::DEFAULT_BUDGET)))?;
        Ok((compiled.request().to_owned(), plain(py, &compiled.receipt)?))
    }

    fn receipts<'py>(&self, py: Python<'py>, limit: usize) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &waiting(py, || self.1.receipts(limit))?)
    }

    fn import_file<'py>(&self, py: Python<'py>, path: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        let scope = self.1.clone();
        plain(py, &long_in_store(py, move || scope.import(&(&path).into(), &slotwise::input()))?)
    }

    fn snapshot<'py>(&self, py: Python<'py>, out: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &waiting(py, || self.1.snapshot(&out))?)
    }

    fn verify<'py>(&self, py: Python<'py>, head: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &waiting(py, || self.0.verify_since(head))?)
    }

    fn backup<'py>(&self, py: Python<'py>, path: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &waiting(py, || self.0.backup(&path))?)
    }

    /// A call on the whole file. The arguments are a JSON object.
    fn administer<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        arguments: &[u8],
    ) -> PyResult<Bound<'py, PyAny>> {
        let call = AdminCall::all().iter().find(|call| call.name == name);
        let call = call.ok_or_else(|| bad("there is no such call"))?;
        let arguments = serde_json::from_slice(arguments).map_err(bad)?;
        plain(py, &waiting(py, || call.run(&self.0, arguments))?)
    }
}
